//! Reading, writing and converting `.vox` and `.world` files.

use std::{collections::HashMap, fs};

use glyphdelve::{
    formats::{SavedWorld, read_vox, write_vox},
    prelude::*,
    storage::Source,
    world::{Material, Voxels},
};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::support::*;

const RED: Material = Material::Plain(Rgb(0xff_0000));
const GREEN: Material = Material::Plain(Rgb(0xff00));
/// The `_r` attribute of a transform that does not rotate.
const IDENTITY_ROTATION: &str = "4";
const VERSION_2_FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-2");

fn encode_i32s(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn encode_string(bytes: &[u8]) -> Vec<u8> {
    [encode_i32s(&[bytes.len() as i32]), bytes.into()].concat()
}

/// Encodes a dictionary whose only entry is `key` with `value`.
fn encode_dictionary(key: &str, value: &[u8]) -> Vec<u8> {
    [encode_i32s(&[1]), encode_string(key.as_bytes()), encode_string(value)].concat()
}

fn encode_chunk(id: &str, content: Vec<u8>) -> Vec<u8> {
    [id.into(), encode_i32s(&[content.len() as i32, 0]), content].concat()
}

/// Encodes `chunks` as a version 150 `.vox` file. It follows the format's specification, and is
/// independent of [`write_vox`].
fn encode_vox(chunks: &[Vec<u8>]) -> Vec<u8> {
    let children = chunks.concat();
    let main_sizes = encode_i32s(&[0, children.len() as i32]);
    ["VOX ".into(), encode_i32s(&[150]), "MAIN".into(), main_sizes, children].concat()
}

fn encode_size_chunk(size: [i32; 3]) -> Vec<u8> {
    encode_chunk("SIZE", encode_i32s(&size))
}

/// Encodes an `XYZI` chunk. Each of `voxels` is x, y, z and a colour index.
fn encode_voxel_chunk(voxels: &[[u8; 4]]) -> Vec<u8> {
    encode_chunk("XYZI", [encode_i32s(&[voxels.len() as i32]), voxels.concat()].concat())
}

/// Encodes a palette in which colours 1 to 3 are red, green and blue, and the rest are white.
fn encode_palette_chunk() -> Vec<u8> {
    let colours =
        [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]].into_iter().chain([[255; 4]; 253]);
    encode_chunk("RGBA", colours.flatten().collect())
}

fn encode_transform(node_id: i32, child_id: i32, rotation: &str, translation: &str) -> Vec<u8> {
    let frame = ["_r", rotation, "_t", translation].map(|text| encode_string(text.as_bytes()));
    let header = encode_i32s(&[node_id, 0, child_id, -1, -1, 1, 2]);
    encode_chunk("nTRN", [header, frame.concat()].concat())
}

fn encode_translation(node_id: i32, child_id: i32, translation: &str) -> Vec<u8> {
    encode_transform(node_id, child_id, IDENTITY_ROTATION, translation)
}

fn encode_group(node_id: i32, child_ids: &[i32]) -> Vec<u8> {
    let header = encode_i32s(&[node_id, 0, child_ids.len() as i32]);
    encode_chunk("nGRP", [header, encode_i32s(child_ids)].concat())
}

fn encode_shape(node_id: i32, model_id: i32) -> Vec<u8> {
    encode_chunk("nSHP", encode_i32s(&[node_id, 0, 1, model_id, 0]))
}

/// Returns the chunks of a model that is `size_x` voxels wide, with a red voxel at the origin, a
/// green one at x = 3, a blue one at y = 2 and a white one at z = 1.
pub fn create_axis_chunks(size_x: i32) -> [Vec<u8>; 3] {
    [
        encode_size_chunk([size_x, 4, 2]),
        encode_voxel_chunk(&[[0, 0, 0, 1], [3, 0, 0, 2], [0, 2, 0, 3], [0, 0, 1, 4]]),
        encode_palette_chunk(),
    ]
}

/// Returns a `.vox` file with the model of [`create_axis_chunks`] and a scene graph that translates
/// and rotates it.
pub fn create_small_vox_file() -> Vec<u8> {
    encode_vox(&[
        create_axis_chunks(4).concat(),
        encode_translation(0, 1, "1 2 3"),
        encode_group(1, &[2]),
        encode_transform(2, 3, "17", "9 0 0"),
        encode_shape(3, 0),
    ])
}

