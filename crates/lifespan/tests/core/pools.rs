//! Spawns that take over an entity which has just died.

use bevy_ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy_lifespan::PhaseWriter;

use crate::support::*;

/// Records into `InstantiateCommands`, and runs a frame. Returns what was born.
pub fn play(game: &mut Game, record: impl FnOnce(&mut PhaseWriter)) -> Vec<Entity> {
    let sender = game
        .world_mut()
        .phase_sender::<bevy_lifespan::InstantiatePhase>();
    sender.send(record).unwrap();
    game.step().born()
}

fn spawn(game: &mut Game, bundle: impl Bundle<Effect: bevy_ecs::bundle::NoBundleEffect>) -> Entity {
    let [entity] = play(game, |buffer| buffer.spawn_pooled(bundle))[..] else {
        panic!("one entity is born")
    };
    entity
}

fn lives(game: &Game, entity: Entity) -> u32 {
    game.get::<Pooled>(entity).unwrap().lives()
}

#[test]
fn each_life_has_its_own_birth_and_death() {
    on_both_paths(|game| {
        let first = play(game, |buffer| {
            buffer.spawn_pooled_batch([1, 2, 3].map(Value))
        });
        game.mark(first[0]).mark(first[2]);
        let second = play(game, |buffer| {
            buffer.spawn_pooled_batch([4, 5, 6].map(Value))
        });
        assert_eq!(game.died(), [first[0], first[2]]);
        assert_eq!(second[..2], [first[0], first[2]]);
        assert_eq!(game.values(), [4, 2, 5, 6]);
        assert_eq!([first[0], first[1]].map(|e| lives(game, e)), [2, 1]);

        second.iter().for_each(|&entity| _ = game.mark(entity));
        spawn(game, Value(7));
        assert_eq!(
            game.values(),
            [7, 2],
            "the dead that nobody takes are despawned"
        );
        let stats = game.stats();
        assert_eq!((stats.births, stats.deaths, stats.reuses), (7, 5, 3));
    });
}

#[test]
fn an_old_life_leaves_before_the_new_one_enters() {
    let game = &mut Game::new(false);
    let log = List::default();
    let (entries, exits) = (log.clone(), log.clone());
    let enter = move |new: Entering<&Value>| entries.extend(new.iter().map(|v| ("enter", v.0)));
    let leave = move |gone: Leaving<Value>| exits.extend(gone.iter().map(|(_, v)| ("leave", v.0)));
    game.add_systems(InitializeSystemGroup, enter)
        .add_systems(DestroySystemGroup, leave);
    let entity = spawn(game, Value(1));
    assert_eq!(spawn(game.mark(entity), Value(2)), entity);
    game.entity(entity).despawn();
    game.step();
    assert_eq!(
        log.take(),
        [("enter", 1), ("leave", 1), ("enter", 2), ("leave", 2)]
    );
}

#[test]
fn nothing_that_named_the_old_life_reaches_the_new_one() {
    let game = &mut Game::new(false);
    let bystander = game.spawn(());
    let meddle =
        move |dying: Destroying<Entity>, mut next: InstantiateCommands, mut now: Commands| {
            for entity in &dying {
                next.insert(entity, Tag);
                next.relate::<LinkedTo>(bystander, entity);
                next.parallel(entity, |buffer| buffer.destroy(entity));
                now.entity(entity).confirm_removal();
            }
        };
    game.add_systems(DestroySystemGroup, meddle);
    game.step().born();
    let entity = spawn(game, Value(1));
    let old = LifeHandle::of(game.world(), entity).unwrap();
    game.pause().hold(entity, PauseMode::Gameplay);
    assert_eq!(spawn(game.mark(entity), Value(2)), entity);
    assert!(!game.pause().is_paused() && !old.is_current(game.world()));
    assert_eq!(game.run(move |lives: LifeHandles| lives.get(old)), None);

    let new = game
        .run(move |lives: LifeHandles| lives.of(entity))
        .unwrap();
    play(game, |buffer| {
        buffer.destroy(old);
        buffer.insert(new, Value(3));
    });
    assert_eq!((game.values(), game.stats().dropped_commands), (vec![3], 4));
    assert!(game.get::<Tag>(entity).is_none() && game.get::<LinkedTo>(bystander).is_none());
    play(game, |buffer| buffer.insert(entity, Value(4)));
    assert_eq!(game.values(), [4]);
}

