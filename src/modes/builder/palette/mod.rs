//! The palette: a custom menu panel that assigns any block or colour to a hotbar slot.

mod draw;
mod input;

use bevy::prelude::*;

use super::{
    BuilderSystems, controls::OPEN_PALETTE, document::edited_level::EditedLevel,
    tools::hotbar::Hotbar,
};
use crate::{
    canvas::Rgb,
    engine::{Actions, GameSystems},
    ui::{MenuRequest, panel_is_open},
    world::{Material, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<PalettePanel>()
        .add_systems(FixedUpdate, open_palette.in_set(BuilderSystems::Settle))
        .add_systems(
            PreUpdate,
            (sync_palette_with_hotbar, input::handle_palette_input)
                .chain()
                .after(GameSystems::Menus)
                .run_if(panel_is_open(PANEL_ID)),
        )
        .add_systems(
            Update,
            (sync_palette_with_hotbar, draw::draw_palette)
                .chain()
                .in_set(GameSystems::DrawOverlay)
                .run_if(panel_is_open(PANEL_ID)),
        );
}

const PANEL_ID: &str = "palette";
const COLUMN_COUNT: usize = 32;
/// The HSL saturation and lightness of each row of hues. A greyscale row follows them.
const HUE_ROWS: [(f32, f32); 6] =
    [(0.8, 0.82), (0.85, 0.67), (0.9, 0.5), (0.8, 0.34), (0.35, 0.5), (0.45, 0.22)];

#[derive(Clone, Copy, PartialEq)]
enum PaletteSwatch {
    /// The hotbar slot with this index.
    Slot(usize),
    Colour(Rgb),
}

#[derive(Resource, Default)]
struct PalettePanel {
    rows: Vec<Vec<PaletteSwatch>>,
    selected_column: usize,
    selected_row: usize,
    first_visible_row: usize,
    /// Whether colour swatches are available. It is false in the level editor.
    has_colours: bool,
    /// Whether colours are picked as glass, or `None` until the player toggles it.
    glass_override: Option<bool>,
    /// The screen cell under the mouse pointer.
    pointer_position: IVec2,
    /// The hex digits entered so far, or `None` unless a colour is being typed.
    hex_input: Option<String>,
}

impl PalettePanel {
    fn new(hotbar: &Hotbar, has_colours: bool) -> Self {
        let slot_swatches: Vec<_> = (0..hotbar.slots.len()).map(PaletteSwatch::Slot).collect();
        let mut rows: Vec<_> = slot_swatches.chunks(COLUMN_COUNT).map(Vec::from).collect();
        let build_row = |compute_colour: &dyn Fn(f32) -> Hsla| {
            let to_rgb = |column| {
                Rgb::new(Srgba::from(compute_colour(column as f32)).to_u8_array_no_alpha())
            };
            (0..COLUMN_COUNT).map(to_rgb).map(PaletteSwatch::Colour).collect()
        };
        if has_colours {
            for (saturation, lightness) in HUE_ROWS {
                rows.push(build_row(&|column| {
                    Hsla::hsl(column * 360.0 / COLUMN_COUNT as f32, saturation, lightness)
                }));
            }
            rows.push(build_row(&|column| Hsla::hsl(0.0, 0.0, column / (COLUMN_COUNT - 1) as f32)));
        }
        let mut palette = Self { rows, has_colours, ..default() };
        palette.select_swatch(
            hotbar.selected_index % COLUMN_COUNT,
            hotbar.selected_index / COLUMN_COUNT,
        );
        palette
    }

    /// Returns the swatch that Enter would pick, or `None` while `hex_input` is incomplete.
    fn selected_swatch(&self) -> Option<PaletteSwatch> {
        match &self.hex_input {
            Some(digits) => format!("#{digits}").parse().ok().map(PaletteSwatch::Colour),
            None => Some(self.rows[self.selected_row][self.selected_column]),
        }
    }

    /// Returns the plain or glass material for `swatch`, with `glass_override` applied. Returns
    /// `None` for a textured block or a level symbol.
    fn resolve_material(
        &self,
        swatch: PaletteSwatch,
        hotbar: &Hotbar,
        voxels: &Voxels,
    ) -> Option<Material> {
        let (colour, is_glass) = match swatch {
            PaletteSwatch::Colour(colour) => (colour, false),
            PaletteSwatch::Slot(index) => match *voxels.material(hotbar.slots[index].block)? {
                Material::Plain(colour) => (colour, false),
                Material::Glass(colour) => (colour, true),
                Material::Textured(_) => return None,
            },
        };
        Some(if self.glass_override.unwrap_or(is_glass) {
            Material::Glass(colour)
        } else {
            Material::Plain(colour)
        })
    }

    /// Returns the state of the glass toggle: whether the selected colour is glass, or
    /// `glass_override` if no colour is selected.
    fn is_glass_enabled(&self, hotbar: &Hotbar, voxels: &Voxels) -> bool {
        self.selected_swatch()
            .and_then(|swatch| self.resolve_material(swatch, hotbar, voxels))
            .map_or(self.glass_override == Some(true), |material| {
                matches!(material, Material::Glass(_))
            })
    }

    /// Selects the swatch at `column` of `row`, and scrolls it into view. `column` is clamped to
    /// the row's length.
    fn select_swatch(&mut self, column: usize, row: usize) {
        self.selected_column = column.min(self.rows[row].len() - 1);
        self.selected_row = row;
        self.first_visible_row =
            self.first_visible_row.clamp((row + 1).saturating_sub(draw::MAX_VISIBLE_ROWS), row);
    }
}

fn open_palette(
    actions: Res<Actions>,
    hotbar: Res<Hotbar>,
    edited_level: Option<Res<EditedLevel>>,
    mut palette: ResMut<PalettePanel>,
    mut menus: MessageWriter<MenuRequest>,
) {
    if actions.pressed(OPEN_PALETTE) {
        *palette = PalettePanel::new(&hotbar, edited_level.is_none());
        menus.write(MenuRequest::OpenPanel(PANEL_ID));
    }
}

/// Rebuilds the open palette if the hotbar's slot count changed, as it can when a level reloads.
fn sync_palette_with_hotbar(hotbar: Res<Hotbar>, mut palette: ResMut<PalettePanel>) {
    let slot_count = palette
        .rows
        .iter()
        .flatten()
        .filter(|swatch| matches!(swatch, PaletteSwatch::Slot(_)))
        .count();
    if slot_count != hotbar.slots.len() {
        *palette = PalettePanel::new(&hotbar, palette.has_colours);
    }
}
