//! Tests that rendered game scenes are legible at 80x24, in each style and colour depth.

use std::{collections::BTreeSet, ops::Range, time::Duration};

use glyphdelve::{
    canvas::{ColourDepth, ScreenCell, Style},
    engine::{Input, Settings, standard::STYLE},
    frontend::AnsiEncoder,
    prelude::*,
};

use crate::support::*;

fn set_style(sim: &mut Sim, style: Style) {
    sim.app.world_mut().resource_mut::<Settings>().set(STYLE, style as i32);
}

/// Returns `sim` with an 80x24 screen in `style`.
fn configure_screen(mut sim: Sim, style: Style) -> Sim {
    set_style(&mut sim, style);
    sim.resize([80, 24]);
    sim
}

/// Starts the maze on the level text `level`, with an 80x24 screen in `style`.
fn start_styled_maze(level: &str, style: Style) -> Sim {
    configure_screen(start_maze(level), style)
}

/// Returns the cells in `columns` and `rows`, in row-major order.
fn read_cells(sim: &mut Sim, columns: Range<i32>, rows: Range<i32>) -> Vec<ScreenCell> {
    let screen = sim.screen();
    rows.flat_map(|y| columns.clone().map(move |x| IVec2::new(x, y)))
        .filter_map(|position| screen.get(position))
        .collect()
}

/// Returns the glyphs in `columns` and `rows`, in row-major order.
fn read_glyphs(sim: &mut Sim, columns: Range<i32>, rows: Range<i32>) -> String {
    read_cells(sim, columns, rows).iter().map(|cell| cell.glyph).collect()
}

/// Returns the glyphs of the maze's viewport, below the minimap and the level name.
fn read_viewport(sim: &mut Sim) -> String {
    read_glyphs(sim, 0..80, 7..23)
}

/// Renders a frame, and returns the fraction of its samples that are `Surface::Figure`.
fn measure_sprite_coverage(sim: &mut Sim) -> f64 {
    sim.run_frame(Duration::ZERO);
    let mut picture = sim.app.world_mut().resource_mut::<Picture>();
    let samples = picture.samples_mut();
    samples.iter().filter(|sample| sample.surface() == Surface::Figure).count() as f64
        / samples.len() as f64
}

/// Runs `script` `repeat_count` times, and returns the maximum fraction of `Surface::Figure`
/// samples after any repetition.
fn measure_peak_sprite_coverage(sim: &mut Sim, script: &str, repeat_count: u32) -> f64 {
    (0..repeat_count).map(|_| measure_sprite_coverage(sim.play_script(script))).fold(0.0, f64::max)
}

/// Starts a lit level with one of each of several things 12 cells ahead, behind a line of
/// `barrier_symbol` 6 cells ahead. Returns the visible things' glyphs, from left to right.
fn read_distant_thing_glyphs(barrier_symbol: char) -> String {
    let thing_symbols = "g.h.G.+..a.r.b.w.$";
    let format_row = |(y, thing_symbol)| {
        let first_symbol = if y == thing_symbols.len() / 2 { '@' } else { '.' };
        format!("{first_symbol}.....{barrier_symbol}.....{thing_symbol}..\n")
    };
    let grid: String = thing_symbols.chars().enumerate().map(format_row).collect();
    let level =
        format!("ambient = '#ffffff'\nfog = {{ colour = '#000000', distance = 60 }}\n---\n{grid}");
    let mut sim = start_styled_maze(&level, Style::Ascii);
    (0..80)
        .flat_map(|x| read_cells(&mut sim, x..x + 1, 7..16))
        .map(|cell| cell.glyph)
        .filter(|&glyph| glyph.is_alphabetic() || "$♥".contains(glyph))
        .collect()
}

#[test]
fn distant_things_are_drawn_as_single_glyphs() {
    assert_eq!(read_distant_thing_glyphs('.'), "ghG♥aoAw$");
}

#[test]
fn wall_occludes_glyphs_of_distant_things() {
    assert_eq!(read_distant_thing_glyphs('#'), "");
}

const NEAR_ENEMY_LEVEL: &str = "#######\n@...g.#\n#######";

