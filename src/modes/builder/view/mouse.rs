//! Converts mouse input in screen coordinates to replayable events while the block cursor is
//! active.

use bevy::prelude::*;

use super::{grid::GridViewport, hotbar::find_slot_at};
use crate::{
    canvas::{Picture, Screen},
    engine::{Cues, GameSystems, Input, Key, Phase, Settings},
    modes::builder::{
        MODE,
        camera::cursor::BlockCursor,
        document::edited_level::EditedLevel,
        level_editor::grid_cursor::GridHoverEvent,
        mouse_cues::{MouseClickEvent, MouseMoveEvent},
        tools::hotbar::Hotbar,
    },
    render::Viewpoint,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, send_mouse_events.after(GameSystems::Menus).run_if(in_state(MODE)));
}

/// The relative mouse motion that is synthesised for each screen cell of a middle-button drag.
const ORBIT_COUNTS_PER_CELL: Vec2 = Vec2::new(20.0, 28.0);

#[derive(Default)]
struct MouseState {
    /// The position of the mouse pointer, in screen cells.
    position: IVec2,
    is_orbiting: bool,
}

fn send_mouse_events(
    mut inputs: MessageReader<Input>,
    phase: Res<State<Phase>>,
    screen: Res<Screen>,
    settings: Res<Settings>,
    hotbar: Res<Hotbar>,
    viewport: Res<GridViewport>,
    edited_level: Option<Res<EditedLevel>>,
    cursors: Query<(), With<BlockCursor>>,
    mut cues: ResMut<Cues>,
    mut commands: Commands,
    mut mouse: Local<MouseState>,
) {
    let is_cursor_active = *phase == Phase::Playing && !cursors.is_empty();
    let screen_size = screen.size();
    let mut has_moved = false;
    mouse.is_orbiting &= is_cursor_active;
    for &input in inputs.read() {
        match input {
            Input::PointerMoved(position) => {
                let delta = position - std::mem::replace(&mut mouse.position, position);
                if mouse.is_orbiting {
                    commands
                        .write_message(Input::MouseMotion(delta.as_vec2() * ORBIT_COUNTS_PER_CELL));
                }
                has_moved = is_cursor_active && !mouse.is_orbiting;
            }
            Input::Release(Key::MouseMiddle) => mouse.is_orbiting = false,
            _ if !is_cursor_active => {}
            Input::Press(Key::MouseLeft | Key::MouseRight)
                if let Some(index) = find_slot_at(&hotbar, screen_size, mouse.position) =>
            {
                cues.send(MouseClickEvent::HotbarSlot(index));
            }
            Input::Press(Key::MouseMiddle) if edited_level.is_none() => {
                mouse.is_orbiting = true;
                cues.send(MouseClickEvent::Orbit);
            }
            _ => {}
        }
    }
    if !has_moved || find_slot_at(&hotbar, screen_size, mouse.position).is_some() {
        return;
    }
    if edited_level.is_some() {
        if let Some(cell) = viewport.find_cell_at(mouse.position, screen_size) {
            cues.send(GridHoverEvent::Cell(cell));
        }
    } else {
        let viewpoint = Viewpoint { field_of_view: settings.field_of_view(), ..default() };
        let focal_length =
            viewpoint.compute_focal_length(screen_size.x as u32 * Picture::CELL_SIZE.x);
        let offset_samples = (mouse.position.as_vec2() + 0.5 - screen_size.as_vec2() / 2.0)
            * Picture::CELL_SIZE.as_vec2();
        cues.send(MouseMoveEvent::RaySlope(
            (offset_samples / focal_length * MouseMoveEvent::FIXED_POINT_SCALE).round().as_ivec2(),
        ));
    }
}
