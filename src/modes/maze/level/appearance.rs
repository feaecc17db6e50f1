//! Sprite and light components, which the simulation writes and the renderer reads.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    canvas::PixelArt,
    engine::{Interpolate, RegisterSaved, Run},
    formats::Gallery,
    modes::maze::{MODE, MazeSystems},
    world::{Body, Level, LightSource},
};

pub(super) fn plugin(app: &mut App) {
    app.interpolate::<Body>(|body| body.position)
        .add_systems(FixedUpdate, despawn_expired_sparks.in_set(MazeSystems::Settle))
        .register_saved(MODE)
        .component::<Body>("body")
        .component::<Lamp>("lamp")
        .component::<SparkEffect>("spark")
        .component_as("figure", SavedFigure::from_figure, SavedFigure::into_figure);
}

/// A point light that follows its entity's [`Body`].
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Lamp {
    pub(crate) light: LightSource,
}

impl Lamp {
    /// Creates a lamp that emits `light`.
    pub fn new(light: LightSource) -> Self {
        Self { light }
    }
}

/// A billboard sprite drawn at its entity's [`Body`].
#[derive(Component, Clone)]
pub struct Figure {
    /// The sprite's animation frames.
    pub art: Arc<PixelArt>,
    /// The sprite's height, in cells.
    pub height: f32,
    /// The index of the frame to draw, or `None` to loop through all frames.
    pub frame: Option<u32>,
    /// The tick of the most recent hit, which starts the damage flash.
    pub last_hit_tick: Option<u32>,
}

impl Figure {
    /// Creates a sprite `height` cells tall that loops through the frames of `art`.
    pub fn new(art: &Arc<PixelArt>, height: f32) -> Self {
        Self { art: art.clone(), height, frame: None, last_hit_tick: None }
    }

    /// Returns the chest and head positions of `body`. An unobstructed ray to either counts as line
    /// of sight in both directions.
    pub(crate) fn compute_line_of_sight_points(&self, body: &Body, level: &Level) -> [Vec3; 2] {
        let clearance = level.tile_at(body.position).ceiling - body.position.y;
        [body.chest(), body.position + Vec3::Y * self.height.min(clearance) * 0.9]
    }
}

/// The serialised form of a [`Figure`], which references its art by name.
#[derive(Serialize, Deserialize)]
struct SavedFigure {
    sprite: String,
    height: f32,
    frame: Option<u32>,
    #[serde(rename = "struck_at")]
    last_hit_tick: Option<u32>,
}

impl SavedFigure {
    fn from_figure(&Figure { ref art, height, frame, last_hit_tick }: &Figure) -> Self {
        Self { sprite: art.name().to_owned(), height, frame, last_hit_tick }
    }

    fn into_figure(self, world: &World) -> Result<Figure> {
        let Self { sprite, height, frame, last_hit_tick } = self;
        let art = world.resource::<Gallery>().get(&sprite).clone();
        Ok(Figure { art, height, frame, last_hit_tick })
    }
}

/// A shot impact effect. The field is its spawn tick.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct SparkEffect(pub u32);

impl SparkEffect {
    const FRAME_COUNT: u32 = 3;
    pub const TICKS_PER_FRAME: u32 = 4;
    /// Sprite height, in cells.
    pub const HEIGHT: f32 = 0.28;
}

/// Returns the bundle of a shot impact effect centred on `position`, which starts on `current_tick`
/// and despawns when its animation ends.
pub fn create_spark(position: Vec3, current_tick: u32) -> impl Bundle {
    (
        MODE,
        SparkEffect(current_tick),
        Body::new(position - Vec3::Y * SparkEffect::HEIGHT / 2.0, 0.1),
    )
}

fn despawn_expired_sparks(
    run: Res<Run>,
    sparks: Query<(Entity, &SparkEffect)>,
    mut commands: Commands,
) {
    for (entity, &SparkEffect(spawn_tick)) in &sparks {
        if run.tick + 1 - spawn_tick >= SparkEffect::FRAME_COUNT * SparkEffect::TICKS_PER_FRAME {
            commands.entity(entity).despawn();
        }
    }
}
