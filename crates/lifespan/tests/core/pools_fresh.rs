//! A reused entity is as good as a new one, whatever its components are and however they fail.

use core::sync::atomic::{AtomicU32, Ordering};
use std::sync::Arc;

use bevy_ecs::{change_detection::Tick, lifecycle::HookContext, world::DeferredWorld};
use bevy_lifespan::PhaseWriter;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{pools::play, support::*};

#[derive(Component, Clone, Debug)]
#[require(Cargo(vec![1, 2]), Marker, Rare("required".into()))]
struct Text(String);

#[derive(Component, Clone, Debug)]
struct Cargo(Vec<u32>);

#[derive(Component, Clone, Debug, Default)]
struct Marker;

#[derive(Component, Clone, Debug)]
#[component(storage = "SparseSet")]
struct Rare(String);

/// An odd size, with padding.
#[derive(Component, Clone, Debug)]
#[repr(align(32))]
struct Wide(u8, [u64; 5]);

/// It requires a `Cargo` in the game's world alone.
#[derive(Component, Clone, Debug)]
struct Truck;

#[derive(Component)]
#[relationship(relationship_target = Followers)]
struct Follows(Entity);

#[derive(Component)]
#[relationship_target(relationship = Follows)]
struct Followers(Vec<Entity>);

const KINDS: u8 = 6;

fn record(buffer: &mut PhaseWriter, kind: u8, seed: u8) {
    let (text, wide) = (Text(seed.to_string()), Wide(seed, [seed.into(); 5]));
    let value = Value(seed.into());
    match kind {
        0 => buffer.spawn_pooled((value, wide, Marker)),
        1 => buffer.spawn_pooled((value, Rare(text.0), Cargo(vec![seed.into()]))),
        2 => buffer.spawn_pooled((value, text, Lifecycle::default())),
        3 => buffer.spawn_pooled((value, Truck)),
        4 => buffer.instantiate_pooled(&Prefab::new((text, wide)), (value, Cargo(vec![7]))),
        _ => {
            let part = Prefab::new((text, InitializeEntity::DISABLED));
            buffer.instantiate_pooled(&Prefab::new(wide).with_child(part), value);
        }
    }
}

fn wear(game: &mut Game, entity: Entity, how: u8) {
    let mut worn = game.entity(entity);
    worn.get_mut()
        .inspect_mut(|cargo: &mut Cargo| cargo.0.push(9));
    worn.get_mut()
        .inspect_mut(|rare: &mut Rare| rare.0.push('!'));
    worn.get_mut().inspect_mut(|text: &mut Text| text.0.clear());
    worn.get_mut()
        .inspect_mut(|wide: &mut Wide| (wide.0, wide.1[4]) = (0, 1));
    match how {
        0 => _ = worn.insert(Stunned(true)),
        1 => _ = worn.observe(|_: On<Insert<Value>>| panic!("an observer of an old life")),
        2 => _ = game.spawn_plain(Follows(entity)),
        3 => _ = game.spawn_plain(LinkedTo(entity)),
        4 => _ = worn.remove::<Value>(),
        _ => {}
    }
}

trait InspectMut<T> {
    fn inspect_mut(self, edit: impl FnOnce(&mut T));
}

impl<T> InspectMut<T> for Option<Mut<'_, T>> {
    fn inspect_mut(self, edit: impl FnOnce(&mut T)) {
        if let Some(mut value) = self {
            edit(&mut value);
        }
    }
}

/// All that can be seen of an entity and its children, with whether each component is new.
fn describe(world: &World, entity: Entity, since: Tick) -> String {
    let (all, now) = (world.entity(entity), world.read_change_tick());
    let mut ids: Vec<_> = all.archetype().iter_components().collect();
    ids.sort();
    let ticks = ids.into_iter().map(|id| {
        let ticks = all.get_change_ticks_by_id(id).unwrap();
        (id, ticks.is_added(since, now), ticks.is_changed(since, now))
    });
    let values = all.get_components::<AnyOf<(&Value, &Text, &Cargo, &Rare, &Wide)>>();
    let flags = all.get_components::<(&InitializeEntity, &DestroyEntity)>();
    let children = all.get::<Children>().into_iter().flatten();
    let children: Vec<_> = children
        .map(|&child| describe(world, child, since))
        .collect();
    format!(
        "{:?} {values:?} {flags:?} {children:?}",
        ticks.collect::<Vec<_>>()
    )
}

