//! Tests of the API with which plugins extend the built-in modes and menus.

use bevy::ecs::system::ScheduleSystem;
use glyphdelve::{
    engine::{Input, Ranking, Setting, SettingKind, Settings},
    prelude::*,
    storage::Source,
    ui::{Menu, MenuPage, MenuRequest, MenuStack},
    world::SetCellError,
};
use tempfile::TempDir;

use crate::support::*;

/// Creates a game that records its notices, after applying `configure_app` to its app.
fn create_configured_game(configure_app: impl FnOnce(&mut App)) -> Sim {
    let mut app = glyphdelve::app();
    app.add_plugins(notice_log_plugin);
    configure_app(&mut app);
    Sim::new(app)
}

/// Starts a maze run on `level_text`, in which `system` runs once, on tick 10.
fn start_maze_with_system<M>(
    level_text: &str,
    system: impl IntoScheduleConfigs<ScheduleSystem, M>,
) -> Sim {
    let system = system.run_if(|run: Option<Res<Run>>| run.is_some_and(|run| run.tick == 10));
    let mut sim = create_configured_game(|app| {
        app.add_systems(FixedUpdate, system.in_set(maze::MazeSystems::React));
    });
    sim.start(create_file_launch(maze::MODE, Source::named("test.txt", level_text))).unwrap();
    sim
}

/// Asserts that an error notice has contained `expected`.
#[track_caller]
fn assert_error_reported(sim: &Sim, expected: &str) {
    let errors = list_error_notices(sim);
    assert!(errors.iter().any(|error| error.contains(expected)), "no {expected:?} in {errors:?}");
}

fn get_run(sim: &Sim) -> &Run {
    sim.app.world().resource()
}

fn get_menu_stack(sim: &Sim) -> &MenuStack {
    sim.app.world().resource()
}

/// The number of times that a test's menu row or input handler has run.
#[derive(Resource, Default)]
struct ActivationCount(u32);

fn increment_activation_count(mut count: ResMut<ActivationCount>) {
    count.0 += 1;
}

fn get_activation_count(sim: &Sim) -> u32 {
    sim.app.world().resource::<ActivationCount>().0
}

/// Starts a corridor level, and runs it past the tick on which it requests two valid enemies, one
/// enemy inside a wall and one thing of an unknown kind.
fn start_maze_with_spawn_requests() -> Sim {
    fn request_spawns(mut requests: MessageWriter<maze::SpawnThing>) {
        for (name, x) in [("gnasher", 5.5), ("gnasher", 5.5), ("gnasher", 6.5), ("dragon", 3.5)] {
            let position = Vec3::new(x, 0.0, 0.5);
            requests.write(maze::SpawnThing { name: name.to_owned(), position });
        }
    }
    let mut sim = start_maze_with_system("@.....#\n>######", request_spawns);
    sim.play_script("wait 0.3");
    sim
}

#[test]
fn invalid_spawn_request_is_rejected_with_error() {
    let mut sim = start_maze_with_spawn_requests();
    assert_eq!(sim.count_entities::<maze::Enemy>(), 2);
    assert_error_reported(&sim, "inside a wall");
    assert_error_reported(&sim, "\"dragon\"");
}

#[test]
fn spawned_enemy_attacks_player() {
    let mut sim = start_maze_with_spawn_requests();
    assert!(sim.play_script("wait 3").get_state_number("health") < 100.0);
}

#[test]
fn spawned_enemy_counts_in_kill_statistics() {
    let mut sim = start_maze_with_spawn_requests();
    assert_eq!(sim.play_script("wait 3\nhold F 4").get_state_number("kills"), 2.0);
    // Only the result screen shows the total.
    sim.play_script("hold D 1").assert_screen_contains("2 of 2");
}

#[test]
fn set_cell_rejects_invalid_position_or_symbol() {
    let mut level = read_level("test.txt", "@...#.t").unwrap();
    let outside_position = IVec2::new(9, 0);
    let expected = Err(SetCellError::OutOfBounds(outside_position));
    assert_eq!(level.set_cell(outside_position, '.'), expected);
    assert_eq!(level.set_cell(IVec2::ZERO, 'é'), Err(SetCellError::UnknownSymbol('é')));
}

