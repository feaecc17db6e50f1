//! The builder's input actions and their default bindings.
//!
//! The actions that rotate the camera belong to [`Facing`](crate::engine::Facing). An action's name
//! is its key in the settings and in replays, and its label is what the menus show.
//!
//! ```
//! use glyphdelve::modes::builder::controls::PLACE_BLOCK;
//!
//! assert_eq!(PLACE_BLOCK.name(), "place");
//! ```
#![allow(missing_docs, reason = "each action is documented by its label")]

pub use crate::engine::walking::{BACK, FORWARD, LEFT, RIGHT};
use crate::engine::{Action, Key::*};

pub const FLY_UP: Action = Action::new("rise", "Fly up", &[B, PadUp]);
pub const FLY_DOWN: Action = Action::new("sink", "Fly down", &[N, PadDown]);
pub const JUMP: Action = Action::new("jump", "Jump, or fly up", &[Space, PadA]);
pub const TOGGLE_GRAVITY: Action = Action::new("gravity", "Fly or walk", &[G, PadL3]);
pub const PLACE_BLOCK: Action =
    Action::new("place", "Place, or fill the box", &[E, MouseRight, PadL2]);
pub const REMOVE_BLOCK: Action =
    Action::new("remove", "Remove, or clear the box", &[F, MouseLeft, PadR2]);
pub const PICK_BLOCK: Action = Action::new("pick", "Pick the block", &[Q, MouseMiddle, PadY]);
pub const MARK_CORNER: Action = Action::new("corner", "Start or cancel a box", &[C, PadX]);
pub const UNDO: Action = Action::new("undo", "Undo", &[Z, PadLeft]);
pub const REDO: Action = Action::new("redo", "Redo", &[Y, PadRight]);
pub const PREVIOUS_BLOCK: Action = Action::new("previous", "Previous block", &[R, WheelUp, PadL1]);
pub const NEXT_BLOCK: Action = Action::new("next", "Next block", &[T, WheelDown, PadR1]);
pub const SAVE: Action = Action::new("save", "Save now", &[K, PadR3]);
pub const PLAYTEST: Action = Action::new("play", "Play the level", &[P, PadSelect]);

pub const OPEN_PALETTE: Action = Action::new("palette", "Palette", &[Enter, PadB]);
pub const TOGGLE_CURSOR: Action = Action::new("cursor", "Toggle cursor", &[Tab]);
pub const ZOOM_IN: Action = Action::new("nearer", "Zoom in", &[PageUp]);
pub const ZOOM_OUT: Action = Action::new("farther", "Zoom out", &[PageDown]);
pub const RESET_CAMERA: Action = Action::new("go_home", "Reset camera", &[Home]);
pub const SLICE_DOWN: Action = Action::new("slice_down", "Lower the slice", &[BracketLeft]);
pub const SLICE_UP: Action = Action::new("slice_up", "Raise the slice", &[BracketRight]);
pub const PAINT: Action = Action::new("paint", "Paint", &[Slash]);
pub const DRAW_LINE: Action = Action::new("draw_line", "Line", &[L]);
pub const DRAW_SPHERE: Action = Action::new("draw_sphere", "Sphere", &[U]);
pub const FLOOD_FILL: Action = Action::new("flood_fill", "Flood fill", &[Digit0]);
pub const SELECT: Action = Action::new("select_box", "Select box, or deselect", &[V]);
pub const COPY: Action = Action::new("copy", "Copy", &[J]);
pub const CUT: Action = Action::new("cut", "Cut", &[X]);
pub const PASTE: Action = Action::new("paste", "Paste", &[I]);
pub const MOVE: Action = Action::new("move", "Move", &[Semicolon]);
pub const ROTATE: Action = Action::new("rotate", "Rotate", &[Comma]);
pub const MIRROR: Action = Action::new("mirror", "Mirror", &[Period]);
pub const REPLACE: Action = Action::new("replace", "Replace a block", &[Quote]);
pub const HOLLOW: Action = Action::new("hollow", "Hollow; in a level, make a room", &[Backslash]);
pub const OPEN_LEGEND: Action = Action::new("legend", "Level legend", &[F2]);
pub const CONNECT_WIRE: Action = Action::new("wire", "Wire a lever or a plate", &[F4]);

pub(super) const MOVEMENT_ACTIONS: [Action; 4] = [FLY_UP, FLY_DOWN, JUMP, TOGGLE_GRAVITY];
pub(super) const TOOL_ACTIONS: [Action; 10] = [
    PLACE_BLOCK,
    REMOVE_BLOCK,
    PICK_BLOCK,
    MARK_CORNER,
    UNDO,
    REDO,
    PREVIOUS_BLOCK,
    NEXT_BLOCK,
    SAVE,
    PLAYTEST,
];
pub(super) const SLOT_ACTIONS: [Action; 9] = [
    Action::new("slot_1", "Slot 1", &[Digit1]),
    Action::new("slot_2", "Slot 2", &[Digit2]),
    Action::new("slot_3", "Slot 3", &[Digit3]),
    Action::new("slot_4", "Slot 4", &[Digit4]),
    Action::new("slot_5", "Slot 5", &[Digit5]),
    Action::new("slot_6", "Slot 6", &[Digit6]),
    Action::new("slot_7", "Slot 7", &[Digit7]),
    Action::new("slot_8", "Slot 8", &[Digit8]),
    Action::new("slot_9", "Slot 9", &[Digit9]),
];
