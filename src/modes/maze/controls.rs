//! The maze's input actions and their default key bindings.
//!
//! Pass these constants to [`Actions`](crate::engine::Actions) to read input. Turning is handled by
//! the actions of [`Facing`](crate::engine::Facing).
//!
//! # Examples
//!
//! ```
//! use glyphdelve::modes::maze::controls;
//!
//! // The name identifies the action in key bindings.
//! assert_eq!(controls::FIRE.name(), "fire");
//! ```

pub use crate::engine::walking::{BACK, FORWARD, LEFT, RIGHT};
use crate::engine::{Action, Key::*};

/// The action that makes the player jump.
pub const JUMP: Action = Action::new("jump", "Jump", &[Space, PadA]);
/// The action that opens the door or activates the switch in front of the player.
pub const USE: Action = Action::new("use", "Open or use", &[E, MouseRight, PadX]);
/// The action that fires the equipped weapon. It repeats while held.
pub const FIRE: Action = Action::new("fire", "Fire", &[F, MouseLeft, PadR2]);
/// The action that equips the next weapon that has ammunition.
pub const SWAP: Action = Action::new("swap", "Swap weapons", &[Q, WheelDown, PadY]);
/// The action that toggles sprinting.
pub const SPRINT: Action = Action::new("sprint", "Toggle sprint", &[R, PadL3]);
/// The action that toggles the full-screen map.
pub const MAP: Action = Action::new("map", "Map", &[Tab, PadSelect]);
/// The action that shows the guide trail to the next objective.
pub const GUIDE: Action = Action::new("guide", "Guide", &[G, PadB]);
/// The action that ends a playtest and returns to the builder.
pub const EDIT: Action = Action::new("edit", "End playtest", &[P, PadDown]);

pub(super) const ACTIONS: [Action; 7] = [JUMP, USE, FIRE, SWAP, SPRINT, MAP, GUIDE];
/// The actions that select weapon slots 1 to 7, in slot order.
pub(super) const WEAPON_SLOT_ACTIONS: [Action; 7] = [
    Action::new("weapon_1", "Weapon 1", &[Digit1]),
    Action::new("weapon_2", "Weapon 2", &[Digit2]),
    Action::new("weapon_3", "Weapon 3", &[Digit3]),
    Action::new("weapon_4", "Weapon 4", &[Digit4]),
    Action::new("weapon_5", "Weapon 5", &[Digit5]),
    Action::new("weapon_6", "Weapon 6", &[Digit6]),
    Action::new("weapon_7", "Weapon 7", &[Digit7]),
];
