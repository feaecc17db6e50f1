//! Checks the import rules in `docs/architecture.md`, and the order of the systems of a tick.

use std::{
    fs,
    path::{Path, PathBuf},
};

use glyphdelve::prelude::*;

/// A module or item path below the crate root, such as `["engine", "run", "Run"]`.
type ItemPath = Vec<String>;

fn get_source_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Returns the module path and the imports of each Rust file under `directory`.
fn list_module_imports(directory: &Path) -> Vec<(ItemPath, Vec<ItemPath>)> {
    let mut modules = Vec::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            modules.extend(list_module_imports(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let relative_path = path.strip_prefix(get_source_root()).unwrap().with_extension("");
            let segments = relative_path.iter().map(|segment| segment.to_str().unwrap().to_owned());
            let module: ItemPath = segments.filter(|segment| segment != "mod").collect();
            let imports = parse_imports(&fs::read_to_string(&path).unwrap(), &module);
            modules.push((module, imports));
        }
    }
    modules
}

/// Returns the absolute form of each `crate::` and `super::` path in the `code` of `module`.
/// Ignores comment lines, `pub(in ...)` visibilities and everything from `mod tests` onwards.
fn parse_imports(code: &str, module: &[String]) -> Vec<ItemPath> {
    let lines = code.lines().take_while(|line| !line.starts_with("mod tests {"));
    let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
    let code = code.replace("pub(in crate::", "pub(in ");
    let mut imports = Vec::new();
    // The path up to each open brace of the current import.
    let mut prefixes: Vec<ItemPath> = Vec::new();
    let mut current: Option<ItemPath> = None;
    for token in
        code.split_inclusive(|character: char| !character.is_alphanumeric() && character != '_')
    {
        let (word, separator) = token.split_at(token.floor_char_boundary(token.len() - 1));
        match (word, &mut current) {
            ("crate", None) if separator == ":" => current = Some(Vec::new()),
            ("super", None) if separator == ":" => {
                current = Some(module[..module.len() - 1].to_vec())
            }
            ("super", Some(path)) => _ = path.pop(),
            ("", _) => {}
            (_, Some(path)) => path.push(word.to_owned()),
            (_, None) => {
                current = prefixes.last().map(|prefix| [prefix, &[word.to_owned()][..]].concat())
            }
        }
        match separator {
            ":" => {}
            "{" if word.is_empty() && current.is_some() => prefixes.extend(current.take()),
            _ => imports.extend(current.take()),
        }
        if separator == "}" {
            prefixes.pop();
        }
    }
    imports
}

/// Returns the cells of each table row under `heading` in `docs/architecture.md` that names a directory.
fn read_architecture_table(heading: &str) -> Vec<Vec<&'static str>> {
    let (_, section) = include_str!("../../docs/architecture.md").split_once(heading).unwrap();
    let rows = section.lines().skip_while(|line| !line.starts_with("| `src/"));
    rows.map_while(|line| line.strip_prefix("| `src/"))
        .map(|row| row.split('|').map(|cell| cell.trim().trim_matches('`')).collect())
        .collect()
}

#[test]
fn import_parser_resolves_nested_relative_and_inline_paths() {
    let code = "use crate::{\n a::{B, c::D},\n e::F,\n};\nuse super::G;\n// crate::ignored\n\
                pub(in crate::x) fn f() { super::super::h::i(); }";
    let imports = parse_imports(code, &["x", "y", "z"].map(String::from));
    let imports = Vec::from_iter(imports.iter().map(|path| path.join("::")));
    assert_eq!(imports, ["a::B", "a::c::D", "e::F", "x::y::G", "x::h::i"]);
}

#[test]
fn directories_import_only_allowed_directories() {
    let rows = read_architecture_table("## Layout");
    let is_inside = |path: &[String], directory: &str| {
        format!("{}/", path.join("/")).starts_with(&format!("{directory}/"))
    };
    for (module, imports) in list_module_imports(&get_source_root()) {
        if ["lib", "main"].contains(&&*module[0]) || module == ["modes"] {
            continue;
        }
        let row = rows.iter().find(|row| is_inside(&module, row[0]));
        let row = row.unwrap_or_else(|| panic!("{module:?} is not in the table"));
        for import in imports.iter().filter(|_| row[2] != "anything") {
            let mut allowed = row[2].split(", ").chain([row[0]]);
            assert!(
                allowed.any(|directory| is_inside(import, directory)),
                "{module:?} imports {import:?}"
            );
        }
    }
}

#[test]
fn layers_import_only_lower_layers() {
    let rows = read_architecture_table("## Layers");
    assert!(!rows.is_empty());
    for row in rows {
        let root = Vec::from_iter(row[0].split('/').map(String::from));
        let find_layer = |name: &str| row[1].split(", ").position(|layer| layer == name);
        for (module, imports) in list_module_imports(&get_source_root().join(row[0])) {
            let Some(name) = module.get(root.len()) else { continue };
            let own_layer = find_layer(name).unwrap_or_else(|| panic!("{module:?} is in no layer"));
            for import in imports.iter().filter_map(|import| import.strip_prefix(&root[..])) {
                let is_allowed = match find_layer(&import[0]) {
                    Some(layer) => layer <= own_layer,
                    None => row[2].split(", ").any(|item| item == import[0]),
                };
                assert!(is_allowed, "{module:?} imports {import:?}");
            }
        }
    }
}

#[test]
fn simulation_does_not_import_view() {
    for (module, imports) in list_module_imports(&get_source_root().join("modes")) {
        // Skip a mode's root module, which imports `view` to add its plugin.
        if module.get(2).is_some_and(|name| name != "view") {
            let is_view = |import: &&ItemPath| import.get(2).is_some_and(|name| name == "view");
            assert_eq!(imports.iter().find(is_view), None, "in {module:?}");
        }
    }
}

fn count_ambiguous_system_pairs(mut app: App) -> usize {
    app.world_mut().schedule_scope(FixedUpdate, |world, schedule| {
        schedule.initialize(world).unwrap();
        schedule.graph().conflicting_systems().len()
    })
}

/// Adding any system can reorder ambiguous systems, which would invalidate recorded replays.
#[test]
fn tick_systems_have_no_ambiguous_order() {
    assert_eq!(count_ambiguous_system_pairs(glyphdelve::app()), 0);
}

#[test]
fn unordered_tick_system_is_detected_as_ambiguous() {
    let mut app = glyphdelve::app();
    app.add_systems(FixedUpdate, (|_: ResMut<Level>| {}).in_set(maze::MazeSystems::Act));
    assert!(count_ambiguous_system_pairs(app) > 0);
}
