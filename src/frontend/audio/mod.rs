//! Audio output. Music and sound effects are synthesised in real time from text definitions.

#[cfg(audio_backend = "cpal")]
mod cpal;
#[cfg(not(audio_backend = "none"))]
mod device;
#[cfg(audio_backend = "miniaudio")]
mod miniaudio;
mod mixer;
mod mixer_state;
#[cfg(audio_backend = "miniaudio")]
mod suppress_logs;
mod synthesiser;

use bevy::prelude::*;

#[cfg(not(audio_backend = "none"))]
pub(super) use device::plugin;
pub use mixer::Mixer;

use crate::{
    engine::{
        GameSystems, Notice, Phase, PlaySound, Run, RunMusic, Settings,
        standard::{EFFECTS_VOLUME, MUSIC_VOLUME, MUTE},
    },
    packs::SoundRegistry,
};

/// Sends the game's music and sound effects to the [`Mixer`] resource.
///
/// This plugin opens no audio device. The caller must consume the samples with [`Mixer::render_samples`].
pub struct MixerPlugin;

impl Plugin for MixerPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Mixer>().add_systems(Update, update_mixer.in_set(GameSystems::Present));
    }
}

#[cfg(audio_backend = "none")]
pub(super) fn plugin(app: &mut App) {
    app.world()
        .resource::<crate::engine::AudioDeviceError>()
        .set_message(Some("this build has no audio support".to_owned()));
}

/// Music volume multiplier while the game is paused.
const PAUSED_MUSIC_GAIN: f32 = 0.4;

fn update_mixer(
    mut effects: MessageReader<PlaySound>,
    run: Option<Res<Run>>,
    run_music: Option<Res<RunMusic>>,
    phase: Res<State<Phase>>,
    settings: Res<Settings>,
    registry: Res<SoundRegistry>,
    mut mixer: ResMut<Mixer>,
    mut notices: MessageWriter<Notice>,
) {
    let get_volume =
        |setting| if settings.is_on(MUTE) { 0.0 } else { settings.get(setting) as f32 / 100.0 };
    let (music, music_gain) = match run {
        None => (Some("music_title"), 1.0),
        Some(run) if run.is_over() => {
            (run.result.as_ref().and_then(|result| result.story.as_ref()?.music), 1.0)
        }
        Some(_) => (
            run_music.and_then(|music| music.0),
            if *phase == Phase::Paused { PAUSED_MUSIC_GAIN } else { 1.0 },
        ),
    };
    if registry.is_changed() {
        mixer.clear_sound_cache();
    }
    mixer.free_finished_sources();
    mixer.set_volumes(get_volume(MUSIC_VOLUME) * music_gain, get_volume(EFFECTS_VOLUME));
    let mut errors = Vec::from_iter(mixer.set_music(music, &registry).err());
    errors.extend(effects.read().filter_map(|&effect| mixer.play_effect(effect, &registry).err()));
    notices.write_batch(errors.into_iter().map(|error| Notice::Error(error.to_string())));
}
