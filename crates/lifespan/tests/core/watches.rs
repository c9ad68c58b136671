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

#[test]
fn the_current_matches_can_be_counted_and_iterated() {
    on_both_paths(|game| {
        let first = game.spawn(Tag);
        let watch = Watch::<&Tag>::new();
        let (matches, seen_by_callback) = (watch.matches(), watch.matches());
        let (counts, count) = List::pair();
        let watch = watch.on_qualify(move |_: In<Entity>| count.push(seen_by_callback.len()));
        assert!(matches.is_empty());
        let subscription = game.step().world_mut().watch(watch);
        assert_same(matches.iter().collect(), [first]);

        let later = [game.spawn(Tag), game.spawn(Tag)];
        assert_eq!(matches.len(), 1);
        game.mark(first).step();
        assert_same(matches.iter().collect(), later);
        assert!(matches.contains(later[0]) && !matches.contains(first));
        assert_eq!(counts.take(), [3, 3]);
        subscription.cancel();
        assert_eq!((matches.len(), matches.iter().count()), (0, 0));
    });
}

#[test]
fn a_round_does_not_test_what_has_not_changed() {
    let game = &mut Game::new(false);
    let all: Vec<_> = (0..5000).map(|_| game.spawn(Value(0))).collect();
    let (tested, test) = List::pair();
    let watch = Watch::<&Value>::new().when(move |value| {
        test.push(());
        value.0 > 0
    });
    let matches = watch.matches();
    game.world_mut().watch(watch);
    game.step().step().step();
    tested.take();
    let born = game.spawn(Value(1));
    game.get_mut::<Value>(all[2500]).0 = 1;
    game.entity(all[1000]).despawn();
    game.step();
    assert_same(matches.iter().collect(), [born, all[2500]]);
    assert!(tested.take().len() < 100);
}

#[test]
fn a_write_that_skips_change_detection_has_a_late_edge() {
    let game = &mut Game::new(false);
    let all: Vec<_> = (0..200).map(|_| game.spawn(Value(0))).collect();
    let watch = Watch::<&Value>::new().when(|value| value.0 > 0);
    let matches = watch.matches();
    game.world_mut().watch(watch);
    game.step_frames(4);
    game.get_mut::<Value>(all[150]).bypass_change_detection().0 = 1;
    game.step_until(10, |_| matches.contains(all[150]));
}

#[test]
fn a_predicate_that_panics_loses_no_edge_and_stops_no_other_watch() {
    let game = &mut Game::new(false);
    let errors = collect_errors!(game.world_mut());
    (0..2000).for_each(|_| _ = game.spawn(Value(1)));
    let watches = [
        Watch::<&Value>::new().when(|value| 10 / value.0 < 5),
        Watch::<&Value>::new().when(|value| value.0 > 2),
    ];
    let matches = watches.map(|watch| (watch.matches(), game.world_mut().watch(watch)).0);
    game.step_frames(4);
    let [bad, good] = [game.spawn(Value(0)), game.spawn(Value(9))];
    game.step_frames(4);
    assert!(!errors.take().is_empty() && matches[1].contains(good));
    game.entity(bad).despawn();
    game.step();
    assert!(matches[0].contains(good));
}

#[test]
fn what_one_callback_changes_reaches_the_watches_before_and_after_it() {
    let game = &mut Game::new(false);
    (0..2000).for_each(|_| _ = game.spawn(Tag));
    let entity = game.spawn(());
    let (before, after) = (List::default(), List::default());
    start(game.step(), &before, Watch::<&Tag>::new());
    let tag = |In(entity), mut commands: Commands| _ = commands.entity(entity).insert(Tag);
    (game.world_mut()).watch(Watch::<&Fuse>::new().on_qualify(tag));
    start(game, &after, Watch::<&Tag>::new());
    game.step_frames(2);
    game.entity(entity).insert(Fuse(9.0));
    assert_eq!(after_step(game, &before), [('+', entity, None)]);
    assert_eq!(after.take(), [('+', entity, None)]);
}

#[test]
fn a_filter_on_changes_stops_matching_without_another_write() {
    let game = &mut Game::new(false);
    let all: Vec<_> = (0..2000).map(|_| game.spawn(Value(0))).collect();
    let edges = List::default();
    start(game, &edges, Watch::<(), Changed<Value>>::new());
    game.step_frames(4);
    edges.take();
    game.get_mut::<Value>(all[1900]).0 = 1;
    assert_eq!(after_step(game, &edges), [('+', all[1900], Some(1))]);
    assert_eq!(after_step(game, &edges), [('-', all[1900], Some(1))]);
}

/// Checks that a watch's edges and matches agree with what `holds` says of every entity.
struct Checked {
    edges: List<Edge>,
    matches: WatchMatches,
    members: std::collections::BTreeSet<Entity>,
    holds: fn(EntityRef) -> bool,
}

impl Checked {
    fn start<D, F>(game: &mut Game, watch: Watch<D, F>, holds: fn(EntityRef) -> bool) -> Self
    where
        D: ReadOnlyQueryData + 'static,
        F: QueryFilter + 'static,
    {
        let (edges, matches) = (List::default(), watch.matches());
        start(game, &edges, watch.replay_existing());
        let members = Default::default();
        Self {
            edges,
            matches,
            members,
            holds,
        }
    }

