//! Constructors for menu rows that send [`LevelEditRequest`]s.

use std::ops::RangeInclusive;

use bevy::prelude::*;
use serde_json::{Value, json};

use super::edit_requests::{HeaderSection, LevelEditRequest};
use crate::ui::{MenuRequest, MenuRow, TextPrompt};

/// Returns a row that sends `request` and closes its menu when picked.
pub(super) fn build_choice_row(label: impl Into<String>, request: LevelEditRequest) -> MenuRow {
    MenuRow::new(label).on_pick(
        move |mut requests: MessageWriter<LevelEditRequest>,
              mut menus: MessageWriter<MenuRequest>| {
            requests.write(request.clone());
            menus.write(MenuRequest::Back);
        },
    )
}

/// Makes `row` send `request` when picked. The menu stays open.
pub(super) fn bind_edit_on_pick(row: MenuRow, request: LevelEditRequest) -> MenuRow {
    row.on_pick(move |mut requests: MessageWriter<LevelEditRequest>| {
        requests.write(request.clone());
    })
}

/// Makes `row` send `create_request(step_count)` on Left (a negative count) or Right (positive).
pub(super) fn bind_edit_on_step(
    row: MenuRow,
    create_request: impl Fn(i32) -> LevelEditRequest + Clone + Send + Sync + 'static,
) -> MenuRow {
    row.on_step(move |In(step_count): In<i32>, mut requests: MessageWriter<LevelEditRequest>| {
        requests.write(create_request(step_count));
    })
}

impl HeaderSection {
    /// Returns a row that shows `current_name`, with a submenu that sets `key` to one of `names`.
    pub fn build_name_list_row<'a>(
        self,
        label: &str,
        key: &str,
        current_name: &str,
        names: impl IntoIterator<Item = &'a str>,
    ) -> MenuRow {
        let options = names.into_iter().map(|name| (name, json!(name)));
        self.build_value_list_row(label, key, current_name, options)
    }

    /// Returns a row that shows `current_name`, with a submenu that sets `key` to the value of one
    /// of the named `options`. An additional first option removes `key`.
    pub fn build_value_list_row<'a>(
        self,
        label: &str,
        key: &str,
        current_name: &str,
        options: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> MenuRow {
        let options = [("(the default)", Value::Null)].into_iter().chain(options);
        let rows: Vec<_> = options
            .map(|(name, value)| {
                let request = LevelEditRequest::SetHeaderValues(self, json!({ key: value }));
                build_choice_row(name, request)
            })
            .collect();
        MenuRow::new(label).with_value(current_name).with_submenu(move || rows.clone())
    }

    /// Returns a row that adjusts the number at `key` from `current_value` to another multiple of
    /// `step_size`, clamped to `range`.
    pub fn build_number_row(
        self,
        label: &str,
        key: &'static str,
        current_value: f32,
        step_size: f64,
        range: RangeInclusive<f64>,
    ) -> MenuRow {
        let row = MenuRow::new(label).with_value(current_value.to_string());
        bind_edit_on_step(row, move |step_count| {
            let multiple = (f64::from(current_value) / step_size).round() + f64::from(step_count);
            let new_value = (multiple * step_size).clamp(*range.start(), *range.end());
            let values = if new_value.fract() == 0.0 {
                json!({ key: new_value as i64 })
            } else {
                json!({ key: new_value })
            };
            LevelEditRequest::SetHeaderValues(self, values)
        })
    }

    /// Returns a row that shows `prompt` and sets `key` to the entered text. Empty text removes
    /// `key`.
    pub fn build_text_row(
        self,
        label: &str,
        key: &'static str,
        current_text: Option<&str>,
        prompt: &str,
    ) -> MenuRow {
        let submit_text =
            move |In(text): In<String>, mut requests: MessageWriter<LevelEditRequest>| {
                let values = json!({ key: Some(text).filter(|text| !text.is_empty()) });
                requests.write(LevelEditRequest::SetHeaderValues(self, values));
            };
        let current_text = current_text.unwrap_or_default();
        let row = MenuRow::new(label).with_value(format!("{current_text:.24}"));
        row.with_text_prompt(TextPrompt::new(prompt, current_text), submit_text)
    }
}
