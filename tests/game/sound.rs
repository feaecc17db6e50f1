//! Tests the audio mixer by rendering its output to a buffer.

use std::{f32::consts::TAU, fs};

use glyphdelve::{
    engine::{
        Input, Settings,
        standard::{EFFECTS_VOLUME, MUSIC_VOLUME},
    },
    frontend::{Mixer, MixerPlugin},
    packs::SoundRegistry,
    prelude::*,
    storage::Source,
};

use crate::support::*;

const SAMPLE_RATE: usize = 44_100;
const FRAMES_PER_TICK: usize = SAMPLE_RATE / 60;
const LEFT_CHANNEL: usize = 0;
const RIGHT_CHANNEL: usize = 1;

/// A sine wave: 0.5 s at 440 Hz, then 0.5 s at 220 Hz.
const TONE_SOUND: &str = "step = 0.5\n[[voice]]\nwave = 'sine'\nvolume = 0.5\nnotes = 'A4 A3'";
/// A sound with an invalid note at line 5, column 9.
const INVALID_SOUND: &str = "step = 1\n[[voice]]\nwave = 'sine'\nvolume = 1\nnotes = 'H9'";

/// Creates an app with the mixer, and with `TONE_SOUND` registered as "tone".
fn create_audio_app(music_volume: i32) -> App {
    let mut app = glyphdelve::app();
    app.add_plugins(MixerPlugin).add_sound("tone", TONE_SOUND);
    app.world_mut().resource_mut::<Settings>().set(MUSIC_VOLUME, music_volume);
    app
}

fn create_audio_game(music_volume: i32) -> Sim {
    Sim::new(create_audio_app(music_volume))
}

fn play_sound(sim: &mut Sim, name: &'static str) {
    sim.app.world_mut().write_message(PlaySound::new(name));
}

/// Advances `tick_count` ticks, and returns the stereo frames that the mixer renders for them.
fn render_audio(sim: &mut Sim, tick_count: usize) -> Vec<[f32; 2]> {
    let mut frames = vec![[0.0; 2]; tick_count * FRAMES_PER_TICK];
    for tick_frames in frames.chunks_mut(FRAMES_PER_TICK) {
        sim.advance(1);
        sim.app.world().resource::<Mixer>().render_samples(tick_frames.as_flattened_mut());
    }
    frames
}

fn measure_peak_amplitude(frames: &[[f32; 2]], channel: usize) -> f32 {
    frames.iter().map(|frame| frame[channel].abs()).fold(0.0, f32::max)
}

/// Asserts that consecutive left samples differ by less than 1.02 times the maximum step of a
/// 440 Hz sine wave of amplitude 0.4.
#[track_caller]
fn assert_no_clicks(frames: &[[f32; 2]]) {
    let limit = 0.4 * TAU * 440.0 / SAMPLE_RATE as f32 * 1.02;
    let max_step = frames
        .windows(2)
        .map(|pair| (pair[1][LEFT_CHANNEL] - pair[0][LEFT_CHANNEL]).abs())
        .fold(0.0, f32::max);
    assert!(max_step < limit, "step of {max_step}, limit {limit}");
}

/// Returns the name of every sound in `assets/sounds` that is not music.
fn list_sound_effects() -> Vec<&'static str> {
    fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/sounds"))
        .unwrap()
        .map(|entry| {
            &*entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned().leak()
        })
        .filter(|name| !name.starts_with("music"))
        .collect()
}

#[test]
fn jump_sound_starts_on_jump_tick() {
    let mut sim = create_audio_game(0);
    sim.play("runner").unwrap();
    assert_eq!(measure_peak_amplitude(&render_audio(&mut sim, 30), LEFT_CHANNEL), 0.0);
    sim.send(Input::Press(Key::Space));
    let frames = render_audio(&mut sim, 5);
    assert!(measure_peak_amplitude(&frames[..FRAMES_PER_TICK], LEFT_CHANNEL) > 0.05);

    let mut reference = create_audio_game(0);
    play_sound(&mut reference, "jump");
    assert!(frames == render_audio(&mut reference, 5));
}

