//! Members that belong to the cell that they are in.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    Remains,
    internal::{catch_and_report, owners_of, walk_down, walk_up},
};
use bevy_math::Vec3;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use bevy_transform::components::Transform;

use super::cells::{Cell, CellBox, Cells};
use crate::{
    level::{Level, Persistent},
    lookup::entities_with,
    membership::InSubScene,
    placement,
};

/// Makes an entity a member of the cell that it is in, with all that it owns.
///
/// A monster then chases the player out of its own cell, and dropped loot lies where it fell. The
/// entity needs no `InSubScene` to begin with. It changes cell in the frame's first round, before
/// any cell is switched off. Where cells overlap, the smallest has it.
///
/// One that has an owner belongs where that owner does, so detach loot when it is dropped. A
/// `Persistent` entity belongs to no cell. Outside every cell a roamer keeps its last one.
///
/// Give the cells `SubScene::remember`. Otherwise a roamer is forgotten with the cell that it is
/// in, and its home makes another each time that it loads.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_math::Vec2;
/// # use bevy_transform::components::Transform;
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// # let woods = SceneSource::code(|_| Ok(()));
/// let bounds = StreamingBounds::xy(Vec2::ZERO, Vec2::splat(10.0));
/// let cell = game.world_mut().spawn((SubScene::new(woods).load_at_start(), bounds)).id();
/// game.step();
///
/// let coin = game.world_mut().spawn((Roaming, Transform::from_xyz(3.0, 4.0, 0.0))).id();
/// assert_eq!(game.step().world().get(coin), Some(&InSubScene::new(cell)));
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[require(Transform)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct Roaming;

/// Moves each roamer to where it belongs. `leaving` are the cells that are about to be switched off.
pub(super) fn update(world: &mut World, leaving: &BTreeSet<Cell>) {
    let map = Map {
        world,
        cells: world.resource(),
        leaving,
    };
    let (mut free, mut owned) = (Vec::new(), Vec::new());
    for roamer in entities_with::<Roaming>(world) {
        let entity = world.entity(roamer);
        if entity.contains::<Remains>() || entity.contains::<Persistent>() {
            continue;
        }
        if owners_of(world, roamer).any(|(owner, _)| !is_level(world, owner)) {
            owned.push(roamer);
            continue;
        }
        let now = entity.get().copied();
        let next = map.membership(roamer, now);
        free.extend((next != now).then_some((roamer, next)));
    }
    move_all(world, free);
    // Afterwards, since their owners may have moved.
    let with_owner = |roamer| {
        let next = membership_of_owners(world, roamer);
        (next != world.get(roamer).copied()).then_some((roamer, next))
    };
    let owned = owned.into_iter().filter_map(with_owner).collect();
    move_all(world, owned);
}

fn is_level(world: &World, entity: Entity) -> bool {
    world.get::<Level>(entity).is_some()
}

/// That of the nearest owner that has one, and does not follow an owner itself.
fn membership_of_owners(world: &World, roamer: Entity) -> Option<InSubScene> {
    let owners = walk_up(world, [roamer], |owner| !is_level(world, owner));
    if (owners.iter()).any(|&it| world.get::<Persistent>(it).is_some()) {
        return None;
    }
    let follows = |it: Entity| {
        world.get::<Roaming>(it).is_some()
            && owners_of(world, it).any(|(owner, _)| owners.contains(&owner))
    };
    let mut leaders = owners.iter().copied().filter(|&it| !follows(it));
    leaders.find_map(|it| world.get(it).copied())
}

struct Map<'a> {
    world: &'a World,
    cells: &'a Cells,
    leaving: &'a BTreeSet<Cell>,
}

impl Map<'_> {
    /// What `roamer` should be a member of.
    fn membership(&self, roamer: Entity, now: Option<InSubScene>) -> Option<InSubScene> {
        let position = placement::in_world(self.world, roamer).map(|it| it.translation());
        let Some(position) = position.filter(|position| position.is_finite()) else {
            return now;
        };
        let home = now.and_then(|now| self.cells.cell_of(now));
        match (self.cell_at(position, home), home) {
            (Some(cell), _) if Some(cell) == home => now,
            (Some(cell), _) if self.takes_members(cell) => Some(cell.membership()),
            // Its old cell would take it far from here, where it might never be seen again.
            (Some(cell), _) => self.around(cell),
            (None, Some(home)) if self.leaving.contains(&home) && self.is_in_reach(position) => {
                self.around(home)
            }
            (None, _) => now,
        }
    }

    /// The smallest cell at `position`. On a border, `home` wins.
    fn cell_at(&self, position: Vec3, home: Option<Cell>) -> Option<Cell> {
        let mut best: Option<CellBox> = None;
        self.cells.near(position, 0.0, |found, _| {
            if best.is_none_or(|best| is_better(&found, &best, home)) {
                best = Some(found);
            }
        });
        best.map(|best| best.cell)
    }

    fn takes_members(&self, cell: Cell) -> bool {
        cell.has_entered(self.world) && cell.is_switched_on(self.world)
    }

    /// What `cell` is a part of. A roamer that waits there still goes with the level.
    fn around(&self, cell: Cell) -> Option<InSubScene> {
        let whole = Cell { section: 0, ..cell };
        match cell.section != 0 && self.takes_members(whole) {
            true => Some(whole.membership()),
            false => self.world.get(cell.subscene).copied(),
        }
    }

    fn is_in_reach(&self, position: Vec3) -> bool {
        (self.cells.anchors.all.iter()).any(|it| it.position.distance(position) <= it.unload_radius)
    }
}

fn is_better(found: &CellBox, best: &CellBox, home: Option<Cell>) -> bool {
    /// Cells of one grid differ in size by rounding, once they are placed.
    const SAME_SIZE: f32 = 1.001;

    let ((found_endless, found_size), (best_endless, best_size)) =
        (found.region.size(), best.region.size());
    if found_endless != best_endless {
        found_endless < best_endless
    } else if found_size.max(best_size) > found_size.min(best_size) * SAME_SIZE {
        found_size < best_size
    } else {
        Some(best.cell) != home && (Some(found.cell) == home || found.tie_order(best).is_lt())
    }
}

fn move_all(world: &mut World, mut moves: Vec<(Entity, Option<InSubScene>)>) {
    moves.sort_unstable_by_key(|(roamer, _)| roamer.index_u32());
    for (roamer, membership) in moves {
        let all = walk_down(world, [roamer], |it| world.get::<Persistent>(it).is_none());
        // What is no member goes with its owner anyway, and a subscene among them keeps its own.
        let moves_too = |&it: &Entity| {
            let of = world.get::<InSubScene>(it);
            it == roamer || of.is_some_and(|of| !all.contains(&of.subscene))
        };
        // A cell cannot be a member of itself.
        if membership.is_some_and(|of| all.contains(&of.subscene)) {
            continue;
        }
        for entity in all.iter().copied().filter(moves_too).collect::<Vec<_>>() {
            catch_and_report(world, "an observer of a membership", |world| {
                match (world.get_entity_mut(entity), membership) {
                    (Ok(mut entity), Some(membership)) => _ = entity.insert(membership),
                    (Ok(mut entity), None) => _ = entity.remove::<InSubScene>(),
                    (Err(_), _) => {}
                }
            });
        }
    }
}
