//! Terminal input: held keys, the kitty keyboard protocol and mouse reports.
//!
//! These tests assert on game state, never on elapsed time. The exact timing of inferred key
//! releases is covered by unit tests with a simulated clock.

use std::cell::Cell;

use crate::pty::*;

/// The length of the test corridor. Walking it takes longer than [`TIMEOUT`], so the player never
/// reaches the end wall.
const CORRIDOR_CELLS: usize = 400;
/// A distance that requires a held key. A single press without repeats moves less than one cell.
const HELD_KEY_DISTANCE_CELLS: f64 = 5.0;

/// Starts a recorded game in a corridor that leads east. `settings` is the text of `settings.toml`.
fn start_game_in_corridor(settings: &str) -> PtyProcess {
    let corridor = format!("@{}", ".".repeat(CORRIDOR_CELLS));
    let command = format!(
        "cat > settings.toml <<END\n{settings}\nEND\necho {corridor} > corridor.txt\n\
         exec {GAME_BINARY} --terminal --home . play maze corridor.txt --record {REPLAY_FILE}"
    );
    let pty = PtyProcess::spawn_command(&command, &[], (80, 24));
    pty.wait_for_frame();
    pty
}

/// Replays the recording, and returns its last tick and the distance walked, in cells. Both are 0
/// if the recording has not been written.
fn read_walk_progress(pty: &PtyProcess) -> (u64, f64) {
    pty.read_recording().map_or((0, 0.0), |report| {
        (report["tick"].as_u64().unwrap(), report["state"]["x"].as_f64().unwrap() - 0.5)
    })
}

#[track_caller]
fn wait_for_distance(pty: &PtyProcess, cells: f64) {
    pty.wait_until("the player to walk", |pty| read_walk_progress(pty).1 > cells);
}

/// Waits until the player's recorded position is unchanged for 20 ticks.
#[track_caller]
fn wait_until_player_stops(pty: &PtyProcess) {
    let last_move = Cell::new(read_walk_progress(pty));
    pty.wait_until("the player to stop", |pty| {
        let (tick, distance) = read_walk_progress(pty);
        if distance != last_move.get().1 {
            last_move.set((tick, distance));
        }
        tick >= last_move.get().0 + 20
    });
}

/// Auto-repeats `repeat_sequence` until the player has walked [`HELD_KEY_DISTANCE_CELLS`].
#[track_caller]
fn hold_key_until_distance(pty: &mut PtyProcess, repeat_sequence: &str) {
    let has_walked = (0..100).any(|_| {
        pty.send_repeated_input(repeat_sequence, 6);
        read_walk_progress(pty).1 > HELD_KEY_DISTANCE_CELLS
    });
    assert!(has_walked, "the player has walked only {} cells", read_walk_progress(pty).1);
}

/// Parses the number that follows the label `name` in the debug overlay.
fn parse_debug_value(pty: &PtyProcess, name: &str) -> f32 {
    let text = pty.get_screen_text();
    let (_, rest) = text.split_once(&format!(" {name} ")).unwrap();
    rest.split([' ', '°']).next().unwrap().parse().unwrap()
}

#[test]
fn key_is_held_until_auto_repeat_stops() {
    let mut pty = start_game_in_corridor("");
    pty.send_input("w");
    sleep_ms(500);
    hold_key_until_distance(&mut pty, "w");
    wait_until_player_stops(&pty);
}

#[test]
fn tap_moves_player_regardless_of_case_or_layout() {
    let mut pty = start_game_in_corridor("");
    for key in ["w", "W", "ц", "'", "ς", "Σ"] {
        let (_, distance) = read_walk_progress(&pty);
        pty.send_input(key);
        wait_for_distance(&pty, distance);
        wait_until_player_stops(&pty);
    }
}

#[test]
fn kitty_key_is_held_from_press_to_release() {
    let mut pty = start_game_in_corridor("");
    assert!(pty.get_received_text().contains("\x1b[>31u"));
    pty.send_input("\x1b[120;1:1u\x1b[120;1:3u\x1b[119;1:1u");
    wait_for_distance(&pty, HELD_KEY_DISTANCE_CELLS);
    pty.send_input("\x1b[119;1:3u");
    wait_until_player_stops(&pty);
}

#[test]
fn release_is_inferred_if_terminal_advertises_but_omits_releases() {
    let mut pty = start_game_in_corridor("");
    pty.send_input("\x1b[?15u\x1b[?62c\x1b[119;1:1u");
    hold_key_until_distance(&mut pty, "\x1b[119;1:2u");
    wait_until_player_stops(&pty);
}

