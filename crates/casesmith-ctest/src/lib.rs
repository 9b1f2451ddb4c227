//! Turns C source into unit tests, and checks them natively.
