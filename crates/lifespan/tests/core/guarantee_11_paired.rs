//! `Leaving<T>` shows exactly the entities that `Entering<_, With<T>>` showed.

use DestroyReason::{Despawned, Request, Shutdown};

use crate::support::*;

/// What a pair of systems was shown.
struct Stays {
    entered: List<Entity>,
    left: List<(Entity, u32, DestroyReason)>,
}

fn follow(game: &mut Game) -> Stays {
    let ((entered, entries), (left, exits)) = (List::pair(), List::pair());
    let enter = move |new: Entering<Entity, With<Value>>| entries.extend(&new);
    let leave = move |gone: Leaving<Value>| {
        assert_eq!(gone.count(), gone.iter().count());
        for ((entity, value), death) in gone.with_deaths() {
            assert_eq!(gone.death(entity), Some(death));
            exits.push((entity, value.0, death.reason));
        }
    };
    game.add_systems(InitializeSystemGroup, enter)
        .add_systems(DestroySystemGroup, leave);
    Stays { entered, left }
}

#[test]
fn a_spawn_enters_once_and_leaves_with_its_data() {
    on_both_paths(|game| {
        let stays = follow(game);
        let entity = game.spawn(Value(1));
        game.spawn(Tag);
        game.spawn_plain(Value(2));
        game.step().get_mut::<InitializeEntity>(entity).enable();
        game.step().get_mut::<Value>(entity).0 = 7;
        game.mark(entity).step().step();
        assert_eq!(stays.entered.take(), [entity]);
        assert_eq!(stays.left.take(), [(entity, 7, Request)]);
    });
}

#[test]
fn a_clone_and_an_entity_whose_flag_is_off_enter_without_a_birth() {
    on_both_paths(|game| {
        let stays = follow(game);
        let first = game.spawn_plain((Value(1), InitializeEntity::DISABLED));
        let loaded = game.spawn_plain((Value(1), InitializeSubSceneEntity::DISABLED));
        game.step();
        assert_same(stays.entered.take(), [first, loaded]);
        let clone = game.entity(first).clone_and_spawn();
        game.step().step();
        assert_eq!(stays.entered.take(), [clone]);
        assert_eq!((game.born(), game.stats().births), (vec![], 0));
    });
}

#[test]
fn a_direct_despawn_leaves_as_a_copy_before_any_death_has_built_the_group() {
    on_both_paths(|game| {
        let stays = follow(game);
        let parent = game.spawn(Value(1));
        let child = game.spawn((Value(2), ChildOf(parent)));
        game.step().hide(child).entity(parent).despawn();
        let unborn = game.spawn(Value(3));
        game.entity(unborn).despawn();
        game.step().step();
        let expected = [(parent, 1, Despawned), (child, 2, Despawned)];
        assert_eq!(stays.left.take(), expected);
        assert_eq!((game.died(), game.stats().deaths), (vec![], 0));
    });
}

#[test]
fn each_type_and_tuple_gets_its_own_copies() {
    let game = &mut Game::new(false);
    let (seen, log) = List::pair();
    let leave = move |both: Leaving<(Value, Fuse)>, tags: Leaving<Tag>, values: Leaving<Value>| {
        log.extend(
            both.iter()
                .map(|(_, (value, fuse))| value.0 + fuse.0 as u32),
        );
        log.extend(tags.iter().map(|_| 0));
        values.par_iter().for_each(|(_, value)| log.push(value.0));
        assert_eq!(values.killed().count(), 1);
    };
    game.add_systems(DestroySystemGroup, leave);
    let despawned = [game.spawn((Value(1), Fuse(100.9))), game.spawn(Tag)];
    let killed = game.spawn((Value(2), Fuse(200.9)));
    game.step().mark(killed);
    for entity in despawned {
        game.entity(entity).despawn();
    }
    game.step();
    assert_eq!(seen.take(), [101, 202, 0, 1, 2]);
    assert_eq!(game.born().len(), 3);
}

#[test]
fn without_an_entering_system_the_group_does_not_run_for_an_entry() {
    let game = &mut Game::new(false);
    let (seen, log) = List::pair();
    let leave = move |gone: Leaving<Value>| log.extend(gone.iter().map(|(entity, _)| entity));
    game.add_systems(DestroySystemGroup, leave);
    let entity = game.spawn_plain((Value(1), InitializeEntity::DISABLED));
    game.step().mark(entity).step();
    assert_eq!(
        (game.birth_passes.take(), seen.take()),
        (vec![], vec![entity])
    );
}

