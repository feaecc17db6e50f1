//! The minimap and the full-screen map. Both show only explored cells.

use bevy::prelude::*;

use super::hud::select_key_symbol;
use crate::{
    canvas::{Rgb, Screen, ScreenCell},
    engine::Facing,
    modes::maze::{
        Player,
        player::{exploration::ExplorationState, guide::GuideTrail},
    },
    ui::{
        draw_panel,
        theme::{BLUE, GOLD, GREEN, MUTED_TEXT, PANEL_BACKGROUND, RED, TEXT},
    },
    world::{Body, DoorType, Level, Thing, Tile},
};

const WALL_COLOUR: Rgb = Rgb(0x77_80a0);
const FLOOR_COLOUR: Rgb = Rgb(0x25_2c48);
const HIGH_FLOOR_COLOUR: Rgb = Rgb(0x58_6040);
const LOW_FLOOR_COLOUR: Rgb = Rgb(0x08_1830);
/// The height difference from the player's floor, in cells, at which a floor's colour reaches
/// [`HIGH_FLOOR_COLOUR`] or [`LOW_FLOOR_COLOUR`].
const HEIGHT_SHADING_RANGE: f32 = 1.5;
/// The player marker for each 45° of yaw, clockwise from east.
const PLAYER_MARKERS: [&str; 8] = ["@→", "@\\", "@↓", "/@", "←@", "\\@", "@↑", "@/"];

/// The mapping between a rectangle of the screen and a rectangle of level cells.
struct MapViewport {
    /// The column and row of the viewport's top-left character on the screen.
    screen_origin: IVec2,
    /// The size on screen, in characters.
    size: IVec2,
    /// The level cell at the top-left corner.
    origin_cell: IVec2,
    /// Whether each character shows two vertically adjacent cells. Otherwise each cell is two
    /// characters wide.
    is_compact: bool,
}

impl MapViewport {
    /// Creates a viewport that is centred on the level along each axis on which `level_size` fits,
    /// and on `player_cell` otherwise.
    fn new(
        screen_origin: IVec2,
        size: IVec2,
        is_compact: bool,
        level_size: IVec2,
        player_cell: IVec2,
    ) -> Self {
        let size_in_cells =
            if is_compact { size * IVec2::new(1, 2) } else { size / IVec2::new(2, 1) };
        let origin_cell = IVec2::select(
            level_size.cmple(size_in_cells),
            (level_size - size_in_cells) / 2,
            player_cell - size_in_cells / 2,
        );
        Self { screen_origin, size, origin_cell, is_compact }
    }

    /// Returns the level cells for the top and bottom halves of the character at `offset` from
    /// `screen_origin`.
    fn compute_level_cells(&self, offset: IVec2) -> [IVec2; 2] {
        if self.is_compact {
            [0, 1].map(|half| self.origin_cell + IVec2::new(offset.x, offset.y * 2 + half))
        } else {
            [self.origin_cell + IVec2::new(offset.x / 2, offset.y); 2]
        }
    }

    /// Draws `text` at the level cell `cell`, if that cell is inside the viewport.
    fn draw_marker(
        &self,
        screen: &mut Screen,
        cell: IVec2,
        text: &str,
        foreground: Rgb,
        background: Rgb,
    ) {
        let cell_offset = cell - self.origin_cell;
        let screen_offset = if self.is_compact {
            IVec2::new(cell_offset.x, cell_offset.y.div_euclid(2))
        } else {
            cell_offset * IVec2::new(2, 1)
        };
        if screen_offset.as_uvec2().cmplt(self.size.as_uvec2()).all() {
            screen.print(self.screen_origin + screen_offset, text, foreground, background);
        }
    }
}

