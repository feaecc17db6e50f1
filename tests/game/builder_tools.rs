//! The builder's block cursor, shape tools, selection, slice plane, palette and camera reset.

use std::collections::BTreeMap;

use glyphdelve::{
    engine::Input,
    formats::read_vox,
    modes::builder::{Pilot, Target},
    prelude::*,
    storage::Source,
    world::{Block, Material, Region, Voxels},
};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::support::*;

/// The cursor's initial position in an empty world. Forward is +x, and right is +z.
const CURSOR_ORIGIN: IVec3 = IVec3::new(512, 32, 512);
/// Builds and selects a 3x1x2 L shape of three block types.
const L_SHAPE_KEYS: &str = "E W 2 E W E D 3 E C A S S V";
/// Marks a 6x5x6 box from [`CURSOR_ORIGIN`].
const MARK_BOX_KEYS: &str = "C W W W W W B B B B D D D D D";
/// Selects the box of [`MARK_BOX_KEYS`], then fills it from the opposite corner.
const FILL_BOX_KEYS: &str = "V C S S S S S N N N N A A A A A E";
/// Draws a line of 4 blocks that rises by 1 block.
const LINE_KEYS: &str = "C W W W B L";

/// Starts an empty world with the block cursor active.
fn start_canvas() -> Sim {
    start_canvas_in_game(create_game())
}

/// Starts an empty world in `sim`, with the block cursor active.
fn start_canvas_in_game(mut sim: Sim) -> Sim {
    sim.play_level("builder", "canvas").unwrap();
    assert_eq!(get_cursor_position(tap_keys(&mut sim, "Tab")), CURSOR_ORIGIN);
    sim
}

/// Starts an empty world and runs [`L_SHAPE_KEYS`].
fn start_canvas_with_l_shape() -> Sim {
    let mut sim = start_canvas();
    tap_keys(&mut sim, L_SHAPE_KEYS);
    sim
}

/// Taps each of the whitespace-separated `keys` in order.
fn tap_keys<'a>(sim: &'a mut Sim, keys: &str) -> &'a mut Sim {
    sim.play_script(&keys.split_whitespace().map(|key| format!("tap {key}\n")).collect::<String>())
}

fn get_cursor_position(sim: &Sim) -> IVec3 {
    sim.app.world().resource::<Target>().spot
}

fn get_pilot(sim: &mut Sim) -> Mut<'_, Pilot> {
    let world = sim.app.world_mut();
    world.query::<&mut Pilot>().single_mut(world).unwrap()
}

/// Returns each block's ID, which is its hotbar slot number, by offset from [`CURSOR_ORIGIN`].
fn collect_blocks(sim: &Sim) -> BTreeMap<[i32; 3], u16> {
    let blocks = sim.app.world().resource::<Voxels>().iter_blocks();
    blocks.map(|(position, block)| ((position - CURSOR_ORIGIN).into(), block.0)).collect()
}

#[test]
fn filled_box_matches_marked_size() {
    let mut sim = start_canvas();
    let target = tap_keys(&mut sim, MARK_BOX_KEYS).app.world().resource::<Target>();
    assert_eq!(target.box_region().unwrap().size(), IVec3::new(6, 5, 6));
    assert_eq!(tap_keys(&mut sim, FILL_BOX_KEYS).get_state_number("blocks"), 180.0);
}

/// Starts a world that contains only the shell of the box of [`MARK_BOX_KEYS`].
fn start_canvas_with_hollow_box() -> Sim {
    let mut sim = start_canvas();
    tap_keys(&mut sim, &format!("{MARK_BOX_KEYS} {FILL_BOX_KEYS} \\"));
    sim
}

#[test]
fn hollow_removes_interior_of_selection() {
    assert_eq!(start_canvas_with_hollow_box().get_state_number("blocks"), 180.0 - 4.0 * 3.0 * 4.0);
}

#[test]
fn hollow_applies_to_just_filled_box() {
    let mut sim = start_canvas();
    assert_eq!(tap_keys(&mut sim, "C W W D D B B E \\").get_state_number("blocks"), 26.0);
}

#[test]
fn hollow_of_empty_box_reports_missing_fill() {
    let mut sim = start_canvas();
    assert_last_notice(tap_keys(record_notices(&mut sim), "C W W D D \\"), "fill the box first");
}

#[test]
fn flood_fill_of_cavity_stops_at_cursor_layer() {
    let mut sim = start_canvas_with_hollow_box();
    assert_eq!(tap_keys(&mut sim, "W D B B 0").get_state_number("blocks"), 132.0 + 4.0 * 2.0 * 4.0);
}

