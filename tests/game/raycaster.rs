//! Compares the output of `Raycaster` with analytic geometry.

use std::sync::Arc;

use bevy::math::DVec2;
use glyphdelve::{
    canvas::{PackedSample, PixelArt},
    prelude::*,
    render::{Billboard, LightMap, LightPatch, Raycaster, Texture, Viewpoint},
};
use proptest::prelude::*;

use crate::support::*;

/// The default screen size in cells, which gives a picture of 160x96 samples.
const SCREEN_SIZE: UVec2 = UVec2::new(80, 24);
const GREY: Rgb = Rgb(0x80_8080);
const RED: Rgb = Rgb(0xff_0000);
const GREEN: Rgb = Rgb(0xff00);
const SKY_COLOUR: Rgb = Rgb(0xff);

fn create_solid_art(colour: Rgb) -> PixelArt {
    PixelArt::from_fn(UVec2::ONE, 1, |_, _, _| colour.on(Surface::Figure))
}

/// Returns the text of a level grid of `size` by `size` floor cells.
fn format_empty_grid(size: usize) -> String {
    (".".repeat(size) + "\n").repeat(size)
}

fn parse_level(text: &str) -> Level {
    read_level("a.txt", text).unwrap()
}

/// Renders `level` for a screen of `screen_size` cells, with `art` as every texture.
fn render_level_with_texture(
    level: &Level,
    view: &Viewpoint,
    screen_size: UVec2,
    art: &PixelArt,
) -> Picture {
    let mut picture = Picture::new(screen_size);
    let texture = Arc::new(Texture::new(art));
    let sky = Arc::new(create_solid_art(SKY_COLOUR));
    Raycaster::new(level, sky, |_| texture.clone()).draw(&mut picture, level, &default(), view);
    picture
}

/// Renders `level` at `SCREEN_SIZE`, with grey textures.
fn render_level(level: &Level, view: &Viewpoint) -> Picture {
    render_level_with_texture(level, view, SCREEN_SIZE, &create_solid_art(GREY))
}

/// Creates a viewpoint with no pitch at (`x`, 0.6, `z`), in cells. The angles are in degrees.
fn create_viewpoint(x: f32, z: f32, yaw: f32, field_of_view: f32) -> Viewpoint {
    Viewpoint { position: Vec3::new(x, 0.6, z), yaw, pitch: 0.0, field_of_view }
}

/// Returns each sample of column `x` with its depth, from top to bottom.
fn read_column(picture: &Picture, x: u32) -> Vec<(PackedSample, f32)> {
    (0..picture.size().y).map(|y| picture.get(UVec2::new(x, y)).unwrap()).collect()
}

/// Returns the indices of the rows in which column `x` shows `surface`.
fn find_surface_rows(picture: &Picture, x: u32, surface: Surface) -> Vec<usize> {
    read_column(picture, x)
        .iter()
        .enumerate()
        .filter(|(_, (sample, _))| sample.surface() == surface)
        .map(|(y, _)| y)
        .collect()
}

fn get_luma(picture: &Picture, x: u32, y: u32) -> u32 {
    picture.get(UVec2::new(x, y)).unwrap().0.colour().luma()
}

proptest! {
    #![proptest_config(create_proptest_config(60))]

    /// The reference intersects every wall by the slab method, without grid traversal.
    #[test]
    fn column_depth_matches_nearest_wall(
        walls in proptest::collection::vec(proptest::bool::weighted(0.2), 144),
        (x, z, yaw, field_of_view) in
            (6.05..6.95_f32, 6.05..6.95_f32, 0.0..360.0_f32, 45.0..120.0_f32),
    ) {
        let is_wall = |cell: IVec2| {
            let is_out_of_bounds = cell != cell.rem_euclid(IVec2::splat(12));
            is_out_of_bounds || (cell != IVec2::splat(6) && walls[(cell.y * 12 + cell.x) as usize])
        };
        let get_symbol = |x, y| if is_wall(IVec2::new(x, y)) { '#' } else { '.' };
        let grid: String =
            (0..12).flat_map(|y| (0..12).map(move |x| get_symbol(x, y)).chain(['\n'])).collect();
        let view = create_viewpoint(x, z, yaw, field_of_view);
        let picture = render_level(&parse_level(&grid), &view);

        let eye = Vec2::new(x, z).as_dvec2();
        let half_width = (f64::from(field_of_view) / 2.0).to_radians().tan();
        for column in 0..160 {
            let angle = ((f64::from(column) + 0.5 - 80.0) / 80.0 * half_width).atan();
            let ray = DVec2::from_angle(f64::from(yaw).to_radians() + angle);
            let intersect_cell = |cell: IVec2| {
                let [low, high] = [cell, cell + 1].map(|corner| (corner.as_dvec2() - eye) / ray);
                let entry_distance = low.min(high).max_element();
                let exit_distance = low.max(high).min_element();
                (entry_distance > 0.0 && entry_distance <= exit_distance).then_some(entry_distance)
            };
            let cells = (-1..13).flat_map(|y| (-1..13).map(move |x| IVec2::new(x, y)));
            let distances = cells.filter(|&cell| is_wall(cell)).filter_map(intersect_cell);
            let expected = distances.fold(f64::MAX, f64::min) * angle.cos();
            let (_, depth) = picture.get(UVec2::new(column, 48)).unwrap();
            prop_assert!(
                (f64::from(depth) - expected).abs() < 1e-3,
                "column {column}: depth {depth}, expected {expected}"
            );
        }
    }
}

