//! Headless front end for scripts and tests.

pub(super) mod script;
pub(super) mod sim;
