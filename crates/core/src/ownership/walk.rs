//! Walks of any depth. They are breadth first, and end in a diamond or a cycle.

use bevy_ecs::{entity::EntityIndexSet, prelude::*};

use super::relations::{owned_by, owners_of};

/// `roots`, then all that they own. `enters` is asked about each member that is not in the result
/// yet, and one that it turns down is left out, with all that only it leads to.
pub fn walk_down(
    world: &World,
    roots: impl IntoIterator<Item = Entity>,
    enters: impl FnMut(Entity) -> bool,
) -> EntityIndexSet {
    walk(roots, |owner| owned_by(world, owner), enters)
}

/// `members`, then all that own them, nearest first. `enters` is as for [`walk_down`].
pub fn walk_up(
    world: &World,
    members: impl IntoIterator<Item = Entity>,
    enters: impl FnMut(Entity) -> bool,
) -> EntityIndexSet {
    let owners = |member| owners_of(world, member).map(|(owner, _)| owner);
    walk(members, owners, enters)
}

fn walk<I: Iterator<Item = Entity>>(
    starts: impl IntoIterator<Item = Entity>,
    neighbors: impl Fn(Entity) -> I,
    mut enters: impl FnMut(Entity) -> bool,
) -> EntityIndexSet {
    let mut found: EntityIndexSet = starts.into_iter().collect();
    let mut next = 0;
    while let Some(&entity) = found.get_index(next) {
        next += 1;
        for neighbor in neighbors(entity) {
            if !found.contains(&neighbor) && enters(neighbor) {
                found.insert(neighbor);
            }
        }
    }
    found
}