#[test]
fn a_link_in_a_bundle_never_reaches_the_new_life() {
    let records: [fn(&mut PhaseWriter, Entity, ChildOf); 10] = [
        |buffer, _, link| _ = buffer.spawn(link),
        |buffer, _, link| _ = buffer.spawn_with(|_| link),
        |buffer, _, link| buffer.spawn_batch([link]),
        |buffer, other, link| buffer.insert(other, link),
        |buffer, other, link| buffer.insert_with(other, |_| link),
        |buffer, _, link| _ = buffer.instantiate(&Prefab::new(Tag), link),
        |buffer, _, link| buffer.instantiate_batch(&Prefab::new(Tag), [link]),
        |buffer, _, link| buffer.spawn_pooled(link),
        |buffer, _, link| buffer.spawn_pooled_batch([link]),
        |buffer, _, link| buffer.instantiate_pooled(&Prefab::new(Tag), link),
    ];
    for record in records {
        let game = &mut Game::new(false);
        let other = game.spawn_plain(());
        let link_to_dying = move |dying: Destroying<Entity>, mut next: InstantiateCommands| {
            (dying.iter()).for_each(|entity| record(&mut next, other, ChildOf(entity)));
        };
        game.add_systems(DestroySystemGroup, link_to_dying);
        let entity = spawn(game, Value(1));
        play(game.mark(entity), |buffer| buffer.spawn_pooled(Value(2)));
        assert_eq!((lives(game, entity), game.stats().dropped_commands), (2, 1));
        assert!(game.get::<Children>(entity).is_none());

        play(game, |buffer| record(buffer, other, ChildOf(entity)));
        assert_eq!(game.get::<Children>(entity).map(|all| all.len()), Some(1));
    }
}

#[test]
fn a_pooled_link_that_waits_while_its_target_is_reused_is_dropped() {
    let game = &mut Game::new(false);
    let (target, other) = (spawn(game, Value(1)), game.spawn_plain(()));
    let child = spawn(game, (Tag, ChildOf(other)));
    play(game.mark(target).mark(child), |buffer| {
        buffer.spawn_pooled(Value(2));
        buffer.spawn_pooled_batch([(Tag, ChildOf(target)), (Tag, ChildOf(target))]);
    });
    assert_eq!((game.stats().reuses, game.stats().dropped_commands), (2, 2));
    assert!(game.get::<Children>(target).is_none());
}

#[test]
fn a_hook_that_panics_twice_costs_a_batch_no_entity() {
    let game = &mut Game::new(false);
    let errors = collect_errors!(game.world_mut());
    (game.world_mut().register_component_hooks::<Value>()).on_insert(|world, context| {
        assert_eq!(world.get::<Value>(context.entity).unwrap().0 % 2, 0);
    });
    play(game, |buffer| buffer.spawn_batch((0..5).map(Value)));
    play(game, |buffer| buffer.spawn_pooled_batch((5..9).map(Value)));
    assert_same(game.values(), 0..9);
    assert_eq!(errors.take().len(), 2);
}

#[test]
fn a_clone_that_keeps_panicking_does_not_abort_the_process() {
    #[derive(Component)]
    struct Broken(bool);

    impl Clone for Broken {
        fn clone(&self) -> Self {
            assert!(self.0, "it broke");
            Self(false)
        }
    }

    let game = &mut Game::new(false);
    let errors = collect_errors!(game.world_mut());
    let prefab = Prefab::new(Broken(true));
    play(game, |buffer| buffer.instantiate_batch(&prefab, [(); 3]));
    assert_eq!(errors.take().len(), 1);
    assert_eq!(game.run(|all: Query<&Broken>| all.count()), 0);
}

