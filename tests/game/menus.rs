//! Tests the main menu, the pause menu and the key pages, with keyboard, mouse and gamepad.

use std::{fs::File, io::BufReader};

use bevy::input::{
    InputPlugin,
    gamepad::{
        GamepadConnection, GamepadConnectionEvent, RawGamepadAxisChangedEvent,
        RawGamepadButtonChangedEvent, RawGamepadEvent,
    },
};
use glyphdelve::{
    engine::{Bindings, Input, Settings},
    frontend::GamepadPlugin,
    prelude::*,
    ui::MenuStack,
};

use crate::support::*;

/// Clicks the first cell of the first occurrence of `text` on the screen.
fn click_text(sim: &mut Sim, text: &str) {
    let screen = sim.get_screen_text();
    let (y, line) = screen.lines().enumerate().find(|(_, line)| line.contains(text)).unwrap();
    let x = line[..line.find(text).unwrap()].chars().count();
    sim.play_script(&format!("click {x} {y}"));
}

fn count_open_pages(sim: &Sim) -> usize {
    sim.app.world().resource::<MenuStack>().len()
}

#[test]
fn main_menu_reports_no_mode() {
    let expected = json!({ "mode": null, "paused": false, "tick": 0, "state": null });
    assert_eq!(create_game().report(), expected);
}

#[test]
fn main_menu_background_is_animated() {
    let mut sim = create_game();
    assert_ne!(sim.screen().clone(), *sim.play_script("wait 1").screen());
}

#[test]
fn each_mode_resumes_unchanged_from_main_menu() {
    let mut sim = create_game();
    let modes = ["Maze", "Runner", "Builder"];
    let snapshots = modes.map(|mode| {
        sim.start_mode_from_menu(mode);
        // The maze prompts for the difficulty, and the builder for a name.
        if mode != "Runner" {
            sim.play_script("tap Enter");
        }
        let report = sim.play_script("hold W+Right 0.5\ntap E\ntap Esc").report();
        let screen = sim.screen().clone();
        assert_eq!(report["mode"], mode.to_lowercase());
        sim.activate_row("Main menu");
        (report, screen)
    });
    for (mode, (report, screen)) in modes.into_iter().zip(snapshots) {
        sim.play_script("wait 5").activate_row(mode).send(Input::Press(Key::Enter));
        assert_eq!(sim.play_script("tap Esc").report(), report, "{mode}");
        assert_eq!(sim.screen(), &screen, "{mode}");
        sim.activate_row("Main menu");
    }
}

/// Starts the room level, walks from y = 3.5 to y = 4.5, and opens the pause menu.
fn open_pause_menu() -> Sim {
    let mut sim = start_room_level();
    sim.play_script("hold W 0.2\ntap Esc");
    sim
}

#[test]
fn resume_row_continues_run() {
    let mut sim = open_pause_menu();
    assert_eq!(sim.activate_row("Resume").report()["paused"], false);
    assert_eq!(sim.get_state_number("y"), 4.5);
}

#[test]
fn restart_row_resets_run() {
    let mut sim = open_pause_menu();
    assert_eq!(sim.activate_row("Restart").get_state_number("y"), 3.5);
    assert!(!sim.has_quit());
}

#[test]
fn quit_row_exits_game() {
    let mut sim = open_pause_menu();
    assert!(!sim.has_quit());
    assert!(sim.activate_row("Quit").has_quit());
}

#[test]
fn key_that_activates_row_does_not_trigger_game_action() {
    // Space selects Resume. In the maze it also jumps, and no countdown follows the menu.
    let measure_height =
        |script: &str| start_room_level().play_script(script).get_state_number("height");
    assert!(measure_height("tap Space\nwait 0.1") > 0.0);
    assert_eq!(measure_height("tap Esc\ntap Space\nwait 0.1"), 0.0);
}

#[test]
fn click_on_arrow_steps_setting() {
    let mut sim = create_game();
    click_text(&mut sim, "Settings");
    click_text(&mut sim, "◀    75");
    assert_eq!(sim.app.world().resource::<Settings>().field_of_view(), 70.0);
    sim.assert_screen_contains("◀    70    ▶");
}

#[test]
fn click_on_back_row_closes_page() {
    let mut sim = create_game();
    click_text(&mut sim, "Settings");
    assert_eq!(count_open_pages(&sim), 2);
    click_text(&mut sim, "Back");
    assert_eq!(count_open_pages(&sim), 1);
}

#[test]
fn click_outside_menu_is_ignored() {
    let mut sim = create_game();
    assert!(sim.play_script("click 0 0").report()["mode"].is_null());
    assert_eq!(count_open_pages(&sim), 1);
}

