//! Compares `BlockRenderer` with a ray marcher that shares no code with it.

use std::sync::Arc;

use glyphdelve::{
    canvas::PixelArt,
    prelude::*,
    render::{BlockMaterial, BlockRenderer, Texture, Viewpoint},
    world::{Block, Material, Region, VoxelEdit, Voxels},
};
use proptest::{array, collection, prelude::*};
use rand::SeedableRng;
use rand_pcg::Pcg32;

use crate::support::{
    marcher::{RayGenerator, RayMarcher},
    *,
};

const SCREEN_SIZE: UVec2 = UVec2::new(48, 16);
const DRAW_DISTANCE: f32 = 500.0;
const AXIS_DIRECTIONS: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];

fn create_material(art: &PixelArt, tint: Rgb) -> BlockMaterial {
    let texture = Arc::new(Texture::new(art));
    BlockMaterial { top_texture: texture.clone(), side_texture: texture, tint }
}

/// Creates a renderer with three materials, all textured with `art`.
fn create_renderer(art: &PixelArt) -> BlockRenderer {
    BlockRenderer::new(&vec![create_material(art, Rgb::WHITE); 3], DRAW_DISTANCE)
}

fn create_white_art() -> PixelArt {
    PixelArt::from_fn(UVec2::ONE, 1, |_, _, _| Rgb::WHITE.on(Surface::Figure))
}

/// Sets every block between the inclusive corners `min` and `max` to `block`.
fn fill_box(voxels: &mut Voxels, min: [i32; 3], max: [i32; 3], block: Block) {
    voxels.replace_blocks(Region::from_corners(min.into(), max.into()), |_| block).unwrap();
}

/// Creates a world of solid `boxes`, each given by its inclusive corners.
fn create_voxels(boxes: &[([i32; 3], [i32; 3])]) -> Voxels {
    let mut voxels = Voxels::default();
    for &(min, max) in boxes {
        fill_box(&mut voxels, min, max, Block(1));
    }
    voxels
}

fn iter_sample_positions(picture: &Picture) -> impl Iterator<Item = UVec2> + use<> {
    let size = picture.size();
    (0..size.x).flat_map(move |x| (0..size.y).map(move |y| UVec2::new(x, y)))
}

fn get_colour(picture: &Picture, position: UVec2) -> Rgb {
    picture.get(position).unwrap().0.colour()
}

/// Returns the first sample at which `renderer` and the ray marcher hit different faces. Samples
/// on the edge of a face are ignored.
fn find_mismatched_sample(
    renderer: &BlockRenderer,
    picture: &Picture,
    voxels: &Voxels,
    view: &Viewpoint,
) -> Option<UVec2> {
    let marcher = RayMarcher::new(voxels);
    let rays = RayGenerator::new(view, picture.size());
    let find_face = |point| {
        marcher
            .cast_ray(view.position, rays.compute_direction(point), DRAW_DISTANCE)
            .map(|(block, hit, _)| (block, hit))
    };
    iter_sample_positions(picture).find(|&sample| {
        let centre = sample.as_vec2() + 0.5;
        let expected = find_face(centre);
        let crosses_edge = |direction: Vec2| find_face(centre + direction * 0.02) != expected;
        renderer.pick_face(sample) != expected && !AXIS_DIRECTIONS.into_iter().any(crosses_edge)
    })
}

