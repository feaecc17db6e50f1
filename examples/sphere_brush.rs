//! A new block and a new tool for the builder: marble, and a brush on the O key that places a
//! sphere as one undo step.
//!
//! `cargo run --release --example sphere_brush -- play builder`

use glyphdelve::{
    modes::builder::{BuilderSystems, Fill, Hotbar, Stroke, Target},
    prelude::*,
    world::Region,
};

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

const PLACE_SPHERE: Action = Action::new("ball", "Place a ball", &[Key::O]);
const RADIUS_BLOCKS: i32 = 3;

pub(crate) fn plugin(app: &mut App) {
    app.register_file("blocks.toml", "[[block]]\nname = 'marble'\nsprite = 'marble'")
        .register_action(builder::MODE, PLACE_SPHERE)
        .add_systems(FixedUpdate, place_sphere.in_set(BuilderSystems::Act));
}

fn place_sphere(
    actions: Res<Actions>,
    target: Res<Target>,
    hotbar: Res<Hotbar>,
    mut strokes: MessageWriter<Stroke>,
) {
    if actions.pressed(PLACE_SPHERE) {
        let centre = target.spot + IVec3::Y * (RADIUS_BLOCKS + 1);
        let bounds = Region::at(centre).grown(RADIUS_BLOCKS);
        let positions = bounds
            .positions()
            .filter(|position| position.distance_squared(centre) <= RADIUS_BLOCKS.pow(2));
        let block = hotbar.selected().block;
        let fills = positions.map(|position| Fill { region: Region::at(position), block });
        strokes.write(fills.collect());
    }
}