#[test]
fn click_on_level_row_starts_run() {
    let mut sim = create_game();
    click_text(&mut sim, "Runner");
    click_text(&mut sim, "Daily");
    assert_eq!(sim.report()["mode"], "runner");
}

#[test]
fn every_page_fits_80x24_including_its_key_hint() {
    let paths: [&[&str]; 8] = [
        &[],
        &["Settings"],
        &["Maze"],
        &["Keys"],
        &["Keys", "Builder"],
        &["Runner", "Colours"],
        &["Maze", "1-1"],
        &["Builder", "New terrain"],
    ];
    for path in paths {
        let mut sim = create_game();
        sim.resize([80, 24]);
        for label in path {
            sim.activate_row(label);
        }
        let screen = sim.get_screen_text();
        for border in ["┌", "┐", "└", "┘", "│ > "] {
            assert!(screen.contains(border), "{path:?}: no {border:?} in\n{screen}");
        }
        assert!(screen.contains("Enter") || screen.contains("Esc"), "{path:?}:\n{screen}");
    }
}

#[test]
fn help_page_lists_keys_of_current_mode() {
    let mut sim = start_room_level();
    sim.resize([80, 24]);
    sim.play_script("tap H").assert_screen_contains("Maze keys");
    sim.select_row("Full screen").assert_screen_contains("F11");
}

#[test]
fn help_key_closes_help_page() {
    let mut sim = start_room_level();
    assert_ne!(count_open_pages(sim.play_script("tap H")), 0);
    assert_eq!(count_open_pages(sim.play_script("tap F1")), 0);
}

#[test]
fn debug_overlay_shows_camera_state() {
    let mut sim = start_room_level();
    sim.resize([80, 24]);
    sim.play_script("tap F3");
    for text in ["x 8.50  y 3.50", "heading 90.0°", "field of view 75°", " ms"] {
        sim.assert_screen_contains(text);
    }
}

#[test]
fn each_screenshot_is_saved_as_new_png() {
    let home = tempfile::tempdir().unwrap();
    create_game_with_home(&home).play_script("tap F12\ntap F12");
    for name in ["glyphdelve.png", "glyphdelve-2.png"] {
        let file = BufReader::new(File::open(home.path().join("screenshots").join(name)).unwrap());
        assert_eq!(png::Decoder::new(file).read_info().unwrap().info().size(), (960, 640));
    }
}

/// A game with one connected gamepad.
struct GamepadFixture {
    sim: Sim,
    gamepad: Entity,
}

impl GamepadFixture {
    /// Connects a gamepad, and uses it to start a builder world from the main menu.
    fn new_in_builder() -> Self {
        use GamepadButton::{DPadDown, South};
        let mut app = glyphdelve::app();
        app.add_plugins((InputPlugin, GamepadPlugin));
        let mut sim = Sim::new(app);
        let gamepad = sim.app.world_mut().spawn_empty().id();
        let connection = GamepadConnection::Connected {
            name: "pad".to_owned(),
            vendor_id: None,
            product_id: None,
        };
        sim.app.world_mut().write_message(GamepadConnectionEvent::new(gamepad, connection));
        let mut fixture = Self { sim, gamepad };
        for button in [DPadDown, DPadDown, South, South, South] {
            fixture.tap_button(button);
        }
        fixture
    }

    fn tap_button(&mut self, button: GamepadButton) {
        for value in [1.0, 0.0] {
            self.send_event(RawGamepadButtonChangedEvent::new(self.gamepad, button, value), 1);
        }
    }

    /// Deflects `axis` fully for `tick_count` ticks, then centres it.
    fn hold_axis(&mut self, axis: GamepadAxis, tick_count: u32) {
        self.send_event(RawGamepadAxisChangedEvent::new(self.gamepad, axis, 1.0), tick_count);
        self.send_event(RawGamepadAxisChangedEvent::new(self.gamepad, axis, 0.0), 1);
    }

    /// Writes `event`, then advances `tick_count` ticks.
    fn send_event(&mut self, event: impl Into<RawGamepadEvent>, tick_count: u32) {
        self.sim.app.world_mut().write_message(event.into());
        self.sim.advance(tick_count);
    }
}

#[test]
fn gamepad_navigates_menus() {
    assert_eq!(GamepadFixture::new_in_builder().sim.report()["mode"], "builder");
}

#[test]
fn left_stick_moves_player() {
    let mut fixture = GamepadFixture::new_in_builder();
    let initial_x = fixture.sim.get_state_number("x");
    fixture.hold_axis(GamepadAxis::LeftStickY, 30);
    // Allow the player to come to rest.
    fixture.sim.advance(15);
    assert_within_tolerance(fixture.sim.get_state_number("x"), initial_x + 4.0, 0.01);
}

