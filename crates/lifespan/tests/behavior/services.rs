//! Services: their order, and stopping, resuming and removing them.

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::probe::*;

probe!(Input(service, order = -1));
probe!(Audio(service));
probe!(Music(service, order = 1));
probe!(Rules(scene_manager, order = -5));
probe!(Hero(order = -9), binds [Service<&Audio>]);

#[test]
fn services_come_up_first_and_go_down_last_in_reverse() {
    let mut game = game(|app| app.add_behavior::<Hero>().add_behavior::<Rules>());
    game.spawn(Hero);
    game.spawn(Rules);
    game.add_service(Music)
        .add_service(Input)
        .add_service(Audio);
    let up = [&["Input", "Audio", "Music"][..], &["Rules"], &["Hero"]].map(|tier| batch(tier, &UP));
    assert_eq!(game.step().story(), up.join(" "));
    game.world_mut().shut_down();
    let down = [&["Hero"][..], &["Rules"], &["Music", "Audio", "Input"]].map(|t| batch(t, &DOWN));
    assert_eq!(game.story(), down.join(" "));
}

#[test]
fn a_service_is_added_stopped_resumed_and_removed_at_run_time() {
    probe!(Weather(service); update);
    let mut game = game(|app| app);
    let add = |mut commands: Commands| _ = commands.add_service(Weather);
    game.add_systems(bevy_app::Update, add.run_if(run_once));
    assert_eq!(game.step_frames(2).steps(), [&UP[..], &["update"]].concat());
    game.stop_service::<Weather>();
    assert_eq!(game.step_frames(2).steps(), ["disabled"]);
    game.world_mut().commands().resume_service::<Weather>();
    assert_eq!(game.step().steps(), ["enabled", "update"]);
    game.remove_service::<Weather>().add_service(Weather);
    assert_eq!(game.step().steps(), [&DOWN[..], &UP, &["update"]].concat());
    let world = game.world_mut();
    assert_eq!(world.query::<&Behaviors>().iter(world).count(), 1);
}

#[test]
fn removing_a_service_detaches_its_dependants_until_there_is_another() {
    let mut game = game(|app| app.add_behavior::<Hero>().add_service(Audio));
    let hero = game.spawn(Hero);
    game.step().calls();
    game.remove_service::<Audio>();
    let expected = [batch(&["Hero"], &DOWN[..3]), batch(&["Audio"], &DOWN)];
    assert_eq!(game.step().story(), expected.join(" "));
    let reason = game.hold::<Hero>(hero).unwrap().to_string();
    assert_eq!(reason, "it needs the service `behavior::services::Audio`");
    game.add_service(Audio);
    assert_eq!(game.step().hold::<Hero>(hero), None);
}

#[test]
fn a_world_has_one_of_each() {
    probe!(Unique(service));
    let mut game = game(|app| app);
    game.collect_errors();
    game.stop_service::<Unique>()
        .add_service(Unique)
        .add_service(Unique);
    let second = game.spawn(Unique);
    assert_eq!(game.step().steps(), [&["loaded"], &UP[..]].concat());
    assert!(matches!(
        game.hold::<Unique>(second),
        Some(HoldReason::Refused(_))
    ));
    let name = std::any::type_name::<Unique>();
    assert_eq!(errors_with(&format!("has no service `{name}`")), 1);
    assert_eq!(errors_with(&format!("already has the service `{name}`")), 1);
}

#[test]
fn a_service_comes_up_in_a_full_pause_and_reads_messages() {
    #[derive(Message)]
    struct Bang;

    #[derive(Component)]
    struct Ears;

    #[behavior(service, ignore_pause)]
    impl Ears {
        fn update(&self, entity: Entity, mut bangs: MessageReader<Bang>, mut log: ResMut<Log>) {
            bangs.read().for_each(|_| log.note(entity, "Ears", "bang"));
        }
    }

    let mut game = game(|app| {
        app.add_message::<Bang>()
            .add_service(Audio)
            .add_service(Ears)
    });
    (game.world_mut().resource_mut::<PauseGame>()).hold("test", PauseMode::Full);
    game.world_mut().write_message(Bang);
    assert_eq!(game.step_frames(2).steps(), [&UP[..], &["bang"]].concat());
}

#[test]
fn a_service_outlasts_what_clean_up_spawns_at_shutdown() {
    #[derive(Component)]
    struct Ship;

    let mut game = game(|app| app.add_behavior::<Hero>().add_service(Audio));
    let eject = |dying: Destroying<(), With<Ship>>, mut buffer: DestroyCommands| {
        dying.iter().for_each(|()| _ = buffer.spawn(Hero));
    };
    game.add_systems(DestroySystemGroup, eject);
    game.spawn((Lifecycle::default(), Ship));
    game.step().calls();
    game.world_mut().shut_down();
    let story = [
        batch(&["Hero"], &UP),
        batch(&["Hero"], &DOWN),
        batch(&["Audio"], &DOWN),
    ];
    assert_eq!(game.story(), story.join(" "));
}

#[test]
fn shutdown_leaves_nothing_that_the_last_clean_up_spawned() {
    let mut game = game(|app| app.add_service(Audio));
    game.add_systems(DestroySystemGroup, |mut commands: Commands| {
        commands.spawn(Lifecycle::default());
    });
    game.spawn(Lifecycle::default());
    game.step().world_mut().shut_down();
    let mut left = game.world_mut().query::<&DestroyEntity>();
    assert_eq!(left.iter(game.world()).count(), 0);
}
