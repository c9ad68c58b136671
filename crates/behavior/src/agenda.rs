//! Which entities the state machine must look at again. An idle world has none.

use bevy_ecs::{
    component::ComponentId, entity::EntityHashSet, entity_disabling::DefaultQueryFilters,
    prelude::*, world::DeferredWorld,
};
use bevy_lifespan_subscene::{InSubScene, SubScene};
use bevy_platform::collections::HashMap;

use crate::{
    binding::{BindingKind, Target},
    element::Behaviors,
    flags::EntityEnabled,
    hierarchy::{children_of, entities_with, parent_of},
};

/// A binding, and the type of behavior that has it.
#[derive(Clone, Copy)]
struct Interest {
    target: Target,
    behavior: ComponentId,
}

/// The bindings that each component matters to.
#[derive(Resource, Default)]
pub(crate) struct Interests {
    by_component: HashMap<ComponentId, Vec<Interest>>,
    looks_down: bool,
    /// The types with a binding that goes by scene.
    by_scene: Vec<ComponentId>,
    watched_disablers: usize,
}

/// What has changed since the machine last looked.
#[derive(Resource, Default)]
pub(crate) struct Agenda {
    pub entities: Vec<Entity>,
    /// These entities and their descendants.
    pub subtrees: Vec<Entity>,
    /// These entities and their ancestors.
    ancestries: Vec<Entity>,
    /// These entities and their descendants may be in another scene now.
    migrants: Vec<Entity>,
    /// All entities with these components.
    pub types: Vec<ComponentId>,
}

impl Agenda {
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
            && self.subtrees.is_empty()
            && self.ancestries.is_empty()
            && self.migrants.is_empty()
            && self.types.is_empty()
    }

    /// Notes whoever binds to the `component` of `entity`, or could.
    fn disturb(&mut self, interests: &Interests, entity: EntityRef, component: ComponentId) {
        let interests = interests.by_component.get(&component).into_iter().flatten();
        for Interest { target, behavior } in interests.filter(|i| i.target.matches(entity)) {
            match target.kind {
                BindingKind::Own if entity.contains_id(*behavior) => {
                    self.entities.push(entity.id())
                }
                BindingKind::Ancestor if entity.contains::<Children>() => {
                    self.subtrees.push(entity.id());
                }
                BindingKind::Own | BindingKind::Ancestor => {}
                BindingKind::Descendant => {
                    self.ancestries.extend(entity.get().map(ChildOf::parent))
                }
                _ if self.types.contains(behavior) => {}
                _ => self.types.push(*behavior),
            }
        }
    }

    /// Notes whoever binds to one of these components of these entities.
    pub fn disturb_all(
        world: &mut World,
        changes: impl IntoIterator<Item = (Entity, ComponentId)>,
    ) {
        Self::edit(&mut world.into(), |agenda, world| {
            let interests = world.resource::<Interests>();
            for (entity, component) in changes {
                if interests.by_component.contains_key(&component)
                    && let Ok(entity) = world.get_entity(entity)
                {
                    agenda.disturb(interests, entity, component);
                }
            }
        });
    }

    /// Notes whoever could bind to these entities, now that they are initialized.
    pub fn note_births(world: &mut DeferredWorld, born: &[Entity]) {
        Self::edit(world, |agenda, world| {
            for (entity, component) in born.iter().flat_map(|&e| Interests::bound_of(world, e)) {
                agenda.disturb(world.resource(), world.entity(entity), component);
            }
        });
    }

    /// Lets `edit` read the world while it writes the agenda.
    fn edit(world: &mut DeferredWorld, edit: impl FnOnce(&mut Self, &World)) {
        if let Some(mut agenda) = world.get_resource_mut::<Self>() {
            let mut agenda = core::mem::take(&mut *agenda);
            edit(&mut agenda, world);
            *world.resource_mut::<Self>() = agenda;
        }
    }

    /// Empties the agenda into a list of the entities on it that have behaviors.
    pub fn drain(world: &mut World) -> Vec<Entity> {
        let migrants = core::mem::take(&mut world.resource_mut::<Self>().migrants);
        let migrants = with_descendants(world, migrants);
        let bound = migrants.iter().flat_map(|&e| Interests::bound_of(world, e));
        let bound: Vec<_> = bound.collect();
        Self::disturb_all(world, bound);

        let Self {
            mut entities,
            subtrees,
            ancestries,
            mut types,
            ..
        } = core::mem::take(&mut *world.resource_mut::<Self>());
        // The members of a subscene that moves need not be its descendants.
        if migrants.iter().any(|&e| world.get::<SubScene>(e).is_some()) {
            types.extend(&world.resource::<Interests>().by_scene);
        }
        entities.extend(migrants);
        entities.extend(with_descendants(world, subtrees));
        let mut seen = EntityHashSet::new();
        for entity in ancestries {
            let line = core::iter::successors(Some(entity), |&below| parent_of(world, below));
            entities.extend(line.take_while(|&above| seen.insert(above)));
        }
        entities.extend(types.into_iter().flat_map(|ty| entities_with(world, ty)));
        sort_and_dedup(&mut entities);
        entities.retain(|&entity| world.get::<Behaviors>(entity).is_some());
        entities
    }
}

