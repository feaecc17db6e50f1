//! Tests that Bevy's states, input and assets work in plugins, and that modes are isolated.

use bevy::ecs::entity_disabling::Disabled;
use glyphdelve::{engine::TICK_DURATION, prelude::*, storage::Source};
use tempfile::TempDir;

use crate::support::*;

/// The entries that test systems have logged, in execution order.
#[derive(Resource, Default)]
struct EventLog(Vec<String>);

/// Returns a system that appends `entry` to the [`EventLog`].
fn create_logging_system(entry: String) -> impl Fn(ResMut<EventLog>) {
    move |mut log| log.0.push(entry.clone())
}

/// Clears the [`EventLog`], and returns its entries separated by commas.
fn take_log(sim: &mut Sim) -> String {
    std::mem::take(&mut sim.app.world_mut().resource_mut::<EventLog>().0).join(", ")
}

fn create_maze_launch(level_text: &str) -> Launch {
    create_file_launch(maze::MODE, Source::named("a.txt", level_text))
}

/// Creates a game that logs each entry to a [`Phase`], and each entry to and exit from the maze.
fn create_game_with_transition_log() -> Sim {
    let mut app = glyphdelve::app();
    app.init_resource::<EventLog>();
    for phase in [Phase::Title, Phase::Playing, Phase::Paused, Phase::Over] {
        app.add_systems(OnEnter(phase), create_logging_system(format!("{phase:?}")));
    }
    app.add_systems(OnEnter(maze::MODE), create_logging_system("enter".to_owned()));
    app.add_systems(OnExit(maze::MODE), create_logging_system("exit".to_owned()));
    Sim::new(app)
}

#[test]
fn run_life_cycle_triggers_state_transition_schedules() {
    let mut sim = create_game_with_transition_log();
    assert_eq!(take_log(&mut sim), "Title");
    sim.start(create_maze_launch("@..>")).unwrap();
    let log = take_log(&mut sim);
    assert!(log == "Playing, enter" || log == "enter, Playing", "{log}");
    assert_eq!(take_log(sim.play_script("tap Esc\ntap Esc\nhold W 2")), "Paused, Playing, Over");
    sim.execute_request(Request::Restart).unwrap();
    assert_eq!(take_log(&mut sim), "Playing");
    sim.execute_request(Request::Leave).unwrap();
    assert_eq!(take_log(&mut sim), "exit, Title");
    assert!(!sim.app.world().contains_resource::<State<ModeId>>());
}

#[test]
fn failed_start_triggers_no_state_transition() {
    let mut sim = create_game_with_transition_log();
    take_log(&mut sim);
    assert!(sim.start(create_maze_launch("@@")).is_err());
    assert_eq!(take_log(sim.play_script("wait 0.1")), "");

    sim.start(create_maze_launch("@..>")).unwrap();
    let log = take_log(&mut sim);
    assert!(log == "Playing, enter" || log == "enter, Playing", "{log}");
}

#[test]
fn playing_phase_ends_on_result_tick_within_multi_tick_frame() {
    fn win_run_on_third_tick(run: Res<Run>, mut results: MessageWriter<Finished>) {
        results.write_batch((run.tick == 2).then(|| Outcome::Won.into()));
    }
    let mut app = glyphdelve::app();
    app.init_resource::<EventLog>()
        .add_systems(FixedUpdate, win_run_on_third_tick.in_set(GameSystems::Simulate))
        .add_systems(
            FixedUpdate,
            create_logging_system("tick".to_owned()).run_if(in_state(Phase::Playing)),
        );
    let mut sim = Sim::new(app);
    sim.play("runner").unwrap();
    sim.run_frame(TICK_DURATION * 10);
    assert_eq!(take_log(&mut sim), "tick, tick, tick");
}