#[test]
fn walls_have_no_fisheye_distortion_at_any_field_of_view() {
    let level = parse_level(&format_empty_grid(60));
    for field_of_view in [45.0_f32, 60.0, 75.0, 90.0, 105.0, 120.0] {
        let frontal = render_level(&level, &create_viewpoint(54.0, 30.0, 0.0, field_of_view));
        let expected_height = 1.5 / 6.0 * 80.0 / (field_of_view / 2.0).to_radians().tan();
        let heights: Vec<_> =
            (0..160).map(|x| find_surface_rows(&frontal, x, Surface::Wall).len()).collect();
        assert!(heights.iter().all(|&height| height == heights[0]), "{heights:?}");
        assert_within_tolerance(heights[0] as f64, expected_height.into(), 1.0);

        let oblique = render_level(&level, &create_viewpoint(55.0, 30.0, 15.0, field_of_view));
        let find_bottom_row =
            |x| *find_surface_rows(&oblique, x, Surface::Wall).last().unwrap() as f32;
        let left_row = find_bottom_row(0);
        let right_row = find_bottom_row(159);
        assert!(left_row > right_row);
        for x in 0..160 {
            let expected_row = left_row.lerp(right_row, x as f32 / 159.0);
            assert_within_tolerance(find_bottom_row(x).into(), expected_row.into(), 1.0);
        }
    }
}

#[test]
fn surfaces_match_perspective_projection() {
    let level = parse_level(
        "sky = \"day\"\n[legend]\n\"=\" = { floor = 0.2 }\n\"#\" = { height = 1 }\n---\n@.==#",
    );
    // With a field of view of 90°, one cell at a depth of 1 spans 80 samples.
    let picture = render_level(&level, &create_viewpoint(0.0, 0.5, 0.0, 90.0));
    let project_to_row =
        |height: f32, depth: f32| (48.0 + (0.6 - height) * 80.0 / depth).round() as usize;
    let wall_rows = project_to_row(1.0, 4.0)..project_to_row(0.2, 4.0);
    let step_rows = project_to_row(0.2, 2.0)..project_to_row(0.0, 2.0);
    assert_eq!(
        find_surface_rows(&picture, 80, Surface::Wall),
        Vec::from_iter(wall_rows.clone().chain(step_rows))
    );
    let samples = read_column(&picture, 80);
    for (sample, depth) in &samples[..wall_rows.start] {
        assert_eq!(sample.colour(), SKY_COLOUR);
        assert!(depth.is_infinite());
    }
    assert_within_tolerance(samples[90].1.into(), 0.6 * 80.0 / 42.5, 1e-4);
    assert_within_tolerance(samples[60].1.into(), 0.4 * 80.0 / 12.5, 1e-4);
}

/// Returns the luma of the wall in front of (`x`, `z`) in an empty level of 12x12 cells.
fn measure_wall_luma(x: f32, z: f32, yaw: f32) -> u32 {
    let level = parse_level(&format_empty_grid(12));
    get_luma(&render_level(&level, &create_viewpoint(x, z, yaw, 75.0)), 80, 48)
}

#[test]
fn wall_darkens_with_distance() {
    let near_luma = measure_wall_luma(10.0, 6.0, 0.0);
    let far_luma = measure_wall_luma(2.0, 6.0, 0.0);
    assert!(near_luma > far_luma + 20, "near {near_luma}, far {far_luma}");
}

#[test]
fn wall_shading_depends_on_orientation() {
    let east_luma = measure_wall_luma(10.0, 6.0, 0.0);
    let south_luma = measure_wall_luma(6.0, 10.0, 90.0);
    assert!(east_luma > south_luma + 20, "east {east_luma}, south {south_luma}");
}