#[test]
fn release_event_does_not_move_menu_selection() {
    let mut pty = PtyProcess::spawn_game("");
    pty.send_input("\x1b[1;1:1B\x1b[1;1:3B");
    sleep_ms(400);
    pty.wait_for_text("> Runner");
}

#[test]
fn ctrl_c_quits_on_russian_layout() {
    let mut pty = PtyProcess::spawn_game("play runner");
    pty.send_input("\x1b[1089::99;5:1u");
    assert_eq!(pty.wait_for_exit(), 0);
}

#[test]
fn held_jump_key_performs_one_full_jump() {
    let mut pty = PtyProcess::spawn_game("play runner");
    pty.send_input("\x1bOR ");
    pty.wait_for_text("height 32 px");
    pty.wait_for_text("height 0 px");
    sleep_ms(300);
    pty.send_input(" ");
    sleep_ms(500);
    let mut heights = Vec::new();
    for _ in 0..45 {
        pty.send_repeated_input(" ", 1);
        heights.push(parse_debug_value(&pty, "height"));
    }
    assert!(
        heights[15..].iter().all(|&height| height == 0.0)
            && heights.iter().all(|&height| height < 34.0),
        "{heights:?}"
    );
}

#[test]
fn mouse_reports_control_menu_and_camera() {
    let mut pty = PtyProcess::spawn_game("");
    pty.wait_for_text("Builder");
    let row = 1 + pty.get_screen_text().lines().position(|line| line.contains("Builder")).unwrap();
    pty.send_input(&format!("\x1b[<0;40;{row}M\x1b[<0;40;{row}m"));
    pty.wait_for_text("New platform");
    pty.send_input("\r");
    pty.wait_for_text("Type a name");
    pty.send_input("\r");
    pty.wait_for_text("flying");
    // Mouse look starts from the column of the click. Ten columns are 200 mouse counts.
    pty.send_input(&format!("\x1bOR\x1b[<35;50;{row}M"));
    pty.wait_for_text("yaw    24.0°");
}

#[test]
fn focus_loss_pauses_game() {
    let mut pty = PtyProcess::spawn_game("play builder");
    pty.wait_for_text("flying");
    assert!(!pty.get_screen_text().contains("Paused"));
    pty.send_input("\x1b[O");
    pty.wait_for_text("Paused");
}

#[test]
fn split_or_esc_prefixed_sequence_presses_no_spurious_key() {
    let mut pty = PtyProcess::spawn_game("--home . play maze --level room");
    for suffix in ["[<35;10;5M", "[A"] {
        pty.send_input("\x1b");
        sleep_ms(5);
        pty.send_input(suffix);
    }
    pty.send_input("\x1bOR");
    pty.wait_for_text("heading");
    assert!(!pty.get_screen_text().contains("Paused"));
    pty.send_input("\x1b\x1b[<35;10;5M");
    pty.wait_for_text("Paused");
    sleep_ms(200);
    assert!(
        !pty.home.path().join("settings.toml").exists(),
        "a mouse report's final M toggled `mute`"
    );
}

#[test]
fn text_prompt_decodes_modified_keys_and_both_backspace_bytes() {
    let mut pty = PtyProcess::spawn_game("");
    pty.send_input("\x1b[B\x1b[B\r\r");
    pty.wait_for_text("Type a name");
    // Caps Lock, Caps Lock with Shift, Shift, a shifted symbol, and text composed with a dead key.
    pty.send_input("\x1b[104;65u\x1b[117:85;66u\x1b[116:84;2u\x1b[47:63;2u\x1b[0;;233u'xy\x08\x7f");
    pty.wait_for_text("> HuT?é'_");
}

#[test]
fn key_release_is_recognised_while_shift_is_held() {
    let mut pty = start_game_in_corridor("[maze.keys]\nforward = '/'");
    pty.send_input("\x1b[120;1:1u\x1b[120;1:3u\x1b[47u");
    wait_for_distance(&pty, HELD_KEY_DISTANCE_CELLS);
    pty.send_input("\x1b[47:63;2:3u");
    wait_until_player_stops(&pty);
}

#[test]
fn kitty_shifted_digit_or_symbol_triggers_its_binding() {
    let mut pty = start_game_in_corridor("[maze.keys]\nforward = ['9', '/']");
    // 9 is Shift+ç on AZERTY, and / is Shift+7 on a German layout. Shift is released first.
    for (press, release) in [("231:57:57;2;57u", "231::57;1:3u"), ("55:47;2;47u", "55;1:3u")] {
        let (_, distance) = read_walk_progress(&pty);
        pty.send_input(&format!("\x1b[120;1:1u\x1b[120;1:3u\x1b[{press}"));
        wait_for_distance(&pty, distance + 2.0);
        pty.send_input(&format!("\x1b[{release}"));
        wait_until_player_stops(&pty);
    }
}
