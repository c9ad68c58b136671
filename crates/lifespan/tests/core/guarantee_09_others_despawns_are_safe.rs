use crate::support::*;

#[test]
fn a_direct_despawn_skips_the_group_for_all_that_the_entity_owns() {
    on_both_paths(|game| {
        let owner = game.spawn(Value(0));
        let child = game.spawn((Value(1), LinkedTo(owner)));
        game.step().mark(child).mark(owner).entity(owner).despawn();
        assert_eq!((game.step().died(), game.values()), (vec![], vec![]));
    });
}

#[test]
fn a_despawn_in_the_middle_of_a_pass_leaves_the_others_served_once() {
    /// The second spawns take the ids and rows that the first ones free.
    fn replace_evens(world: &mut World) {
        let mut all = world.query_filtered::<(Entity, &Value), With<DestroyEntity>>();
        let evens = all.iter(world).filter(|(_, value)| value.0 % 2 == 0);
        let evens: Vec<_> = evens.map(|(entity, _)| entity).collect();
        for &entity in &evens {
            world.despawn(entity);
        }
        world.spawn_batch(
            evens
                .iter()
                .map(|_| (InitializeEntity::DISABLED, Value(1001))),
        );
    }
    for in_destroy in [false, true] {
        on_both_paths(|game| {
            let (seen, list) = List::pair();
            let note = move |new: Initializing<&Value>, dying: Destroying<&Value>| {
                list.extend(new.iter().chain(&dying).map(|value| value.0));
            };
            let all: Vec<_> = (0..600).map(|n| game.spawn(Value(n))).collect();
            if in_destroy {
                game.add_systems(DestroySystemGroup, (replace_evens, note).chain());
            } else {
                game.add_systems(InitializeSystemGroup, (replace_evens, note).chain());
            }
            all.iter().for_each(|&entity| _ = game.mark(entity));
            assert_eq!(game.step().step().values(), [1001; 300]);
            assert_same(seen.take(), (1..600).step_by(2));
        });
    }
}

#[test]
fn an_observer_may_despawn_another_of_the_dying() {
    on_both_paths(|game| {
        let all = [0, 1, 2].map(|n| game.spawn(Value(n)));
        game.add_observer(move |_: On<Remove<Value>>, mut commands: Commands| {
            all.iter()
                .for_each(|&entity| commands.entity(entity).try_despawn());
        });
        all.iter().for_each(|&entity| _ = game.mark(entity));
        assert_same(game.step().step().died(), all);
        assert!(game.values().is_empty());
    });
}

#[test]
fn no_request_outlives_its_entity() {
    on_both_paths(|game| {
        let (disposed, list) = List::pair();
        game.add_disposer(move |value: Value, _: &mut World| list.push(value));
        let gone: Vec<_> = (0..600).map(|n| game.spawn(Value(n))).collect();
        game.pause().hold(gone[0], PauseMode::Full);
        for entity in gone {
            game.entity(entity).dispose().confirm_removal();
            game.entity(entity).despawn();
        }
        let heirs: Vec<_> = (0..600).map(|n| game.spawn(Value(n))).collect();
        assert_eq!((game.step().born(), game.died()), (heirs, vec![]));
        game.world_mut().shut_down();
        assert_eq!(disposed.take(), []);
    });
}

#[test]
fn disqualify_is_still_reported_without_data() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let note =
            move |In(entity), values: Query<&Value>| list.push((entity, values.contains(entity)));
        game.world_mut()
            .watch(Watch::<&Value>::new().on_disqualify(note));
        let entity = game.spawn(Value(0));
        game.step().entity(entity).despawn();
        game.step().step();
        assert_eq!(seen.take(), [(entity, false)]);
    });
}

#[test]
fn destroy_does_nothing_once_an_observer_has_despawned_the_entity() {
    let game = &mut Game::new(false);
    game.add_observer(|added: On<Add<Tag>>, mut commands: Commands| {
        commands.entity(added.entity).despawn();
    });
    let entity = game.spawn(());
    game.step().entity(entity).insert(Tag).destroy();
    assert_eq!((game.step().died(), game.exists(entity)), (vec![], false));
}
