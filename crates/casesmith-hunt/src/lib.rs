//! Bug-hunting campaigns: properties, triage, reduction and the findings folder.

pub mod reduce;
