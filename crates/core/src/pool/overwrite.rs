//! Writes a new life over dead rows that no hook or observer watches.

use core::panic::AssertUnwindSafe;

use bevy_ecs::{
    bundle::NoBundleEffect,
    change_detection::Tick,
    component::{ComponentId, StorageType},
    prelude::*,
    ptr::{OwningPtr, move_as_ptr},
};

use super::{
    cells::{Panics, Rows},
    layout::PartLayout,
};
use crate::{
    destroy_flag::DestroyEntity,
    enableable::Enableable,
    initialize::InitializeEntity,
    life::Pooled,
    setup,
    storage::{EntityRow, spawn_all},
};

/// A world in which bundles are spawned only to get the values of their required components. Bevy
/// has no other way to call those constructors.
#[derive(Default)]
pub(super) struct Scratch(Option<Box<World>>);

impl Scratch {
    fn take(&mut self) -> Box<World> {
        self.0.take().unwrap_or_else(|| {
            let mut world = Box::new(World::new());
            setup::register_without_warning::<DestroyEntity>(&mut world);
            world
        })
    }

    /// Whether a `B` brings each of `required` along here too. It does not bring one that the game
    /// has registered with its own world.
    pub fn constructs<B: Bundle>(&mut self, world: &World, required: &[ComponentId]) -> bool {
        let mut scratch = self.take();
        let brought = scratch
            .register_bundle::<B>()
            .required_components()
            .to_vec();
        let all = (required.iter())
            .all(|&id| id_in(&scratch, world, id).is_some_and(|id| brought.contains(&id)));
        self.0 = Some(scratch);
        all
    }
}

fn id_in(scratch: &World, world: &World, id: ComponentId) -> Option<ComponentId> {
    (scratch.components()).get_id(world.components().get_info(id)?.type_id()?)
}

/// Gives a closure its type. Only as an argument can it be marked for inlining.
fn taking_components<F: FnMut(StorageType, OwningPtr<'_>)>(take: F) -> F {
    take
}

/// The rows of one part of a pool's instances, while they get their new values.
///
/// Each row is whole between any two writes. If a game's code panics midway, the rows still count
/// as dead, and are despawned.
pub(crate) struct Overwrite<'a> {
    rows: &'a Rows<'a>,
    layout: &'a PartLayout,
    /// The required components that no bundle has brought yet.
    unconstructed: Vec<ComponentId>,
    scratch: &'a mut Scratch,
    panics: &'a mut Panics,
}

impl<'a> Overwrite<'a> {
    pub(super) fn new(
        rows: &'a Rows<'a>,
        layout: &'a PartLayout,
        scratch: &'a mut Scratch,
        panics: &'a mut Panics,
    ) -> Self {
        Self {
            rows,
            layout,
            unconstructed: layout.constructed.clone(),
            scratch,
            panics,
        }
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Writes one bundle to each row, with what it requires and no other bundle names.
    pub fn write<B: Bundle<Effect: NoBundleEffect>>(&mut self, bundles: impl Iterator<Item = B>) {
        let world = self.rows.world();
        let info = world.bundles().get_id(core::any::TypeId::of::<B>());
        let info = info.and_then(|id| world.bundles().get(id));
        let info = info.expect("a pool's layout registers its bundles");
        let is_required = |id: &mut ComponentId| info.required_components().contains(id);
        let required: Vec<_> = self.unconstructed.extract_if(.., is_required).collect();
        if required.is_empty() {
            self.move_in(info.explicit_components(), bundles);
        } else {
            let written = info.explicit_components().iter().chain(&required);
            self.construct(written.copied(), bundles.take(self.len()).collect());
        }
    }

    /// `components` must be those of `B` in the world of the rows, in its order.
    #[expect(unsafe_code, reason = "see `cells`")]
    fn move_in<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        components: &[ComponentId],
        bundles: impl Iterator<Item = B>,
    ) {
        let columns: Vec<_> = components.iter().map(|&id| self.rows.cells(id)).collect();
        let (columns, panics) = (&columns[..], &mut *self.panics);
        let mut places = self.rows.places();
        bundles.for_each(|bundle| {
            let Some(place) = places.next() else {
                return;
            };
            let mut next = 0;
            move_as_ptr!(bundle);
            // SAFETY: a bundle hands over each of its components once, in the order of its ids, and
            // has no effect that would need the rest of it. The place is one of the columns' rows.
            unsafe {
                B::get_components(
                    bundle,
                    &mut taking_components(
                        #[inline(always)]
                        |_, component| {
                            columns[next].replace(place, component, panics);
                            next += 1;
                        },
                    ),
                );
            }
        });
    }

    /// Spawns the bundles in the scratch world, and exchanges their values with the rows'.
    fn construct<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        components: impl Iterator<Item = ComponentId>,
        bundles: Vec<B>,
    ) {
        // A panic in a constructor or a `Drop` leaves one of Bevy's tables half written. That world
        // is then leaked, so that nothing is dropped twice.
        let mut scratch = core::mem::ManuallyDrop::new(self.scratch.take());
        let spawned: Vec<_> = (spawn_all(&mut scratch, bundles).into_iter())
            .filter_map(|entity| EntityRow::find(&scratch, entity))
            .collect();
        let new = Rows::new(&mut scratch, &spawned);
        for id in components {
            let there = id_in(new.world(), self.rows.world(), id);
            let there = there.expect("a pool checks that its scratch world has each component");
            self.rows.cells(id).swap_with(&new.cells(there));
        }
        match std::panic::catch_unwind(AssertUnwindSafe(|| scratch.clear_entities())) {
            Ok(()) => self.scratch.0 = Some(core::mem::ManuallyDrop::into_inner(scratch)),
            Err(payload) => self.panics.push(payload),
        }
    }

    /// Sets the flag that a prefab's own value for it cannot switch off.
    pub fn request_initialization(&mut self) {
        self.update(|_| InitializeEntity::default());
    }

    /// Begins the new lives, which runs none of a game's code.
    pub(super) fn finish(rows: &Rows, layout: &PartLayout, serial: u64, now: Tick) {
        let unnamed = |id: Option<ComponentId>| id.filter(|id| !layout.named.contains(id));
        if let Some(id) = unnamed(rows.world().component_id::<InitializeEntity>()) {
            rows.cells(id).update(|_| InitializeEntity::default());
        }
        if let Some(id) = unnamed(rows.world().component_id::<DestroyEntity>()) {
            rows.cells(id).update(|_| DestroyEntity::default());
        }
        if let Some(id) = rows.world().component_id::<Pooled>() {
            rows.cells(id).update(|old: &Pooled| old.next(serial));
        }
        (layout.all.iter()).for_each(|&id| rows.cells(id).mark_added(now));
    }

    /// Whether a bundle has brought a `DestroyEntity` that is enabled.
    pub(super) fn any_marked(rows: &Rows) -> bool {
        let id = rows.world().component_id::<DestroyEntity>();
        id.is_some_and(|id| rows.cells(id).any(DestroyEntity::is_enabled))
    }

    fn update<T: Component>(&self, next: impl Fn(&T) -> T) {
        let id = self.rows.world().component_id::<T>();
        if let Some(id) = id.filter(|id| self.layout.named.contains(id)) {
            self.rows.cells(id).update(next);
        }
    }
}