#[test]
fn unbounded_flood_fill_is_rejected() {
    let mut sim = start_canvas_with_hollow_box();
    tap_keys(record_notices(&mut sim), "W D B B B B B 0");
    assert_last_notice(&mut sim, "limit of 250000");
    assert_eq!(sim.get_state_number("blocks"), 132.0);
}

#[test]
fn cursor_steps_relative_to_camera_yaw() {
    let mut sim = start_canvas();
    sim.play_script("mouse 750 0\ntap W\ntap D\ntap E");
    assert_eq!(collect_blocks(&sim), [([-1, 0, 1], 1)].into());
}

#[test]
fn held_keys_place_block_at_each_step() {
    let mut sim = start_canvas();
    // The cursor steps immediately, and then on ticks 20, 24 and 28.
    sim.play_script("tap E\nhold B+E 0.5");
    assert_eq!(collect_blocks(&sim), (0..5).map(|y| ([0, y, 0], 1)).collect());
}

#[test]
fn terminal_key_repeat_continues_cursor_movement() {
    let mut sim = start_canvas();
    sim.send(Input::InferReleases(true));
    sim.play_script("hold W 0.15\nwait 0.35").send(Input::Hold(Key::W));
    // One step for the press, and then one on every fourth tick from 9 to 57.
    assert_eq!(get_cursor_position(sim.play_script("wait 1")), CURSOR_ORIGIN + IVec3::X * 14);
}

#[test]
fn line_tool_connects_anchor_to_cursor() {
    let expected = [[0, 0, 0], [1, 0, 0], [2, 1, 0], [3, 1, 0]].map(|offset| (offset, 1));
    assert_eq!(collect_blocks(tap_keys(&mut start_canvas(), LINE_KEYS)), expected.into());
}

#[test]
fn recolouring_tools_change_only_targeted_blocks() {
    let mut sim = start_canvas();
    // Flood fills the upper two blocks, paints one of them, then paints the air above it.
    tap_keys(tap_keys(&mut sim, LINE_KEYS), "2 0 S 3 / B /");
    assert_eq!(Vec::from_iter(collect_blocks(&sim).into_values()), [1, 1, 3, 2]);
}

#[test]
fn sphere_tool_fills_blocks_within_radius() {
    // A radius of 1.5 covers the centre, 6 face neighbours and 12 edge neighbours.
    assert_eq!(tap_keys(&mut start_canvas(), "C W U").get_state_number("blocks"), 19.0);
}

#[test]
fn selection_tools_produce_expected_blocks() {
    for (keys, expected) in [
        (",", vec![([1, 0, 0], 1), ([1, 0, 1], 2), ([1, 0, 2], 2), ([0, 0, 2], 3)]),
        (".", vec![([0, 0, 1], 1), ([1, 0, 1], 2), ([2, 0, 1], 2), ([2, 0, 0], 3)]),
        ("W 5 '", vec![([0, 0, 0], 1), ([1, 0, 0], 5), ([2, 0, 0], 5), ([2, 0, 1], 3)]),
        ("; B E", vec![([-1, 1, -1], 1), ([0, 1, -1], 2), ([1, 1, -1], 2), ([1, 1, 0], 3)]),
        ("X I N W D I", vec![([0, -1, 0], 1), ([1, -1, 0], 2), ([2, -1, 0], 2), ([2, -1, 1], 3)]),
        ("; B E Z X", vec![]),
        ("X I , E", vec![([0, 0, -1], 1), ([0, 0, 0], 2), ([0, 0, 1], 2), ([-1, 0, 1], 3)]),
    ] {
        let blocks = collect_blocks(tap_keys(&mut start_canvas_with_l_shape(), keys));
        assert_eq!(blocks, expected.into_iter().collect(), "{keys}");
    }
}

#[test]
fn cancelled_paste_adds_no_blocks() {
    let mut sim = start_canvas_with_l_shape();
    // The first paste is confirmed, and the second is cancelled.
    assert_eq!(tap_keys(&mut sim, "J I B E I B C").get_state_number("blocks"), 8.0);
}

