//! Stores each entity's position at the previous tick, so that frames can interpolate between
//! ticks.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{states::Phase, time::Blend};

/// An entity's position at the previous tick. Set it to the current position to teleport the entity
/// without interpolation.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastPosition(pub Vec3);

impl LastPosition {
    /// Returns the position to draw in this frame: the linear interpolation from the previous
    /// position to the current `position`, by the factor `blend`.
    pub fn towards(self, position: Vec3, blend: &Blend) -> Vec3 {
        self.0 + (position - self.0) * **blend
    }
}

/// An [`App`] extension that makes the engine maintain [`LastPosition`] components.
pub trait Interpolate {
    /// Inserts a [`LastPosition`] on each entity that has a `C`, and updates it before every tick
    /// with the value that `position` reads from the `C`.
    fn interpolate<C: Component>(&mut self, position: fn(&C) -> Vec3) -> &mut Self;
}

impl Interpolate for App {
    fn interpolate<C: Component>(&mut self, position: fn(&C) -> Vec3) -> &mut Self {
        let insert_last_position =
            move |added: On<Add, C>, components: Query<&C>, mut commands: Commands| {
                if let Ok(component) = components.get(added.entity) {
                    commands.entity(added.entity).try_insert(LastPosition(position(component)));
                }
            };
        let update_last_positions = move |mut components: Query<(&mut LastPosition, &C)>| {
            for (mut last_position, component) in &mut components {
                last_position.set_if_neq(LastPosition(position(component)));
            }
        };
        self.add_observer(insert_last_position)
            .add_systems(FixedPreUpdate, update_last_positions.run_if(in_state(Phase::Playing)))
    }
}
