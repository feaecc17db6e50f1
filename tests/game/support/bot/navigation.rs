//! The bot's navigation: routes to useful nearby pickups, or else to the solver's next objective.

use glyphdelve::{
    content::Id,
    prelude::*,
    world::{AmmoKind, DoorType, Objective, ObjectiveKind, Pickup, Tile},
};

use super::{
    InputCommand, Style,
    perception::{PlayerSnapshot, ThreatObservation},
};

const NEIGHBOUR_OFFSETS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
const REPLAN_INTERVAL_TICKS: u32 = 20;
/// The maximum route length to a useful pickup.
const MAX_DETOUR_CELLS: f64 = 14.0;
/// The maximum route length to a health pickup when health is below 40.
const MAX_LOW_HEALTH_DETOUR_CELLS: f64 = 45.0;
/// The distance, in cells, within which the bot counts as being at the centre of a cell.
const CENTRE_TOLERANCE: f32 = 0.15;

/// The bot's current route and objective.
#[derive(Default)]
pub struct NavigationController {
    /// The remaining route, starting with the player's cell.
    route_cells: Vec<IVec2>,
    objective_kind: Option<ObjectiveKind>,
    /// The cell of the pickup that the route detours to.
    pickup_cell: Option<IVec2>,
    next_replan_tick: u32,
}

impl NavigationController {
    /// Returns the input that follows the route for one tick, replanning first if necessary.
    pub fn plan_movement(
        &mut self,
        level: &Level,
        player: &PlayerSnapshot,
        observation: &ThreatObservation,
        style: Style,
    ) -> InputCommand {
        let current_cell = player.cell();
        let current_index = self.route_cells.iter().position(|&cell| cell == current_cell);
        self.route_cells.drain(..current_index.unwrap_or(self.route_cells.len()));
        let is_off_route = self.route_cells.is_empty() && self.objective_kind.is_some();
        if player.tick >= self.next_replan_tick || is_off_route {
            self.plan_route(level, player, style);
        }
        let centre_offset = player.compute_horizontal_offset(level.centre_of(current_cell));
        let centring_direction =
            if centre_offset.length() > CENTRE_TOLERANCE { centre_offset } else { Vec2::ZERO };
        let Some(&next_cell) = self.route_cells.get(1) else {
            return self.plan_arrival(level, player, observation, centring_direction);
        };

        let next_offset = player.compute_horizontal_offset(level.centre_of(next_cell));
        let next_tile = level.tile(next_cell);
        let mut command = InputCommand { look_direction: Some(next_offset), ..default() };
        if next_tile.door.is_some() && level.is_blocked(next_cell) {
            command.tapped_keys.push(Key::E);
        }
        let is_under_crusher = has_current_or_future_tile(level, current_cell, is_crushing);
        if !is_under_crusher && !self.can_enter_next_cell(level, current_cell, next_cell) {
            command.move_direction = centring_direction;
        } else if player.heading.angle_to(next_offset).abs() < 0.7
            || next_tile.damage_per_second > 0
            || is_under_crusher
        {
            let blocking_keg_offset = observation
                .keg_positions
                .iter()
                .map(|&position| player.compute_horizontal_offset(position))
                .find(|offset| offset.length() < 0.9 && offset.dot(next_offset) > 0.0);
            command.move_direction = blocking_keg_offset.map_or(next_offset, |offset| {
                offset.perp() * offset.perp_dot(next_offset).signum()
            });
            let is_at_ledge = next_tile.floor > player.body.position.y + Body::MAX_STEP_HEIGHT
                && next_offset.length() < 1.2;
            command.tapped_keys.extend(is_at_ledge.then_some(Key::Space));
        }
        command
    }

    /// Returns whether the bot can move from `current_cell` to `next_cell` without waiting for a
    /// moving floor, a timed hazard or a crusher.
    fn can_enter_next_cell(&self, level: &Level, current_cell: IVec2, next_cell: IVec2) -> bool {
        // During a transition, the legend tile of a cell's symbol has its final heights.
        let current_tile = level.tile(current_cell);
        let current_final_tile = level.find_legend_tile(current_tile.symbol);
        let next_tile = level.tile(next_cell);
        let next_final_tile = level.find_legend_tile(next_tile.symbol);

        let is_next_floor_rising =
            next_tile.floor < next_final_tile.floor.min(current_tile.floor - Body::MAX_STEP_HEIGHT);
        let is_current_floor_descending = current_tile.floor
            > (current_final_tile.floor + Body::MAX_STEP_HEIGHT)
                .max(next_tile.floor + Body::MAX_CLIMB_HEIGHT);
        let is_temporary_hazard = next_tile.damage_per_second > current_tile.damage_per_second
            && iter_timed_tiles(level, next_tile).any(|tile| tile.damage_per_second == 0);
        let is_crusher = has_current_or_future_tile(level, next_cell, is_crushing);
        let is_ceiling_rising =
            !is_crushing(next_final_tile) && next_tile.ceiling < next_final_tile.ceiling;
        let must_wait = is_next_floor_rising
            || is_current_floor_descending
            || is_temporary_hazard
            || (is_crusher && !is_ceiling_rising);
        current_tile.can_traverse_to(next_tile) && !must_wait
    }

