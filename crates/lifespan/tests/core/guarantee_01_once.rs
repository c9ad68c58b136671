use bevy_ecs::batching::BatchingStrategy;

use bevy_ecs::system::SystemState;

use crate::support::*;

#[test]
fn each_system_sees_each_entity_exactly_once() {
    on_both_paths(|game| {
        let lists: [List<Entity>; 4] = Default::default();
        for pair in lists.chunks(2) {
            let (born, died) = (pair[0].clone(), pair[1].clone());
            game.add_systems(InitializeSystemGroup, move |new: Initializing<Entity>| {
                born.extend(&new)
            })
            .add_systems(DestroySystemGroup, move |dying: Destroying<Entity>| {
                died.extend(&dying)
            });
        }
        let mut all = Vec::new();
        for _ in 0..3 {
            all.extend((0..70).map(|n| game.spawn(Value(n))));
            all.push(game.spawn((Tag, InitializeSubSceneEntity::default())));
            all.push(game.spawn_plain(InitializeSubSceneEntity::default()));
            game.spawn_plain(Value(0));
            game.step();
        }
        for batch in all.chunks(50) {
            batch.iter().for_each(|&entity| _ = game.mark(entity));
            game.step();
        }
        game.step_frames(3);
        for list in lists {
            assert_same(list.take(), all.clone());
        }
    });
}

#[test]
fn a_system_whose_condition_is_false_misses_the_pass_for_good() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let note = move |new: Initializing<Entity>| list.extend(&new);
        game.add_systems(InitializeSystemGroup, note.run_if(not(run_once)));
        game.spawn(());
        let second = game.step().spawn(());
        game.step_frames(3);
        assert_eq!(seen.take(), [second]);
    });
}

#[test]
fn a_pass_offers_what_a_query_does() {
    on_both_paths(|game| {
        let old = game.spawn(Value(0));
        game.step();
        let (tagged, other) = (game.spawn((Value(1), Tag)), game.spawn(Value(2)));
        let check = move |mut new: Initializing<&mut Value>,
                          tags: Initializing<Entity, With<Tag>>,
                          fuses: Initializing<&Fuse>| {
            assert_eq!(
                (new.count(), new.is_empty(), fuses.is_empty()),
                (2, false, true)
            );
            assert_eq!(new.get(other), Ok(&Value(2)));
            assert!(new.get(old).is_err() && new.get_mut(old).is_err() && !new.contains(old));
            assert!(new.single().is_err() && fuses.single().is_err() && !tags.contains(other));
            assert_eq!(tags.single().unwrap(), tagged);
            new.get_mut(tagged).unwrap().0 += 10;
            new.iter_mut().for_each(|mut value| value.0 += 100);
        };
        game.add_systems(InitializeSystemGroup, check);
        assert_same(game.step().values(), [0, 111, 102]);
    });
}

#[test]
fn parallel_iteration_visits_each_entity_once() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        game.add_systems(
            InitializeSystemGroup,
            |mut new: Initializing<&mut Value>| {
                let small = BatchingStrategy::fixed(7);
                new.par_iter_mut()
                    .batching_strategy(small)
                    .for_each(|mut value| value.0 += 1);
            },
        )
        .add_systems(DestroySystemGroup, move |dying: Destroying<&Value>| {
            dying.par_iter().for_each(|value| list.push(value.0));
        });
        for n in 0..300 {
            let entity = game.spawn(Value(n));
            game.mark(entity);
            if n % 3 == 0 {
                game.entity(entity).insert(Tag);
            }
            let without_value = game.spawn(());
            game.mark(without_value);
        }
        game.step();
        assert_same(seen.take(), 1..=300);
    });
}

#[test]
fn a_parallel_pass_is_shared_among_the_threads() {
    bevy_lifespan::assert_same_on_threads([1, 3], |witness| {
        let mut game = Game::new(false);
        let count_up = move |mut new: Initializing<&mut Value>| {
            new.par_iter_mut().for_each(|mut value| {
                witness.note();
                value.0 += 1;
            });
        };
        game.add_systems(InitializeSystemGroup, count_up);
        for n in 0..100 {
            let entity = game.spawn(Value(n));
            if n % 3 == 0 {
                game.entity(entity).insert(Tag);
            }
        }
        assert_same(game.step().values(), 1..=100);
    });
}

