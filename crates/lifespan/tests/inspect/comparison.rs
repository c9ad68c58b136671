//! `Harness::compare_restored`: each kind of difference is found and named, and no other.

use std::collections::HashMap;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Difference, Harness, prelude::*};
use bevy_reflect::Reflect;

#[derive(Component, Reflect, Default)]
#[reflect(Component)]
#[type_path = "game"]
struct Runner {
    at: (f32, f32),
    #[reflect(ignore)]
    speed: f32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "game"]
struct Grudges(HashMap<Entity, u32>);

/// Lays an egg in every frame, if it remembers to.
#[derive(Component, Reflect, Default)]
#[reflect(Component)]
struct Hen {
    #[reflect(ignore)]
    is_broody: bool,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Egg(Entity);

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "game"]
struct Cache(u32);

#[derive(Resource, Reflect, Default)]
#[type_path = "game"]
struct Frames(u32);

fn rules(app: &mut App) {
    let run = |mut runners: Query<&mut Runner>| {
        for mut runner in &mut runners {
            runner.at.1 += runner.speed;
        }
    };
    let lay = |hens: Query<(Entity, &Hen)>, mut buffer: InstantiateCommands| {
        for (hen, _) in hens.iter().filter(|(_, hen)| !hen.is_broody) {
            buffer.spawn((Lifecycle::default(), Name::new("egg"), Egg(hen)));
        }
    };
    app.register_type::<Runner>()
        .register_type::<Grudges>()
        .register_type::<Hen>()
        .register_type::<Egg>()
        .register_type::<Name>()
        .register_type::<Cache>()
        .never_save::<Cache>()
        .add_systems(Update, (run, lay));
}

fn add(game: &mut Harness, name: &'static str, bundle: impl Bundle) -> Entity {
    (game
        .world_mut()
        .spawn((Lifecycle::default(), Name::new(name), bundle)))
    .id()
}

fn difference(game: &mut Harness) -> Box<Difference> {
    game.step()
        .compare_restored(Harness::new(rules))
        .play(5)
        .unwrap_err()
}

fn runner(speed: f32) -> Runner {
    Runner {
        at: (f32::NAN, 0.0),
        speed,
    }
}

#[test]
fn a_game_that_is_saved_whole_has_no_difference_whatever_the_ids() {
    let mut game = Harness::new(rules);
    let friend = add(&mut game, "friend", runner(0.0));
    let dead = [(); 2].map(|()| game.world_mut().spawn_empty().id());
    let grudges = Grudges([(friend, 1), (dead[0], 2), (dead[1], 3)].into());
    let owner = add(&mut game, "owner", grudges);
    add(&mut game, "shadow", (NotSaved, ChildOf(owner)));
    add(&mut game, "child", ChildOf(owner));
    for entity in dead {
        game.world_mut().despawn(entity);
    }
    let mut both = game.step().compare_restored(Harness::new(rules));
    both.on_both(|game| _ = [(); 2].map(|()| add(game, "hen", Hen::default())));
    let world = both.assert_same_for(5).restored().world_mut();
    assert_eq!(world.query::<&Egg>().iter(world).count(), 8);
}

#[test]
fn a_value_is_named_by_its_entity_component_and_field() {
    let mut game = Harness::new(rules);
    add(&mut game, "still", runner(0.0));
    let fox = add(&mut game, "fox", runner(2.0));
    let found = difference(&mut game);
    let expected = format!(
        "in frame 1 after the restore, `game::Runner.at.1` of {fox} \"fox\" is 6.0 in the \
         original game and 2.0 in the restored one."
    );
    assert!(found.to_string().starts_with(&expected), "{found}");
}

#[test]
fn a_tolerance_holds_until_the_values_drift_past_it() {
    let mut game = Harness::new(rules);
    add(&mut game, "snail", runner(1.0));
    let mut both = game.step().compare_restored(Harness::new(rules));
    assert_eq!(both.tolerance(4.5).play(9).unwrap_err().frame, 4);
    both.ignore::<Runner>().assert_same_for(1);
}

