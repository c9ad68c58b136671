use std::sync::Arc;

use bevy_lifespan::{InstantiatePhase, Placeholder};

use crate::support::*;

#[derive(Component)]
struct Homing(Entity);

#[test]
fn a_buffer_has_every_kind_of_command_and_none_acts_before_playback() {
    on_both_paths(|game| {
        let (changed, doomed) = (
            game.spawn((Tag, Stunned(false))),
            game.spawn_plain(Stunned(true)),
        );
        let calmed = game.spawn(Stunned(true));
        game.step().run(move |mut buffer: InstantiateCommands| {
            buffer.spawn(Value(1));
            buffer.spawn_batch([Value(2), Value(3)]);
            buffer.instantiate(&Prefab::new(Value(4)), ());
            buffer.queue(|world: &mut World| _ = world.spawn(Value(5)));
            buffer.insert(changed, Value(6));
            buffer.remove::<(Tag, Fuse)>(changed);
            buffer.enable::<Stunned>(changed);
            buffer.disable::<Stunned>(calmed);
            buffer.destroy(doomed);
        });
        assert!(game.values().is_empty());
        assert_same(game.step().values(), 1..=6);
        assert_eq!(
            [changed, calmed].map(|e| game.get::<Stunned>(e).unwrap().0),
            [true, false]
        );
        assert!(game.get::<Tag>(changed).is_none());
        assert_eq!(game.died(), [doomed], "a destroy command enrols its entity");
    });
}

#[test]
fn a_destroy_and_an_insert_on_one_entity_are_safe_in_both_orders() {
    #[derive(Component)]
    struct Held(#[expect(dead_code, reason = "only its drop counts")] Arc<()>);
    fn check<P: Phase>(destroys_first: bool) {
        on_both_paths(|game| {
            let (entity, value) = (game.spawn(()), Arc::new(()));
            let held = Arc::downgrade(&value);
            let destroy =
                (move |mut buffer: InstantiateCommands| buffer.destroy(entity)).run_if(run_once);
            let insert = (move |mut buffer: PhaseCommands<P>| {
                buffer.insert(entity, Held(held.upgrade().unwrap()));
                buffer.spawn(Value(1));
            })
            .run_if(run_once);
            if destroys_first {
                game.add_systems(Update, (destroy, insert));
            } else {
                game.add_systems(Update, (insert, destroy));
            }
            assert!(warnings(|| _ = game.step_frames(3)).is_empty());
            assert_eq!(
                (game.died(), game.values(), Arc::strong_count(&value)),
                (vec![entity], vec![1], 1)
            );
        });
    }
    for destroys_first in [true, false] {
        check::<InstantiatePhase>(destroys_first);
        check::<bevy_lifespan::DestroyPhase>(destroys_first);
    }
}

#[test]
fn a_command_whose_target_has_died_is_dropped_and_counted() {
    on_both_paths(|game| {
        let (gone, alive) = (game.spawn(()), game.spawn(()));
        game.mark(gone)
            .step()
            .run(move |mut buffer: InstantiateCommands| {
                buffer.insert(gone, Value(0));
                buffer.insert_with(gone, |_| Value(0));
                buffer.remove::<Tag>(gone);
                buffer.enable::<Stunned>(gone);
                buffer.destroy(gone);
                buffer.relate::<ChildOf>(alive, gone);
                buffer.insert(alive, Value(1));
            });
        assert!(warnings(|| _ = game.step()).is_empty());
        assert_eq!((game.values(), game.stats().dropped_commands), (vec![1], 6));
    });
}

#[test]
fn a_placeholder_is_a_target_an_owner_and_a_value() {
    on_both_paths(|game| {
        game.run(|mut buffer: InstantiateCommands| {
            let ship = buffer.spawn(Lifecycle::default());
            buffer.spawn_batch([Tag, Tag]);
            let turret = buffer.instantiate(&Prefab::new(Tag), ());
            let missile =
                buffer.spawn_with(move |ids| (Lifecycle::default(), Homing(ids.get(turret))));
            buffer.relate::<LinkedTo>(turret, ship);
            buffer.insert_with(ship, move |ids| Homing(ids.get(missile)));
            buffer.insert(ship, Value(0));
        });
        let ship = game.step().run(|ship: Single<Entity, With<Value>>| *ship);
        let missile = game.get::<Homing>(ship).unwrap().0;
        let turret = game.get::<Homing>(missile).unwrap().0;
        assert_eq!(game.get::<LinkedTo>(turret), Some(&LinkedTo(ship)));
    });
}

#[test]
fn a_placeholder_holds_across_calls_with_one_sort_key() {
    on_both_paths(|game| {
        game.run(|buffer: InstantiateCommands| {
            let made =
                [2, 1].map(|key| (key, buffer.parallel(key, |buffer| buffer.spawn(Value(0)))));
            for (key, placeholder) in made {
                buffer.parallel(key, |buffer| buffer.insert(placeholder, Value(key)));
            }
        });
        assert_eq!(game.step().values(), [1, 2]);
    });
}

#[test]
fn a_placeholder_used_elsewhere_is_an_error_that_says_so() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        let earlier: Placeholder =
            game.run(|mut buffer: InstantiateCommands| buffer.spawn(Value(1)));
        game.run(
            move |mut buffer: InstantiateCommands, mut other: DestroyCommands| {
                let own = buffer.spawn(Value(2));
                other.spawn(Value(5));
                buffer.insert(earlier, Value(0));
                buffer.spawn_with(move |ids| (Value(0), Homing(ids.get(earlier))));
                other.insert(own, Value(0));
                let keyed = buffer.parallel(1, |buffer| buffer.spawn(Value(3)));
                buffer.parallel(2, |buffer| {
                    buffer.spawn(Value(4));
                    buffer.insert(keyed, Value(0));
                    buffer.insert(own, Value(0));
                });
            },
        );
        assert_eq!(game.step().values(), [1, 2, 3, 4, 5]);
        let errors = errors.take();
        assert_eq!((errors.len(), game.stats().dropped_commands), (5, 5));
        assert_says(
            &errors[0],
            &["`Placeholder` was used outside", "Use it only there"],
        );
    });
}