/// Encodes model 0 as one red voxel and model 1 as one green voxel, followed by the palette.
fn encode_single_voxel_models() -> Vec<u8> {
    let encode_model = |colour_index| {
        [encode_size_chunk([1; 3]), encode_voxel_chunk(&[[0, 0, 0, colour_index]])].concat()
    };
    [encode_model(1), encode_model(2), encode_palette_chunk()].concat()
}

fn parse_vox(bytes: Vec<u8>) -> Voxels {
    read_vox(&Source::named("a.vox", bytes)).unwrap()
}

/// Returns the material of each block, by offset from the minimum corner of `voxels`.
fn collect_materials(voxels: &Voxels) -> HashMap<IVec3, Material> {
    let min_corner = voxels.compute_bounds().unwrap().min;
    voxels
        .iter_blocks()
        .map(|(position, block)| (position - min_corner, voxels.material(block).unwrap().clone()))
        .collect()
}

/// Returns the offsets of the green, blue and white blocks from the red block in the `.vox` file
/// `bytes`.
fn find_axis_offsets(bytes: Vec<u8>) -> [IVec3; 3] {
    let materials = collect_materials(&parse_vox(bytes));
    let find_position = |colour| {
        let expected = Material::Plain(Rgb(colour));
        *materials.iter().find(|(_, material)| **material == expected).unwrap().0
    };
    [0xff00, 0xff, 0xff_ffff].map(|colour| find_position(colour) - find_position(0xff_0000))
}

/// Returns the x offset and material of each block in the `.vox` file `bytes`, sorted by x.
fn list_materials_by_x(bytes: Vec<u8>) -> Vec<(i32, Material)> {
    let materials = collect_materials(&parse_vox(bytes)).into_iter();
    let mut materials: Vec<_> = materials.map(|(offset, material)| (offset.x, material)).collect();
    materials.sort_by_key(|&(x, _)| x);
    materials
}

#[test]
fn vox_import_converts_z_up_without_mirroring() {
    let [x, y, z] = find_axis_offsets(encode_vox(&create_axis_chunks(4)));
    assert_eq!([x, y, z], [IVec3::X * 3, IVec3::NEG_Z * 2, IVec3::Y]);
    assert!(x.cross(y).dot(z) > 0, "the axes must be right-handed");
}

#[test]
fn scene_graph_rotation_is_applied() {
    // Rotation 17 maps (x, y) to (-y, x), which is 90° anticlockwise.
    assert_eq!(
        find_axis_offsets(create_small_vox_file()),
        [IVec3::NEG_Z * 3, IVec3::NEG_X * 2, IVec3::Y]
    );
}

#[test]
fn scene_graph_references_resolve_by_id() {
    let encode_layer = |layer_id, is_hidden: &[u8]| {
        let attributes = encode_dictionary("_hidden", is_hidden);
        encode_chunk("LAYR", [encode_i32s(&[layer_id]), attributes, encode_i32s(&[-1])].concat())
    };
    let encode_layer_transform = |node_id, child_id, layer_id, translation: &[u8]| {
        let fields = [
            encode_i32s(&[node_id]),
            // A name need not be valid UTF-8.
            encode_dictionary("_name", b"caf\xe9"),
            encode_i32s(&[child_id, -1, layer_id, 1]),
            encode_dictionary("_t", translation),
        ];
        encode_chunk("nTRN", fields.concat())
    };
    let file = encode_vox(&[
        encode_single_voxel_models(),
        encode_shape(70, 1),
        encode_layer_transform(9, 70, 0, b"5 0 0"),
        encode_layer_transform(8, 70, 1, b"20 0 0"),
        encode_shape(2, 0),
        encode_layer_transform(30, 2, 0, b"-3 0 0"),
        encode_group(4, &[30, 9, 8]),
        encode_translation(0, 4, "0 0 0"),
        encode_layer(1, b"1"),
        encode_layer(0, b"0"),
    ]);
    assert_eq!(list_materials_by_x(file), [(0, RED), (8, GREEN)]);
}

#[test]
fn colour_index_0_is_empty() {
    let file = encode_vox(&[
        encode_size_chunk([2, 4, 2]),
        encode_voxel_chunk(&[[0, 0, 0, 0], [1, 0, 0, 1]]),
        encode_palette_chunk(),
    ]);
    assert_eq!(list_materials_by_x(file), [(0, RED)]);
}

