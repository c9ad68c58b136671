//! Nothing of a pooled entity's old life reaches the new one, though its `Entity` repeats.

use bevy_ecs::{bundle::NoBundleEffect, prelude::*, system::RunSystemOnce};
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

#[derive(Component, Clone)]
struct Shot(u32);

fn fire(game: &mut Harness, bundle: impl Bundle<Effect: NoBundleEffect> + Clone) -> Entity {
    let spawn = move |mut buffer: InstantiateCommands| buffer.spawn_pooled(bundle.clone());
    game.world_mut().run_system_once(spawn).unwrap();
    let world = game.step().world_mut();
    world
        .query_filtered::<Entity, With<Pooled>>()
        .single(world)
        .unwrap()
}

/// Kills `old`, and has `bundle` take its row over.
#[track_caller]
fn reuse(game: &mut Harness, old: Entity, bundle: impl Bundle<Effect: NoBundleEffect> + Clone) {
    game.calls();
    game.entity(old).destroy();
    assert_eq!(fire(game, bundle), old, "it was not reused");
}

fn say(word: &'static str) -> impl Fn(In<Entity>, ResMut<Log>) {
    move |In(entity), mut log| log.note(entity, "", word)
}

#[test]
fn a_watch_sees_the_old_life_leave_and_judges_the_new_one_by_itself() {
    let mut game = game(|app| app);
    // Far more than a watch reads again in a frame.
    game.world_mut().spawn_batch((0..2000).map(|_| Shot(0)));
    let any = Watch::<&Shot>::new()
        .on_qualify(say("+"))
        .on_disqualify(say("-"));
    let fast = Watch::<&Shot>::new().when(|shot| shot.0 > 5);
    let matches = fast.matches();
    game.world_mut().watch(any);
    (game.world_mut()).watch(fast.on_qualify(say("+fast")).on_disqualify(say("-fast")));
    game.step_frames(3);
    let shot = fire(&mut game, Shot(9));
    let lives: [(u32, &[&str]); 3] = [
        (8, &["-", "-fast", "+", "+fast"]),
        (1, &["-", "-fast", "+"]),
        (7, &["-", "+", "+fast"]),
    ];
    for (speed, edges) in lives {
        reuse(&mut game, shot, Shot(speed));
        assert_eq!(game.steps(), edges);
        assert_eq!(matches.contains(shot), speed > 5);
    }
}

probe!(Missile; update);

#[test]
fn an_entity_with_a_behavior_is_reused_only_on_request_and_each_life_has_all_its_steps() {
    let life = [&DOWN[..], &UP, &["update"]].concat();
    let mut game = game(|app| app.add_behavior::<Missile>());
    let first = fire(&mut game, Missile);
    game.entity(first).destroy();
    game.calls();
    let second = fire(&mut game, Missile);
    assert_ne!(first, second);
    assert_eq!(game.steps(), life);

    game.reuse_despite_hooks::<Missile, ()>();
    reuse(&mut game, second, Missile);
    assert_eq!(game.steps(), life);

    game.switch::<BehaviorEnabled<Missile>>(second, false);
    game.switch::<EntityEnabled>(second, false);
    game.entity(second).detach_behavior::<Missile>();
    reuse(game.step(), second, Missile);
    assert_eq!(game.steps(), life[3..]);
}

#[test]
fn a_scope_ends_with_its_life() {
    #[derive(Component, Clone)]
    struct Timed(&'static str);

    #[behavior]
    impl Timed {
        fn start(&self, entity: Entity, scope: CleanupScope) {
            let word = self.0;
            scope.after(4.0 / 64.0, move |mut log: ResMut<Log>| {
                log.note(entity, word, "timer")
            });
            scope.defer(move |world| world.resource_mut::<Log>().note(entity, word, "end"));
        }
    }

    let mut game = game(|app| {
        app.add_behavior::<Timed>()
            .reuse_despite_hooks::<Timed, ()>()
    });
    let entity = fire(&mut game, Timed("old"));
    reuse(&mut game, entity, Timed("new"));
    assert_eq!(game.step_frames(2).story(), "old.end");
    assert_eq!(game.step_frames(8).story(), "new.timer");
}

#[derive(Component, Default)]
struct Tracker(Vec<(&'static str, u32)>);

#[behavior]
impl Tracker {
    fn attached(&mut self, shot: Tagged<Shot, &Shot>) {
        self.0.push(("attached", shot.0));
    }

    fn detached(&mut self, shot: Tagged<Shot, &Shot>) {
        self.0.push(("detached", shot.0));
    }
}

#[test]
fn a_binding_to_the_old_life_ends_and_the_new_one_is_another_attachment() {
    let mut game = game(|app| {
        app.add_behavior::<Tracker>()
            .reuse_despite_hooks::<Shot, ()>()
    });
    let tracker = game.spawn(Tracker::default());
    let shot = fire(&mut game, Shot(1));
    reuse(&mut game, shot, Shot(2));
    reuse(&mut game, shot, Shot(3));
    let calls = game.entity(tracker).get::<Tracker>().unwrap().0.clone();
    let lives = [1, 2, 3].map(|shot| [("attached", shot), ("detached", shot)]);
    assert_eq!(calls, lives.concat()[..5]);
}

#[test]
fn a_binding_does_not_find_what_only_the_old_life_had() {
    #[derive(Component)]
    struct Locked;

    probe!(Homing, binds [Tagged<Locked>]);
    let mut game = game(|app| {
        app.add_behavior::<Homing>()
            .reuse_despite_hooks::<Shot, ()>()
    });
    game.spawn(Homing);
    let shot = fire(&mut game, Shot(1));
    game.entity(shot).insert(Locked);
    reuse(game.step(), shot, Shot(2));
    assert_eq!(game.step().steps(), DOWN[..3]);
}

#[test]
fn the_parts_of_a_reused_prefab_bind_to_their_new_root() {
    probe!(Trail, binds [Ancestor<&Missile>]);
    let mut game = game(|app| app.add_behavior::<Missile>().add_behavior::<Trail>());
    game.reuse_despite_hooks::<Missile, ()>();
    let prefab = Prefab::new(Missile).with_child(Prefab::new(Trail));
    let launch = move |mut buffer: InstantiateCommands| buffer.instantiate_pooled(&prefab, ());
    game.world_mut().run_system_once(launch.clone()).unwrap();
    let root = game.step().calls()[0].entity;
    game.entity(root).destroy();
    game.world_mut().run_system_once(launch).unwrap();
    let (down, up) = (
        batch(&["Trail", "Missile"], &DOWN),
        batch(&["Missile", "Trail"], &UP),
    );
    assert_eq!(game.step().story(), format!("{down} {up} Missile.update"));
    assert_eq!(game.world().resource::<LifecycleStats>().reuses, 2);
}
