//! Pooled spawns of a bundle.

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};

use super::{
    layout::{Layout, PartLayout},
    overwrite::Overwrite,
    queue::{ConstructorCheck, PooledSpawns, Request},
    waiting::Waiting,
};
use crate::{
    buffer::PhaseWriter,
    destroy_flag::DestroyEntity,
    initialize::{InitializeEntity, Lifecycle},
    life::Pooled,
    storage::spawn_all,
};

impl PhaseWriter {
    /// Spawns an entity by taking over one with the same components that has just been killed.
    ///
    /// The spawn waits for the destroy step of its round, so it has no placeholder, and the entity
    /// is initialized in the next round of that frame. If none has died, a new one is spawned. Either
    /// way it gets [`Pooled`] and both flags of [`Lifecycle`], and all its components are new.
    ///
    /// The `Entity` of a reused one repeats, so refer to it with a [`LifeHandle`](crate::LifeHandle). An entity
    /// that has gained or lost a component is not reused. Nor is one whose components have add,
    /// remove or despawn hooks or observers, unless the game calls
    /// [`reuse_despite_hooks`](crate::LifecycleAppExt::reuse_despite_hooks).
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component, Countdown)]
    /// struct Spark(f32);
    ///
    /// let mut game = Harness::new(DestroyTimer::<Spark>::default());
    /// game.add_systems(bevy_app::Update, |mut buffer: InstantiateCommands| {
    ///     buffer.spawn_pooled(Spark(0.1));
    /// });
    /// game.step_frames(100);
    /// assert!(game.world().resource::<LifecycleStats>().reuses > 90);
    /// ```
    pub fn spawn_pooled<B: Bundle<Effect: NoBundleEffect>>(&mut self, bundle: B) {
        self.record(move |playback| {
            waiting(playback.world).push(bundle, playback.recorded_at);
        });
    }

    /// [`Self::spawn_pooled`] for each bundle. This is the fastest way to start many entities.
    pub fn spawn_pooled_batch<B>(&mut self, bundles: impl IntoIterator<Item = B>)
    where
        B: Bundle<Effect: NoBundleEffect>,
    {
        let bundles: Vec<B> = bundles.into_iter().collect();
        if !bundles.is_empty() {
            self.record(move |playback| {
                waiting(playback.world).append(bundles, playback.recorded_at);
            });
        }
    }
}

struct Bundles<B>(Waiting<B>);

fn waiting<B: Bundle<Effect: NoBundleEffect>>(world: &mut World) -> &mut Waiting<B> {
    &mut PooledSpawns::entry(world, |_| true, || Bundles(Waiting::default())).0
}

/// Which of our flags `B` names. A bundle may not name a component twice.
fn named_flags<B: Bundle>(world: &mut World) -> [bool; 2] {
    let flags = [
        world.register_component::<InitializeEntity>(),
        world.register_component::<DestroyEntity>(),
    ];
    let named = world.register_bundle::<B>().explicit_components();
    flags.map(|flag| named.contains(&flag))
}

impl<B: Bundle<Effect: NoBundleEffect>> Request for Bundles<B> {
    fn name(&self) -> &'static str {
        core::any::type_name::<B>()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn layout(&self, world: &mut World) -> Layout {
        let bundle = world.register_bundle::<B>().id();
        let parts = vec![PartLayout::new(world, &[bundle])];
        Layout { parts }
    }

    fn can_overwrite(&self, _: usize, check: &mut ConstructorCheck) -> bool {
        check.bundle::<B>()
    }

    fn overwrite(&mut self, _: usize, rows: &mut Overwrite) {
        rows.write(self.0.drain(rows.len()));
    }

    fn insert(&mut self, world: &mut World, entities: &[Entity]) {
        self.0.insert(world, entities[0], |world, bundle| {
            if let Ok(mut entity) = world.get_entity_mut(entities[0]) {
                entity.insert(bundle);
            }
        });
    }

    fn spawn(self: Box<Self>, world: &mut World) {
        self.0.spawn(world, |world, bundles| {
            let bundles = bundles.into_iter().map(|b| (b, Pooled::FIRST));
            match named_flags::<B>(world) {
                [false, false] => spawn_all(world, bundles.map(|b| (b, Lifecycle::default()))),
                [false, true] => {
                    spawn_all(world, bundles.map(|b| (b, InitializeEntity::default())))
                }
                [true, _] => spawn_all(world, bundles),
            }
        });
    }
}