#[test]
fn vox_version_determines_overlap_priority() {
    let mut file = encode_vox(&[
        encode_single_voxel_models(),
        encode_group(0, &[1, 2]),
        encode_shape(1, 0),
        encode_shape(2, 1),
    ]);
    assert_eq!(list_materials_by_x(file.clone()), [(0, GREEN)]);
    // Byte 4 is the low byte of the version.
    file[4] = 200;
    assert_eq!(list_materials_by_x(file), [(0, RED)]);
}

#[test]
fn oversized_vox_conversion_is_rejected_from_world_header() {
    let directory = tempfile::tempdir().unwrap();
    let header = json!({ "name": "full", "blocks": 1 << 28, "materials": [], "chunks": 65_536 });
    write_files(&directory, &[("a.world", &format!("glyphdelve world 1\n{header}\n"))]);
    let output = run_binary(&directory, "convert a.world a.vox", "");
    assert_eq!(output.exit_code, 1, "{}", output.stderr);
    assert!(output.stderr.contains("268435456 blocks would be larger"), "{}", output.stderr);
}

#[test]
fn invalid_vox_is_rejected_with_cause() {
    let encode_scene =
        |nodes: &[Vec<u8>]| encode_vox(&[create_axis_chunks(4).concat(), nodes.concat()]);
    // Each group references its child twice, which expands to 2^60 shapes.
    let exponential_nodes: Vec<_> = (0..60)
        .map(|node_id| encode_group(node_id, &[node_id + 1; 2]))
        .chain([encode_shape(60, 0)])
        .collect();
    let distant_nodes = [
        encode_group(0, &[1, 2]),
        encode_translation(1, 3, "0 0 0"),
        encode_translation(2, 3, "2100 0 0"),
        encode_shape(3, 0),
    ];
    let truncated_voxel_chunk = encode_chunk("XYZI", encode_i32s(&[1 << 30, 0]));
    let cases = [
        (b"GIF89a and so on".to_vec(), "not a MagicaVoxel model"),
        (create_small_vox_file()[..90].to_vec(), "truncated"),
        (encode_vox(&[encode_size_chunk([4, 4, 2]), truncated_voxel_chunk]), "truncated"),
        (encode_vox(&[encode_chunk("TDCZ", encode_i32s(&[1; 3])), encode_shape(0, 0)]), "Teardown"),
        (encode_scene(&[encode_shape(0, 0), encode_shape(0, 0)]), "corrupt"),
        (encode_vox(&create_axis_chunks(2049)), "limit of 2048"),
        (encode_scene(&distant_nodes), "limit of 2048"),
        (encode_scene(&[encode_translation(0, 1, "0 0 0"), encode_group(1, &[0])]), "cycle"),
        (encode_scene(&[encode_translation(0, 9, "0 0 0")]), "missing node 9"),
        (encode_scene(&[encode_transform(0, 1, "15", "0 0 0"), encode_shape(1, 0)]), "rotation"),
        (encode_scene(&exponential_nodes), "scene exceeds the limit"),
    ];
    for (bytes, cause) in cases {
        let error = read_vox(&Source::named("a.vox", bytes)).err().unwrap().to_string();
        assert!(error.starts_with("a.vox: ") && error.contains(cause), "{error}");
    }
}

/// Returns a home directory with the model of [`create_axis_chunks`] in `Axes.VOX`.
fn create_home_with_axis_model() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("Axes.VOX"), encode_vox(&create_axis_chunks(4))).unwrap();
    home
}

/// Starts the game in `home`, and opens the builder's menu row with `label`.
fn open_model(home: &TempDir, label: &str) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.activate_row("Builder").activate_row(label);
    sim
}

#[test]
fn check_reports_vox_statistics() {
    let home = create_home_with_axis_model();
    assert_eq!(
        run_binary(&home, "check Axes.VOX --json", "").parse_json(),
        json!({ "blocks": 4, "extent": [4, 3, 2] })
    );
}

#[test]
fn camera_frames_imported_model() {
    let home = create_home_with_axis_model();
    let mut sim = open_model(&home, "Axes.VOX");
    sim.screen();
    let mut picture = sim.app.world_mut().resource_mut::<Picture>();
    let colours: Vec<_> =
        picture.samples_mut().iter().map(|sample| sample.colour().to_vec()).collect();
    for channel in 0..3 {
        let sample_count = colours
            .iter()
            .filter(|colour| colour[channel] > 0.5 && colour.element_sum() - colour[channel] < 0.2)
            .count();
        assert!(sample_count > 100, "channel {channel} dominates only {sample_count} samples");
    }
}

