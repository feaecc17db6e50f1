//! Terminal output: frames, colour depth, glyph sets and flow control.

use std::{process::Command, time::Duration};

use crate::pty::*;

/// Returns the cells of the first 24 rows of an 80-column `screen`, in row-major order.
fn iter_cells(screen: &vt100::Screen) -> impl Iterator<Item = &vt100::Cell> {
    (0..24 * 80).map(|index| screen.cell(index / 80, index % 80).unwrap())
}

#[test]
fn emulated_screen_matches_sim_output() {
    let mut pty = PtyProcess::spawn_game("play builder");
    // Rotate the camera and rotate it back, so that the final frame results from diffs.
    for column in [40, 44, 50, 47, 40] {
        pty.send_input(&format!("\x1b[<35;{column};10M"));
        sleep_ms(60);
    }
    let sim_output = Command::new(GAME_BINARY)
        .args("sim builder --size 80x24 --print ansi --style ascii".split(' '))
        .output()
        .unwrap()
        .stdout;
    let mut expected = vt100::Parser::new(25.try_into().unwrap(), 80.try_into().unwrap(), 0);
    expected.process(String::from_utf8(sim_output).unwrap().replace('\n', "\r\n").as_bytes());
    let collect_cells = |screen: &vt100::Screen| {
        iter_cells(screen)
            .map(|cell| {
                (
                    cell.contents().to_owned(),
                    cell.bgcolor(),
                    (cell.contents() != " ").then(|| cell.fgcolor()),
                )
            })
            .collect::<Vec<_>>()
    };
    pty.wait_until("the screen to match `sim`", |pty| {
        collect_cells(pty.lock_terminal().emulator.screen()) == collect_cells(expected.screen())
    });
}

/// Plays the runner for 300 ms, pauses it, and waits for the output to settle.
fn spawn_paused_runner() -> PtyProcess {
    let mut pty = PtyProcess::spawn_game("play runner");
    sleep_ms(300);
    pty.send_input("\x1b");
    pty.wait_for_text("Paused");
    sleep_ms(700);
    pty
}

#[test]
fn each_frame_is_one_synchronised_incremental_update() {
    let received = spawn_paused_runner().get_received_text();
    // The first frame is followed by a query, to which this terminal does not reply.
    let frames: Vec<_> = received.split("\x1b[?2026h").skip(1).collect();
    assert!(
        frames.len() > 3
            && frames[1..]
                .iter()
                .all(|frame| frame.ends_with("\x1b[?2026l") && !frame.contains("\x1b[2J"))
    );
    assert!(frames[2].len() < frames[0].len(), "a diff should be shorter than a full frame");
}

#[test]
fn unchanged_screen_sends_no_output() {
    let pty = spawn_paused_runner();
    let expected_length = pty.get_received_text().len();
    sleep_ms(700);
    assert_eq!(pty.get_received_text().len(), expected_length);
}

#[test]
fn colour_depth_is_detected_from_environment() {
    let cases: [(&[_], _); 8] = [
        (&[("COLORTERM", "truecolor")], "24-bit"),
        (&[("WT_SESSION", "1"), ("TERM", "")], "24-bit"),
        (&[("COLORTERM", "truecolor"), ("TERM_PROGRAM", "Apple_Terminal")], "256"),
        (&[("COLORTERM", "truecolor"), ("TERM", "screen")], "256"),
        (&[("COLORTERM", "truecolor"), ("TERM", "screen"), ("TMUX", "on")], "24-bit"),
        (&[], "256"),
        (&[("TERM", "linux")], "16"),
        (&[("COLORTERM", "truecolor"), ("NO_COLOR", "1")], "none"),
    ];
    let classify_colour = |colour| match colour {
        vt100::Color::Rgb(..) => "24-bit",
        vt100::Color::Idx(16..) => "256",
        vt100::Color::Idx(_) => "16",
        vt100::Color::Default => "none",
    };
    for (environment, expected) in cases {
        let pty = PtyProcess::spawn_command(
            &format!("exec {GAME_BINARY} --terminal play builder"),
            environment,
            (80, 24),
        );
        pty.wait_for_frame();
        assert_eq!(pty.get_received_text().contains("38;2;"), expected == "24-bit");
        let terminal = pty.lock_terminal();
        assert!(
            iter_cells(terminal.emulator.screen())
                .flat_map(|cell| [cell.fgcolor(), cell.bgcolor()])
                .all(|colour| classify_colour(colour) == expected),
            "{environment:?}"
        );
    }
}

#[test]
fn linux_console_receives_no_bright_background() {
    let pty = PtyProcess::spawn_command(
        &format!("exec {GAME_BINARY} --terminal"),
        &[("TERM", "linux")],
        (80, 24),
    );
    pty.wait_for_text("Runner");
    let terminal = pty.lock_terminal();
    let screen = terminal.emulator.screen();
    assert!(iter_cells(screen).all(|cell| matches!(cell.bgcolor(), vt100::Color::Idx(..8))));
    let selected_cell = iter_cells(screen)
        .find(|cell| cell.contents() == "z")
        .expect("the selected row \"Maze\" should be visible");
    assert_ne!(selected_cell.fgcolor(), selected_cell.bgcolor());
}

