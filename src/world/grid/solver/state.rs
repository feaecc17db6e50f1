//! The solver's abstraction of a level's state, and the transitions between such states.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use super::SolverEntity;
use crate::{
    content::Id,
    world::{KeyColourSet, Level},
};

/// The part of a level's state that affects which cells the player can reach.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SolverState {
    pub keys: KeyColourSet,
    /// For each mechanism, its current symbol and the target symbol of its delayed transition.
    pub mechanism_symbols: Vec<(char, Option<char>)>,
    /// The entities that are not yet collected or killed. Initial entities that send no signal are
    /// excluded, because the search stores their keys separately.
    pub remaining_entities: BTreeSet<SolverEntity>,
}

impl SolverState {
    pub fn new(
        level: &Level,
        keys: KeyColourSet,
        entities: impl IntoIterator<Item = SolverEntity>,
    ) -> Self {
        let mechanism_symbols = level.mechanisms.iter().map(|mechanism| {
            let delayed_transition = mechanism
                .state
                .pending_transition
                .filter(|pending| pending.is_signal_triggered && mechanism.affects_solvability);
            (mechanism.state.symbol, delayed_transition.map(|pending| pending.symbol))
        });
        Self {
            keys,
            mechanism_symbols: mechanism_symbols.collect(),
            remaining_entities: entities.into_iter().collect(),
        }
    }

    /// Iterates over the signals that trigger a transition in this state.
    pub fn iter_handled_signals(&self, level: &Level) -> impl Iterator<Item = Id> {
        let relevant_mechanisms = self
            .mechanism_symbols
            .iter()
            .zip(&level.mechanisms)
            .filter(|(_, mechanism)| mechanism.affects_solvability);
        relevant_mechanisms.flat_map(|(&(symbol, _), _)| {
            let transitions = level.find_legend_tile(symbol).triggers.signal_transitions.iter();
            transitions.filter(move |&&(_, target)| target != symbol).map(|&(signal, _)| signal)
        })
    }

    /// Returns the symbol to which `signal` changes the mechanism at `mechanism_index`, if any.
    fn find_transition(&self, level: &Level, mechanism_index: usize, signal: Id) -> Option<char> {
        let symbol = level.mechanisms[mechanism_index]
            .affects_solvability
            .then_some(self.mechanism_symbols[mechanism_index].0)?;
        let triggers = &level.find_legend_tile(symbol).triggers;
        triggers.find_transition(signal).filter(|&target| target != symbol)
    }

    /// Simulates [`Level::dispatch_signal`], after completing the transitions that earlier signals
    /// have delayed.
    pub fn apply_signal(&mut self, level: &Level, signal: Id) {
        if self.iter_handled_signals(level).any(|handled| handled == signal) {
            self.complete_delayed_transitions(level);
        }
        for index in 0..self.mechanism_symbols.len() {
            let Some(target) = self.find_transition(level, index, signal) else { continue };
            let tile = level.find_legend_tile(self.mechanism_symbols[index].0);
            if tile.triggers.delay_seconds > 0.0 {
                self.mechanism_symbols[index].1 = Some(target);
            } else {
                self.apply_transition(level, index, target);
            }
        }
    }

    /// Completes all delayed transitions in one step. Completing them independently would double
    /// the state count for each one.
    fn complete_delayed_transitions(&mut self, level: &Level) {
        for index in 0..self.mechanism_symbols.len() {
            if let Some(target) = self.mechanism_symbols[index].1 {
                self.apply_transition(level, index, target);
            }
        }
    }

    /// Returns the states that waiting can produce: the state after all delayed transitions, or,
    /// if there are none, one state for the expiry of each timer.
    pub fn compute_timer_successors(&self, level: &Level) -> Vec<Self> {
        if self.mechanism_symbols.iter().any(|(_, delayed)| delayed.is_some()) {
            let mut successor = self.clone();
            successor.complete_delayed_transitions(level);
            return vec![successor];
        }
        // Mechanisms that currently have the same symbol share one timer.
        let mut mechanisms_by_timer = BTreeMap::<_, Vec<_>>::new();
        for (index, &(symbol, _)) in self.mechanism_symbols.iter().enumerate() {
            if let Some((_, target)) = level.find_legend_tile(symbol).triggers.timed_transition
                && target != symbol
                && level.mechanisms[index].affects_solvability
            {
                mechanisms_by_timer.entry((symbol, target)).or_default().push(index);
            }
        }
        let expire_timer = |((_, target), mechanism_indices): (_, Vec<_>)| {
            let mut successor = self.clone();
            for index in mechanism_indices {
                successor.apply_transition(level, index, target);
            }
            successor
        };
        mechanisms_by_timer.into_iter().map(expire_timer).collect()
    }

    /// Removes `enemies`, drops their keys and applies their signals. All of `enemies` must have
    /// the same `signal`.
    pub fn kill_enemies(&mut self, level: &Level, enemies: &[SolverEntity]) {
        for enemy in enemies {
            self.remaining_entities.remove(enemy);
            let dropped_key = SolverEntity {
                is_enemy: false,
                signal: None,
                phase_signals: Vec::new(),
                ..enemy.clone()
            };
            self.remaining_entities.extend(enemy.key.map(|_| dropped_key));
            enemy.phase_signals.iter().for_each(|&signal| self.apply_signal(level, signal));
        }
        // The group's signal is not sent if a boss phase has spawned more enemies with that signal.
        let group_signal = enemies.first().and_then(|enemy| enemy.signal);
        let is_in_group = |entity: &SolverEntity| entity.is_enemy && entity.signal == group_signal;
        if let Some(signal) = group_signal
            && !self.remaining_entities.iter().any(is_in_group)
        {
            self.apply_signal(level, signal);
        }
    }

    /// Sets the mechanism at `mechanism_index` to `symbol`, and spawns the entities of that tile.
    fn apply_transition(&mut self, level: &Level, mechanism_index: usize, symbol: char) {
        self.mechanism_symbols[mechanism_index] = (symbol, None);
        self.remaining_entities.extend(SolverEntity::iter_tile_entities(
            level,
            level.find_legend_tile(symbol),
            &level.mechanisms[mechanism_index].cells,
        ));
    }
}
