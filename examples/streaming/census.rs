//! Notes what is in each loaded cell, to compare the way back with the way out.

use core::hash::{BuildHasher, BuildHasherDefault, Hash};
use std::{collections::BTreeMap, hash::DefaultHasher};

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_transform::components::Transform;

use crate::land::{CellNumber, Coins, Wolf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub struct Contents {
    pub wolves: u32,
    pub coins: u32,
    /// Of each member's place and values, in any order.
    digest: u64,
}

/// By the number of the cell.
pub type Census = BTreeMap<u32, Contents>;

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

pub fn take(
    members: Query<(&InSubScene, &Transform, Option<&Wolf>, Option<&Coins>)>,
    cells: Query<&CellNumber>,
) -> Census {
    let mut census = Census::new();
    for (of, place, wolf, coins) in &members {
        if let Ok(&CellNumber(number)) = cells.get(of.subscene) {
            let contents = census.entry(number).or_default();
            let place = place.translation.to_array().map(f32::to_bits);
            contents.wolves += u32::from(wolf.is_some());
            contents.coins += coins.map_or(0, |coins| coins.0);
            contents.digest = contents.digest.wrapping_add(hash((place, wolf, coins)));
        }
    }
    census
}
