//! The HUD: crosshair, enemy health bar, status bar, banners and interaction prompts.

use bevy::prelude::*;

use super::{camera::PlayerCamera, overlays::compute_damage_direction};
use crate::{
    canvas::{Picture, Rgb, Screen},
    engine::{DebugOverlayLines, Facing, Run, TICKS_PER_SECOND},
    modes::maze::{
        Armour, Arsenal, Banner, Boosts, Enemy, Health, Keys, Player, Upgrades, Weapon,
        level::{
            doors::find_door_ahead, hot_reload::LevelWatchState, stats::LevelStats,
            triggers::find_switch_ahead,
        },
        player::{exploration::ExplorationState, health::LastHit},
    },
    ui::{
        StatusBar, format_meter,
        theme::{BLUE, GOLD, MUTED_TEXT, PANEL_BACKGROUND, RED, TEXT},
    },
    world::{AmmoKind, AmmoKinds, Body, DoorType, EnemyKind, KeyColour, Level, Thing},
};

/// How long the crosshair shows the hit marker after a shot hits.
const HIT_MARKER_TICKS: u32 = 10;

/// Returns the glyph and colour of `key`. Each glyph matches the shape on the key and its doors.
pub(super) fn select_key_symbol(key: KeyColour) -> (char, Rgb) {
    match key {
        KeyColour::Red => ('o', RED),
        KeyColour::Blue => ('A', BLUE),
        KeyColour::Gold => ('+', GOLD),
    }
}

/// Draws the damage direction indicator and the crosshair. The crosshair is hidden while the map is
/// open, in levels without enemies, and over text when there is no aim target.
pub(super) fn draw_crosshair_and_damage_indicator(
    run: Res<Run>,
    stats: Res<LevelStats>,
    exploration: Res<ExplorationState>,
    player: Single<(&Body, &Facing, &Arsenal, Option<&LastHit>)>,
    picture: Res<Picture>,
    mut screen: ResMut<Screen>,
) {
    let (body, facing, arsenal, last_hit) = *player;
    let centre = screen.size() / 2;
    if let Some(direction) =
        last_hit.and_then(|hit| compute_damage_direction(&run, hit, body, facing))
    {
        let arrows = match direction.to_array() {
            [-1, 0] => " ◀◀◀ ",
            [1, 0] => " ▶▶▶ ",
            [0, -1] => " ▲▲▲ ",
            [0, 1] => " ▼▼▼ ",
            _ => " !!! ",
        };
        screen.print(
            centre + direction * centre * 3 / 5 - IVec2::X * 2,
            arrows,
            TEXT,
            Rgb(0xb0_1010),
        );
    }
    if stats.kills.total == 0 || exploration.is_map_open {
        return;
    }
    let (crosshair, colour) = match arsenal.last_shot {
        Some((tick, true)) if run.tick < tick + HIT_MARKER_TICKS => ("X", GOLD),
        _ if !arsenal.targets.is_empty() => ("x", RED),
        _ => ("+", TEXT),
    };
    let has_letter = |offset| picture.get_overlay_glyph(centre + IVec2::X * offset).is_some();
    let is_over_text = has_letter(-1) && has_letter(1) && arsenal.targets.is_empty();
    if is_over_text {
        return;
    }
    if has_letter(0) {
        // Split the crosshair, so that it does not cover the overlay glyph at the centre.
        screen.print(centre - IVec2::X, ">", colour, PANEL_BACKGROUND);
        screen.print(centre + IVec2::X, "<", colour, PANEL_BACKGROUND);
    } else {
        screen.print(centre, crosshair, colour, PANEL_BACKGROUND);
    }
}

/// Draws the health bar of a boss that sees the player, or else of an aim target whose maximum
/// health exceeds [`Health::PLAYER`]. Draws nothing while the map is open.
pub(super) fn draw_enemy_health_bar(
    exploration: Res<ExplorationState>,
    arsenal: Single<&Arsenal>,
    enemies: Query<(&Enemy, &Thing, &Health, &EnemyKind)>,
    mut screen: ResMut<Screen>,
) {
    let bosses = enemies.iter().filter(|(enemy, thing, ..)| enemy.sees_player() && thing.is_boss());
    let strong_target =
        enemies.iter_many(&arsenal.targets).find(|(.., kind)| kind.health > Health::PLAYER);
    let selected_enemy = bosses.min_by_key(|(enemy, ..)| enemy.spawn_index).or(strong_target);
    if let Some((_, thing, health, kind)) = selected_enemy.filter(|_| !exploration.is_map_open) {
        let health_bar = format_meter(health.0 as f32 / kind.health as f32, 24);
        screen.print_centred_text(
            0,
            &format!(" {:.16} {health_bar} ", thing.format_label().to_uppercase()),
            RED,
            PANEL_BACKGROUND,
        );
    }
}

/// Returns the text and colour of the ammunition counter. A weapon that uses no ammunition shows
/// the number of charges instead, or no text if that is zero.
fn format_ammo_counter(
    arsenal: &Arsenal,
    weapons: &Query<&Weapon>,
    ammo_kinds: &AmmoKinds,
) -> (String, Rgb) {
    let equipped_weapon = weapons
        .iter()
        .find(|weapon| weapon.name == arsenal.equipped_weapon && weapon.ammo_per_shot > 0);
    let kind = equipped_weapon.map_or(AmmoKind::CHARGES, |weapon| weapon.ammo());
    let is_visible = equipped_weapon.is_some() || arsenal.rounds(kind) > 0;
    let text = if is_visible { format!("♦ {}", arsenal.rounds(kind)) } else { String::new() };
    (text, ammo_kinds.find_by_name(&kind).map_or(BLUE, |kind| kind.colour))
}

