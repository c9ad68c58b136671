use bevy_app::{PostStartup, Startup, Update};
use bevy_ecs::entity_disabling::Disabled;

use super::*;

const NOTHING: [&str; 0] = [];

fn say(line: &'static str) -> impl Fn(ResMut<Log>) {
    move |mut log| log.0.push(line.into())
}

#[test]
fn leaving_a_state_ends_its_entities_between_on_exit_and_on_enter() {
    let mut game = game();
    game.add_systems(OnExit(Screen::Menu), say("exit"))
        .add_systems(OnEnter(Screen::Playing), say("enter"));
    let world = game.world_mut();
    let button = world
        .spawn((named("button"), DestroyOnExit(Screen::Menu)))
        .id();
    world.spawn((named("label"), ChildOf(button)));
    world.spawn((named("hero"), DestroyOnExit(Screen::Playing)));
    game.step();

    let deaths = ["button died: scene unload", "label died: scene unload"];
    assert_eq!(
        go_to(&mut game, Screen::Playing),
        ["exit", deaths[0], deaths[1], "enter"]
    );
    assert_eq!(go_to(&mut game, Screen::Menu), ["hero died: scene unload"]);
    game.assert_once_each();
}

#[test]
fn the_plugins_work_in_either_order_and_from_the_first_frame() {
    let splash = |mut commands: Commands, mut next: ResMut<NextState<Screen>>| {
        commands.spawn((named("logo"), DestroyOnExit(Screen::Menu)));
        next.set(Screen::Playing);
    };
    for mut game in [
        game(),
        Harness::new((LifecyclePlugins, StatesPlugin, logging)),
    ] {
        game.add_systems(OnEnter(Screen::Menu), splash)
            .add_systems(OnEnter(Screen::Playing), say("enter"));
        assert_eq!(
            take_log(game.step()),
            ["logo born", "logo died: scene unload", "enter"]
        );
    }
}

#[test]
fn what_on_enter_spawns_lives_until_the_state_is_entered_again() {
    let mut game = game();
    game.add_systems(
        OnEnter(Screen::Playing),
        |mut buffer: InstantiateCommands| {
            buffer.spawn((named("score"), DestroyOnEnter(Screen::Playing)));
        },
    );
    game.step();
    assert_eq!(go_to(&mut game, Screen::Playing), ["score born"]);
    assert_eq!(go_to(&mut game, Screen::Menu), NOTHING);
    assert_eq!(
        go_to(&mut game, Screen::Playing),
        ["score died: scene unload", "score born"]
    );
}

#[test]
fn a_transition_to_the_same_state_counts_only_where_bevy_runs_on_exit() {
    let mut game = game();
    game.add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
        commands.spawn((named("hero"), DestroyOnExit(Screen::Playing)));
    });
    go_to(&mut game, Screen::Playing);
    assert_eq!(
        go_to(&mut game, Screen::Playing),
        ["hero died: scene unload", "hero born"]
    );

    let mut next = game.world_mut().resource_mut::<NextState<Screen>>();
    next.as_mut().set_if_different(Screen::Playing);
    assert_eq!(take_log(game.step()), NOTHING);
}

#[test]
fn what_the_last_frame_and_its_deaths_spawn_does_not_leak_into_the_next_state() {
    let scoped = |name| (named(name), DestroyOnExit(Screen::Playing));
    let fire = move |mut buffer: InstantiateCommands| _ = buffer.spawn(scoped("shot"));
    let smoke = move |dying: Destroying<&Name>, mut buffer: DestroyCommands| {
        if dying.iter().any(|name| name.as_str() == "shot") {
            buffer.spawn(scoped("smoke"));
        }
    };
    let mut game = game();
    game.add_systems(Update, fire.run_if(in_state(Screen::Playing)))
        .add_systems(DestroySystemGroup, smoke);
    let hero = game.world_mut().spawn(scoped("hero")).id();
    go_to(&mut game, Screen::Playing);
    game.world_mut().entity_mut(hero).destroy();

    let expected = [
        "shot born",
        "hero died: request",
        "shot died: scene unload",
        "smoke born",
        "smoke died: scene unload",
    ];
    assert_eq!(go_to(&mut game, Screen::Menu), expected);
}