#[test]
fn what_is_required_in_the_games_world_alone_is_made_anew() {
    let game = &mut Game::new(false);
    game.register_required_components_with::<Truck, Cargo>(|| Cargo(vec![3]));
    let spawn = |buffer: &mut PhaseWriter| buffer.spawn_pooled((Value(1), Truck));
    let truck = play(game, spawn)[0];
    game.entity(truck).insert(Cargo(vec![9]));
    assert_eq!(play(game.mark(truck), spawn), [truck]);
    assert_eq!(game.get::<Cargo>(truck).unwrap().0, [3]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_reused_entity_equals_a_spawned_one(
        is_opted_in: bool,
        lives in prop::collection::vec((0..KINDS, any::<u8>(), 0..10u8), 1..6),
    ) {
        let game = &mut Game::new(false);
        game.register_required_components_with::<Truck, Cargo>(|| Cargo(vec![3]));
        if is_opted_in {
            game.reuse_despite_hooks::<Value, ()>();
        }
        let roots = |game: &Game, born: Vec<Entity>| -> Vec<Entity> {
            born.into_iter().filter(|&e| game.get::<ChildOf>(e).is_none()).collect()
        };
        for (kind, seed, how) in lives {
            let born = play(game, |buffer| record(buffer, kind, seed.wrapping_add(1)));
            let old = roots(game, born.clone())[0];
            born.into_iter().for_each(|e| wear(game, e, if e == old { how } else { u8::MAX }));
            let since = game.mark(old).world_mut().increment_change_tick();
            let born = play(game, |buffer| (0..2).for_each(|_| record(buffer, kind, seed)));
            let pair = roots(game, born);

            prop_assert_eq!(pair.contains(&old), how > 4 || (is_opted_in && how < 3));
            let [first, second] = [0, 1].map(|i| describe(game.world(), pair[i], since));
            prop_assert_eq!(first, second);
            prop_assert_eq!(game.run(|links: Query<&Follows>| links.count()), 0);
        }
    }
}

/// Counts its clones through the `Arc`, and panics on its way out if told to.
#[derive(Component)]
struct Brittle(
    #[expect(dead_code, reason = "it is only counted")] Arc<()>,
    bool,
);

impl Drop for Brittle {
    fn drop(&mut self) {
        assert!(!self.1, "it broke");
    }
}

#[test]
fn a_drop_that_panics_costs_no_spawn_and_nothing_is_dropped_twice() {
    fn check<B: Bundle<Effect: bevy_ecs::bundle::NoBundleEffect>>(extra: fn() -> B) -> usize {
        let game = &mut Game::new(false);
        let errors = collect_errors!(game.world_mut());
        let count = Arc::new(());
        let wave = |game: &mut Game, first: u32| {
            let bundle = |value| (Value(value), Brittle(count.clone(), value == 1), extra());
            play(game, |buffer| {
                buffer.spawn_pooled_batch((first..first + 3).map(bundle))
            })
        };
        let old = wave(game, 0);
        old.iter().for_each(|&entity| _ = game.mark(entity));
        assert_eq!(wave(game, 3), old);
        assert_eq!(game.values(), [3, 4, 5]);
        assert_says(&errors.take().concat(), &["dropping a component"]);
        Arc::strong_count(&count) - 1
    }
    assert_eq!(check(|| ()), 3);
    // With required components, the old values after the one that panics are leaked.
    assert_eq!(check(|| Text(String::new())), 4);
}

#[test]
fn a_default_or_a_clone_that_panics_leaves_no_half_written_row() {
    static CALLS: AtomicU32 = AtomicU32::new(0);

    fn fail_the_fifth() {
        assert_ne!(CALLS.fetch_add(1, Ordering::Relaxed), 4, "it broke");
    }

    #[derive(Component)]
    struct Made(#[expect(dead_code, reason = "it owns memory")] Box<u8>);

    impl Default for Made {
        fn default() -> Self {
            fail_the_fifth();
            Self(Box::new(0))
        }
    }

    impl Clone for Made {
        fn clone(&self) -> Self {
            Self::default()
        }
    }

    #[derive(Component)]
    #[require(Made)]
    struct Needy;

    let prefab = Prefab::new(Made(Box::new(0)));
    let spawns: [&dyn Fn(&mut PhaseWriter, u32); 2] = [
        &|buffer, value| buffer.spawn_pooled((Value(value), Needy)),
        &|buffer, value| buffer.instantiate_pooled(&prefab, Value(value)),
    ];
    for spawn in spawns {
        CALLS.store(0, Ordering::Relaxed);
        let game = &mut Game::new(false);
        let errors = collect_errors!(game.world_mut());
        let wave = |game: &mut Game, first: u32| {
            play(game, |buffer| {
                (first..first + 3).for_each(|value| spawn(buffer, value))
            })
        };
        wave(game, 0)
            .into_iter()
            .for_each(|entity| _ = game.mark(entity));
        assert_eq!((wave(game, 3), game.values()), (vec![], vec![]));
        assert_says(&errors.take().concat(), &["a pooled spawn"]);

        let old = wave(game, 6);
        old.iter().for_each(|&entity| _ = game.mark(entity));
        assert_eq!((wave(game, 9), game.values()), (old, vec![9, 10, 11]));
    }
}

#[test]
fn a_sparse_or_zero_sized_value_whose_drop_panics_is_dropped_once() {
    static DROPS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];

    fn fail_the_second(kind: usize) {
        assert_ne!(DROPS[kind].fetch_add(1, Ordering::Relaxed), 1, "it broke");
    }

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Sparse(Box<u32>);

    impl Drop for Sparse {
        fn drop(&mut self) {
            fail_the_second(0);
        }
    }

    #[derive(Component)]
    struct Empty;

    impl Drop for Empty {
        fn drop(&mut self) {
            fail_the_second(1);
        }
    }

    let drops = || DROPS.each_ref().map(|it| it.load(Ordering::Relaxed));
    let wave = |game: &mut Game, first: u32| {
        let bundle = |value| (Sparse(Box::new(value)), Empty, Value(value));
        play(game, |buffer| {
            buffer.spawn_pooled_batch((first..first + 3).map(bundle))
        })
    };
    let mut game = Game::new(false);
    let errors = collect_errors!(game.world_mut());
    let old = wave(&mut game, 0);
    old.iter().for_each(|&entity| _ = game.mark(entity));
    assert_eq!(wave(&mut game, 3), old);
    assert_eq!((errors.take().len(), drops()), (2, [3, 3]));
    for (&entity, value) in old.iter().zip(3..) {
        assert_eq!(*game.get::<Sparse>(entity).unwrap().0, value);
        assert_eq!(game.get(entity), Some(&Value(value)));
    }
    drop(game);
    assert_eq!(drops(), [6, 6]);
}

#[test]
fn an_iterator_that_panics_costs_its_own_batch_and_no_other() {
    let game = &mut Game::new(false);
    let count = Arc::new(());
    let bundle = |value| {
        assert_ne!(value, 6, "it broke");
        (Value(value), Brittle(count.clone(), false))
    };
    let old = play(game, |buffer| buffer.spawn_pooled_batch((0..3).map(bundle)));
    old.iter().for_each(|&entity| _ = game.mark(entity));
    let new = play(game, |buffer| {
        buffer.spawn_pooled(bundle(3));
        let message = panic_message(|| buffer.spawn_pooled_batch((4..8).map(bundle)));
        assert_says(&message, &["it broke"]);
        buffer.spawn_pooled(bundle(8));
    });
    assert_eq!((&new[..], game.values()), (&old[..2], vec![3, 8]));
    assert_eq!(Arc::strong_count(&count) - 1, 2);
}

/// Enough rows for every loop that looks ahead.
#[test]
fn a_large_batch_renews_the_values_and_ticks_of_its_own_rows_alone() {
    const ROWS: u32 = 6000;
    let game = &mut Game::new(false);
    let wave = |game: &mut Game, values: core::ops::Range<u32>| {
        let bundle = |v: u32| (Value(v), Cargo(vec![v]), Marker, Rare(v.to_string()));
        play(game, |buffer| buffer.spawn_pooled_batch(values.map(bundle)))
    };
    let all = wave(game, 0..ROWS);
    let killed: Vec<_> = all.iter().copied().step_by(3).collect();
    killed.iter().for_each(|&entity| _ = game.mark(entity));
    let since = game.world_mut().increment_change_tick();
    assert_eq!(wave(game, ROWS..ROWS + ROWS / 3), killed);

    let now = game.world_mut().change_tick();
    for (row, &entity) in (0..).zip(&all) {
        let (entity, is_new) = (game.world().entity(entity), row % 3 == 0);
        let value = if is_new { ROWS + row / 3 } else { row };
        assert_eq!(entity.get(), Some(&Value(value)));
        assert_eq!(entity.get::<Cargo>().unwrap().0, [value]);
        assert_eq!(entity.get::<Rare>().unwrap().0, value.to_string());
        for id in entity.archetype().iter_components() {
            let ticks = entity.get_change_ticks_by_id(id).unwrap();
            let found = [ticks.is_added(since, now), ticks.is_changed(since, now)];
            assert_eq!(found, [is_new; 2]);
        }
    }
}

#[test]
fn a_mark_that_comes_with_a_reuse_is_served_in_that_frame() {
    fn mark_other(mut world: DeferredWorld, context: HookContext) {
        if let Some(other) = world.get::<Marking>(context.entity).unwrap().0 {
            world.get_mut::<DestroyEntity>(other).unwrap().enable();
        }
    }

    #[derive(Component)]
    #[component(on_insert = mark_other)]
    struct Marking(Option<Entity>);

    let game = &mut Game::new(false);
    let mut flag = DestroyEntity::default();
    let plain = play(game, |buffer| buffer.spawn_pooled((Value(1), flag)))[0];
    let hooked = play(game, |buffer| buffer.spawn_pooled(Marking(None)))[0];
    let victim = game.spawn(Value(2));
    game.step().born();

    flag.enable();
    play(game.mark(plain), |buffer| {
        buffer.spawn_pooled((Value(3), flag))
    });
    assert_eq!(game.died(), [plain, plain]);
    play(game.mark(hooked), |buffer| {
        buffer.spawn_pooled(Marking(Some(victim)))
    });
    assert_eq!(game.died(), [hooked, victim]);
}
