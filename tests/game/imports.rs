//! Importing mazes in the text and image formats of other programs.

use std::fs;

use glyphdelve::{prelude::*, storage::Source};
use proptest::prelude::*;

use crate::support::*;

/// The rows of a maze, with `#` for wall and `.` for floor. Rooms are at odd coordinates, and the
/// first and last rows each have one opening.
type MazeGrid = Vec<Vec<char>>;

/// A cub3D map with a red floor, whose player starts in cell 3,2 facing west.
const CUB3D_MAP: &str = "F 200,0,0\nC 0,0,200\n\n  111\n11101\n100W1\n11111\n";
/// An imported maze whose start is east of its goal.
const START_GOAL_MAZE: &str = "#########\n#...G..S#\n#######.#\n#########";

/// Generates a binary tree maze: each room opens to the east or to the south, so all rooms are
/// connected.
fn arbitrary_grid() -> impl Strategy<Value = MazeGrid> {
    (2..9_usize, 2..7_usize, proptest::collection::vec(any::<bool>(), 64)).prop_map(
        |(column_count, row_count, random_bits)| {
            let mut grid = vec![vec!['#'; 2 * column_count + 1]; 2 * row_count + 1];
            for (x, y) in (0..column_count).flat_map(|x| (0..row_count).map(move |y| (x, y))) {
                let opens_south =
                    x == column_count - 1 || (y < row_count - 1 && random_bits[y * 8 + x]);
                grid[2 * y + 1][2 * x + 1] = '.';
                grid[2 * y + 1 + usize::from(opens_south)][2 * x + 1 + usize::from(!opens_south)] =
                    '.';
            }
            grid[0][1] = '.';
            grid
        },
    )
}

/// Returns one line for each row of `grid`, formatted by `format_row(y, cells)`.
fn format_rows(grid: &MazeGrid, format_row: impl Fn(usize, &[char]) -> String) -> String {
    grid.iter().enumerate().map(|(y, cells)| format_row(y, cells) + "\n").collect()
}

/// Formats `grid` with `separator` between cells. The openings in the first and last rows become
/// `start` and `goal`, and the other cells `wall` or `floor`.
fn format_symbols(
    grid: &MazeGrid,
    [wall, floor, start, goal]: [&str; 4],
    separator: &str,
) -> String {
    format_rows(grid, |y, cells| {
        let to_symbol = |&cell| match cell {
            '#' => wall,
            _ if y == 0 => start,
            _ if y == grid.len() - 1 => goal,
            _ => floor,
        };
        cells.iter().map(to_symbol).collect::<Vec<_>>().join(separator)
    })
}

/// Formats `grid` as a micromouse maze, with `post` at wall junctions and rooms that are
/// `room_width` characters wide.
fn format_micromouse(grid: &MazeGrid, post: char, room_width: usize) -> String {
    format_rows(grid, |y, cells| {
        let format_cell = |(x, &cell): (usize, &char)| match (x % 2, y % 2, cell) {
            (0, 0, _) => post.to_string(),
            (0, _, '#') => "|".to_owned(),
            (0, ..) => " ".to_owned(),
            (_, _, '#') => "-".repeat(room_width),
            _ => " ".repeat(room_width),
        };
        cells.iter().enumerate().map(format_cell).collect()
    })
}

/// Renders `grid` as a PNG. `cell_widths` are the wall and room widths, and `margin` is the width
/// of the white border, all in pixels.
fn render_png(grid: &MazeGrid, cell_widths: [usize; 2], margin: usize) -> Vec<u8> {
    let map_pixels_to_cells = |cell_count: usize| {
        let indices = (0..cell_count).flat_map(|index| vec![Some(index); cell_widths[index % 2]]);
        [vec![None; margin], indices.collect(), vec![None; margin]].concat()
    };
    let columns = map_pixels_to_cells(grid[0].len());
    let rows = map_pixels_to_cells(grid.len());
    let get_colour = |x: Option<usize>, y: Option<usize>| {
        if x.zip(y).is_some_and(|(x, y)| grid[y][x] == '#') { [10, 20, 90] } else { [250; 3] }
    };
    let pixels: Vec<u8> =
        rows.iter().flat_map(|&y| columns.iter().flat_map(move |&x| get_colour(x, y))).collect();
    encode_png(&pixels, columns.len())
}

/// Encodes the RGB `pixels` of an image that is `width` pixels wide.
fn encode_png(pixels: &[u8], width: usize) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, (pixels.len() / width / 3) as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    file
}

