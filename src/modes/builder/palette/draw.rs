//! Layout, hit testing and drawing of the palette panel.

use bevy::prelude::*;

use super::{COLUMN_COUNT, PalettePanel, PaletteSwatch};
use crate::{
    canvas::{Rgb, Screen},
    formats::Gallery,
    modes::builder::tools::hotbar::{Hotbar, HotbarSlot},
    ui::{
        draw_panel,
        theme::{GOLD, MUTED_TEXT, PANEL_BACKGROUND, TEXT},
    },
    world::{Block, BlockKinds, Material, Voxels},
};

/// The maximum number of swatch rows shown at once. More would overlap the hotbar at the minimum
/// screen size.
pub(super) const MAX_VISIBLE_ROWS: usize = 10;
/// The offset from the panel's top-left corner to its first swatch. A swatch is two cells wide.
const PADDING_CELLS: IVec2 = IVec2::new(3, 1);
/// The combined height of the hotbar and the status bar.
const FOOTER_ROWS: i32 = 4;

/// Returns the panel's top-left corner and its size, in screen cells.
fn compute_panel_bounds(palette: &PalettePanel, screen_size: IVec2) -> (IVec2, IVec2) {
    let visible_row_count = palette.rows.len().min(MAX_VISIBLE_ROWS) as i32;
    let size = IVec2::new(COLUMN_COUNT as i32 * 2, visible_row_count + 3) + PADDING_CELLS * 2;
    ((screen_size - IVec2::Y * FOOTER_ROWS - size) / 2, size)
}

/// Returns the column and row of the swatch under the mouse pointer, if any.
pub(super) fn find_hovered_swatch(
    palette: &PalettePanel,
    screen_size: IVec2,
) -> Option<(usize, usize)> {
    let (top_left, _) = compute_panel_bounds(palette, screen_size);
    let offset = palette.pointer_position - top_left - PADDING_CELLS;
    let column = usize::try_from(offset.x).ok()? / 2;
    let row = usize::try_from(offset.y).ok().filter(|&row| row < MAX_VISIBLE_ROWS)?
        + palette.first_visible_row;
    palette.rows.get(row)?.get(column).map(|_| (column, row))
}

/// Returns whether the mouse pointer is over the label of the glass toggle.
pub(super) fn is_glass_toggle_hovered(palette: &PalettePanel, screen_size: IVec2) -> bool {
    let (top_left, size) = compute_panel_bounds(palette, screen_size);
    let offset_to_bottom_right = top_left + size - palette.pointer_position;
    offset_to_bottom_right.y == 3 && (0..16).contains(&offset_to_bottom_right.x)
}

pub(super) fn draw_palette(
    palette: Res<PalettePanel>,
    hotbar: Res<Hotbar>,
    voxels: Res<Voxels>,
    block_kinds: Res<BlockKinds>,
    gallery: Res<Gallery>,
    mut screen: ResMut<Screen>,
) {
    // Returns the label, the two glyphs and the background colour of `swatch`.
    let describe_swatch = |swatch| {
        let material = palette.resolve_material(swatch, &hotbar, &voxels);
        let slot = match (swatch, &material) {
            (_, Some(material)) => HotbarSlot::from_material(Block::AIR, material, &block_kinds),
            (PaletteSwatch::Slot(index), None) => hotbar.slots[index].clone(),
            (PaletteSwatch::Colour(_), None) => return default(),
        };
        let (glyphs, colour) = match material {
            Some(Material::Plain(colour)) => ("  ".to_owned(), colour),
            Some(Material::Glass(colour)) => ("/ ".to_owned(), colour),
            _ => {
                let texture_name = slot.sprite_name.as_ref().unwrap_or(&slot.texture_name);
                (
                    slot.symbol.map_or("::".to_owned(), |symbol| format!("{symbol} ")),
                    gallery.resolve_texture(texture_name).frame(0).compute_mean_colour(),
                )
            }
        };
        (slot.label, glyphs, colour)
    };

    let (top_left, size) = compute_panel_bounds(&palette, screen.size());
    let bottom_y = top_left.y + size.y - 1;
    draw_panel(&mut screen, top_left, size);
    screen.print_centred_text(top_left.y, " Palette ", GOLD, PANEL_BACKGROUND);
    screen.print_centred_text(
        bottom_y,
        " Arrows move   Enter select   1-9 assign to slot   Esc back ",
        MUTED_TEXT,
        PANEL_BACKGROUND,
    );
    let visible_rows =
        palette.rows.iter().enumerate().skip(palette.first_visible_row).take(MAX_VISIBLE_ROWS);
    for (y, (row, swatches)) in (0..).zip(visible_rows) {
        for (column, &swatch) in swatches.iter().enumerate() {
            let (_, glyphs, background) = describe_swatch(swatch);
            let foreground = if background.luma() > 120 { Rgb::BLACK } else { Rgb::WHITE };
            let is_selected = palette.hex_input.is_none()
                && column == palette.selected_column
                && row == palette.selected_row;
            let text = match is_selected {
                true if palette.has_colours => "[]".to_owned(),
                true => glyphs.replace(' ', "<"),
                false => glyphs,
            };
            let position = top_left + PADDING_CELLS + IVec2::new(column as i32 * 2, y);
            screen.print(position, &text, foreground, background);
        }
    }
    if palette.first_visible_row + MAX_VISIBLE_ROWS < palette.rows.len() {
        screen.print(
            IVec2::new(top_left.x + size.x - 9, bottom_y - 3),
            "↓ more",
            MUTED_TEXT,
            PANEL_BACKGROUND,
        );
    }

    let describe_hex_input = || {
        let digits = palette.hex_input.as_deref().unwrap_or_default();
        (format!("#{digits:_<6}"), default(), PANEL_BACKGROUND)
    };
    let (label, _, colour) =
        palette.selected_swatch().map_or_else(describe_hex_input, describe_swatch);
    let preview_position = IVec2::new(top_left.x + PADDING_CELLS.x, bottom_y - 2);
    let label_position = screen.print(preview_position, "      ", TEXT, colour) + IVec2::X;
    screen.print(label_position, &format!("{label:.24}"), GOLD, PANEL_BACKGROUND);
    let key_hints = match (palette.has_colours, palette.is_glass_enabled(&hotbar, &voxels)) {
        (true, true) => "# hex colour   G glass: on ",
        (true, false) => "# hex colour   G glass: off",
        (false, _) => "Type a character to find it",
    };
    screen.print(
        label_position.with_x(top_left.x + size.x - PADDING_CELLS.x - key_hints.len() as i32),
        key_hints,
        TEXT,
        PANEL_BACKGROUND,
    );
}