#[test]
fn notes_play_at_their_frequency() {
    let mut sim = create_audio_game(0);
    play_sound(&mut sim, "tone");
    let frames = render_audio(&mut sim, 45);
    let count_cycles = |frames: &[[f32; 2]]| {
        frames
            .windows(2)
            .filter(|pair| pair[0][LEFT_CHANNEL] <= 0.0 && pair[1][LEFT_CHANNEL] > 0.0)
            .count() as f64
    };
    let (first_note, second_note) = frames.split_at(SAMPLE_RATE / 2);
    assert_within_tolerance(count_cycles(first_note), 440.0 * 0.5, 1.0);
    assert_within_tolerance(count_cycles(second_note), 220.0 * 0.25, 1.0);
}

#[test]
fn note_transition_does_not_click() {
    let mut sim = create_audio_game(0);
    play_sound(&mut sim, "tone");
    assert_no_clicks(&render_audio(&mut sim, 45));
}

#[test]
fn mute_fades_to_silence_without_click() {
    let mut sim = create_audio_game(0);
    play_sound(&mut sim, "tone");
    let mut frames = render_audio(&mut sim, 45);
    sim.send(Input::Press(Key::M));
    frames.extend(render_audio(&mut sim, 10));
    assert_eq!(measure_peak_amplitude(&frames[50 * FRAMES_PER_TICK..], LEFT_CHANNEL), 0.0);
    assert_no_clicks(&frames);
}

#[test]
fn every_sound_effect_fades_in_and_out() {
    let mut sim = create_audio_game(0);
    for name in list_sound_effects() {
        play_sound(&mut sim, name);
        let frames = render_audio(&mut sim, 80);
        let last_index = frames.iter().rposition(|frame| frame[LEFT_CHANNEL].abs() > 1e-6).unwrap();
        assert!(measure_peak_amplitude(&frames, LEFT_CHANNEL) > 0.03, "{name} is inaudible");
        assert!(frames[0][LEFT_CHANNEL].abs() < 0.01, "{name} starts abruptly");
        assert!(
            measure_peak_amplitude(&frames[last_index - 8..], LEFT_CHANNEL) < 0.02,
            "{name} ends abruptly"
        );
    }
}

#[test]
fn simultaneous_sound_effects_do_not_clip() {
    let mut sim = create_audio_game(100);
    sim.app.world_mut().resource_mut::<Settings>().set(EFFECTS_VOLUME, 100);
    sim.app.world_mut().write_message_batch(list_sound_effects().into_iter().map(PlaySound::new));
    let peak = measure_peak_amplitude(&render_audio(&mut sim, 60), LEFT_CHANNEL);
    assert!((0.7..1.0).contains(&peak), "peak {peak}");
}

#[test]
fn each_mode_plays_distinct_music() {
    let mut tracks = Vec::new();
    for mode in [None, Some("maze"), Some("runner"), Some("builder")] {
        let mut sim = create_audio_game(50);
        if let Some(mode) = mode {
            sim.play(mode).unwrap();
        }
        let track = render_audio(&mut sim, 60);
        assert!(
            measure_peak_amplitude(&track[20_000..], LEFT_CHANNEL) > 0.02,
            "mode {mode:?} is silent"
        );
        assert!(!tracks.contains(&track), "mode {mode:?} has a duplicate track");
        tracks.push(track);
    }
}

#[test]
fn music_loops() {
    let frames = render_audio(&mut create_audio_game(50), 50 * 60);
    assert!(measure_peak_amplitude(&frames[49 * SAMPLE_RATE..], LEFT_CHANNEL) > 0.02);
}

