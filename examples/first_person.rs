//! A new first-person mode that uses the maze's raycaster: collect every treasure in the garden in
//! the shortest time.
//!
//! `cargo run --release --example first_person -- play garden`

use std::sync::Arc;

use glyphdelve::{
    engine::{Blend, LastPosition, Ranking, Settings, clock, standard::FIELD_OF_VIEW, walking},
    formats::LevelReader,
    prelude::*,
    render::{Billboard, LightMap, Raycaster, Texture, Viewpoint},
    storage::Source,
    world::ThingKinds,
};
use serde::{Deserialize, Serialize};

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

const GARDEN: ModeId = ModeId("garden");
/// In cells per second.
const WALK_SPEED: f32 = 4.0;
/// In cells.
const EYE_HEIGHT: f32 = 0.6;

const LEVEL_TEXT: &str = r##"sky = "day"
[legend]
"#" = { wall = "hedge", height = 1.4 }
"." = { floor_texture = "grass" }
---
###########
#@..$...#$#
#.#####.#.#
#...$#....#
###########
"##;

pub(crate) fn plugin(app: &mut App) {
    let mode = Mode::new(GARDEN, "Garden", start_run)
        .about("Gather every treasure.")
        .actions(&walking::ACTIONS)
        .actions(&Facing::ACTIONS)
        .ranking(Ranking::Time)
        .report(|treasures: Query<&Treasure>| json!({ "left": treasures.count() }));
    app.register_mode(mode)
        .register_run_resource::<GardenRenderer>()
        .add_systems(
            FixedUpdate,
            (move_player, collect_treasures).chain().in_set(GARDEN.set(GameSystems::Simulate)),
        )
        .add_systems(Update, draw_garden.in_set(GARDEN.set(GameSystems::DrawWorld)))
        .add_systems(Update, draw_status.in_set(GARDEN.set(GameSystems::DrawHud)));
    app.register_saved(GARDEN).component::<Body>("body").component::<Treasure>("treasure");
}

#[derive(Component, Serialize, Deserialize)]
struct Treasure;

#[derive(Resource)]
struct GardenRenderer {
    raycaster: Raycaster,
    lights: LightMap,
}

/// Creates the level, the renderer and the entities. This system also runs before a saved run is
/// restored, so the constant data that it creates does not need to be saved.
fn start_run(things: Res<ThingKinds>, gallery: Res<Gallery>, mut commands: Commands) -> Result {
    let reader = LevelReader { things: &things, gallery: &gallery };
    let level = reader.read(&Source::named("garden.txt", LEVEL_TEXT), default())?;
    let facing = Facing::new(level.heading, 0.0, 18.0, 150.0);
    commands.spawn((GARDEN, Body::new(level.centre_of(level.start), 0.25), facing));
    for (cell, _) in level.cells_with(|tile| tile.symbol == '$') {
        commands.spawn((GARDEN, Treasure, Body::new(level.centre_of(cell), 0.35)));
    }
    let sky = gallery.sky(&level.atmosphere.sky).clone();
    let raycaster = Raycaster::new(&level, sky, |name| Arc::new(Texture::new(gallery.get(name))));
    commands.insert_resource(GardenRenderer { raycaster, lights: default() });
    commands.insert_resource(level);
    Ok(())
}

fn move_player(
    actions: Res<Actions>,
    level: Res<Level>,
    time: Res<Time>,
    player: Single<(&mut Body, &Facing)>,
) {
    let (mut body, facing) = player.into_inner();
    body.slide(&level, walking::direction(&actions, facing) * WALK_SPEED * time.delta_secs());
}

fn collect_treasures(
    player: Single<&Body, With<Facing>>,
    treasures: Query<(Entity, &Body), With<Treasure>>,
    mut points: MessageWriter<Scored>,
    mut results: MessageWriter<Finished>,
    mut commands: Commands,
) {
    for (treasure, _) in treasures.iter().filter(|(_, body)| body.touches(&player)) {
        commands.entity(treasure).despawn();
        commands.write_message(PlaySound::new("coin"));
        points.write(Scored(100));
    }
    if treasures.is_empty() {
        results.write(Outcome::Won.into());
    }
}

fn draw_garden(
    level: Res<Level>,
    gallery: Res<Gallery>,
    settings: Res<Settings>,
    blend: Res<Blend>,
    player: Single<(&Body, &LastPosition, &Facing)>,
    treasures: Query<&Body, With<Treasure>>,
    renderer: ResMut<GardenRenderer>,
    mut picture: ResMut<Picture>,
) {
    let (body, last_position, facing) = *player;
    let position = last_position.towards(body.position, &blend) + Vec3::Y * EYE_HEIGHT;
    let Vec2 { x: yaw, y: pitch } = facing.blended(**blend);
    let view =
        Viewpoint { position, yaw, pitch, field_of_view: settings.get(FIELD_OF_VIEW) as f32 };
    let GardenRenderer { raycaster, lights } = renderer.into_inner();
    lights.reset(position.xz(), level.atmosphere.ambient.to_vec());
    raycaster.draw(&mut picture, &level, lights, &view);
    let frame = gallery.get("treasure").frame(0);
    let create_billboard =
        |body: &Body| Billboard { frame, feet: body.position, height: 0.4, flash: 0.0 };
    let billboards = treasures.iter().map(create_billboard);
    Billboard::draw_all(billboards, &mut picture, &level.atmosphere, lights, &view);
}

fn draw_status(run: Res<Run>, treasures: Query<&Treasure>, mut status_bar: StatusBar) {
    let remaining_text = format!("{} left", treasures.count());
    status_bar.draw(
        &[(&remaining_text, theme::GOLD), (&clock(run.tick), theme::TEXT)],
        &["{forward} walk"],
    );
}