#[test]
fn a_pass_reads_only_its_own_rows() {
    static READS: core::sync::atomic::AtomicUsize = core::sync::atomic::AtomicUsize::new(0);
    #[derive(Component)]
    struct Counted;
    impl Enableable for Counted {
        fn is_enabled(&self) -> bool {
            READS.fetch_add(1, core::sync::atomic::Ordering::Relaxed);
            true
        }
        fn set_enabled(&mut self, _: bool) {}
    }
    on_both_paths(|game| {
        let all: Vec<_> = (0..1000).map(|_| game.spawn(Counted)).collect();
        game.add_systems(
            DestroySystemGroup,
            |dying: Destroying<(), WithEnabled<Counted>>| {
                assert_eq!(dying.count(), 1);
            },
        );
        game.mark(all[500]).step();
        assert_eq!(READS.swap(0, core::sync::atomic::Ordering::Relaxed), 1);
    });
}

#[test]
fn a_pass_stands_beside_a_query_that_writes_the_flags() {
    on_both_paths(|game| {
        let (victim, bystander) = (game.spawn(Value(0)), game.spawn(()));
        let spread = move |dying: Destroying<&Value>, mut flags: Query<&mut DestroyEntity>| {
            if !dying.is_empty() {
                flags.get_mut(bystander).unwrap().enable();
            }
        };
        game.add_systems(DestroySystemGroup, spread)
            .add_systems(
                InitializeSystemGroup,
                |_: Initializing<&Value>, _: Query<&mut DestroyEntity>| {},
            )
            .add_systems(InitializeSystemGroup, |_: Initializing<EntityMut>| {});
        assert_eq!(game.mark(victim).step().died(), [victim, bystander]);
    });
}

#[test]
fn initializing_can_be_narrowed_to_one_flag() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let note =
            move |spawned: Initializing<Entity, WithEnabled<InitializeEntity>>,
                  loaded: Initializing<Entity, WithEnabled<InitializeSubSceneEntity>>| {
                list.push((spawned.single().unwrap(), loaded.single().unwrap()));
            };
        game.add_systems(InitializeSystemGroup, note);
        let spawned = game.spawn(InitializeSubSceneEntity::DISABLED);
        let loaded = game.spawn_plain((
            InitializeEntity::DISABLED,
            InitializeSubSceneEntity::default(),
        ));
        game.step_frames(2);
        assert_eq!(seen.take(), [(spawned, loaded)]);
    });
}

#[test]
fn plain_filters_report_the_flag_as_it_is_at_that_moment() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let (first, second) = (game.spawn(()), game.spawn(()));
        let mark =
            move |mut flags: Query<&mut DestroyEntity>| flags.get_mut(second).unwrap().enable();
        let count = move |pass: Destroying<()>, now: Query<(), WithEnabled<DestroyEntity>>| {
            list.push((pass.count(), now.count()));
        };
        game.add_systems(DestroySystemGroup, (mark, count).chain());
        game.mark(first).step();
        assert_eq!(seen.take(), [(1, 2), (1, 1)]);
    });
}

#[test]
fn rows_that_move_in_a_pass_are_still_seen_once() {
    fn shuffle(mut commands: Commands, all: Query<(Entity, &Value, Has<Tag>)>) {
        for (entity, value, has_tag) in &all {
            match (value.0 % 3, has_tag) {
                (0, false) => _ = commands.entity(entity).insert(Tag),
                (0 | 1, true) => _ = commands.entity(entity).remove::<Tag>(),
                _ => {}
            }
        }
    }
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let (also, tagged) = (list.clone(), List::default());
        let tags = tagged.clone();
        let born = move |new: Initializing<&Value>, moved_in: Initializing<&Value, With<Tag>>| {
            list.extend(new.iter().map(|value| value.0));
            tags.extend(moved_in.iter().map(|value| value.0));
        };
        let died = move |dying: Destroying<&Value>| dying.par_iter().for_each(|v| also.push(v.0));
        game.add_systems(InitializeSystemGroup, (shuffle, born).chain())
            .add_systems(DestroySystemGroup, (shuffle, died).chain());
        let all: Vec<_> = (0..30).map(|n| game.spawn(Value(n))).collect();
        game.step().step();
        assert_same(seen.take(), 0..30);
        assert_same(tagged.take(), (0..30).step_by(3));
        all[..20].iter().for_each(|&entity| _ = game.mark(entity));
        assert_same(game.step().step().values(), 20..30);
        assert_same(seen.take(), 0..20);
    });
}

