//! Front-to-back grid traversal of one ray, which assigns rows to floors, walls and ceilings.
//!
//! Floors consume the column's rows from the bottom, and ceilings from the top. The traversal ends
//! when no rows remain.

use std::sync::Arc;

use bevy::prelude::*;
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::{
    TileTextures,
    column_renderer::{ColumnRenderer, WallHit},
};
use crate::{
    canvas::Surface,
    render::Texture,
    world::{DoorType, GridRay, Tile},
};

/// The minimum depth, in cells. Smaller depths are clamped so that the projection stays finite.
const MIN_DEPTH: f32 = 0.001;

/// Returns the roof height of `tile`, in cells. It is infinite if `tile` has no ceiling.
pub(super) fn compute_roof_height(tile: &Tile) -> f32 {
    tile.height.max(tile.ceiling + 0.25)
}

/// The attributes that determine how a tile is rendered, if it is not a wall, a door or a grate.
#[derive(PartialEq)]
struct TileAppearance {
    /// The floor's height, texture and surface class.
    floor: (f32, *const Texture, Surface),
    /// The ceiling's height and texture, and the roof height. `None` for an outdoor tile.
    ceiling: Option<(f32, *const Texture, f32)>,
}

impl TileAppearance {
    fn from_tile(tile: &Tile, textures: &TileTextures) -> Option<Self> {
        let ceiling = (tile.ceiling, Arc::as_ptr(&textures.ceiling), compute_roof_height(tile));
        (!tile.solid && tile.door.is_none() && tile.grate_texture.is_none()).then(|| Self {
            floor: (tile.floor, Arc::as_ptr(&textures.floor), classify_floor(tile)),
            ceiling: tile.ceiling.is_finite().then_some(ceiling),
        })
    }
}

/// Maps each index of `tiles` to the lowest index of a tile with an equal [`TileAppearance`]. The
/// index of a wall, a door or a grate maps to itself.
pub(super) fn compute_appearance_classes(
    tiles: &[Tile],
    tile_textures: &[TileTextures],
) -> [u8; 256] {
    let appearances: Vec<_> = tiles
        .iter()
        .map(|tile| TileAppearance::from_tile(tile, &tile_textures[tile.legend_index]))
        .collect();
    std::array::from_fn(|index| {
        appearances
            .get(index)
            .filter(|appearance| appearance.is_some())
            .and_then(|appearance| appearances.iter().position(|other| other == appearance))
            .unwrap_or(index) as u8
    })
}

/// A ray during traversal, with the floor and ceiling heights of its current cell.
struct TraversalState {
    ray: GridRay,
    floor: f32,
    ceiling: f32,
    /// Whether the ray passes above the roofs. If so, every tile with a ceiling is solid.
    is_above_roofs: bool,
}

#[inline(always)]
pub(super) fn render_column(renderer: &mut ColumnRenderer<impl Simd>) {
    let ray = GridRay::new(renderer.context.projection.eye_position.xz(), renderer.ray_direction);
    let Tile { floor, ceiling, .. } = *renderer.context.level.tile(ray.cell);
    let state = TraversalState { ray, floor, ceiling, is_above_roofs: false };
    traverse_and_draw_cells(renderer.simd, renderer, state);
}

