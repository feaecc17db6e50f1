//! The level solver and the `check` command, compared with an independent exhaustive search.

use std::collections::HashSet;

use glyphdelve::{prelude::*, storage::Source, world::Solvability};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;

use crate::support::{
    bot::{Bot, Style},
    *,
};

const LEGEND: &str = "[legend]
'.'.ceiling = 4
1.sends = 'a'
2.sends = 'b'
3 = { wall = 'stone', sends = 'a' }
4 = { wall = 'stone', sends = 'b' }
A = { wall = 'stone', on.a = '.' }
N.on.b = '#'
C = { wall = 'stone', on.a = 'O' }
O.on.a = 'C'
X = { wall = 'stone', on.b = 'x' }
x = { wall = 'stone', on.a = 'r' }
T.teleport = 'o'
o = {}
5 = { thing = 'treasure', sends = 'b' }
H = { floor = 1, on.b = '.' }
'=' = { floor = 1 }
---
";
const GRID_WIDTH: usize = 6;
const CELL_COUNT: usize = GRID_WIDTH * 4;

/// Returns a row-major 6x4 grid of symbols sampled from `alphabet`. The first cell is the start,
/// the last is the exit, and one other is the teleport target.
fn generate_grid(seed: u64, alphabet: &str) -> Vec<char> {
    let mut rng = Pcg32::seed_from_u64(seed);
    let symbols: Vec<_> = alphabet.chars().collect();
    let mut grid: Vec<_> = (0..CELL_COUNT).map(|_| *symbols.choose(&mut rng).unwrap()).collect();
    grid[0] = '@';
    grid[CELL_COUNT - 1] = '>';
    grid[rng.random_range(1..CELL_COUNT - 1)] = 'o';
    grid
}

fn format_level(grid: &[char]) -> String {
    let rows: Vec<_> = grid.chunks(GRID_WIDTH).map(String::from_iter).collect();
    format!("{LEGEND}{}", rows.join("\n"))
}

/// Applies to `cells` the transitions that [`LEGEND`] defines for `signal`.
fn apply_signal(signal: char, cells: &mut [char]) {
    for cell in cells {
        *cell = match (signal, *cell) {
            ('a', 'A') | ('b', 'H') => '.',
            ('a', 'C') => 'O',
            ('a', 'O') => 'C',
            ('a', 'x') => 'r',
            ('b', 'N') => '#',
            ('b', 'X') => 'x',
            (_, other) => other,
        };
    }
}

/// A node of the reference search.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SearchState {
    player_index: usize,
    cells: Vec<char>,
    has_key: bool,
}

/// Returns whether the exit of `grid` is reachable, by a depth-first search of every move and
/// switch use. It implements the documented rules, and shares no code with the solver.
fn is_solvable_by_exhaustive_search(grid: &[char]) -> bool {
    let mut stack = vec![SearchState { player_index: 0, cells: grid.to_vec(), has_key: false }];
    let mut visited = HashSet::new();
    while let Some(state) = stack.pop() {
        if !visited.insert(state.clone()) {
            continue;
        }
        let index = state.player_index;
        let current_symbol = state.cells[index];
        let neighbour_indices = [
            (index % GRID_WIDTH > 0).then(|| index - 1),
            (index % GRID_WIDTH < GRID_WIDTH - 1).then(|| index + 1),
            index.checked_sub(GRID_WIDTH),
            Some(index + GRID_WIDTH).filter(|&below| below < grid.len()),
        ];
        for neighbour_index in neighbour_indices.into_iter().flatten() {
            let mut next = SearchState { player_index: neighbour_index, ..state.clone() };
            match state.cells[neighbour_index] {
                '>' => return true,
                switch @ ('3' | '4') => {
                    apply_signal(if switch == '3' { 'a' } else { 'b' }, &mut next.cells);
                    next.player_index = index;
                }
                '#' | 'A' | 'C' | 'X' | 'x' => continue,
                'R' if !state.has_key => continue,
                'H' | '=' if !matches!(current_symbol, 'H' | '=') => continue,
                '1' if current_symbol != '1' => apply_signal('a', &mut next.cells),
                '2' if current_symbol != '2' => apply_signal('b', &mut next.cells),
                '5' => {
                    next.cells[neighbour_index] = '.';
                    apply_signal('b', &mut next.cells);
                }
                'r' => next.has_key = true,
                'T' => next.player_index = grid.iter().position(|&cell| cell == 'o').unwrap(),
                _ => {}
            }
            stack.push(next);
        }
    }
    false
}

/// The number of grids for which the solver returned each result.
#[derive(Debug, Default)]
struct SolverResultCounts {
    solvable: u32,
    unsolvable: u32,
    inconclusive: u32,
}

/// Solves 2,000 grids generated from `alphabet`, and panics if the solver contradicts the reference
/// search.
fn compare_solver_with_reference(alphabet: &str) -> SolverResultCounts {
    let mut counts = SolverResultCounts::default();
    for seed in 0..2000 {
        let grid = generate_grid(seed, alphabet);
        let level = read_level("a.txt", format_level(&grid)).unwrap();
        match (is_solvable_by_exhaustive_search(&grid), level.check_solvability()) {
            (true, Ok(Solvability::Solvable)) if level.find_shortest_exit_route().is_some() => {
                counts.solvable += 1
            }
            (false, Err(_)) => counts.unsolvable += 1,
            (false, Ok(Solvability::Inconclusive)) => counts.inconclusive += 1,
            (reference, actual) => {
                panic!(
                    "reference: {reference}, solver: {actual:?}, level:\n{}",
                    format_level(&grid)
                )
            }
        }
    }
    counts
}

