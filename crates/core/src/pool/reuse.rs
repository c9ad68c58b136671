//! Matches the waiting spawns with the dead of a destroy step.

use bevy_ecs::{archetype::ArchetypeId, component::ComponentId, prelude::*};
use fixedbitset::FixedBitSet;

use super::{
    cells::{Panics, Rows},
    layout::{Layout, Method, PartLayout},
    overwrite::{Overwrite, Scratch},
    queue::{ConstructorCheck, PooledSpawns, Request},
    report::{PoolObstacle, Reports},
};
use crate::{
    death::DestroyEntry,
    errors::{catch_and_report, report_panic},
    initialize::Lifecycle,
    life::Pooled,
    ownership::{has_lists, members_of, owned_by},
    storage::{EntityRow, RowCheck},
};

const WHAT: &str = "a pooled spawn";

/// What the waiting spawns have done with the dead.
pub(crate) struct Reused {
    pub entities: Vec<Entity>,
    /// Whether a `DestroyEntity` may have been enabled, by a bundle or by a hook or observer.
    pub may_have_marked: bool,
}

/// Gives the waiting spawns to the killed among `dead`.
/// `dying` has the indices of all that are to be despawned, and loses those.
pub(crate) fn reuse_dead(
    world: &mut World,
    dead: &[DestroyEntry],
    dying: &mut FixedBitSet,
    serial: u64,
) -> Reused {
    let mut reuse = Reuse {
        candidates: candidates(world, dead),
        dying,
        serial,
        scratch: core::mem::take(&mut world.resource_mut::<PooledSpawns>().scratch),
        panics: Panics::new(),
        reused: Reused {
            entities: Vec::with_capacity(dead.len()),
            may_have_marked: false,
        },
    };
    // One at a time, so that an error handler which panics loses no others.
    for _ in 0..world.resource::<PooledSpawns>().waiting.len() {
        let Some(mut request) = next_request(world) else {
            break;
        };
        let wanted = request.len();
        catch_and_report(world, WHAT, |world| reuse.fill(world, &mut *request));
        Reports::of(world, request.name()).reused += (wanted - request.len()) as u64;
        if request.len() > 0 {
            (world.get_resource_or_init::<PooledSpawns>().waiting).push_back(request);
        }
    }
    world.get_resource_or_init::<PooledSpawns>().scratch = reuse.scratch;
    for payload in reuse.panics {
        report_panic(world, "dropping a component of a reused entity", payload);
    }
    reuse.reused
}

/// Spawns what waits, for lack of a dead entity to take over.
pub(crate) fn spawn_waiting(world: &mut World) {
    let waiting = world.get_resource::<PooledSpawns>();
    for _ in 0..waiting.map_or(0, |all| all.waiting.len()) {
        if let Some(request) = next_request(world) {
            Reports::of(world, request.name()).spawned += request.len() as u64;
            catch_and_report(world, WHAT, |world| request.spawn(world));
        }
    }
}

fn next_request(world: &mut World) -> Option<Box<dyn Request>> {
    world
        .get_resource_mut::<PooledSpawns>()?
        .waiting
        .pop_front()
}

/// The pooled entities that were killed, by archetype. Loaders wait for the others to be gone.
fn candidates(world: &World, dead: &[DestroyEntry]) -> Vec<(ArchetypeId, Vec<EntityRow>)> {
    let mut all: Vec<(ArchetypeId, Vec<EntityRow>)> = Vec::new();
    let pooled = world.component_id::<Pooled>();
    for run in dead.chunk_by(|a, b| a.archetype == b.archetype) {
        let archetype = run[0].archetype;
        if pooled.is_some_and(|id| world.archetypes()[archetype].contains(id)) {
            let position = all.iter().position(|&(known, _)| known == archetype);
            let position = position.unwrap_or_else(|| {
                all.push((archetype, Vec::with_capacity(run.len())));
                all.len() - 1
            });
            let killed = run.iter().filter(|entry| entry.reason.is_kill());
            all[position].1.extend(killed.map(DestroyEntry::row));
        }
    }
    all
}