#[simd]
fn traverse_and_draw_cells<S: Simd>(
    simd: S,
    renderer: &mut ColumnRenderer<S>,
    state: TraversalState,
) {
    let TraversalState { mut ray, mut floor, mut ceiling, is_above_roofs } = state;
    let level = renderer.context.level;
    let raycaster = renderer.context.raycaster;
    let eye_height = renderer.context.projection.eye_position.y;
    let view_distance = level.atmosphere.view_distance;
    let mut tile_index = level.tile_index(ray.cell) as u8;
    while !renderer.unpainted_rows.is_empty() {
        let tile = &level.tiles()[usize::from(tile_index)];
        let textures = &raycaster.tile_textures[tile.legend_index];
        let door_hit = tile
            .door
            .filter(|_| !is_above_roofs)
            .and_then(|door| intersect_door(renderer, &ray, door));
        // Consecutive cells of one appearance class are drawn as a single floor and ceiling span.
        let class = raycaster.appearance_classes[usize::from(tile_index)];
        loop {
            ray.advance_to_next_cell();
            tile_index = level.tile_index(ray.cell) as u8;
            let is_same_class = raycaster.appearance_classes[usize::from(tile_index)] == class;
            if !is_same_class || tile.door.is_some() || ray.distance >= view_distance {
                break;
            }
        }
        let depth = door_hit.map_or(ray.distance, |hit| hit.depth).clamp(MIN_DEPTH, view_distance);
        renderer.draw_floor(floor, depth, &textures.floor, classify_floor(tile));
        if ceiling.is_finite() {
            renderer.draw_ceiling(ceiling, depth, &textures.ceiling);
        }
        if depth >= view_distance {
            break;
        }
        if let Some(door_hit) = door_hit {
            renderer.draw_lower_wall(ceiling, door_hit, &textures.side);
            break;
        }

        let next_tile = &level.tiles()[usize::from(tile_index)];
        let next_textures = &raycaster.tile_textures[next_tile.legend_index];
        let hit = compute_wall_hit(renderer, depth, &ray);
        // An indoor wall extends to the ceiling. Outdoors, taller geometry is visible above a wall.
        let wall_height = if ceiling.is_finite() {
            ceiling
        } else {
            next_tile.height.max(floor.min(eye_height) + 0.25)
        };
        let (next_floor, next_ceiling) = match next_tile.door {
            _ if next_tile.solid => (wall_height, f32::INFINITY),
            _ if is_above_roofs && next_tile.ceiling.is_finite() => {
                (compute_roof_height(next_tile), f32::INFINITY)
            }
            Some(DoorType::Secret) => {
                let closed_height = next_tile.ceiling.min(wall_height);
                let open_fraction = level.door_open_fraction(ray.cell);
                (closed_height.lerp(next_tile.floor, open_fraction), next_tile.ceiling)
            }
            _ => (next_tile.floor, next_tile.ceiling),
        };
        if let Some(panel) =
            next_textures.panel.as_ref().filter(|_| next_tile.solid && !is_above_roofs)
        {
            let hit = WallHit { surface: Surface::Feature, texture_base_height: floor, ..hit };
            renderer.draw_lower_wall(next_floor.min(floor + 1.0), hit, panel);
        }
        if next_floor > floor {
            renderer.draw_lower_wall(next_floor, hit, &next_textures.side);
        }
        if next_ceiling < ceiling {
            if ceiling.is_infinite() {
                // Split the column: a second traversal draws the rows above the roof.
                let roof_height = compute_roof_height(next_tile);
                let upper_state = TraversalState {
                    ray: ray.clone(),
                    floor: roof_height,
                    ceiling,
                    is_above_roofs: true,
                };
                renderer.draw_rows_above(roof_height, depth, |renderer| {
                    traverse_and_draw_cells(simd, renderer, upper_state)
                });
            }
            // The lintel above a door uses the wall texture instead of the door texture.
            let lintel_texture = if next_tile.door.is_some_and(|door| door != DoorType::Secret) {
                &raycaster.tile_textures[0].side
            } else {
                &next_textures.side
            };
            renderer.draw_upper_wall(next_ceiling, hit, lintel_texture);
        }
        if next_tile.grate_texture.is_some() && tile.grate_texture.is_none() && !is_above_roofs {
            renderer.record_grate_hit(next_tile, WallHit { surface: Surface::Feature, ..hit });
        }
        floor = next_floor;
        ceiling = next_ceiling;

        let is_remainder_occluded = eye_height < raycaster.max_height
            && renderer.project_to_row(raycaster.max_height, depth) == renderer.unpainted_rows.end;
        if is_remainder_occluded || level.compute_cell_index(ray.cell).is_none() {
            break;
        }
    }
    if ceiling.is_finite() {
        renderer.fill_unpainted_rows(level.atmosphere.fog_colour.on(Surface::Backdrop));
    } else {
        renderer.draw_sky(renderer.unpainted_rows.clone());
    }
}

fn classify_floor(tile: &Tile) -> Surface {
    match tile {
        Tile { damage_per_second: 1.., .. } => Surface::Hazard,
        Tile { is_exit: true, .. } => Surface::Feature,
        _ if tile.triggers.teleport.is_some() => Surface::Feature,
        _ => Surface::Ground,
    }
}

/// Returns the intersection of `ray` with the cell boundary that it last crossed, at `depth`.
fn compute_wall_hit(renderer: &ColumnRenderer<impl Simd>, depth: f32, ray: &GridRay) -> WallHit {
    let direction = renderer.ray_direction;
    let local_point =
        renderer.context.projection.eye_position.xz() - ray.cell.as_vec2() + direction * depth;
    let has_x_normal = ray.crossed_x;
    // The sign makes `texture_u` increase from left to right on all four sides of a cell.
    let texture_u = if has_x_normal {
        local_point.y * direction.x.signum()
    } else {
        -local_point.x * direction.y.signum()
    };
    WallHit { depth, texture_u, has_x_normal, texture_base_height: 0.0, surface: Surface::Wall }
}

/// Returns the intersection, if any, of `ray` with the sliding `door` that bisects its cell.
fn intersect_door(
    renderer: &ColumnRenderer<impl Simd>,
    ray: &GridRay,
    door: DoorType,
) -> Option<WallHit> {
    let level = renderer.context.level;
    let eye = renderer.context.projection.eye_position.xz();
    let direction = renderer.ray_direction;
    let is_door_frame = |offset| {
        level.tile(ray.cell + offset).solid || level.tile(ray.cell + offset).door.is_some()
    };
    let has_x_normal = is_door_frame(IVec2::Y) && is_door_frame(IVec2::NEG_Y);
    let normal_axis = if has_x_normal { 0 } else { 1 };
    let tangent_axis = 1 - normal_axis;
    let depth = (ray.cell[normal_axis] as f32 + 0.5 - eye[normal_axis]) / direction[normal_axis];
    let texture_u = eye[tangent_axis] - ray.cell[tangent_axis] as f32
        + direction[tangent_axis] * depth
        - level.door_open_fraction(ray.cell);
    let is_hit = door != DoorType::Secret
        && (ray.distance..=ray.exit_distance()).contains(&depth)
        && texture_u >= 0.0;
    is_hit.then(|| WallHit {
        depth: depth.max(MIN_DEPTH),
        texture_u,
        has_x_normal,
        texture_base_height: level.tile(ray.cell).floor,
        surface: Surface::Feature,
    })
}
