//! The paint, line, sphere and flood fill tools.

use bevy::{platform::collections::HashSet, prelude::*};
use pathfinding::directed::bfs::bfs_reach;

use super::{
    edit_messages::{EditCommand, EditError, Fill, Stroke},
    hotbar::Hotbar,
    placement::{get_repeat_interval_ticks, handle_placement_actions},
};
use crate::{
    engine::{Actions, Notice},
    modes::builder::{
        BuilderSystems,
        camera::{cursor::BlockCursor, target::Target},
        controls::*,
        document::edited_level::EditedLevel,
        key_repeat::ActionRepeater,
    },
    world::{Block, Region, VoxelEdit, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (apply_line_tool, apply_shape_tools.run_if(not(resource_exists::<EditedLevel>)))
            .chain()
            .in_set(BuilderSystems::Act)
            .after(handle_placement_actions),
    );
}

/// A flood fill that reaches more blocks than this is rejected.
pub(super) const MAX_FLOOD_FILL_BLOCKS: usize = 250_000;
/// The offsets of a block's six face neighbours.
pub(super) const NEIGHBOUR_OFFSETS: [IVec3; 6] =
    [IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z, IVec3::Y, IVec3::NEG_Y];

fn apply_line_tool(
    actions: Res<Actions>,
    hotbar: Res<Hotbar>,
    mut target: ResMut<Target>,
    mut strokes: MessageWriter<Stroke>,
    mut notices: MessageWriter<Notice>,
) {
    if actions.pressed(DRAW_LINE) {
        let to_fill =
            |position| Fill { region: Region::at(position), block: hotbar.selected().block };
        match target.box_anchor.take() {
            Some(start) => {
                strokes.write(rasterise_line(start, target.spot).map(to_fill).collect());
            }
            None => _ = notices.write(Notice::Info(EditError::NoAnchor.to_string())),
        }
    }
}

pub(super) fn apply_shape_tools(
    actions: Res<Actions>,
    hotbar: Res<Hotbar>,
    cursor: Query<&BlockCursor>,
    mut repeater: ResMut<ActionRepeater>,
    mut target: ResMut<Target>,
    mut edit_commands: MessageWriter<EditCommand>,
) {
    let block = hotbar.selected().block;
    let target_position = target.spot;
    let command = if actions.pressed(DRAW_SPHERE) {
        match target.box_anchor {
            Some(centre) => create_sphere_command(centre, target_position, block),
            None => EditCommand::from_error(EditError::NoAnchor),
        }
    } else if actions.pressed(FLOOD_FILL) {
        EditCommand::new(MAX_FLOOD_FILL_BLOCKS as u64, move |voxels, _| {
            Ok(vec![compute_flood_fill(voxels, target_position, block)?])
        })
    } else if repeater.is_triggered(PAINT, get_repeat_interval_ticks(cursor.single().ok())) {
        if target.box_anchor.is_some() {
            repeater.suppress_action_until_pressed(PAINT);
        }
        let region = target.box_region().unwrap_or(Region::at(target_position));
        EditCommand::new(region.volume(), move |voxels, _| {
            let compute_block = |position| {
                if voxels.get_block(position) == Block::AIR { Block::AIR } else { block }
            };
            Ok(vec![VoxelEdit::from_fn(region, compute_block)?])
        })
    } else {
        return;
    };
    target.box_anchor = None;
    edit_commands.write(command);
}

/// Returns the positions from `start` to `end` inclusive, one per step along the major axis.
fn rasterise_line(start: IVec3, end: IVec3) -> impl Iterator<Item = IVec3> {
    let step_count = (end - start).abs().max_element();
    let compute_offset =
        move |step: i32| (end - start).as_vec3() * step as f32 / step_count.max(1) as f32;
    (0..=step_count).map(move |step| start + compute_offset(step).round().as_ivec3())
}

fn create_sphere_command(centre: IVec3, surface_position: IVec3, block: Block) -> EditCommand {
    // Without the extra half block, each pole would be a single protruding block.
    let radius = centre.as_vec3().distance(surface_position.as_vec3()) + 0.5;
    let is_inside =
        move |position: IVec3| position.distance_squared(centre) as f32 <= radius * radius;
    let region = Region::at(centre).grown(radius as i32);
    EditCommand::new(region.volume(), move |voxels, _| {
        let compute_block =
            |position| if is_inside(position) { block } else { voxels.get_block(position) };
        Ok(vec![VoxelEdit::from_fn(region, compute_block)?])
    })
}

/// Returns an edit that sets the face-connected component of equal blocks at `start` to `block`. A
/// fill of air does not extend above `start.y`.
fn compute_flood_fill(voxels: &Voxels, start: IVec3, block: Block) -> Result<VoxelEdit, EditError> {
    let old_block = voxels.get_block(start);
    let is_fillable = |position: &IVec3| {
        voxels.get_block(*position) == old_block
            && (old_block != Block::AIR || position.y <= start.y)
    };
    let list_neighbours = |&position: &IVec3| {
        NEIGHBOUR_OFFSETS.map(|offset| position + offset).into_iter().filter(is_fillable)
    };
    let visited: HashSet<IVec3> =
        bfs_reach(start, list_neighbours).take(MAX_FLOOD_FILL_BLOCKS + 1).collect();
    if visited.len() > MAX_FLOOD_FILL_BLOCKS {
        return Err(EditError::FloodFillLimitExceeded);
    }
    let region =
        visited.iter().copied().map(Region::at).fold(Region::at(start), Region::compute_union);
    let compute_block =
        |position| if visited.contains(&position) { block } else { voxels.get_block(position) };
    Ok(VoxelEdit::from_fn(region, compute_block)?)
}