#[test]
fn set_cell_is_equivalent_to_editing_level_file() {
    fn remove_wall(mut level: ResMut<Level>) {
        // A rejected call must leave the level unchanged.
        level.set_cell(IVec2::ZERO, 'é').unwrap_err();
        level.set_cell(IVec2::new(4, 0), '.').unwrap();
    }
    let format_level = |row| format!("ambient = '#202020'\n---\n{row}");
    let mut modified = start_maze_with_system(&format_level("@...#.t"), remove_wall);
    let mut expected = start_maze(&format_level("@.....t"));
    assert!(modified.screen() != expected.screen());
    assert!(modified.play_script("wait 1").screen() == expected.play_script("wait 1").screen());
    assert!(modified.play_script("hold W 1.5").get_state_number("x") > 5.0);
}

#[test]
fn mouse_look_continues_from_player_pose_set_by_plugin() {
    fn set_player_pose(player: Single<(&mut Body, &mut Facing)>) {
        let (mut body, mut facing) = player.into_inner();
        body.position = Vec3::new(3.5, 0.0, 1.5);
        facing.face(-90.0, 0.0);
        facing.turn_by(10.0, 5.0);
    }
    let mut sim = start_maze_with_system("@....\n.....", set_player_pose);
    sim.play_script("mouse 300 0\nwait 0.5\nmouse 100 0\nwait 0.1");
    assert_eq!(
        ["x", "y", "heading", "pitch"].map(|field| sim.get_state_number(field)),
        [3.5, 1.5, 292.0, 5.0]
    );
}

fn spawn_maze_status_item(sim: &mut Sim, text: &str) -> Entity {
    let item = StatusItem { text: text.to_owned(), ink: theme::GOLD };
    sim.app.world_mut().spawn((maze::MODE, item)).id()
}

#[test]
fn status_bar_shows_current_text_of_status_item() {
    let mut sim = start_room_level();
    let entity = spawn_maze_status_item(sim.play_script("wait 4"), "3 bombs");
    assert!(sim.get_screen_text().lines().last().unwrap().contains("0:04  3 bombs"));
    sim.app.world_mut().get_mut::<StatusItem>(entity).unwrap().text = "2 bombs".to_owned();
    sim.assert_screen_contains("2 bombs");
}

#[test]
fn status_item_is_hidden_in_other_modes() {
    let mut sim = start_room_level();
    spawn_maze_status_item(&mut sim, "3 bombs");
    sim.assert_screen_contains("3 bombs");
    sim.play("runner").unwrap();
    assert!(!sim.get_screen_text().contains("bombs"));
}

#[test]
fn entity_spawned_for_suspended_mode_is_inactive_until_resumed() {
    let mut sim = start_room_level();
    sim.play("runner").unwrap();
    spawn_maze_status_item(&mut sim, "3 bombs");
    assert!(!sim.get_screen_text().contains("bombs"));
    sim.execute_request(Request::Continue(maze::MODE.into())).unwrap();
    sim.assert_screen_contains("3 bombs");
}

/// Creates a game with a "Shop" page, whose "Buy a hat" row increments the [`ActivationCount`].
fn create_game_with_shop_page() -> Sim {
    fn list_shop_rows(count: Res<ActivationCount>) -> Vec<MenuRow> {
        vec![
            MenuRow::new("You own").with_value(format!("{} hats", count.0)),
            MenuRow::new("Buy a hat")
                .with_description("It is free.")
                .on_pick(increment_activation_count),
        ]
    }
    create_configured_game(|app| {
        app.init_resource::<ActivationCount>().register_page("Shop", list_shop_rows);
    })
}

#[test]
fn registered_page_is_refreshed_after_row_activation() {
    let mut sim = create_game_with_shop_page();
    sim.activate_row("Shop").activate_row("Buy a hat").activate_row("Buy a hat");
    assert_eq!(get_activation_count(&sim), 2);
    sim.assert_screen_contains("2 hats");
}

#[test]
fn selected_row_shows_its_description() {
    let mut sim = create_game_with_shop_page();
    sim.activate_row("Shop").select_row("Buy a hat").assert_screen_contains("It is free.");
}

#[test]
fn registered_page_opens_from_main_and_pause_menus() {
    let mut sim = create_game_with_shop_page();
    sim.activate_row("Shop").activate_row("Buy a hat").activate_row("Buy a hat");
    sim.activate_row("Back").start_mode_from_menu("Runner");
    sim.play_script("tap Esc").activate_row("Shop").assert_screen_contains("2 hats");
}