/// Returns the file name and text of `grid` in each text format.
fn encode_text_formats(grid: &MazeGrid, room_width: usize) -> Vec<(&'static str, String)> {
    let format_digits = |separator| format_symbols(grid, ["1", "0", "0", "0"], separator);
    let format_array_rows = |open, close| -> String {
        format_digits(", ").lines().map(|row| format!("  {open}{row}{close},\n")).collect()
    };
    let texts = [
        format_symbols(grid, ["#", ".", "S", "E"], ""),
        format_symbols(grid, ["#", ".", "S", "G"], " "),
        format_symbols(grid, ["#", " ", "A", "B"], ""),
        format_symbols(grid, ["#", ".", ".", "."], ""),
        format_symbols(grid, ["█", " ", " ", " "], "").replace('\n', "\n\n"),
        format!("{}\n{}", grid.len(), format_symbols(grid, ["#", "*", "S", "G"], "")),
        format_symbols(grid, ["*", "0", "0", "0"], ""),
        format_symbols(grid, ["1", ".", ".", "."], ""),
        format_digits(""),
        format!("{} {}\n{}", grid[0].len(), grid.len(), format_digits(" ")),
        format!("int map[9][9] = {{\n{}}};\n", format_array_rows('{', '}')),
        format!("[{}]", format_array_rows('[', ']').replace('\n', "")),
        format_micromouse(grid, '+', room_width),
        format_micromouse(grid, 'o', 3),
    ];
    let cub3d_map = format!(
        "C 1,2,3\nEA ./e.xpm\n\nF 4, 5, 6\nNO ./n.xpm\n{}",
        format_symbols(grid, ["1", "0", "S", "0"], "")
    );
    texts.map(|text| ("a.txt", text)).into_iter().chain([("a.cub", cub3d_map)]).collect()
}

/// Returns the file name and bytes of `grid` in each format. Each text format also appears with
/// CRLF line endings, a byte order mark, no final newline and surrounding blank lines.
fn encode_all_formats(grid: &MazeGrid, room_width: usize) -> Vec<(&'static str, Vec<u8>)> {
    let create_variants = |(file_name, text): (&'static str, String)| {
        let variants = [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.trim_end_matches('\n').to_owned(),
            format!("\n{text}\n \n"),
            text,
        ];
        variants.map(|text| (file_name, text.into_bytes()))
    };
    let images = [([1, 1], 0), ([room_width; 2], 3), ([2, 9], 1)]
        .map(|(cell_widths, margin)| ("a.PNG", render_png(grid, cell_widths, margin)));
    let text_files = encode_text_formats(grid, room_width).into_iter().flat_map(create_variants);
    text_files.chain(images).collect()
}

fn extract_grid(level: &Level) -> MazeGrid {
    let extract_row = |y| {
        (0..level.size().x)
            .map(|x| if level.tile(IVec2::new(x, y)).solid { '#' } else { '.' })
            .collect()
    };
    (0..level.size().y).map(extract_row).collect()
}

fn get_parse_warning(text: &str) -> Option<String> {
    read_level("a.txt", text).unwrap().parse_warning
}

proptest! {
    #![proptest_config(create_proptest_config(12))]

    #[test]
    fn maze_round_trips_through_every_format(grid in arbitrary_grid(), room_width in 1..6_usize) {
        let exit = IVec2::new(grid[0].len() as i32 - 2, grid.len() as i32 - 1);
        for (file_name, bytes) in encode_all_formats(&grid, room_width) {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let level = read_level(file_name, bytes)
                .map_err(|error| TestCaseError::fail(format!("{error}\n{text}")))?;
            let expected_exits = if file_name == "a.cub" { vec![] } else { vec![exit] };
            prop_assert_eq!(
                (extract_grid(&level), level.start, level.exits, level.heading),
                (grid.clone(), IVec2::X, expected_exits, 90.0),
                "{}",
                text
            );
        }
    }

    #[test]
    fn mutated_maze_yields_valid_start_or_file_error(
        grid in arbitrary_grid(),
        mutations in proptest::collection::vec((any::<usize>(), any::<usize>()), 1..5),
    ) {
        let alphabet = b"#.SG01{},+-|o \n\t\xc3\0NF9";
        for (file_name, mut bytes) in encode_all_formats(&grid, 2) {
            for &(byte_index, alphabet_index) in &mutations {
                let byte_index = byte_index % bytes.len();
                bytes[byte_index] = alphabet[alphabet_index % alphabet.len()];
            }
            match read_level(file_name, bytes) {
                Ok(level) => prop_assert!(!level.tile(level.start).solid),
                Err(error) => prop_assert!(error.to_string().starts_with(file_name), "{}", error),
            }
        }
    }
}

#[test]
fn imported_s_and_g_are_endpoints() {
    let mut sim = start_maze(START_GOAL_MAZE);
    assert_eq!(sim.get_state()["enemies"], json!([]));
    assert_eq!(sim.play_script("hold W 1.5").get_state()["outcome"], "won");
}

#[test]
fn imported_start_faces_route() {
    assert_eq!(start_maze(START_GOAL_MAZE).get_state_number("heading"), 180.0);
}

#[test]
fn g_is_golem_in_native_level() {
    for level in ["---\n#S...G#", "#S.@.G#"] {
        assert_eq!(start_maze(level).get_state()["enemies"][0]["kind"], "golem");
    }
}

#[test]
fn ambiguous_duplicate_start_is_rejected() {
    let error = read_level("a.txt", "#S..#\n#S.G#").unwrap_err().to_string();
    assert!(error.starts_with("a.txt:2:2: ambiguous format"), "{error}");
}

