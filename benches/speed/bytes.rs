//! Compares the terminal output size per frame with that of ratatui's diff of the same frames.

use glyphdelve::{
    canvas::{ColourDepth, Style},
    engine::{Input, TICK_DURATION},
    frontend::AnsiEncoder,
    prelude::*,
    storage::Source,
};
use ratatui::{
    backend::{Backend, CrosstermBackend},
    buffer::Buffer,
    style::Color,
};

use crate::{SCREEN_SIZE, start_sim, timing::measure_seconds};

const FRAME_COUNT: usize = 120;

pub fn run_benchmarks(_: &[Source]) {
    ratatui::crossterm::style::force_color_output(true);
    let scenarios = [
        ("maze, turning", maze::MODE, Key::Right),
        ("maze, walking", maze::MODE, Key::W),
        ("runner", runner::MODE, Key::X),
        ("builder, turning", builder::MODE, Key::Right),
    ];
    for screen_size in [UVec2::new(120, 40), SCREEN_SIZE] {
        for (label, mode, held_key) in scenarios {
            compare_encoders(label, mode, held_key, screen_size);
        }
    }
}

fn compare_encoders(label: &str, mode: ModeId, held_key: Key, screen_size: UVec2) {
    let mut sim = start_sim(mode, None, screen_size);
    let mut encoder = AnsiEncoder::new(ColourDepth::True);
    let mut output = String::new();
    let mut previous_buffer = to_ratatui_buffer(sim.screen());
    encoder.encode_screen(sim.screen(), Style::Ascii, true, &mut output);
    sim.send(Input::Press(held_key));
    let mut byte_count = 0;
    let mut ratatui_output = Vec::new();
    let mut encode_seconds = 0.0;
    for _ in 0..FRAME_COUNT {
        sim.run_frame(TICK_DURATION);
        let screen = sim.app.world().resource::<Screen>();
        output.clear();
        encode_seconds +=
            measure_seconds(|| encoder.encode_screen(screen, Style::Ascii, false, &mut output));
        byte_count += output.len();
        let buffer = to_ratatui_buffer(screen);
        let changed_cells = previous_buffer.diff(&buffer).into_iter();
        CrosstermBackend::new(&mut ratatui_output).draw(changed_cells).unwrap();
        previous_buffer = buffer;
    }
    println!(
        "  {label:16} {}x{}  ratatui {:6} bytes/frame, Glyphdelve {:6} in {:.2} ms   {:.2}",
        screen_size.x,
        screen_size.y,
        ratatui_output.len() / FRAME_COUNT,
        byte_count / FRAME_COUNT,
        encode_seconds * 1e3 / FRAME_COUNT as f64,
        byte_count as f64 / ratatui_output.len() as f64
    );
}

fn to_ratatui_buffer(screen: &Screen) -> Buffer {
    let area = ratatui::layout::Rect::new(0, 0, screen.size().x as u16, screen.size().y as u16);
    let mut buffer = Buffer::empty(area);
    for (destination, source) in buffer.content.iter_mut().zip(screen.rows().flatten()) {
        destination
            .set_char(source.glyph)
            .set_fg(Color::from_u32(source.foreground.0))
            .set_bg(Color::from_u32(source.background.0));
    }
    buffer
}
