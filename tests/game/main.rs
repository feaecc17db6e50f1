//! Plays the real game with no display. It is one program because each links all of Bevy.

mod architecture;
mod blocks;
mod builder;
mod campaign;
mod command_line;
mod docs;
mod editor;
mod examples;
mod fairness;
mod fighting;
mod level_files;
mod maze;
mod menus;
mod models;
mod play_faults;
mod raycaster;
mod replays;
mod robustness;
mod runner;
mod scores;
mod screens;
mod settings;
mod sound;
mod support;
mod worlds;
