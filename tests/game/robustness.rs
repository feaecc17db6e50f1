//! Fuzz tests: random input and corrupt files must not cause a panic, a hang or data loss.
//!
//! `GLYPHDELVE_SOAK=60` multiplies each iteration count by 60, which gives an hour of random input.

use std::{collections::BTreeMap, fs, io, path::Path};

use glyphdelve::{
    engine::{Input, Replay, RequestError},
    formats::SavedWorld,
    frontend::InputScript,
    packs::InstalledPacks,
    prelude::*,
    storage::Source,
};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;

use crate::support::*;

#[test]
fn game_remains_playable_after_random_input() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    let mut rng = Pcg32::seed_from_u64(get_soak_factor());
    let common_keys = [
        Key::W,
        Key::Space,
        Key::E,
        Key::F,
        Key::Left,
        Key::Enter,
        Key::Down,
        Key::Esc,
        Key::C,
        Key::MouseLeft,
    ];
    sim.set_fps(5);
    let mut max_entity_count = 0;
    for _ in 0..get_soak_factor() * 900 {
        let key =
            *(if rng.random() { &common_keys[..] } else { Key::ALL }).choose(&mut rng).unwrap();
        let cell = IVec2::new(rng.random_range(0..130), rng.random_range(0..45));
        match rng.random_range(0..100) {
            ..45 => sim.send(Input::Press(key)),
            45..75 => sim.send(Input::Release(key)),
            75..83 => sim.send(Input::PointerMoved(cell)),
            83..91 => sim.send(Input::MouseMotion((cell - 40).as_vec2() * 9.0)),
            91..94 => sim.send(Input::Text(rng.random())),
            94 => sim.send(Input::FocusLost),
            95..97 => sim.resize(cell.as_uvec2()),
            _ => {
                let mode = *[maze::MODE, runner::MODE, builder::MODE].choose(&mut rng).unwrap();
                sim.execute_request(Request::Continue(mode.into())).unwrap();
            }
        }
        sim.advance(4);
        max_entity_count = max_entity_count.max(sim.app.world().entities().count_spawned());
        if sim.has_quit() {
            sim = create_game_with_home(&home);
            sim.set_fps(5);
        }
    }
    assert!(max_entity_count < 600, "{max_entity_count} entities");
    sim.resize([80, 24]);
    sim.execute_request(Request::Leave).unwrap();
    let initial_tick = sim.start_mode_from_menu("Runner").report()["tick"].as_u64();
    assert!(sim.play_script("wait 1.7").report()["tick"].as_u64() > initial_tick);
}

/// Returns `bytes` with one to three random mutations: a truncation, a token substitution, changed
/// digits or a changed byte.
fn mutate_bytes(bytes: &[u8], rng: &mut Pcg32) -> Vec<u8> {
    const TOKENS: [&[u8]; 10] = [
        b"-",
        b"99999999999",
        b"nan",
        b"\n",
        b"\"",
        b"\xff\xff\xff\x7f",
        b"\0",
        b"1e39",
        b"[",
        "迷".as_bytes(),
    ];
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..4) {
        // Bias the offset towards the first 400 bytes, because headers have the most structure.
        let offset = rng
            .random_range(0..=bytes.len().min(if rng.clone().random() { 400 } else { usize::MAX }));
        let end = (offset + rng.random_range(0..6)).min(bytes.len());
        match rng.random_range(0..8) {
            0 => bytes.truncate(offset),
            1..4 => _ = bytes.splice(offset..end, TOKENS.choose(rng).unwrap().iter().copied()),
            4..6 => bytes[offset..end].iter_mut().for_each(|byte| {
                *byte = if byte.is_ascii_digit() { rng.random_range(b'0'..=b'9') } else { *byte }
            }),
            _ => bytes.get_mut(offset).into_iter().for_each(|byte| *byte = rng.random()),
        }
    }
    bytes
}

