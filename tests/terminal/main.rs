//! Runs the game binary on a pseudo-terminal, and parses its output with a terminal emulator.
//!
//! These tests run in real time. They are a separate executable so that they do not compete for
//! CPU time with the simulations of `tests/game`.
#![cfg(all(unix, feature = "terminal"))]

mod examples;
mod keys;
mod picture;
mod pty;
mod shell;
