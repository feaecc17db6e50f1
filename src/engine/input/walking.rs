//! Movement actions for first-person modes.
//!
//! Pass [`ACTIONS`] to [`Mode::actions`](crate::engine::Mode::actions), and call [`direction`] on
//! each tick to convert the held actions to a direction in world space.
//!
//! ```
//! use glyphdelve::{engine::walking, prelude::*};
//!
//! const WALKER: ModeId = ModeId("walker");
//!
//! #[derive(Resource, Default)]
//! struct Position(Vec2);
//!
//! fn move_player(actions: Res<Actions>, mut position: ResMut<Position>) {
//!     let facing_east = Facing::new(0.0, 0.0, 45.0, 120.0);
//!     position.0 += walking::direction(&actions, &facing_east);
//! }
//!
//! let mut app = glyphdelve::app();
//! app.register_mode(Mode::new(WALKER, "Walker", || {}).actions(&walking::ACTIONS))
//!     .init_resource::<Position>()
//!     .add_systems(FixedUpdate, move_player.in_set(WALKER.set(GameSystems::Simulate)));
//!
//! let mut sim = Sim::new(app);
//! sim.play("walker")?;
//! sim.run("tap W")?;
//! assert!(sim.app.world().resource::<Position>().0.x > 0.0);
//! # Ok::<(), BevyError>(())
//! ```

use bevy::prelude::*;

use super::{Action, Actions, Facing, Key::*};

/// The action that moves the player forward, along [`Facing::heading`].
pub const FORWARD: Action = Action::new("forward", "Forward", &[W, StickUp]).with_opposite("back");
/// The action that moves the player backward.
pub const BACK: Action = Action::new("back", "Backward", &[S, StickDown]).with_opposite("forward");
/// The action that strafes left.
pub const LEFT: Action = Action::new("left", "Strafe left", &[A, StickLeft]).with_opposite("right");
/// The action that strafes right.
pub const RIGHT: Action =
    Action::new("right", "Strafe right", &[D, StickRight]).with_opposite("left");
/// The four movement actions, to pass to [`Mode::actions`](crate::engine::Mode::actions).
pub const ACTIONS: [Action; 4] = [FORWARD, BACK, LEFT, RIGHT];

/// Returns the world-space (x, z) direction that the held `actions` request, given `facing`. The
/// result is a unit vector or zero.
pub fn direction(actions: &Actions, facing: &Facing) -> Vec2 {
    let local_direction =
        Vec2::new(actions.get_axis_value(BACK, FORWARD), actions.get_axis_value(LEFT, RIGHT));
    facing.heading().rotate(local_direction.normalize_or_zero())
}
