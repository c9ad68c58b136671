use crate::support::*;

/// Each entity spawns the next, until the value reaches zero.
fn count_down(new: Initializing<&Value>, mut buffer: InstantiateCommands) {
    for value in new.iter().filter(|value| value.0 > 0) {
        buffer.spawn((Lifecycle::default(), Value(value.0 - 1)));
    }
}

#[test]
fn what_a_pass_spawns_is_served_by_a_later_pass_of_the_frame() {
    on_both_paths(|game| {
        let spawn = |new: Initializing<(), With<Tag>>, mut commands: Commands| {
            new.iter()
                .for_each(|()| _ = commands.spawn(Lifecycle::default()));
        };
        let (seen, list) = List::pair();
        let count = move |new: Initializing<()>| list.push(new.count());
        game.add_systems(InitializeSystemGroup, (spawn, count).chain());
        game.spawn(Tag);
        game.step();
        assert_eq!(seen.take(), [1, 1]);
    });
}

#[test]
fn what_a_pass_marks_is_served_by_a_later_pass_of_the_frame() {
    on_both_paths(|game| {
        let all = [(); 3].map(|()| game.spawn(Tag));
        game.add_systems(
            DestroySystemGroup,
            |mut flags: Query<&mut DestroyEntity, (With<Tag>, Alive)>| {
                flags.iter_mut().take(1).for_each(|mut flag| flag.enable());
            },
        );
        game.mark(all[0]).step();
        let passes = game.death_passes.take();
        assert_eq!(passes.iter().map(Vec::len).collect::<Vec<_>>(), [1, 1, 1]);
    });
}

#[test]
fn sixteen_rounds_fit_in_a_frame() {
    on_both_paths(|game| {
        game.add_systems(InitializeSystemGroup, count_down);
        game.spawn(Value(15));
        assert!(warnings(|| _ = game.step()).is_empty());
        assert_eq!((game.born().len(), game.stats().round_limit_hits), (16, 0));
    });
}

#[test]
fn the_rest_waits_for_the_next_frame_with_one_warning() {
    on_both_paths(|game| {
        game.add_systems(InitializeSystemGroup, count_down);
        game.spawn(Value(39));
        let logged = warnings(|| {
            assert_eq!([(); 4].map(|()| game.step().born().len()), [16, 16, 8, 0]);
        });
        assert_eq!((logged.len(), game.stats().round_limit_hits), (1, 2));
        assert_says(&logged[0], &["16 rounds", "LifecycleSettings::max_rounds"]);

        game.spawn(Value(20));
        assert_eq!(
            warnings(|| _ = game.step()).len(),
            1,
            "a new loop is a new fault"
        );
    });
}

#[test]
fn the_limit_can_be_set_and_loses_no_mark() {
    on_both_paths(|game| {
        game.settings().max_rounds = 2;
        let all = [(); 5].map(|()| game.spawn(Tag));
        game.add_systems(
            DestroySystemGroup,
            |alive: Query<Entity, (With<Tag>, Alive)>, mut buffer: DestroyCommands| {
                alive
                    .iter()
                    .take(1)
                    .for_each(|entity| buffer.destroy(entity));
            },
        );
        game.mark(all[0]);
        assert_eq!([(); 4].map(|()| game.step().died().len()), [2, 2, 1, 0]);
    });
}

#[test]
fn a_limit_of_zero_still_runs_one_round() {
    on_both_paths(|game| {
        game.settings().max_rounds = 0;
        let entity = game.spawn(());
        assert_eq!(game.mark(entity).step().died(), [entity]);
    });
}

#[test]
fn a_group_with_nothing_to_do_does_not_run_but_its_buffer_plays() {
    on_both_paths(|game| {
        game.run(
            |mut end: EndInitializeCommands, mut destroy: DestroyCommands| {
                end.spawn(Value(1));
                destroy.spawn(Value(2));
            },
        );
        assert_eq!(game.step().values(), [1, 2]);
        assert!(game.birth_passes.take().is_empty() && game.death_passes.take().is_empty());
    });
}

#[test]
fn what_a_pass_queues_on_the_world_itself_is_served_in_that_frame_too() {
    on_both_paths(|game| {
        let spawn = |mut world: bevy_ecs::world::DeferredWorld| {
            world.commands().spawn(Lifecycle::default());
        };
        game.add_systems(InitializeSystemGroup, spawn.run_if(run_once));
        game.spawn(());
        game.world_mut().run_rounds();
        assert_eq!(game.born().len(), 2);
    });
}

