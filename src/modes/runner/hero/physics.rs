//! Hero physics: jumping, crouching and floor contact.
//!
//! It is pure integer arithmetic with no ECS access, so the solver can simulate every input.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::modes::runner::{Piece, PieceTerrain, UNITS_PER_PIXEL};

/// Initial jump speed in units per tick. A full jump is 33 pixels high and lasts 0.65 s.
const JUMP_SPEED: i32 = 220;
/// Initial speed of a double jump, in units per tick.
const DOUBLE_JUMP_SPEED: i32 = 195;
/// Downward acceleration in units per tick squared.
const GRAVITY: i32 = 11;
/// Upward speed limit after the jump key is released, in units per tick. The shortest jump lasts
/// 0.4 s.
const JUMP_CUT_SPEED: i32 = 125;
/// Vertical velocity set by crouching in mid-air, in units per tick.
const DIVE_VELOCITY: i32 = -400;
/// Grace period after leaving a ledge, during which a jump still counts as a ground jump.
const COYOTE_TICKS: u8 = 6;
/// The duration for which a jump press stays buffered before landing.
const JUMP_BUFFER_TICKS: u8 = 7;
/// Duration of the first crouch phase. A tap crouches for `DUCK_TICKS + SLIDE_TICKS`.
const DUCK_TICKS: u8 = 10;
const SLIDE_TICKS: u8 = 30;
/// A key press longer than this counts as a hold instead of a tap.
const MAX_TAP_TICKS: u8 = 16;
/// Hitbox dimensions. The sprite is 24 pixels tall when standing and 12 when sliding.
const HALF_WIDTH_PIXELS: i32 = 4;
const STANDING_HEIGHT_PIXELS: i32 = 21;
const CROUCHING_HEIGHT_PIXELS: i32 = 10;
/// Maximum vertical distance at which the hero's feet snap to a floor.
const FLOOR_SNAP_PIXELS: i32 = 3;

/// Maximum upward speed that an updraught can produce, in units per tick.
const MAX_LIFT_SPEED: i32 = 150;

/// The cause of the hero leaving the ground, as returned by [`Hero::step`].
#[derive(Clone, Copy, Debug)]
pub enum TakeoffCause<'a> {
    /// A jump or double jump.
    Jump,
    /// A bounce off the given spring or enemy.
    Bounce(&'a Piece),
}

/// A walkable surface. Ordered by `height` (in units), then by `is_stable` (does not crumble).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FloorSurface {
    height: i32,
    is_stable: bool,
}

/// The player's input state for one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeroInput {
    /// Whether the jump action was pressed on this tick.
    pub jump_pressed: bool,
    /// Whether the jump action is held.
    pub jump_held: bool,
    /// Whether the crouch action was pressed on this tick.
    pub crouch_pressed: bool,
    /// Whether the crouch action is held.
    pub crouch_held: bool,
    /// Whether the input device lacks release events. If so, jumps and crouches never end early.
    pub is_tap_only: bool,
}

/// The hero's physics state: height, vertical velocity, and jump and crouch timers.
#[derive(
    Component,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
)]
pub struct Hero {
    height: i32,
    #[serde(rename = "rise")]
    vertical_velocity: i32,
    #[serde(rename = "airborne")]
    is_airborne: bool,
    /// The number of jumps since the last landing, from 0 to 2.
    #[serde(rename = "jumps")]
    jump_count: u8,
    /// Remaining ticks of the ledge grace period.
    coyote_ticks: u8,
    /// Remaining ticks for which a jump press stays buffered.
    jump_buffer_ticks: u8,
    crouch: Option<CrouchState>,
    /// Consecutive ticks spent on a crumbling floor.
    #[serde(default, rename = "strain")]
    crumble_ticks: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct CrouchState {
    ticks: u8,
    /// Whether the crouch ends on key release instead of after a fixed duration.
    is_held: bool,
}

impl Hero {
    /// Returns the height of the hero's feet above ground level, in units.
    pub fn height(&self) -> i32 {
        self.height
    }

    /// Returns the vertical velocity in units per tick. Positive is up.
    pub fn vertical_velocity(&self) -> i32 {
        self.vertical_velocity
    }

    /// Returns `true` if the hero is standing on a floor.
    pub fn is_grounded(&self) -> bool {
        !self.is_airborne
    }

    /// Returns `true` if the hero is crouching on the ground or diving in the air.
    pub fn is_crouching(&self) -> bool {
        self.crouch.is_some()
    }

    /// Returns `true` during the first phase of a crouch, before the slide.
    pub fn is_ducking(&self) -> bool {
        self.crouch.is_some_and(|crouch| crouch.ticks < DUCK_TICKS)
    }

    /// Returns `true` if the hero has used the double jump since the last landing.
    pub fn has_double_jumped(&self) -> bool {
        self.jump_count == 2
    }