/// Draws the full-screen map if it is open, or else the minimap in the top-right corner.
pub(super) fn draw_map(
    level: Res<Level>,
    exploration: Res<ExplorationState>,
    trail: Res<GuideTrail>,
    player: Single<(&Body, &Facing), With<Player>>,
    things: Query<(&Body, &Thing)>,
    mut screen: ResMut<Screen>,
) {
    let (body, facing) = *player;
    let screen_size = screen.size();
    let player_cell = Level::cell_at(body.position);
    let viewport = if exploration.is_map_open {
        let size = screen_size - IVec2::new(2, 3);
        let is_compact = (level.size() * IVec2::new(2, 1)).cmpgt(size).any();
        MapViewport::new(IVec2::ONE, size, is_compact, level.size(), player_cell)
    } else {
        let row_count = (screen_size.y / 6).clamp(5, 15) | 1;
        let size = IVec2::new(2 * (row_count + 2), row_count);
        let screen_origin = IVec2::new(screen_size.x - size.x - 1, 1);
        MapViewport::new(screen_origin, size, row_count < 7, IVec2::MAX, player_cell)
    };
    draw_panel(&mut screen, viewport.screen_origin - 1, viewport.size + 2);
    if exploration.is_map_open {
        screen.print_centred_text(0, &format!(" {:.60} ", level.name), GOLD, PANEL_BACKGROUND);
        screen.print_centred_text(
            screen_size.y - 2,
            " > exit  = door  ! lever  _ plate  T teleport  ~ danger  ^ higher  v lower ",
            MUTED_TEXT,
            PANEL_BACKGROUND,
        );
    }

    let player_floor_height = level.tile(player_cell).floor;
    for y in 0..viewport.size.y {
        for x in 0..viewport.size.x {
            let offset = IVec2::new(x, y);
            let cells = viewport
                .compute_level_cells(offset)
                .map(|cell| exploration.is_explored(&level, cell).then_some(cell));
            let character = render_terrain(&level, player_floor_height, cells);
            screen.put(viewport.screen_origin + offset, character);
        }
    }
    for &cell in &trail.cells {
        viewport.draw_marker(&mut screen, cell, "•", GOLD, FLOOR_COLOUR);
    }
    for (body, thing) in &things {
        let cell = Level::cell_at(body.position);
        if !exploration.is_explored(&level, cell) {
            continue;
        }
        let symbol = thing
            .key_colour()
            .filter(|_| thing.enemy.is_none())
            .map(select_key_symbol)
            .or((thing.name == "exit").then_some(('>', GREEN)));
        if let Some((glyph, colour)) = symbol {
            viewport.draw_marker(&mut screen, cell, &glyph.to_string(), colour, FLOOR_COLOUR);
        }
    }
    let player_marker = PLAYER_MARKERS[(facing.yaw() / 45.0).round() as usize % 8];
    viewport.draw_marker(&mut screen, player_cell, player_marker, PANEL_BACKGROUND, TEXT);
}

/// Returns the `(glyph, foreground, background)` of `tile`, or `None` for a plain wall or floor.
fn select_tile_symbol(tile: &Tile) -> Option<(char, Rgb, Rgb)> {
    match tile {
        _ if tile.is_switch() => Some(('!', PANEL_BACKGROUND, GOLD)),
        Tile { solid: true, .. } => None,
        Tile { grate_texture: Some(_), .. } => Some(('#', WALL_COLOUR, FLOOR_COLOUR)),
        Tile { thing: Some(kind), .. } if kind.is_obstacle => {
            Some(('•', WALL_COLOUR, FLOOR_COLOUR))
        }
        _ if tile.triggers.teleport.is_some() => Some(('T', BLUE, FLOOR_COLOUR)),
        Tile { damage_per_second: 1.., .. } => Some(('~', RED, FLOOR_COLOUR)),
        // A pressure plate with an ordinary floor texture is a hidden trigger, so it has no symbol.
        _ => tile
            .plate_signal()
            .filter(|_| ["plate", "lift"].contains(&&*tile.floor_texture))
            .map(|_| ('_', GOLD, FLOOR_COLOUR)),
    }
}

/// Returns the screen character for `cells`, the top and bottom level cells, each `None` if
/// unexplored. Floors above `reference_height` are lighter, and floors below it are darker.
fn render_terrain(level: &Level, reference_height: f32, cells: [Option<IVec2>; 2]) -> ScreenCell {
    let wall_mask = cells.map(|cell| cell.is_some_and(|cell| level.is_blocked(cell)));
    let floor_cell = cells.into_iter().flatten().find(|&cell| !level.is_blocked(cell));
    let relative_height = floor_cell.map(|cell| level.tile(cell).floor - reference_height);
    let (floor_glyph, floor_colour) = match relative_height {
        None => (' ', PANEL_BACKGROUND),
        Some(height) if height > 0.0 => (
            if height > Body::MAX_CLIMB_HEIGHT { '^' } else { '.' },
            FLOOR_COLOUR.mix(HIGH_FLOOR_COLOUR, (height / HEIGHT_SHADING_RANGE).min(1.0)),
        ),
        Some(height) => (
            if -height > Body::MAX_CLIMB_HEIGHT { 'v' } else { '.' },
            FLOOR_COLOUR.mix(LOW_FLOOR_COLOUR, (-height / HEIGHT_SHADING_RANGE).min(1.0)),
        ),
    };
    let symbol = cells.into_iter().flatten().find_map(|cell| match level.tile(cell).door {
        Some(DoorType::Plain) if level.is_blocked(cell) => Some(('=', TEXT, FLOOR_COLOUR)),
        Some(DoorType::Locked(key)) if level.is_blocked(cell) => {
            let (glyph, colour) = select_key_symbol(key);
            Some((glyph, PANEL_BACKGROUND, colour))
        }
        _ => select_tile_symbol(level.tile(cell)),
    });
    let (glyph, foreground, background) = symbol.unwrap_or(match wall_mask {
        [true, true] => ('█', WALL_COLOUR, floor_colour),
        [true, false] => ('▀', WALL_COLOUR, floor_colour),
        [false, true] => ('▄', WALL_COLOUR, floor_colour),
        [false, false] => (floor_glyph, floor_colour.mix(WALL_COLOUR, 0.4), floor_colour),
    });
    ScreenCell { glyph, foreground, background }
}
