//! The settings page.

use bevy::prelude::*;

use crate::{
    engine::{AudioDeviceError, Setting, SettingChanged, Settings},
    ui::{Menu, MenuPage, MenuRow, MenuSection, RegisterPage, menu::VALUE_WIDTH},
};

pub(super) fn plugin(app: &mut App) {
    let create_link = || MenuRow::new("Settings").opens(MenuPage::new(build_settings_menu));
    app.register_rows([MenuSection::TITLE_FOOTER], move || {
        vec![create_link().with_description("Style, view, sound and comfort.")]
    })
    .register_rows([MenuSection::PAUSE_FOOTER], move || vec![create_link()])
    .add_observer(step_setting);
}

#[derive(Event)]
struct StepSetting {
    setting: Setting,
    step: i32,
}

fn build_settings_menu(settings: Res<Settings>, audio_error: Res<AudioDeviceError>) -> Menu {
    let setting_rows = settings.values.iter().map(|&(setting, value)| {
        MenuRow::new(setting.label)
            .with_value(format!("◀{:^1$}▶", setting.format_value(value), VALUE_WIDTH as usize - 2))
            .with_description(setting.about)
            .triggers_on_step(move |step| StepSetting { setting, step })
    });
    let rows =
        setting_rows.chain([MenuRow::from_section(MenuSection::SETTINGS), MenuRow::new_back_row()]);
    Menu {
        text: audio_error.message().map_or_default(|cause| format!("Audio unavailable: {cause}.")),
        hint: "↑↓ move   ←→ change   Esc back",
        // The effect of a setting must be visible behind the page.
        dims_game: false,
        ..Menu::new("Settings", rows)
    }
}

fn step_setting(
    event: On<StepSetting>,
    mut settings: ResMut<Settings>,
    mut changes: MessageWriter<SettingChanged>,
) {
    changes.write(settings.step_value(event.setting, event.step));
}
