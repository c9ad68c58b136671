use bevy_ecs::query::{QueryFilter, ReadOnlyQueryData};

use crate::support::*;

/// `+` or `-`, the entity, and the value that the callback could read.
type Edge = (char, Entity, Option<u32>);

fn start<D, F>(game: &mut Game, edges: &List<Edge>, watch: Watch<D, F>) -> Subscription
where
    D: ReadOnlyQueryData + 'static,
    F: QueryFilter + 'static,
{
    let note = |sign| {
        let edges = edges.clone();
        move |In(entity), values: Query<&Value>| {
            edges.push((sign, entity, values.get(entity).ok().map(|v| v.0)))
        }
    };
    game.world_mut()
        .watch(watch.on_qualify(note('+')).on_disqualify(note('-')))
}

fn after_step(game: &mut Game, edges: &List<Edge>) -> Vec<Edge> {
    game.step();
    edges.take()
}

#[test]
fn edges_come_on_add_remove_enable_disable_and_destroy() {
    on_both_paths(|game| {
        let edges = List::default();
        start(game, &edges, Watch::<&Tag, WithEnabled<Stunned>>::new());
        let entity = game.spawn((Value(1), Stunned(true)));
        let (enters, leaves) = ([('+', entity, Some(1))], [('-', entity, Some(1))]);
        assert_eq!(after_step(game, &edges), []);
        game.entity(entity).insert(Tag);
        assert_eq!(
            (edges.take(), after_step(game, &edges)),
            (vec![], enters.to_vec())
        );
        game.get_mut::<Stunned>(entity).disable();
        assert_eq!(after_step(game, &edges), leaves);
        game.get_mut::<Stunned>(entity).enable();
        assert_eq!(after_step(game, &edges), enters);
        game.entity(entity).remove::<Tag>();
        assert_eq!(after_step(game, &edges), leaves);
        game.entity(entity).insert(Tag);
        assert_eq!(after_step(game, &edges), enters);
        assert_eq!(after_step(game.mark(entity), &edges), leaves);
        assert_eq!(after_step(game, &edges), []);
    });
}

#[test]
fn a_predicate_has_an_edge_when_it_changes_its_answer() {
    on_both_paths(|game| {
        let edges = List::default();
        start(
            game,
            &edges,
            Watch::<&Value>::new().when(|value| value.0 > 5),
        );
        let entity = game.spawn(Value(0));
        for value in [1, 6, 7, 5, 4] {
            game.get_mut::<Value>(entity).0 = value;
            game.step();
        }
        assert_eq!(
            edges.take(),
            [('+', entity, Some(6)), ('-', entity, Some(5))]
        );
    });
}

#[test]
fn an_entity_qualifies_only_once_it_is_initialized() {
    on_both_paths(|game| {
        let edges = List::default();
        game.add_systems(
            InitializeSystemGroup,
            |mut new: Initializing<&mut Value>| {
                new.iter_mut().for_each(|mut value| value.0 = 7);
            },
        );
        start(game, &edges, Watch::<&Value>::new());
        game.pause().hold("menu", PauseMode::Full);
        let entity = game.spawn(Value(0));
        assert_eq!(after_step(game, &edges), []);
        game.pause().release("menu");
        assert_eq!(after_step(game, &edges), [('+', entity, Some(7))]);
    });
}

#[test]
fn edges_go_by_watch_then_disqualify_first_then_by_index() {
    on_both_paths(|game| {
        let mut all = [(); 4].map(|()| game.spawn(Stunned(false)));
        all.sort_by_key(|entity| entity.index_u32());
        game.get_mut::<Stunned>(all[3]).enable();
        game.entity(all[0]).insert(Tag);
        let edges = List::default();
        start(
            game.step(),
            &edges,
            Watch::<(), WithEnabled<Stunned>>::new(),
        );
        start(game, &edges, Watch::<&Fuse>::new());
        game.entity(all[2]).insert(Fuse(9.0));
        for (index, enabled) in [(1, true), (0, true), (3, false), (2, true), (2, false)] {
            game.get_mut::<Stunned>(all[index]).set_enabled(enabled);
        }
        let wanted = [('-', 3), ('+', 0), ('+', 1), ('+', 2)];
        assert_eq!(
            after_step(game, &edges),
            wanted.map(|(sign, index)| (sign, all[index], None))
        );
    });
}

#[test]
fn existing_members_are_replayed_only_on_request() {
    on_both_paths(|game| {
        let entity = game.spawn(Tag);
        let (quiet, replayed) = (List::default(), List::default());
        start(game.step(), &quiet, Watch::<&Tag>::new());
        start(game, &replayed, Watch::<&Tag>::new().replay_existing());
        assert_eq!(
            (after_step(game, &quiet), replayed.take()),
            (vec![], vec![('+', entity, None)])
        );
        assert_eq!(after_step(game.mark(entity), &quiet), [('-', entity, None)]);
    });
}

#[test]
fn a_subscription_can_be_cancelled_even_from_its_own_callback() {
    #[derive(Resource)]
    struct Own(Subscription);
    on_both_paths(|game| {
        let edges = List::default();
        start(game, &edges, Watch::<&Tag>::new()).cancel();
        let cancels =
            Watch::<&Tag>::new().on_disqualify(|_: In<Entity>, own: Res<Own>| own.0.cancel());
        let own = start(game, &edges, cancels);
        game.insert_resource(Own(own.clone()));
        let entity = game.spawn(Tag);
        game.step().mark(entity).step().spawn(Tag);
        assert_eq!(after_step(game, &edges), [('+', entity, None)]);
        assert!(own.is_cancelled());
    });
}

#[test]
fn what_a_callback_spawns_is_initialized_in_that_frame() {
    on_both_paths(|game| {
        let spawn =
            |_: In<Entity>, mut buffer: InstantiateCommands| _ = buffer.spawn(Lifecycle::default());
        game.world_mut()
            .watch(Watch::<&Tag>::new().on_qualify(spawn));
        game.spawn_plain(Tag);
        assert_eq!(game.step().born().len(), 1);
    });
}
