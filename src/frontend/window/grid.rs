//! Lays out the cell grid in the window, and copies the [`Screen`] into it.

use std::sync::LazyLock;

use bevy::{
    asset::RenderAssetUsages,
    camera::{
        ScalingMode,
        visibility::{NoFrustumCulling, RenderLayers},
    },
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    image::ImageSampler,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
    window::PrimaryWindow,
};
use bevy_ascii_terminal::{
    Terminal, TerminalFont, TerminalPlugins, Tile,
    render::{RebuildMeshVerts, UvMapping, UvMappingHandle},
};

use crate::{
    canvas::{Rgb, Screen, font},
    engine::{self, GameSystems, Settings, standard::ZOOM},
};

pub(super) fn plugin(app: &mut App) {
    app.add_plugins(TerminalPlugins)
        .init_resource::<CellGrid>()
        .add_observer(disable_msaa)
        .add_systems(Startup, spawn_game_view)
        .add_systems(PreUpdate, fit_grid_to_window.before(GameSystems::Input))
        .add_systems(
            Update,
            present_screen.in_set(GameSystems::Present).run_if(resource_changed::<Screen>),
        );
}

/// Number of glyphs per row and per column of the font atlas.
const ATLAS_SIDE_GLYPHS: u32 = 32;
const MIN_CELL_WIDTH_PIXELS: u32 = 4;
/// The cell width is reduced below the zoom setting, down to [`MIN_CELL_WIDTH_PIXELS`], until the
/// window fits this many columns and rows.
const PREFERRED_MIN_GRID_SIZE: UVec2 = UVec2::new(80, 24);

/// Layout of the cells in the window. All cells have the same integer size.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(super) struct CellGrid {
    /// Window size in physical pixels.
    window_size: UVec2,
    /// Cell size in physical pixels.
    cell_size: UVec2,
    /// Number of columns and rows.
    grid_size: UVec2,
}

impl CellGrid {
    fn new(window_size: UVec2, requested_cell_width: u32) -> Self {
        let max_width = (window_size / PREFERRED_MIN_GRID_SIZE / UVec2::new(1, 2)).min_element();
        let cell_width = requested_cell_width.min(max_width).max(MIN_CELL_WIDTH_PIXELS);
        let cell_size = UVec2::new(cell_width, 2 * cell_width);
        // The minimum size of a `Terminal` is 2x2.
        let grid_size = (window_size / cell_size).clamp(UVec2::splat(2), Screen::MAX_SIZE);
        Self { window_size, cell_size, grid_size }
    }

    /// Returns the left and top margins that centre the grid, in physical pixels.
    fn compute_margin(&self) -> Vec2 {
        (self.window_size.saturating_sub(self.grid_size * self.cell_size) / 2).as_vec2()
    }

    /// Returns the column and row that contain `pixel`, which is in physical window coordinates.
    pub fn convert_pixel_to_cell(&self, pixel: Vec2) -> IVec2 {
        ((pixel - self.compute_margin()) / self.cell_size.max(UVec2::ONE).as_vec2())
            .floor()
            .as_ivec2()
    }
}

/// Marks the game's terminal and camera, to distinguish them from any that a plugin spawns.
#[derive(Component, Default)]
#[require(RenderLayers = RenderLayers::layer(RENDER_LAYER))]
pub(super) struct GameView;

/// The game renders on a dedicated layer, after all other cameras.
const RENDER_LAYER: usize = 31;
const CAMERA_ORDER: isize = 100;

fn spawn_game_view(mut commands: Commands, mut mappings: ResMut<Assets<UvMapping>>) {
    let mapping =
        UvMapping::from_grid([ATLAS_SIDE_GLYPHS; 2], font::iter_glyphs().map(|(glyph, _)| glyph));
    // The terminal is hidden because the `cells` module renders its mesh. With frustum culling,
    // Bevy would recompute the mesh bounds every frame.
    let terminal = (Terminal::new([2, 2]), Visibility::Hidden, NoFrustumCulling);
    commands.spawn((GameView, terminal, UvMappingHandle(mappings.add(mapping))));
    // Cell colours are final, so tone mapping is unnecessary overhead.
    let camera = Camera { order: CAMERA_ORDER, clear_color: Color::BLACK.into(), ..default() };
    commands.spawn((GameView, Camera2d, camera, Tonemapping::None, DebandDither::Disabled));
}