/// Reads the file at `path`, which is relative to the repository root.
fn read_repository_file(path: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// Starts playback of `replay`. On `UnplayableReplay`, returns the message prefixed with
/// `file_name`. Panics on any other error.
fn watch_replay(sim: &mut Sim, file_name: &str, replay: Replay) -> Result<(), String> {
    match sim.execute_request(Request::Watch(replay.into())) {
        Ok(()) => {
            assert!(sim.app.world().resource::<Run>().is_replay());
            Ok(())
        }
        Err(error @ RequestError::UnplayableReplay(..)) => Err(format!("{file_name}: {error}")),
        Err(error) => panic!("unexpected error: {error:?}"),
    }
}

#[test]
fn corrupt_input_file_loads_or_is_rejected_with_its_name() {
    let files = [
        ("a.txt", read_repository_file("assets/levels/title.txt")),
        ("a.map", b"type octile\nheight 3\nwidth 4\nmap\n....\n.@T.\n.S..\n".to_vec()),
        ("a.vox", crate::models::create_small_vox_file()),
        ("a.world", read_repository_file("tests/fixtures/version-1/worlds/hut.world")),
        ("a.replay", read_repository_file("tests/fixtures/version-1/replays/maze-last.replay")),
        ("script", b"hold W+D 0.5\ntap Space\nmouse 40 -5\nclick 3 4\nwait 0.5\n".to_vec()),
    ];
    let mut sim = create_game();
    let mut rng = Pcg32::seed_from_u64(get_soak_factor());
    sim.resize([20, 8]);
    for (name, bytes) in files {
        let mut rejected_count = 0;
        for _ in 0..get_soak_factor() * 150 {
            let file = Source::named(name, mutate_bytes(&bytes, &mut rng));
            let result = match name {
                "script" => file
                    .decode_text()
                    .and_then(|text| text.parse::<InputScript>())
                    .map(drop)
                    .map_err(|diagnostic| diagnostic.into_file_error(name).to_string()),
                "a.replay" => Replay::from_source(&file)
                    .map_err(|error| error.to_string())
                    .and_then(|replay| watch_replay(&mut sim, name, replay)),
                _ if SavedWorld::is_voxel_file(&file)
                    || (file.has_extension("txt") && rng.random()) =>
                {
                    sim.start(create_file_launch(builder::MODE, file))
                        .map_err(|error| error.to_string())
                }
                _ => sim
                    .start(create_file_launch(maze::MODE, file))
                    .map_err(|error| error.to_string()),
            };
            match &result {
                Ok(()) => _ = sim.play_script("hold W+E+F 0.2").screen(),
                Err(error) => assert!(error.starts_with(name), "{error}"),
            }
            rejected_count += u64::from(result.is_err());
        }
        assert!(
            (1..get_soak_factor() * 150).contains(&rejected_count),
            "{name}: {rejected_count} files rejected"
        );
    }
}

#[test]
fn corrupt_user_data_is_reported_without_data_loss() {
    let mut rng = Pcg32::seed_from_u64(get_soak_factor());
    let mut png_bytes = Vec::new();
    png::Encoder::new(&mut png_bytes, 4, 4)
        .write_header()
        .unwrap()
        .write_image_data(&[200; 16])
        .unwrap();
    let originals = ["settings.toml", "scores.toml", "ghosts/course-0.ghost"]
        .map(|name| (name, read_repository_file(&format!("tests/fixtures/version-1/{name}"))));
    let mut rewritten_count = 0;
    let mut corrupt_counts = BTreeMap::new();
    for _ in 0..get_soak_factor() * 40 {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("ghosts")).unwrap();
        let mutated_files =
            originals.iter().map(|(name, bytes)| (*name, mutate_bytes(bytes, &mut rng)));
        let mutated_files: Vec<_> = mutated_files.collect();
        mutated_files
            .iter()
            .for_each(|(name, bytes)| fs::write(home.path().join(name), bytes).unwrap());
        let mutated_png = mutate_bytes(&png_bytes, &mut rng);
        fs::write(home.path().join("hero_run.png"), &mutated_png).unwrap();
        let mut sim = create_game_with_plugin(notice_log_plugin, &home);
        sim.play("runner").unwrap();
        // Muting writes the settings, and the end of the run writes its score and its ghost.
        assert_eq!(sim.play_script("tap M\nwait 40").get_state()["outcome"], "lost");
        sim.screen();

        let read_home_file = |name| fs::read(home.path().join(name)).unwrap();
        let [(settings_path, old_settings), (scores_path, old_scores), (ghost_path, old_ghost)] =
            &mutated_files[..]
        else {
            unreachable!()
        };
        for (name, is_corrupt) in [
            (*settings_path, is_invalid_toml(old_settings)),
            (*scores_path, is_invalid_toml(old_scores)),
            (*ghost_path, !old_ghost.is_empty() && is_invalid_compressed_file(old_ghost)),
            ("hero_run.png", is_invalid_png(&mutated_png)),
        ] {
            assert!(
                !is_corrupt || has_error_notice_for_file(&sim, name),
                "{name}: {:?}",
                list_error_notices(&sim)
            );
            *corrupt_counts.entry(name).or_insert(0) += u32::from(is_corrupt);
        }
        let [old_text, new_text] = [old_settings, &read_home_file(settings_path)]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let is_line_preserved =
            |line: &str| line.starts_with("mute") || new_text.contains(line.trim_end());
        assert!(old_text.lines().all(is_line_preserved), "{old_text}\nbecame\n{new_text}");
        rewritten_count += u32::from(old_text != new_text);
        let parse_table = |bytes: &[u8]| toml::from_slice::<toml::Table>(bytes).unwrap();
        if read_home_file(scores_path) != *old_scores {
            let old_table = parse_table(old_scores);
            let new_table = parse_table(&read_home_file(scores_path));
            for (mode, level_records) in old_table
                .iter()
                .filter_map(|(mode, level_records)| Some((mode, level_records.as_table()?)))
            {
                for (level, record) in level_records {
                    assert!(
                        new_table[mode][level]["score"].as_integer()
                            >= record["score"].as_integer()
                    );
                }
            }
        }
        // A run without input replaces a ghost only if the mutation has changed the ghost's score.
        let has_mutated_score = !old_ghost.starts_with(&originals[2].1[..50])
            && has_original_ghost_body(old_ghost, &originals[2].1);
        assert!(
            read_home_file(ghost_path) == *old_ghost || old_ghost.is_empty() || has_mutated_score
        );
    }
    assert!(rewritten_count > 0, "expected at least one mutated settings file to be rewritten");
    assert!(corrupt_counts.values().all(|&count| count > 0), "{corrupt_counts:?}");
}

