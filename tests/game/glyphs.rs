//! Tests `draw_glyphs` on synthetic pictures.

use std::collections::BTreeSet;

use glyphdelve::{
    canvas::{GlyphSet, PackedSample, ScreenCell, Style, draw_glyphs},
    prelude::*,
};

const YELLOW: Rgb = Rgb(0xff_ff00);
const BLUE: Rgb = Rgb(0xff);

/// Renders a screen of `screen_size` cells from the samples that `get_sample(x, y)` returns.
fn render_screen(
    screen_size: UVec2,
    style: Style,
    glyph_set: GlyphSet,
    get_sample: impl Fn(u32, u32) -> PackedSample,
) -> Screen {
    let mut picture = Picture::new(screen_size);
    let mut screen = Screen::new(screen_size);
    let height = picture.size().y;
    for (sample, index) in picture.samples_mut().iter_mut().zip(0..) {
        *sample = get_sample(index / height, index % height);
    }
    draw_glyphs(&picture, style, glyph_set, &mut screen);
    screen
}

/// Renders one `Surface::Figure` cell that is yellow in `octants` and blue elsewhere. Octants are
/// numbered from 1 in row-major order, as in Unicode.
fn render_mosaic(style: Style, glyph_set: GlyphSet, octants: &[u32]) -> ScreenCell {
    let get_sample =
        |x, y| if octants.contains(&(y * 2 + x + 1)) { YELLOW } else { BLUE }.on(Surface::Figure);
    render_screen(UVec2::ONE, style, glyph_set, get_sample).get(IVec2::ZERO).unwrap()
}

/// Returns the numbers of the octants whose bits are set in `mask`.
fn list_octants(mask: u32) -> Vec<u32> {
    (1..=8).filter(|octant| mask >> (octant - 1) & 1 == 1).collect()
}

#[test]
fn flat_wall_is_light_punctuation_on_dark_background_of_same_hue() {
    for colour in [0x50_2010, 0x20_6030, 0x90_5020, 0x50_60a0].map(Rgb) {
        let screen =
            render_screen(UVec2::ONE, Style::Ascii, default(), |_, _| colour.on(Surface::Wall));
        let cell = screen.get(IVec2::ZERO).unwrap();
        assert!(cell.glyph.is_ascii_punctuation(), "{cell:?}");
        assert!(cell.background.luma() < colour.luma(), "{cell:?}");
        assert!(cell.foreground.luma() > colour.luma(), "{cell:?}");
        for actual in [cell.foreground, cell.background] {
            assert!(actual.to_vec().angle_between(colour.to_vec()) < 0.2, "{cell:?}");
        }
    }
}

#[test]
fn edge_glyphs_follow_edge_direction() {
    // `degrees` is anticlockwise from horizontal. Samples are square, so it needs no correction.
    for (degrees, expected_glyphs) in
        [(0.0, "-_"), (15.0, "'-._"), (60.0, "/"), (90.0, "|"), (120.0, "\\")]
    {
        for offset in 0..4 {
            let direction = Vec2::from_angle(f32::to_radians(degrees));
            let screen = render_screen(UVec2::new(24, 12), Style::Ascii, default(), |x, y| {
                let point =
                    Vec2::new(x as f32 - 23.5 - offset as f32, 23.5 + offset as f32 - y as f32);
                let is_above = direction.perp_dot(point) > 0.0;
                if is_above {
                    Rgb(0x80_a0e0).on(Surface::Sky)
                } else {
                    Rgb(0x20_3020).on(Surface::Backdrop)
                }
            });
            let text = screen.text();
            let glyph_count = text.chars().filter(|glyph| !glyph.is_whitespace()).count();
            let match_count = text.chars().filter(|&glyph| expected_glyphs.contains(glyph)).count();
            // The line is one glyph thick, and crosses 24 columns or 12 rows.
            let edge_length = if degrees < 45.0 { 24 } else { 12 };
            assert!(match_count >= edge_length - 2, "{degrees}°\n{text}");
            assert!(glyph_count <= edge_length * 3 / 2, "{degrees}°\n{text}");
        }
    }
}

#[test]
fn octant_glyphs_match_unicode_names() {
    // From UnicodeData.txt of Unicode 16: BLOCK OCTANT-3, and so on.
    let cases: [(&[u32], char); 4] = [
        (&[3], '\u{1cd00}'),
        (&[1, 2, 4, 5, 6], '\u{1cd32}'),
        (&[1, 3, 5, 7], '▌'),
        (&[2, 3, 4, 5, 6, 7, 8], '\u{1cde5}'),
    ];
    for style in [Style::Ascii, Style::Blocks] {
        for (octants, glyph) in cases {
            let complement: Vec<u32> = (1..=8).filter(|octant| !octants.contains(octant)).collect();
            let cell = render_mosaic(style, GlyphSet::Octants, octants);
            let inverse_cell = render_mosaic(style, GlyphSet::Octants, &complement);
            assert!(
                cell == ScreenCell { glyph, foreground: YELLOW, background: BLUE }
                    || inverse_cell == ScreenCell { glyph, foreground: BLUE, background: YELLOW },
                "octants {octants:?}: {cell:?}, inverse {inverse_cell:?}"
            );
        }
    }
}