/// Creates a game with a "Cheats" page of two rows that subtract 10 from the player's health.
fn create_game_with_cheat_page() -> Sim {
    fn damage_player(mut health: Single<&mut maze::Health, With<maze::Player>>) {
        health.0 -= 10;
    }
    fn list_cheat_rows() -> Vec<MenuRow> {
        vec![
            MenuRow::new("Outside run").on_pick(damage_player),
            MenuRow::new("In run").on_pick_in_run(damage_player),
        ]
    }
    create_configured_game(|app| _ = app.register_page("Cheats", list_cheat_rows))
}

#[test]
fn on_pick_row_cannot_modify_run() {
    let mut sim = create_game_with_cheat_page();
    sim.play("maze").unwrap();
    sim.play_script("tap Esc").activate_row("Cheats").activate_row("Outside run");
    assert_error_reported(&sim, "\"Outside run\" has failed");
    assert_eq!(sim.get_state_number("health"), 100.0);
    assert_eq!(get_run(&sim).ranking, Ranking::Time);
}

#[test]
fn on_pick_in_run_row_makes_modified_run_unranked() {
    let mut sim = create_game_with_cheat_page();
    sim.play("maze").unwrap();
    sim.play_script("tap Esc").activate_row("Cheats").activate_row("In run");
    sim.assert_screen_contains("no longer scored");
    assert_eq!(sim.get_state_number("health"), 90.0);
    assert_eq!(get_run(&sim).ranking, Ranking::Unranked);
}

#[test]
fn on_pick_in_run_row_shows_notice_without_run() {
    let mut sim = create_game_with_cheat_page();
    sim.activate_row("Cheats").activate_row("In run").assert_screen_contains("during play");
}

/// Creates a game with a row labelled "Plugin row" in `section`, which increments the
/// [`ActivationCount`].
fn create_game_with_row(section: MenuSection) -> Sim {
    let list_rows = || vec![MenuRow::new("Plugin row").on_pick(increment_activation_count)];
    create_configured_game(|app| {
        app.init_resource::<ActivationCount>().register_rows([section], list_rows);
    })
}

#[test]
fn pause_row_for_mode_appears_only_in_that_mode() {
    let mut sim = create_game_with_row(MenuSection::PAUSE.for_mode(maze::MODE));
    assert!(!sim.get_screen_text().contains("Plugin row"), "shown on the main menu");
    for (mode, is_expected) in [("runner", false), ("maze", true), ("builder", false)] {
        sim.play(mode).unwrap();
        assert_eq!(sim.play_script("tap Esc").report()["paused"], true, "{mode}");
        assert_eq!(sim.get_screen_text().contains("Plugin row"), is_expected, "{mode}");
    }
}

#[test]
fn result_row_can_be_activated() {
    let mut sim = create_game_with_row(MenuSection::RESULT);
    sim.start(create_file_launch(maze::MODE, Source::named("test.txt", "@>"))).unwrap();
    assert_eq!(sim.play_script("hold W 1\nwait 2").get_state()["outcome"], "won");
    assert_eq!(get_activation_count(&sim), 0);
    sim.activate_row("Plugin row");
    assert_eq!(get_activation_count(&sim), 1);
    assert_eq!(sim.get_state()["outcome"], "won");
}

#[test]
fn page_input_handler_consumes_key_before_navigation() {
    fn consume_escape(In(input): In<Input>, mut count: ResMut<ActivationCount>) -> bool {
        let is_escape = input == Input::Press(Key::Esc);
        count.0 += u32::from(is_escape);
        is_escape
    }
    fn build_menu() -> Menu {
        Menu::new("Plugin page", [MenuRow::new_back_row()]).with_input_handler(consume_escape)
    }
    let list_rows = || vec![MenuRow::new("Plugin row").opens(MenuPage::new(build_menu))];
    let mut sim = create_configured_game(|app| {
        app.init_resource::<ActivationCount>().register_rows([MenuSection::TITLE], list_rows);
    });
    assert_eq!(get_menu_stack(sim.activate_row("Plugin row")).len(), 2);

    // Esc and Backspace both close a page by default, and the handler consumes only Esc.
    assert_eq!(get_menu_stack(sim.play_script("tap Esc")).len(), 2);
    assert_eq!(get_activation_count(&sim), 1);
    assert_eq!(get_menu_stack(sim.play_script("tap Backspace")).len(), 1);
}

