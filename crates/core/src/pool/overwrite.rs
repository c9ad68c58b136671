//! Writes a new life over dead rows that no hook or observer watches.

use core::panic::AssertUnwindSafe;

use bevy_ecs::{bundle::NoBundleEffect, component::ComponentId, prelude::*, ptr::move_as_ptr};

use super::{
    cells::{Panics, Rows},
    layout::PartLayout,
};
use crate::{
    destroy_flag::DestroyEntity, initialize::InitializeEntity, life::Pooled, setup,
    storage::EntityRow,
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

/// The rows of one part of a pool's instances, while they get their new values.
///
/// Each row is whole between any two writes. If a game's code panics midway, the rows still count
/// as dead, and are despawned.
pub(crate) struct Overwrite<'a> {
    rows: Rows<'a>,
    entities: &'a [EntityRow],
    layout: &'a PartLayout,
    /// The required components that no bundle has brought yet.
    unconstructed: Vec<ComponentId>,
    scratch: &'a mut Scratch,
    panics: &'a mut Panics,
}

impl<'a> Overwrite<'a> {
    pub(super) fn new(
        world: &'a mut World,
        entities: &'a [EntityRow],
        layout: &'a PartLayout,
        scratch: &'a mut Scratch,
        panics: &'a mut Panics,
    ) -> Self {
        Self {
            rows: Rows::new(world, entities),
            entities,
            layout,
            unconstructed: layout.constructed.clone(),
            scratch,
            panics,
        }
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.entities.len()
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
        for (index, bundle) in (0..self.len()).zip(bundles) {
            let mut next = 0;
            move_as_ptr!(bundle);
            // SAFETY: a bundle hands over each of its components once, in the order of its ids, and
            // has no effect that would need the rest of it.
            unsafe {
                B::get_components(bundle, &mut |_, component| {
                    columns[next].replace(index, component, self.panics);
                    next += 1;
                });
            }
        }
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
        // Not `spawn_batch`'s own loop, which would go on while a panic unwinds.
        let mut batch = core::mem::ManuallyDrop::new(scratch.spawn_batch(bundles));
        let spawned: Vec<_> = batch.by_ref().collect();
        drop(core::mem::ManuallyDrop::into_inner(batch));
        let spawned: Vec<_> = (spawned.into_iter())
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
    pub(super) fn finish(world: &mut World, rows: &[EntityRow], layout: &PartLayout, serial: u64) {
        let now = world.change_tick();
        let rows = Rows::new(world, rows);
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

    fn update<T: Component>(&self, next: impl Fn(&T) -> T) {
        let id = self.rows.world().component_id::<T>();
        if let Some(id) = id.filter(|id| self.layout.named.contains(id)) {
            self.rows.cells(id).update(next);
        }
    }
}