#[test]
fn bevy_key_input_drives_plugin_state() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
    enum TorchState {
        #[default]
        Unlit,
        Lit,
    }
    fn light_torch(keys: Res<ButtonInput<KeyCode>>, mut next_state: ResMut<NextState<TorchState>>) {
        if keys.just_pressed(KeyCode::KeyL) {
            next_state.set(TorchState::Lit);
        }
    }
    let mut app = glyphdelve::app();
    app.init_state::<TorchState>()
        .init_resource::<EventLog>()
        .add_systems(Update, light_torch)
        .add_systems(OnEnter(TorchState::Lit), create_logging_system("lit".to_owned()));
    let mut sim = Sim::new(app);
    sim.play("maze").unwrap();
    assert_eq!(take_log(sim.play_script("tap K")), "");
    assert_eq!(take_log(sim.play_script("tap L")), "lit");
}

#[test]
fn bevy_mouse_button_is_pressed_on_each_tick_while_held() {
    fn log_right_button(buttons: Res<ButtonInput<MouseButton>>, mut log: ResMut<EventLog>) {
        log.0.extend(buttons.pressed(MouseButton::Right).then(|| "held".to_owned()));
    }
    let mut app = glyphdelve::app();
    app.init_resource::<EventLog>().add_systems(FixedUpdate, log_right_button);
    let mut sim = Sim::new(app);
    sim.play("maze").unwrap();
    assert_eq!(take_log(sim.play_script("tap K")), "");
    assert_eq!(take_log(sim.play_script("hold MouseRight 0.05\nwait 1")), "held, held, held");
}

#[cfg(feature = "window")]
#[test]
fn asset_server_loads_png() {
    let directory = tempfile::tempdir().unwrap();
    run_binary(&directory, "sim --size 80x24 --png title.png", "");
    let file_path = directory.path().display().to_string();
    let mut app = App::new();
    app.add_plugins(GlyphdelvePlugins.set(AssetPlugin { file_path, ..default() }));
    let image: Handle<Image> = app.world().resource::<AssetServer>().load("title.png");
    let mut sim = Sim::new(app);
    let image_size = (0..2000).find_map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        sim.advance(1);
        sim.app.world().resource::<Assets<Image>>().get(&image).map(Image::size)
    });
    assert_eq!(image_size, Some(UVec2::new(80 * 8, 24 * 16)));
}

const CUSTOM_MODE: ModeId = ModeId("custom");

/// Marks the two entities of [`CUSTOM_MODE`] that need special handling on a mode switch: a child
/// without a [`ModeId`], and an entity that the mode itself has disabled.
#[derive(Component)]
struct TrackedEntity;

/// Creates a game with [`CUSTOM_MODE`], which inserts a [`Level`] and spawns a [`maze::Figure`].
fn create_game_with_custom_mode() -> Sim {
    fn set_up_custom_run(gallery: Res<Gallery>, mut commands: Commands) -> Result {
        let figure = maze::Figure::new(gallery.get("golem"), 1.0);
        let body = Body::new(Vec3::new(2.5, 0.0, 0.5), 0.3);
        commands.insert_resource(read_level("custom.txt", "@.")?);
        commands.spawn((CUSTOM_MODE, body, figure, children![TrackedEntity]));
        commands.spawn((CUSTOM_MODE, TrackedEntity, Disabled));
        Ok(())
    }
    let mut app = glyphdelve::app();
    app.register_mode(Mode::new(CUSTOM_MODE, "Custom", set_up_custom_run));
    Sim::new(app)
}