#[test]
fn slice_plane_treats_blocks_above_as_air() {
    let mut sliced = start_mode("builder");
    tap_keys(sliced.play_script("mouse 0 -130"), "1 [ [");
    let mut cleared = start_mode("builder");
    tap_keys(cleared.play_script("mouse 0 -130"), "1");
    let min_hidden_y = get_cursor_position(&cleared).y;
    let hidden_region =
        Region::from_corners([400, min_hidden_y, 400].into(), [600, 80, 600].into());
    let mut voxels = cleared.app.world_mut().resource_mut::<Voxels>();
    voxels.replace_blocks(hidden_region, |_| Block::AIR).unwrap();
    assert!(cleared.get_state_number("blocks") < sliced.get_state_number("blocks"));
    // Compare only rows 0..34, because the rest contain the hotbar and the status bar.
    let capture_view = |sim: &mut Sim| {
        let screen = sim.play_script("wait 0.1").get_screen_text();
        (screen.lines().take(34).collect::<Vec<_>>().join("\n"), sim.get_state()["target"].take())
    };
    assert_eq!(capture_view(&mut sliced), capture_view(&mut cleared));
}

#[test]
fn slice_indicator_clears_above_top_block() {
    let mut sim = start_mode("builder");
    tap_keys(sim.play_script("mouse 0 -130"), "1 [ [").assert_screen_contains("slice");
    assert!(!sim.play_script("hold ] 3").get_screen_text().contains("slice"));
}

#[test]
fn camera_reset_key_aims_at_world() {
    let mut sim = start_mode("builder");
    assert!(sim.play_script("mouse 0 -2000\nwait 0.1").get_state()["target"].is_null());
    assert!(!sim.play_script("tap Home").get_state()["target"].is_null());
}

#[test]
fn camera_resets_after_leaving_world() {
    let mut sim = start_mode("builder");
    let default_position = get_pilot(sim.play_script("tap Home")).eye_position;
    // The first case falls off the world, and the second is beyond the view distance.
    for (position, script) in
        [([600.0, 40.0, 512.0], "tap G\nwait 3"), ([512.0, 400.0, 512.0], "tap 1")]
    {
        get_pilot(&mut sim).eye_position = position.into();
        assert_eq!(get_pilot(sim.play_script(script)).eye_position, default_position, "{script}");
        assert_eq!(sim.get_state()["walking"], false);
    }
}

/// Starts the builder with `place` bound to X, which is the default key of `cut`.
fn start_builder_with_conflicting_binding(home: &TempDir) -> Sim {
    write_files(home, &[("settings.toml", "version = 1\n[builder.keys]\nplace = ['X']")]);
    let mut sim = create_game_with_home(home);
    sim.play("builder").unwrap();
    sim
}

#[test]
fn user_binding_overrides_conflicting_default() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_builder_with_conflicting_binding(&home);
    let initial_count = sim.get_state_number("blocks");
    assert_eq!(sim.play_script("tap X").get_state_number("blocks"), initial_count + 1.0);
}

#[test]
fn tools_page_shows_effective_bindings() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_builder_with_conflicting_binding(&home);
    let page = sim.play_script("tap Esc").activate_row("Tools").select_row("Cut").get_screen_text();
    let has_row = |label, key| page.lines().any(|line| line.contains(label) && line.contains(key));
    assert!(has_row("Cut", "(no key)") && has_row("Copy", " J "), "{page}");
}

#[test]
fn house_built_in_under_150_key_presses_exports_exactly() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_canvas_in_game(create_game_with_home(&home));
    let colour = "#c86432";
    record_notices(&mut sim).play_script(&format!("tap Enter\ntype {colour}\ntap Enter"));
    let keys = [
        "C W W W W W W D D D D D D B B B E",
        "C S S S S S S A A A A A A N N N \\",
        "Enter Down Down Down Down Down Enter B B B B C W W W W W W D D D D D D E",
        "B A C S S S S S S A A A A E  B D C W W W W W W D D E  B A C S S S S S S E",
        "Enter G Down Enter N N N N N E  W W W A A A E  D D D D D D E  W W W A A A E",
        "Esc Down Down Down Enter Enter",
    ]
    .join(" ");
    assert_last_notice(tap_keys(&mut sim, &keys), "world-1.vox");
    // Tab and two presses of Enter precede `keys`.
    assert!(3 + colour.len() + keys.split_whitespace().count() < 150);

    let file = Source::read(home.path().join("exports/world-1.vox")).unwrap();
    let model = read_vox(&file).unwrap();
    let min_corner = model.compute_bounds().unwrap().min;
    let get_material = |offset: [i32; 3]| {
        model.material(model.get_block(min_corner + IVec3::from(offset))).cloned()
    };
    let roof = get_material([0, 7, 3]);
    let glass = get_material([0, 2, 3]);
    let wall = Some(Material::Plain(Rgb(0xc8_6432)));
    std::assert_matches!(roof, Some(Material::Plain(_)));
    std::assert_matches!(glass, Some(Material::Glass(_)));
    assert_ne!(roof, wall);
    for IVec3 { x, y, z } in Region::from_min_size(IVec3::ZERO, IVec3::splat(9)).positions() {
        let expected = match (x, y, z) {
            (7.., ..) | (.., 7..) | (1..=5, 1..=2, 1..=5) => None,
            (0 | 6, 2, 3) | (3, 2, 0 | 6) => glass.clone(),
            (_, ..4, _) => wall.clone(),
            _ if (z - 3).abs() <= 7 - y => roof.clone(),
            _ => None,
        };
        assert_eq!(get_material([x, y, z]), expected, "at {x} {y} {z}");
    }
}

