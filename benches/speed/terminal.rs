//! Measures the game binary on a 120x40 pseudo-terminal: start-up time, input latency, idle CPU
//! usage and memory.

use std::fs;

use glyphdelve::storage::Source;

use crate::{
    pty::{GAME_BINARY, PtyProcess, sleep_ms},
    timing::{compute_median_and_max, measure_seconds},
};

const TERMINAL_SIZE: (u16, u16) = (120, 40);
const RIGHT_ARROW: &str = "\x1b[C";
const LEFT_ARROW: &str = "\x1b[D";
/// The escape sequence that ends a synchronised update. The game sends one per frame.
const END_OF_FRAME: &str = "\x1b[?2026l";

pub fn run_benchmarks(files: &[Source]) {
    ["24bit", "256"].into_iter().for_each(benchmark_limited_bandwidth);
    benchmark_startup();
    let mut pty = spawn_game("play builder");
    benchmark_input_latency(&mut pty);
    benchmark_idle_cpu(pty);
    benchmark_peak_memory(files);
}

/// Blocks for three seconds, and returns the CPU usage of `process_id` in percent of one core.
pub fn measure_cpu_percent(process_id: u32) -> f64 {
    let read_cpu_seconds = || -> f64 {
        let threads = fs::read_dir(format!("/proc/{process_id}/task")).unwrap();
        let stats = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
        stats.map(|stat| stat.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9).sum()
    };
    let initial_seconds = read_cpu_seconds();
    sleep_ms(3000);
    (read_cpu_seconds() - initial_seconds) / 3.0 * 100.0
}

/// Returns `field`, such as `VmRSS`, of `/proc/<process_id>/status` in megabytes.
pub fn read_memory_megabytes(process_id: u32, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{process_id}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// Spawns the game with `args`, and waits for its first frame.
fn spawn_game(args: &str) -> PtyProcess {
    let command = format!("exec {GAME_BINARY} --terminal {args}");
    let pty = PtyProcess::spawn_command(&command, &[("COLORTERM", "truecolor")], TERMINAL_SIZE);
    pty.wait_for_frame();
    pty
}

/// Prints the frame rate and input latency of the maze while turning, over a 4 Mbit/s link.
fn benchmark_limited_bandwidth(colour_depth: &str) {
    let command = format!("exec {GAME_BINARY} --terminal --colours {colour_depth} play maze");
    let mut pty =
        PtyProcess::spawn_command_with_bandwidth(Some(500_000.0), &command, &[], TERMINAL_SIZE);
    pty.wait_for_frame();
    let count_frames = |pty: &PtyProcess| pty.get_received_text().matches(END_OF_FRAME).count();
    pty.send_repeated_input(RIGHT_ARROW, 60);
    let initial_frame_count = count_frames(&pty);
    let seconds = measure_seconds(|| pty.send_repeated_input(RIGHT_ARROW, 240));
    let fps = (count_frames(&pty) - initial_frame_count) as f64 / seconds;
    let latencies = (0..15).map(|round| {
        pty.send_repeated_input(RIGHT_ARROW, 20);
        sleep_ms(2 * round);
        pty.send_input("h");
        let latency = measure_seconds(|| pty.wait_for_text("Maze keys"));
        pty.send_input("h");
        latency
    });
    let (median, max) = compute_median_and_max(latencies);
    println!(
        "  4 Mbit/s, {colour_depth:5} colours    {fps:5.1} fps; input latency {:.0} ms, max {:.0}",
        median * 1e3,
        max * 1e3
    );
}

fn benchmark_startup() {
    let durations = (0..9).map(|_| {
        // Drop the `PtyProcess` after the measurement, so that shutdown is not timed.
        let mut pty = None;
        measure_seconds(|| pty = Some(spawn_game("play maze")))
    });
    println!("  time to first frame        {:5.1} ms", compute_median_and_max(durations).0 * 1e3);
}

fn benchmark_input_latency(pty: &mut PtyProcess) {
    let count_bytes = |pty: &PtyProcess| pty.lock_terminal().received_bytes.len();
    let latencies = (0..15).map(|round| {
        // Wait until the previous turn has ended and the game has stopped sending output.
        sleep_ms(430 + 3 * round);
        let initial_byte_count = count_bytes(pty);
        pty.send_input(if round % 2 == 0 { RIGHT_ARROW } else { LEFT_ARROW });
        measure_seconds(|| pty.wait_until("output", |pty| count_bytes(pty) > initial_byte_count))
    });
    let (median, max) = compute_median_and_max(latencies);
    println!(
        "  input latency              {:5.1} ms, max {:.1} (a frame is 16.7)",
        median * 1e3,
        max * 1e3
    );
}

fn benchmark_idle_cpu(mut pty: PtyProcess) {
    let process_id = pty.child.process_id().unwrap();
    sleep_ms(1000);
    println!("  idle builder               {:5.2}% of a core", measure_cpu_percent(process_id));
    pty.send_input("\x1b");
    sleep_ms(1000);
    println!("  paused                     {:5.2}% of a core", measure_cpu_percent(process_id));
}

fn benchmark_peak_memory(files: &[Source]) {
    let builtin_args = ["maze", "runner", "builder", "builder --level terrain"].map(String::from);
    let file_args = files.iter().map(|file| {
        let mode = if file.has_extension("vox") { "builder" } else { "maze" };
        format!("{mode} {}", file.path.canonicalize().unwrap().display())
    });
    for args in builtin_args.into_iter().chain(file_args) {
        let mut pty = spawn_game(&format!("play {args}"));
        pty.send_repeated_input(RIGHT_ARROW, 90);
        let peak_megabytes = read_memory_megabytes(pty.child.process_id().unwrap(), "VmHWM");
        let label = args.rsplit('/').next().unwrap();
        println!("  peak memory                {peak_megabytes:5.1} MB, {label}");
    }
}