#[test]
fn custom_mode_is_isolated_from_suspended_maze_run() {
    let mut uninterrupted = create_game_with_custom_mode();
    let mut sim = create_game_with_custom_mode();
    for sim in [&mut uninterrupted, &mut sim] {
        sim.start(create_maze_launch("@....$..g..h")).unwrap();
        sim.play_script("hold W 0.5");
    }
    let get_level_name =
        |sim: &Sim| sim.app.world().get_resource::<Level>().map(|level| level.name.clone());
    for _ in 0..2 {
        sim.execute_request(Request::Continue(CUSTOM_MODE.into())).unwrap();
        sim.play_script("wait 1");
        assert_eq!(sim.count_entities::<maze::Figure>(), 1);
        assert_eq!(sim.count_entities::<maze::Player>(), 0);
        assert_eq!(sim.count_entities::<TrackedEntity>(), 1);
        assert_eq!(get_level_name(&sim).unwrap(), "custom");

        sim.execute_request(Request::Leave).unwrap();
        assert_eq!(sim.count_entities::<ModeId>(), 0);
        assert_eq!(sim.count_entities::<TrackedEntity>(), 0);
        assert_eq!(get_level_name(&sim), None);
        sim.execute_request(Request::Continue(maze::MODE.into())).unwrap();
    }
    for sim in [&mut uninterrupted, &mut sim] {
        sim.play_script("hold W+F 2");
    }
    assert_eq!(sim.report(), uninterrupted.report());
    assert_eq!(sim.get_screen_text(), uninterrupted.get_screen_text());
}

#[test]
fn new_run_despawns_suspended_entities_of_its_mode() {
    let mut sim = create_game_with_custom_mode();
    for mode in ["custom", "runner", "custom", "custom"] {
        sim.play(mode).unwrap();
    }
    let mut entities = sim.app.world_mut().query_filtered::<&TrackedEntity, Allow<Disabled>>();
    assert_eq!(entities.iter(sim.app.world()).count(), 2);
}

/// Marks a sprite entity that moves 0.2 cells south on each tick.
#[derive(Component)]
struct MovingSprite;

/// Starts the room level, and spawns a [`MovingSprite`] two cells in front of the player.
fn start_room_with_moving_sprite() -> (Sim, Entity) {
    fn move_sprite(mut body: Single<&mut Body, With<MovingSprite>>) {
        body.position.z += 0.2;
    }
    let mut sim = start_room_level();
    sim.app.add_systems(FixedUpdate, move_sprite.in_set(maze::MazeSystems::React));
    sim.play_script("wait 4");
    let figure = maze::Figure::new(sim.app.world().resource::<Gallery>().get("statue"), 1.0);
    let offset = Vec2::from_angle((sim.get_state_number("heading") as f32).to_radians()) * 2.0;
    let position = Vec3::new(
        sim.get_state_number("x") as f32 + offset.x,
        0.0,
        sim.get_state_number("y") as f32 + offset.y,
    );
    let components = (maze::MODE, MovingSprite, Body::new(position, 0.3), figure);
    let entity = sim.app.world_mut().spawn(components).id();
    (sim, entity)
}

#[test]
fn plugin_sprite_is_interpolated_between_ticks_by_default() {
    let (mut sim, _) = start_room_with_moving_sprite();
    let mut frames: Vec<Screen> = (0..10)
        .map(|_| {
            sim.run_frame(TICK_DURATION / 4);
            sim.screen().clone()
        })
        .collect();
    frames.dedup();
    assert!(frames.len() >= 6, "only {} distinct frames in 2.5 ticks", frames.len());
}

#[test]
fn despawned_plugin_sprite_is_removed_from_screen() {
    let (mut sim, entity) = start_room_with_moving_sprite();
    sim.run_frame(TICK_DURATION * 5 / 2);
    sim.app.world_mut().entity_mut(entity).remove::<MovingSprite>();
    let screen_with_figure = sim.play_script("wait 1.2").screen().clone();
    sim.app.world_mut().despawn(entity);
    assert!(*sim.screen() != screen_with_figure);
}

/// An action whose second default key conflicts with the maze's Fire action.
const SHOUT_ACTION: Action = Action::new("shout", "Shout", &[Key::X, Key::F]);

fn award_points_on_shout(actions: Res<Actions>, mut points: MessageWriter<Scored>) {
    points.write_batch(actions.pressed(SHOUT_ACTION).then_some(Scored(7)));
}

