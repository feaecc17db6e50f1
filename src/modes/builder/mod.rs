//! The builder mode: a voxel editor for block worlds, and a level editor for the maze.
//!
//! The world is the [`Voxels`] resource. A tool is a system in [`BuilderSystems::Act`] that reads
//! the [`Target`] and the [`Hotbar`], and writes [`Fill`] or [`Stroke`] messages. The builder
//! applies those edits, records them for undo and saves the result.
//!
//! ```
//! use glyphdelve::{
//!     modes::builder::{Fill, Hotbar},
//!     prelude::*,
//!     world::{Region, Voxels},
//! };
//!
//! let mut sim = Sim::new(glyphdelve::app());
//! sim.play("builder").unwrap();
//!
//! let position = IVec3::new(500, 100, 500);
//! let block = sim.app.world().resource::<Hotbar>().selected().block;
//! sim.app.world_mut().write_message(Fill { region: Region::at(position), block });
//! sim.advance(1);
//! assert_eq!(sim.app.world().resource::<Voxels>().get_block(position), block);
//! ```
//!
//! # Source layout
//!
//! The submodules are layers. Each imports only those listed before it, and imports only [`MODE`]
//! and [`BuilderSystems`] from this module.
//!
//! | Module | Contents |
//! |---|---|
//! | [`controls`] | The input actions |
//! | `mouse_cues` | Mouse input in a form that replays can store |
//! | `key_repeat` | Auto-repeat for held actions |
//! | `document` | The open world or level, its undo history, and file management |
//! | `camera` | Movement, the block cursor, the slice plane and the [`Target`] |
//! | `tools` | The [`Hotbar`], the editing tools and the application of edits |
//! | `palette` | The block and colour picker |
//! | `level_editor` | Editing of maze levels |
//! | `save` | Manual save, autosave and recovery copies |
//! | `keyframes` | Replay keyframes |
//! | `start` | Loading a document and starting a run |
//! | `view` | Rendering and the HUD |

mod camera;
pub mod controls;
mod document;
mod key_repeat;
mod keyframes;
mod level_editor;
mod mouse_cues;
mod palette;
mod save;
mod start;
mod tools;
mod view;

use bevy::prelude::*;
use serde_json::{Value, json};

pub use camera::{pilot::Pilot, target::Target};
pub use level_editor::validation::LevelCheckResult;
pub use tools::{
    edit_messages::{Fill, Stroke},
    hotbar::{Hotbar, HotbarSlot},
};

use crate::{
    engine::{
        Facing, GameSystems, Mode, ModeId, Ranking, RegisterMode, RegisterRunResource, walking,
    },
    world::Voxels,
};

/// The mode identifier of the builder.
pub const MODE: ModeId = ModeId("builder");

/// The builder's system sets in `FixedUpdate`, in execution order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuilderSystems {
    /// Moves the [`Pilot`] and updates the [`Target`].
    Move,
    /// Runs the tools, which write [`Fill`] and [`Stroke`] messages. Add a new tool to this set.
    Act,
    /// Applies the tick's edits and records them in the undo history.
    Apply,
    /// Runs the systems that depend on the edited world, such as saving.
    Settle,
}

/// Registers the builder mode and its systems.
pub struct BuilderPlugin;

impl Plugin for BuilderPlugin {
    fn build(&self, app: &mut App) {
        use BuilderSystems::*;
        let mode = Mode::loading(MODE, "Builder", start::create_load_task, start::start_run)
            .about("Fly about, and build with blocks.")
            .actions(&walking::ACTIONS)
            .actions(&controls::MOVEMENT_ACTIONS)
            .actions(&Facing::ACTIONS)
            .actions(&controls::TOOL_ACTIONS)
            .actions(&controls::SLOT_ACTIONS)
            .music("music_builder")
            .ranking(Ranking::Unranked)
            .choices("Worlds", document::listing::list_launch_choices)
            .report(build_state_report)
            .opens_files()
            .without_restart()
            .with_keyframes()
            .with_idle_sleep();
        app.register_mode(mode)
            .register_run_resource::<Voxels>()
            .register_run_resource::<document::state::EditedDocument>()
            .configure_sets(
                FixedUpdate,
                (Move, Act, Apply, Settle).chain().in_set(MODE.set(GameSystems::Simulate)),
            )
            .add_plugins((
                key_repeat::plugin,
                camera::plugin,
                tools::plugin,
                palette::plugin,
                save::plugin,
                document::plugin,
                keyframes::plugin,
                level_editor::plugin,
                view::plugin,
            ));
    }
}

/// Returns the builder's fields of the JSON state that `sim` prints.
fn build_state_report(
    pilot: Single<(&Pilot, &Facing)>,
    voxels: Res<Voxels>,
    target: Res<Target>,
    hotbar: Res<Hotbar>,
) -> Value {
    let (pilot, facing) = *pilot;
    json!({
        "x": pilot.eye_position.x,
        "y": pilot.eye_position.y,
        "z": pilot.eye_position.z,
        "yaw": facing.yaw(),
        "pitch": facing.pitch(),
        "blocks": voxels.block_count(),
        "walking": pilot.is_walking,
        "target": target.hit.map(|hit| hit.position.to_array()),
        "holding": hotbar.selected().label,
    })
}
