//! The built-in art, and its replacement by PNG files and plugins.

use std::{fs, path::Path};

use glyphdelve::{
    canvas::ScreenCell,
    prelude::*,
    storage::{HomeDirectory, Source},
};

use crate::support::*;

const ONE_PIXEL_ART: &str = "x = '#ffffff'\n---\nx";
/// A level whose start faces a wall with the texture `mine`.
const CUSTOM_WALL_LEVEL: &str = "[legend]\nx = { wall = \"mine\" }\n---\n@.x";
/// The side length, in samples, of the grid on which silhouettes are compared.
const SILHOUETTE_GRID_SIZE: u32 = 12;

/// Writes a PNG of `width` by `height` pixels to `path`. Column `x` has the colour `get_colour(x)`.
fn write_png(
    path: impl AsRef<Path>,
    [width, height]: [u32; 2],
    get_colour: impl Fn(u32) -> [u8; 3],
) {
    let mut encoder = png::Encoder::new(fs::File::create(path).unwrap(), width, height);
    encoder.set_color(png::ColorType::Rgb);
    let pixels: Vec<u8> = (0..width * height).flat_map(|index| get_colour(index % width)).collect();
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
}

fn start_level<'a>(sim: &'a mut Sim, level: &str) -> &'a mut Sim {
    sim.start(create_file_launch(maze::MODE, Source::named("a.txt", level))).unwrap();
    sim
}

/// Returns the error notices of starting the game with `plugin` and the home directory `home`.
fn list_startup_errors(plugin: fn(&mut App), home: impl AsRef<Path>) -> Vec<String> {
    let mut app = glyphdelve::app();
    plugin(&mut app);
    notice_log_plugin(&mut app);
    app.insert_resource(HomeDirectory::from_path(home));
    let mut sim = Sim::new(app);
    sim.screen();
    list_error_notices(&sim).to_vec()
}

/// Asserts that `errors` is exactly one error, which contains `expected`.
#[track_caller]
fn assert_single_error(errors: &[String], expected: &str) {
    assert!(
        matches!(errors, [error] if error.contains(expected)),
        "expected one error with {expected:?}, got {errors:?}"
    );
}

/// Returns the 20 glyphs at the centre of the screen on `level`, with a striped PNG called
/// `file_name` in the home directory.
fn render_centre_glyphs(file_name: &str, level: &str) -> String {
    let home = tempfile::tempdir().unwrap();
    write_png(home.path().join(file_name), [16, 16], |x| [120 + 20 * (x / 4 % 2) as u8; 3]);
    let screen = start_level(&mut create_game_with_home(&home), level).get_screen_text();
    screen.lines().nth(19).unwrap()[50..70].to_owned()
}

/// Returns the frame sizes of the sprite `ember` and the sky `ember`.
fn get_ember_sizes(sim: &Sim) -> [UVec2; 2] {
    let gallery = sim.app.world().resource::<Gallery>();
    [gallery.get("ember"), gallery.sky("ember")].map(|art| art.frame(0).size)
}

#[test]
fn built_in_art_loads() {
    let gallery = Gallery::default();
    let art_count = gallery
        .iter_names()
        .filter(|name| gallery.get(name).frame(0).size.min_element() >= 4)
        .count();
    assert!(art_count > 100, "art_count is {art_count}");
}

#[test]
fn thing_sprites_have_distinct_silhouettes() {
    let gallery = Gallery::default();
    let compute_silhouette = |name| {
        let frame = gallery.get(name).frame(0);
        let is_solid = |index: u32| {
            let x = index % SILHOUETTE_GRID_SIZE * frame.size.x / SILHOUETTE_GRID_SIZE;
            let y = index / SILHOUETTE_GRID_SIZE * frame.size.y / SILHOUETTE_GRID_SIZE;
            frame.column(x)[y as usize].colour().luma() > 48
        };
        (0..SILHOUETTE_GRID_SIZE.pow(2)).map(is_solid).collect::<Vec<_>>()
    };
    let names = [
        "key_red", "key_blue", "key_gold", "gnasher", "hexer", "golem", "warden", "health", "ammo",
        "treasure",
    ];
    for (index, first) in names.into_iter().enumerate() {
        for &second in &names[index + 1..] {
            let samples = std::iter::zip(compute_silhouette(first), compute_silhouette(second));
            let difference_count = samples.filter(|(left, right)| left != right).count();
            assert!(
                difference_count >= 12,
                "{first} and {second} differ in only {difference_count} samples"
            );
        }
    }
}