#[test]
fn every_two_colour_pattern_maps_to_distinct_cell() {
    let cells = (1..255).map(|mask| {
        let cell = render_mosaic(Style::Blocks, GlyphSet::Octants, &list_octants(mask));
        assert_eq!(cell.foreground.0 ^ cell.background.0, 0xff_ffff, "{cell:?}");
        (cell.glyph, cell.foreground.0)
    });
    assert_eq!(cells.collect::<BTreeSet<_>>().len(), 254);
}

#[test]
fn quadrant_and_half_glyphs_match_their_patterns() {
    let cases: [(GlyphSet, &[u32], char, char); 3] = [
        (GlyphSet::Quadrants, &[1, 3], '▘', '▟'),
        (GlyphSet::Quadrants, &[2, 4, 5, 7], '▞', '▚'),
        (GlyphSet::Halves, &[1, 2, 3, 4], '▀', '▄'),
    ];
    for (glyph_set, octants, glyph, inverse_glyph) in cases {
        let cell = render_mosaic(Style::Ascii, glyph_set, octants);
        assert!(
            cell == ScreenCell { glyph, foreground: YELLOW, background: BLUE }
                || cell
                    == ScreenCell { glyph: inverse_glyph, foreground: BLUE, background: YELLOW },
            "octants {octants:?}: {cell:?}"
        );
    }
}

#[test]
fn mosaics_use_only_glyphs_of_selected_set() {
    for (glyph_set, allowed_glyphs) in
        [(GlyphSet::Halves, " ▀▄█"), (GlyphSet::Quadrants, " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█")]
    {
        for mask in 0..256 {
            for style in [Style::Ascii, Style::Blocks, Style::Mono] {
                let glyph = render_mosaic(style, glyph_set, &list_octants(mask)).glyph;
                assert!(allowed_glyphs.contains(glyph), "mask {mask} in {style:?}: {glyph}");
            }
        }
    }
}

/// Creates a picture of 3x1 cells with the glyphs `letters`, each as (x in samples, glyph, depth).
fn create_picture_with_glyphs(letters: &[(f32, char, f32)]) -> Picture {
    let mut picture = Picture::new(UVec2::new(3, 1));
    for &(x, glyph, depth) in letters {
        picture.put_letter(Vec2::new(x, 1.0), glyph, YELLOW, depth);
    }
    picture
}

fn render_text(picture: &Picture) -> String {
    let mut screen = Screen::new(UVec2::new(3, 1));
    draw_glyphs(picture, Style::Ascii, default(), &mut screen);
    screen.text().trim_end().to_owned()
}

#[test]
fn nearer_glyph_occludes_farther_glyph() {
    let picture = create_picture_with_glyphs(&[(0.0, 'a', 1.0), (1.0, 'b', 2.0)]);
    assert_eq!(render_text(&picture), "a");
}

#[test]
fn fill_erases_only_glyphs_in_its_rectangle() {
    let mut picture =
        create_picture_with_glyphs(&[(0.0, 'a', 1.0), (2.0, 'b', 1.0), (4.0, 'c', 1.0)]);
    picture.fill(Rect::new(2.0, 0.0, 4.0, 4.0), BLUE.on(Surface::Sky));
    assert_eq!(render_text(&picture), "a c");
}

#[test]
fn control_character_is_drawn_as_question_mark() {
    assert_eq!(render_text(&create_picture_with_glyphs(&[(4.0, '\x1b', 1.0)])), "  ?");
}

#[test]
fn out_of_bounds_glyph_is_ignored() {
    let picture = create_picture_with_glyphs(&[(0.0, 'a', 1.0), (-1.0, 'b', 0.5)]);
    assert_eq!(render_text(&picture), "a");
}

#[test]
fn cell_is_independent_of_its_row_index() {
    let get_sample = |x: u32, y: u32| {
        let surfaces =
            [Surface::Wall, Surface::Ground, Surface::Wall, Surface::Figure, Surface::Sky];
        let patch_index = x / 5 + (x + y) / 7;
        Rgb((patch_index * 0x37_59a3) & 0xff_ffff).on(surfaces[patch_index as usize % 5])
    };
    for style in [Style::Ascii, Style::Blocks, Style::Mono] {
        let full_screen = render_screen(UVec2::new(9, 40), style, GlyphSet::Octants, get_sample);
        for (first_row, row_count) in [(1, 2), (3, 16), (5, 17), (2, 33)] {
            let cropped_screen =
                render_screen(UVec2::new(9, row_count), style, GlyphSet::Octants, |x, y| {
                    get_sample(x, y + 4 * first_row)
                });
            // Skip the last row, because edge detection has no samples below it.
            let compared_count = row_count as usize - 1;
            let expected = full_screen.rows().skip(first_row as usize).take(compared_count);
            assert!(
                cropped_screen.rows().take(compared_count).eq(expected),
                "{style:?} from row {first_row}"
            );
        }
    }
}