#[test]
fn hiding_and_a_full_pause_hold_an_entry_back() {
    on_both_paths(|game| {
        let stays = follow(game);
        let mut restored = || game.spawn_plain((Value(1), InitializeEntity::DISABLED));
        let [hidden, paused, killed, exempt] = [(); 4].map(|()| restored());
        game.entity(exempt).insert(IgnorePause);
        game.hide(hidden).pause().hold("menu", PauseMode::Full);
        game.mark(killed).step().step();
        assert_eq!(stays.entered.take(), [exempt]);
        game.pause().release("menu");
        game.step();
        assert_eq!(stays.entered.take(), [paused]);
        game.show(hidden).step();
        assert_eq!(stays.entered.take(), [hidden]);
        assert_eq!(stays.left.take(), []);
    });
}

#[test]
fn a_clone_that_joins_a_dying_owner_enters_before_it_leaves() {
    let game = &mut Game::new(false);
    let stays = follow(game);
    let attach = |dying: Destroying<Entity, With<Tag>>, mut buffer: DestroyCommands| {
        for owner in &dying {
            buffer.spawn((Value(5), InitializeEntity::DISABLED, ChildOf(owner)));
        }
    };
    game.add_systems(DestroySystemGroup, attach);
    let owner = game.spawn(Tag);
    game.step().mark(owner).step();
    let [late] = stays.entered.take()[..] else {
        panic!("one entity enters")
    };
    assert_eq!(stays.left.take(), [(late, 5, Request)]);
    assert_eq!(game.born(), [owner]);
}

#[test]
fn a_despawn_in_the_middle_of_either_pass_keeps_the_pairs() {
    for priority in [-1, 1] {
        let game = &mut Game::new(false);
        let stays = follow(game);
        let reject = |new: Initializing<Entity, With<Tag>>, mut commands: Commands| {
            new.iter().for_each(|e| commands.entity(e).despawn());
        };
        let hurry = |dying: Destroying<Entity>, mut commands: Commands| {
            dying.iter().for_each(|e| commands.entity(e).despawn());
        };
        game.add_systems(InitializeSystemGroup, reject.in_set(Priority(priority)))
            .add_systems(DestroySystemGroup, hurry.in_set(Priority(priority)));
        let (rejected, killed) = (game.spawn((Value(1), Tag)), game.spawn(Value(2)));
        game.step().mark(killed).step().step();

        let mut left = vec![(killed, 2, Request)];
        left.extend((priority > 0).then_some((rejected, 1, Despawned)));
        assert_same(stays.entered.take(), left.iter().map(|left| left.0));
        assert_same(stays.left.take(), left);
    }
}

#[test]
fn shutdown_closes_every_pair() {
    let game = &mut Game::new(false);
    let stays = follow(game);
    let [plain, despawned, stripped] = [1, 2, 3].map(|value| game.spawn(Value(value)));
    game.step().entity(despawned).despawn();
    game.entity(stripped).remove::<Lifecycle>();
    game.world_mut().shut_down();
    let expected = [
        (despawned, 2, Despawned),
        (plain, 1, Shutdown),
        (stripped, 3, Shutdown),
    ];
    assert_eq!(stays.left.take(), expected);
}

#[test]
fn entries_that_the_round_limit_puts_off_come_in_the_next_frame() {
    let game = &mut Game::new(false);
    let stays = follow(game);
    game.settings().max_rounds = 1;
    let copy = |new: Initializing<()>, mut buffer: EndInitializeCommands| {
        for () in &new {
            buffer.spawn((Value(1), InitializeEntity::DISABLED));
        }
    };
    game.add_systems(InitializeSystemGroup, copy);
    game.spawn(());
    warnings(|| _ = game.step());
    assert_eq!(stays.entered.take(), []);
    game.step();
    assert_eq!(stays.entered.take().len(), 1);
}