/// Starts a maze run in which each press of [`SHOUT_ACTION`] scores 7 points.
fn start_maze_with_shout_action(home: &TempDir) -> Sim {
    fn plugin(app: &mut App) {
        app.add_plugins(notice_log_plugin)
            .register_action(maze::MODE, SHOUT_ACTION)
            .add_systems(FixedUpdate, award_points_on_shout.in_set(maze::MazeSystems::Act));
    }
    let mut sim = create_game_with_plugin(plugin, home);
    sim.start(create_maze_launch("@....>")).unwrap();
    sim
}

/// Binds [`SHOUT_ACTION`] to V on the keys page.
fn rebind_shout(sim: &mut Sim) -> &mut Sim {
    sim.play_script("tap H").activate_row("Shout").play_script("tap V\ntap Esc")
}

/// Presses [`SHOUT_ACTION`] before and after rebinding it, wins the run, and returns the score.
fn play_run_with_shouts(home: &TempDir) -> f64 {
    let mut sim = start_maze_with_shout_action(home);
    rebind_shout(sim.play_script("tap X\ntap F"));
    sim.play_script("tap X\ntap V\nhold W 3").get_state_number("score")
}

#[test]
fn plugin_action_ignores_default_key_of_built_in_action() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_maze_with_shout_action(&home);
    assert_eq!(sim.play_script("tap X").get_state_number("score"), 7.0);
    assert_eq!(sim.play_script("tap F").get_state_number("score"), 7.0);
}

#[test]
fn rebinding_plugin_action_replaces_its_key() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_maze_with_shout_action(&home);
    assert_eq!(rebind_shout(&mut sim).play_script("tap X").get_state_number("score"), 0.0);
    assert_eq!(sim.play_script("tap V").get_state_number("score"), 7.0);
}

#[test]
fn plugin_action_binding_persists_across_sessions() {
    let home = tempfile::tempdir().unwrap();
    play_run_with_shouts(&home);
    let mut sim = start_maze_with_shout_action(&home);
    assert_eq!(sim.play_script("tap V").get_state_number("score"), 7.0);
}

#[test]
fn plugin_action_is_recorded_in_replay() {
    let home = tempfile::tempdir().unwrap();
    let expected_score = play_run_with_shouts(&home);
    let mut sim = start_maze_with_shout_action(&home);
    sim.play_script("tap V").execute_request(Request::Leave).unwrap();
    sim.activate_row("Replays").play_script("tap Enter\nwait 9");
    assert_eq!(sim.get_state()["outcome"], "won");
    assert_eq!(sim.get_state_number("score"), expected_score);
}

#[test]
fn user_data_with_plugin_action_loads_without_plugin() {
    let home = tempfile::tempdir().unwrap();
    play_run_with_shouts(&home);
    start_maze_with_shout_action(&home)
        .play_script("tap V")
        .execute_request(Request::Leave)
        .unwrap();
    assert_eq!(run_binary(&home, "sim maze --home .", "").stderr, "");
}

#[test]
fn stored_built_in_binding_takes_precedence_over_plugin_action() {
    for bindings in ["forward = 'X'", "forward = 'C'\n[maze.added_keys]\nshout = 'C'"] {
        let home = tempfile::tempdir().unwrap();
        write_files(&home, &[("settings.toml", &format!("[maze.keys]\n{bindings}"))]);
        let mut sim = start_maze_with_shout_action(&home);
        assert!(sim.play_script("hold X+C 0.5").get_state_number("x") > 1.5);
        assert_eq!(sim.get_state_number("score"), 0.0);
        assert!(list_error_notices(&sim).is_empty(), "{:?}", list_error_notices(&sim));
    }
}

#[test]
fn reading_unregistered_action_reports_error() {
    let mut sim = start_mode("runner");
    notice_log_plugin(&mut sim.app);
    assert!(list_error_notices(sim.play_script("wait 0.1")).is_empty());
    sim.app.add_systems(FixedUpdate, award_points_on_shout.in_set(GameSystems::Simulate));
    let errors = list_error_notices(sim.play_script("wait 0.1")).join("\n");
    assert!(errors.contains("\"shout\" is read but was never registered"), "{errors}");
}