#[test]
fn a_destroy_system_that_keeps_spawning_for_the_old_state_does_not_hang_the_frame() {
    let scoped = || DestroyOnExit(Screen::Menu);
    let mut game = game();
    game.insert_resource(LifecycleSettings::default().with_max_rounds(3))
        .add_systems(DestroySystemGroup, move |mut buffer: DestroyCommands| {
            buffer.spawn(scoped());
        });
    game.world_mut().spawn(scoped());
    go_to(&mut game, Screen::Playing);
    assert_eq!(game.world().resource::<LifecycleStats>().deaths, 3);
}

#[test]
fn hidden_entities_die_under_a_full_pause_and_ghosts_stay() {
    let mut game = game();
    let world = game.insert_resource(WorldRole::Client).world_mut();
    let hidden = world
        .spawn((named("hidden"), DestroyOnExit(Screen::Menu)))
        .id();
    let ghost = world
        .spawn((named("ghost"), Ghost, DestroyOnExit(Screen::Menu)))
        .id();
    let world = game.step().world_mut();
    world.entity_mut(hidden).insert(Disabled);
    world
        .resource_mut::<PauseGame>()
        .hold("loading", PauseMode::Full);

    assert_eq!(
        go_to(&mut game, Screen::Playing),
        ["hidden died: scene unload"]
    );
    assert!(game.world().get_entity(ghost).is_ok());
}

#[test]
fn a_sub_state_is_left_with_its_source() {
    #[derive(SubStates, Clone, Debug, Default, PartialEq, Eq, Hash)]
    #[source(Screen = Screen::Playing)]
    struct InRound;

    let mut game = game();
    game.add_sub_state::<InRound>();
    game.world_mut()
        .spawn((named("clock"), DestroyOnExit(InRound)));
    assert_eq!(go_to(&mut game, Screen::Playing), ["clock born"]);
    assert_eq!(go_to(&mut game, Screen::Menu), ["clock died: scene unload"]);
}

#[test]
fn a_transition_from_before_the_first_scoped_entity_does_not_end_it() {
    let mut game = game();
    go_to(&mut game, Screen::Playing);
    game.world_mut()
        .spawn((named("button"), DestroyOnExit(Screen::Menu)));
    assert_eq!(take_log(game.step_frames(3)), ["button born"]);
}

#[test]
fn an_app_that_is_updated_without_being_finished_follows_its_states() {
    let mut app = App::new();
    app.add_plugins((StatesPlugin, LifecyclePlugins, logging));
    let world = app.world_mut();
    let button = world.spawn(DestroyOnExit(Screen::Menu)).id();
    world
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Playing);
    app.update();
    assert!(app.world().get_entity(button).is_err());
}

#[test]
#[should_panic(expected = "Add `LifecyclePlugins`")]
fn a_missing_plugin_is_named() {
    World::new().spawn(DestroyOnExit(Screen::Menu));
}

#[test]
fn on_a_client_a_local_entity_that_the_round_limit_put_off_still_ends() {
    let mut game = game();
    game.insert_resource(WorldRole::Client)
        .insert_resource(LifecycleSettings::default().with_max_rounds(1));
    let button = (named("button"), DestroyOnExit(Screen::Menu));
    let button = game.world_mut().spawn(button).id();
    // It must be initialized again before it can die, and no round is left for that.
    let renew = move |mut buffer: EndInitializeCommands| buffer.enable::<InitializeEntity>(button);
    game.step().add_systems(OnExit(Screen::Menu), renew);
    let mut log = go_to(&mut game, Screen::Playing);
    log.extend(take_log(game.step()));
    assert_eq!(log, ["button born", "button died: scene unload"]);
}

fn leave_menu(mut next: ResMut<NextState<Screen>>) {
    next.set(Screen::Playing);
}