/// Disables multisampling, which is unnecessary for pixel-aligned cells. This includes plugin
/// cameras, since the cameras of one window share a depth buffer and need the same sample count.
fn disable_msaa(added: On<Add, Camera>, mut commands: Commands) {
    commands.entity(added.entity).insert(Msaa::Off);
}

fn fit_grid_to_window(
    window: Single<&Window, With<PrimaryWindow>>,
    settings: Res<Settings>,
    mut font: Single<&mut TerminalFont, With<GameView>>,
    camera: Single<(&mut Projection, &mut Transform), With<GameView>>,
    mut grid: ResMut<CellGrid>,
    mut images: ResMut<Assets<Image>>,
    mut commands: Commands,
) {
    let new_grid = CellGrid::new(
        window.physical_size(),
        (settings.get(ZOOM) as f32 * window.scale_factor()).round() as u32,
    );
    if new_grid == *grid {
        return;
    }
    let CellGrid { window_size, cell_size, grid_size } = new_grid;
    if cell_size != grid.cell_size {
        **font = TerminalFont::CustomImage(images.add(build_font_atlas(cell_size)));
    }
    // In world space, a cell is one unit tall and the grid's lower-left corner is the origin.
    let (mut projection, mut transform) = camera.into_inner();
    let view_size = window_size.max(UVec2::ONE).as_vec2() / cell_size.y as f32;
    let top_left = -new_grid.compute_margin() / cell_size.y as f32;
    *projection = Projection::Orthographic(OrthographicProjection {
        scaling_mode: ScalingMode::Fixed { width: view_size.x, height: view_size.y },
        viewport_origin: Vec2::Y,
        ..OrthographicProjection::default_2d()
    });
    transform.translation = Vec3::new(top_left.x, grid_size.y as f32 - top_left.y, 0.0);
    *grid = new_grid;
    commands.queue(move |world: &mut World| engine::fit_screen_to_display(world, grid_size));
}

/// Rasterises every glyph at `cell_size`, so that one texel maps to one screen pixel.
fn build_font_atlas(cell_size: UVec2) -> Image {
    let atlas_size = cell_size * ATLAS_SIDE_GLYPHS;
    let mut pixels = vec![[0, 0, 0, 255]; atlas_size.element_product() as usize];
    for (index, (_, bitmap)) in (0..).zip(font::iter_glyphs()) {
        let origin = UVec2::new(index % ATLAS_SIDE_GLYPHS, index / ATLAS_SIDE_GLYPHS) * cell_size;
        for offset in (0..cell_size.y).flat_map(|y| (0..cell_size.x).map(move |x| UVec2::new(x, y)))
        {
            if bitmap.is_scaled_pixel_set(cell_size, offset) {
                let texel = origin + offset;
                pixels[(texel.y * atlas_size.x + texel.x) as usize] = [255; 4];
            }
        }
    }
    let extent = Extent3d { width: atlas_size.x, height: atlas_size.y, depth_or_array_layers: 1 };
    let image = Image::new(
        extent,
        TextureDimension::D2,
        pixels.into_flattened(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::all(),
    );
    Image { sampler: ImageSampler::nearest(), ..image }
}

/// Copies `screen` to `terminal` only if its contents changed, since any mutation of a [`Terminal`]
/// rebuilds its whole mesh.
fn present_screen(
    screen: Res<Screen>,
    terminal: Single<(Entity, &mut Terminal), With<GameView>>,
    mut previous_screen: Local<Screen>,
    mut commands: Commands,
) {
    static SRGB_TO_LINEAR: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|value| Srgba::gamma_function(value as f32 / 255.0)));
    if *previous_screen == *screen {
        return;
    }
    let (entity, mut terminal) = terminal.into_inner();
    if previous_screen.size() != screen.size() {
        terminal.resize(screen.size().as_uvec2());
        // A resize that preserves the cell count would otherwise keep the old vertices.
        commands.entity(entity).insert(RebuildMeshVerts);
    }
    previous_screen.clone_from(&screen);
    let lookup_table = &*SRGB_TO_LINEAR;
    let to_linear = |colour: Rgb| {
        LinearRgba::from_f32_array_no_alpha(
            colour.channels().map(|channel| lookup_table[usize::from(channel)]),
        )
    };
    // `Terminal` stores its rows from bottom to top.
    for (tile, cell) in terminal.tiles_mut().iter_mut().zip(screen.rows().rev().flatten()) {
        *tile = Tile::new(cell.glyph, to_linear(cell.foreground), to_linear(cell.background));
    }
}
