//! Assigns palette indices to a row of cells by rate-distortion optimisation.
//!
//! The cost of each assignment is its colour error plus its estimated encoded size, and the Viterbi
//! algorithm finds the minimum-cost path along the row. The weight of size increases with motion,
//! so colours are coarse during a camera turn, when errors are least visible, and accurate once the
//! scene is static.

use bevy::math::FloatExt;
use macro_rules_attribute::apply;

use super::palette::{MAX_COLOUR_ERROR, TRANSPARENT_INDEX, WeightedColour};
use crate::canvas::{
    Rgb,
    lanes::{MAX_LANE_COUNT, vectorised},
};

/// Fractions of changed glyphs per frame at which quantisation starts to coarsen and reaches its
/// coarsest. The runner's scrolling stays below the first, and a turn in the maze reaches the
/// second.
const MOTION_THRESHOLDS: [f32; 2] = [0.33, 0.48];
/// Limits the RGB distance to 64 at the coarsest quantisation, if the palette has such a colour.
const MAX_DISTANCE_SQUARED: u32 = 64 * 64;
/// Additional weight of chroma error, which is more visible than brightness error.
const CHROMA_WEIGHT: u32 = 3;
/// Exceeds the cost of any assignment that is within tolerance.
const OUT_OF_TOLERANCE_COST: u32 = 1 << 20;
/// Approximate number of preceding rows whose colours are still in the LZW dictionary.
const DICTIONARY_ROW_COUNT: u32 = 3;

/// Penalties for encoded size, in units of weighted colour error.
#[derive(Clone, Copy)]
pub(super) struct QuantisationCosts {
    /// Cost of a colour that differs from the cell to the left.
    transition: u32,
    /// Additional transition cost of a colour unused in the last [`DICTIONARY_ROW_COUNT`] rows.
    new_colour: u32,
    /// Cost of a colour that differs from the same cell in the previous frame.
    repaint: u32,
    /// Maximum weighted squared error for a non-static cell.
    tolerance: u32,
}

impl QuantisationCosts {
    /// Returns the costs for a frame in which `motion_fraction` of the glyphs, from 0 to 1,
    /// changed.
    pub fn from_motion_fraction(motion_fraction: f32) -> Self {
        let [min_motion, max_motion] = MOTION_THRESHOLDS;
        let coarseness = f32::inverse_lerp(min_motion, max_motion, motion_fraction).clamp(0.0, 1.0);
        let lerp_cost = |static_cost: u32, moving_cost: u32| {
            static_cost + ((moving_cost - static_cost) as f32 * coarseness) as u32
        };
        Self {
            transition: lerp_cost(1000, 48_000),
            new_colour: lerp_cost(1000, 140_000),
            repaint: lerp_cost(2000, 32_000),
            tolerance: lerp_cost(
                MAX_COLOUR_ERROR,
                MAX_DISTANCE_SQUARED * WeightedColour::FULL_WEIGHT,
            ),
        }
    }
}

/// Quantiser input for the foreground or background of one cell.
#[derive(Clone, Copy)]
pub(super) struct ColourSample {
    pub target: WeightedColour,
    /// The quantised colour in the previous frame.
    pub previous_colour: Option<Rgb>,
    /// Whether the cell was unchanged in recent frames. Errors are conspicuous in static regions
    /// such as the HUD, so these cells use the strictest tolerance regardless of motion.
    pub is_static: bool,
}

/// Quantises one layer (foreground or background) of a frame, one row at a time.
pub(super) struct RowQuantiser<'a> {
    palette: &'a [Rgb],
    costs: QuantisationCosts,
    /// Number of rows since each palette index was last used.
    colour_ages: [u32; 256],
}

/// For each palette index, the minimum-cost path through the row so far that ends in that index.
struct ViterbiState {
    colours: [Rgb; 256],
    /// Cost of a transition to this index.
    transition_costs: [u32; 256],
    /// Path cost relative to the cheapest path.
    path_costs: [u32; 256],
    /// Column of the path's most recent colour transition.
    run_starts: [u32; 256],
}