#[test]
fn wall_blocks_light() {
    let sample_red_light = |grid: &str| {
        let patch = LightPatch::new(&parse_level(grid), Vec2::new(0.5, 0.5), 8.0);
        let mut lights = LightMap::default();
        lights.reset(Vec2::ZERO, Vec3A::ZERO);
        lights.add_light(&patch, Vec3A::X);
        lights.sample_light(Vec2::new(3.5, 0.5))
    };
    let unobstructed = sample_red_light("@...");
    assert!(unobstructed.x > 0.4 && unobstructed.y == 0.0, "{unobstructed}");
    assert_eq!(sample_red_light("@#.."), Vec3::ZERO);
}

/// Draws `sprites`, each given as (colour, x), in the corridor `grid_row`. Returns the number of
/// red sprite samples in the centre column.
fn count_red_samples(grid_row: &str, sprites: &[(Rgb, f32)]) -> usize {
    let level =
        parse_level(&format!("[legend]\n\"=\" = {{ floor = 0.55 }}\n---\n#######\n{grid_row}"));
    let view = create_viewpoint(0.5, 1.5, 0.0, 90.0);
    let mut picture = render_level(&level, &view);
    let sprites: Vec<_> =
        sprites.iter().map(|&(colour, x)| (create_solid_art(colour), x)).collect();
    let billboards = sprites.iter().map(|(art, x)| Billboard {
        frame: art.frame(0),
        feet: Vec3::new(*x, 0.0, 1.5),
        height: 1.0,
        flash: 0.0,
    });
    Billboard::draw_all(billboards, &mut picture, &level.atmosphere, &default(), &view);
    read_column(&picture, 80)
        .iter()
        .filter(|(sample, _)| {
            sample.surface() == Surface::Figure && sample.colour().channels()[0] > 100
        })
        .count()
}

#[test]
fn level_geometry_occludes_sprites() {
    // The far edge of the step `=` is 0.05 below the eye at a depth of 2.5, so it occludes heights
    // below 0.52 at a depth of 4.
    for (grid_row, expected) in [("@......", 20), ("@.#....", 0), ("@.D....", 0), ("@.=....", 10)] {
        assert_eq!(count_red_samples(grid_row, &[(RED, 4.5)]), expected, "{grid_row}");
    }
}

#[test]
fn nearer_sprite_occludes_farther_sprite_in_any_draw_order() {
    assert_eq!(count_red_samples("@......", &[(RED, 4.5), (GREEN, 2.5)]), 0);
    assert_eq!(count_red_samples("@......", &[(GREEN, 2.5), (RED, 4.5)]), 0);
}

#[test]
fn distant_texture_is_filtered_without_aliasing() {
    let level = parse_level(&format!("fog = {{ distance = 60 }}\n---\n{}", format_empty_grid(20)));
    let chequerboard = PixelArt::from_fn(UVec2::splat(32), 1, |_, x, y| {
        Rgb(0xff_ffff * ((x + y) % 2)).on(Surface::Figure)
    });
    let measure_contrast = |camera_x| {
        let view = create_viewpoint(camera_x, 10.0, 0.0, 75.0);
        let picture = render_level_with_texture(&level, &view, SCREEN_SIZE, &chequerboard);
        let lumas: Vec<_> = (70..90).map(|x| get_luma(&picture, x, 46)).collect();
        lumas.iter().max().unwrap() - lumas.iter().min().unwrap()
    };
    assert!(measure_contrast(19.0) > 200);
    assert!(measure_contrast(9.0) < 4);
}

#[test]
fn tall_wall_is_visible_above_nearer_roof() {
    let level = parse_level(
        "sky = \"day\"\n[legend]\n\"%\" = { wall = \"stone\", height = 9 }\n\
         r = { ceiling = 1 }\n---\n@...r.%",
    );
    let samples = read_column(&render_level(&level, &create_viewpoint(0.0, 0.5, 0.0, 90.0)), 80);
    // The edge of the roof, at a height of 2, is 28 rows above the horizon.
    assert_eq!([5, 19, 21, 48].map(|y| samples[y].1), [6.0, 6.0, 4.0, 6.0]);
}

#[test]
fn single_row_picture_matches_centre_of_tall_picture() {
    let level = parse_level(&format_empty_grid(30));
    let mut view = create_viewpoint(20.5, 15.5, 30.0, 90.0);
    view.position.y = 0.02;
    let tall = render_level(&level, &view);
    let short =
        render_level_with_texture(&level, &view, UVec2::new(80, 1), &create_solid_art(GREY));
    assert_eq!(find_surface_rows(&short, 80, Surface::Ground), [2, 3]);
    let read_geometry = |picture, x| -> Vec<_> {
        read_column(picture, x).iter().map(|(sample, depth)| (sample.surface(), *depth)).collect()
    };
    for x in 0..160 {
        assert_eq!(read_geometry(&short, x), read_geometry(&tall, x)[46..50], "column {x}");
    }
}