proptest! {
    #![proptest_config(create_proptest_config(60))]

    #[test]
    fn visible_faces_match_ray_marcher(
        (seed, density) in (any::<u64>(), 0.002..0.4_f64),
        eye_offset in array::uniform3(prop_oneof![0.01..0.99_f32, Just(0.012), Just(0.988)]),
        (yaw, pitch, field_of_view) in (0.0..360.0_f32, -89.0..89.0_f32, 45.0..120.0_f32),
    ) {
        let mut voxels = Voxels::default();
        let mut rng = Pcg32::seed_from_u64(seed);
        let centre = IVec3::splat(510);
        let generate_block =
            |_| Block(if rng.random_bool(density) { rng.random_range(1..4) } else { 0 });
        voxels.replace_blocks(Region::at(centre).grown(20), generate_block).unwrap();
        voxels.set_block(centre, Block::AIR).unwrap();
        voxels.set_block(centre + IVec3::X, Block(2)).unwrap();
        let position = centre.as_vec3() + Vec3::from(eye_offset);
        let view = Viewpoint { position, yaw, pitch, field_of_view };
        let mut renderer = create_renderer(&create_white_art());
        let mut picture = Picture::new(SCREEN_SIZE);
        // The second frame also culls the chunks that the first found to be occluded.
        for _ in 0..2 {
            renderer.draw_voxels(&mut picture, &voxels, &view);
        }
        prop_assert_eq!(find_mismatched_sample(&renderer, &picture, &voxels, &view), None);
    }

    #[test]
    fn distant_faces_match_ray_marcher_at_any_picture_size(
        (seed, screen_size) in (any::<u64>(), (1..50_u32, prop_oneof![1..3_u32, 3..20_u32])),
        (yaw, pitch, distance) in (0.0..360.0_f32, -89.0..89.0_f32, 25.0..120.0_f32),
    ) {
        let mut voxels = Voxels::default();
        let mut rng = Pcg32::seed_from_u64(seed);
        let centre = IVec3::splat(510);
        let generate_block = |_| Block(rng.random_range(0..12_u16).saturating_sub(8));
        voxels.replace_blocks(Region::at(centre).grown(12), generate_block).unwrap();
        let mut view = Viewpoint { yaw, pitch, field_of_view: 45.0, ..default() };
        view.position = centre.as_vec3() - view.forward() * distance;
        let mut renderer = create_renderer(&create_white_art());
        let mut picture = Picture::new(screen_size.into());
        renderer.draw_voxels(&mut picture, &voxels, &view);
        prop_assert_eq!(find_mismatched_sample(&renderer, &picture, &voxels, &view), None);
    }

    #[test]
    fn shadows_match_ray_marcher_after_edits(
        (seed, origin) in (any::<u64>(), array::uniform3(0..2000)),
        (yaw, pitch, top_layer) in (0.0..360.0_f32, -80.0..10.0_f32, 25..50),
    ) {
        let mut rng = Pcg32::seed_from_u64(seed);
        let mut voxels = Voxels::default();
        let origin = IVec3::from(origin);
        let mut view = Viewpoint { yaw, pitch, field_of_view: 60.0, ..default() };
        view.position = origin.as_vec3() + 20.0 - view.forward() * 50.0;

        let mut renderer = create_renderer(&create_white_art());
        let mut picture = Picture::new(SCREEN_SIZE);
        renderer.max_visible_layer = origin.y + top_layer;
        // Draw after each edit, to test shadow invalidation. Every third edit clears a box.
        for edit_index in 0..24 {
            let mut generate_vector =
                |limit| IVec3::from([(); 3].map(|()| rng.random_range(1..limit)));
            let region = Region::from_min_size(origin + generate_vector(32), generate_vector(14));
            voxels.replace_blocks(region, |_| Block(u16::from(edit_index % 3 < 2))).unwrap();
            renderer.draw_voxels(&mut picture, &voxels, &view);
        }

        let mut shadowless_renderer = create_renderer(&create_white_art());
        let mut shadowless_picture = Picture::new(SCREEN_SIZE);
        shadowless_renderer.casts_shadows = false;
        shadowless_renderer.max_visible_layer = origin.y + top_layer;
        shadowless_renderer.draw_voxels(&mut shadowless_picture, &voxels, &view);

        let visible_region = Region::from_min_size(origin, IVec3::new(48, top_layer + 1, 48));
        let marcher = RayMarcher::new(&voxels.crop_to_region(visible_region).unwrap());
        let rays = RayGenerator::new(&view, picture.size());
        let cast_shadow_ray = |point| {
            let ray = rays.compute_direction(point);
            let (_, hit, distance) = marcher.cast_ray(view.position, ray, DRAW_DISTANCE)?;
            // A face that points away from the sun is dark even with shadows disabled.
            (hit.normal.dot(BlockRenderer::SUN_DIRECTION) > 0)
                .then(|| marcher.is_shadowed(view.position + ray * distance, hit))
        };
        for sample in iter_sample_positions(&picture) {
            let luma = get_colour(&picture, sample).luma();
            let shadowless_luma = get_colour(&shadowless_picture, sample).luma();
            let centre = sample.as_vec2() + 0.5;
            let expected = cast_shadow_ray(centre);
            let crosses_edge =
                |direction: Vec2| cast_shadow_ray(centre + direction * 0.05) != expected;
            prop_assert!(
                (luma < shadowless_luma) == (expected == Some(true))
                    || AXIS_DIRECTIONS.into_iter().any(crosses_edge),
                "sample {sample}: luma {luma} with shadows, {shadowless_luma} without"
            );
        }
    }

    #[test]
    fn closed_room_covers_every_sample(
        position in array::uniform3(26.01..39.99_f32),
        yaw in 0.0..360.0_f32,
        pitch in -89.0..89.0_f32,
    ) {
        let mut voxels = create_voxels(&[([25; 3], [40; 3])]);
        fill_box(&mut voxels, [26; 3], [39; 3], Block::AIR);
        let view = Viewpoint { position: position.into(), yaw, pitch, field_of_view: 120.0 };
        let mut renderer = create_renderer(&create_white_art());
        let mut picture = Picture::new(SCREEN_SIZE);
        renderer.draw_voxels(&mut picture, &voxels, &view);
        let is_covered = |sample| renderer.pick_face(sample).is_some();
        prop_assert!(iter_sample_positions(&picture).all(is_covered));
    }

    #[test]
    fn undoing_every_edit_restores_voxels(
        fills in collection::vec((array::uniform6(-3..40), 0..3_u16), 1..12),
    ) {
        let mut voxels = create_voxels(&[([5, 0, 5], [30, 3, 30])]);
        let original_blocks: Vec<_> = voxels.iter_blocks().collect();
        let apply_fill = |(corners, block): ([i32; 6], u16)| {
            let region =
                Region::from_corners(IVec3::from_slice(&corners), IVec3::from_slice(&corners[3..]));
            VoxelEdit::from_fill(region, Block(block)).unwrap().apply_to_voxels(&mut voxels).unwrap()
        };
        let inverse_edits: Vec<_> = fills.into_iter().map(apply_fill).collect();
        prop_assert_eq!(voxels.block_count(), voxels.iter_blocks().count() as u64);
        for edit in inverse_edits.iter().rev() {
            edit.apply_to_voxels(&mut voxels).unwrap();
        }
        prop_assert_eq!(voxels.iter_blocks().collect::<Vec<_>>(), original_blocks);
    }
}

