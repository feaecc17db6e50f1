//! The pages that list and change key bindings.

use bevy::prelude::*;

use crate::{
    engine::{
        Action, Bindings, Input, InputDevice, Key, ModeId, ModeRegistry, Notice, RebindMode, Run,
        SettingChanged, general,
    },
    ui::{
        InputCapture, Menu, MenuPage, MenuRequest, MenuRow, MenuSection, MenuStack, RegisterPage,
        UnhandledInput,
        menu::{find_direction, is_action_press},
    },
};

pub(super) fn plugin(app: &mut App) {
    let create_link = |mode| MenuRow::new("Keys").opens(create_keys_page(mode));
    app.register_rows([MenuSection::TITLE_FOOTER], move || {
        vec![create_link(None).with_description("See the keys, or change them.")]
    })
    .register_rows([MenuSection::PAUSE_FOOTER], move |run: Res<Run>| {
        vec![create_link(Some(run.mode))]
    })
    .register_rows([MenuSection::SETTINGS], move || vec![create_link(None)])
    .add_observer(open_page_on_help_key)
    .add_observer(reset_bindings);
}

#[derive(Event, Clone)]
struct ResetBindings;

/// An action, and the mode that it belongs to. A general action has no mode.
type ActionId = (Option<ModeId>, Action);

/// Returns the page of the bindings of `mode` or, with no mode, the page that lists the modes.
fn create_keys_page(mode: Option<ModeId>) -> MenuPage {
    match mode {
        Some(_) => MenuPage::new_with_input(build_bindings_menu, mode),
        None => MenuPage::new(build_mode_list_menu),
    }
}

fn open_page_on_help_key(
    input: On<UnhandledInput>,
    bindings: Res<Bindings>,
    run: Option<Res<Run>>,
    mut commands: Commands,
) {
    if is_action_press(input.0, general::HELP, &bindings) {
        commands.queue(MenuRequest::Open(create_keys_page(run.map(|run| run.mode))));
    }
}

fn close_page_on_help_key(
    In(input): In<Input>,
    bindings: Res<Bindings>,
    mut commands: Commands,
) -> bool {
    let is_consumed = is_action_press(input, general::HELP, &bindings);
    if is_consumed {
        commands.queue(MenuRequest::Back);
    }
    is_consumed
}

fn build_mode_list_menu(modes: Res<ModeRegistry>) -> Menu {
    let mode_rows =
        modes.iter().map(|mode| MenuRow::new(mode.title).opens(create_keys_page(Some(mode.id))));
    let rows = mode_rows.chain([
        MenuRow::new("General").opens(MenuPage::new_with_input(build_bindings_menu, None)),
        MenuRow::new("Reset all keys").triggers(ResetBindings),
        MenuRow::new_back_row(),
    ]);
    Menu::new("Keys", rows).with_input_handler(close_page_on_help_key)
}

fn reset_bindings(
    _: On<ResetBindings>,
    mut bindings: ResMut<Bindings>,
    mut changes: MessageWriter<SettingChanged>,
    mut notices: MessageWriter<Notice>,
) {
    let changed = bindings.reset_keys_to_defaults().into_iter();
    changes.write_batch(changed.map(|(mode, action)| SettingChanged::Keys(mode, action)));
    notices.write(Notice::Info("All keys reset to their defaults".to_owned()));
}

/// Builds the page of the bindings of `mode`, followed by the general bindings.
fn build_bindings_menu(
    In(mode): In<Option<ModeId>>,
    bindings: Res<Bindings>,
    modes: Res<ModeRegistry>,
    gamepads: Query<(), With<Gamepad>>,
) -> Menu {
    let scopes = mode.map(Some).into_iter().chain([None]);
    let listed =
        scopes.flat_map(|scope| bindings.0.iter().filter(move |binding| binding.mode == scope));
    let ids: Vec<ActionId> = listed.map(|binding| (binding.mode, binding.action)).collect();
    let rows = ids.iter().map(|&(mode, action)| {
        let keys = bindings.bound_keys(mode, action).iter();
        let available_keys =
            keys.filter(|key| !gamepads.is_empty() || key.device() != InputDevice::Gamepad);
        MenuRow::new(action.label)
            .with_value(
                Vec::from_iter(available_keys.map(|&key| bindings.format_key_label(key)))
                    .join(", "),
            )
            .opens(MenuPage::new_with_input(
                build_rebind_menu,
                ((mode, action), RebindMode::Replace),
            ))
    });
    let title =
        mode.map_or("General keys".to_owned(), |mode| format!("{} keys", modes[mode].title));
    let menu = Menu {
        hint: "↑↓ move   Enter change   → add a key   Esc back",
        ..Menu::new(title, rows.chain([MenuRow::new_back_row()]))
    };

    let add_key_on_right = move |In(input): In<Input>,
                                 stack: Res<MenuStack>,
                                 mut commands: Commands| {
        let is_right = matches!(input, Input::Press(key) | Input::Repeat(key) if find_direction(key) == Some(IVec2::X));
        if is_right && let Some(&id) = stack.selected_index().and_then(|index| ids.get(index)) {
            commands.queue(MenuRequest::Open(MenuPage::new_with_input(
                build_rebind_menu,
                (id, RebindMode::Add),
            )));
        }
        is_right
    };
    menu.with_input_handler(close_page_on_help_key).with_input_handler(add_key_on_right)
}

/// Builds the page that waits for the new key of an action.
fn build_rebind_menu(In(((mode, action), rebind_mode)): In<(ActionId, RebindMode)>) -> Menu {
    let text = match rebind_mode {
        RebindMode::Replace => {
            "Press the new key or button. It replaces the current ones on the same device."
        }
        RebindMode::Add => "Press a key or button to add. The current ones are kept.",
    };
    let bind_pressed_key =
        move |In(input): In<Input>, mut bindings: ResMut<Bindings>, mut commands: Commands| {
            let Input::Press(key) = input else { return false };
            // Esc cancels, except that it can be bound to the pause action again.
            if key != Key::Esc || action == general::PAUSE {
                match bindings.rebind_action(mode, action, key, rebind_mode) {
                    Ok(()) => commands.write_message(SettingChanged::Keys(mode, action)),
                    Err(error) => commands.write_message(Notice::Info(error.to_string())),
                };
            }
            commands.queue(MenuRequest::Back);
            true
        };
    Menu {
        text: text.to_owned(),
        hint: "Esc cancel",
        input_capture: InputCapture::AllKeys,
        ..Menu::new(action.label, [])
    }
    .with_input_handler(bind_pressed_key)
}
