//! The native module of the casesmith Python package.