#[test]
fn texels_match_ray_intersections_at_any_texture_size() {
    let voxels = create_voxels(&[([11, 5, 5], [11, 15, 15])]);
    let view = Viewpoint {
        position: Vec3::new(10.2, 10.5, 10.1),
        yaw: 25.0,
        pitch: -10.0,
        field_of_view: 50.0,
    };
    for size in [UVec2::splat(2), UVec2::new(5, 7), UVec2::splat(16)] {
        // Red encodes the column and green the row. Blue is constant, and measures the lighting.
        let art = PixelArt::from_fn(size, 1, |_, x, y| {
            Rgb::new([x as u8 * 16, y as u8 * 16, 255]).on(Surface::Figure)
        });
        let mut picture = Picture::new(SCREEN_SIZE);
        create_renderer(&art).draw_voxels(&mut picture, &voxels, &view);
        let rays = RayGenerator::new(&view, picture.size());
        for sample in iter_sample_positions(&picture) {
            let ray = rays.compute_direction(sample.as_vec2() + 0.5);
            let point = (view.position + ray * (11.0 - view.position.x) / ray.x).fract();
            let expected = Vec2::new(point.z, 1.0 - point.y) * size.as_vec2();
            let colour = get_colour(&picture, sample).to_vec();
            let actual = (colour.xy() / colour.z * 255.0 / 16.0).round();
            let is_on_texel_edge = (expected - expected.round()).abs().min_element() < 0.01;
            assert!(
                actual == expected.floor() || is_on_texel_edge,
                "sample {sample}: texel {actual}, expected {expected}"
            );
        }
    }
}

/// Returns the luma at the centre of the view from `position`, facing +x at `pitch` degrees, over a
/// floor with a wall at x = 12.
fn measure_luma_near_wall(position: [f32; 3], pitch: f32) -> u32 {
    let voxels = create_voxels(&[([0, 0, 0], [30, 0, 30]), ([12, 1, 0], [12, 3, 30])]);
    let view = Viewpoint { position: position.into(), yaw: 0.0, pitch, field_of_view: 45.0 };
    let mut picture = Picture::new(SCREEN_SIZE);
    create_renderer(&create_white_art()).draw_voxels(&mut picture, &voxels, &view);
    get_colour(&picture, picture.size() / 2).luma()
}