struct Reuse<'a> {
    candidates: Vec<(ArchetypeId, Vec<EntityRow>)>,
    dying: &'a mut FixedBitSet,
    serial: u64,
    scratch: Scratch,
    panics: Panics,
    reused: Reused,
}

impl Reuse<'_> {
    fn fill(&mut self, world: &mut World, request: &mut dyn Request) {
        let layout = request.layout(world);
        let mut obstacle = None;
        match layout.method(world) {
            Err(hooks) => obstacle = Some(hooks),
            Ok(method) => {
                let instances = self.find(world, &layout, &method, request.len(), &mut obstacle);
                match method {
                    _ if instances[0].is_empty() => {}
                    Method::Overwrite if self.can_overwrite(world, &layout, request) => {
                        self.overwrite(world, &layout, request, &instances);
                    }
                    Method::OptedIn(kept) => {
                        self.insert(world, &layout, request, &instances, &kept)
                    }
                    _ => self.insert(world, &layout, request, &instances, &[]),
                }
            }
        }
        if request.len() > 0 && obstacle.is_some() {
            Reports::of(world, request.name()).obstacle = obstacle;
        }
    }

    /// Up to `wanted` dead instances, as the rows of each part.
    fn find(
        &self,
        world: &World,
        layout: &Layout,
        method: &Method,
        wanted: usize,
        obstacle: &mut Option<PoolObstacle>,
    ) -> Vec<Vec<EntityRow>> {
        let mut instances = vec![Vec::new(); layout.parts.len()];
        let mut instance = Vec::new();
        let root = &layout.parts[0];
        for &(id, ref rows) in &self.candidates {
            let archetype = &world.archetypes()[id];
            if let Err(why) = method.check(world, root, archetype) {
                // It says nothing of this pool that another pool's entity does not fit it.
                let lacking = root.named.iter().filter(|&&id| !archetype.contains(id));
                let is_alike = match why {
                    PoolObstacle::Lost(_) => {
                        lacking.count() <= 1
                            && archetype.iter_components().all(|id| root.all.contains(&id))
                    }
                    _ => true,
                };
                if is_alike && rows.iter().any(|at| self.is_dying(at.entity)) {
                    *obstacle = Some(why);
                }
                continue;
            }
            // Earlier requests may have run a game's code.
            let mut check = RowCheck::new(world);
            let roots = (rows.iter())
                .filter(|at| self.is_dying(at.entity))
                .filter_map(|&at| check.refresh(at).filter(|now| now.archetype == id));
            if !has_lists(world, archetype) {
                let missing = wanted - instances[0].len();
                instances[0].reserve(missing.min(rows.len()));
                instances[0].extend(roots.take(missing));
                continue;
            }
            for at in roots {
                if instances[0].len() == wanted {
                    break;
                }
                match self.find_parts(world, layout, method, at, &mut instance) {
                    Ok(()) => {
                        (instances.iter_mut().zip(&instance)).for_each(|(all, &at)| all.push(at))
                    }
                    Err(why) => *obstacle = Some(why),
                }
            }
        }
        instances
    }

    /// Fills `instance` with the row of each part, if `root` owns just what a new one would.
    fn find_parts(
        &self,
        world: &World,
        layout: &Layout,
        method: &Method,
        root: EntityRow,
        instance: &mut Vec<EntityRow>,
    ) -> Result<(), PoolObstacle> {
        instance.clear();
        instance.resize(layout.parts.len(), root);
        for (index, part) in layout.parts.iter().enumerate() {
            let owner = instance[index].entity;
            let expected = part.members.iter().map(|(_, members)| members.len()).sum();
            if owned_by(world, owner).count() != expected {
                return Err(PoolObstacle::Members);
            }
            for (list, positions) in &part.members {
                let mut members = members_of(world, owner, *list);
                for &position in positions {
                    let member = members.next().filter(|&member| self.is_dying(member));
                    let at = member.and_then(|member| EntityRow::find(world, member));
                    let at = at.ok_or(PoolObstacle::Members)?;
                    let archetype = &world.archetypes()[at.archetype];
                    method.check(world, &layout.parts[position], archetype)?;
                    instance[position] = at;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn is_dying(&self, entity: Entity) -> bool {
        self.dying.contains(entity.index_u32() as usize)
    }

    #[inline]
    fn take(&mut self, entities: impl Iterator<Item = Entity>) {
        let leave = |entity: &Entity| self.dying.remove(entity.index_u32() as usize);
        self.reused.entities.extend(entities.inspect(leave));
    }

    fn can_overwrite(&mut self, world: &mut World, layout: &Layout, request: &dyn Request) -> bool {
        (layout.parts.iter().enumerate()).all(|(index, part)| {
            let mut check = ConstructorCheck {
                world,
                scratch: &mut self.scratch,
                missing: part.constructed.clone(),
            };
            request.can_overwrite(index, &mut check) && check.missing.is_empty()
        })
    }

    fn overwrite(
        &mut self,
        world: &mut World,
        layout: &Layout,
        request: &mut dyn Request,
        instances: &[Vec<EntityRow>],
    ) {
        let now = world.change_tick();
        let parts = Rows::of_each(world, instances);
        for (index, (part, rows)) in layout.parts.iter().zip(&parts).enumerate() {
            rows.prefetch_first(&part.all);
            let mut rows = Overwrite::new(rows, part, &mut self.scratch, &mut self.panics);
            request.overwrite(index, &mut rows);
        }
        for (part, rows) in layout.parts.iter().zip(&parts) {
            Overwrite::finish(rows, part, self.serial, now);
            self.reused.may_have_marked |= Overwrite::any_marked(rows);
        }
        instances
            .iter()
            .for_each(|rows| self.take(rows.iter().map(|at| at.entity)));
    }

    fn insert(
        &mut self,
        world: &mut World,
        layout: &Layout,
        request: &mut dyn Request,
        instances: &[Vec<EntityRow>],
        kept: &[ComponentId],
    ) {
        self.reused.may_have_marked = true;
        let mut entities = Vec::new();
        for index in 0..instances[0].len() {
            entities.clear();
            entities.extend(instances.iter().map(|rows| rows[index].entity));
            // An instance whose hook panics still counts as dead, and is despawned.
            catch_and_report(world, WHAT, |world| {
                let parts = || layout.parts.iter().zip(entities.iter().copied());
                if parts().all(|(part, entity)| reset(world, entity, part, kept, self.serial)) {
                    request.insert(world, &entities);
                    for (part, entity) in parts() {
                        mark_added(world, entity, part, kept);
                        self.take([entity].into_iter());
                    }
                }
            });
        }
    }
}

/// Removes what `insert` would not renew, and begins a life. Returns whether `entity` is there.
fn reset(
    world: &mut World,
    entity: Entity,
    part: &PartLayout,
    kept: &[ComponentId],
    serial: u64,
) -> bool {
    let Ok(mut entity) = world.get_entity_mut(entity) else {
        return false;
    };
    let goes = |id: &ComponentId| {
        !kept.contains(id) && (!part.all.contains(id) || part.constructed.contains(id))
    };
    let going: Vec<_> = entity.archetype().iter_components().filter(goes).collect();
    if !going.is_empty() {
        entity.remove_by_ids(&going);
    }
    if !entity.is_despawned() {
        let pooled = entity.get().unwrap_or(&Pooled::FIRST).next(serial);
        entity.insert((Lifecycle::default(), pooled));
    }
    !entity.is_despawned()
}

fn mark_added(world: &mut World, entity: Entity, part: &PartLayout, kept: &[ComponentId]) {
    let Some(at) = EntityRow::find(world, entity) else {
        return;
    };
    let (now, at) = (world.change_tick(), [at]);
    let rows = Rows::new(world, &at);
    let archetype = &rows.world().archetypes()[at[0].archetype];
    let is_new = |id: &&ComponentId| part.named.contains(id) || !kept.contains(id);
    for &id in part
        .all
        .iter()
        .filter(is_new)
        .filter(|&&id| archetype.contains(id))
    {
        rows.cells(id).mark_added(now);
    }
}
