//! Tracks whether the frame needs drawing, and whether the front end may sleep.

use std::time::Duration;

use bevy::prelude::*;

use super::EngineSystems;

pub(super) fn plugin(app: &mut App) {
    app.insert_resource(Redraw { is_requested: true, last_drawn_at: Duration::ZERO })
        .init_resource::<IsIdle>()
        .init_resource::<SkipDrawing>()
        .add_systems(Update, mark_frame_drawn.in_set(EngineSystems::FinishDrawing));
}

/// The dirty flag of the screen. A frame in which no system requests a redraw draws nothing.
#[derive(Resource)]
pub struct Redraw {
    is_requested: bool,
    /// The elapsed real time at the last drawn frame.
    pub(in crate::engine) last_drawn_at: Duration,
}

impl Redraw {
    /// Requests that the next frame is drawn.
    pub fn request(&mut self) {
        self.is_requested = true;
    }
}

/// Whether nothing will change until there is input, so that the front end may sleep.
#[derive(Resource, Default)]
pub struct IsIdle(pub bool);

/// Whether the front end will not present this frame, which defers any requested redraw.
#[derive(Resource, Default)]
pub struct SkipDrawing(pub bool);

/// The run condition of the drawing stages: true if a redraw is requested and [`SkipDrawing`] is
/// false.
pub fn should_draw(redraw: Res<Redraw>, skip_drawing: Res<SkipDrawing>) -> bool {
    redraw.is_requested && !skip_drawing.0
}

fn mark_frame_drawn(time: Res<Time<Real>>, mut redraw: ResMut<Redraw>) {
    *redraw = Redraw { is_requested: false, last_drawn_at: time.elapsed() };
}
