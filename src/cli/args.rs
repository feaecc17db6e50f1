//! clap definitions of the subcommands and options. Their doc comments are the `--help` text.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use bevy::math::UVec2;
use clap::{
    Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
    value_parser,
};

use crate::{
    canvas::{ColourDepth, Screen, Style},
    engine::standard::{MOSAIC_NAMES, MOSAICS},
    formats::{EndpointOverrides, GridSymbols},
    modes::maze,
    storage::{FileError, Source},
};

/// A maze, a runner and a block builder, rendered as text. Opens the main menu if no command is
/// given.
#[derive(Parser)]
#[command(name = "glyphdelve", version)]
pub(super) struct CliArgs {
    #[command(subcommand)]
    pub command: Option<CliCommand>,
    /// Directory for settings, scores, runs, worlds and packs [default: the platform's data
    /// directory; none for sim]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Content pack to load (directory or .zip), after those in the home directory's packs
    /// directory
    #[arg(long, global = true, value_name = "DIR")]
    pub pack: Vec<PathBuf>,
    /// Rendering style used to convert the image to characters
    #[arg(long, global = true)]
    pub style: Option<Style>,
    /// Block character set used for solid shapes [default: detected from the display]
    #[arg(long, global = true, value_parser = create_mosaics_parser())]
    pub mosaics: Option<i32>,
    /// Seed for the random number generator
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// Run in a window [default: a window if available, otherwise the terminal]
    #[arg(long, global = true, conflicts_with = "terminal")]
    pub window: bool,
    /// Run in the current terminal
    #[arg(long, global = true)]
    pub terminal: bool,
    /// Colour depth of terminal output [default: detected from the environment; 24bit for sim and
    /// replay]
    #[arg(long, global = true, alias = "colors")]
    pub colours: Option<ColourDepth>,
    /// Override the start cell of a maze file
    #[arg(long, global = true, value_name = "X,Y")]
    pub start: Option<maze::CellCoordinates>,
    /// Override the exit cell of a maze file
    #[arg(long, global = true, value_name = "X,Y")]
    pub exit: Option<maze::CellCoordinates>,
    /// Wall characters in a maze file [default: all except --floor, or auto-detected]
    #[arg(long, global = true, value_name = "CHARS", allow_hyphen_values = true)]
    pub wall: Option<String>,
    /// Floor characters in a maze file [default: all except --wall, or auto-detected]
    #[arg(long, global = true, value_name = "CHARS", allow_hyphen_values = true)]
    pub floor: Option<String>,
    /// The unparsed arguments, including the program name.
    #[arg(skip)]
    pub argv: Vec<OsString>,
}

#[derive(Subcommand)]
pub(super) enum CliCommand {
    /// Start a mode directly, resuming its saved run if there is one
    #[command(mut_arg("mode", |mode| mode.required(true)))]
    Play(PlayArgs),
    /// Run the game headless, with input from a script
    Sim(SimArgs),
    /// Validate a level, model or pack, and print a summary or its errors
    Check {
        /// A level, third-party maze, .vox, .world, or pack (directory or .zip)
        file: PathBuf,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Convert by file extension: between .vox and .world, a maze to a .txt level, or a level to
    /// .map
    Convert {
        /// Input file
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// Output file
        #[arg(value_name = "OUT")]
        output: PathBuf,
    },
    /// Play back a replay, or run it headless with --json, --gif or --cast
    Replay(ReplayArgs),
    /// Read a replay from stdin and write its keyframes to stdout, for the parent process
    #[command(hide = true)]
    Keyframes,
    /// Print a shell completion script
    Completions {
        /// Shell to generate the script for
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
pub(super) struct PlayArgs {
    /// Game mode: maze, runner, builder, or one added by a plugin
    #[arg(index = 1)]
    pub mode: Option<String>,
    /// File to open. Maze: a level, third-party maze or pack. Builder: a world, .vox or level
    #[arg(index = 2)]
    pub file: Option<PathBuf>,
    /// Name of a level in the mode's menu, such as endless, daily or terrain
    #[arg(long, value_name = "NAME", requires = "mode", conflicts_with = "file")]
    pub level: Option<String>,
    /// Save a replay of the last run to FILE
    #[arg(long, value_name = "FILE", requires = "mode")]
    pub record: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct SimArgs {
    #[command(flatten)]
    pub play: PlayArgs,
    /// Resume the saved run in the home directory instead of starting a new one
    #[arg(long = "continue", requires = "mode")]
    pub should_resume: bool,
    /// Screen size in columns and rows
    #[arg(long, value_name = "WxH", default_value = "120x40", value_parser = parse_screen_size)]
    pub size: UVec2,
    /// Frames rendered per second of game time
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(1..=1000))]
    pub fps: u32,
    /// Input script with commands such as `hold W+D 1.5`, `tap Space`, `mouse 40 -5` and `wait
    /// 0.5`; - for standard input
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// Output format, printed when the script ends
    #[arg(long, default_value = "text")]
    pub print: OutputFormat,
    /// Save the last frame as a PNG image
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum OutputFormat {
    /// The last frame as plain text
    Text,
    /// The last frame with ANSI colours
    Ansi,
    /// The game state as JSON
    Json,
}

#[derive(clap::Args)]
pub(super) struct ReplayArgs {
    /// Replay file
    pub file: PathBuf,
    /// Print the final state as JSON, in the same format as sim
    #[arg(long)]
    pub json: bool,
    /// Write an animated GIF
    #[arg(long, value_name = "OUT")]
    pub gif: Option<PathBuf>,
    /// Use larger glyphs and more accurate colours in the GIF, at the cost of file size
    #[arg(long, requires = "gif")]
    pub fine: bool,
    /// Write an asciicast (version 2)
    #[arg(long, value_name = "OUT")]
    pub cast: Option<PathBuf>,
    /// Size of the GIF or asciicast in columns and rows
    #[arg(long, value_name = "WxH", default_value = "80x24", value_parser = parse_screen_size)]
    pub size: UVec2,
    /// Start time of the GIF or asciicast, in seconds or as M:SS
    #[arg(long, value_name = "TIME", value_parser = parse_time_as_ticks)]
    pub from: Option<u32>,
    /// End time of the GIF or asciicast, in seconds or as M:SS
    #[arg(long, value_name = "TIME", value_parser = parse_time_as_ticks)]
    pub to: Option<u32>,
    /// Frame rate of the GIF (at most 30) or asciicast
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u32).range(1..=60))]
    pub fps: u32,
}