#[test]
fn double_width_block_glyphs_trigger_ascii_fallback() {
    for (column, is_ascii) in [(2, false), (3, true)] {
        let mut pty = PtyProcess::spawn_game("play maze");
        assert!(pty.get_received_text().contains("▀\x1b[6n"));
        pty.send_input(&format!("\x1b[1;{column}R\x1b"));
        pty.wait_for_text("Paused");
        sleep_ms(200);
        assert_eq!(pty.get_screen_text().is_ascii(), is_ascii, "{}", pty.get_screen_text());
    }
}

#[test]
fn undersized_terminal_shows_minimum_size_until_enlarged() {
    let mut pty = PtyProcess::spawn_game("play runner");
    pty.resize_terminal(1, 1);
    sleep_ms(300);
    pty.resize_terminal(50, 10);
    pty.wait_for_text("Needs 72x20");
    pty.resize_terminal(100, 30);
    pty.wait_for_text("Paused ─");
    pty.wait_until("a full-size frame", |pty| {
        pty.get_screen_text()
            .lines()
            .nth(29)
            .is_some_and(|line| line.contains("pts to go") && line.chars().count() == 100)
    });
}

#[test]
fn slow_connection_drops_frames_without_dropping_ticks() {
    let mut pty = PtyProcess::spawn_game(&format!("play runner --record {REPLAY_FILE}"));
    pty.lock_terminal().delay_per_kilobyte = Duration::from_millis(40);
    let get_tick = |pty: &PtyProcess| {
        pty.read_recording().map_or(0, |report| report["tick"].as_u64().unwrap())
    };
    pty.wait_until("120 ticks", |pty| get_tick(pty) >= 120);
    pty.send_input("\x03");
    assert_eq!(pty.wait_for_exit(), 0);
    let tick_count = get_tick(&pty);
    let frame_count = pty.get_received_text().matches("\x1b[?2026h").count() as u64;
    assert!(frame_count < tick_count * 2 / 3, "{tick_count} ticks, {frame_count} frames");
}

#[test]
#[cfg(all(target_os = "linux", feature = "window"))]
fn terminal_fallback_prints_reason_in_one_line() {
    // No X server listens on display :59321, and the Vulkan driver manifest does not exist.
    let cases: [(&[_], _); 3] = [
        (&[], "no display was found"),
        (&[("DISPLAY", ":59321")], ""),
        (&[("DISPLAY", ":59321"), ("VK_ICD_FILENAMES", "none.json")], "no GPU driver for Vulkan"),
    ];
    for (environment, expected_reason) in cases {
        let mut pty =
            PtyProcess::spawn_command(&format!("exec {GAME_BINARY}"), environment, (120, 24));
        pty.wait_for_text("Runner");
        pty.send_input("\x03");
        assert_eq!(pty.wait_for_exit(), 0);
        pty.wait_for_text(&format!("falling back to the terminal: {expected_reason}"));
        assert_eq!(pty.get_screen_text().trim().lines().count(), 1, "{}", pty.get_screen_text());
    }
}

#[test]
fn mosaic_resolution_matches_detected_terminal_support() {
    let cases: [(&[_], _, _, _); 7] = [
        (&[], "", "", "quadrants"),
        (&[("TERM", "linux")], "", "", "halves"),
        (&[("VTE_VERSION", "7802")], "", "", "octants"),
        (&[("VTE_VERSION", "7802"), ("TMUX", "on")], "", "", "quadrants"),
        (&[], "", "\x1bP>|kitty(0.40.1)\x1b\\", "octants"),
        (&[], "", "\x1bP>|kitty(0.26.5)\x1b\\", "quadrants"),
        (&[("VTE_VERSION", "7802")], "--mosaics halves", "", "halves"),
    ];
    for (environment, flag, version_reply, expected) in cases {
        let command = format!("exec {GAME_BINARY} --terminal --style blocks {flag} play builder");
        let mut pty = PtyProcess::spawn_command(&command, environment, (80, 24));
        pty.wait_for_frame();
        pty.send_input(&format!("{version_reply}\x1b"));
        pty.wait_for_text("Paused");
        let detected = match pty.get_screen_text().chars().max().unwrap() {
            '\u{1cd00}'.. => "octants",
            _ if pty.get_screen_text().contains(|glyph| ('▖'..='▟').contains(&glyph)) => {
                "quadrants"
            }
            _ => "halves",
        };
        assert_eq!(detected, expected, "{environment:?} {flag} {version_reply:?}");
    }
}

#[test]
fn pure_style_sends_only_ascii() {
    let mut pty = PtyProcess::spawn_game("--style pure play maze");
    pty.send_input("\x1b");
    pty.wait_for_text("Paused");
    assert!(pty.get_received_text().is_ascii());
}

#[test]
fn low_bandwidth_reduces_frame_size() {
    let mean_frame_sizes = [2e7, 1e5].map(|bytes_per_second| {
        let command = format!("{GAME_BINARY} --terminal play maze; sleep 0.5; echo ended");
        let environment = [("COLORTERM", "truecolor")];
        let mut pty = PtyProcess::spawn_command_with_bandwidth(
            Some(bytes_per_second),
            &command,
            &environment,
            (80, 24),
        );
        pty.wait_for_frame();
        pty.send_repeated_input("\x1b[C", 75);
        pty.send_input("\x03");
        pty.wait_for_text("ended");
        // A cursor position reply that the game left unread would be echoed here.
        assert_eq!(pty.get_screen_text().trim(), "ended");
        pty.get_received_text().len() / pty.get_received_text().matches("\x1b[?2026h").count()
    });
    assert!(mean_frame_sizes[1] * 6 < mean_frame_sizes[0] * 5, "{mean_frame_sizes:?}");
}
