//! A new 2D mode: Snake, with a menu entry, rebindable keys, a high score and replays.
//!
//! `cargo run --release --example new_mode -- play snake`

use std::collections::VecDeque;

use glyphdelve::{engine::Ranking, prelude::*};

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

const SNAKE: ModeId = ModeId("snake");
const TURN_ACTIONS: [(Action, IVec2); 4] = [
    (Action::new("up", "Up", &[Key::W, Key::Up, Key::PadUp]), IVec2::NEG_Y),
    (Action::new("down", "Down", &[Key::S, Key::Down, Key::PadDown]), IVec2::Y),
    (Action::new("left", "Left", &[Key::A, Key::Left, Key::PadLeft]), IVec2::NEG_X),
    (Action::new("right", "Right", &[Key::D, Key::Right, Key::PadRight]), IVec2::X),
];
/// The size of the playing field, in cells.
const FIELD_SIZE: IVec2 = IVec2::new(20, 12);
const TICKS_PER_STEP: u32 = 8;

pub(crate) fn plugin(app: &mut App) {
    let mode = Mode::new(SNAKE, "Snake", start_run)
        .about("Eat apples, and mind your tail.")
        .actions(&TURN_ACTIONS.map(|(action, _)| action))
        .music("music_runner")
        .ranking(Ranking::Score)
        .report(|snake: Single<&Snake>| json!({ "length": snake.cells.len() }));
    app.register_mode(mode)
        .add_systems(
            FixedUpdate,
            (steer_snake, move_snake).chain().in_set(SNAKE.set(GameSystems::Simulate)),
        )
        .add_systems(Update, draw_field.in_set(SNAKE.set(GameSystems::DrawWorld)))
        .add_systems(Update, draw_status.in_set(SNAKE.set(GameSystems::DrawHud)));
}

#[derive(Component)]
struct Snake {
    /// The occupied cells, ordered from head to tail.
    cells: VecDeque<IVec2>,
    direction: IVec2,
}

#[derive(Component)]
struct Apple(IVec2);

/// Spawns the snake and the apple. Entities with the mode's id are despawned when the next run
/// starts.
fn start_run(mut commands: Commands) {
    let cells = (2..5).rev().map(|x| IVec2::new(x, FIELD_SIZE.y / 2)).collect();
    commands.spawn((SNAKE, Snake { cells, direction: IVec2::X }));
    commands.spawn((SNAKE, Apple(FIELD_SIZE / 2)));
}

fn steer_snake(actions: Res<Actions>, mut snake: Single<&mut Snake>) {
    for (action, direction) in TURN_ACTIONS {
        if actions.pressed(action) && snake.cells[0] + direction != snake.cells[1] {
            snake.direction = direction;
        }
    }
}

fn move_snake(
    mut run: ResMut<Run>,
    mut snake: Single<&mut Snake>,
    mut apple: Single<&mut Apple>,
    mut points: MessageWriter<Scored>,
    mut sounds: MessageWriter<PlaySound>,
    mut results: MessageWriter<Finished>,
) {
    if !run.tick.is_multiple_of(TICKS_PER_STEP) {
        return;
    }
    let head = snake.cells[0] + snake.direction;
    if head != head.rem_euclid(FIELD_SIZE) || snake.cells.contains(&head) {
        results.write(Outcome::Lost.into());
        return;
    }
    snake.cells.push_front(head);
    if head == apple.0 {
        // Use the run's seeded RNG, so that a replay generates the same positions.
        apple.0 = FIELD_SIZE.to_array().map(|length| run.rng.random_range(0..length)).into();
        points.write(Scored(10));
        sounds.write(PlaySound::new("coin"));
    } else {
        snake.cells.pop_back();
    }
}

fn draw_field(snake: Single<&Snake>, apple: Single<&Apple>, mut picture: ResMut<Picture>) {
    let viewport = picture.area();
    let cell_size = (viewport.size() / (FIELD_SIZE + 2).as_vec2()).min_element().floor();
    let origin = (viewport.center() - FIELD_SIZE.as_vec2() * cell_size / 2.0).round();
    let to_picture_rect = |min: IVec2, max: IVec2| {
        Rect::from_corners(origin + min.as_vec2() * cell_size, origin + max.as_vec2() * cell_size)
    };
    picture.fill(viewport, Rgb(0x40_4868).on(Surface::Wall));
    picture.fill(to_picture_rect(IVec2::ZERO, FIELD_SIZE), Rgb(0x10_2418).on(Surface::Backdrop));
    picture.fill(to_picture_rect(apple.0, apple.0 + 1), theme::RED.on(Surface::Figure));
    for &cell in &snake.cells {
        picture.fill(to_picture_rect(cell, cell + 1), theme::GREEN.on(Surface::Figure));
    }
}

fn draw_status(run: Res<Run>, mut status_bar: StatusBar) {
    status_bar.draw(
        &[(&format!("{} points", run.score), theme::GOLD)],
        &["{up} {left} {down} {right} steer"],
    );
}
