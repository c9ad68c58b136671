//! Attaching that refuses, takes time, or attaches more.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_tasks::futures_lite::future;

use crate::probe::*;

probe!(Sibling; update);
probe!(Dependant, binds [InScene<&Slow>]);

/// Lets a test decide when a set-up ends, and see whether it is still alive.
#[derive(Clone, Default)]
struct Gate(Arc<AtomicBool>);

impl Gate {
    fn open(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    async fn pass(self) {
        while !self.0.load(Ordering::Relaxed) {
            future::yield_now().await;
        }
    }
}

#[derive(Component)]
struct Slow {
    gate: Option<Gate>,
    result: Result<u32, &'static str>,
    value: u32,
}

fn slow(result: Result<u32, &'static str>) -> (Slow, Gate) {
    let gate = Gate::default();
    let slow = Slow {
        gate: Some(gate.clone()),
        result,
        value: 0,
    };
    (slow, gate)
}

#[behavior]
impl Slow {
    fn attached(&mut self, entity: Entity, scope: CleanupScope) -> Attach<Self> {
        scope.defer(move |world| world.resource_mut::<Log>().note(entity, "Slow", "scope"));
        let (gate, result) = (self.gate.take().unwrap(), self.result);
        let load = async move {
            gate.pass().await;
            assert_ne!(result, Err("panic"));
            result
        };
        Attach::after(load, |this: &mut Self, result| -> Result {
            this.value = result?;
            Ok(())
        })
    }

    fn start(&self, entity: Entity, mut log: ResMut<Log>) {
        assert_eq!(Ok(self.value), self.result);
        log.note(entity, "Slow", "start");
    }

    fn detached(&self, entity: Entity, mut log: ResMut<Log>) {
        log.note(entity, "Slow", "detached");
    }

