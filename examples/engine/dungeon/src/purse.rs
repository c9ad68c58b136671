//! The hero's money, whose form changed with version 2 of the game.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

const COPPER_IN_GOLD: u32 = 100;

pub fn plugin(app: &mut App) {
    app.save_version(2).migrate::<PurseV1, Purse>(2, |old| {
        let mut purse = Purse::default();
        purse.add_copper(old.coins);
        Ok(purse)
    });
}

/// What the hero has found.
#[derive(Component, Reflect, Default, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Purse {
    /// Each is worth a hundred of the other.
    pub gold: u32,
    /// Always less than one gold.
    pub copper: u32,
}

impl Purse {
    pub(crate) fn add_copper(&mut self, copper: u32) {
        let copper = self.copper.saturating_add(copper);
        self.gold += copper / COPPER_IN_GOLD;
        self.copper = copper % COPPER_IN_GOLD;
    }
}

/// `Purse` as version 1 saved it, when there was only copper.
#[derive(Reflect)]
struct PurseV1 {
    coins: u32,
}