#[test]
fn ambient_occlusion_darkens_corners() {
    let floor_luma = measure_luma_near_wall([5.5, 3.0, 15.5], -89.0);
    let corner_luma = measure_luma_near_wall([11.9, 3.0, 15.5], -89.0);
    assert!(floor_luma > corner_luma + 60, "floor {floor_luma}, corner {corner_luma}");
}

#[test]
fn side_face_is_darker_than_top_face() {
    let floor_luma = measure_luma_near_wall([5.5, 3.0, 15.5], -89.0);
    let wall_luma = measure_luma_near_wall([8.5, 2.5, 15.5], 0.0);
    assert!(floor_luma > wall_luma + 20, "floor {floor_luma}, wall {wall_luma}");
}

/// Returns the colour directly below a camera at (`x`, 25, 15.5). Block 1 is white, and 2 is blue.
fn sample_colour_from_above(voxels: &Voxels, x: f32) -> Rgb {
    let materials = [Rgb::WHITE, Rgb(0xff)].map(|tint| create_material(&create_white_art(), tint));
    let view = Viewpoint {
        position: Vec3::new(x, 25.0, 15.5),
        yaw: 0.0,
        pitch: -90.0,
        field_of_view: 20.0,
    };
    let mut picture = Picture::new(SCREEN_SIZE);
    BlockRenderer::new(&materials, DRAW_DISTANCE).draw_voxels(&mut picture, voxels, &view);
    get_colour(&picture, picture.size() / 2)
}

#[test]
fn pit_floor_is_darker_than_shadow_on_open_ground() {
    // An elevated slab casts a shadow around x = 40. A pit 5 blocks wide is centred on x = 10.
    let mut voxels = create_voxels(&[([0, 0, 0], [60, 10, 30]), ([15, 30, 30], [25, 30, 40])]);
    fill_box(&mut voxels, [8, 5, 13], [12, 10, 17], Block::AIR);
    let [lit_luma, shadow_luma, pit_luma] =
        [55.5, 40.5, 10.5].map(|x| sample_colour_from_above(&voxels, x).luma());
    assert!(lit_luma > shadow_luma + 60, "lit {lit_luma}, shadow {shadow_luma}");
    assert!(shadow_luma > pit_luma + 50, "shadow {shadow_luma}, pit {pit_luma}");
}

fn create_floor() -> Voxels {
    create_voxels(&[([0, 0, 0], [60, 10, 30])])
}

/// Creates a white floor under a blue glass roof, which spans x = 5 to 27.
fn create_floor_with_glass_roof() -> Voxels {
    let mut voxels = create_floor();
    let [_, glass] = [Material::Plain(Rgb::WHITE), Material::Glass(Rgb(0xff))]
        .map(|material| voxels.block_of(material));
    fill_box(&mut voxels, [5, 15, 5], [27, 15, 28], glass);
    voxels
}

#[test]
fn glass_tints_blocks_behind_it() {
    let [red, _, blue] = sample_colour_from_above(&create_floor_with_glass_roof(), 20.5).channels();
    assert!((100..180).contains(&red) && blue > 235, "red {red}, blue {blue}");
}

#[test]
fn glass_casts_no_shadow() {
    assert_eq!(
        sample_colour_from_above(&create_floor_with_glass_roof(), 30.5),
        sample_colour_from_above(&create_floor(), 30.5)
    );
}

#[test]
fn edit_remeshes_only_adjacent_chunks() {
    let mut voxels = create_voxels(&[([0, 4, 0], [63, 4, 63])]);
    let mut renderer = create_renderer(&create_white_art());
    let mut picture = Picture::new(SCREEN_SIZE);
    let view = Viewpoint {
        position: Vec3::new(32.0, 120.0, 32.0),
        yaw: 0.0,
        pitch: -89.0,
        field_of_view: 90.0,
    };
    let count_remeshed_chunks = |edit_position: Option<[i32; 3]>| {
        if let Some(position) = edit_position {
            voxels.set_block(position.into(), Block(1)).unwrap();
        }
        let previous_count = renderer.meshed_chunk_count();
        renderer.draw_voxels(&mut picture, &voxels, &view);
        renderer.meshed_chunk_count() - previous_count
    };
    let edit_positions = [None, None, Some([8, 5, 8]), Some([15, 5, 8]), Some([16, 5, 16])];
    assert_eq!(edit_positions.map(count_remeshed_chunks), [16, 0, 1, 2, 4]);
}