#[test]
fn png_in_home_directory_is_used_as_texture() {
    let home = tempfile::tempdir().unwrap();
    write_png(home.path().join("Brick.PNG"), [6, 5], |_| [0, 0, 255]);
    write_png(home.path().join("mine@2.png"), [6, 5], |_| [0, 255, 0]);
    // An invalid file must not prevent the others from loading.
    write_files(&home, &[("bad.png", "not a picture")]);
    let mut sim = create_game_with_home(&home);
    for (level, channel) in [("@.#", 2), (CUSTOM_WALL_LEVEL, 1)] {
        let screen = start_level(&mut sim, level).screen();
        let background = screen.get(IVec2::new(60, 22)).unwrap().background.to_vec();
        assert!(
            background[channel] > 0.4 && background.element_sum() - background[channel] < 0.1,
            "background is {background}"
        );
    }
}

#[test]
fn invalid_png_in_home_directory_is_reported() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("bad.png", "not a picture")]);
    assert_single_error(&list_startup_errors(|_| {}, &home), "not a readable PNG");
}

#[test]
fn replacement_png_keeps_original_glyphs() {
    assert_eq!(render_centre_glyphs("door.png", "@.D."), "D".repeat(20));
}

#[test]
fn new_png_uses_default_glyphs() {
    let glyphs = render_centre_glyphs("mine.png", CUSTOM_WALL_LEVEL);
    assert!(glyphs.contains(':'), "{glyphs}");
    assert!(glyphs.chars().all(|glyph| " .:=+".contains(glyph)), "{glyphs}");
}

#[test]
fn png_aspect_ratio_selects_sprite_or_sky() {
    let [sprite_size, sky_size] = get_ember_sizes(&create_game());
    assert_eq!(sprite_size.x, sprite_size.y);
    assert!(sky_size.x > 4 * sprite_size.x, "sprite is {sprite_size}, sky is {sky_size}");
    for (png_size, expected) in
        [([7, 7], [UVec2::splat(7), sky_size]), ([30, 7], [sprite_size, UVec2::new(30, 7)])]
    {
        let home = tempfile::tempdir().unwrap();
        write_png(home.path().join("ember.png"), png_size, |_| [255; 3]);
        assert_eq!(get_ember_sizes(&create_game_with_home(&home)), expected);
    }
}

#[test]
fn sky_may_share_name_with_sprite() {
    let home = tempfile::tempdir().unwrap();
    for file_name in ["ember.png", "ember@4.png"] {
        write_png(home.path().join(file_name), [32, 8], |_| [9; 3]);
    }
    assert_eq!(list_startup_errors(|_| {}, &home), [""; 0]);
}

#[test]
fn corpse_is_drawn_only_if_art_has_corpse_frame() {
    for (file_name, has_corpse) in [("gnasher.png", false), ("gnasher@6.png", true)] {
        let home = tempfile::tempdir().unwrap();
        write_png(home.path().join(file_name), [48, 8], |_| [0, 0, 255]);
        let mut sim = create_game_with_home(&home);
        start_level(&mut sim, "@...g").play_script("hold F 3");
        assert_eq!(sim.get_state_number("kills"), 1.0);
        let is_blue = |cell: &ScreenCell| cell.background.0 < 256 && cell.background.0 > 150;
        assert_eq!(sim.play_script("wait 2").screen().rows().flatten().any(is_blue), has_corpse);
    }
}

#[test]
fn duplicate_art_name_in_home_directory_is_reported() {
    let home = tempfile::tempdir().unwrap();
    for file_name in ["rock.png", "rock@2.png"] {
        write_png(home.path().join(file_name), [4, 4], |_| [9; 3]);
    }
    assert_single_error(&list_startup_errors(|_| {}, &home), "\"rock\"");
}

#[test]
fn duplicate_art_name_in_plugin_is_reported() {
    fn plugin(app: &mut App) {
        app.register_art("dot", ONE_PIXEL_ART).register_art("dot", ONE_PIXEL_ART);
    }
    assert_single_error(&list_startup_errors(plugin, tempfile::tempdir().unwrap()), "\"dot\"");
}

#[test]
fn plugin_replaces_built_in_art_without_error() {
    fn plugin(app: &mut App) {
        app.register_art("brick", ONE_PIXEL_ART);
    }
    assert_eq!(list_startup_errors(plugin, tempfile::tempdir().unwrap()), [""; 0]);
    let mut app = glyphdelve::app();
    plugin(&mut app);
    assert_eq!(app.world().resource::<Gallery>().get("brick").frame(0).size, UVec2::ONE);
}

#[test]
fn invalid_material_glyph_error_lists_valid_glyphs() {
    let result = Gallery::default().add_text_art("a", "glyphs = '#g'\nx = '#ffffff'\n---\nx");
    let message = result.unwrap_err().into_file_error("a.txt").to_string();
    assert!(message.contains("invalid material glyph 'g'"), "{message}");
    assert!(message.contains("#%&@"), "{message}");
}