#[test]
fn edits_to_imported_model_are_saved_as_new_world() {
    let home = create_home_with_axis_model();
    let mut sim = open_model(&home, "Axes.VOX");
    sim.play_script("tap C\ntap E\ntap K").execute_request(Request::Quit).unwrap();
    assert_eq!(fs::read(home.path().join("Axes.VOX")).unwrap(), encode_vox(&create_axis_chunks(4)));
    assert_eq!(
        run_binary(&home, "check worlds/axes.world --json", "").parse_json()["blocks"],
        sim.get_state()["blocks"]
    );
}

#[test]
fn convert_onto_input_file_is_rejected() {
    let home = create_home_with_axis_model();
    let read_model = || std::fs::read(home.path().join("Axes.VOX")).unwrap();
    let original = read_model();
    let output = run_binary(&home, "convert Axes.VOX ./Axes.VOX", "");
    assert_eq!(output.exit_code, 2);
    assert!(output.stderr.contains("overwrite an input file"), "{}", output.stderr);
    assert_eq!(read_model(), original);
}

fn create_reversed_index_map() -> Vec<u8> {
    (0..=255).rev().collect()
}

/// Returns a home directory with `a.vox`, which has a full palette, an index map and a model that
/// is larger than its voxels. Colours 7 and 200 are equal, and colour 9 is glass. The model is
/// also converted to `b.world`.
fn create_home_with_palette_model() -> TempDir {
    let palette = (1..=256_u32).flat_map(|index| [(index % 193) as u8, 9, 9, 255]).collect();
    let file = encode_vox(&[
        encode_size_chunk([40, 30, 20]),
        encode_voxel_chunk(&[[5, 6, 7, 200], [6, 6, 7, 7], [7, 6, 7, 7], [9, 2, 3, 9]]),
        encode_chunk("RGBA", palette),
        encode_chunk("IMAP", create_reversed_index_map()),
        encode_chunk("MATL", [encode_i32s(&[9]), encode_dictionary("_type", b"_glass")].concat()),
    ]);
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("a.vox"), file).unwrap();
    assert_eq!(run_binary(&home, "convert a.vox b.world", "").exit_code, 0);
    home
}

/// Parses `path` in `home` with the `dot_vox` crate.
fn load_dot_vox(home: &TempDir, path: &str) -> dot_vox::DotVoxData {
    dot_vox::load_bytes(&fs::read(home.path().join(path)).unwrap()).unwrap()
}

#[test]
fn vox_metadata_round_trips_through_world_file() {
    let home = create_home_with_palette_model();
    assert_eq!(run_binary(&home, "convert b.world c.vox", "").exit_code, 0);
    let original = load_dot_vox(&home, "a.vox");
    let mut converted = load_dot_vox(&home, "c.vox");
    converted.models[0].voxels.sort_by_key(|voxel| voxel.x);
    assert_eq!(converted.models, original.models);
    assert_eq!(converted.palette, original.palette);
    assert_eq!(converted.index_map, create_reversed_index_map());
    assert_eq!(converted.materials, original.materials);
}

#[test]
fn hotbar_lists_model_colours_in_palette_order() {
    let home = create_home_with_palette_model();
    let mut sim = open_model(&home, "a");
    sim.play_script("tap Tab");
    let labels = ["1", "2", "3"]
        .map(|key| sim.play_script(&format!("tap {key}")).get_state()["holding"].take());
    assert_eq!(labels, ["#070909", "#090909 glass", "#070909"]);
}

#[test]
fn export_puts_new_colour_last_in_palette() {
    let home = create_home_with_palette_model();
    open_model(&home, "a")
        .play_script("tap Tab\ntap 3\ntap Enter\ntype #010203\ntap Enter\ntap E\ntap Esc")
        .activate_row("Tools")
        .activate_row("Export the world");
    let exported = load_dot_vox(&home, "exports/a.vox");
    assert_eq!(exported.palette[..254], load_dot_vox(&home, "a.vox").palette[..254]);
    assert_eq!(<[u8; 4]>::from(&exported.palette[254]), [1, 2, 3, 255]);
}

