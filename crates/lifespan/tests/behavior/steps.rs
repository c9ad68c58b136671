//! The steps of one element, however it begins and ends.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

probe!(Plain);
probe!(Busy; fixed_update, update, late_update, pre_render);

#[derive(Component, Countdown)]
struct Fuse(f32);

#[test]
fn it_is_up_before_any_update_whatever_the_number_of_fixed_steps() {
    for fixed_steps in [0, 1, 3] {
        let mut game = game(|app| app.add_behavior::<Busy>());
        game.spawn(Busy);
        game.step_by(Harness::FRAME * fixed_steps + Harness::FRAME / 2);
        let fixed = vec!["fixed_update"; fixed_steps as usize];
        let rest = ["update", "late_update", "pre_render"];
        assert_eq!(game.steps(), [&UP[..], &fixed, &rest].concat());
    }
}

#[test]
fn one_spawned_in_the_middle_of_a_frame_gets_nothing_until_the_next() {
    let spawn = |mut commands: Commands| _ = commands.spawn(Busy);
    let mut game = game(|app| app.add_behavior::<Busy>());
    game.add_systems(bevy_app::FixedFirst, spawn.run_if(run_once));
    assert_eq!(game.step().steps(), NOTHING);
    assert_eq!(
        game.step().steps()[..5],
        [&UP[..], &["fixed_update"]].concat()
    );
}

#[test]
fn every_beginning_gives_the_same_steps() {
    let beginnings: [fn(&mut World); 6] = [
        |world| _ = world.spawn(Plain),
        |world| _ = world.spawn_batch([Plain]),
        |world| _ = world.instantiate(&Prefab::new(Plain), ()),
        |world| {
            let record = |mut buffer: InstantiateCommands| _ = buffer.spawn(Plain);
            world.run_system_cached(record).unwrap();
        },
        |world| {
            let host = world.spawn(Lifecycle::default()).id();
            world.run_rounds();
            world.entity_mut(host).insert(Plain);
        },
        |world| _ = world.spawn((Plain, InitializeEntity::DISABLED)),
    ];
    for begin in beginnings {
        let mut game = game(|app| app.add_behavior::<Plain>());
        begin(game.world_mut());
        assert_eq!(game.step_frames(2).steps(), UP);
    }
}

#[test]
fn every_end_gives_the_same_steps() {
    let ends: [fn(EntityWorldMut); 7] = [
        |mut entity| _ = entity.destroy(),
        |mut entity| _ = entity.insert(Fuse(0.0)),
        |mut entity| _ = entity.remove_behavior::<Plain>(),
        |entity| entity.into_world_mut().shut_down(),
        |entity| {
            _ = entity
                .into_world_mut()
                .write_message(bevy_app::AppExit::Success)
        },
        |mut entity| {
            let owner = entity.world_scope(|world| world.spawn_empty().destroy().id());
            entity.insert(LinkedTo(owner));
        },
        |mut entity| {
            _ = entity
                .insert(bevy_ecs::entity_disabling::Disabled)
                .destroy()
        },
    ];
    for (index, end) in ends.into_iter().enumerate() {
        let mut game = game(|app| app.add_behavior::<Plain>());
        game.add_plugins(DestroyTimer::<Fuse>::default());
        let entity = game.spawn(Plain);
        game.step().calls();
        end(game.entity(entity));
        let mut steps = game.step_frames(3).steps();
        if index == 6 {
            // Hiding deactivates it before the destroy step of that round.
            steps.swap(0, 1);
        }
        assert_eq!(steps, DOWN, "end {index}");
    }
}

#[test]
fn spawned_and_marked_in_one_frame_it_gets_a_whole_life() {
    let mut game = game(|app| app.add_behavior::<Plain>());
    game.world_mut().spawn(Plain).destroy();
    assert_eq!(game.step().steps(), [UP, DOWN].concat());
}

#[test]
fn one_that_joins_a_dying_owner_gets_a_whole_life() {
    let adopt = |dying: Destroying<Entity, With<Fuse>>, mut buffer: DestroyCommands| {
        for owner in &dying {
            buffer.spawn((Plain, ChildOf(owner)));
        }
    };
    let mut game = game(|app| app.add_behavior::<Plain>());
    game.add_systems(DestroySystemGroup, adopt);
    game.world_mut().spawn(Fuse(1.0)).destroy();
    assert_eq!(game.step().steps(), [UP, DOWN].concat());
}

#[test]
fn one_that_was_never_loaded_gets_no_teardown() {
    let mut game = game(|app| app.add_behavior::<Plain>());
    (game.world_mut().resource_mut::<PauseGame>()).hold("test", PauseMode::Full);
    let entity = game.world_mut().spawn(Plain).destroy().id();
    assert_eq!(game.step().steps(), NOTHING);
    assert!(game.world().get_entity(entity).is_err());
}

