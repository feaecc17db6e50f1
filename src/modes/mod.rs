//! The three built-in game modes: [`maze`], [`runner`] and [`builder`].
//!
//! Each mode is one plugin that uses only the crate's public API, so it is also a worked example of
//! a third-party mode. Each module exports a `MODE` constant that identifies the mode.
//!
//! # Examples
//!
//! ```
//! use glyphdelve::modes::{builder, maze, runner};
//!
//! let mode_names = [maze::MODE, runner::MODE, builder::MODE].map(|mode| mode.0);
//! assert_eq!(mode_names, ["maze", "runner", "builder"]);
//! ```

pub mod builder;
pub mod maze;
pub mod runner;
