//! The components that behaviors bind to, and the observers that report changes to them.

use bevy_ecs::{component::ComponentId, entity_disabling::DefaultQueryFilters, prelude::*};
use bevy_lifespan_subscene::{InSubScene, SubScene};
use bevy_platform::collections::HashMap;

use crate::{
    binding::Target,
    dirty::{Change, DirtySet},
    element::Element,
    flags::EntityEnabled,
    hierarchy::entities_with,
};

/// A target that some type binds to.
#[derive(Clone, Copy)]
pub(crate) struct Interest {
    pub target: Target,
    /// Whether any type wants all of its matches, and not only the nearest.
    pub wants_all: bool,
}

/// The targets that each component is a part of.
#[derive(Resource, Default)]
pub(crate) struct Interests {
    by_component: HashMap<ComponentId, Vec<Interest>>,
    /// The targets that go by scene.
    pub by_scene: Vec<Target>,
    observed_disablers: usize,
}

impl Interests {
    /// Starts to follow the hierarchy. A world without behaviors does not pay for this.
    pub fn install(world: &mut World) {
        world.init_resource::<Self>();
        world.init_resource::<DirtySet>();
        world.add_observer(moved::<Insert<ChildOf>>);
        world.add_observer(moved::<Discard<ChildOf>>);
        world.add_observer(switched::<Remove<EntityEnabled>>);
    }

    pub fn add(world: &mut World, target: Target, wants_all: bool) {
        let by_scene = &mut world.resource_mut::<Self>().into_inner().by_scene;
        if target.kind.is_by_scene() && !by_scene.contains(&target) {
            by_scene.push(target);
            if by_scene.len() == 1 {
                world.add_observer(moved::<Insert<InSubScene>>);
                world.add_observer(moved::<Discard<InSubScene>>);
                world.add_observer(moved::<Add<SubScene>>);
                world.add_observer(moved::<Remove<SubScene>>);
            }
        }
        for component in target.ids() {
            let mut interests = world.resource_mut::<Self>();
            let list = interests.by_component.entry(component).or_default();
            if let Some(known) = list.iter_mut().find(|known| known.target == target) {
                known.wants_all |= wants_all;
                continue;
            }
            list.push(Interest { target, wants_all });
            if list.len() == 1 {
                world.spawn(added_or_removed::<Add<()>>(component));
                world.spawn(added_or_removed::<Remove<()>>(component));
            }
            if target.kind.is_indexed() {
                let existing = entities_with(world, component);
                let existing: Vec<_> = existing.map(|e| (e, component, Change::Presence)).collect();
                world.resource_mut::<DirtySet>().targets.extend(existing);
            }
        }
    }

    pub fn in_component(&self, component: ComponentId) -> &[Interest] {
        self.by_component.get(&component).map_or(&[], Vec::as_slice)
    }

    /// The components of `entity` that something binds to.
    pub fn bound_of(&self, entity: EntityRef) -> impl Iterator<Item = ComponentId> {
        (self.by_component.keys().copied()).filter(move |&id| entity.contains_id(id))
    }

    /// Has whatever binds to these elements look at them again.
    pub fn invalidate(world: &mut World, elements: &[Element]) {
        for run in elements.chunk_by(|a, b| a.component == b.component) {
            if (world.resource::<Self>().by_component).contains_key(&run[0].component) {
                let changes = run.iter().map(|e| (e.entity, e.component, Change::State));
                world.resource_mut::<DirtySet>().targets.extend(changes);
            }
        }
    }

    /// Follows the disabling components that were registered since the last call.
    pub fn observe_new_disablers(world: &mut World) {
        let observed = world.resource::<Self>().observed_disablers;
        let filters = world.get_resource::<DefaultQueryFilters>().into_iter();
        let all = filters.flat_map(DefaultQueryFilters::disabling_ids);
        for component in all.skip(observed).collect::<Vec<_>>() {
            world.spawn(Observer::new(switched::<Add<()>>).with_component(component));
            world.spawn(Observer::new(switched::<Remove<()>>).with_component(component));
            world.resource_mut::<Self>().observed_disablers += 1;
            let hidden: Vec<_> = entities_with(world, component).collect();
            world.resource_mut::<DirtySet>().switched.extend(hidden);
        }
    }
}

fn added_or_removed<E: EventPattern<Event: EntityEvent>>(component: ComponentId) -> Observer {
    let observer = move |on: On<E>, mut dirty: If<ResMut<DirtySet>>| {
        (dirty.targets).push((on.event_target(), component, Change::Presence));
    };
    Observer::new(observer).with_component(component)
}

fn moved<E: EventPattern<Event: EntityEvent>>(on: On<E>, mut dirty: If<ResMut<DirtySet>>) {
    dirty.moved.push(on.event_target());
}

fn switched<E: EventPattern<Event: EntityEvent>>(on: On<E>, mut dirty: If<ResMut<DirtySet>>) {
    dirty.switched.push(on.event_target());
}