    /// Returns the input for the last cell of the route, or for when there is no route.
    fn plan_arrival(
        &mut self,
        level: &Level,
        player: &PlayerSnapshot,
        observation: &ThreatObservation,
        centring_direction: Vec2,
    ) -> InputCommand {
        let mut command = InputCommand { move_direction: centring_direction, ..default() };
        // If several switches are adjacent, try each for 90 ticks.
        let switch_offsets = NEIGHBOUR_OFFSETS
            .into_iter()
            .filter(|&offset| level.tile(player.cell() + offset).is_switch());
        if let Some(offset) = switch_offsets.cycle().nth(player.tick as usize / 90)
            && self.objective_kind == Some(ObjectiveKind::Switch)
        {
            command.look_direction = Some(offset.as_vec2());
            if player.heading.dot(offset.as_vec2()) > 0.9 {
                command.tapped_keys.push(Key::E);
                self.next_replan_tick = player.tick + 1;
            }
        } else if observation.enemies.is_empty() && player.tick % 600 > 540 {
            // To avoid waiting indefinitely, move in a new direction for one second in every ten.
            command.move_direction = Vec2::from_angle((player.tick / 600) as f32 * 2.4);
        }
        command
    }

    fn plan_route(&mut self, level: &Level, player: &PlayerSnapshot, style: Style) {
        self.next_replan_tick = player.tick + REPLAN_INTERVAL_TICKS;
        self.pickup_cell =
            if style == Style::Runs { None } else { self.select_pickup_cell(level, player) };
        let objective = self
            .pickup_cell
            .map(|cell| Objective { cell, kind: ObjectiveKind::Pickup })
            .or_else(|| {
                level.find_next_objective(
                    player.cell(),
                    player.keys,
                    player.solver_entities.clone(),
                )
            });
        let route = objective.and_then(|objective| {
            level.find_safest_route(player.cell(), &[objective.cell], player.keys)
        });
        self.objective_kind = objective.filter(|_| route.is_some()).map(|objective| objective.kind);
        self.route_cells = route.map_or_default(|route| route.cells);
    }

    /// Returns the cell of the nearest useful pickup that has a safe and reversible route. The
    /// previous selection has priority, and twice the maximum route length.
    fn select_pickup_cell(&self, level: &Level, player: &PlayerSnapshot) -> Option<IVec2> {
        let is_safe_cell = |&cell: &IVec2| {
            let tile = level.tile(cell);
            tile.damage_per_second == 0
                && tile.door != Some(DoorType::Secret)
                && tile.triggers.teleport.is_none()
        };
        let is_reversible =
            |pair: &[IVec2]| level.tile(pair[1]).can_traverse_to(level.tile(pair[0]));
        let sort_keys = player.pickups.iter().filter_map(|&(cell, ref kind)| {
            let is_selected = self.pickup_cell == Some(cell);
            let max_length =
                compute_max_detour(player, kind.pickup?)? * if is_selected { 2.0 } else { 1.0 };
            if f64::from(cell.as_vec2().distance(player.cell().as_vec2())) >= max_length {
                return None;
            }
            let route = level.find_route(player.cell(), &[cell], player.keys)?;
            let is_acceptable = route.length < max_length
                && route.cells.iter().all(is_safe_cell)
                && route.cells.windows(2).all(is_reversible);
            is_acceptable.then_some((!is_selected, route.cells.len(), cell.to_array()))
        });
        sort_keys.min().map(|(.., cell)| cell.into())
    }
}

/// Returns the maximum route length to `pickup`, in cells, or `None` if `player` does not need it.
fn compute_max_detour(player: &PlayerSnapshot, pickup: Pickup) -> Option<f64> {
    let is_ammo_below = |ammo_kind: Id, threshold: u32| {
        player.weapons.iter().any(|(weapon, rounds)| {
            weapon.ammo_per_shot > 0 && weapon.ammo() == ammo_kind && *rounds < threshold
        })
    };
    match pickup {
        Pickup::Health(_) if player.health < 40 => Some(MAX_LOW_HEALTH_DETOUR_CELLS),
        Pickup::Health(_) => (player.health < 80).then_some(MAX_DETOUR_CELLS),
        Pickup::Weapon(name) if player.weapons.iter().all(|(weapon, _)| weapon.name != name) => {
            Some(2.0 * MAX_DETOUR_CELLS)
        }
        Pickup::Rounds { kind, count } => {
            let threshold = if kind == AmmoKind::CHARGES { 30 } else { count * 3 };
            is_ammo_below(kind, threshold).then_some(MAX_DETOUR_CELLS)
        }
        Pickup::Armour(_) => (player.armour < 60).then_some(MAX_DETOUR_CELLS),
        Pickup::Weapon(_) | Pickup::Fury(_) | Pickup::Ward(_) => Some(MAX_DETOUR_CELLS),
        Pickup::Treasure(_) | Pickup::Key(_) => None,
    }
}

/// Returns whether `tile` is open but has too little headroom for the player.
pub fn is_crushing(tile: &Tile) -> bool {
    !tile.is_barrier() && !tile.can_traverse_to(tile)
}

/// Returns whether the legend tile of `cell`, or one that its timed transitions lead to, satisfies
/// `predicate`.
pub fn has_current_or_future_tile(
    level: &Level,
    cell: IVec2,
    predicate: fn(&Tile) -> bool,
) -> bool {
    iter_timed_tiles(level, level.find_legend_tile(level.tile(cell).symbol)).any(predicate)
}

/// Yields `tile` and the results of up to three successive timed transitions.
fn iter_timed_tiles<'a>(level: &'a Level, tile: &'a Tile) -> impl Iterator<Item = &'a Tile> {
    std::iter::successors(Some(tile), |tile| {
        Some(level.find_legend_tile(tile.triggers.timed_transition?.1))
    })
    .take(4)
}