#[test]
fn an_entity_that_has_changed_its_shape_is_despawned() {
    let changes: [fn(&mut Game, Entity); 6] = [
        |game, e| _ = game.entity(e).insert(Tag),
        |game, e| _ = game.entity(e).remove::<Value>(),
        |game, e| _ = game.hide(e),
        |game, e| _ = game.spawn_plain(ChildOf(e)),
        |game, e| {
            _ = game
                .entity(e)
                .observe(|_: On<Insert<Value>>| panic!("an old observer"))
        },
        |game, e| _ = game.entity(e).insert(Linger::secs(0.01)),
    ];
    for change in changes {
        on_both_paths(|game| {
            let old = spawn(game, Value(1));
            change(game, old);
            assert_ne!(spawn(game.mark(old), Value(2)), old);
            assert_ne!(spawn(game, Value(3)), old);
            assert!(!game.exists(old) && game.stats().reuses == 0);
        });
    }
}

#[derive(Resource, Default)]
struct Calls(Vec<&'static str>);

fn note<const HOOK: usize>(mut world: DeferredWorld, _: HookContext) {
    (world.resource_mut::<Calls>().0).push(["add", "insert", "remove"][HOOK]);
}

#[derive(Component, Clone)]
#[component(on_add = note::<0>, on_insert = note::<1>, on_remove = note::<2>)]
#[require(Fuse(9.0), Stunned(false))]
struct Drawn;

#[derive(Component, Clone)]
#[component(on_insert = note::<1>)]
struct Indexed;

fn calls(game: &mut Game) -> Vec<&'static str> {
    core::mem::take(&mut game.world_mut().resource_mut::<Calls>().0)
}

#[test]
fn hooks_and_observers_that_could_not_run_rule_a_reuse_out() {
    let game = &mut Game::new(false);
    game.init_resource::<Calls>()
        .add_observer(|_: On<Despawn<Tag>>, mut calls: ResMut<Calls>| calls.0.push("despawn"));
    let (drawn, tagged) = (spawn(game, Drawn), spawn(game, Tag));
    assert_ne!(spawn(game.mark(drawn), Drawn), drawn);
    assert_ne!(spawn(game.mark(tagged), Tag), tagged);
    assert_eq!(
        calls(game),
        ["add", "insert", "remove", "add", "insert", "despawn"]
    );

    let indexed = spawn(game, Indexed);
    assert_eq!(spawn(game.mark(indexed), Indexed), indexed);
    assert_eq!(calls(game), ["insert", "insert"]);
}

#[test]
fn a_game_can_opt_in_and_keep_components() {
    let game = &mut Game::new(false);
    game.init_resource::<Calls>()
        .reuse_despite_hooks::<Drawn, (Value, Stunned)>();
    let parent = game.spawn_plain(());
    let entity = spawn(game, Drawn);
    game.entity(entity)
        .insert((Value(5), Stunned(true), Fuse(1.0), Tag, ChildOf(parent)));
    let observer = Observer::new(|_: On<Insert<Drawn>>| panic!("an old observer"));
    let observer = game.spawn_plain(observer.with_entity(entity));

    assert_eq!(spawn(game.mark(entity), Drawn), entity);
    assert_eq!(calls(game), ["add", "insert", "insert"]);
    assert_eq!(game.get(entity), Some(&Value(5)));
    assert!(game.get::<Stunned>(entity).unwrap().0 && game.get::<Fuse>(entity).unwrap().0 > 8.0);
    assert!(game.get::<Tag>(entity).is_none() && game.get::<Children>(parent).is_none());
    assert!(!game.exists(observer));
}

#[test]
fn a_kept_component_counts_as_added_only_if_the_bundle_names_it() {
    let game = &mut Game::new(false);
    game.init_resource::<Calls>()
        .reuse_despite_hooks::<Drawn, (Value, Stunned)>();
    let (added, log) = List::pair();
    let note = move |new: Initializing<(Ref<Value>, Ref<Stunned>, Ref<Fuse>)>| {
        log.extend((new.iter()).map(|(a, b, c)| [a.is_added(), b.is_added(), c.is_added()]));
    };
    game.add_systems(InitializeSystemGroup, note);
    let entity = spawn(game, (Drawn, Value(1)));
    assert_eq!(spawn(game.mark(entity), (Drawn, Value(2))), entity);
    assert_eq!(added.take(), [[true; 3], [true, false, true]]);
}