#[test]
fn right_stick_turns_camera() {
    let mut fixture = GamepadFixture::new_in_builder();
    fixture.hold_axis(GamepadAxis::RightStickX, 12);
    assert_within_tolerance(fixture.sim.get_state_number("yaw"), 1700.0 * 0.12 * 0.2, 0.1);
}

#[test]
fn left_trigger_places_block() {
    let mut fixture = GamepadFixture::new_in_builder();
    let initial_count = fixture.sim.get_state_number("blocks");
    fixture.hold_axis(GamepadAxis::LeftStickY, 30);
    fixture.tap_button(GamepadButton::LeftTrigger2);
    assert_eq!(fixture.sim.get_state_number("blocks"), initial_count + 1.0);
}

#[test]
fn start_button_pauses_run() {
    let mut fixture = GamepadFixture::new_in_builder();
    assert_eq!(fixture.sim.report()["paused"], false);
    fixture.tap_button(GamepadButton::Start);
    assert_eq!(fixture.sim.report()["paused"], true);
}

#[test]
fn level_select_lists_levels_of_mode() {
    let mut sim = create_game();
    sim.activate_row("Runner");
    sim.assert_screen_contains("Endless");
    sim.assert_screen_contains("Daily");
}

#[test]
fn level_select_offers_continue_only_with_unfinished_run() {
    let mut sim = create_game();
    let page = sim.activate_row("Runner").get_screen_text();
    assert!(!page.contains("Continue"), "{page}");
    sim.activate_row("Endless")
        .play_script("tap Esc")
        .activate_row("Main menu")
        .activate_row("Runner")
        .assert_screen_contains("> Continue");
}

#[test]
fn added_key_binding_keeps_existing_keys() {
    let mut sim = start_mode("runner");
    sim.play_script("tap H\ntap Right\ntap J").assert_screen_contains("Space, W, Up, J, MouseLeft");
    let keys = sim.app.world().resource::<Bindings>().bound_keys(Some(runner::MODE), runner::JUMP);
    assert!([Key::Space, Key::W, Key::Up, Key::J].iter().all(|key| keys.contains(key)), "{keys:?}");
    assert_eq!(sim.play_script("tap Esc\nwait 2\ntap J").get_state()["hero"], "jumping");
}

#[test]
fn error_notice_is_cleared_when_its_page_closes() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("broken.txt", "@?")]);
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Maze").activate_row("broken.txt").assert_screen_contains("unknown character");
    assert!(!sim.play_script("tap Esc").get_screen_text().contains("unknown character"));
}

/// Returns the concatenated text of the main menu and each level select page, for a new player at
/// 80x24.
fn read_new_player_pages() -> String {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    sim.resize([80, 24]);
    let mut text = sim.get_screen_text();
    for mode in ["Maze", "Runner", "Builder"] {
        text += &sim.activate_row(mode).get_screen_text();
        sim.play_script("tap Esc");
    }
    text
}

#[test]
fn level_select_preselects_first_level_for_new_player() {
    let text = read_new_player_pages();
    for selected_row in ["> 1-1", "> 1  First steps", "> New platform"] {
        assert!(text.contains(selected_row), "no {selected_row:?} in\n{text}");
    }
}

#[test]
fn unavailable_rows_are_hidden_from_new_player() {
    let text = read_new_player_pages();
    for label in ["Replays", "Arena", "Top ten", "Manage", "Share", "Tools", "↓ more"] {
        assert!(!text.contains(label), "unexpected {label:?} in\n{text}");
    }
}

#[test]
fn locked_levels_collapse_into_one_row() {
    let text = read_new_player_pages();
    // The maze locks 14 levels, the secret level and 3 arenas. The runner locks 11 short courses.
    assert!(text.contains("18 more to unlock") && text.contains("11 more to unlock"), "{text}");
}

#[test]
fn unfinished_run_is_labelled_with_level_title() {
    let home = tempfile::tempdir().unwrap();
    for arguments in ["maze --level 1-3", "runner --level 2"] {
        run_binary(&home, &format!("sim {arguments} --home . --script -"), "wait 1");
    }
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Builder")
        .activate_row("New canvas")
        .play_script("type My B-52\ntap Enter\ntap Esc")
        .activate_row("Main menu");
    let course_name =
        sim.app.world().resource::<runner::ShortCourses>().iter_names().nth(1).unwrap();
    // Skip the first letter, which the title capitalises.
    let course_title = course_name[1..].replace('-', " ");
    for label in ["continue The Belfry", &course_title, "continue My B-52"] {
        sim.assert_screen_contains(label);
    }
}
