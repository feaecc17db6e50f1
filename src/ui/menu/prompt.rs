//! The text input page.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    InputCapture, Menu, MenuPage, MenuRequest, MenuRow,
    row::run_row_system,
    stack::{close_page, open_page},
};
use crate::engine::{Input, InputDevice, Key, call_with_run_suspended};

/// The maximum number of trailing characters that the text field displays.
const VISIBLE_LENGTH: usize = 60;

/// A request for a line of text. See [`MenuRow::with_text_prompt`].
#[derive(Clone)]
pub struct TextPrompt {
    /// The instruction above the text field.
    pub question: String,
    /// The content of the text field.
    pub text: String,
    /// The length limit of `text`, in characters.
    pub max_length: usize,
}

impl TextPrompt {
    /// Creates a prompt that shows `question`, starts with `text`, and accepts 200 characters.
    pub fn new(question: impl Into<String>, text: impl Into<String>) -> Self {
        Self { question: question.into(), text: text.into(), max_length: 200 }
    }
}

/// The prompt that was opened last.
#[derive(Resource, Clone)]
struct ActivePrompt {
    title: String,
    prompt: TextPrompt,
    submit: Arc<dyn Fn(&mut World, String) + Send + Sync>,
}

impl MenuRow {
    /// Makes the row open `prompt`. Enter closes the prompt and passes its trimmed text to `system`,
    /// which runs in the same way as for [`MenuRow::on_pick`].
    pub fn with_text_prompt<M>(
        self,
        prompt: TextPrompt,
        system: impl IntoSystem<In<String>, (), M> + Clone + Send + Sync + 'static,
    ) -> Self {
        let label = self.label.clone();
        let submit = move |world: &mut World, text| {
            close_page(world);
            call_with_run_suspended(world, |world| {
                run_row_system(world, &label, system.clone(), text)
            });
        };
        let active = ActivePrompt { title: self.label.clone(), prompt, submit: Arc::new(submit) };
        self.with_action(move |world| {
            world.insert_resource(active.clone());
            open_page(world, MenuPage::new(build_prompt_menu));
        })
    }
}

fn build_prompt_menu(active: Res<ActivePrompt>) -> Menu {
    let ActivePrompt { title, prompt: TextPrompt { question, text, .. }, submit } = active.clone();
    let hidden_length = text.chars().count().saturating_sub(VISIBLE_LENGTH);
    let field = MenuRow::new(String::from_iter(text.chars().skip(hidden_length).chain(['_'])))
        .with_refreshing_action(move |world| submit(world, text.trim().to_owned()));
    Menu {
        text: question,
        hint: "Enter confirm   Esc back",
        input_capture: InputCapture::TextKeys,
        ..Menu::new(title, [field])
    }
    .with_input_handler(edit_prompt_text)
}

fn edit_prompt_text(
    In(input): In<Input>,
    mut active: ResMut<ActivePrompt>,
    mut commands: Commands,
) -> bool {
    let TextPrompt { text, max_length, .. } = &mut active.prompt;
    match input {
        Input::Text(character) => text.push(character),
        Input::Press(Key::Backspace) | Input::Repeat(Key::Backspace) => _ = text.pop(),
        // A key that types text must not also navigate.
        Input::Press(key) => {
            return key.device() == InputDevice::Keyboard && !matches!(key, Key::Enter | Key::Esc);
        }
        _ => return false,
    }
    *text = text
        .trim_start()
        .chars()
        .filter(|character| !character.is_control())
        .take(*max_length)
        .collect();
    commands.queue(MenuRequest::Refresh);
    true
}