/// Returns the left and right peak amplitudes in the first 20 ticks of the maze level `grid`.
fn measure_stereo_peak_amplitudes(grid: &str) -> [f32; 2] {
    let mut sim = create_audio_game(0);
    sim.start(create_file_launch(maze::MODE, Source::named("a.txt", grid))).unwrap();
    let frames = render_audio(&mut sim, 20);
    [LEFT_CHANNEL, RIGHT_CHANNEL].map(|channel| measure_peak_amplitude(&frames, channel))
}

#[test]
fn maze_sound_is_panned_by_direction() {
    let from_left = measure_stereo_peak_amplitudes("g\n.\n.\n@");
    let from_right = measure_stereo_peak_amplitudes("@\n.\n.\ng");
    assert!(from_left[LEFT_CHANNEL] > 3.0 * from_left[RIGHT_CHANNEL], "{from_left:?}");
    assert!(from_right[RIGHT_CHANNEL] > 3.0 * from_right[LEFT_CHANNEL], "{from_right:?}");
}

#[test]
fn maze_sound_is_attenuated_by_distance() {
    let near_peak = measure_stereo_peak_amplitudes("@..g")[LEFT_CHANNEL];
    let far_peak = measure_stereo_peak_amplitudes("@.........g")[LEFT_CHANNEL];
    assert!(near_peak > 1.5 * far_peak && far_peak > 0.0, "near {near_peak}, far {far_peak}");
}

#[test]
fn invalid_sound_is_reported_at_startup_with_its_location() {
    let mut app = create_audio_app(0);
    let call_line = line!() + 1;
    app.add_sound("broken", INVALID_SOUND);
    let mut sim = Sim::new(app);
    sim.resize([250, 40]);
    sim.assert_screen_contains(&format!("{}:{call_line}:", file!()));
    sim.assert_screen_contains("sound broken:5:9: invalid note \"H9\"");
}

#[test]
fn invalid_sound_is_not_registered() {
    let mut app = create_audio_app(0);
    app.add_sound("broken", INVALID_SOUND);
    let names: Vec<_> = app.world().resource::<SoundRegistry>().iter_names().collect();
    assert!(names.contains(&"tone") && !names.contains(&"broken"), "{names:?}");
}

#[test]
fn invalid_sound_does_not_replace_existing_sound() {
    let mut app = create_audio_app(0);
    app.add_sound("tone", INVALID_SOUND);
    let [actual, expected] = [Sim::new(app), create_audio_game(0)].map(|mut sim| {
        play_sound(&mut sim, "tone");
        render_audio(&mut sim, 10)
    });
    assert!(measure_peak_amplitude(&expected, LEFT_CHANNEL) > 0.05);
    assert!(actual == expected);
}

#[test]
fn playing_unregistered_sound_reports_its_name() {
    let mut app = create_audio_app(0);
    app.add_plugins(notice_log_plugin);
    let mut sim = Sim::new(app);
    play_sound(&mut sim, "missing");
    sim.play_script("wait 0.5");
    let errors = list_error_notices(&sim);
    assert!(
        matches!(&errors[..], [error] if error.contains("missing: unknown sound")),
        "{errors:?}"
    );
}

#[test]
fn notes_are_independent_of_output_format() {
    for (sample_rate, channel_count) in [(48_000, 6), (22_050, 1)] {
        let mut sim = create_audio_game(0);
        play_sound(&mut sim, "tone");
        sim.advance(1);
        let mut output = vec![0.0; 2 * sample_rate * channel_count];
        let mixer = sim.app.world().resource::<Mixer>();
        mixer.render_with_format(&mut output, sample_rate as u32, channel_count);
        let first_channel: Vec<f32> = output.iter().step_by(channel_count).copied().collect();
        let cycle_count =
            first_channel.windows(2).filter(|pair| pair[0] < -1e-4 && pair[1] >= -1e-4).count();
        assert_within_tolerance(cycle_count as f64, (440.0 + 220.0) * 0.5, 3.0);
    }
}