#[test]
fn outside_its_group_a_pass_is_empty() {
    on_both_paths(|game| {
        let entity = game.spawn(());
        let count = |new: Initializing<()>, dying: Destroying<()>| new.count() + dying.count();
        assert_eq!(game.mark(entity).run(count), 0);
        game.spawn(());
        assert_eq!(game.step().run(count), 0);
    });
}

#[test]
fn a_sparse_component_that_changes_in_a_pass_is_read_as_it_is_then() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Badge(u32);

    // The rows of the table stay where they are, and only the archetypes change.
    fn swap_badges(all: Query<(Entity, &Value, Has<Badge>)>, mut commands: Commands) {
        for (entity, value, has_badge) in &all {
            if has_badge {
                commands.entity(entity).remove::<Badge>();
            } else {
                commands.entity(entity).insert(Badge(value.0));
            }
        }
    }

    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let read = move |new: Initializing<&Badge>| new.iter().for_each(|b| list.push(b.0));
        game.add_systems(InitializeSystemGroup, (swap_badges, read).chain());
        for value in 0..6 {
            let entity = game.spawn(Value(value));
            if value < 3 {
                game.entity(entity).insert(Badge(value));
            }
        }
        game.step();
        assert_eq!(seen.take(), [3, 4, 5]);
    });
}

#[test]
fn for_each_and_next_agree_when_rows_have_moved_or_gone() {
    fn disturb(all: Query<(Entity, &Value)>, mut commands: Commands) {
        for (entity, value) in &all {
            match value.0 % 7 {
                2 => commands.entity(entity).despawn(),
                5 => _ = commands.entity(entity).insert(Tag),
                _ => {}
            }
        }
    }

    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let read = move |new: Initializing<&Value>| {
            let (mut stepped, mut folded) = (Vec::new(), Vec::new());
            for value in &new {
                stepped.push(value.0);
            }
            new.iter().for_each(|value| folded.push(value.0));
            list.extend([stepped, folded]);
        };
        game.add_systems(InitializeSystemGroup, (disturb, read).chain());
        (0..50).for_each(|value| _ = game.spawn(Value(value)));
        game.step();
        let wanted: Vec<_> = (0..50).filter(|value| value % 7 != 2).collect();
        assert_eq!(seen.take(), [wanted.clone(), wanted]);
    });
}

#[test]
fn an_entity_that_starts_to_match_in_a_pass_is_seen_in_every_frame() {
    fn by_command(new: Initializing<Entity>, mut commands: Commands) {
        new.iter()
            .for_each(|entity| _ = commands.entity(entity).insert(Tag));
    }
    fn directly(world: &mut World, new: &mut SystemState<Initializing<Entity>>) {
        let new: Vec<_> = new.get(world).unwrap().iter().collect();
        world.insert_batch(new.into_iter().map(|entity| (entity, Tag)));
    }

    for is_exclusive in [false, true] {
        on_both_paths(|game| {
            let (seen, list) = List::pair();
            let read = move |new: Initializing<Entity, With<Tag>>| list.extend(&new);
            if is_exclusive {
                game.add_systems(InitializeSystemGroup, (directly, read).chain());
            } else {
                game.add_systems(InitializeSystemGroup, (by_command, read).chain());
            }
            for _ in 0..2 {
                let entity = game.spawn(());
                game.step();
                assert_eq!(seen.take(), [entity]);
            }
        });
    }
}

#[test]
fn the_size_hint_of_a_pass_allows_for_its_filter() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let hint = move |new: Initializing<(), With<Tag>>| list.push(new.iter().size_hint());
        game.add_systems(InitializeSystemGroup, hint);
        game.spawn(());
        game.spawn(());
        game.step();
        assert_eq!(seen.take(), [(0, Some(2))]);
    });
}
