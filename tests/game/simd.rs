//! Compares the output of the widest available SIMD instruction set with the baseline.

use clap::ValueEnum;
use glyphdelve::{
    canvas::{PackedSample, Style, run_with_baseline_simd},
    engine::{Settings, standard::STYLE},
    prelude::*,
};

use crate::support::*;

/// Draws the current frame in `style`. Setting the style also forces the redraw.
fn draw_frame(sim: &mut Sim, style: Style) -> (Screen, Vec<PackedSample>) {
    sim.app.world_mut().resource_mut::<Settings>().set(STYLE, style as i32);
    let screen = sim.screen().clone();
    (screen, sim.app.world_mut().resource_mut::<Picture>().samples_mut().to_vec())
}

#[test]
fn widest_instruction_set_matches_baseline_exactly() {
    for (mode, level) in [("maze", "1-the-gate"), ("runner", "course"), ("builder", "terrain")] {
        let mut sim = create_game();
        sim.play_level(mode, level).unwrap();
        // An odd size leaves a partial vector at the end of each column.
        sim.resize([83, 27]);
        for &style in Style::value_variants().iter().cycle().take(12) {
            sim.play_script("hold W+Right 0.3");
            let widest = draw_frame(&mut sim, style);
            let baseline = run_with_baseline_simd(|| draw_frame(&mut sim, style));
            assert!(widest == baseline, "{mode} in {style:?}");
        }
    }
}