#[test]
fn detaching_and_attaching_repeats_all_but_loaded() {
    let mut game = game(|app| app.add_behavior::<Plain>());
    let entity = game.spawn(Plain);
    game.step().calls();
    game.entity(entity).detach_behavior::<Plain>();
    assert_eq!(game.step_frames(2).steps(), DOWN[..3]);
    assert_eq!(game.hold::<Plain>(entity), Some(HoldReason::Detached));
    game.entity(entity).attach_behavior::<Plain>();
    assert_eq!(game.step().steps(), UP[1..]);

    let mut commands = game.world_mut().commands();
    let mut commands = commands.entity(entity);
    commands
        .detach_behavior::<Plain>()
        .attach_behavior::<Plain>();
    assert_eq!(game.step().steps(), [&DOWN[..3], &UP[1..]].concat());

    game.entity(entity).detach_behavior::<Plain>();
    game.step().calls();
    game.entity(entity).destroy();
    assert_eq!(game.step().steps(), ["destroyed"]);
}

#[test]
fn the_state_can_be_read() {
    let read = |game: &Harness, entity| {
        let s = game.status::<Plain>(entity);
        let flags = [
            s.is_enabled(),
            s.is_loaded(),
            s.is_attached(),
            s.is_activated(),
            s.is_started(),
        ];
        (s.state(), flags.map(u8::from))
    };
    let mut game = game(|app| app.add_behavior::<Plain>());
    let entity = game.spawn(Plain);
    assert_eq!(
        read(&game, entity),
        (BehaviorState::Detached, [1, 0, 0, 0, 0])
    );
    assert_eq!(
        read(game.step(), entity),
        (BehaviorState::Active, [1, 1, 1, 1, 1])
    );
    game.switch::<BehaviorEnabled<Plain>>(entity, false);
    assert_eq!(
        read(game.step(), entity),
        (BehaviorState::Inactive, [0, 1, 1, 0, 1])
    );
    game.entity(entity).detach_behavior::<Plain>();
    assert_eq!(
        read(game.step(), entity),
        (BehaviorState::Detached, [0, 1, 0, 0, 0])
    );
    game.entity(entity).remove_behavior::<Plain>();
    assert_eq!(
        read(game.step(), entity),
        (BehaviorState::Destroyed, [0; 5])
    );
}

#[test]
fn attaching_a_destroyed_element_is_an_error() {
    probe!(Corpse);
    let mut game = game(|app| app.add_behavior::<Corpse>());
    game.collect_errors();
    let [removed, destroyed] = [(); 2].map(|()| game.spawn(Corpse));
    let stranger = game.spawn(());
    game.step().entity(removed).remove_behavior::<Corpse>();
    game.entity(destroyed).destroy();
    game.step().calls();
    for entity in [removed, destroyed, stranger] {
        (game.world_mut().commands().entity(entity)).attach_behavior::<Corpse>();
    }
    assert_eq!(game.step().steps(), NOTHING);
    for entity in [removed, destroyed] {
        assert_eq!(
            errors_with(&format!("Corpse` on entity {entity} is destroyed")),
            1
        );
    }
    assert_eq!(
        errors_with(&format!("entity {stranger} has no `behavior::steps")),
        1
    );
}

#[test]
fn a_new_one_can_take_the_place_of_a_removed_one_at_once() {
    #[derive(Component)]
    struct Weapon(&'static str);

    #[behavior]
    impl Weapon {
        fn start(&self, entity: Entity, mut log: ResMut<Log>) {
            log.note(entity, self.0, "start");
        }

        fn stop(&self, entity: Entity, mut log: ResMut<Log>) {
            log.note(entity, self.0, "stop");
        }
    }

    let mut game = game(|app| app.add_behavior::<Weapon>());
    let entity = game.spawn(Weapon("axe"));
    game.step()
        .entity(entity)
        .remove_behavior::<Weapon>()
        .insert(Weapon("bow"));
    assert_eq!(game.step().story(), "axe.start axe.stop bow.start");
    game.entity(entity).insert(Weapon("longbow"));
    assert_eq!(
        game.step().story(),
        "",
        "inserting over one only sets its value"
    );
}

#[test]
fn it_can_remove_itself_from_a_callback() {
    #[derive(Component)]
    struct Once;

    #[behavior]
    impl Once {
        fn start(&self, entity: Entity, mut commands: Commands) {
            commands.entity(entity).remove_behavior::<Self>();
        }

        fn update(&self) {
            panic!("it was removed before any update");
        }

        fn destroyed(&self, entity: Entity, mut log: ResMut<Log>) {
            log.note(entity, "Once", "destroyed");
        }
    }

    let mut game = game(|app| app.add_behavior::<Once>());
    let entity = game.spawn(Once);
    assert_eq!(game.step().steps(), ["destroyed"]);
    assert!(!game.entity(entity).contains::<Once>());
}

#[test]
fn a_type_that_is_not_registered_is_named_and_can_be_registered_late() {
    let mut game = game(|app| app);
    let early = game.spawn(Plain);
    let held = game.step().world().held_behaviors();
    assert_eq!(held.len(), 1);
    assert_eq!(
        (held[0].entity, held[0].behavior),
        (early, "behavior::steps::Plain")
    );
    assert_eq!(held[0].reason, HoldReason::NotRegistered);

    game.add_behavior::<Plain>().add_behavior::<Plain>();
    game.spawn(Plain);
    assert_eq!(game.step().story(), batch(&["Plain"; 2], &UP));
    assert_eq!(game.world().held_behaviors(), []);
}

#[test]
fn a_clone_is_a_new_element() {
    let mut game = game(|app| app.add_behavior::<Plain>());
    let entity = game.spawn(Plain);
    game.step().calls();
    game.entity(entity).clone_and_spawn();
    assert_eq!(game.step().steps(), UP);
}
