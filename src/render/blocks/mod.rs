//! A deferred polygon rasteriser for voxel worlds.
//!
//! The first pass rasterises the visible chunks, front to back, into a visibility buffer that
//! stores a depth and a face tag per sample. The second pass textures and lights each sample once.
//! Glass is blended last.

mod atlas;
mod faces;
mod glass;
mod mesh;
mod neighbourhood;
mod projection;
mod raster;
mod shade;
mod shadows;
mod sky;
mod vec3x8;

use std::time::{Duration, Instant};

use bevy::{platform::collections::HashMap, prelude::*};

pub use atlas::BlockMaterial;

use self::{
    atlas::BlockAtlas,
    faces::{is_region_occluded, rasterise_faces},
    mesh::{ChunkMesh, FaceTag},
    projection::{CameraProjection, NEAR_PLANE},
    raster::VisibilityBuffer,
    shadows::ShadowCache,
};
use super::Viewpoint;
use crate::{
    canvas::{Picture, Rgb, Surface},
    world::{Block, BlockHit, CHUNK_SIZE, Chunk, Region, Voxels},
};

/// The factor applied to a point's depth in a depth test, so that a point on a face is not
/// occluded by that face.
const DEPTH_BIAS_FACTOR: f32 = 0.96;
/// The distance between the dots of an occluded outline edge, in samples.
const OUTLINE_DOT_SPACING: u32 = 5;
/// The distance between the dots of an occluded X-ray outline edge, in samples.
const XRAY_DOT_SPACING: u32 = 2;

/// A polygon renderer for [`Voxels`], which caches the meshes and shadows of one world.
pub struct BlockRenderer {
    /// The distance at which the fog becomes opaque, in blocks.
    pub view_distance: f32,
    /// The y coordinate of the highest layer of blocks that is drawn.
    pub max_visible_layer: i32,
    /// Whether blocks cast shadows from the sun. If false, the next frame discards the shadow map.
    pub casts_shadows: bool,
    /// The time limit per frame for meshing chunks, and separately for updating their shadows.
    /// Remaining work is deferred to the next frame.
    pub meshing_time_budget: Duration,
    is_frame_complete: bool,
    shadows: ShadowCache,
    atlas: BlockAtlas,
    /// The cached meshes, keyed by chunk position.
    meshes: HashMap<IVec3, ChunkMesh>,
    meshed_chunk_count: u64,
    /// The squared distance and position of each chunk in the view frustum. Reused between frames.
    visible_chunks: Vec<(u32, IVec3)>,
    opaque_buffer: VisibilityBuffer,
    glass_buffer: VisibilityBuffer,
}

impl BlockRenderer {
    /// The direction towards the sun, not normalised: west, up and south.
    pub const SUN_DIRECTION: IVec3 = shadows::SUN_DIRECTION;

    /// Creates a renderer for one world. `materials[i]` is the material of `Block(i + 1)`, and
    /// `view_distance` is in blocks.
    pub fn new(materials: &[BlockMaterial], view_distance: f32) -> Self {
        Self {
            view_distance,
            max_visible_layer: i32::MAX,
            casts_shadows: true,
            meshing_time_budget: Duration::MAX,
            is_frame_complete: true,
            shadows: default(),
            atlas: BlockAtlas::new(materials),
            meshes: default(),
            meshed_chunk_count: 0,
            visible_chunks: Vec::new(),
            opaque_buffer: default(),
            glass_buffer: default(),
        }
    }

    /// Renders `voxels` from `view`, overwriting every sample and depth of `picture`.
    pub fn draw_voxels(&mut self, picture: &mut Picture, voxels: &Voxels, view: &Viewpoint) {
        let glass_chunks = self.update_and_rasterise_chunks(voxels, view, picture.size());
        let view_distance = self.view_distance;
        let shadow_map = self.shadows.as_shadow_map();
        shade::shade_opaque_faces(
            picture,
            &self.opaque_buffer,
            &self.atlas,
            shadow_map,
            view_distance,
        );
        if !glass_chunks.is_empty() {
            self.glass_buffer.reset_with_copied_depths(&self.opaque_buffer);
            for chunk_position in glass_chunks {
                let faces = &self.meshes[&chunk_position].glass_faces;
                rasterise_faces(&mut self.glass_buffer, faces, chunk_position * CHUNK_SIZE);
            }
            glass::shade_glass(picture, &self.glass_buffer, &self.atlas, view_distance);
        }
    }

