//! Checks the code blocks and tables in `docs/` against the game.

use crate::support::*;

/// Returns the content of each fenced code block in `page` whose info string is `language`.
fn extract_code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// The examples are compiled and tested, which also covers any excerpt of them. The page's other
/// code blocks run as doctests.
#[test]
fn extending_guide_excerpts_occur_in_examples() {
    let remove_whitespace = |code: &str| code.split_whitespace().collect::<String>();
    let examples = [
        include_str!("../../examples/new_system.rs"),
        include_str!("../../examples/new_thing.rs"),
        include_str!("../../examples/new_mode.rs"),
        include_str!("../../examples/first_person.rs"),
        include_str!("../../examples/flying_enemy.rs"),
        include_str!("../../examples/grenade_launcher.rs"),
        include_str!("../../examples/runner_obstacle.rs"),
        include_str!("../../examples/sphere_brush.rs"),
    ];
    let excerpts: Vec<_> =
        extract_code_blocks(include_str!("../../docs/extending.md"), "rust,ignore").collect();
    assert!(excerpts.len() >= 3);
    let example_code = remove_whitespace(&examples.concat());
    for excerpt in excerpts {
        assert!(example_code.contains(&remove_whitespace(excerpt)), "{excerpt}");
    }
}

#[test]
fn level_guide_examples_load_with_an_exit() {
    let levels: Vec<_> = extract_code_blocks(include_str!("../../docs/levels.md"), "text")
        .map(|text| read_level("a.txt", text).unwrap())
        .collect();
    assert!(levels.len() >= 2 && levels.iter().all(|level| !level.exits.is_empty()));
}

#[test]
fn keys_page_lists_default_bindings_of_every_action() {
    let home = tempfile::tempdir().unwrap();
    create_game_with_home(&home).play_script("tap M");
    let settings = std::fs::read_to_string(home.path().join("settings.toml")).unwrap();
    let page = include_str!("../../docs/keys.md");
    let bindings: Vec<_> = settings
        .lines()
        .filter_map(|line| line.split_once(" = ["))
        .filter(|(name, _)| !name.starts_with("slot"))
        .collect();
    assert!(bindings.len() > 40);
    for (name, keys) in bindings {
        let expected_row =
            format!("| `{name}` | {} |", keys.replace("\", \"", " ").replace(['"', ']'], ""));
        assert!(page.contains(&expected_row), "{expected_row}");
    }
}

#[test]
fn pack_guide_excerpts_form_valid_pack() {
    let directory = tempfile::tempdir().unwrap();
    let page = include_str!("../../docs/packs.md");
    for text in extract_code_blocks(page, "toml") {
        let table_header = text.strip_prefix("[[").and_then(|rest| rest.split_once("]]"));
        let file_name = table_header
            .map_or("sounds/a.toml".to_owned(), |(table_name, _)| format!("{table_name}s.toml"));
        write_files(&directory, &[(&file_name, text)]);
    }
    write_files(&directory, &[("art/a.txt", extract_code_blocks(page, "text").next().unwrap())]);
    assert_eq!(
        run_binary(&directory, "check . --json", "").parse_json()["adds"].as_array().unwrap().len(),
        7
    );
}
