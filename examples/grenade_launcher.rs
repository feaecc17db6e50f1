//! A new weapon with a dedicated key: V fires a grenade, which bounces and then explodes.
//!
//! `cargo run --release --example grenade_launcher -- play maze`

use glyphdelve::{
    content::Id,
    modes::maze::{Explosion, Figure, FireWeapon, Fired, MazeSystems, Player},
    prelude::*,
    world::WeaponKind,
};
use serde::{Deserialize, Serialize};

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

const LOB: Action = Action::new("lob", "Lob a grenade", &[Key::V]);

pub(crate) fn plugin(app: &mut App) {
    app.register_art("grenade", GRENADE_ART)
        .register_behaviour::<WeaponKind, GrenadeLauncher>("lobs")
        .register_file("weapons.toml", WEAPONS_TOML)
        .register_action(maze::MODE, LOB)
        .add_observer(spawn_key_hint)
        .add_systems(FixedUpdate, fire_launcher.in_set(MazeSystems::Move))
        .add_systems(
            FixedUpdate,
            (spawn_grenades, move_grenades, detonate_grenades).chain().in_set(MazeSystems::React),
        );
    app.register_saved(maze::MODE).component::<Grenade>("grenade");
}

const WEAPONS_TOML: &str = r##"
[[weapon]]
name = "launcher"
sprite = "hand_scatter"
sound = "cast"
flash = "#60a040"
reload = 50
cost = 1
comes_with = 6
at_start = true
behaviour.lobs = { speed = 6, fuse = 70, damage = 60, reach = 2.5 }
"##;

const GRENADE_ART: &str = r##"
letter = "o"
g = "#70c050"
d = "#305828"
y = "#ffe060"
---
...yy.
.dggd.
dggggd
dggggd
dggggd
.dddd.
"##;

/// The fraction of its speed that a grenade keeps when it hits a wall.
const WALL_RESTITUTION: f32 = 0.6;
/// The fraction of its speed that a grenade keeps on each tick on the floor.
const ROLLING_DAMPING: f32 = 0.93;
/// In cells per second.
const INITIAL_VERTICAL_SPEED: f32 = 3.0;

/// The weapon behaviour `lobs`, which holds the parameters of the weapon's grenades.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GrenadeLauncher {
    /// The initial horizontal speed, in cells per second.
    speed: f32,
    #[serde(rename = "fuse")]
    fuse_ticks: u32,
    damage: u32,
    /// In cells.
    #[serde(rename = "reach")]
    blast_radius: f32,
}

#[derive(Component, Serialize, Deserialize)]
struct Grenade {
    /// The horizontal velocity, in cells per second.
    velocity: Vec2,
    #[serde(rename = "goes_off_at")]
    detonation_tick: u32,
    #[serde(rename = "numbers")]
    launcher: GrenadeLauncher,
}

fn spawn_key_hint(started: On<Started>, mut commands: Commands) {
    if started.0 == maze::MODE {
        let text = "{lob} grenade".to_owned();
        commands.spawn((maze::MODE, StatusItem { text, ink: theme::GREEN }));
    }
}

fn fire_launcher(actions: Res<Actions>, mut fire_requests: MessageWriter<FireWeapon>) {
    if actions.pressed(LOB) {
        fire_requests.write(FireWeapon(Id("launcher")));
    }
}

fn spawn_grenades(
    mut shots: MessageReader<Fired>,
    run: Res<Run>,
    gallery: Res<Gallery>,
    launchers: Query<&GrenadeLauncher>,
    mut commands: Commands,
) {
    for shot in shots.read() {
        let Ok(&launcher) = launchers.get(shot.weapon) else { continue };
        let velocity = shot.heading * launcher.speed;
        let detonation_tick = run.tick + launcher.fuse_ticks;
        commands.spawn((
            maze::MODE,
            Grenade { velocity, detonation_tick, launcher },
            Body { rise: INITIAL_VERTICAL_SPEED, ..Body::new(shot.eye - Vec3::Y * 0.3, 0.1) },
            Figure::new(gallery.get("grenade"), 0.16),
        ));
    }
}

fn move_grenades(
    level: Res<Level>,
    time: Res<Time>,
    mut grenades: Query<(&mut Grenade, &mut Body)>,
) {
    for (mut grenade, mut body) in &mut grenades {
        let previous_position = body.position.xz();
        let step = grenade.velocity * time.delta_secs();
        body.slide(&level, step);
        body.fall(&level, time.delta_secs());
        // Reflect the velocity on each axis where a wall blocked more than half of `step`.
        let is_blocked = (body.position.xz() - previous_position).abs().cmplt(step.abs() / 2.0);
        grenade.velocity *= Vec2::select(is_blocked, Vec2::splat(-WALL_RESTITUTION), Vec2::ONE);
        if body.grounded {
            grenade.velocity *= ROLLING_DAMPING;
        }
    }
}

fn detonate_grenades(
    run: Res<Run>,
    player: Single<Entity, With<Player>>,
    grenades: Query<(Entity, &Grenade, &Body)>,
    mut commands: Commands,
) {
    for (entity, grenade, body) in &grenades {
        if run.tick >= grenade.detonation_tick {
            let explosion = Explosion {
                damage: grenade.launcher.damage,
                radius: grenade.launcher.blast_radius,
                by: Some(*player),
                at: body.chest(),
                tick: run.tick,
            };
            commands.spawn(explosion.bundle());
            commands.entity(entity).despawn();
        }
    }
}
