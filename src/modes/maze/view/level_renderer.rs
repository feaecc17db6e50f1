//! Draws the level geometry and its wall text.

use std::sync::Arc;

use bevy::{platform::collections::HashMap, prelude::*};

use super::camera::PlayerCamera;
use crate::{
    canvas::Picture,
    formats::Gallery,
    modes::maze::Player,
    render::{LightMap, Raycaster, Texture, WallText},
    ui::theme::GOLD,
    world::Level,
};

/// The raycaster and the light map for one level.
#[derive(Resource)]
pub(super) struct LevelRenderer {
    pub(super) raycaster: Raycaster,
    pub(super) light_map: LightMap,
    /// Whether the last frame contained a sprite or a flickering light.
    pub(super) is_animated: bool,
}

impl LevelRenderer {
    /// Creates a renderer for `level` with textures from `gallery`. Each texture is built once.
    pub fn new(level: &Level, gallery: &Gallery) -> Self {
        let mut texture_cache = HashMap::new();
        let load_texture = |name: &str| {
            texture_cache
                .entry(name.to_owned())
                .or_insert_with(|| Arc::new(Texture::new(&gallery.resolve_texture(name))))
                .clone()
        };
        Self {
            raycaster: Raycaster::new(
                level,
                gallery.sky(&level.atmosphere.sky).clone(),
                load_texture,
            ),
            light_map: default(),
            is_animated: false,
        }
    }
}

/// Replaces the [`LevelRenderer`] when a level is inserted or the [`Gallery`] changes.
pub(super) fn rebuild_level_renderer(
    level: Res<Level>,
    gallery: Res<Gallery>,
    mut commands: Commands,
) {
    if level.is_added() || gallery.is_changed() {
        commands.insert_resource(LevelRenderer::new(&level, &gallery));
    }
}

pub(super) fn draw_level(
    level: Res<Level>,
    camera: Res<PlayerCamera>,
    renderer: ResMut<LevelRenderer>,
    mut picture: ResMut<Picture>,
) {
    let LevelRenderer { raycaster, light_map, .. } = renderer.into_inner();
    raycaster.draw(&mut picture, &level, light_map, &camera);
}

/// The search radius around the camera for wall text, in cells.
const WALL_TEXT_RADIUS: i32 = 14;

/// Draws the text of each wall within [`WALL_TEXT_RADIUS`] of the camera, on every face of that
/// wall that adjoins a non-opaque cell.
pub(super) fn draw_wall_text(
    level: Res<Level>,
    camera: Res<PlayerCamera>,
    mut picture: ResMut<Picture>,
) {
    if level.tiles().iter().all(|tile| tile.wall_text.is_none()) {
        return;
    }
    let camera_cell = Level::cell_at(camera.position);
    let cells = Level::iter_cells_around(camera_cell, WALL_TEXT_RADIUS);
    let mut text_cells: Vec<_> =
        cells.filter(|&cell| level.tile(cell).wall_text.is_some()).collect();
    // Draw the nearest first: where two texts overlap on screen, only the first is shown.
    text_cells.sort_by_key(|&cell| cell.distance_squared(camera_cell));
    for cell in text_cells {
        let tile = level.tile(cell);
        let Some(text) = tile.wall_text.as_ref().filter(|_| tile.solid) else { continue };
        let face_directions = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
        for direction in
            face_directions.into_iter().filter(|&direction| !level.is_opaque(cell + direction))
        {
            let floor_centre = level.centre_of(cell + direction);
            let normal = direction.as_vec2();
            let position = floor_centre + (normal * -0.5).extend(Player::EYE + 0.15).xzy();
            WallText { text, colour: GOLD, position, normal }.draw_text(
                &mut picture,
                &level.atmosphere,
                &camera,
            );
        }
    }
}