    /// Alpha-blends `voxels` over an already rendered `picture` where they pass the depth test,
    /// with `opacity` in `0.0..=1.0`. Glass blocks are not drawn.
    pub fn draw_translucent_voxels(
        &mut self,
        picture: &mut Picture,
        voxels: &Voxels,
        view: &Viewpoint,
        opacity: f32,
    ) {
        self.update_and_rasterise_chunks(voxels, view, picture.size());
        shade::shade_translucent_faces(
            picture,
            &self.opaque_buffer,
            &self.atlas,
            self.shadows.as_shadow_map(),
            self.view_distance,
            opacity,
        );
    }

    /// Rasterises the opaque faces of the visible chunks, and updates stale meshes and shadows.
    /// Returns the positions of the visible chunks that have glass faces.
    fn update_and_rasterise_chunks(
        &mut self,
        voxels: &Voxels,
        view: &Viewpoint,
        size: UVec2,
    ) -> Vec<IVec3> {
        let projection = CameraProjection::new(view, size);
        self.collect_visible_chunks(voxels, &projection);
        self.opaque_buffer.reset_samples(projection);

        let max_layer = self.max_visible_layer;
        let mut glass_chunks = Vec::new();
        let mut remaining_time = self.meshing_time_budget;
        self.is_frame_complete = true;
        for &(_, chunk_position) in &self.visible_chunks {
            let mesh = self.meshes.entry(chunk_position).or_default();
            let is_stale = mesh.cache_key
                != Some(ChunkMesh::compute_cache_key(voxels, chunk_position, max_layer));
            let bounds =
                if is_stale { Some(Chunk::block_bounds(chunk_position)) } else { mesh.bounds };
            if bounds.is_none_or(|bounds| is_region_occluded(&self.opaque_buffer, bounds)) {
                continue;
            }
            if is_stale && remaining_time.is_zero() {
                self.is_frame_complete = false;
            } else if is_stale {
                let start_time = Instant::now();
                mesh.rebuild_faces(voxels, chunk_position, max_layer);
                remaining_time = remaining_time.saturating_sub(start_time.elapsed());
                self.meshed_chunk_count += 1;
            }
            let origin = chunk_position * CHUNK_SIZE;
            rasterise_faces(&mut self.opaque_buffer, &mesh.opaque_faces, origin);
            glass_chunks.extend((!mesh.glass_faces.bricks.is_empty()).then_some(chunk_position));
        }
        if self.casts_shadows {
            self.is_frame_complete &=
                self.shadows.update_map(voxels, max_layer, self.meshing_time_budget);
        } else {
            self.shadows = default();
        }
        glass_chunks
    }

    /// Sets `visible_chunks` to the chunks that pass frustum and distance culling, nearest first.
    fn collect_visible_chunks(&mut self, voxels: &Voxels, projection: &CameraProjection) {
        /// The radius of a chunk's bounding sphere, in blocks. The factor is sqrt(3)/2, rounded up.
        const CHUNK_RADIUS: f32 = CHUNK_SIZE as f32 * 0.87;
        let eye = projection.eye_position;
        let view_distance = self.view_distance;
        let mut search_region = Region::from_aabb(eye - view_distance, eye + view_distance);
        search_region.max.y = search_region.max.y.min(self.max_visible_layer);
        self.visible_chunks.clear();
        for (chunk_position, _) in voxels.iter_chunks_in(search_region) {
            let origin = (chunk_position * CHUNK_SIZE).as_vec3();
            let distance_squared =
                eye.distance_squared(eye.clamp(origin, origin + CHUNK_SIZE as f32));
            if distance_squared < view_distance * view_distance
                && projection.intersects_sphere(origin + CHUNK_SIZE as f32 / 2.0, CHUNK_RADIUS)
            {
                self.visible_chunks.push((distance_squared as u32, chunk_position));
            }
        }
        self.visible_chunks.sort_unstable_by_key(|&(distance_squared, chunk_position)| {
            (distance_squared, chunk_position.to_array())
        });
    }

    /// Returns whether the last frame updated all the meshes and shadows that it needed within
    /// [`BlockRenderer::meshing_time_budget`].
    pub fn is_frame_complete(&self) -> bool {
        self.is_frame_complete
    }

    /// Returns the total number of chunk meshes that this renderer has built, including rebuilds.
    pub fn meshed_chunk_count(&self) -> u64 {
        self.meshed_chunk_count
    }

