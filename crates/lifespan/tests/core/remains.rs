//! Deaths that count at once, and whose bodies go later.

use crate::support::*;

fn is_remains(game: &Game, entity: Entity) -> bool {
    game.get::<Remains>(entity).is_some()
}

#[test]
fn a_body_stays_with_what_it_owns_until_its_time_is_up() {
    on_both_paths(|game| {
        let goblin = game.spawn(Linger::secs(0.5));
        let sword = game.spawn((ChildOf(goblin), Linger::secs(9.0)));
        let shadow = game.spawn_plain(LinkedTo(goblin));
        let loot = game.spawn((ChildOf(goblin), OutlivesOwner));
        game.step().mark(sword).mark(goblin).step();
        assert_same(game.died(), [goblin, sword]);
        assert_eq!(game.get::<ChildOf>(loot), None);

        game.step_frames(31);
        assert!([goblin, sword, shadow].iter().all(|&e| is_remains(game, e)));
        let alive = game.run(|all: Query<Entity, Alive>| all.iter().collect::<Vec<_>>());
        assert!(alive.contains(&loot) && !alive.contains(&goblin) && !alive.contains(&shadow));
        game.step();
        assert!([goblin, sword, shadow].iter().all(|&e| !game.exists(e)));
        assert_eq!((game.died(), game.stats().deaths), (vec![], 2));
    });
}

#[test]
fn no_group_or_timer_sees_remains_whatever_their_flags_say() {
    on_both_paths(|game| {
        let body = game.spawn((Linger::until_released(), Fuse(5.0)));
        game.step().mark(body).step();
        let (fuse, _) = (*game.get_mut::<Fuse>(body), (game.born(), game.died()));
        game.cancel(body).get_mut::<InitializeEntity>(body).enable();
        game.step().mark(body).step().entity(body).confirm_removal();
        game.step();
        assert_eq!((game.born(), game.died()), (vec![], vec![]));
        assert_eq!(game.get(body), Some(&fuse));
        assert!(game.get(body).is_some_and(Remains::awaits_release));

        game.run(move |mut buffer: InstantiateCommands| buffer.release_remains(body));
        assert!(!game.step().exists(body));
    });
}

#[test]
fn the_time_stands_still_in_a_pause_and_a_body_holds_none() {
    let game = &mut Game::new(false);
    let body = game.spawn(Linger::secs(0.1));
    game.step().pause().hold(body, PauseMode::Gameplay);
    game.pause().hold("menu", PauseMode::Gameplay);
    game.mark(body).step_frames(50);
    assert!(is_remains(game, body));
    game.pause().release("menu");
    game.step_frames(9);
    assert!(!game.exists(body));
}

#[test]
fn a_time_that_is_not_positive_leaves_no_body() {
    let game = &mut Game::new(false);
    for seconds in [0.0, -0.0, -1.0, f32::NAN, f32::NEG_INFINITY] {
        let entity = game.spawn(Linger::secs(seconds));
        assert!(!game.mark(entity).step().exists(entity), "{seconds}");
    }
    let entity = game.spawn(Linger::secs(f32::INFINITY));
    game.mark(entity).step();
    assert!(game.get(entity).is_some_and(Remains::awaits_release));
}

#[test]
fn a_member_that_lingers_alone_is_unlinked_and_keeps_its_time() {
    let game = &mut Game::new(false);
    let missile = game.spawn(());
    let trail = game.spawn_plain((ChildOf(missile), Linger::secs(0.5)));
    let spark = game.spawn(ChildOf(trail));
    let old_body = game.spawn((LinkedTo(missile), Linger::secs(0.25)));
    game.step().mark(old_body).step_frames(10);
    game.mark(missile).step();
    assert!(!game.exists(missile));
    assert_eq!(game.get::<ChildOf>(trail), None);
    assert!(
        [trail, spark, old_body]
            .iter()
            .all(|&e| is_remains(game, e))
    );
    game.step_frames(6);
    assert!(game.exists(trail) && !game.exists(old_body));
    game.step_frames(26);
    assert!(!game.exists(trail) && !game.exists(spark));
}

#[test]
fn a_cycle_of_bodies_ends() {
    let game = &mut Game::new(false);
    let first = game.spawn(Linger::secs(0.1));
    let second = game.spawn((Linger::secs(0.1), LinkedTo(first)));
    game.entity(first).insert(LinkedTo(second));
    assert!(game.mark(first).step().exists(second));
    game.step_frames(8);
    assert!(!game.exists(first) && !game.exists(second));
}

#[test]
fn disposers_run_when_the_body_goes() {
    let game = &mut Game::new(false);
    let (disposed, log) = List::pair();
    game.add_disposer(move |value: Value, _| log.push(value.0));
    let missile = game.spawn(Value(1));
    let trail = game.spawn_plain((Value(2), ChildOf(missile), Linger::until_released()));
    game.step().entity(missile).dispose();
    game.step().step();
    assert_eq!(disposed.take(), [1]);
    game.entity(trail).release_remains();
    game.step();
    assert_eq!(disposed.take(), [2]);
}

#[test]
fn what_is_attached_to_a_body_dies_with_it_through_the_group() {
    let game = &mut Game::new(false);
    let body = game.spawn(Linger::until_released());
    game.mark(body).step().died();
    let smoke = game.spawn(ChildOf(body));
    game.step().entity(body).release_remains();
    game.step();
    assert_eq!(game.deaths(), [(smoke, DestroyReason::Request, body)]);
}

#[test]
fn a_destroy_system_decides_whether_it_lingers_and_a_ghost_lingers_too() {
    let game = &mut Game::new(false);
    let fade = |dying: Destroying<Entity>, mut buffer: DestroyCommands| {
        (dying.iter()).for_each(|entity| buffer.insert(entity, Linger::secs(1.0)));
    };
    game.insert_resource(WorldRole::Client)
        .add_systems(DestroySystemGroup, fade);
    let ghost = game.spawn(Ghost);
    game.step().entity(ghost).confirm_removal();
    game.step_frames(64);
    assert!(is_remains(game, ghost));
    assert!(!game.step().exists(ghost));
}

#[test]
fn shutdown_despawns_bodies_at_once_and_leaves_no_new_ones() {
    let game = &mut Game::new(false);
    let missile = game.spawn(());
    let trail = game.spawn_plain((ChildOf(missile), Linger::until_released()));
    let [living, marked] = [(); 2].map(|()| game.spawn(Linger::until_released()));
    game.mark(missile)
        .step()
        .mark(marked)
        .world_mut()
        .shut_down();
    assert!([trail, living, marked].iter().all(|&e| !game.exists(e)));
    assert_same(game.died(), [missile, living, marked]);
}

#[test]
fn a_body_leaves_once_even_if_it_is_despawned_directly() {
    let game = &mut Game::new(false);
    let (left, log) = List::pair();
    let leave = move |gone: Leaving<Value>| log.push(gone.count());
    game.add_systems(DestroySystemGroup, leave);
    let body = game.spawn((Value(1), Linger::secs(0.1)));
    game.mark(body).step().entity(body).despawn();
    game.step_frames(10);
    assert_eq!(left.take(), [1]);
}

#[test]
fn a_release_does_nothing_once_an_observer_has_despawned_the_body() {
    let game = &mut Game::new(false);
    game.add_observer(|added: On<Add<Tag>>, mut commands: Commands| {
        commands.entity(added.entity).despawn();
    });
    let body = game.spawn(Linger::until_released());
    game.mark(body).step().died();
    game.entity(body).insert(Tag).release_remains();
    assert_eq!((game.step().died(), game.exists(body)), (vec![], false));
}