fn is_invalid_toml(bytes: &[u8]) -> bool {
    toml::from_slice::<toml::Table>(bytes).is_err()
}

fn is_invalid_png(bytes: &[u8]) -> bool {
    let decode_frame = || {
        let mut reader = png::Decoder::new(io::Cursor::new(bytes)).read_info().ok()?;
        reader.next_frame(&mut vec![0; reader.output_buffer_size()?]).ok()
    };
    decode_frame().is_none()
}

/// Returns whether `bytes` are not a signature line, a line of JSON and a complete gzip stream.
fn is_invalid_compressed_file(bytes: &[u8]) -> bool {
    let parts: Vec<_> = bytes.splitn(3, |&byte| byte == b'\n').collect();
    let [_, header, body] = parts[..] else { return true };
    serde_json::from_str::<serde_json::Value>(&String::from_utf8_lossy(header)).is_err()
        || io::copy(&mut flate2::read::GzDecoder::new(body), &mut io::sink()).is_err()
}

/// Returns whether an error notice contains the last component of `path`.
fn has_error_notice_for_file(sim: &Sim, path: &str) -> bool {
    let file_name = path.rsplit('/').next().unwrap();
    list_error_notices(sim).iter().any(|error| error.contains(file_name))
}

/// Returns whether `bytes` end with the compressed body of the ghost file `original`.
fn has_original_ghost_body(bytes: &[u8], original: &[u8]) -> bool {
    bytes.ends_with(original.splitn(3, |&byte| byte == b'\n').last().unwrap())
}