#[test]
fn near_enemy_is_drawn_as_solid_sprite() {
    let mut sim = start_styled_maze(NEAR_ENEMY_LEVEL, Style::Ascii);
    assert!(!read_viewport(&mut sim).contains('g'));
    assert!(measure_sprite_coverage(&mut sim) > 0.025);
}

#[test]
fn killed_enemy_emits_its_name_as_temporary_particles() {
    let mut sim = start_styled_maze(NEAR_ENEMY_LEVEL, Style::Ascii);
    sim.send(Input::Press(Key::F));
    let frames: Vec<String> = (0..240)
        .map(|_| {
            sim.advance(1);
            read_viewport(&mut sim)
        })
        .collect();
    assert!(frames.iter().any(|frame| frame.contains("gnasher")));
    assert!(!frames[239].contains(char::is_alphabetic), "letters remain after 240 ticks");
}

#[test]
fn sparks_do_not_fill_viewport_at_close_range() {
    let mut sim = start_styled_maze("@.#", Style::Ascii);
    for _ in 0..6 {
        let coverage = measure_peak_sprite_coverage(&mut sim, "hold F 0.02", 20);
        assert!(coverage < 0.1, "peak coverage {coverage}");
        sim.play_script("hold W 0.08\nwait 0.3");
    }
}

#[test]
fn warden_projectiles_do_not_fill_viewport() {
    let mut sim = start_styled_maze("..............\n@...........W.\n..............", Style::Ascii);
    let coverage = measure_peak_sprite_coverage(sim.play_script("tap F"), "wait 0.05", 100);
    assert!(sim.get_state_number("health") < 100.0, "no projectile hit the player");
    assert!(coverage < 0.2, "peak coverage {coverage}");
}

#[test]
fn scenery_contains_no_alphanumeric_glyphs() {
    for mode in ["runner", "builder"] {
        let mut sim = configure_screen(start_mode(mode), Style::Ascii);
        let glyphs = read_glyphs(sim.play_script("hold W 0.1\nwait 5"), 0..80, 4..20);
        assert!(!glyphs.contains(char::is_alphanumeric), "{mode}: {glyphs}");
    }
    let mut sim = configure_screen(start_room_level(), Style::Ascii);
    for _ in 0..12 {
        let glyphs = read_viewport(sim.play_script("hold W+Right 0.3"));
        assert!(!glyphs.contains(char::is_alphanumeric), "maze: {glyphs}");
    }
}

#[test]
fn material_uses_glyphs_from_its_texture_file() {
    for (texture, expected_glyphs) in
        [("water", "~"), ("grass", ",'\""), ("brick", "=#"), ("hedge", ":%&@")]
    {
        for style in [Style::Ascii, Style::Mono, Style::Pure] {
            let level =
                format!("ambient = '#ffffff'\n[legend]\nx = {{ wall = '{texture}' }}\n---\n@x");
            let wall = read_glyphs(&mut start_styled_maze(&level, style), 5..38, 7..16);
            let glyph_count = wall.chars().filter(|&glyph| glyph != ' ').count();
            let match_count = wall.chars().filter(|&glyph| expected_glyphs.contains(glyph)).count();
            assert!(
                match_count * 5 > glyph_count * 2,
                "{texture} in {style:?}: {match_count} of {glyph_count} glyphs match"
            );
        }
    }
}

#[test]
fn material_glyphs_are_anchored_in_world_space() {
    let grid = "...x\n".repeat(4) + "@..x\n" + &"...x\n".repeat(4);
    let level = format!("[legend]\nx = {{ wall = 'moss' }}\n---\n{grid}");
    let mut sim = start_styled_maze(&level, Style::Ascii);
    let read_rows =
        |sim: &mut Sim| (9..15).map(|y| read_cells(sim, 0..80, y..y + 1)).collect::<Vec<_>>();
    let rows_before = read_rows(&mut sim);
    // Strafe by 5 columns: the wall is 2.5 cells ahead, and 40 columns span half of the 75° view.
    let offset = 5.0 * 2.5 * 37.5_f32.to_radians().tan() / 40.0;
    let mut player = sim.app.world_mut().query_filtered::<&mut Body, With<maze::Player>>();
    player.single_mut(sim.app.world_mut()).unwrap().position.z += offset;
    let rows_after = read_rows(sim.play_script("wait 0.1"));
    let compute_match_percentage = |column_shift: usize| {
        let pairs = rows_before
            .iter()
            .zip(&rows_after)
            .flat_map(|(before, after)| before[column_shift..60].iter().zip(after));
        pairs.clone().filter(|(before, after)| before.glyph == after.glyph).count() * 100
            / pairs.count()
    };
    let [shifted, unshifted] = [5, 0].map(compute_match_percentage);
    assert!(shifted > 90 && unshifted < 50, "{shifted}% match shifted, {unshifted}% unshifted");
}