#[test]
fn the_first_scoped_entity_ends_though_it_is_still_in_a_buffer_at_the_transition() {
    let menu = |mut buffer: InstantiateCommands| {
        buffer.spawn((named("logo"), DestroyOnExit(Screen::Menu)));
        buffer.spawn((named("hint"), DestroyOnEnter(Screen::Playing)));
        buffer.spawn((named("music"), DestroyOnExit(Screen::Playing)));
    };
    let playing = |mut buffer: InstantiateCommands, mut commands: Commands| {
        buffer.spawn((named("score"), DestroyOnEnter(Screen::Playing)));
        buffer.spawn((named("next logo"), DestroyOnExit(Screen::Menu)));
        commands.spawn(named("hero"));
    };
    // In the first frame, and in a later one.
    for frames in [0, 3] {
        let mut game = game();
        game.add_systems(OnEnter(Screen::Playing), playing);
        if frames == 0 {
            game.add_systems(OnEnter(Screen::Menu), menu)
                .add_systems(Startup, leave_menu);
        } else {
            game.step_frames(frames)
                .add_systems(Update, (menu, leave_menu).run_if(run_once));
        }
        let mut deaths = take_log(game.step_frames(3));
        deaths.retain(|line| line.contains("died"));
        deaths.sort();
        let expected = ["hint died: scene unload", "logo died: scene unload"];
        assert_eq!(deaths, expected);
        game.assert_once_each();
    }
}

#[test]
fn a_transition_from_before_the_recording_does_not_end_the_first_scoped_entity() {
    let button = |mut buffer: InstantiateCommands| {
        buffer.spawn((named("button"), DestroyOnExit(Screen::Menu)));
    };
    let mut game = game();
    game.step().add_systems(Update, button.run_if(run_once));
    assert_eq!(go_to(&mut game, Screen::Playing), NOTHING);
    assert_eq!(take_log(game.step_frames(3)), ["button born"]);
}

#[test]
fn an_entity_in_a_phase_that_plays_after_the_transition_ends_too() {
    struct Later;
    impl Phase for Later {}

    let record = |mut buffer: PhaseCommands<Later>| {
        buffer.spawn((named("late"), DestroyOnExit(Screen::Menu)));
    };
    let mut game = game();
    game.world_mut().spawn(DestroyOnExit(Screen::Playing));
    game.add_phase::<Later>(Update)
        .add_systems(OnExit(Screen::Menu), record);
    assert_eq!(go_to(game.step(), Screen::Playing), ["late born"]);
    assert_eq!(take_log(game.step()), ["late died: scene unload"]);
}

#[test]
fn an_entity_from_before_init_state_is_initialized_after_startup() {
    let early = |app: &mut App| {
        let world = app.world_mut();
        world.spawn((named("button"), DestroyOnExit(Screen::Menu)));
        world.spawn((named("splash"), DestroyOnEnter(Screen::Menu)));
    };
    let mut game = Harness::new((StatesPlugin, LifecyclePlugins, early, logging));
    game.add_systems(PostStartup, say("startup"));
    let expected = [
        "startup",
        "button born",
        "splash born",
        "splash died: scene unload",
    ];
    assert_eq!(take_log(game.step()), expected);
    assert_eq!(
        go_to(&mut game, Screen::Playing),
        ["button died: scene unload"]
    );
}

#[test]
fn the_end_of_a_state_despawns_remains_at_once_and_leaves_none() {
    let mut game = game();
    let world = game.world_mut();
    let (scoped, slow) = (DestroyOnExit(Screen::Menu), Linger::secs(60.0));
    let body = world.spawn((named("body"), scoped.clone(), slow)).id();
    let living = world.spawn((named("living"), scoped.clone(), slow)).id();
    let other = world.spawn((named("other"), slow)).id();
    // Trails whose scope is on an owner that stays, and on one that dies with them.
    let pad = world.spawn((named("pad"), scoped)).id();
    let missiles = [
        world.spawn((named("missile"), LinkedTo(pad))).id(),
        (world.spawn((named("missile"), DestroyOnEnter(Screen::Playing)))).id(),
    ];
    let trails = missiles.map(|missile| world.spawn((slow, ChildOf(missile))).id());
    for killed in [body, other, missiles[0], missiles[1]] {
        world.entity_mut(killed).destroy();
    }
    let bodies = [body, other, trails[0], trails[1]];
    let world = game.step().step().world();
    assert!(bodies.iter().all(|&e| world.get::<Remains>(e).is_some()));

    let mut deaths = go_to(&mut game, Screen::Playing);
    deaths.sort();
    assert_eq!(
        deaths,
        ["living died: scene unload", "pad died: scene unload"]
    );
    let stays = |entity| game.world().get_entity(entity).is_ok();
    assert_eq!(bodies.map(stays), [false, true, false, false]);
    assert!(!stays(living));
}