#[test]
fn recording_takes_no_ids() {
    let next_id = |records: bool| {
        let mut game = Game::new(false);
        game.run(move |mut buffer: InstantiateCommands| _ = records.then(|| buffer.spawn(Tag)));
        game.spawn(())
    };
    assert_eq!(next_id(true), next_id(false));
}

#[test]
fn a_phase_of_the_users_plays_where_it_was_added() {
    struct Spawning;
    impl Phase for Spawning {}
    on_both_paths(|game| {
        let seen = List::default();
        let count = || {
            let list = seen.clone();
            move |all: Query<&Tag>| list.push(all.count())
        };
        game.add_systems(Update, |mut buffer: PhaseCommands<Spawning>| {
            _ = buffer.spawn(Tag)
        })
        .add_systems(LateUpdate, count())
        .add_systems(PostUpdate, count())
        .add_phase::<Spawning>(LateUpdate);
        game.step();
        assert_eq!(seen.take(), [0, 1]);
    });
}

#[test]
fn a_sender_serves_threads_outside_the_ecs_until_the_world_is_gone() {
    let mut game = Game::new(false);
    let sender = game.run(|buffer: InstantiateCommands| buffer.sender());
    std::thread::scope(|scope| {
        for n in 0..4 {
            let sender = sender.clone();
            scope.spawn(move || {
                let record = |buffer: &mut bevy_lifespan::PhaseWriter| {
                    let entity = buffer.spawn(Lifecycle::default());
                    buffer.insert(entity, Value(n));
                };
                sender.send(record).unwrap();
            });
        }
    });
    assert_same(game.step().values(), 0..4);
    assert_eq!(game.born().len(), 4);
    drop(game);
    assert_says(
        &sender.send(|_| {}).unwrap_err().to_string(),
        &["has been dropped"],
    );
}