#[test]
fn distant_floor_does_not_flicker_while_walking() {
    let half_grid = (".".repeat(60) + "\n").repeat(20);
    let level = format!("ambient = '#ffffff'\n---\n{half_grid}@{}\n{half_grid}", ".".repeat(59));
    let mut sim = start_styled_maze(&level, Style::Ascii);
    let read_distant_floor = |sim: &mut Sim| read_glyphs(sim, 0..80, 12..14);
    let mut previous = read_distant_floor(sim.play_script("hold W 0.5"));
    let mut change_count = 0;
    for _ in 0..30 {
        let current = read_distant_floor(sim.play_script("hold W 0.02"));
        change_count +=
            previous.chars().zip(current.chars()).filter(|(old, new)| old != new).count();
        previous = current;
    }
    assert!(change_count < 30 * 160 / 10, "{change_count} glyph changes");
}

#[test]
fn sky_and_snow_keep_bright_backgrounds() {
    let header =
        "ambient = '#ffffff'\nsky = 'day'\n[legend]\n'.' = { floor_texture = 'snow' }\n---\n";
    let half_grid = ".........\n".repeat(4);
    let level = format!("{header}{half_grid}@........\n{half_grid}");
    let mut sim = start_styled_maze(&level, Style::Ascii);
    for (surface, rows) in [("sky", 4..6), ("snow", 17..22)] {
        let lumas: Vec<u32> =
            read_cells(&mut sim, 0..30, rows).iter().map(|cell| cell.background.luma()).collect();
        assert!(lumas.iter().sum::<u32>() > 140 * lumas.len() as u32, "{surface}: {lumas:?}");
    }
}

#[test]
fn mono_style_marks_each_door_kind_in_reverse_video() {
    for (door_symbol, glyph) in [('D', 'D'), ('R', 'o'), ('B', 'A'), ('Y', '+')] {
        let mut sim = start_styled_maze(&format!("...#.\n@..{door_symbol}.\n...#."), Style::Mono);
        let marker = ScreenCell { glyph, foreground: Rgb::BLACK, background: Rgb::WHITE };
        let door_cells = read_cells(&mut sim, 34..46, 10..14);
        let marker_count = door_cells.iter().filter(|&&cell| cell == marker).count();
        assert!(marker_count >= 44, "{}", sim.get_screen_text());
        assert!(!read_cells(&mut sim, 14..24, 10..14).contains(&marker));
    }
}

#[test]
fn mono_style_draws_lava_in_reverse_video() {
    let lava_cells = read_cells(&mut start_styled_maze("@.~~", Style::Mono), 34..42, 17..19);
    assert!(lava_cells.iter().all(|cell| cell.background == Rgb::WHITE));
    assert!(lava_cells.iter().any(|cell| cell.glyph == '~'));
}

#[test]
fn mono_style_distinguishes_hotbar_materials() {
    let mut sim = configure_screen(start_mode("builder"), Style::Mono);
    let read_swatch = |slot: i32| {
        BTreeSet::from_iter(read_glyphs(&mut sim, 18 + 5 * slot..22 + 5 * slot, 20..22).chars())
    };
    assert_eq!((0..9).map(read_swatch).collect::<BTreeSet<_>>().len(), 9);
}

/// Asserts that the screen is printable ASCII without `?`, the fallback for an unmapped glyph.
#[track_caller]
fn assert_printable_ascii(sim: &mut Sim) {
    let text = sim.get_screen_text();
    assert!(text.chars().all(|glyph| matches!(glyph, ' '..='~' | '\n') && glyph != '?'), "{text}");
}