#[test]
fn ambiguous_symbol_warning_names_interpretation() {
    assert!(get_parse_warning("#...G#").unwrap().contains("parsed as a golem, not as a goal"));
    assert!(get_parse_warning("#S.$.G#").unwrap().contains("parsed as a secret wall"));
}

#[test]
fn unambiguous_level_has_no_warning() {
    for text in ["#S..G#", "#@..G#", "#.g.#"] {
        assert_eq!(get_parse_warning(text), None, "{text}");
    }
}

#[test]
fn ambiguity_warning_is_reported_at_run_start() {
    let mut sim = create_game();
    let launch = create_file_launch(maze::MODE, Source::named("test.txt", "#...G#"));
    record_notices(&mut sim).start(launch).unwrap();
    assert_last_notice(&mut sim, "ambiguous format");
}

#[test]
fn trailing_spaces_are_floor_only_if_floor_symbol_is_space() {
    for text in ["#####\nA    \n#####", "#####\nA\n#####"] {
        assert_eq!(read_level("a.txt", text).unwrap().exits, [IVec2::new(4, 1)]);
    }
    assert!(read_level("a.txt", "#####\nS.E  \n#####").unwrap().tile(IVec2::new(3, 1)).solid);
}

fn start_cub3d_map() -> Sim {
    let mut sim = create_game();
    sim.start(create_file_launch(maze::MODE, Source::named("a.cub", CUB3D_MAP))).unwrap();
    sim
}

#[test]
fn cub3d_map_sets_start_pose() {
    let mut sim = start_cub3d_map();
    assert_eq!(["x", "y", "heading"].map(|field| sim.get_state_number(field)), [3.5, 2.5, 180.0]);
}

#[test]
fn cub3d_map_sets_floor_colour() {
    let mut sim = start_cub3d_map();
    sim.play_script("mouse 0 400\nwait 0.1").screen();
    let picture = sim.app.world().resource::<Picture>();
    let [red, green, blue] =
        picture.get(picture.size() * UVec2::new(2, 3) / 4).unwrap().0.colour().channels();
    assert!(red > 100 && green < 30 && blue < 30, "colour is {red},{green},{blue}");
}

#[test]
fn converted_cub3d_map_renders_identically() {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("a.cub", CUB3D_MAP)]);
    assert_eq!(run_binary(&directory, "convert a.cub a.txt", "").exit_code, 0);
    let [original, converted] = ["a.cub", "a.txt"].map(|file_name| {
        run_binary(&directory, &format!("sim maze {file_name} --print ansi"), "").stdout
    });
    assert_eq!(original, converted);
}

#[test]
fn scaled_png_with_caption_is_imported() {
    // The first row is a caption. `g` and `r` are the green start and the red exit markers.
    let rows = ["#.#....", ".......", "#######", "#g#..r#", "#.#.###", "#...#.#", "#######"];
    // Each cell is 7.3 pixels wide.
    let get_colour = |x: usize, y: usize| match rows[y * 10 / 73].as_bytes()[x * 10 / 73] {
        b'#' => [0; 3],
        b'g' => [0, 128, 0],
        b'r' => [255, 0, 0],
        _ => [255; 3],
    };
    let pixels: Vec<u8> =
        (0..51 * 51).flat_map(|index| get_colour(index % 51, index / 51)).collect();
    let level = read_level("a.png", encode_png(&pixels, 51)).unwrap();
    assert_eq!(level.size(), IVec2::new(7, 5));
    assert_eq!(level.start, IVec2::ONE);
    assert_eq!(level.exits, [IVec2::new(5, 1)]);
    assert_eq!(level.find_shortest_exit_route().unwrap().length, 8.0);
}

#[test]
fn invalid_maze_is_rejected_with_cause() {
    for (file_name, text, expected) in [
        ("a.cub", "F 300,0,0\n111", "a.cub:1:1: invalid colour"),
        ("a.cub", "111\n1x1", "a.cub:2:2: 'x' is not a cell"),
        ("a.cub", "1N1\n1S1", "a.cub:2:2: duplicate start"),
        ("a.txt", "+--+\n| ?|\n+--+", "a.txt:2:3: unexpected character '?'"),
        ("a.txt", "1,1\n1,q", "a.txt:2:3: invalid cell 'q': expected a number"),
        ("a.txt", &"10".repeat(2049), "a.txt:1:1: larger than the limit"),
        ("a.txt", "%%%\n%P%", "a.txt:2:2: unknown character 'P': a maze has only"),
        ("a.png", "10", "a.png: not a readable PNG"),
    ] {
        let error = read_level(file_name, text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn png_in_mazes_directory_is_level_instead_of_art() {
    let home = tempfile::tempdir().unwrap();
    let grid: MazeGrid = ["#.###", "#...#", "###.#"].map(|row| row.chars().collect()).into();
    fs::create_dir(home.path().join("mazes")).unwrap();
    fs::write(home.path().join("mazes/mine.png"), render_png(&grid, [4; 2], 0)).unwrap();
    let mut sim = create_game_with_home(&home);
    assert_eq!(sim.activate_row("Maze").activate_row("mine.png").get_state_number("x"), 1.5);
    assert!(!sim.app.world().resource::<Gallery>().contains_art("mine"));
}
