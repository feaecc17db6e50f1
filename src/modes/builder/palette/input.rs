//! Keyboard, text, mouse and gamepad input for the palette panel.

use bevy::prelude::*;

use super::{COLUMN_COUNT, PalettePanel, PaletteSwatch, draw};
use crate::{
    canvas::Screen,
    engine::{Cues, Input, Key, Redraw},
    modes::builder::{
        controls::SLOT_ACTIONS,
        tools::hotbar::{Hotbar, HotbarAssignEvent},
    },
    ui::{MenuRequest, PanelInput},
    world::Voxels,
};

pub(super) fn handle_palette_input(
    mut inputs: MessageReader<PanelInput>,
    hotbar: Res<Hotbar>,
    voxels: Res<Voxels>,
    screen: Res<Screen>,
    mut palette: ResMut<PalettePanel>,
    mut cues: ResMut<Cues>,
    mut menus: MessageWriter<MenuRequest>,
    mut redraw: ResMut<Redraw>,
) {
    let mut inputs: Vec<Input> = inputs.read().map(|input| input.0).collect();
    // Typing punctuation such as `#` also reports a press of its digit key. Discard that press.
    let is_punctuation =
        |input: &Input| matches!(input, Input::Text(character) if character.is_ascii_punctuation());
    let is_digit_press = |input: &Input| matches!(input, Input::Press(key) if parse_page_offset(&key.to_string()).is_some());
    if inputs.iter().any(is_punctuation) {
        inputs.retain(|input| !is_digit_press(input));
    }
    for input in inputs {
        redraw.request();
        let is_click = input == Input::Press(Key::MouseLeft);
        let is_glass_click = is_click && draw::is_glass_toggle_hovered(&palette, screen.size());
        let is_hex_complete = palette.hex_input.is_some() && palette.selected_swatch().is_some();
        let page_offset = match input {
            _ if palette.has_colours
                && (is_glass_click || matches!(input, Input::Press(Key::G | Key::PadY))) =>
            {
                palette.glass_override = Some(!palette.is_glass_enabled(&hotbar, &voxels));
                continue;
            }
            Input::Press(Key::Enter | Key::Space | Key::PadA) => None,
            _ if is_click && draw::find_hovered_swatch(&palette, screen.size()).is_some() => None,
            Input::Press(key)
                if palette.hex_input.is_none()
                    && let Some(offset) = parse_page_offset(&key.to_string()) =>
            {
                Some(offset)
            }
            // After hex input, use the text event. A terminal can report the key press of the last
            // hex digit late, which would be mistaken for a slot number.
            Input::Text(digit)
                if is_hex_complete && let Some(offset) = parse_page_offset(&digit.to_string()) =>
            {
                Some(offset)
            }
            _ => {
                handle_navigation_or_hex_input(&mut palette, input, &hotbar, screen.size());
                continue;
            }
        };
        let Some(swatch) = palette.selected_swatch() else { continue };
        cues.send(match (swatch, palette.resolve_material(swatch, &hotbar, &voxels)) {
            (PaletteSwatch::Slot(index), material)
                if material.is_none() || palette.glass_override.is_none() =>
            {
                HotbarAssignEvent::AssignBlock(hotbar.slots[index].block, page_offset)
            }
            (_, Some(material)) => HotbarAssignEvent::AssignMaterial(material, page_offset),
            (_, None) => continue,
        });
        menus.write(MenuRequest::Back);
        return;
    }
}

/// Parses a slot number from 1 to 9 in `text`, and returns its zero-based offset in a hotbar page.
fn parse_page_offset(text: &str) -> Option<usize> {
    (1..=SLOT_ACTIONS.len()).position(|number| text.parse() == Ok(number))
}

fn handle_navigation_or_hex_input(
    palette: &mut PalettePanel,
    input: Input,
    hotbar: &Hotbar,
    screen_size: IVec2,
) {
    match input {
        Input::PointerMoved(position) => {
            palette.pointer_position = position;
            if palette.hex_input.is_none()
                && let Some((column, row)) = draw::find_hovered_swatch(palette, screen_size)
            {
                palette.select_swatch(column, row);
            }
        }
        Input::Text('#') if palette.has_colours => palette.hex_input = Some(String::new()),
        _ if palette.hex_input.is_some() => palette.edit_hex_input(input),
        // In a level, a typed character selects the slot with that symbol, so WASD do not navigate.
        Input::Text(character)
            if let Some(index) =
                hotbar.slots.iter().position(|slot| slot.symbol == Some(character)) =>
        {
            palette.select_swatch(index % COLUMN_COUNT, index / COLUMN_COUNT);
        }
        Input::Press(Key::W | Key::A | Key::S | Key::D) if !palette.has_colours => {}
        Input::Press(key) | Input::Repeat(key) => palette.move_selection(key),
        _ => {}
    }
}

impl PalettePanel {
    /// Moves the selection one swatch in the direction of `key`, wrapping at the edges.
    fn move_selection(&mut self, key: Key) {
        let column = self.selected_column;
        let row = self.selected_row;
        let row_count = self.rows.len();
        let column_count = self.rows[row].len();
        match key {
            Key::Left | Key::A | Key::PadLeft | Key::StickLeft => {
                self.select_swatch((column + column_count - 1) % column_count, row)
            }
            Key::Right | Key::D | Key::PadRight | Key::StickRight => {
                self.select_swatch((column + 1) % column_count, row)
            }
            Key::Up | Key::W | Key::PadUp | Key::StickUp | Key::WheelUp => {
                self.select_swatch(column, (row + row_count - 1) % row_count)
            }
            Key::Down | Key::S | Key::PadDown | Key::StickDown | Key::WheelDown => {
                self.select_swatch(column, (row + 1) % row_count)
            }
            _ => {}
        }
    }

    fn edit_hex_input(&mut self, input: Input) {
        let Some(digits) = &mut self.hex_input else { return };
        match input {
            Input::Text(digit) if digit.is_ascii_hexdigit() && digits.len() < 6 => {
                digits.push(digit.to_ascii_lowercase());
            }
            Input::Press(Key::Backspace) | Input::Repeat(Key::Backspace)
                if digits.pop().is_none() =>
            {
                self.hex_input = None
            }
            Input::Press(Key::Up | Key::Down | Key::Left | Key::Right) => self.hex_input = None,
            _ => {}
        }
    }
}
