//! A mutable tile grid that serialises to level text, allocating legend symbols on demand.

use bevy::prelude::*;
use indexmap::IndexSet;

/// The first code point for allocated symbols. It is greater than every standard legend symbol.
const FIRST_SYMBOL_CODE_POINT: u32 = 'Ā' as u32;

/// A tile definition in the legend: a base symbol and the properties that override it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LegendEntry {
    /// The symbol that this entry inherits from, written as the `like` key.
    pub base_symbol: char,
    /// TOML fragments of the form `, key = value`.
    properties: Vec<String>,
}

impl LegendEntry {
    pub fn from_symbol(base_symbol: char) -> Self {
        Self { base_symbol, properties: Vec::new() }
    }

    /// Creates an entry based on `base_symbol` whose `floor` is `height`, rounded to two decimal
    /// places.
    pub fn from_floor_height(base_symbol: char, height: f32) -> Self {
        Self::from_symbol(base_symbol)
            .with_property("floor", f64::from((height * 100.0).round()) / 100.0)
    }

    pub fn with_property(mut self, key: &str, value: impl Into<toml::Value>) -> Self {
        self.properties.push(format!(", {key} = {}", value.into()));
        self
    }

    /// Returns whether this is a floor tile with no property other than its height.
    pub fn is_empty_floor(&self) -> bool {
        matches!(self.base_symbol, '.' | ',') && self.properties.len() == 1
    }
}

/// A tile grid with a deduplicated legend.
pub(super) struct LevelTextBuilder {
    legend: IndexSet<LegendEntry>,
    /// The index into `legend` of each cell, as `rows[y][x]`.
    rows: Vec<Vec<usize>>,
}

impl LevelTextBuilder {
    /// Creates a grid of `size` cells filled with walls.
    pub fn new(size: IVec2) -> Self {
        Self {
            legend: [LegendEntry::from_symbol('#')].into(),
            rows: vec![vec![0; size.x as usize]; size.y as usize],
        }
    }

    pub fn get_tile(&self, cell: IVec2) -> LegendEntry {
        self.legend[self.rows[cell.y as usize][cell.x as usize]].clone()
    }

    pub fn set_tile(&mut self, cell: IVec2, tile: LegendEntry) {
        self.rows[cell.y as usize][cell.x as usize] = self.legend.insert_full(tile).0;
    }

    /// Adds the thing `thing_name` to the existing tile at `cell`.
    pub fn place_thing(&mut self, cell: IVec2, thing_name: &str) {
        self.set_tile(cell, self.get_tile(cell).with_property("thing", thing_name));
    }

    /// Returns `tile` with a transition to `target_tile` on `signal`, and adds `target_tile` to the
    /// legend.
    pub fn add_transition(
        &mut self,
        tile: LegendEntry,
        signal: &str,
        target_tile: LegendEntry,
    ) -> LegendEntry {
        tile.with_property(&format!("on.{signal}"), self.intern_entry(target_tile))
    }

    /// Adds `entry` to the legend if it is absent, and returns its symbol.
    fn intern_entry(&mut self, entry: LegendEntry) -> String {
        let index = self.legend.insert_full(entry).0;
        self.get_symbol(index).to_string()
    }

    /// Returns the symbol of the legend entry at `index`. An entry without properties uses its base
    /// symbol.
    fn get_symbol(&self, index: usize) -> char {
        let entry = &self.legend[index];
        char::from_u32(FIRST_SYMBOL_CODE_POINT + index as u32)
            .filter(|_| !entry.properties.is_empty())
            .unwrap_or(entry.base_symbol)
    }

    /// Serialises the allocated legend entries, the `---` separator and the grid.
    pub fn to_text(&self) -> String {
        let allocated_entries =
            self.legend.iter().enumerate().filter(|(_, entry)| !entry.properties.is_empty());
        let legend = allocated_entries.map(|(index, LegendEntry { base_symbol, properties })| {
            let symbol = self.get_symbol(index);
            format!("\"{symbol}\" = {{ like = \"{base_symbol}\"{} }}\n", properties.concat())
        });
        let grid = self
            .rows
            .iter()
            .flat_map(|row| row.iter().map(|&index| self.get_symbol(index)).chain(['\n']));
        format!("{}---\n{}", String::from_iter(legend), String::from_iter(grid))
    }
}