    /// Returns `true` if the hero is more than 12 pixels below ground level, which counts as a fall
    /// into a pit.
    pub fn has_fallen(&self) -> bool {
        self.height < -12 * UNITS_PER_PIXEL
    }

    /// Returns the hero's hitbox in units, with y up.
    pub fn bounds(&self) -> IRect {
        let hitbox_height =
            if self.is_crouching() { CROUCHING_HEIGHT_PIXELS } else { STANDING_HEIGHT_PIXELS };
        IRect::new(
            -HALF_WIDTH_PIXELS * UNITS_PER_PIXEL,
            self.height,
            HALF_WIDTH_PIXELS * UNITS_PER_PIXEL,
            self.height + hitbox_height * UNITS_PER_PIXEL,
        )
    }

    /// Returns the number of consecutive ticks that the hero has stood on a crumbling floor.
    pub fn crumble_ticks(&self) -> u8 {
        self.crumble_ticks
    }

    /// Returns `true` if the hero overlaps `piece` on `tick`. A gap collides only after the hero
    /// has fallen into it, and solid terrain only if its surface is over 3 pixels above the hero's
    /// feet.
    pub fn collides_with_piece(&self, piece: &Piece, tick: u32) -> bool {
        let bounds = piece.compute_bounds(tick);
        match piece.kind.terrain {
            Some(PieceTerrain::Gap) => {
                self.has_fallen() && bounds.min.x < 0 && bounds.max.x > -60 * UNITS_PER_PIXEL
            }
            Some(PieceTerrain::Solid) => {
                overlaps_hero_horizontally(bounds)
                    && piece.compute_surface_height(tick)
                        > self.height + FLOOR_SNAP_PIXELS * UNITS_PER_PIXEL
            }
            _ => !bounds.intersect(self.bounds()).is_empty(),
        }
    }

    /// Resets the hero to standing on a floor at `height`, in units.
    pub fn snap_to_floor(&mut self, height: i32) {
        *self = Self { height, ..default() };
    }

    /// Launches the hero upwards out of a pit at jump speed.
    pub fn eject_from_pit(&mut self) {
        *self = Self {
            height: -12 * UNITS_PER_PIXEL,
            vertical_velocity: JUMP_SPEED,
            is_airborne: true,
            ..default()
        };
    }

    /// Advances the physics by one tick, applying `input` and colliding with `pieces` at their
    /// positions on `tick`.
    ///
    /// Returns the [`TakeoffCause`] if the hero jumped or bounced on this tick.
    pub fn step<'a>(
        &mut self,
        input: HeroInput,
        pieces: &[&'a Piece],
        tick: u32,
    ) -> Option<TakeoffCause<'a>> {
        let floor = self.find_floor(pieces, tick);
        let previous_height = self.height;
        self.update_crouch(input);
        let has_jumped = self.try_start_jump(input, floor.map(|floor| floor.height));
        if self.jump_count > 0 && !input.jump_held && !input.is_tap_only {
            self.vertical_velocity = self.vertical_velocity.min(JUMP_CUT_SPEED);
        }
        let updraughts = pieces.iter().filter(|piece| {
            piece.kind.lift_acceleration > 0 && self.collides_with_piece(piece, tick)
        });
        let lift = updraughts.map(|piece| piece.kind.lift_acceleration).max().unwrap_or(0);
        self.vertical_velocity =
            self.vertical_velocity.max((self.vertical_velocity + lift).min(MAX_LIFT_SPEED))
                - GRAVITY;
        self.height += self.vertical_velocity;
        // Snap a grounded hero to the floor, to maintain contact on a downward slope.
        let snap_distance = if self.is_airborne { 0 } else { FLOOR_SNAP_PIXELS * UNITS_PER_PIXEL };
        match floor.filter(|floor| {
            self.vertical_velocity <= 0 && self.height <= floor.height + snap_distance
        }) {
            Some(floor) => {
                *self = Self {
                    height: floor.height,
                    jump_buffer_ticks: self.jump_buffer_ticks,
                    crouch: self.crouch,
                    crumble_ticks: if floor.is_stable {
                        0
                    } else {
                        self.crumble_ticks.saturating_add(1)
                    },
                    ..default()
                }
            }
            None if !self.is_airborne => {
                self.is_airborne = true;
                self.coyote_ticks = COYOTE_TICKS;
            }
            None => self.coyote_ticks = self.coyote_ticks.saturating_sub(1),
        }
        let springs = pieces
            .iter()
            .filter(|piece| self.should_bounce_off_piece(piece, previous_height, tick));
        if let Some(piece) = springs.max_by_key(|piece| (piece.kind.launch_speed, piece.arrival)) {
            let height = piece.compute_bounds(tick).max.y;
            let vertical_velocity = piece.kind.launch_speed;
            *self = Self { height, vertical_velocity, is_airborne: true, ..default() };
            return Some(TakeoffCause::Bounce(piece));
        }
        has_jumped.then_some(TakeoffCause::Jump)
    }

