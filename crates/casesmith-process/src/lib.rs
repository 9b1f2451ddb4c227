//! Runs child processes under limits, and ends them when casesmith ends.
