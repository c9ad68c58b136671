use std::sync::Arc;

use DestroyReason::{Request, Shutdown, Timer};

use crate::support::*;

#[test]
fn every_destroy_system_reads_a_handle_and_its_owner() {
    #[derive(Component)]
    struct Handle(Arc<u32>);
    on_both_paths(|game| {
        let seen = List::default();
        let read = || {
            let list = seen.clone();
            move |dying: Destroying<(&Handle, &LinkedTo)>, owners: Query<&Value>| {
                for (handle, owner) in &dying {
                    list.push((*handle.0, owners.get(owner.0).unwrap().0));
                }
            }
        };
        game.add_systems(
            DestroySystemGroup,
            (read().in_set(OrderFirst), read(), read().in_set(OrderLast)),
        );
        let texture = Arc::new(5);
        let owner = game.spawn(Value(9));
        let entity = game.spawn((Handle(texture.clone()), LinkedTo(owner)));
        game.mark(entity).step();
        assert_eq!(
            (seen.take(), Arc::strong_count(&texture)),
            (vec![(5, 9); 3], 1)
        );
    });
}

#[test]
fn a_tree_is_in_one_pass_and_each_member_reads_its_ancestors_hidden_or_not() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let trace = move |dying: Destroying<(&Value, Option<&ChildOf>, Option<&Children>)>| {
            for (value, mut parent, children) in &dying {
                let mut line = vec![value.0];
                while let Some(&ChildOf(ancestor)) = parent {
                    let (value, next, _) = dying.get(ancestor).unwrap();
                    line.push(value.0);
                    parent = next;
                }
                list.push((line, children.map_or(0, |all| all.len())));
            }
        };
        game.add_systems(DestroySystemGroup, trace);
        let root = game.spawn(Value(1));
        let middle = game.spawn((Value(2), Tag, ChildOf(root)));
        game.spawn((Value(3), Stunned(true), ChildOf(middle)));
        game.step().hide(middle).mark(root).step();
        assert_eq!(
            seen.take(),
            [(vec![1], 1), (vec![2, 1], 1), (vec![3, 2, 1], 0)]
        );
        assert_eq!(game.death_passes.take().len(), 1);
    });
}

#[test]
fn the_destroy_buffer_plays_while_the_dying_exist() {
    on_both_paths(|game| {
        game.add_systems(
            DestroySystemGroup,
            |dying: Destroying<Entity>, mut buffer: DestroyCommands| {
                let entity = dying.single().unwrap();
                buffer.queue(move |world: &mut World| {
                    let value = world.get::<Value>(entity).unwrap().0;
                    world.spawn(Value(value + 1));
                });
            },
        );
        let entity = game.spawn(Value(1));
        assert_eq!(game.mark(entity).step().values(), [2]);
    });
}

#[test]
fn a_system_learns_the_reason_and_the_origin() {
    on_both_paths(|game| {
        let (kills, list) = List::pair();
        game.add_systems(
            DestroySystemGroup,
            move |dying: Destroying<(Entity, &DestroyEntity)>| {
                list.extend(dying.killed().map(|(entity, _)| entity));
                for ((entity, flag), death) in dying.with_deaths() {
                    assert_eq!(
                        (dying.death(entity), flag.reason()),
                        (Some(death), Some(death.reason))
                    );
                }
            },
        );
        let (asked, timed, last) = (game.spawn(()), game.spawn(Fuse(0.0)), game.spawn(()));
        let child = game.spawn(ChildOf(timed));
        let grandchild = game.spawn(LinkedTo(child));
        game.mark(asked).step().step().world_mut().shut_down();
        let deaths = [
            (asked, Request, asked),
            (timed, Timer, timed),
            (child, Timer, timed),
            (grandchild, Timer, timed),
            (last, Shutdown, last),
        ];
        assert_eq!(game.deaths(), deaths);
        assert_eq!(kills.take(), [asked, timed, child, grandchild]);
    });
}

#[test]
fn marking_twice_is_silent_and_the_first_reason_stands() {
    on_both_paths(|game| {
        let owner = game.spawn(());
        let timed = game.spawn((Fuse(0.0), ChildOf(owner)));
        game.step().get_mut::<DestroyEntity>(timed).enable();
        assert!(
            warnings(|| game
                .mark(timed)
                .mark(owner)
                .mark(owner)
                .world_mut()
                .shut_down())
            .is_empty()
        );
        assert_same(
            game.deaths(),
            [(timed, Timer, timed), (owner, Request, owner)],
        );
    });
}

#[test]
fn a_cancel_clears_the_reason_and_a_later_mark_works() {
    on_both_paths(|game| {
        let entity = game.spawn(Fuse(0.0));
        game.step().cancel(entity).entity(entity).remove::<Fuse>();
        for _ in 0..3 {
            assert_eq!(
                game.step().get::<DestroyEntity>(entity).unwrap().reason(),
                None
            );
        }
        assert_eq!(
            game.mark(entity).step().deaths(),
            [(entity, Request, entity)]
        );
    });
}

#[test]
fn once_the_pass_begins_the_death_is_final() {
    on_both_paths(|game| {
        let rescue = |mut dying: Destroying<(Entity, &mut DestroyEntity)>,
                      mut commands: Commands| {
            for (entity, mut flag) in &mut dying {
                flag.disable();
                commands
                    .entity(entity)
                    .remove::<ChildOf>()
                    .insert(OutlivesOwner);
            }
        };
        let (seen, list) = List::pair();
        game.add_systems(
            DestroySystemGroup,
            (rescue, move |dying: Destroying<()>| {
                list.push(dying.count())
            })
                .chain(),
        );
        let owner = game.spawn(Value(0));
        game.spawn((Value(1), ChildOf(owner)));
        assert_eq!(
            (game.mark(owner).step().values(), seen.take()),
            (vec![], vec![2])
        );
    });
}
