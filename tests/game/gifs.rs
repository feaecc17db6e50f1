//! Compares exported GIF frames with PNG screenshots of the same tick.

use std::{fs, io::BufReader, sync::LazyLock};

use tempfile::TempDir;

use crate::support::*;

const FRAMES_PER_SECOND: usize = 15;

/// The RGB pixels of a screen of 80x24 cells, in row-major order.
#[derive(Clone)]
struct RgbBitmap(Vec<[u8; 3]>);

impl RgbBitmap {
    /// Decodes the 640x384 PNG `file_name` in `directory`.
    fn from_png(directory: &TempDir, file_name: &str) -> Self {
        let file = BufReader::new(fs::File::open(directory.path().join(file_name)).unwrap());
        let mut pixels = vec![[0; 3]; 640 * 384];
        png::Decoder::new(file).read_info().unwrap().next_frame(pixels.as_flattened_mut()).unwrap();
        Self(pixels)
    }

    /// Returns the pixels of the cell at `column` and `row`, in row-major order. A cell's height is
    /// twice its width.
    fn read_cell_pixels(&self, column: usize, row: usize) -> Vec<[u8; 3]> {
        let width = (self.0.len() / (80 * 24 * 2)).isqrt();
        let lines = self.0.chunks(80 * width).skip(row * 2 * width).take(2 * width);
        lines.flat_map(|line| &line[column * width..][..width]).copied().collect()
    }

    /// Returns the largest RGB distance from any colour to the nearest colour in the same cell of
    /// `reference`. Skips the status bar in the last row, which has no key hints in an export.
    fn compute_max_colour_error(&self, reference: &Self) -> u32 {
        let compute_distance = |first: [u8; 3], second: [u8; 3]| {
            let deltas = (0..3).map(|index| u32::from(first[index].abs_diff(second[index])));
            deltas.map(|delta| delta.pow(2)).sum::<u32>().isqrt()
        };
        let compute_cell_error = |index: usize| {
            let [mut actual, mut expected] =
                [self, reference].map(|bitmap| bitmap.read_cell_pixels(index % 80, index / 80));
            actual.dedup();
            expected.dedup();
            let find_min_distance =
                |&colour| expected.iter().map(|&other| compute_distance(colour, other)).min();
            actual.iter().filter_map(find_min_distance).max()
        };
        (0..80 * 23).filter_map(compute_cell_error).max().unwrap()
    }
}

struct GifFrame {
    /// The frame composited over all earlier frames.
    bitmap: RgbBitmap,
    /// The number of pixels that this frame overwrites.
    opaque_pixel_count: usize,
}

fn decode_gif(directory: &TempDir, file_name: &str) -> Vec<GifFrame> {
    let file = fs::File::open(directory.path().join(file_name)).unwrap();
    let decoder = gif::Decoder::new(file).unwrap();
    let width = usize::from(decoder.width());
    let mut bitmap = RgbBitmap(vec![[0; 3]; width * usize::from(decoder.height())]);
    let composite_frame = |frame: gif::Frame| {
        assert_eq!(frame.left, 0);
        assert_eq!(usize::from(frame.width), width);
        let palette = frame.palette.as_ref().unwrap().as_chunks::<3>().0;
        let pixels = bitmap.0[usize::from(frame.top) * width..].iter_mut().zip(&*frame.buffer);
        let mut opaque_pixel_count = 0;
        for (pixel, &index) in pixels.filter(|(_, index)| Some(**index) != frame.transparent) {
            *pixel = palette[usize::from(index)];
            opaque_pixel_count += 1;
        }
        GifFrame { bitmap: bitmap.clone(), opaque_pixel_count }
    };
    decoder.into_iter().map(Result::unwrap).map(composite_frame).collect()
}

#[test]
fn delta_frames_of_fine_gif_composite_to_screenshot() {
    let directory = tempfile::tempdir().unwrap();
    run_binary(
        &directory,
        "sim runner --size 80x24 --script - --record a.replay --png a.png",
        "wait 4.5",
    );
    run_binary(&directory, "replay a.replay --gif a.gif --fine", "");
    let GifFrame { bitmap, opaque_pixel_count } = decode_gif(&directory, "a.gif").pop().unwrap();
    assert!(opaque_pixel_count < bitmap.0.len() * 2 / 3, "{opaque_pixel_count} opaque pixels");

    let screenshot = RgbBitmap::from_png(&directory, "a.png");
    // Skip the status bar in the last row, which has no key hints in an export.
    let channels =
        bitmap.0.as_flattened().iter().zip(screenshot.0.as_flattened()).take(640 * 368 * 3);
    let errors: Vec<u32> =
        channels.map(|(actual, &expected)| actual.abs_diff(expected).into()).collect();
    assert!(errors.iter().max() <= Some(&40));
    assert!(errors.iter().sum::<u32>() < 5 * errors.len() as u32);
}