/// Formats the occupied weapon slots with the equipped one in brackets, such as `1[2]3`. An
/// equipped weapon without a slot is shown by its label.
fn format_weapon_slots(arsenal: &Arsenal, weapons: &Query<&Weapon>) -> String {
    let format_slot = |slot: u32| {
        let mut slot_weapons = weapons.iter().filter(|weapon| weapon.slot == Some(slot)).peekable();
        slot_weapons.peek()?;
        let is_equipped = slot_weapons.any(|weapon| weapon.name == arsenal.equipped_weapon);
        Some(if is_equipped { format!("[{slot}]") } else { slot.to_string() })
    };
    let unslotted_label = weapons
        .iter()
        .find(|weapon| weapon.slot.is_none() && weapon.name == arsenal.equipped_weapon)
        .map(|weapon| format!("[{:.10}]", weapon.label()));
    (1..=7)
        .filter_map(format_slot)
        .chain(unslotted_label)
        .collect::<Vec<_>>()
        .join(" ")
        .replace(" [", "[")
        .replace("] ", "]")
}

/// Draws the status bar, the banner and the interaction prompt, and appends the player's position
/// and orientation to the debug overlay.
pub(super) fn draw_hud(
    run: Res<Run>,
    level: Res<Level>,
    banner: Res<Banner>,
    watch_state: Res<LevelWatchState>,
    camera: Res<PlayerCamera>,
    player: Single<(&Player, &Body, &Facing, &Health, &Keys, &Arsenal)>,
    modifiers: Single<(&Armour, &Boosts, &Upgrades)>,
    weapons: Query<&Weapon>,
    ammo_kinds: Res<AmmoKinds>,
    stats: Res<LevelStats>,
    exploration: Res<ExplorationState>,
    mut bar: StatusBar,
    mut debug_lines: ResMut<DebugOverlayLines>,
) {
    let (player, body, facing, health, keys, arsenal) = *player;
    let (armour, boosts, upgrades) = *modifiers;
    // Shorten the health meter on a narrow screen, so that the other items fit.
    let meter_width = if bar.screen.size().x < 100 { 5 } else { 10 };
    let health_text = format!(
        "♥ {} {:<3}",
        format_meter(health.0 as f32 / upgrades.max_health() as f32, meter_width),
        health.0
    );
    let format_counter = |label: &str, count: u32| {
        if count > 0 { format!("{label} {count}") } else { String::new() }
    };
    let [fury_text, ward_text] = [
        ("fury", boosts.remaining_fury_ticks(run.tick)),
        ("ward", boosts.remaining_ward_ticks(run.tick)),
    ]
    .map(|(name, ticks)| format_counter(name, ticks.div_ceil(TICKS_PER_SECOND)));
    let (ammo_text, ammo_colour) = format_ammo_counter(arsenal, &weapons, &ammo_kinds);
    let slots_text = if stats.kills.total > 0 || weapons.count() > 2 {
        format_weapon_slots(arsenal, &weapons)
    } else {
        String::new()
    };
    let key_icons = KeyColour::ALL.map(|key| {
        if keys.contains_key(key) {
            format!("{}─╖", select_key_symbol(key).0)
        } else {
            String::new()
        }
    });
    let time_text = format!("{}:{:02}", run.seconds() as u32 / 60, run.seconds() as u32 % 60);
    let score_text = if run.score > 0 { format!("{} pts", run.score) } else { String::new() };
    let sprint_icon = if player.is_sprinting { "»»" } else { "" };
    let status_items = [
        (&*health_text, RED),
        (&format_counter("▲", armour.0), TEXT),
        (&ammo_text, ammo_colour),
        (&slots_text, MUTED_TEXT),
        (&key_icons[0], RED),
        (&key_icons[1], BLUE),
        (&key_icons[2], GOLD),
        (&fury_text, RED),
        (&ward_text, GOLD),
        (&score_text, GOLD),
        (&time_text, TEXT),
        (sprint_icon, MUTED_TEXT),
    ];
    let hints = ["{edit} edit", "{guide} guide", "{map} map", "{fire} fire", "{use} open"];
    bar.draw(&status_items, &hints[usize::from(run.launch.parent_mode.is_none())..]);

    let row_count = bar.screen.size().y;
    if let Some(error) = &watch_state.error_message {
        bar.draw_banner(row_count / 4, &format!("{error}. Using the last valid version."));
    } else if run.tick < banner.expiry_tick
        && !(exploration.is_map_open && banner.text == level.name)
    {
        // Draw a long banner below the minimap, so that they do not overlap.
        let is_long = banner.text.chars().count() as i32 > bar.screen.size().x / 2;
        bar.draw_banner(if is_long { row_count / 6 + 3 } else { row_count / 8 }, &banner.text);
    }
    match find_door_ahead(&level, body, facing).filter(|_| !exploration.is_map_open) {
        Some((_, DoorType::Locked(key))) if !keys.contains_key(key) => {
            bar.draw_banner(row_count / 2 + 2, &format!("This door needs the {key} key"))
        }
        Some((_, DoorType::Plain | DoorType::Locked(_))) => {
            bar.draw_banner(row_count / 2 + 2, "{use} open")
        }
        _ if find_switch_ahead(&level, body, facing).is_some() => {
            bar.draw_banner(row_count / 2 + 2, "{use} use")
        }
        _ => {}
    }
    debug_lines.0.extend([
        format!(
            "x {:.2}  y {:.2}  height {:.2}",
            body.position.x, body.position.z, body.position.y
        ),
        format!("heading {:.1}°  pitch {:.1}°", facing.yaw(), facing.pitch()),
        format!("field of view {}°", camera.field_of_view),
    ]);
}
