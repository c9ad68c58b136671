//! Checks that set-up and clean-up pair, as a game's own systems would see them.

use core::{any::type_name, marker::PhantomData};

use bevy_ecs::{entity::EntityIndexSet, prelude::*};
use bevy_lifespan_core::{
    DestroySystemGroup, Entering, InitializeSystemGroup, Leaving, OrderFirst, Remains,
};
use bevy_lifespan_inspect::{
    EntityLabel, TraceEvent, TraceEventKind,
    internal::{catch_up, list},
};

use crate::Harness;

#[derive(Resource)]
struct Pairs<T: Component> {
    open: EntityIndexSet,
    entered_twice: Vec<Entity>,
    never_entered: Vec<Entity>,
    component: PhantomData<T>,
}

fn enter<T: Component>(new: Entering<Entity, With<T>>, mut pairs: ResMut<Pairs<T>>) {
    for entity in &new {
        if !pairs.open.insert(entity) {
            pairs.entered_twice.push(entity);
        }
    }
}

fn leave<T: Component + Clone>(gone: Leaving<T>, mut pairs: ResMut<Pairs<T>>) {
    for (entity, _) in &gone {
        if !pairs.open.swap_remove(&entity) {
            pairs.never_entered.push(entity);
        }
    }
}

impl Harness {
    /// Notes what `Entering<_, With<T>>` and `Leaving<T>` show, for [`Self::assert_paired`]. Call
    /// it before any entity with a `T` has entered.
    pub fn track_pairs<T: Component + Clone>(&mut self) -> &mut Self {
        if !self.world().contains_resource::<Pairs<T>>() {
            self.insert_resource(Pairs::<T> {
                open: EntityIndexSet::new(),
                entered_twice: Vec::new(),
                never_entered: Vec::new(),
                component: PhantomData,
            })
            .add_systems(InitializeSystemGroup, enter::<T>.in_set(OrderFirst))
            .add_systems(DestroySystemGroup, leave::<T>.in_set(OrderFirst));
        }
        self
    }

    /// Asserts that each entity that entered with a `T` has left with it once, or still can, and
    /// that no other has left with one. It fails where a game adds or removes a `T` during a life.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component, Clone)]
    /// struct Cell;
    ///
    /// let mut game = Harness::default();
    /// let rock = game.track_pairs::<Cell>().world_mut().spawn((Lifecycle::default(), Cell)).id();
    /// game.step().world_mut().despawn(rock);
    /// game.step().assert_paired::<Cell>();
    /// ```
    #[track_caller]
    pub fn assert_paired<T: Component + Clone>(&mut self) -> &mut Self {
        catch_up(self.world_mut());
        let (world, trace, name) = (self.world(), self.trace(), type_name::<T>());
        let Some(pairs) = world.get_resource::<Pairs<T>>() else {
            panic!("call `track_pairs::<{name}>()` before the first step");
        };
        // Their copies leave in the next round.
        let just_despawned: EntityIndexSet = (trace.events().rev())
            .take_while(|event| event.frame() == trace.frame())
            .filter(|event| matches!(event.kind(), TraceEventKind::DirectDespawn { .. }))
            .filter_map(TraceEvent::entity)
            .collect();
        let cannot_leave = |entity: &Entity| match world.get_entity(*entity) {
            Ok(entity) => !entity.contains::<T>() || entity.contains::<Remains>(),
            Err(_) => !just_despawned.contains(entity),
        };
        let lost: Vec<_> = pairs.open.iter().copied().filter(cannot_leave).collect();

        let label = |&entity: &Entity| {
            let known = trace.events_of(entity).filter_map(TraceEvent::label);
            (known.rev().find(|label| label.name.is_some()))
                .unwrap_or_else(|| EntityLabel::new(world, entity))
        };
        let faults = [
            ("entered with it, and cannot leave with it", &lost),
            ("entered with it again before leaving", &pairs.entered_twice),
            (
                "left with it, and had not entered with it",
                &pairs.never_entered,
            ),
        ];
        let problems: Vec<_> = (faults.iter().filter(|(_, entities)| !entities.is_empty()))
            .map(|(fault, entities)| {
                let labels = entities
                    .iter()
                    .map(|entity| core::fmt::from_fn(move |f| write!(f, "{}", label(entity))));
                format!("{fault}: {}", list(labels))
            })
            .collect();
        if !problems.is_empty() {
            let entities = faults.iter().flat_map(|(_, all)| all.iter().copied());
            self.fail(
                &format!("`{name}` does not pair\n{}", problems.join("\n")),
                entities,
            );
        }
        self
    }
}
