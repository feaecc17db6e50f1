//! Tests screen sizes, on-demand redrawing, and the ANSI encoding of frames.

use glyphdelve::{
    canvas::{ColourDepth, Style},
    engine::{Input, Redraw, Settings, TICK_DURATION, standard::STYLE},
    frontend::AnsiEncoder,
    prelude::*,
};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;

use crate::support::*;

fn set_style(sim: &mut Sim, style: Style) {
    sim.app.world_mut().resource_mut::<Settings>().set(STYLE, style as i32);
}

const MODES: [&str; 3] = ["maze", "runner", "builder"];
/// Scripts that toggle the debug overlay, the map or palette, the help page and the pause menu.
const OVERLAY_SCRIPTS: [&str; 4] = ["tap F3", "tap Tab", "tap H", "tap Esc"];

#[test]
fn every_mode_draws_at_any_size_in_every_style() {
    for mode in MODES {
        let mut sim = start_mode(mode);
        for style in [Style::Ascii, Style::Blocks, Style::Pure, Style::Mono] {
            for size in [[0, 0], [1, 1], [3, 200], [400, 2], [80, 24]] {
                set_style(&mut sim, style);
                sim.resize(size);
                let expected = UVec2::from(size).max(UVec2::ONE).as_ivec2();
                for script in OVERLAY_SCRIPTS {
                    assert_eq!(sim.play_script(script).screen().size(), expected);
                }
            }
        }
    }
}

#[test]
fn mono_style_draws_without_colour_in_every_mode() {
    for mode in MODES {
        let mut sim = start_mode(mode);
        set_style(&mut sim, Style::Mono);
        sim.resize([80, 24]);
        for script in OVERLAY_SCRIPTS {
            for cell in sim.play_script(script).screen().rows().flatten() {
                assert_eq!(cell.foreground.0 ^ cell.background.0, 0xff_ffff, "{mode}: {script}");
            }
        }
    }
}

/// Advances `tick_count` ticks, and returns how many of them changed the `Screen` resource.
fn count_redraws(sim: &mut Sim, tick_count: u32) -> usize {
    let get_change_tick = |sim: &Sim| sim.app.world().resource_ref::<Screen>().last_changed();
    (0..tick_count)
        .filter(|_| {
            let previous_change = get_change_tick(sim);
            sim.advance(1);
            get_change_tick(sim) != previous_change
        })
        .count()
}

#[test]
fn static_scene_is_not_redrawn() {
    for (mut sim, script) in [
        (start_room_level(), "wait 3.2"),
        (start_mode("builder"), "wait 1"),
        (start_mode("runner"), "tap Esc"),
    ] {
        sim.set_fps(60);
        assert_eq!(count_redraws(sim.play_script(script), 30), 0, "after {script:?}");
    }
}

#[test]
fn moving_scene_is_redrawn_every_frame() {
    let mut sim = start_room_level();
    sim.set_fps(60);
    sim.send(Input::Press(Key::Left));
    assert_eq!(count_redraws(&mut sim, 30), 30);
}

#[test]
fn on_demand_redraw_matches_unconditional_redraw() {
    let level = "[legend]\n'?' = { sign = 'Mind the lava' }\n---\n#t...S$#\n#@?~.D.h+w>\n#..g.r.#";
    let keys = [
        Key::W,
        Key::S,
        Key::Left,
        Key::Space,
        Key::E,
        Key::F,
        Key::Q,
        Key::G,
        Key::Tab,
        Key::R,
        Key::C,
        Key::Z,
    ];
    for seed in 0..8 {
        let mut sims = [false, true].map(|forces_redraw| {
            let mut sim = match seed % 4 {
                0 => start_mode("builder"),
                1 => start_maze("#...t\n#@.~$\n#tD$."),
                _ => start_maze(level),
            };
            let request_redraw = |mut redraw: ResMut<Redraw>| redraw.request();
            sim.app.add_systems(
                Update,
                request_redraw.in_set(GameSystems::Watch).run_if(move || forces_redraw),
            );
            sim.resize([72, 20]);
            sim.set_fps(60);
            sim
        });
        let mut rng = Pcg32::seed_from_u64(seed);
        for _ in 0..12 {
            let key = *keys.choose(&mut rng).unwrap();
            let hold_ticks = rng.random_range(1..20);
            let idle_ticks = rng.random_range(1..120);
            for (input, tick_count) in
                [(Input::Press(key), hold_ticks), (Input::Release(key), idle_ticks)]
            {
                sims.iter_mut().for_each(|sim| sim.send(input));
                for _ in 0..tick_count {
                    sims.iter_mut().for_each(|sim| sim.advance(1));
                    let [actual, expected] =
                        sims.each_ref().map(|sim| sim.app.world().resource::<Screen>());
                    assert!(
                        actual == expected,
                        "seed {seed}, {input:?}:\n{}\nexpected:\n{}",
                        actual.text(),
                        expected.text()
                    );
                }
            }
        }
    }
}

#[test]
fn frames_between_ticks_interpolate_motion() {
    let mut sim = start_room_level();
    sim.send(Input::Press(Key::Left));
    sim.advance(30);
    let mut frames: Vec<_> = (0..3)
        .map(|_| {
            sim.run_frame(TICK_DURATION / 4);
            sim.app.world().resource::<Screen>().clone()
        })
        .collect();
    frames.dedup();
    assert_eq!(frames.len(), 3);
    assert_eq!(sim.report()["tick"], 30);
}