#[test]
fn a_clone_that_panics_costs_no_other_entity_its_clean_up() {
    #[derive(Component)]
    struct Fragile(bool);

    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(!self.0, "it broke");
            Self(false)
        }
    }

    let game = &mut Game::new(false);
    let errors = collect_errors!(game.world_mut());
    let stays = follow(game);
    let (seen, log) = List::pair();
    let leave = move |gone: Leaving<Fragile>| log.extend(gone.iter().map(|(entity, _)| entity));
    game.add_systems(DestroySystemGroup, leave.in_set(Priority(-1)));
    let broken = game.spawn((Value(1), Fragile(true)));
    let whole = game.spawn((Value(2), Fragile(false), ChildOf(broken)));
    game.step().entity(broken).despawn();
    game.step();
    assert_eq!((seen.take(), stays.left.take().len()), (vec![whole], 2));
    assert_says(
        &errors.take().concat(),
        &["cloning a component for `Leaving`"],
    );
}

#[test]
fn in_another_schedule_each_is_an_error_that_names_its_group() {
    let game = &mut Game::new(false);
    let errors = collect_errors!(game.world_mut());
    game.add_systems(Update, |_: Entering<Entity>| {})
        .add_systems(InitializeSystemGroup, |_: Leaving<Value>| {});
    game.spawn(());
    game.step();
    let errors = errors.take();
    assert_says(&errors[0], &["`Leaving`", "`DestroySystemGroup`"]);
    assert_says(&errors[1], &["`Entering`", "`InitializeSystemGroup`"]);
}

#[test]
fn systems_that_are_added_late_see_what_is_there_already() {
    let game = &mut Game::new(false);
    let entity = game.spawn(Value(1));
    let stays = follow(game.step().step());
    game.step().entity(entity).despawn();
    game.step();
    assert_eq!(stays.entered.take(), [entity]);
    assert_eq!(stays.left.take(), [(entity, 1, Despawned)]);
}

#[test]
fn a_destroy_system_may_still_need_a_resource_that_comes_after_the_first_frame() {
    #[derive(Resource)]
    struct Late(u32);
    struct Copied(u32);

    impl FromWorld for Copied {
        fn from_world(world: &mut World) -> Self {
            Self(world.resource::<Late>().0)
        }
    }

    let game = &mut Game::new(false);
    let (seen, log) = List::pair();
    game.add_systems(DestroySystemGroup, move |late: Local<Copied>| {
        log.push(late.0)
    });
    let entity = game.spawn(());
    game.step().insert_resource(Late(4));
    game.mark(entity).step();
    assert_eq!(seen.take(), [4]);
}

#[test]
fn an_entry_is_found_whatever_else_comes_and_goes_in_its_frame() {
    let game = &mut Game::new(false);
    let stays = follow(game);
    let pooled = crate::pools::play(game, |buffer| buffer.spawn_pooled(Value(0)))[0];
    let [original, despawned, hidden] = [1, 2, 3].map(|value| game.spawn(Value(value)));
    game.hide(hidden).step();
    stays.entered.take();

    let clone = game.show(hidden).entity(original).clone_and_spawn();
    game.step();
    assert_same(stays.entered.take(), [hidden, clone]);

    game.entity(despawned).despawn();
    let clone = game.entity(original).clone_and_spawn();
    game.step();
    assert_eq!(stays.entered.take(), [clone]);

    let copy = move |dying: Destroying<()>, mut commands: Commands| {
        (dying.iter()).for_each(|()| _ = commands.entity(original).clone_and_spawn());
    };
    game.add_systems(DestroySystemGroup, copy);
    crate::pools::play(game.mark(pooled), |buffer| buffer.spawn_pooled(Value(0)));
    assert_eq!((stays.entered.take().len(), game.stats().reuses), (2, 1));
}

#[test]
fn direct_despawns_are_copied_during_and_after_a_large_removal() {
    #[derive(Component)]
    struct TakesAlong(Entity);

    let game = &mut Game::new(false);
    let stays = follow(game);
    game.add_observer(
        |gone: On<Despawn<TakesAlong>>, all: Query<&TakesAlong>, mut commands: Commands| {
            commands.entity(all.get(gone.entity).unwrap().0).despawn();
        },
    );
    for has_hook in [false, true] {
        let victim = game.spawn(Value(1));
        let crowd: Vec<_> = (0..500).map(|_| game.spawn(Value(0))).collect();
        if has_hook {
            game.entity(crowd[7]).insert(TakesAlong(victim));
        }
        game.step();
        crowd.iter().for_each(|&entity| _ = game.mark(entity));
        let _ = game.step().world_mut().try_despawn(victim);
        game.step();
        assert_eq!(stays.left.take()[500..], [(victim, 1, Despawned)]);
    }
}