#[test]
fn corrupt_saved_run_or_pack_is_loaded_or_reported() {
    let mut rng = Pcg32::seed_from_u64(get_soak_factor());
    let run_paths =
        ["maze-6-the-last-throne", "runner-course"].map(|name| format!("runs/{name}.run"));
    let pack_paths = [
        "things.toml",
        "weapons.toml",
        "pieces.toml",
        "patterns.toml",
        "blocks.toml",
        "art/snowman.txt",
        "art/snowball.txt",
        "sounds/chime.toml",
        "levels/cold-store.txt",
    ];
    let mut loaded_pack_count = 0;
    let mut reported_run_count = 0;
    for iteration in 0..get_soak_factor() as usize * 60 {
        let home = tempfile::tempdir().unwrap();
        let write_file = |name: &str, bytes: Vec<u8>| {
            write_files(&home, &[(name, "")]);
            fs::write(home.path().join(name), bytes).unwrap();
        };
        for name in &run_paths {
            write_file(
                name,
                mutate_bytes(
                    &read_repository_file(&format!("tests/fixtures/runs-1/{name}")),
                    &mut rng,
                ),
            );
        }
        for (index, name) in pack_paths.iter().enumerate() {
            let original = read_repository_file(&format!("examples/frost/{name}"));
            let bytes = if index == iteration % pack_paths.len() {
                mutate_bytes(&original, &mut rng)
            } else {
                original
            };
            write_file(&format!("packs/frost/{name}"), bytes);
        }
        let mut sim = create_game_with_plugin(notice_log_plugin, &home);
        sim.resize([20, 8]);
        for (mode, name) in [maze::MODE, runner::MODE].into_iter().zip(&run_paths) {
            let bytes = fs::read(home.path().join(name)).unwrap();
            sim.execute_request(Request::Continue(mode.into())).unwrap();
            let is_continued = sim.app.world().resource::<Run>().is_continued();
            sim.play_script("tap Esc\nhold W+F 0.3").screen();
            // Expect an error only if the header is unmodified. A mutated header can still parse
            // and name a plugin or pack that is not installed, in which case the run is ignored.
            if is_invalid_compressed_file(&bytes) && has_original_header(name, &bytes) {
                assert!(
                    !is_continued && has_error_notice_for_file(&sim, name),
                    "{:?}",
                    list_error_notices(&sim)
                );
                reported_run_count += 1;
            }
            if !is_continued && !bytes.is_empty() {
                assert_eq!(fs::read(home.path().join(name)).unwrap(), bytes);
            }
        }
        sim.execute_request(Request::Continue(builder::MODE.into())).unwrap();
        sim.play_script("hold W+F 0.3").screen();
        let is_installed = sim.app.world().resource::<InstalledPacks>().collect_ids().len() == 1;
        assert!(
            is_installed || has_error_notice_for_file(&sim, "frost"),
            "{:?}",
            list_error_notices(&sim)
        );
        if sim.play_level("maze", "cold-store").is_ok() {
            sim.play_script("hold W+F 2").screen();
            loaded_pack_count += 1;
        }
    }
    assert!((1..get_soak_factor() * 60).contains(&loaded_pack_count), "{loaded_pack_count}");
    assert!(reported_run_count > 0);
}

/// Returns whether `bytes` begin with the two header lines of the saved-run fixture `name`.
fn has_original_header(name: &str, bytes: &[u8]) -> bool {
    let original = read_repository_file(&format!("tests/fixtures/runs-1/{name}"));
    let header_lines = original.split_inclusive(|&byte| byte == b'\n').take(2);
    bytes.starts_with(&header_lines.collect::<Vec<_>>().concat())
}