#[test]
fn a_lost_component_comes_before_any_value_and_has_its_cure() {
    let mut game = Harness::new(rules);
    add(&mut game, "fox", runner(2.0));
    add(&mut game, "map", Cache(7));
    let found = difference(&mut game);
    assert_eq!(
        (found.component.as_deref(), &*found.restored),
        (Some("game::Cache"), "missing")
    );
    assert!(
        found.to_string().contains("nothing has made it again"),
        "{found}"
    );
}

#[test]
fn a_derived_component_that_is_made_again_may_have_another_value() {
    let mut game = Harness::new(rules);
    add(&mut game, "map", Cache(7));
    let mut second = Harness::new(rules);
    second.add_observer(|restored: On<Restored>, mut commands: Commands| {
        commands.entity(restored.entities[0]).insert(Cache(8));
    });
    game.step().compare_restored(second).assert_same_for(2);
}

#[test]
fn an_entity_that_only_one_game_has_is_named() {
    let mut game = Harness::new(rules);
    add(&mut game, "hen", Hen { is_broody: true });
    let found = difference(&mut game);
    assert_eq!((&found.component, &*found.original), (&None, "missing"));
    assert_eq!(found.entity.unwrap().name.unwrap(), "egg");

    let mut game = Harness::new(rules);
    add(&mut game, "fox", ());
    let mut both = game.step().compare_restored(Harness::new(rules));
    let world = both.restored().world_mut();
    let fox = world
        .query::<(Entity, &Name)>()
        .iter(world)
        .find(|(_, name)| name.as_str() == "fox");
    let fox = fox.unwrap().0;
    world.despawn(fox);
    assert_eq!(both.play(1).unwrap_err().restored, "missing");
}

#[test]
fn a_reference_that_the_save_cut_is_found() {
    let mut game = Harness::new(rules);
    let hen = add(&mut game, "hen", NotSaved);
    add(&mut game, "egg", Egg(hen));
    assert_eq!(difference(&mut game).restored, "a dead entity");
}

#[test]
fn a_reference_to_another_entity_and_another_order_of_children_are_found() {
    let family = || {
        let mut game = Harness::new(rules);
        let parent = add(&mut game, "parent", ());
        let first = add(&mut game, "first", ChildOf(parent));
        add(&mut game, "second", (ChildOf(parent), Egg(first)));
        game.step();
        game
    };
    let changes: [(fn(&mut World, Entity, Entity), &str); 2] = [
        (
            |world, second, _| _ = world.entity_mut(second).insert(Egg(second)),
            "Egg",
        ),
        (
            |world, _, parent| world.get_mut::<Children>(parent).unwrap().swap(0, 1),
            "Children",
        ),
    ];
    for (change, component) in changes {
        let mut game = family();
        let mut both = game.compare_restored(Harness::new(rules));
        let world = both.assert_same_for(1).restored().world_mut();
        let mut eggs = world.query_filtered::<(Entity, &ChildOf), With<Egg>>();
        let (second, &ChildOf(parent)) = eggs.single(world).unwrap();
        change(world, second, parent);
        assert!(
            both.play(1)
                .unwrap_err()
                .component
                .unwrap()
                .ends_with(component)
        );
    }
}

#[test]
fn a_saved_resource_that_follows_a_local_is_found() {
    let counting = |app: &mut App| {
        let count = |mut seen: Local<u32>, mut frames: ResMut<Frames>| {
            *seen += 1;
            frames.0 = *seen;
        };
        app.init_resource::<Frames>()
            .save_resource::<Frames>()
            .add_systems(FixedUpdate, count);
    };
    let mut game = Harness::new(counting);
    let found = game
        .step_frames(9)
        .compare_restored(Harness::new(counting))
        .play(1)
        .unwrap_err();
    assert!(
        found
            .to_string()
            .contains("the resource `game::Frames.0` is 10"),
        "{found}"
    );
}

#[test]
#[should_panic(expected = "the save cannot be restored")]
fn a_restore_that_fails_is_no_success() {
    let mut game = Harness::new(rules);
    add(&mut game, "fox", runner(0.0));
    _ = game.step().compare_restored(Harness::default());
}