#[test]
fn each_selection_export_writes_selection_to_new_file() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_canvas_in_game(create_game_with_home(&home));
    tap_keys(&mut sim, "E W E W E C S B B V Esc")
        .activate_row("Tools")
        .activate_row("Export the selection")
        .play_script("tap Enter");
    for file_name in ["world-1-part.vox", "world-1-part-2.vox"] {
        let path = home.path().join("exports").join(file_name);
        let file = dot_vox::load(path.to_str().unwrap()).unwrap();
        let dot_vox::Model { size, voxels } = &file.models[0];
        assert_eq!([size.x, size.y, size.z, voxels.len() as u32], [2, 1, 3, 2]);
    }
}

/// Assigns hotbar slots 4 and 1 from the palette, saving to `home` and recording `a.replay` there.
/// Returns the final state.
fn record_palette_session(home: &TempDir) -> serde_json::Value {
    let script =
        "tap Enter\ntap Left\ntap 4\ntap 1\ntap Enter\ntype #0A0b0c\ntap G\ntap Enter\ntap E\n";
    let args = "sim builder --home . --script - --record a.replay --print json";
    run_binary(home, args, script).parse_json()["state"].take()
}

#[test]
fn replay_reproduces_palette_assignments() {
    let home = tempfile::tempdir().unwrap();
    let state = record_palette_session(&home);
    assert_eq!(state["holding"], "#0a0b0c glass");
    assert_eq!(run_binary(&home, "replay a.replay --json", "").parse_json()["state"], state);
}

#[test]
fn palette_assignments_persist_across_sessions() {
    let home = tempfile::tempdir().unwrap();
    record_palette_session(&home);
    let mut sim = create_game_with_home(&home);
    sim.start_mode_from_menu("Builder").play_script("tap Esc");
    let labels = ["4", "1", "2"].map(|key| tap_keys(&mut sim, key).get_state()["holding"].take());
    assert_eq!(labels, ["water", "#0a0b0c glass", "stone"]);
}

#[test]
fn typed_colour_is_assigned_to_slot() {
    let mut sim = start_canvas();
    // The seventh digit is the slot number.
    sim.play_script("tap Enter\ntype #2080c08");
    assert_eq!(tap_keys(&mut sim, "1 8").get_state()["holding"], "#2080c0");
}

#[test]
fn palette_converts_existing_colour_to_glass() {
    let mut sim = start_canvas();
    sim.play_script("tap Enter\ntype #2080c08");
    assert_eq!(tap_keys(&mut sim, "1 8 Enter G 9").get_state()["holding"], "#2080c0 glass");
}

#[test]
fn click_edits_block_under_pointer_without_moving_camera() {
    let mut sim = start_canvas();
    // Builds a wall 6 blocks ahead, perpendicular to the view, with the cursor at its centre.
    tap_keys(&mut sim, "A A A B B B C D D D D D D N N N N N N E A A A B B B")
        .play_script("mouse 0 -92\nwait 1");
    let initial_blocks = collect_blocks(&sim);
    let initial_z = sim.get_state_number("z");
    // The 120 columns span 75°, and a cell is twice as tall as it is wide.
    let wall_distance = 512.0 - sim.get_state_number("x");
    let columns_per_block = 120.0 / (2.0 * wall_distance * 37.5_f64.to_radians().tan());
    let column = 60.0 + 2.0 * columns_per_block;
    let row = 20.0 - columns_per_block / 2.0;
    let blocks = collect_blocks(sim.play_script(&format!("click {column} {row}")));
    let removed_offsets: Vec<_> =
        initial_blocks.keys().filter(|offset| !blocks.contains_key(*offset)).collect();
    assert_eq!(removed_offsets, [&[0, 1, 2]]);
    sim.send(Input::PointerMoved(IVec2::new(60, 20)));
    assert!(collect_blocks(tap_keys(&mut sim, "MouseRight")).contains_key(&[-1, 0, 0]));
    assert_within_tolerance(sim.get_state_number("z"), initial_z, 0.001);
}