    fn destroyed(&self, entity: Entity, mut log: ResMut<Log>) {
        log.note(entity, "Slow", "destroyed");
    }
}

fn slow_game() -> Harness {
    game(|app| {
        app.add_behavior::<Slow>()
            .add_behavior::<Sibling>()
            .add_behavior::<Dependant>()
    })
}

#[test]
fn set_ups_overlap_and_an_entity_starts_when_its_own_have_finished() {
    let mut game = slow_game();
    let [(first, first_gate), (second, second_gate)] = [slow(Ok(1)), slow(Ok(2))];
    let (first, second) = (game.spawn((first, Sibling)), game.spawn(second));
    assert_eq!(game.step_frames(3).story(), batch(&["Sibling"], &UP[..3]));
    assert_eq!(game.status::<Slow>(first).state(), BehaviorState::Attaching);
    assert_eq!(game.hold::<Slow>(first), Some(HoldReason::SettingUp));
    assert!(
        game.hold::<Sibling>(first)
            .unwrap()
            .to_string()
            .contains("set_up::Slow")
    );

    second_gate.open();
    game.wait_until(|game| game.status::<Slow>(second).is_started());
    assert_eq!(game.story(), "Slow.start");
    first_gate.open();
    game.wait_until(|game| game.status::<Slow>(first).is_attached());
    assert_eq!(game.story(), "Slow.start Sibling.start Sibling.update");
}

#[test]
fn a_dependant_is_enabled_once_what_it_binds_to_is_attached() {
    let mut game = slow_game();
    let (behavior, gate) = slow(Ok(1));
    let entity = game.spawn(behavior);
    game.spawn(Dependant);
    assert_eq!(game.step_frames(3).steps(), UP[..2]);
    gate.open();
    game.wait_until(|game| game.status::<Slow>(entity).is_attached());
    assert_eq!(game.story(), "Dependant.enabled Slow.start Dependant.start");
}

#[test]
fn no_link_in_a_chain_of_set_ups_blocks_the_frame() {
    #[derive(Component, Default)]
    struct Chain {
        gate: Gate,
        is_at_last_link: bool,
    }

    impl Chain {
        fn link(&mut self, left: u32) -> Attach<Self> {
            if left > 0 {
                return Attach::after(async {}, move |this: &mut Self, ()| this.link(left - 1));
            }
            self.is_at_last_link = true;
            // A frame that waits for it must fail the test, and not hang it.
            let start = Instant::now();
            let time_out = async move {
                while start.elapsed() < Duration::from_secs(10) {
                    future::yield_now().await;
                }
            };
            Attach::after(future::or(self.gate.clone().pass(), time_out), |_, ()| {})
        }
    }

    #[behavior]
    impl Chain {
        fn attached(&mut self) -> Attach<Self> {
            self.link(2)
        }
    }

    let mut game = game(|app| app.add_behavior::<Chain>());
    let entity = game.spawn(Chain::default());
    game.wait_until(|game| game.world().get::<Chain>(entity).unwrap().is_at_last_link);
    assert_eq!(game.hold::<Chain>(entity), Some(HoldReason::SettingUp));
    game.world().get::<Chain>(entity).unwrap().gate.open();
    game.wait_until(|game| game.status::<Chain>(entity).is_started());
}

#[test]
fn every_end_cancels_a_set_up_and_runs_its_scope() {
    let ends: [(fn(EntityWorldMut), &[&str]); 4] = [
        (|mut entity| _ = entity.destroy(), &["scope", "destroyed"]),
        (
            |mut entity| _ = entity.remove_behavior::<Slow>(),
            &["scope", "destroyed"],
        ),
        (
            |mut entity| _ = entity.detach_behavior::<Slow>(),
            &["scope"],
        ),
        (|entity| entity.despawn(), &["scope"]),
    ];
    for (end, steps) in ends {
        let mut game = slow_game();
        let (behavior, gate) = slow(Ok(1));
        let entity = game.spawn(behavior);
        end(game.step().entity(entity));
        game.wait_until(|_| Arc::strong_count(&gate.0) == 1);
        assert_eq!(game.steps(), steps);
    }
}

#[test]
fn the_rest_of_an_entity_starts_when_a_set_up_fails_or_is_cancelled() {
    let ends: [(&str, fn(EntityWorldMut, Gate)); 4] = [
        ("no such sound bank", |_, gate| gate.open()),
        ("panic", |_, gate| gate.open()),
        ("", |mut entity, _| _ = entity.detach_behavior::<Slow>()),
        ("", |mut entity, _| _ = entity.remove::<Slow>()),
    ];
    for (error, end) in ends {
        let mut game = slow_game();
        game.collect_errors();
        let (behavior, gate) = slow(Err(error));
        let entity = game.spawn((behavior, Sibling));
        end(game.step().entity(entity), gate);
        game.wait_until(|game| game.status::<Sibling>(entity).is_started());
        let is_refused = matches!(game.hold::<Slow>(entity), Some(HoldReason::Refused(_)));
        assert_eq!(is_refused, !error.is_empty());
        assert!(game.steps().contains(&"scope"));
    }
    assert_eq!(errors_with("no such sound bank"), 1);
    assert_eq!(errors_with("Slow` panicked"), 1);
}

#[test]
fn a_refusal_can_be_read_and_stands_until_it_is_asked_again() {
    #[derive(Component)]
    struct Picky(u32);

    #[behavior]
    impl Picky {
        fn attached(&mut self) -> Attach<Self> {
            self.0 += 1;
            match self.0 {
                1 => Attach::refuse("no device"),
                _ => Attach::done(),
            }
        }

        fn detached(&self) {
            assert!(self.0 > 1, "there was nothing to undo");
        }
    }

    probe!(Fan, binds[&Picky]);
    let mut game = game(|app| app.add_behavior::<Picky>().add_behavior::<Fan>());
    let entity = game.spawn((Picky(0), Fan));
    assert!(!game.step_frames(3).steps().contains(&"enabled"));
    assert_eq!(
        game.hold::<Picky>(entity),
        Some(HoldReason::Refused("no device".into()))
    );
    assert!(matches!(
        game.hold::<Fan>(entity),
        Some(HoldReason::MissingBinding(_))
    ));
    game.entity(entity).attach_behavior::<Picky>();
    assert_eq!(game.step().steps(), UP[1..]);
}

#[test]
fn what_a_set_up_attaches_is_attached_before_the_entity_starts() {
    #[derive(Component)]
    struct Builder;

    #[behavior(actor)]
    impl Builder {
        fn attached(&self, entity: Entity, mut commands: Commands) {
            commands.entity(entity).insert(Sibling);
        }

        fn start(&self, entity: Entity, mut log: ResMut<Log>) {
            log.note(entity, "Builder", "start");
        }
    }

    let mut game = slow_game();
    game.add_behavior::<Builder>();
    game.spawn(Builder);
    let expected = batch(&["Sibling"], &UP[..3]) + " Builder.start Sibling.start Sibling.update";
    assert_eq!(game.step().story(), expected);
}

#[test]
fn a_set_up_on_the_local_executor_ends_without_the_task_pool_plugin() {
    #[derive(Component)]
    struct Waiter(Option<bevy_tasks::Task<()>>);

    #[behavior]
    impl Waiter {
        fn attached(&mut self) -> Attach<Self> {
            Attach::after(self.0.take().unwrap(), |_, ()| {})
        }
    }

    // Without `multi_threaded`, every task is on this executor.
    let pool = bevy_tasks::AsyncComputeTaskPool::get_or_init(bevy_tasks::TaskPool::default);
    let mut app = bevy_app::App::new();
    app.add_plugins((bevy_time::TimePlugin, LifecyclePlugins))
        .add_behavior::<Waiter>();
    (app.world_mut()).spawn(Waiter(Some(pool.spawn_local(future::yield_now()))));
    let start = Instant::now();
    while !app.world().held_behaviors().is_empty() {
        assert!(start.elapsed() < Duration::from_secs(20), "it never ended");
        // Rounds alone, since a schedule on several threads may poll the executor too.
        app.world_mut().run_rounds();
        std::thread::yield_now();
    }
}