#[test]
fn solver_matches_exhaustive_search_on_timing_independent_levels() {
    let counts = compare_solver_with_reference("....###1234ANNCOXTrR");
    assert!(counts.solvable > 400 && counts.unsolvable > 400, "{counts:?}");
    assert_eq!(counts.inconclusive, 0);
}

/// The player can pass a pickup without collecting it, and can stand on a descending floor. The
/// reference search models neither, so the solver may return `Solvability::Inconclusive`.
#[test]
fn solver_never_contradicts_exhaustive_search_on_timing_dependent_levels() {
    let counts = compare_solver_with_reference("....###1234ANNCOXTrR5H=");
    assert!(counts.solvable > 300 && counts.unsolvable > 400, "{counts:?}");
    assert!(counts.inconclusive < 200, "{counts:?}");
}

#[test]
fn bot_following_solver_objectives_wins_solvable_levels() {
    let level_texts = (0..).map(|seed| format_level(&generate_grid(seed, "....###134ACXTrRH=")));
    let nontrivial_texts = level_texts.filter(|text| {
        let level = read_level("a.txt", text.as_str()).unwrap();
        level.check_solvability() == Ok(Solvability::Solvable)
            && level.find_softlock().is_none()
            && level.find_route(level.start, &level.exits, default()).is_none()
    });
    let mut sim = create_game();
    for text in nontrivial_texts.take(25) {
        sim.start(create_file_launch(maze::MODE, Source::named("a.txt", text.as_str()))).unwrap();
        Bot::new(Style::Skilled, 0).play(&mut sim, 60 * 60);
        assert_eq!(sim.get_state()["outcome"], "won", "{text}");
    }
}

/// Runs `glyphdelve check` with `flags` on a file `a.txt` that contains `level_text`.
fn run_check_command(level_text: &str, flags: &str) -> ProcessOutput {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("a.txt", level_text)]);
    run_binary(&directory, &format!("check a.txt {flags}"), "")
}

/// Asserts that `check` exits with `expected_exit_code` for `level_text`, and that its standard
/// output or standard error contains `expected_text`.
#[track_caller]
fn assert_check_reports(level_text: &str, expected_exit_code: i32, expected_text: &str) {
    let ProcessOutput { exit_code, stdout, stderr } = run_check_command(level_text, "");
    let output = stdout + &stderr;
    assert_eq!(exit_code, expected_exit_code, "{output}");
    assert!(output.contains(expected_text), "expected {expected_text:?} in {output:?}");
}

#[test]
fn check_reports_route_through_mechanisms() {
    for grid in ["3@A.>\no", "@T###o.>"] {
        let report = run_check_command(&format!("{LEGEND}{grid}"), "--json").parse_json();
        assert_eq!(report["route"], 3.0, "{grid}");
    }
}

#[test]
fn check_fails_for_provably_unsolvable_level() {
    let output = run_check_command(&format!("{LEGEND}@A1>\n#o"), "");
    assert_eq!(output.exit_code, 1, "{}", output.stderr);
    assert!(output.stderr.contains("cannot be reached"), "{}", output.stderr);
}

#[test]
fn check_is_inconclusive_when_state_limit_is_exceeded() {
    // Fourteen switches each toggle one wall in front of the exit, which gives 16,384 states.
    let mut legend = String::new();
    let mut switches = String::new();
    let mut walls = String::new();
    for ((switch, wall), gap) in ('а'..).zip('α'..).zip('一'..).take(14) {
        legend += &format!("'{switch}' = {{ wall = 'stone', sends = '{switch}' }}\n");
        legend += &format!("'{wall}' = {{ wall = 'stone', on.'{switch}' = '{gap}' }}\n");
        legend += &format!("'{gap}'.on.'{switch}' = '{wall}'\n");
        switches.push(switch);
        walls.push(wall);
    }
    let text = format!("[legend]\n{legend}---\n{switches}\n@.............{walls}>");
    assert_check_reports(&text, 0, "solvability is unknown");
    assert_eq!(run_check_command(&text, "--json").parse_json()["proved"], false);
}

#[test]
fn check_reports_unmatched_signals() {
    let legend = "[legend]\n1.sends = 'brigde'\n2 = { wall = 'stone', on.bridge = '.' }";
    let expected = r#"signal "brigde" is never handled; signal "bridge" is never sent"#;
    for (grid, exit_code) in [("@1>2", 0), ("@12>", 1)] {
        assert_check_reports(&format!("{legend}\n---\n{grid}"), exit_code, expected);
    }
}

#[test]
fn check_reports_locked_door_before_teleporter() {
    assert_check_reports(
        "[legend]\nT.teleport = 'o'\no = {}\n---\n@R.T#o.>",
        1,
        "a.txt:5:2: the exit cannot be reached: this red door",
    );
}

#[test]
fn check_reports_unsolvable_difficulty() {
    assert_check_reports(
        "[legend]\n1 = { thing = 'red_key', difficulties = ['easy', 'normal'] }\n---\n@1R>",
        1,
        "reached on hard",
    );
}
