use core::time::Duration;

use bevy_ecs::schedule::ScheduleLabel;
use bevy_lifespan::RoundSystems;

use crate::support::*;

#[test]
fn the_frame_runs_in_its_order_whichever_plugin_comes_first() {
    use bevy_state::{app::StatesPlugin, state::StateTransition};
    let orders = [
        Harness::new((StatesPlugin, bevy_time::TimePlugin, LifecyclePlugins)),
        Harness::new((LifecyclePlugins, bevy_time::TimePlugin, StatesPlugin)),
    ];
    for mut game in orders {
        game.step();
        let words = List::default();
        let stages = [
            (PreUpdate.intern(), "pre"),
            (StateTransition.intern(), "states"),
            (InitializeSystemGroup.intern(), "initialize"),
            (DestroySystemGroup.intern(), "destroy"),
            (SceneSystemGroup.intern(), "scene"),
            (BeginSimulationSystemGroup.intern(), "begin"),
            (FixedUpdate.intern(), "fixed"),
            (Update.intern(), "update"),
            (LateUpdate.intern(), "late"),
            (PostUpdate.intern(), "post"),
        ];
        for (schedule, word) in stages {
            game.add_systems(schedule, words.say(word));
        }
        game.world_mut().spawn(Lifecycle::default()).destroy();
        game.step();
        assert_eq!(words.take(), stages.map(|(_, word)| word));
    }
}

#[test]
fn a_round_runs_in_its_order() {
    fn record<P: Phase>(game: &mut Game, say: impl Fn() + Send + 'static) {
        let sender = game.world_mut().phase_sender::<P>();
        sender
            .send(|buffer| buffer.queue(move |_: &mut World| say()))
            .unwrap();
    }
    on_both_paths(|game| {
        let words = List::default();
        record::<bevy_lifespan::DestroyPhase>(game, words.say("destroy buffer"));
        record::<bevy_lifespan::EndInitializePhase>(game, words.say("end buffer"));
        record::<bevy_lifespan::InstantiatePhase>(game, words.say("instantiate buffer"));
        let despawned = words.say("despawn");
        game.add_systems(
            BeforeSceneSystemGroup,
            (
                words.say("after").after(RoundSystems),
                words.say("before").before(RoundSystems),
            ),
        )
        .add_systems(InitializeSystemGroup, words.say("initialize"))
        .add_systems(DestroySystemGroup, words.say("destroy"))
        .add_observer(move |_: On<Remove<Tag>>| despawned());
        let entity = game.spawn(Tag);
        game.mark(entity).step();
        let order = [
            "before",
            "instantiate buffer",
            "initialize",
            "end buffer",
            "destroy",
            "destroy buffer",
            "despawn",
            "after",
        ];
        assert_eq!(words.take(), order);
    });
}

#[test]
fn with_rounds_after_fixed_steps_the_frame_rate_changes_nothing() {
    #[derive(Component, Countdown)]
    struct FixedFuse(f32);
    let populations = |steps_a_frame: u32, has_rounds: bool| {
        let mut game = Game::new(false);
        game.settings().rounds_after_fixed_step = has_rounds;
        let (seen, list) = List::pair();
        game.add_plugins(DestroyTimer::<FixedFuse>::in_schedule(FixedPostUpdate))
            .add_systems(
                FixedUpdate,
                move |all: Query<&FixedFuse>, mut buffer: InstantiateCommands| {
                    list.push(all.count());
                    buffer.spawn((Lifecycle::default(), FixedFuse(0.04)));
                },
            );
        for _ in 0..6 / steps_a_frame {
            game.step_by(Harness::FRAME * steps_a_frame);
        }
        seen.take()
    };
    assert_eq!(populations(1, true), [0, 1, 2, 3, 3, 3]);
    assert_eq!(populations(3, true), [0, 1, 2, 3, 3, 3]);
    assert_eq!(populations(3, false), [0, 0, 0, 3, 3, 3]);
}

#[test]
fn a_round_in_the_middle_of_a_schedule_plays_what_came_before_it() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let spawn = |mut buffer: InstantiateCommands| _ = buffer.spawn((Lifecycle::default(), Tag));
        let count = move |ready: Query<(), (With<Tag>, WithDisabled<InitializeEntity>)>| {
            list.push(ready.count())
        };
        game.add_systems(Update, (spawn, World::run_rounds, count).chain());
        game.step_by(Duration::ZERO);
        assert_eq!(seen.take(), [1]);
    });
}

#[test]
fn rounds_run_on_a_bare_world() {
    let mut world = World::new();
    world.init_lifecycle().init_lifecycle();
    let words = List::default();
    let debris = |dying: Destroying<&Tag>, mut buffer: DestroyCommands| {
        dying
            .iter()
            .for_each(|_| _ = buffer.spawn(Lifecycle::default()));
    };
    world
        .resource_mut::<Schedules>()
        .add_systems(InitializeSystemGroup, words.say("born"))
        .add_systems(DestroySystemGroup, (words.say("died"), debris));
    world.spawn((Lifecycle::default(), Tag)).destroy();
    world.run_rounds();
    assert_eq!(words.take(), ["born", "died", "born"]);
    world.shut_down();
    assert_eq!(words.take(), ["died"]);
}