/// Measurements of the GIF of a maze run in which the camera turns for 2 s and then stops.
struct GifMetrics {
    /// The maximum colour error at 1 s.
    turning_error: u32,
    /// The maximum colour error at 3 s.
    stationary_error: u32,
    /// The number of pixels overwritten in one second after the turn.
    stationary_pixel_count: usize,
    file_size: u64,
}

struct CameraTurnGifMetrics {
    default: GifMetrics,
    fine: GifMetrics,
}

/// Metrics of the default and `--fine` exports, computed once because exporting is slow.
static CAMERA_TURN_GIF_METRICS: LazyLock<CameraTurnGifMetrics> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let [turning, stationary] = ["hold Right 1", "hold Right 2\nwait 1"].map(|script| {
        let output = run_binary(&directory, "sim maze --size 80x24 --script - --png a.png", script);
        assert_eq!(output.exit_code, 0, "{}", output.stderr);
        RgbBitmap::from_png(&directory, "a.png")
    });
    run_binary(&directory, "sim maze --script - --record a.replay", "hold Right 2\nwait 1.4");
    let measure_export = |file_name: &str, flags: &str| {
        run_binary(&directory, &format!("replay a.replay --gif {file_name} {flags}"), "");
        let frames = decode_gif(&directory, file_name);
        let stationary_frames = &frames[33..33 + FRAMES_PER_SECOND];
        GifMetrics {
            turning_error: frames[FRAMES_PER_SECOND].bitmap.compute_max_colour_error(&turning),
            stationary_error: frames[3 * FRAMES_PER_SECOND]
                .bitmap
                .compute_max_colour_error(&stationary),
            stationary_pixel_count: stationary_frames
                .iter()
                .map(|frame| frame.opaque_pixel_count)
                .sum(),
            file_size: fs::metadata(directory.path().join(file_name)).unwrap().len(),
        }
    };
    CameraTurnGifMetrics {
        default: measure_export("default.gif", ""),
        fine: measure_export("fine.gif", "--fine"),
    }
});

#[test]
fn default_gif_reduces_colour_precision_only_while_turning() {
    let GifMetrics { turning_error, stationary_error, .. } = CAMERA_TURN_GIF_METRICS.default;
    assert!((32..=64).contains(&turning_error), "error {turning_error} while turning");
    assert!(stationary_error < 32, "error {stationary_error} while stationary");
}

#[test]
fn fine_gif_keeps_colour_precision_while_turning() {
    let error = CAMERA_TURN_GIF_METRICS.fine.turning_error;
    assert!(error <= 28, "error {error} while turning");
}

#[test]
fn torch_flicker_does_not_repaint_whole_gif_frame() {
    let pixel_count = CAMERA_TURN_GIF_METRICS.default.stationary_pixel_count;
    assert!(pixel_count < 480 * 288, "{pixel_count} pixels overwritten in one second");
}

#[test]
fn default_gif_is_less_than_half_the_size_of_fine_gif() {
    assert!(2 * CAMERA_TURN_GIF_METRICS.default.file_size < CAMERA_TURN_GIF_METRICS.fine.file_size);
}

#[test]
fn default_gif_draws_text_with_6x12_font() {
    const SIGN_TEXT: &str = "W walks";
    let directory = tempfile::tempdir().unwrap();
    let screen_text =
        run_binary(&directory, "sim maze --size 80x24 --script - --record a.replay", "wait 1")
            .stdout;
    run_binary(&directory, "replay a.replay --gif a.gif", "");
    let bitmap = &decode_gif(&directory, "a.gif")[5].bitmap;
    let (row, line) =
        screen_text.lines().enumerate().find(|(_, line)| line.contains(SIGN_TEXT)).unwrap();
    let first_column = line.split(SIGN_TEXT).next().unwrap().chars().count();
    let background = bitmap.read_cell_pixels(first_column + 1, row)[0];
    let mut font = spleen_font::PSF2Font::new(spleen_font::FONT_6X12).unwrap();
    for (column, letter) in (first_column..).zip(SIGN_TEXT.bytes()) {
        let actual: Vec<_> =
            bitmap.read_cell_pixels(column, row).iter().map(|&pixel| pixel != background).collect();
        let expected: Vec<_> = font.glyph_for_utf8(&[letter]).unwrap().flatten().collect();
        assert_eq!(actual, expected, "glyph {:?}", char::from(letter));
    }
}