    fn check(&mut self, game: &Game, all: &[Entity]) {
        for (sign, entity, _) in self.edges.take() {
            assert!(match sign {
                '+' => self.members.insert(entity),
                _ => self.members.remove(&entity),
            });
        }
        let found = all.iter().filter_map(|&e| game.world().get_entity(e).ok());
        let expected = found.filter(|&entity| {
            let is_shown = !entity.contains::<Disabled>() && !entity.contains::<SparselyHidden>();
            let is_born = !entity.get().is_some_and(InitializeEntity::is_enabled);
            is_shown && is_born && (self.holds)(entity)
        });
        assert_eq!(self.members, expected.map(|entity| entity.id()).collect());
        assert_same(self.matches.iter().collect(), self.members.iter().copied());
    }
}

#[test]
fn watches_of_every_shape_agree_with_a_search_after_random_changes() {
    use proptest::{
        prelude::Rng,
        test_runner::{RngAlgorithm, TestRng},
    };

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Sparse(bool);

    fn is_odd(entity: EntityRef) -> bool {
        entity.get::<Value>().is_some_and(|value| value.0 % 2 == 1)
    }

    on_both_paths(|game| {
        // Far more than the audit reads, which would otherwise hide a missed change.
        let mut all: Vec<_> = (0..600)
            .map(|_| game.spawn((Value(0), Tag, Stunned(false))))
            .collect();
        let odd = || Watch::<&Value>::new().when(|value| value.0 % 2 == 1);
        let optional = Watch::<(&Value, Has<Tag>, Option<&Stunned>)>::new()
            .when(|(_, tag, stunned)| tag == stunned.is_some_and(|s| s.0));
        let whole = Watch::<EntityRef, With<Value>>::new().when(is_odd);
        let mut checked = [
            Checked::start(game, Watch::<&Value>::new(), |e| e.contains::<Value>()),
            Checked::start(game, odd(), is_odd),
            Checked::start(game, odd(), is_odd),
            Checked::start(game, whole, is_odd),
            Checked::start(game, Watch::<&Value, Without<Tag>>::new(), |e| {
                e.contains::<Value>() && !e.contains::<Tag>()
            }),
            Checked::start(
                game,
                Watch::<(), Or<(With<Tag>, WithEnabled<Stunned>)>>::new(),
                |e| e.contains::<Tag>() || e.get::<Stunned>().is_some_and(|s| s.0),
            ),
            Checked::start(game, optional, |e| {
                e.contains::<Value>()
                    && e.contains::<Tag>() == e.get::<Stunned>().is_some_and(|s| s.0)
            }),
            Checked::start(game, Watch::<&Sparse>::new().when(|sparse| sparse.0), |e| {
                e.get::<Sparse>().is_some_and(|sparse| sparse.0)
            }),
        ];
        let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut below = |limit: usize| random.next_u32() as usize % limit;
        for _ in 0..120 {
            for _ in 0..below(7) {
                let index = all.len() - 1 - below(30) * [1, 1, 19][below(3)];
                let (id, flag) = (all[index], below(2) == 0);
                let Ok(mut entity) = game.world_mut().get_entity_mut(id) else {
                    all[index] = game.spawn((Value(1), Tag, Stunned(false)));
                    continue;
                };
                match below(15) {
                    0 => _ = entity.insert(Tag),
                    1 => _ = entity.remove::<Tag>(),
                    2 => _ = entity.insert(Value(flag.into())),
                    3 => _ = entity.remove::<Value>(),
                    4 => _ = entity.get_mut::<Value>().map(|mut value| value.0 += 1),
                    5 => {
                        _ = entity
                            .get_mut::<Stunned>()
                            .map(|mut stunned| stunned.0 = flag)
                    }
                    6 => _ = entity.remove::<Stunned>(),
                    7 => _ = entity.insert(Sparse(flag)),
                    8 => _ = entity.insert(Name::new("of no concern")),
                    9 => _ = game.hide(id),
                    10 => _ = game.show(id),
                    11 => _ = entity.destroy(),
                    12 => entity.despawn(),
                    13 => all.push(game.spawn((Value(1), Tag, Stunned(false)))),
                    _ if flag => game.pause().hold("menu", PauseMode::Full),
                    _ => _ = game.pause().release("menu"),
                }
            }
            game.step();
            checked.iter_mut().for_each(|watch| watch.check(game, &all));
        }
    });
}

#[test]
fn remains_disqualify_at_the_death_and_never_match_again() {
    on_both_paths(|game| {
        let body = game.spawn((Value(1), Linger::until_released(), children![Value(2)]));
        let (edges, later) = (List::default(), List::default());
        start(game.step(), &edges, Watch::<&Value>::new());
        let seen = after_step(game.mark(body), &edges);
        assert_same(
            seen.iter().map(|edge| (edge.0, edge.2)).collect(),
            [('-', Some(1)), ('-', Some(2))],
        );
        start(game, &later, Watch::<&Value>::new().replay_existing());
        game.entity(body).remove::<Value>().insert(Value(3));
        game.step().entity(body).release_remains();
        assert_eq!((after_step(game, &edges), later.take()), (vec![], vec![]));
        assert!(!game.exists(body));
    });
}
