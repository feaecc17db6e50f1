//! Resolves each symbol to a [`Tile`], from the standard legend and the legend in the level header.

use std::{collections::BTreeMap, sync::LazyLock};

use bevy::math::IVec2;
use indexmap::IndexSet;
use toml::Spanned;

use super::header::{LegendEntrySpec, LevelHeader};
use crate::{
    storage::{Diagnostic, parse_toml},
    world::{DoorType, LightSource, TeleportTarget, ThingKinds, Tile, TileTriggers},
};

/// The maximum number of symbols in a legend, because a cell stores its tile index in one byte.
const MAX_SYMBOL_COUNT: usize = 256;
/// The symbols whose entry in a level extends the standard definition. An entry for any other
/// symbol replaces the standard definition.
const FIXED_SYMBOLS: [char; 4] = ['#', '.', '@', '>'];
const DEFAULT_DOOR_HEIGHT: f32 = 1.0;
const DEFAULT_ROOM_HEIGHT: f32 = 1.5;
const DEFAULT_WALL_HEIGHT: f32 = 2.0;
const MIN_SPEED_CELLS_PER_SECOND: f32 = 0.05;

static STANDARD_LEGEND: LazyLock<BTreeMap<char, LegendEntrySpec>> = LazyLock::new(|| {
    parse_toml(include_str!("legend.toml")).expect("the built-in legend.toml is valid")
});

/// Returns the category of `symbol` in the standard legend, or `None` if the standard legend does
/// not define it. The symbols of things are not considered.
pub fn classify_standard_symbol(symbol: char) -> Option<StandardSymbol> {
    match FIXED_SYMBOLS.contains(&symbol) {
        true => Some(StandardSymbol::Fixed),
        false => STANDARD_LEGEND.get(&symbol).map(|_| StandardSymbol::Replaceable),
    }
}

/// The category of a symbol in the standard legend, which every level inherits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandardSymbol {
    /// The symbol is `#`, `.`, `@` or `>`, and cannot be reassigned.
    Fixed,
    /// The symbol can be reassigned to a thing.
    Replaceable,
}

struct LegendResolver<'a> {
    /// The legend entries in the level header.
    custom_entries: BTreeMap<char, &'a LegendEntrySpec>,
    things: &'a ThingKinds,
    /// The default values that `.` and `#` inherit.
    base_tile: Tile,
}

/// Returns a tile for each symbol that the level can use, in this order: the fixed symbols (`#`
/// first, then `.`), the entries of `header`, and the standard symbols.
///
/// If that exceeds [`MAX_SYMBOL_COUNT`], a standard symbol is included only if it satisfies
/// `is_in_grid` or is quoted in `header_text`.
pub(super) fn resolve_tiles(
    header: &LevelHeader,
    header_text: &str,
    things: &ThingKinds,
    is_in_grid: impl Fn(char) -> bool,
) -> Result<Vec<Tile>, Diagnostic> {
    let mut custom_entries = BTreeMap::new();
    let mut key_offsets = BTreeMap::new();
    for (key, entry) in &header.legend {
        let is_visible = |symbol: &char| !symbol.is_whitespace() && !symbol.is_control();
        let symbol = key.get_ref().parse().ok().filter(is_visible).ok_or_else(|| {
            let cause = format!("legend key {:?} is not one visible character", key.get_ref());
            Diagnostic::from_offset(header_text, key.span().start, cause)
        })?;
        custom_entries.insert(symbol, entry);
        key_offsets.insert(symbol, key.span().start);
    }
    // Steps, lintels and secret doors use the texture of `#` by default.
    let mut base_tile = create_base_tile(header);
    let wall_entry = custom_entries.get(&'#').copied();
    if let Some(texture) = wall_entry.and_then(|entry| entry.wall_texture.as_ref()) {
        base_tile.side_texture = texture.get_ref().clone();
    }
    let floor_height =
        custom_entries.get(&'.').and_then(|entry| entry.floor).map_or(0.0, |height| height.0);
    base_tile.height = wall_entry
        .and_then(|entry| entry.height)
        .map_or(floor_height + DEFAULT_WALL_HEIGHT, |height| height.0);
    let resolver = LegendResolver { custom_entries, things, base_tile };

    let required_symbols = FIXED_SYMBOLS.into_iter().chain(resolver.custom_entries.keys().copied());
    let standard_symbols =
        STANDARD_LEGEND.keys().copied().chain(things.iter().filter_map(|kind| kind.symbol));
    let mut symbols: IndexSet<char> =
        required_symbols.clone().chain(standard_symbols.clone()).collect();
    if symbols.len() > MAX_SYMBOL_COUNT {
        let is_in_header = |symbol| {
            header_text.contains(&format!("\"{symbol}\""))
                || header_text.contains(&format!("'{symbol}'"))
        };
        let used_symbols =
            standard_symbols.filter(|&symbol| is_in_grid(symbol) || is_in_header(symbol));
        symbols = required_symbols.chain(used_symbols).collect();
    }
    if symbols.len() > MAX_SYMBOL_COUNT {
        let cause = format!("the legend has more than the limit of {MAX_SYMBOL_COUNT} characters");
        return Err(Diagnostic::new(cause));
    }
    let build_tile = |(legend_index, &symbol)| {
        let offset = key_offsets.get(&symbol).or(key_offsets.get(&'.')).copied().unwrap_or(0);
        let create_error =
            |cause| Diagnostic::from_offset(header_text, offset, format!("{symbol:?} {cause}"));
        let tile = Tile { legend_index, ..resolver.resolve_tile(symbol, 0).map_err(create_error)? };
        let teleport_symbol = tile.triggers.teleport.map(|target| target.symbol);
        let undefined_symbol = tile
            .triggers
            .iter_successor_symbols()
            .chain(teleport_symbol)
            .find(|referenced_symbol| !symbols.contains(referenced_symbol));
        match undefined_symbol {
            Some(undefined_symbol) => {
                Err(create_error(format!("references {undefined_symbol:?}, which is not defined")))
            }
            None => Ok(tile),
        }
    };
    symbols.iter().enumerate().map(build_tile).collect()
}

