//! Levels, swaps and persistent entities.

use bevy_app::Startup;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_transform::{
    TransformPlugin,
    components::{GlobalTransform, Transform},
};

use crate::support::*;

fn levels(game: &Harness) -> &Levels {
    game.world().resource()
}

fn in_forest() -> (Harness, Entity) {
    let mut game = game();
    game.world_mut().swap_level(of(&["tree"]));
    game.step().log();
    let level = levels(&game).active().unwrap();
    (game, level)
}

#[test]
fn boot_has_the_root_then_startup_systems_then_the_first_level() {
    let mut game = game();
    game.add_systems(
        Startup,
        |levels: Res<Levels>, all: Query<()>, mut commands: Commands| {
            assert!(all.contains(levels.scene_root()) && levels.active().is_none());
            commands.spawn((member("player"), InLevel));
            commands.swap_level(of(&["tree"]));
        },
    );
    assert_eq!(game.step().log(), ["+player", "+tree", "ready level"]);
    let level = levels(&game).active().unwrap();
    assert_eq!([game.parent("player"), game.parent("tree")], [level; 2]);
    assert_eq!(
        game.world().get(level),
        Some(&ChildOf(levels(&game).scene_root()))
    );
}

#[test]
fn a_swap_keeps_the_old_level_until_the_new_is_prepared_and_takes_one_frame() {
    let (mut game, forest) = in_forest();
    let desert = scene_text(&[r#""Name": "dune", "InitializeEntity": ()"#]);
    game.world_mut().swap_level(SceneSource::text(desert));
    let desert = levels(&game).incoming().unwrap();
    assert_eq!(game.hold_load(desert).step_frames(3).log(), [""; 0]);
    assert_eq!(levels(&game).active(), Some(forest));
    assert_eq!(
        game.release_load(desert).step().log(),
        ["-tree (scene unload)", "+dune", "ready level"]
    );
    assert_eq!(
        (levels(&game).active(), levels(&game).incoming()),
        (Some(desert), None)
    );
    assert!(game.world().get_entity(forest).is_err());
}

#[test]
fn a_failed_swap_keeps_the_old_level() {
    let (mut game, forest) = in_forest();
    let before = game.population();
    game.world_mut()
        .swap_level(SubScene::new(SceneSource::file("nowhere.scn.ron")).required());
    assert_eq!(game.step_frames(2).only_error().file, "nowhere.scn.ron");
    assert_eq!(
        (levels(&game).active(), levels(&game).incoming()),
        (Some(forest), None)
    );
    assert_eq!(
        (game.log(), game.population(), game.pause()),
        (vec![], before, None)
    );
}

#[test]
fn a_newer_swap_replaces_one_that_waits() {
    let (mut game, _) = in_forest();
    game.world_mut()
        .swap_level(SubScene::new(of(&["dune"])).required());
    let desert = levels(&game).incoming().unwrap();
    game.hold_load(desert)
        .step()
        .world_mut()
        .swap_level(of(&["wave"]));
    let log = game.release_load(desert).step_frames(3).log();
    assert_eq!(
        (log, game.pause()),
        (
            ["-tree (scene unload)", "+wave", "ready level"]
                .map(String::from)
                .into(),
            None
        )
    );
}

#[test]
fn what_is_spawned_into_the_level_keeps_its_parent_and_goes_with_the_level() {
    let (mut game, forest) = in_forest();
    let tree = game.named("tree");
    game.world_mut()
        .spawn((member("nest"), InLevel, ChildOf(tree)));
    game.world_mut().spawn((member("fox"), InLevel));
    game.world_mut().spawn(member("cursor"));
    assert_eq!([game.parent("nest"), game.parent("fox")], [tree, forest]);
    game.step().world_mut().swap_level(of(&[]));
    game.step();
    assert_eq!(
        ["nest", "fox", "cursor"].map(|name| game.find(name).is_some()),
        [false, false, true]
    );
}

#[test]
fn a_persistent_entity_survives_with_its_subtree_wherever_it_was_attached() {
    let (mut game, forest) = in_forest();
    let (root, tree) = (levels(&game).scene_root(), game.named("tree"));
    let world = game.world_mut();
    let hero = world.spawn((member("hero"), Persistent)).id();
    assert_eq!(world.get(hero), Some(&ChildOf(root)));
    let bag = world.spawn((member("bag"), InLevel, ChildOf(hero))).id();
    world.spawn((member("map"), ChildOf(hero), LinkedTo(tree)));
    world.spawn((member("ring"), Persistent, ChildOf(bag)));
    let branch = world.spawn(ChildOf(tree)).id();
    world.entity_mut(hero).insert(ChildOf(branch));
    world.spawn((member("pet"), Persistent, LinkedTo(tree)));
    world.spawn((member("music"), Persistent, ChildOf(forest)));
    game.step().log();

    game.world_mut().swap_level(of(&[]));
    assert_eq!(game.step().log(), ["-tree (scene unload)", "ready level"]);
    assert_eq!(
        ["hero", "bag", "ring", "music"].map(|name| game.parent(name)),
        [root, hero, bag, root]
    );
}

#[test]
fn a_persistent_entity_under_a_level_without_members_survives() {
    let mut game = game();
    game.world_mut().swap_level(of(&[]));
    let level = levels(game.step()).active().unwrap();
    game.world_mut()
        .spawn((member("music"), Persistent, ChildOf(level)));
    game.step().world_mut().entity_mut(level).destroy();
    assert_eq!(game.step().parent("music"), levels(&game).scene_root());
}

#[test]
fn transforms_propagate_through_the_roots_and_a_rescued_entity_stays_in_place() {
    let mut game = game();
    game.add_plugins(TransformPlugin);
    game.world_mut().swap_level(SceneSource::code(|scene| {
        let hero = (
            member("hero"),
            Persistent,
            Transform::from_xyz(1.0, 0.0, 0.0),
        );
        scene.spawn((
            member("boat"),
            Transform::from_xyz(10.0, 0.0, 0.0),
            children![hero],
        ));
        Ok(())
    }));
    let hero = game.step().named("hero");
    let x = |game: &Harness| {
        game.world()
            .get::<GlobalTransform>(hero)
            .unwrap()
            .translation()
            .x
    };
    assert_eq!(x(&game), 11.0);
    assert!(
        game.world()
            .get::<bevy_camera::visibility::Visibility>(levels(&game).active().unwrap())
            .is_some()
    );
    game.world_mut().swap_level(of(&[]));
    assert_eq!((x(game.step()), game.find("boat")), (11.0, None));
}

#[test]
fn levels_work_again_after_the_scene_root_is_despawned() {
    let (mut game, _) = in_forest();
    let root = levels(&game).scene_root();
    game.world_mut().despawn(root);
    game.step().world_mut().swap_level(of(&["dune"]));
    assert_eq!(game.step().log(), ["+dune", "ready level"]);
}

#[test]
fn a_persistent_entity_is_freed_from_a_relationship_of_the_games_own() {
    #[derive(Component)]
    #[relationship(relationship_target = Climbers)]
    struct Climbs(Entity);
    #[derive(Component)]
    #[relationship_target(relationship = Climbs, linked_spawn)]
    struct Climbers(Vec<Entity>);

    let (mut game, _) = in_forest();
    let tree = game.named("tree");
    game.world_mut()
        .spawn((member("hero"), Persistent, Climbs(tree)));
    game.step().world_mut().swap_level(of(&[]));
    assert_eq!(
        game.step().log(),
        ["+hero", "-tree (scene unload)", "ready level"]
    );
}

#[test]
fn the_doctor_finds_each_kind_of_failed_load_until_it_is_asked_for_again() {
    use bevy_lifespan::Cause;
    let failures = |game: &mut Harness| -> Vec<String> {
        let checkup = game.step().world_mut().checkup();
        let files = checkup.findings().iter().map(|found| match &found.cause {
            Cause::LoadFailed { error, .. } => error.file.clone(),
            other => panic!("{other}"),
        });
        files.collect()
    };
    let mut game = game();
    let cave = game.subscene("cave", SceneSource::named("cav"));
    assert!(
        game.step()
            .world()
            .explain(cave)
            .causes()
            .any(|cause| *cause == Cause::LoadNotAsked)
    );
    game.switch(cave, true);
    game.world_mut().swap_level(SceneSource::named("cript"));
    game.world_mut().restore_game(SceneSource::text("("));
    assert_eq!(failures(&mut game), ["cript", "<text>", "cav"]);

    game.world_mut().despawn(cave);
    let save = game.world().save_game().unwrap();
    game.world_mut().restore_game(save);
    game.step().world_mut().swap_level(of(&[]));
    assert_eq!(failures(&mut game), [""; 0]);
}

#[test]
fn what_a_persistent_entity_owns_through_any_relationship_survives() {
    #[derive(Component)]
    #[relationship(relationship_target = Inventory)]
    struct CarriedBy(Entity);
    #[derive(Component)]
    #[relationship_target(relationship = CarriedBy, linked_spawn)]
    struct Inventory(Vec<Entity>);

    let (mut game, _) = in_forest();
    let tree = game.named("tree");
    let world = game.world_mut();
    let hero = world.spawn((member("hero"), Persistent)).id();
    let bag = world.spawn((member("bag"), InLevel, CarriedBy(hero))).id();
    world.spawn((member("apple"), ChildOf(tree), CarriedBy(bag)));
    game.step().log();
    game.world_mut().swap_level(of(&[]));
    assert_eq!(game.step().log(), ["-tree (scene unload)", "ready level"]);
    let root = levels(&game).scene_root();
    assert_eq!([game.parent("bag"), game.parent("apple")], [root; 2]);
}

#[test]
fn many_persistent_children_keep_their_order_under_the_root() {
    let (mut game, forest) = in_forest();
    let world = game.world_mut();
    let spawn = |_| {
        world.spawn((Lifecycle::default(), ChildOf(forest)));
        world.spawn((Persistent, ChildOf(forest))).id()
    };
    let kept: Vec<_> = (0..20).map(spawn).collect();
    game.step().world_mut().swap_level(of(&[]));
    let root = levels(game.step()).scene_root();
    assert_eq!(game.world().get::<Children>(root).unwrap()[1..], kept);
}
