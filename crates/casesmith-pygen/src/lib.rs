//! Turns choices into Python source.