    /// Returns the block type and the opaque face at `sample_position` in the last frame, ignoring
    /// glass. Returns `None` if no face was drawn there.
    pub fn pick_face(&self, sample_position: UVec2) -> Option<(Block, BlockHit)> {
        let (tags, inverse_depths) = self.opaque_buffer.column(sample_position.x as usize);
        let row = sample_position.y as usize;
        let tag = *tags.get(row).filter(|&&tag| tag != FaceTag::SKY)?;
        let projection = &self.opaque_buffer.projection;
        let eye_to_point =
            projection.compute_ray_direction(sample_position.as_vec2() + 0.5) / inverse_depths[row];
        let normal = tag.direction().normal();
        let eye_to_block = eye_to_point - normal.as_vec3() * 0.5;
        let position =
            (projection.eye_position.as_dvec3() + eye_to_block.as_dvec3()).floor().as_ivec3();
        Some((tag.block(), BlockHit { position, normal }))
    }

    /// Projects the world-space `point` to a sample position, using the camera of the last frame.
    ///
    /// Returns `None` if `point` is outside the view or occluded in `picture`.
    pub fn project_visible_point(&self, picture: &Picture, point: Vec3) -> Option<UVec2> {
        let projection = &self.opaque_buffer.projection;
        let point = Some(projection.transform_to_camera_space(point))
            .filter(|point| point.z > NEAR_PLANE)?;
        let sample_position = projection.project_to_viewport(point).floor().as_ivec2().as_uvec2();
        let (_, stored_depth) = picture.get(sample_position)?;
        (stored_depth > point.z * DEPTH_BIAS_FACTOR).then_some(sample_position)
    }

    /// Returns whether part of `region` is in the view of the last frame, ignoring occlusion.
    ///
    /// It tests a 5x5x5 grid of points, so it can miss a narrow overlap at the edge of `picture`.
    pub fn is_region_in_view(&self, picture: &Picture, region: Region) -> bool {
        const STEP_COUNT: i32 = 4;
        let projection = &self.opaque_buffer.projection;
        let step = region.size().as_vec3() / STEP_COUNT as f32;
        Region::from_min_size(IVec3::ZERO, IVec3::splat(STEP_COUNT + 1)).positions().any(|steps| {
            let point =
                projection.transform_to_camera_space(region.min.as_vec3() + steps.as_vec3() * step);
            point.z > NEAR_PLANE
                && picture
                    .get(projection.project_to_viewport(point).floor().as_ivec2().as_uvec2())
                    .is_some()
        })
    }

    /// Draws the edges of `region` in `colour`, using the camera of the last frame.
    ///
    /// Occluded edges are dotted, or omitted if `region` is a single block.
    pub fn draw_outline(&self, picture: &mut Picture, region: Region, colour: Rgb) {
        let dot_spacing = (region.volume() > 1).then_some(OUTLINE_DOT_SPACING);
        self.draw_edges(picture, region, colour, dot_spacing);
    }

    /// Draws the edges of `region` in `colour`, with occluded edges densely dotted so that the
    /// outline stays visible inside blocks. See also [`BlockRenderer::draw_outline`].
    pub fn draw_xray_outline(&self, picture: &mut Picture, region: Region, colour: Rgb) {
        self.draw_edges(picture, region, colour, Some(XRAY_DOT_SPACING));
    }

    /// Draws the 12 edges of `region`. Occluded parts get one dot per `dot_spacing` samples, or are
    /// omitted if `dot_spacing` is `None`.
    fn draw_edges(
        &self,
        picture: &mut Picture,
        region: Region,
        colour: Rgb,
        dot_spacing: Option<u32>,
    ) {
        let projection = &self.opaque_buffer.projection;
        let transform_corner = |index| projection.transform_to_camera_space(region.corner(index));
        let lines = (0..8)
            .flat_map(|start| [1, 2, 4].map(|axis_bit| (start, start | axis_bit)))
            .filter(|(start, end)| start != end)
            .filter_map(|(start, end)| {
                projection.clip_line(transform_corner(start), transform_corner(end))
            });
        for (start, end) in lines {
            let step_count = (end - start).xy().abs().max_element().ceil().max(1.0);
            for step in 0..=step_count as u32 {
                let point = start.lerp(end, step as f32 / step_count);
                let Some((_, stored_depth)) = picture.get(point.xy().as_uvec2()) else { continue };
                if stored_depth * point.z > DEPTH_BIAS_FACTOR
                    || dot_spacing.is_some_and(|spacing| step % spacing == 0)
                {
                    picture.column_mut(point.x as usize).0[point.y as usize] =
                        colour.on(Surface::Figure);
                }
            }
        }
    }
}
