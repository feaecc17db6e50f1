//! Timing helpers. Interleaved rounds and medians limit the bias from other load on the machine.

use std::time::Instant;

const ROUND_COUNT: usize = 9;

/// Runs `operation`, and returns its wall-clock duration in seconds.
pub fn measure_seconds(operation: impl FnOnce()) -> f64 {
    let start_time = Instant::now();
    operation();
    start_time.elapsed().as_secs_f64()
}

/// Returns the median and the maximum of `samples`, which must not be empty.
pub fn compute_median_and_max(samples: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    (samples[samples.len() / 2], samples[samples.len() - 1])
}

/// Returns the median seconds per call of each of `operations`. In each round, every operation is
/// called once for each index in `0..step_count`.
pub fn measure_interleaved_operations<const N: usize>(
    step_count: u32,
    mut operations: [&mut dyn FnMut(u32); N],
) -> [f64; N] {
    let measure_steps = |operation: &mut &mut dyn FnMut(u32)| {
        measure_seconds(|| (0..step_count).for_each(operation))
    };
    let rounds: Vec<_> =
        (0..ROUND_COUNT).map(|_| operations.each_mut().map(measure_steps)).collect();
    std::array::from_fn(|index| {
        compute_median_and_max(rounds.iter().map(|round| round[index] / f64::from(step_count))).0
    })
}
