//! Exports a replay as an animated GIF.
//!
//! Each frame contains only the changed pixels and the smallest sufficient palette. LZW compresses
//! pixels in row-major order, and each colour transition within a row increases the output size, so
//! every encoding stage minimises the number of transitions.

mod frame_encoder;
mod palette;
mod quantiser;
mod scanlines;

use std::{
    io::{self, Write},
    ops::Range,
};

use bevy::math::UVec2;

use self::frame_encoder::GifFrameEncoder;
use super::replay_frames::render_replay_frames;
use crate::{
    canvas::{Screen, font::FontFace},
    engine::TICKS_PER_SECOND,
    frontend::Sim,
    storage::FileSignature,
};

/// Identifies the GIF files that [`write_gif`] produces.
pub(crate) const GIF_SIGNATURE: FileSignature =
    FileSignature { name: "a GIF", matches_prefix: infer::image::is_gif };

const LAST_FRAME_DELAY_CENTISECONDS: u16 = 150;

/// Trade-off between image quality and file size for GIF export.
#[derive(Clone, Copy)]
pub(crate) enum GifQuality {
    /// 6x12 pixels per cell, with coarser colour quantisation while most of the screen is moving.
    Small,
    /// 8x16 pixels per cell, with near-exact colours in every frame.
    Fine,
}

impl GifQuality {
    fn font_face(self) -> FontFace {
        match self {
            Self::Small => FontFace::Small,
            Self::Fine => FontFace::Large,
        }
    }

    /// Returns the size in pixels of a GIF of `screen`.
    fn compute_image_size(self, screen: &Screen) -> UVec2 {
        screen.size().as_uvec2() * self.font_face().glyph_size()
    }
}

/// Writes `tick_range` of the replay started in `sim` to `writer` as a looping GIF.
///
/// `fps` is capped at half the tick rate. `report_progress` receives the current tick after each
/// frame.
///
/// # Errors
///
/// Returns any error from the GIF encoder or from `writer`.
pub(crate) fn write_gif(
    sim: &mut Sim,
    tick_range: Range<u32>,
    fps: u32,
    quality: GifQuality,
    writer: &mut dyn Write,
    report_progress: impl FnMut(u32),
) -> io::Result<()> {
    let size = quality.compute_image_size(sim.screen()).as_u16vec2();
    let mut encoder = gif::Encoder::new(writer, size.x, size.y, &[]).map_err(io::Error::other)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
    // Buffer one frame with its timestamp, since its delay depends on the next frame's timestamp.
    let mut pending_frame: Option<(gif::Frame, u64)> = None;
    let mut frame_encoder = GifFrameEncoder::new(quality);
    // Viewers lengthen any frame delay below 20 ms, and one tick is shorter than that.
    let fps = fps.min(TICKS_PER_SECOND / 2);
    render_replay_frames(sim, tick_range, fps, report_progress, |screen, seconds, is_last| {
        let centiseconds = (seconds * 100.0).round() as u64;
        if let Some((frame, start_centiseconds)) = pending_frame.take() {
            let delay = (centiseconds - start_centiseconds).max(2) as u16;
            encoder.write_frame(&gif::Frame { delay, ..frame }).map_err(io::Error::other)?;
        }
        let frame = gif::Frame {
            delay: LAST_FRAME_DELAY_CENTISECONDS,
            ..frame_encoder.encode_frame(screen, is_last)
        };
        match is_last {
            true => encoder.write_frame(&frame).map_err(io::Error::other)?,
            false => pending_frame = Some((frame, centiseconds)),
        }
        Ok(())
    })
}