fn with_descendants(world: &World, mut roots: Vec<Entity>) -> EntityHashSet {
    let mut all = EntityHashSet::new();
    while let Some(entity) = roots.pop() {
        if all.insert(entity) {
            roots.extend(children_of(world, entity));
        }
    }
    all
}

pub(crate) fn sort_and_dedup(entities: &mut Vec<Entity>) {
    entities.sort_by_key(|entity| (entity.index_u32(), entity.to_bits()));
    entities.dedup();
}

impl Interests {
    /// Starts to follow the hierarchy. A world without behaviors does not pay for this.
    pub fn install(world: &mut World) {
        world.init_resource::<Self>();
        world.init_resource::<Agenda>();
        world.add_observer(moved::<Insert<ChildOf>>);
        world.add_observer(moved::<Discard<ChildOf>>);
        world.add_observer(migrated::<Insert<InSubScene>>);
        world.add_observer(migrated::<Discard<InSubScene>>);
        world.add_observer(switched::<Remove<EntityEnabled>>);
    }

    pub fn add(world: &mut World, behavior: ComponentId, target: Target) {
        for component in target.ids() {
            let mut interests = world.resource_mut::<Self>();
            interests.looks_down |= target.kind == BindingKind::Descendant;
            if target.kind.is_by_scene() && !interests.by_scene.contains(&behavior) {
                interests.by_scene.push(behavior);
            }
            let list = interests.by_component.entry(component).or_default();
            list.push(Interest { target, behavior });
            if list.len() == 1 {
                world.spawn(came_or_went::<Add<()>>(component));
                world.spawn(came_or_went::<Remove<()>>(component));
            }
        }
    }

    /// The components of `entity` that something binds to.
    pub fn bound_of(world: &World, entity: Entity) -> impl Iterator<Item = (Entity, ComponentId)> {
        let bound = &world.resource::<Self>().by_component;
        let found = world.get_entity(entity).ok();
        (bound.keys())
            .filter(move |&&id| found.is_some_and(|found| found.contains_id(id)))
            .map(move |&id| (entity, id))
    }

    /// Follows the disabling components that were registered since the last call.
    pub fn watch_new_disablers(world: &mut World) {
        let watched = world.resource::<Self>().watched_disablers;
        let filters = world.get_resource::<DefaultQueryFilters>().into_iter();
        let all = filters.flat_map(DefaultQueryFilters::disabling_ids);
        for component in all.skip(watched).collect::<Vec<_>>() {
            world.spawn(Observer::new(switched::<Add<()>>).with_component(component));
            world.spawn(Observer::new(switched::<Remove<()>>).with_component(component));
            world.resource_mut::<Self>().watched_disablers += 1;
            let hidden: Vec<_> = entities_with(world, component).collect();
            world.resource_mut::<Agenda>().subtrees.extend(hidden);
        }
    }
}

fn came_or_went<E: EventPattern<Event: EntityEvent>>(component: ComponentId) -> Observer {
    let observer = move |on: On<E>, mut world: DeferredWorld| {
        Agenda::edit(&mut world, |agenda, world| {
            if let Ok(entity) = world.get_entity(on.event_target()) {
                agenda.disturb(world.resource(), entity, component);
            }
        });
    };
    Observer::new(observer).with_component(component)
}

fn moved<E: EventPattern<Event: EntityEvent>>(on: On<E>, mut world: DeferredWorld) {
    let entity = on.event_target();
    if world
        .get_resource::<Interests>()
        .is_some_and(|i| i.looks_down)
    {
        let parent = parent_of(&world, entity);
        world.resource_mut::<Agenda>().ancestries.extend(parent);
    }
    note_migrant(&mut world, entity);
    switched(on, world);
}

fn migrated<E: EventPattern<Event: EntityEvent>>(on: On<E>, mut world: DeferredWorld) {
    note_migrant(&mut world, on.event_target());
}

fn note_migrant(world: &mut DeferredWorld, entity: Entity) {
    if (world.get_resource::<Interests>()).is_some_and(|interests| !interests.by_scene.is_empty()) {
        world.resource_mut::<Agenda>().migrants.push(entity);
    }
}

fn switched<E: EventPattern<Event: EntityEvent>>(on: On<E>, mut world: DeferredWorld) {
    let entity = on.event_target();
    let matters = (world.get_entity(entity))
        .is_ok_and(|entity| entity.contains::<Behaviors>() || entity.contains::<Children>());
    if matters && let Some(mut agenda) = world.get_resource_mut::<Agenda>() {
        agenda.subtrees.push(entity);
    }
}
