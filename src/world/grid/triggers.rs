//! The signals, transitions and teleporter target of a tile.

use std::collections::BTreeSet;

use bevy::prelude::*;

use super::Level;
use crate::content::Id;

/// The signal that a tile sends, and its transitions to other tiles, which are identified by their
/// legend symbols.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TileTriggers {
    /// The signal sent by the tile, or by the pickup or the enemy on it.
    pub output_signal: Option<Id>,
    /// Each signal that the tile handles, with the symbol of the tile that it then becomes.
    pub signal_transitions: Vec<(Id, char)>,
    /// The delay between a handled signal and the start of its transition, in seconds.
    pub delay_seconds: f32,
    /// The tile's lifetime in seconds, and the symbol of the tile that it then becomes.
    pub timed_transition: Option<(f32, char)>,
    /// The speed of a transition to this tile, in cells per second. It also applies to a transition
    /// from this tile if the target tile specifies no speed.
    pub speed: Option<f32>,
    /// The destination of a body that enters the tile, if the tile is a teleporter.
    pub teleport: Option<TeleportTarget>,
}

/// The destination of a teleporter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TeleportTarget {
    /// The symbol that marks the destination in the level file.
    pub symbol: char,
    /// The only cell that has `symbol`.
    pub cell: IVec2,
}

impl TileTriggers {
    /// Returns the symbol of the tile that this tile becomes on `signal`, if it handles `signal`.
    pub fn find_transition(&self, signal: Id) -> Option<char> {
        self.signal_transitions.iter().find(|&&(name, _)| name == signal).map(|&(_, symbol)| symbol)
    }

    /// Iterates over the target symbols of the tile's signal transitions and timed transition.
    pub fn iter_successor_symbols(&self) -> impl Iterator<Item = char> {
        self.signal_transitions
            .iter()
            .map(|&(_, symbol)| symbol)
            .chain(self.timed_transition.map(|(_, symbol)| symbol))
    }
}

impl Level {
    /// Returns a warning for each signal that the legend sends but does not handle, or handles but
    /// does not send. Only a plugin could use such a signal, so it is probably misspelt.
    pub fn lint_unmatched_signals(&self) -> Vec<String> {
        let sent_signals: BTreeSet<_> =
            self.legend.iter().filter_map(|tile| tile.triggers.output_signal).collect();
        let handled_signals: BTreeSet<_> = self
            .legend
            .iter()
            .flat_map(|tile| &tile.triggers.signal_transitions)
            .map(|&(signal, _)| signal)
            .collect();
        let phases = self.legend.iter().flat_map(|tile| &tile.thing).flat_map(|kind| &kind.phases);
        let phase_signals: BTreeSet<_> = phases.filter_map(|phase| phase.signal).collect();
        let unhandled_warnings = sent_signals
            .difference(&handled_signals)
            .map(|signal| format!("signal {:?} is never handled", signal.0));
        let unsent_warnings = handled_signals
            .difference(&sent_signals)
            .filter(|signal| !phase_signals.contains(signal))
            .map(|signal| format!("signal {:?} is never sent", signal.0));
        unhandled_warnings.chain(unsent_warnings).collect()
    }
}
