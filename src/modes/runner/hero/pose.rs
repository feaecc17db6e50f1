//! Animation poses, derived from the hero's physics state for rendering and ghost recording.

use crate::modes::runner::Hero;

/// The hero's animation pose. Ghost files store the discriminants, so they must not change.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HeroPose {
    Run = 0,
    Rise = 1,
    Float = 2,
    Fall = 3,
    Tumble = 4,
    Duck = 5,
    Slide = 6,
}

impl HeroPose {
    pub const ALL: [Self; 7] =
        [Self::Run, Self::Rise, Self::Float, Self::Fall, Self::Tumble, Self::Duck, Self::Slide];

    pub fn from_hero(hero: &Hero) -> Self {
        match (hero.is_grounded(), hero.vertical_velocity()) {
            (true, _) if hero.is_ducking() => Self::Duck,
            (true, _) if hero.is_crouching() => Self::Slide,
            (true, _) => Self::Run,
            (false, vertical_velocity)
                if hero.is_crouching() || (hero.has_double_jumped() && vertical_velocity > -60) =>
            {
                Self::Tumble
            }
            (false, 60..) => Self::Rise,
            (false, -60..) => Self::Float,
            (false, _) => Self::Fall,
        }
    }
}
