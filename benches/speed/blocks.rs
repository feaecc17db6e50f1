//! Compares the block renderer with a ray marcher that casts one ray per sample.
//!
//! The marcher casts a second ray for shadows, but has no textures and no ambient occlusion.

use std::{hint::black_box, sync::Arc};

use glyphdelve::{
    formats::read_vox,
    prelude::*,
    render::{BlockMaterial, BlockRenderer, Texture, Viewpoint},
    storage::Source,
    world::{Voxels, generate_terrain},
};

use crate::{
    SCREEN_SIZE,
    marcher::{RayGenerator, RayMarcher},
    timing::measure_interleaved_operations,
};

const VIEWPOINT_COUNT: u32 = 8;

pub fn run_benchmarks(files: &[Source]) {
    for seed in [1, 2, 3] {
        let (voxels, position) = generate_terrain(seed).unwrap();
        let create_viewpoint = |step| Viewpoint {
            position,
            yaw: 45.0 * step as f32 + 10.0,
            pitch: -11.0,
            field_of_view: 75.0,
        };
        compare_renderers(&format!("terrain {seed}"), &voxels, 110.0, create_viewpoint);
    }
    for file in files.iter().filter(|file| file.has_extension("vox")) {
        let voxels = read_vox(file).unwrap();
        let bounds = voxels.compute_bounds().unwrap();
        let centre = (bounds.min + bounds.size() / 2).as_vec3();
        let distance = bounds.size().as_vec3().length();
        compare_renderers(&file.stem(), &voxels, distance * 3.0, |step| {
            let view = Viewpoint {
                yaw: 45.0 * step as f32 + 20.0,
                pitch: -22.0,
                field_of_view: 75.0,
                ..default()
            };
            Viewpoint { position: centre - view.forward() * distance, ..view }
        });
    }
}

/// Prints the time per sample of both renderers for `voxels`. `create_viewpoint` takes an index in
/// `0..VIEWPOINT_COUNT`.
fn compare_renderers(
    label: &str,
    voxels: &Voxels,
    view_distance: f32,
    create_viewpoint: impl Fn(u32) -> Viewpoint,
) {
    let gallery = Gallery::default();
    let load_texture = |name| Arc::new(Texture::new(gallery.get(name)));
    let material = BlockMaterial {
        top_texture: load_texture("block_grass"),
        side_texture: load_texture("block_dirt"),
        tint: Rgb::WHITE,
    };
    let materials = vec![material; voxels.materials().len()];
    let mut renderer = BlockRenderer::new(&materials, view_distance);
    let mut picture = Picture::new(SCREEN_SIZE);
    let marcher = RayMarcher::new(voxels);
    let size = picture.size();
    let mut march_rays = |step| {
        let view = create_viewpoint(step);
        let rays = RayGenerator::new(&view, size);
        for index in 0..size.element_product() {
            let sample = UVec2::new(index / size.y, index % size.y);
            let ray = rays.compute_direction(sample.as_vec2() + 0.5);
            let intersection = marcher.cast_ray(view.position, ray, view_distance);
            black_box(intersection.map(|(block, hit, distance)| {
                let is_lit = hit.normal.dot(BlockRenderer::SUN_DIRECTION) > 0
                    && !marcher.is_shadowed(view.position + ray * distance, hit);
                let brightness = distance / view_distance + 0.3 * f32::from(is_lit);
                Rgb(block.0.into()).mix(Rgb::WHITE, brightness)
            }));
        }
    };
    let mut draw_blocks =
        |step| renderer.draw_voxels(&mut picture, voxels, &create_viewpoint(step));
    let [marcher_seconds, renderer_seconds] =
        measure_interleaved_operations(VIEWPOINT_COUNT, [&mut march_rays, &mut draw_blocks]);
    let ns_per_sample_factor = 1e9 / f64::from(size.element_product());
    println!(
        "  {label:22} marcher {:6.1} ns/sample, Glyphdelve {:5.2}   {:.1}x",
        marcher_seconds * ns_per_sample_factor,
        renderer_seconds * ns_per_sample_factor,
        marcher_seconds / renderer_seconds
    );
}