#[test]
fn click_on_hud_does_not_edit_world() {
    let mut sim = start_mode("builder");
    let initial_count = sim.play_script("tap Tab").get_state_number("blocks");
    assert_eq!(sim.play_script("click 44 36").get_state()["holding"], "stone");
    // The first click is outside the palette, and the second is on its glass toggle.
    sim.play_script("tap Enter\ntap Down\nclick 1 1\nclick 85 21")
        .assert_screen_contains("glass: on");
    assert_eq!(sim.get_state_number("blocks"), initial_count);
}

#[test]
fn turn_key_accelerates_from_one_degree_per_tap() {
    for (infers_releases, tap_script) in [(false, "hold Right 0.1"), (true, "hold Right 0.15")] {
        let mut sim = start_mode("builder");
        sim.send(Input::InferReleases(infers_releases));
        assert_within_tolerance(sim.play_script(tap_script).get_state_number("yaw"), 1.0, 0.3);
        assert!(sim.play_script("wait 0.5\nhold Right 1.5").get_state_number("yaw") > 120.0);
    }
}

#[test]
fn preview_shows_selected_block_before_placement() {
    let mut sim = start_canvas();
    sim.play_script("tap Enter\ntype #ff0000\ntap Enter").screen();
    let picture = sim.app.world().resource::<Picture>();
    let [red, _, blue] = picture.get(picture.size() / 2).unwrap().0.colour().channels();
    assert!(red > 150 && blue < 100, "red is {red}, blue is {blue}");
    assert_eq!(sim.get_state_number("blocks"), 0.0);
}

#[test]
fn box_can_extend_beyond_view_distance() {
    let mut sim = start_canvas();
    tap_keys(&mut sim, "E C").play_script("hold W 12");
    let length = get_cursor_position(&sim).x - CURSOR_ORIGIN.x + 1;
    assert!(length > 170, "length is {length}");
    assert_eq!(tap_keys(&mut sim, "E").get_state_number("blocks"), f64::from(length));
}

#[test]
fn selection_state_persists_across_sessions() {
    for (first_keys, second_keys, block_count) in
        [("J", "B I E", 8), ("J I", "B E", 8), ("; B E", "; B E", 4)]
    {
        let home = tempfile::tempdir().unwrap();
        let mut sim = start_canvas_in_game(create_game_with_home(&home));
        tap_keys(tap_keys(&mut sim, L_SHAPE_KEYS), first_keys)
            .execute_request(Request::Quit)
            .unwrap();
        let mut reopened = create_game_with_home(&home);
        reopened.execute_request(Request::Continue(builder::MODE.into())).unwrap();
        let blocks = collect_blocks(tap_keys(reopened.play_script("tap Esc"), second_keys));
        assert_eq!(blocks.len(), block_count, "{first_keys}");
        let mut uninterrupted = start_canvas_with_l_shape();
        tap_keys(tap_keys(&mut uninterrupted, first_keys), second_keys);
        assert_eq!(blocks, collect_blocks(&uninterrupted), "{first_keys}");
    }
}

/// Generates the keys of 1 to 15 cursor moves and tool uses.
fn arbitrary_tool_keys() -> impl Strategy<Value = String> {
    let key_sequences = [
        "W",
        "A",
        "S",
        "D",
        "B",
        "N",
        "E",
        "F",
        "2",
        "3",
        "C W D B E",
        "C A A N U",
        "C S S B L",
        "/",
        "C W W D V",
        "C A N S V",
        "J",
        "X",
        "I W E",
        "; D E",
        ",",
        ".",
        "'",
        "\\",
        "Z",
    ];
    proptest::collection::vec(proptest::sample::select(key_sequences.to_vec()), 1..16)
        .prop_map(|sequences| sequences.join(" "))
}

proptest! {
    #![proptest_config(create_proptest_config(12))]

    #[test]
    fn undo_reverts_any_tool_sequence(keys in arbitrary_tool_keys()) {
        let mut sim = start_canvas_with_l_shape();
        tap_keys(tap_keys(&mut sim, &keys), &"Z ".repeat(20));
        prop_assert_eq!(collect_blocks(&sim), BTreeMap::new());
    }

    #[test]
    fn four_rotations_or_two_mirrors_are_identity(keys in arbitrary_tool_keys()) {
        let mut sim = start_canvas_with_l_shape();
        let expected = collect_blocks(tap_keys(tap_keys(&mut sim, &keys), "C W W W D B V"));
        prop_assert_eq!(&collect_blocks(tap_keys(&mut sim, ", , , ,")), &expected);
        prop_assert_eq!(&collect_blocks(tap_keys(&mut sim, ". .")), &expected);
    }
}
