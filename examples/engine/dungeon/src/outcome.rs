//! How a game has ended.

use std::fmt;

use avian2d::prelude::*;
use bevy::prelude::*;

use crate::{
    chain::Link,
    hero::{Hero, Sword},
    monsters::Monster,
    props::Barrel,
    purse::Purse,
};

/// Avian's contacts are not saved, so a restored body may end this far from the original.
const TOLERANCE: f32 = 0.01;

/// What a player would notice of a game.
#[derive(Debug)]
pub struct Outcome {
    /// The hero's money.
    pub purse: Purse,
    /// The names of the entities above each sword, from the nearest.
    pub swords: Vec<String>,
    /// Where the hero is.
    pub hero: Vec2,
    /// Where the barrels are, from west to east.
    pub barrels: Vec<Vec2>,
    /// Where the chain's links are, from its hook.
    pub links: Vec<Vec2>,
    /// The name and the health of each monster, by name.
    pub monsters: Vec<(String, u32)>,
}

impl Outcome {
    /// Fails unless there is one hero.
    pub fn of(world: &mut World) -> Result<Self> {
        let mut heroes = world.query_filtered::<(&Purse, &Position), With<Hero>>();
        let (&purse, &Position(hero)) = heroes.single(world)?;

        let mut barrels = world.query_filtered::<&Position, With<Barrel>>();
        let mut barrels: Vec<_> = barrels.iter(world).map(|at| at.0).collect();
        barrels.sort_by(|a, b| a.x.total_cmp(&b.x));

        let mut links = world.query::<(&Link, &Position)>();
        let links = links.iter(world).sort_by_key::<&Link, _>(|link| link.0);
        let links = links.map(|(_, at)| at.0).collect();

        let mut monsters = world.query::<(&Name, &Monster)>();
        let monsters = monsters.iter(world);
        let monsters = monsters.map(|(name, monster)| (name.to_string(), monster.health));
        let mut monsters: Vec<_> = monsters.collect();
        monsters.sort();

        let mut swords = world.query_filtered::<Entity, With<Sword>>();
        let swords = swords
            .iter(world)
            .map(|sword| holders(world, sword))
            .collect();
        Ok(Self {
            purse,
            swords,
            hero,
            barrels,
            links,
            monsters,
        })
    }

    /// Whether the two are the same, to a centimetre.
    pub fn matches(&self, other: &Self) -> bool {
        let are_near = |a: &[Vec2], b: &[Vec2]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.distance(*b) <= TOLERANCE)
        };
        self.purse == other.purse
            && self.swords == other.swords
            && self.monsters == other.monsters
            && are_near(&[self.hero], &[other.hero])
            && are_near(&self.barrels, &other.barrels)
            && are_near(&self.links, &other.links)
    }
}

fn holders(world: &World, sword: Entity) -> String {
    let parent = |&child: &Entity| world.get::<ChildOf>(child).map(ChildOf::parent);
    let names = std::iter::successors(parent(&sword), parent).filter_map(|e| world.get::<Name>(e));
    names.map(Name::as_str).collect::<Vec<_>>().join(" < ")
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Purse { gold, copper } = self.purse;
        write!(
            f,
            "{gold} gold and {copper} copper, {} barrels left, ",
            self.barrels.len()
        )?;
        for (name, health) in &self.monsters {
            write!(f, "{name} with {health} health, ")?;
        }
        write!(f, "hero at {:.3}", self.hero)?;
        if let Some(end) = self.links.last() {
            write!(f, ", chain's end at {end:.3}")?;
        }
        write!(f, ", sword in {}", self.swords.join(" and "))
    }
}
