//! The steps of a round, and what no step may keep from one to the next.

use bevy_lifespan::{BehaviorPlugin, LifecyclePlugin, SubScenePlugin};

use crate::support::*;

#[derive(Resource, Default)]
struct Log(Vec<&'static str>);

#[derive(Component)]
struct Actor;

#[behavior]
impl Actor {
    fn start(&mut self, mut log: ResMut<Log>) {
        log.0.push("start");
    }

    fn stop(&mut self, mut log: ResMut<Log>) {
        log.0.push("stop");
    }
}

#[test]
fn the_order_of_the_plugins_does_not_change_a_round() {
    let plugins: [fn(&mut App); 3] = [
        |app| _ = app.add_plugins(LifecyclePlugin::default()),
        |app| _ = app.add_plugins(SubScenePlugin::default()),
        |app| _ = app.add_plugins(BehaviorPlugin::default()),
    ];
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        let mut game =
            Harness::new(move |app: &mut App| order.iter().for_each(|&i| plugins[i](app)));
        let say = |word| move |mut log: ResMut<Log>| log.0.push(word);
        let edge = |word| move |_: In<Entity>, mut log: ResMut<Log>| log.0.push(word);
        game.init_resource::<Log>()
            .insert_resource(SubSceneSettings::default().with_blocking_loads())
            .add_behavior::<Actor>()
            .add_systems(InitializeSystemGroup, say("initialize"))
            .add_systems(DestroySystemGroup, say("destroy"))
            .add_observer(|_: On<SubSceneReady>, mut log: ResMut<Log>| log.0.push("ready"));
        let watch = Watch::<&Actor>::new().on_qualify(edge("qualify"));
        let source = SceneSource::code(|scene| {
            scene.spawn(Actor);
            Ok(())
        });
        let world = game.world_mut();
        world.watch(watch.on_disqualify(edge("disqualify")));
        let scene = world.spawn(SubScene::new(source)).id();
        game.load(scene).unwrap();
        game.unload(scene);
        let expected = [
            "initialize",
            "ready",
            "start",
            "qualify",
            "destroy",
            "disqualify",
            "stop",
        ];
        assert_eq!(game.world().resource::<Log>().0, expected, "{order:?}");
    }
}

#[test]
fn ownership_holds_for_a_link_type_that_registers_after_its_list() {
    #[derive(Component)]
    #[relationship(relationship_target = Turrets)]
    struct MountedOn(Entity);

    #[derive(Component, Default)]
    #[relationship_target(relationship = MountedOn, linked_spawn)]
    struct Turrets(Vec<Entity>);

    #[derive(Component)]
    #[require(Turrets)]
    struct Ship;

    let game = &mut Game::new(false);
    let (ship, other) = (game.spawn(Ship), game.spawn(()));
    game.mark(other).step().died();
    let turret = game.spawn(MountedOn(ship));
    game.mark(ship).step();
    assert_same(game.died(), [ship, turret]);
}

/// Puts a world in place whose component ids, tables and entities mean other things.
fn replace(world: &mut World) {
    #[derive(Component)]
    struct Other<const N: usize>(#[expect(dead_code, reason = "it fills a column")] Box<u8>);

    let mut other = World::new();
    other.spawn_batch((0..300).map(|_| (Other::<0>(Box::new(0)), Other::<1>(Box::new(1)))));
    other.init_lifecycle();
    *world = other;
}

#[test]
fn a_world_that_is_replaced_in_a_round_is_a_clear_panic() {
    let places: [fn(&mut World); 6] = [
        |world| {
            let swap = |mut buffer: DestroyCommands| buffer.queue(replace);
            world
                .resource_mut::<Schedules>()
                .add_systems(DestroySystemGroup, swap);
        },
        |world| {
            let swap = |mut buffer: EndInitializeCommands| buffer.queue(replace);
            world
                .resource_mut::<Schedules>()
                .add_systems(InitializeSystemGroup, swap);
        },
        |world| _ = world.add_disposer(|_: Value, world| replace(world)),
        |world| {
            let swap = |_: In<Entity>, world: &mut World| replace(world);
            world.watch(Watch::<&Value>::new().on_qualify(swap).replay_existing());
        },
        |world| {
            let swap = |_: In<Entity>, world: &mut World| replace(world);
            world.watch(Watch::<&Value>::new().on_disqualify(swap));
        },
        |world| {
            world.add_observer(|_: On<Despawn<Tag>>, mut commands: Commands| {
                commands.queue(replace)
            });
        },
    ];
    for (index, place) in places.into_iter().enumerate() {
        let mut world = World::new();
        place(world.init_lifecycle());
        let owner = world.spawn((Lifecycle::default(), Value(0))).dispose().id();
        world.spawn((Lifecycle::default(), Tag, ChildOf(owner)));
        world.spawn((Lifecycle::default(), ChildOf(owner)));
        println!("place {index}");
        assert_says(
            &panic_message(|| world.run_rounds()),
            &["the world was replaced"],
        );
    }
}