#[test]
fn what_the_pass_for_a_load_spawns_or_marks_is_served_before_gameplay() {
    for marks in [false, true] {
        on_both_paths(|game| {
            let enter = move |mut commands: Commands| {
                commands.spawn((Lifecycle::default(), Value(u32::from(!marks))));
            };
            let mark = move |mut new: Initializing<&mut DestroyEntity>| {
                new.iter_mut().for_each(|mut flag| flag.set_enabled(marks));
            };
            let (seen, list) = List::pair();
            let gameplay = move |all: Query<&Value>| list.extend(all.iter().map(|value| value.0));
            game.add_systems(SceneSystemGroup, enter.run_if(run_once))
                .add_systems(InitializeSystemGroup, (count_down, mark))
                .add_systems(Update, gameplay);
            game.step();
            let wanted: &[u32] = if marks { &[] } else { &[1, 0] };
            assert_eq!(seen.take(), wanted);
        });
    }
}

#[test]
fn a_mark_from_gameplay_waits_for_the_next_frame_though_a_phase_plays_after_it() {
    struct Later;
    impl Phase for Later {}

    on_both_paths(|game| {
        let entity = game.spawn(());
        let mark_and_spawn = move |mut buffer: PhaseCommands<Later>| {
            buffer.destroy(entity);
            buffer.spawn(Lifecycle::default());
        };
        game.add_phase::<Later>(LateUpdate)
            .add_systems(Update, mark_and_spawn.run_if(run_once));
        assert_eq!((game.step().born().len(), game.died()), (2, vec![]));
        assert_eq!(game.step().died(), [entity]);
    });
}

#[test]
fn a_mark_that_the_last_round_leaves_counts_as_hitting_the_limit() {
    on_both_paths(|game| {
        let [first, second] = [(); 2].map(|()| game.spawn(()));
        game.step().settings().max_rounds = 1;
        let mark = move |mut buffer: DestroyCommands| buffer.destroy(second);
        game.add_systems(DestroySystemGroup, mark.run_if(run_once));
        assert_eq!(game.mark(first).step().died(), [first]);
        assert_eq!(game.stats().round_limit_hits, 1);
        assert_eq!(game.step().died(), [second]);
        assert_eq!(game.stats().round_limit_hits, 1);
    });
}

#[test]
fn rounds_stop_at_the_first_that_has_nothing_to_do() {
    on_both_paths(|game| {
        // A watch reads its entities once in each round.
        let (reads, list) = List::pair();
        let count_reads = Watch::<&Tag>::new().when(move |_| {
            list.push(());
            false
        });
        game.world_mut().watch(count_reads);
        game.spawn(Tag);
        assert_eq!(game.step().step().stats().rounds, 1);
        reads.take();
        game.world_mut().run_rounds();
        assert_eq!((reads.take().len(), game.stats().rounds), (1, 1));
    });
}

#[test]
fn a_round_in_which_a_load_begins_and_an_entity_dies_is_not_the_last() {
    on_both_paths(|game| {
        let [first, second] = [(); 2].map(|()| game.spawn(()));
        let scene = game.spawn_plain(SubScene::new(SceneSource::code(|_| Ok(()))));
        let mark = move |mut buffer: DestroyCommands| buffer.destroy(second);
        game.step()
            .add_systems(DestroySystemGroup, mark.run_if(run_once));
        game.get_mut::<LoadSubScene>(scene).enable();
        game.mark(first).world_mut().run_rounds();
        assert_eq!(game.died(), [first, second]);
    });
}

#[test]
fn a_destroy_command_that_the_last_round_leaves_counts_as_hitting_the_limit() {
    on_both_paths(|game| {
        let entity = game.spawn(Tag);
        game.step().settings().max_rounds = 1;
        // It runs in the despawn, when the buffer has played.
        game.add_observer(|_: On<Despawn<Tag>>, mut buffer: DestroyCommands| {
            buffer.spawn(Value(1));
        });
        assert!(game.mark(entity).step().values().is_empty());
        assert_eq!(game.stats().round_limit_hits, 1);
        assert_eq!(game.step().values(), [1]);
    });
}

#[test]
fn an_unload_that_the_last_round_leaves_counts_as_hitting_the_limit() {
    let game = &mut Game::new(false);
    let unloaded = game.spawn_plain(SubScene::new(SceneSource::code(|_| Ok(()))));
    game.step().settings().max_rounds = 1;
    game.run(move |mut buffer: DestroyCommands| {
        buffer.spawn((Value(1), InSubScene::new(unloaded)));
    });
    game.world_mut().run_rounds();
    assert_eq!((game.values(), game.stats().round_limit_hits), (vec![1], 1));
    game.world_mut().run_rounds();
    assert_eq!((game.values(), game.stats().round_limit_hits), (vec![], 1));
}