impl CliArgs {
    pub fn to_endpoint_overrides(&self) -> EndpointOverrides {
        EndpointOverrides {
            start: self.start.map(|cell| cell.0),
            exit: self.exit.map(|cell| cell.0),
        }
    }

    pub fn has_grid_symbols(&self) -> bool {
        self.wall.is_some() || self.floor.is_some()
    }

    /// Reads the maze file at `path` and normalises it using `--wall` and `--floor`.
    pub fn read_maze(&self, path: &Path) -> Result<Source, FileError> {
        let symbols = GridSymbols { wall: self.wall.clone(), floor: self.floor.clone() };
        symbols.normalise_source(Source::read(path)?)
    }

    /// Returns `true` if `argv` is the process's own command line. Otherwise the executable may
    /// ignore the arguments passed to a subprocess.
    pub fn can_spawn_subprocess(&self) -> bool {
        std::env::args_os().eq(self.argv.iter().cloned())
    }

    /// Returns `true` if the command runs in a window or terminal instead of headless.
    pub fn is_interactive(&self) -> bool {
        match &self.command {
            None | Some(CliCommand::Play(_)) => true,
            Some(CliCommand::Replay(replay)) => {
                !replay.json
                    && replay.gif.is_none()
                    && replay.cast.is_none()
                    && replay.from.or(replay.to).is_none()
            }
            Some(_) => false,
        }
    }
}

fn create_mosaics_parser() -> impl TypedValueParser<Value = i32> {
    PossibleValuesParser::new(MOSAIC_NAMES)
        .map(|name| MOSAICS.parse_value(&name).unwrap_or_default())
}

/// Parses `WxH` as columns and rows, from 1x1 to `Screen::MAX_SIZE`.
fn parse_screen_size(text: &str) -> Result<UVec2, String> {
    let dimensions = text.split_once(['x', 'X']);
    let size = dimensions
        .and_then(|(x, y)| Some(UVec2::new(x.trim().parse().ok()?, y.trim().parse().ok()?)))
        .filter(|size| size.min_element() > 0 && size.cmple(Screen::MAX_SIZE).all());
    size.ok_or(format!(
        "expected a size such as 120x40, from 1x1 to {}x{}",
        Screen::MAX_SIZE.x,
        Screen::MAX_SIZE.y
    ))
}

/// Parses a time in seconds or as `M:SS`, and returns it in ticks.
fn parse_time_as_ticks(text: &str) -> Result<u32, String> {
    let (minutes, seconds) = text.split_once(':').unwrap_or(("0", text));
    let time = minutes
        .parse::<u32>()
        .ok()
        .zip(seconds.parse::<f64>().ok().filter(|seconds| (0.0..1e6).contains(seconds)));
    let (minutes, seconds) = time.ok_or("expected a time such as 12.5 or 1:05")?;
    Ok(((f64::from(minutes) * 60.0 + seconds) * f64::from(crate::engine::TICKS_PER_SECOND)).round()
        as u32)
}