#[test]
fn pure_style_maps_every_menu_glyph_to_ascii() {
    assert_printable_ascii(&mut configure_screen(create_game(), Style::Pure));
    for page in ["Maze", "Runner", "Settings", "Keys"] {
        // `activate_row` searches for a non-ASCII border, so change the style afterwards.
        let mut sim = configure_screen(create_game(), Style::Ascii);
        set_style(sim.activate_row(page), Style::Pure);
        assert_printable_ascii(&mut sim);
    }
}

#[test]
fn pure_style_maps_every_gameplay_glyph_to_ascii() {
    for mode in ["maze", "runner", "builder"] {
        let mut sim = configure_screen(start_mode(mode), Style::Pure);
        for script in [
            "hold W+F 1",
            "tap G",
            "tap C",
            "tap F3",
            "tap Tab",
            "tap H",
            "tap Esc",
            "wait 40",
            "tap Esc",
        ] {
            assert_printable_ascii(sim.play_script(script));
        }
    }
}

/// Returns the most frequent background colour in the first 70 columns of `row`.
fn find_dominant_background(terminal: &vt100::Parser, row: u16) -> vt100::Color {
    let colours: Vec<_> =
        (0..70).map(|column| terminal.screen().cell(row, column).unwrap().bgcolor()).collect();
    *colours
        .iter()
        .max_by_key(|&colour| colours.iter().filter(|&other| other == colour).count())
        .unwrap()
}

#[test]
fn sky_gradient_has_no_stripes_at_low_colour_depth() {
    let mut sim = configure_screen(start_mode("runner"), Style::Ascii);
    // Suppress mission notices, which would be detected as a stripe.
    sim.app.world_mut().resource_mut::<Run>().disable_recording();
    for second in (0..90).step_by(6) {
        for depth in [ColourDepth::Xterm, ColourDepth::Ansi] {
            let mut output = String::new();
            let mut terminal = create_emulator(80, 24);
            AnsiEncoder::new(depth).encode_screen(sim.screen(), Style::Ascii, true, &mut output);
            terminal.process(output.as_bytes());
            // The dominant colour ignores the backgrounds of clouds and stars.
            let mut bands: Vec<_> =
                (0..6).map(|row| find_dominant_background(&terminal, row)).collect();
            bands.dedup();
            let is_repeated = |index: usize| bands[..index].contains(&bands[index]);
            assert!(
                !(0..bands.len()).any(is_repeated),
                "{second} s, {depth:?}: {bands:?}\n{}",
                terminal.screen().contents()
            );
        }
        for _ in 0..6 {
            let world = sim.app.world_mut();
            world.query::<&mut runner::Health>().single_mut(world).unwrap().0 = 4;
            sim.play_script("wait 1");
        }
    }
}

/// Starts a selection box in `sim builder --colours colour_count`, and returns the output's
/// number of visible outline cells: non-ASCII glyphs whose foreground and background differ.
fn count_outline_cells(colour_count: u32) -> usize {
    let directory = tempfile::tempdir().unwrap();
    let output = run_binary(
        &directory,
        &format!("sim builder --size 80x24 --colours {colour_count} --print ansi --script -"),
        "mouse 0 150\ntap C\nmouse 200 -150\nwait 0.1",
    );
    let mut terminal = create_emulator(80, 25);
    terminal.process(output.stdout.replace('\n', "\r\n").as_bytes());
    (3 * 80..20 * 80)
        .map(|index| terminal.screen().cell(index / 80, index % 80).unwrap())
        .filter(|cell| !cell.contents().is_ascii() && cell.fgcolor() != cell.bgcolor())
        .count()
}

#[test]
fn selection_outline_is_visible_at_low_colour_depth() {
    let [xterm_count, ansi_count] = [256, 16].map(count_outline_cells);
    assert!(xterm_count > 30, "{xterm_count} cells with 256 colours");
    assert!(ansi_count * 10 >= xterm_count * 9, "{ansi_count} of {xterm_count} with 16 colours");
}