    /// Returns `true` if `piece` has a launch speed and the hero overlaps it on `tick` while not
    /// rising. A hazard also requires a descent from a `previous_height`, in units, above the
    /// lowest third of its hitbox.
    fn should_bounce_off_piece(&self, piece: &Piece, previous_height: i32, tick: u32) -> bool {
        let is_from_above = || {
            let bounds = piece.compute_bounds(tick);
            self.height < previous_height && previous_height >= bounds.min.y + bounds.height() / 3
        };
        piece.kind.launch_speed > 0
            && self.vertical_velocity <= 0
            && self.collides_with_piece(piece, tick)
            && (!piece.kind.is_hazard() || is_from_above())
    }

    /// Returns the highest floor that the hero can land on, or `None` above a gap.
    fn find_floor(&self, pieces: &[&Piece], tick: u32) -> Option<FloorSurface> {
        let mut ground = Some(FloorSurface { height: 0, is_stable: true });
        let mut platform = None;
        let is_below = |floor: &FloorSurface| {
            floor.height <= self.height + FLOOR_SNAP_PIXELS * UNITS_PER_PIXEL
        };
        for piece in pieces.iter().filter(|piece| piece.kind.terrain.is_some()) {
            let bounds = piece.compute_bounds(tick);
            let half_width = HALF_WIDTH_PIXELS * UNITS_PER_PIXEL;
            let floor = FloorSurface {
                height: piece.compute_surface_height(tick),
                is_stable: piece.kind.crumble_ticks == 0,
            };
            if piece.kind.is_gap() {
                ground =
                    ground.filter(|_| bounds.min.x >= -half_width || bounds.max.x <= half_width);
            } else if overlaps_hero_horizontally(bounds)
                && (floor.is_stable || self.crumble_ticks < piece.kind.crumble_ticks)
            {
                platform = platform.max(Some(floor).filter(is_below));
            }
        }
        platform.max(ground.filter(is_below))
    }

    fn update_crouch(&mut self, input: HeroInput) {
        if input.crouch_pressed && self.is_airborne {
            self.vertical_velocity = DIVE_VELOCITY;
        }
        let create_tap_crouch = |ticks| CrouchState { ticks, is_held: false };
        self.crouch = match self.crouch {
            None => (input.crouch_pressed || (input.crouch_held && !self.is_airborne))
                .then_some(create_tap_crouch(0)),
            Some(CrouchState { ticks, .. }) if input.crouch_pressed => {
                Some(create_tap_crouch(ticks.min(DUCK_TICKS)))
            }
            Some(CrouchState { ticks, .. }) if input.crouch_held => Some(CrouchState {
                ticks: (ticks + 1).min(DUCK_TICKS + SLIDE_TICKS),
                is_held: ticks >= MAX_TAP_TICKS && !input.is_tap_only,
            }),
            Some(CrouchState { ticks, is_held }) => (!is_held
                && ticks + 1 < DUCK_TICKS + SLIDE_TICKS)
                .then_some(create_tap_crouch(ticks + 1)),
        };
    }

    /// Updates the jump buffer and starts a jump if one is allowed. Returns `true` if a jump
    /// started.
    fn try_start_jump(&mut self, input: HeroInput, floor_height: Option<i32>) -> bool {
        self.jump_buffer_ticks = if input.jump_pressed {
            JUMP_BUFFER_TICKS
        } else {
            self.jump_buffer_ticks.saturating_sub(1)
        };
        // Just before landing, keep the press buffered instead of consuming the double jump.
        let is_about_to_land = self.vertical_velocity < 0
            && floor_height.is_some_and(|floor_height| {
                self.height + self.vertical_velocity * 5 <= floor_height
            });
        let (speed, jump_count) = match self.jump_count {
            0 if self.jump_buffer_ticks > 0 && (!self.is_airborne || self.coyote_ticks > 0) => {
                (JUMP_SPEED, 1)
            }
            0 | 1 if self.jump_buffer_ticks > 0 && !is_about_to_land => (DOUBLE_JUMP_SPEED, 2),
            _ => return false,
        };
        *self = Self {
            height: self.height,
            vertical_velocity: speed,
            is_airborne: true,
            jump_count,
            ..default()
        };
        true
    }
}

/// Returns `true` if `bounds` overlaps the hero's hitbox on the x axis.
fn overlaps_hero_horizontally(bounds: IRect) -> bool {
    bounds.min.x < HALF_WIDTH_PIXELS * UNITS_PER_PIXEL
        && bounds.max.x > -HALF_WIDTH_PIXELS * UNITS_PER_PIXEL
}