impl<'a> RowQuantiser<'a> {
    pub fn new(palette: &'a [Rgb], costs: QuantisationCosts) -> Self {
        Self { palette, costs, colour_ages: [DICTIONARY_ROW_COUNT; _] }
    }

    /// Returns a palette index for each of the `samples` in one row.
    pub fn quantise_row(&mut self, samples: impl Iterator<Item = ColourSample>) -> Vec<u8> {
        let mut state = self.create_initial_state();
        let path_count = self.palette.len().next_multiple_of(MAX_LANE_COUNT);
        // For each column, the palette index and start column of the cheapest path's last run.
        let mut backpointers = Vec::new();
        for (column, sample) in (0..).zip(samples) {
            let index = extend_paths(&mut state, path_count, column, sample, self.costs);
            backpointers.push((index, state.run_starts[usize::from(index)] as usize));
        }
        self.colour_ages.iter_mut().for_each(|age| *age += 1);
        let mut indices = vec![TRANSPARENT_INDEX; backpointers.len()];
        let mut run_end = backpointers.len();
        while let Some(&(index, run_start)) = backpointers[..run_end].last() {
            indices[run_start..run_end].fill(index);
            self.colour_ages[usize::from(index)] = 0;
            run_end = run_start;
        }
        indices
    }

    /// Returns the state before the first column. The transparent index and the indices beyond the
    /// palette are unreachable.
    fn create_initial_state(&self) -> ViterbiState {
        const UNREACHABLE_COST: u32 = 4 * OUT_OF_TOLERANCE_COST;
        let mut state = ViterbiState {
            colours: [Rgb::BLACK; _],
            transition_costs: [UNREACHABLE_COST; _],
            path_costs: [UNREACHABLE_COST; _],
            run_starts: [0; _],
        };
        for (index, &colour) in
            self.palette.iter().enumerate().skip(usize::from(TRANSPARENT_INDEX) + 1)
        {
            let is_new = self.colour_ages[index] >= DICTIONARY_ROW_COUNT;
            state.colours[index] = colour;
            state.transition_costs[index] =
                self.costs.transition + u32::from(is_new) * self.costs.new_colour;
        }
        state
    }
}

/// Extends the first `path_count` paths in `state` with the `sample` at `column`. Returns the
/// palette index of the cheapest path.
#[apply(vectorised)]
fn extend_paths(
    state: &mut ViterbiState,
    path_count: usize,
    column: u32,
    sample: ColourSample,
    costs: QuantisationCosts,
) -> u8 {
    let ViterbiState { colours, transition_costs, path_costs, run_starts } = state;
    let target = sample.target;
    let tolerance = if sample.is_static { MAX_COLOUR_ERROR } else { costs.tolerance };
    // An invisible colour has zero weight and accepts any palette entry.
    let max_distance_squared = tolerance
        .checked_div(target.weight)
        .map_or(u32::MAX, |limit| limit.min(MAX_DISTANCE_SQUARED));
    let previous_colour = sample.previous_colour.filter(|_| target.weight > 0);
    let repaint_cost = previous_colour.map_or(0, |_| costs.repaint);
    let previous_colour = previous_colour.unwrap_or_default();
    // Packed as `cost << 8 | index`, so that one `min` reduction finds both.
    let mut cheapest_path = u32::MAX;
    for index in 0..path_count.min(256) {
        let distance_squared = target.compute_distance_squared(colours[index]);
        let chroma_distance_squared = target.compute_chroma_distance_squared(colours[index]);
        let error = if distance_squared > max_distance_squared {
            OUT_OF_TOLERANCE_COST + distance_squared
        } else {
            (distance_squared + CHROMA_WEIGHT * chroma_distance_squared) * target.weight
        };
        let continues_run = path_costs[index] <= transition_costs[index];
        run_starts[index] = if continues_run { run_starts[index] } else { column };
        path_costs[index] = path_costs[index].min(transition_costs[index])
            + error
            + if colours[index] == previous_colour { 0 } else { repaint_cost };
        cheapest_path = cheapest_path.min(path_costs[index] << 8 | index as u32);
    }
    path_costs[..path_count].iter_mut().for_each(|cost| *cost -= cheapest_path >> 8);
    cheapest_path as u8
}