#[test]
fn a_pooled_child_moves_from_its_old_parent_to_its_new_one() {
    let game = &mut Game::new(false);
    let [old, new] = [(); 2].map(|()| game.spawn_plain(()));
    let children = play(game, |buffer| {
        buffer.spawn_pooled_batch([(); 20].map(|()| ChildOf(old)))
    });
    children.iter().for_each(|&child| _ = game.mark(child));
    let kept = play(game, |buffer| {
        buffer.spawn_pooled_batch([old, new].map(ChildOf))
    });
    assert_eq!(game.stats().reuses, 2);
    assert_eq!(game.get::<Children>(old).unwrap()[..], kept[..1]);
    assert_eq!(game.get::<Children>(new).unwrap()[..], kept[1..]);

    let moved = spawn(game.mark(old), ChildOf(new));
    assert_eq!((moved, game.exists(old)), (kept[0], false));
    assert_eq!(game.get::<Children>(new).unwrap()[..], [kept[1], kept[0]]);
}

#[test]
fn a_prefab_is_reused_whole_or_not_at_all() {
    #[derive(Component, Debug, PartialEq)]
    struct MainGun(Entity);

    for has_reference in [false, true] {
        let game = &mut Game::new(false);
        let mut ship = Prefab::new((Value(1), Tag)).with_linked(Prefab::new(Value(4)));
        let gun = ship.add_child(Prefab::new(Value(2)).with_child(Prefab::new(Value(3))));
        if has_reference {
            ship.insert_with(PrefabPart::ROOT, move |parts| MainGun(parts.get(gun)));
        }
        let launch = |game: &mut Game, value| {
            let born = play(game, |buffer| {
                buffer.instantiate_pooled(&ship, Value(value))
            });
            let root = *born
                .iter()
                .find(|&&e| game.get::<Tag>(e).is_some())
                .unwrap();
            (root, game.get::<Children>(root).unwrap()[0], born)
        };
        let (root, gun, first) = launch(game, 10);
        game.get_mut::<Value>(gun).0 = 99;
        let (_, _, second) = launch(game.mark(root), 20);
        assert_same(second, first.clone());
        assert_same(game.values(), [20, 2, 3, 4]);
        assert!(first.iter().all(|&part| lives(game, part) == 2));
        assert_eq!(game.get(root), has_reference.then_some(&MainGun(gun)));

        game.spawn_plain((Value(5), ChildOf(gun)));
        let (root, gun, third) = launch(game.mark(root), 30);
        assert!(third.iter().all(|part| !first.contains(part)));
        game.entity(gun).insert(OutlivesOwner);
        launch(game.mark(root), 40);
        assert_same(game.values(), [2, 3, 40, 2, 3, 4]);
        assert_eq!(game.stats().reuses, 4);
    }
}

#[test]
fn a_full_pause_holds_the_new_life_back_and_shutdown_ends_what_waits() {
    let game = &mut Game::new(false);
    let entity = spawn(game, Value(1));
    game.pause().hold("menu", PauseMode::Full);
    assert_eq!(
        play(game.mark(entity), |buffer| buffer.spawn_pooled(Value(2))),
        []
    );
    game.pause().release("menu");
    assert_eq!(game.step().born(), [entity]);

    game.add_systems(DestroySystemGroup, |mut buffer: InstantiateCommands| {
        buffer.spawn_pooled(Value(3));
    });
    game.world_mut().shut_down();
    assert!(game.step().values().is_empty());
    assert_eq!(game.stats().births, game.stats().deaths);
}

#[test]
fn no_opt_in_reuses_what_is_never_reused() {
    let game = &mut Game::new(false);
    game.reuse_despite_hooks::<Value, ()>().never_reuse::<Tag>();
    let born_with = spawn(game, (Value(1), Tag));
    assert_ne!(spawn(game.mark(born_with), (Value(2), Tag)), born_with);

    let gained = spawn(game, Value(3));
    game.entity(gained).insert(Tag);
    let plain = spawn(game.mark(gained), Value(4));
    assert_ne!(plain, gained);
    assert_eq!(spawn(game.mark(plain), Value(5)), plain);
}

#[test]
fn a_client_never_reuses_a_ghost() {
    let game = &mut Game::new(false);
    game.insert_resource(WorldRole::Client)
        .reuse_despite_hooks::<Value, ()>();
    let ghost = spawn(game, Value(1));
    game.entity(ghost).insert(Ghost).confirm_removal();
    assert_ne!(spawn(game, Value(2)), ghost);
}