fn create_base_tile(header: &LevelHeader) -> Tile {
    Tile {
        symbol: '.',
        solid: false,
        is_start: false,
        is_exit: false,
        floor: 0.0,
        ceiling: if header.sky.is_some() { f32::INFINITY } else { DEFAULT_ROOM_HEIGHT },
        height: DEFAULT_WALL_HEIGHT,
        side_texture: "brick".to_owned(),
        floor_texture: "flagstone".to_owned(),
        ceiling_texture: "slab".to_owned(),
        door: None,
        damage_per_second: 0,
        light: None,
        thing: None,
        difficulties: None,
        is_checkpoint: false,
        next_level: None,
        sign_text: None,
        wall_text: None,
        panel_texture: None,
        grate_texture: None,
        triggers: TileTriggers::default(),
        legend_index: 0,
        closed_fraction: None,
    }
}

impl LegendResolver<'_> {
    /// Resolves and validates the tile of `symbol`. `depth` is the recursion depth, which detects
    /// cycles of `like` references. The caller prefixes an error message with the symbol.
    fn resolve_tile(&self, symbol: char, depth: usize) -> Result<Tile, String> {
        if depth > MAX_SYMBOL_COUNT {
            return Err("has a circular `like` reference".to_owned());
        }
        let custom_entry = self.custom_entries.get(&symbol).copied();
        let base_symbol = custom_entry.and_then(|entry| entry.base_symbol);
        let mut tile = match base_symbol.filter(|&base_symbol| base_symbol != symbol) {
            Some(base_symbol) => self.resolve_tile(base_symbol, depth + 1)?,
            None if matches!(symbol, '#' | '.') => {
                Tile { solid: symbol == '#', ..self.base_tile.clone() }
            }
            None => self.resolve_tile('.', depth + 1)?,
        };
        tile.symbol = symbol;
        if custom_entry.is_none() || FIXED_SYMBOLS.contains(&symbol) || base_symbol == Some(symbol)
        {
            match self.things.iter().find(|kind| kind.symbol == Some(symbol)) {
                Some(kind) => tile.thing = Some(kind.clone()),
                None => self.apply_entry(
                    STANDARD_LEGEND
                        .get(&symbol)
                        .ok_or(format!("is `like` {symbol:?}, which is not defined"))?,
                    &mut tile,
                ),
            }
        }
        tile.is_start |= symbol == '@';
        tile.is_exit |= symbol == '>';
        if let Some(entry) = custom_entry {
            self.apply_entry(entry, &mut tile);
        }
        let has_wall_text = custom_entry.is_some_and(|entry| entry.wall_text.is_some());
        match tile {
            Tile { solid: true, symbol: '.' | '@' | '>', .. } => Err("cannot be a wall".to_owned()),
            Tile { symbol: '@', .. } if tile.is_barrier() => Err("must be walkable".to_owned()),
            Tile {
                triggers: TileTriggers { speed: Some(..MIN_SPEED_CELLS_PER_SECOND), .. },
                ..
            } => Err(format!("has a `speed` below the minimum of {MIN_SPEED_CELLS_PER_SECOND}")),
            Tile { solid: false, .. } if has_wall_text => {
                Err("has `words`, which is valid only on a wall. Use `sign` on a floor".to_owned())
            }
            Tile { solid: false, panel_texture: Some(_), .. } => {
                Err("has a `panel`, which is valid only on a wall".to_owned())
            }
            // Every cell outside the grid also uses the `#` tile.
            Tile { symbol: '#', .. } if tile.triggers != TileTriggers::default() => {
                Err("cannot have triggers: define a separate character for this wall".to_owned())
            }
            Tile { solid: false, symbol: '#', .. } => Err("must be a wall".to_owned()),
            Tile { solid: true, .. } => Ok(Tile {
                is_start: false,
                is_exit: false,
                door: None,
                thing: None,
                light: None,
                grate_texture: None,
                triggers: TileTriggers { teleport: None, ..tile.triggers },
                ..tile
            }),
            Tile { floor, ceiling, .. } if ceiling < floor => {
                Err(format!("has its floor, {floor}, above its ceiling, {ceiling}"))
            }
            Tile { light: Some(LightSource { radius, .. }), .. }
                if !(0.5..=LightSource::MAX_RADIUS).contains(&radius) =>
            {
                Err(format!(
                    "has a light of radius {radius}, which is not between 0.5 and {}",
                    LightSource::MAX_RADIUS
                ))
            }
            _ => Ok(tile),
        }
    }

    /// Overwrites the fields of `tile` that `entry` specifies.
    fn apply_entry(&self, entry: &LegendEntrySpec, tile: &mut Tile) {
        let clone_value =
            |field: &Option<Spanned<String>>| field.as_ref().map(|value| value.get_ref().clone());
        let side_texture = clone_value(&entry.wall_texture).or(clone_value(&entry.side_texture));
        let texture_overrides = [
            (&mut tile.side_texture, side_texture),
            (&mut tile.floor_texture, clone_value(&entry.floor_texture)),
            (&mut tile.ceiling_texture, clone_value(&entry.ceiling_texture)),
        ];
        for (texture, new_texture) in texture_overrides {
            if let Some(new_texture) = new_texture {
                *texture = new_texture;
            }
        }
        tile.solid |= entry.wall_texture.is_some();
        tile.height = entry.height.map_or(tile.height, |height| height.0);
        tile.floor = entry.floor.map_or(tile.floor, |floor| floor.0);
        tile.door = entry.door.or(tile.door);
        let is_sliding_door = tile.door.is_some_and(|door| door != DoorType::Secret);
        tile.ceiling = match entry.ceiling {
            Some(ceiling) => ceiling.0,
            None if is_sliding_door && (entry.door.is_some() || entry.floor.is_some()) => {
                tile.floor + DEFAULT_DOOR_HEIGHT
            }
            None if entry.sky == Some(true) => f32::INFINITY,
            None if entry.sky == Some(false) && tile.ceiling.is_infinite() => {
                tile.floor + DEFAULT_ROOM_HEIGHT
            }
            None => tile.ceiling,
        };
        if is_sliding_door && entry.door.is_some() && entry.side_texture.is_none() {
            tile.side_texture = match tile.door {
                Some(DoorType::Locked(key)) => format!("door_{key}"),
                _ => "door".to_owned(),
            };
        }
        tile.damage_per_second =
            entry.hazard_damage.map_or(tile.damage_per_second, |damage| damage.0 as u32);
        tile.light = entry.light.or(tile.light);
        tile.difficulties = entry.difficulties.clone().or(tile.difficulties.take());
        tile.is_checkpoint = entry.checkpoint.unwrap_or(tile.is_checkpoint);
        tile.next_level = entry.next_level.clone().or(tile.next_level.take());
        tile.sign_text = entry.sign.clone().or(tile.sign_text.take());
        tile.wall_text = clone_value(&entry.wall_text).or(tile.wall_text.take());
        tile.panel_texture = clone_value(&entry.panel).or(tile.panel_texture.take());
        tile.grate_texture = clone_value(&entry.grate).or(tile.grate_texture.take());
        apply_triggers(entry, &mut tile.triggers);
        tile.thing = clone_value(&entry.thing)
            .and_then(|name| self.things.find_by_name(&name).cloned())
            .or(tile.thing.take());
    }
}

fn apply_triggers(entry: &LegendEntrySpec, triggers: &mut TileTriggers) {
    if let Some(signal) = entry.output_signal {
        triggers.output_signal = Some(signal).filter(|signal| !signal.is_empty());
    }
    if let Some(target) = &entry.teleport {
        // `LevelGrid::populate_level` replaces the placeholder `cell`.
        let symbol = target.get_ref().chars().next();
        triggers.teleport = symbol.map(|symbol| TeleportTarget { symbol, cell: IVec2::NEG_ONE });
    }
    if let Some(transitions) = &entry.signal_transitions {
        triggers.signal_transitions =
            transitions.iter().map(|(&signal, &symbol)| (signal, symbol)).collect();
    }
    triggers.delay_seconds = entry.delay.map_or(triggers.delay_seconds, |seconds| seconds.0);
    triggers.timed_transition = entry
        .timed_transition
        .map(|transition| (transition.delay_seconds.0, transition.target_symbol))
        .or(triggers.timed_transition);
    triggers.speed = entry.speed.map(|speed| speed.0).or(triggers.speed);
}