#[test]
fn scene_of_maximum_width_opens_in_view() {
    let directory = tempfile::tempdir().unwrap();
    let file = encode_vox(&[
        encode_single_voxel_models(),
        encode_group(0, &[1, 2]),
        encode_translation(1, 3, "0 0 0"),
        encode_translation(2, 3, "2047 0 0"),
        encode_shape(3, 0),
    ]);
    fs::write(directory.path().join("a.vox"), file).unwrap();
    assert_eq!(run_binary(&directory, "convert a.vox b.world", "").exit_code, 0);
    assert_eq!(
        run_binary(&directory, "check b.world --json", "").parse_json()["extent"],
        json!([2048, 1, 1])
    );
    let world_file = Source::read(directory.path().join("b.world")).unwrap();
    let mut sim = create_game();
    record_notices(&mut sim).start(create_file_launch(builder::MODE, world_file)).unwrap();
    // With no block in view, the camera would reset and send a notice.
    assert_eq!(list_notices(sim.play_script("wait 1")), [""; 0]);
}

#[test]
fn version_2_world_loads_without_data_loss() {
    let file = Source::read(format!("{VERSION_2_FIXTURES}/pane.world")).unwrap();
    let world = SavedWorld::from_source(&file).unwrap();
    let (bytes, _) = write_vox(&world.voxels, &default(), &Gallery::default());
    assert_eq!(list_materials_by_x(bytes.clone()), [(0, RED), (1, Material::Glass(Rgb(0xff00)))]);
    let model = &dot_vox::load_bytes(&bytes).unwrap().models[0];
    assert_eq!((model.size.x, model.size.y, model.size.z, model.voxels[0].i), (5, 4, 3, 6));
}

#[test]
fn version_2_replay_reproduces_colour_selection() {
    let report = run_binary(VERSION_2_FIXTURES, "replay colour.replay --json", "").parse_json();
    assert_eq!(report["state"]["holding"], "#123456");
}

#[test]
fn export_of_256_colours_remaps_least_used_colour() {
    let mut voxels = Voxels::default();
    for x in 0..256 {
        let block = voxels.block_of(Material::Plain(Rgb(x as u32)));
        let block_count = if x == 100 { 1 } else { 2 };
        for y in 0..block_count {
            voxels.set_block(IVec3::new(x, y, 0), block).unwrap();
        }
    }
    let world = SavedWorld { name: "a".to_owned(), pose: None, view_distance: None, voxels };
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.world"), world.to_bytes()).unwrap();
    let output = run_binary(&directory, "convert a.world a.vox", "");
    assert!(output.stderr.contains("255 colours: remapped the 1 least used"), "{}", output.stderr);
    let bytes = fs::read(directory.path().join("a.vox")).unwrap();
    let materials = collect_materials(&parse_vox(bytes));
    let nearest_materials = [99, 101].map(|blue| Material::Plain(Rgb(blue)));
    assert!(nearest_materials.contains(&materials[&IVec3::new(100, 0, 0)]));
}

proptest! {
    #![proptest_config(create_proptest_config(20))]

    #[test]
    fn blocks_round_trip_through_both_formats(
        blocks in proptest::collection::vec(
            (proptest::array::uniform3(0..2048), 0..255_u32),
            1..120,
        ),
    ) {
        let mut voxels = Voxels::default();
        for (position, colour_index) in blocks {
            let block = voxels.block_of(Material::Plain(Rgb(colour_index * 65_000)));
            voxels.set_block(position.into(), block).unwrap();
        }
        let expected = collect_materials(&voxels);
        let (bytes, dropped_colour_count) = write_vox(&voxels, &default(), &Gallery::default());
        prop_assert_eq!(dropped_colour_count, 0);
        prop_assert_eq!(&collect_materials(&parse_vox(bytes)), &expected);

        let name = "a\n\u{1b}".to_owned();
        let world = SavedWorld { name, pose: None, view_distance: None, voxels };
        let loaded = SavedWorld::from_source(&Source::named("a.world", world.to_bytes())).unwrap();
        prop_assert_eq!(loaded.name, world.name);
        prop_assert_eq!(loaded.voxels.compute_bounds(), world.voxels.compute_bounds());
        prop_assert_eq!(collect_materials(&loaded.voxels), expected);
    }
}