/// Iterates over the top-left 120x40 cells of `terminal`, in row-major order.
fn iter_terminal_cells(terminal: &vt100::Parser) -> impl Iterator<Item = &vt100::Cell> {
    (0..120 * 40).map(|index| terminal.screen().cell(index / 120, index % 120).unwrap())
}

/// Asserts that `terminal` has the glyphs of `screen`, and its colours to within `tolerance` per
/// channel.
fn assert_terminal_matches(terminal: &vt100::Parser, screen: &Screen, tolerance: u8) {
    let assert_colour_near = |actual, expected: Rgb| {
        let vt100::Color::Rgb(red, green, blue) = actual else {
            panic!("expected an RGB colour, got {actual:?}")
        };
        let mut channels = [red, green, blue].into_iter().zip(expected.channels());
        assert!(
            channels.all(|(actual, expected)| actual.abs_diff(expected) <= tolerance),
            "{actual:?} is not within {tolerance} of {expected:?}"
        );
    };
    for (actual, expected) in iter_terminal_cells(terminal).zip(screen.rows().flatten()) {
        assert_eq!(actual.contents(), expected.glyph.to_string());
        assert_colour_near(actual.bgcolor(), expected.background);
        if expected.glyph != ' ' {
            assert_colour_near(actual.fgcolor(), expected.foreground);
        }
    }
}

#[test]
fn encoded_frames_converge_to_screen_with_bounded_colour_error() {
    for style in [Style::Ascii, Style::Blocks] {
        let mut sim = start_mode("maze");
        let mut encoder = AnsiEncoder::new(ColourDepth::True);
        let mut terminal = create_emulator(120, 40);
        set_style(&mut sim, style);
        for frame_index in 0..=12 {
            let is_exact = frame_index == 12;
            let screen = sim.play_script("hold W+Right 0.05").screen();
            let mut output = String::new();
            encoder.encode_screen(screen, style, is_exact, &mut output);
            terminal.process(output.as_bytes());
            assert_terminal_matches(&terminal, sim.screen(), if is_exact { 0 } else { 6 });
        }
        let mut output = String::new();
        encoder.encode_screen(sim.screen(), style, true, &mut output);
        assert_eq!(output, "", "an exact frame leaves nothing to send");
    }
}

/// Returns the glyph, foreground and background of each cell. A space has no foreground.
fn read_terminal_cells(
    terminal: &vt100::Parser,
) -> Vec<(String, Option<vt100::Color>, vt100::Color)> {
    iter_terminal_cells(terminal)
        .map(|cell| {
            let foreground = (cell.contents() != " ").then(|| cell.fgcolor());
            (cell.contents().to_owned(), foreground, cell.bgcolor())
        })
        .collect()
}

const FRAME_BUDGET_BYTES: usize = 18_000;

/// Turns the camera, encodes the frame within `FRAME_BUDGET_BYTES` and sends it to `terminal`.
/// Returns the number of bytes sent.
fn send_budgeted_frame(
    sim: &mut Sim,
    encoder: &mut AnsiEncoder,
    terminal: &mut vt100::Parser,
) -> usize {
    let screen = sim.play_script("hold Right 0.05").screen();
    let mut output = String::new();
    encoder.encode_screen_within_budget(screen, Style::Ascii, FRAME_BUDGET_BYTES, &mut output);
    terminal.process(output.as_bytes());
    output.len()
}

#[test]
fn frame_fits_byte_budget_without_losing_glyphs() {
    for depth in [ColourDepth::True, ColourDepth::Xterm] {
        let mut sim = start_mode("maze");
        let mut encoder = AnsiEncoder::new(depth);
        let mut terminal = create_emulator(120, 40);
        for _ in 0..6 {
            let byte_count = send_budgeted_frame(&mut sim, &mut encoder, &mut terminal);
            assert!(byte_count <= FRAME_BUDGET_BYTES + 10, "{byte_count} bytes");
            let expected = sim.screen().rows().flatten().map(|cell| cell.glyph.to_string());
            assert!(expected.eq(iter_terminal_cells(&terminal).map(vt100::Cell::contents)));
        }
    }
}

#[test]
fn colour_refinement_makes_budgeted_frame_exact() {
    for depth in [ColourDepth::True, ColourDepth::Xterm] {
        let mut sim = start_mode("maze");
        let mut encoder = AnsiEncoder::new(depth);
        let mut terminal = create_emulator(120, 40);
        for _ in 0..6 {
            send_budgeted_frame(&mut sim, &mut encoder, &mut terminal);
        }
        let mut reference = create_emulator(120, 41);
        let lines = AnsiEncoder::new(depth).encode_lines(sim.screen(), Style::Ascii);
        reference.process(lines.replace('\n', "\r\n").as_bytes());
        let expected = read_terminal_cells(&reference);
        assert!(read_terminal_cells(&terminal) != expected);

        let pass_count = (1..100).find(|_| {
            let mut output = String::new();
            let is_done = encoder.refine_colours(sim.screen(), Style::Ascii, 3000, &mut output);
            terminal.process(output.as_bytes());
            is_done
        });
        assert!(pass_count > Some(1), "{pass_count:?} passes");
        assert!(read_terminal_cells(&terminal) == expected);
    }
}

#[test]
fn unchanged_screen_sends_nothing_with_zero_budget() {
    let mut sim = start_mode("maze");
    let mut encoder = AnsiEncoder::new(ColourDepth::True);
    let mut encode_frame = || {
        let mut output = String::new();
        encoder.encode_screen_within_budget(sim.screen(), Style::Ascii, 0, &mut output);
        output
    };
    assert_ne!(encode_frame(), "");
    assert_eq!(encode_frame(), "");
}