#[test]
fn panel_opened_by_tick_does_not_pause_replay() {
    fn open_panel(mut requests: MessageWriter<MenuRequest>) {
        requests.write(MenuRequest::OpenPanel("shop"));
    }
    let mut sim = start_maze_with_system("@....>", open_panel);
    assert_eq!(sim.play_script("wait 1").report()["paused"], true);
    sim.play_script("tap Esc\nhold W 3").activate_row("Watch").play_script("wait 4");
    assert!(get_run(&sim).is_replay());
    assert!(get_run(&sim).is_over());
}

const LANTERN_ART: &str = "y = \"#ffff00\"\n---\nyy\nyy\n";

/// Registers a thing called "lamp_post" whose sprite is "test_lantern", without registering art.
fn register_lamp_post(app: &mut App) {
    let kind = ThingKind {
        name: "lamp_post".to_owned(),
        sprite: "test_lantern".to_owned(),
        height: 1.0,
        ..default()
    };
    app.register_thing(kind, ());
}

#[test]
fn registered_thing_with_unknown_sprite_reports_error_at_startup() {
    let sim = create_configured_game(register_lamp_post);
    assert_eq!(list_error_notices(&sim).len(), 1, "{:?}", list_error_notices(&sim));
    assert_error_reported(&sim, "plugin_api.rs:");
    assert_error_reported(&sim, "thing \"lamp_post\"");
    assert_error_reported(&sim, "unknown sprite \"test_lantern\"");
}

#[test]
fn thing_registered_before_its_art_reports_no_error() {
    let mut sim = create_configured_game(|app| {
        register_lamp_post(app);
        app.register_art("test_lantern", LANTERN_ART);
    });
    let errors = list_error_notices(sim.play_script("wait 0.1"));
    assert!(errors.is_empty(), "{errors:?}");
}

const GOLF_MODE: ModeId = ModeId("golf");

#[test]
fn failing_choices_system_reports_error() {
    // This system fails on the main menu, where no player exists.
    let list_choices = |_: Single<&maze::Player>| Vec::new();
    let mut sim = create_configured_game(|app| {
        app.register_mode(Mode::new(GOLF_MODE, "Golf", || {}).choices("Holes", list_choices));
    });
    assert_error_reported(sim.play_script("wait 0.1"), "golf's `choices` system has failed");
}

const WIND_SETTING: Setting = Setting {
    mode: Some(GOLF_MODE),
    name: "wind",
    label: "Wind",
    about: "",
    kind: SettingKind::Switch,
    default: 0,
};
const RAIN_SETTING: Setting = Setting { name: "rain", label: "Rain", ..WIND_SETTING };

/// Creates a game with a [`GOLF_MODE`] mode that has two switches, and is won at once with 5 points.
fn create_golf_game(home: &TempDir) -> Sim {
    fn win_run(mut points: MessageWriter<Scored>, mut results: MessageWriter<Finished>) {
        points.write(Scored(5));
        results.write(Outcome::Won.into());
    }
    fn plugin(app: &mut App) {
        app.register_mode(
            Mode::new(GOLF_MODE, "Golf", || {}).setting(WIND_SETTING).setting(RAIN_SETTING),
        )
        .add_systems(FixedUpdate, win_run.in_set(GOLF_MODE.set(GameSystems::Simulate)));
    }
    create_game_with_plugin(plugin, home)
}

/// Plays [`GOLF_MODE`] to its result screen, with `enabled_switch` on and the other switch off.
fn play_golf(sim: &mut Sim, enabled_switch: Setting) -> &mut Sim {
    let mut settings = sim.app.world_mut().resource_mut::<Settings>();
    for switch in [WIND_SETTING, RAIN_SETTING] {
        settings.set(switch, i32::from(switch.name == enabled_switch.name));
    }
    sim.play("golf").unwrap();
    sim.play_script("wait 1")
}

#[test]
fn each_combination_of_mode_settings_has_separate_best_score() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_golf_game(&home);
    for switch in [RAIN_SETTING, WIND_SETTING] {
        play_golf(&mut sim, switch).assert_screen_contains("New best score!");
    }
}

#[test]
fn replay_list_shows_mode_settings_of_last_run() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_golf_game(&home);
    for switch in [RAIN_SETTING, WIND_SETTING] {
        play_golf(&mut sim, switch);
    }
    sim.activate_row("Main menu").activate_row("Replays").select_row("Golf last");
    sim.assert_screen_contains("Wind: on, Rain: off");
}
