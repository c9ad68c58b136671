//! The files in `format_2` stand for what users have stored. They are never written again.
//!
//! Both are saves of [`played`]. The sources in [`new_process`] belong to them, since the memory
//! in a save names the members of a source by their keys.

use bevy_asset::AssetServer;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, PendingModelNode, prelude::*};
use bevy_math::Vec2;
use bevy_transform::components::Transform;
use bevy_world_serialization::WorldAssetRoot;

use crate::{
    models::support::{Folder, Waiting, scene_of},
    saves::support::{components, on},
    support::*,
};

const TEXT: &str = include_str!("format_2/game.scn.ron");
const COMPACT: &[u8] = include_bytes!("format_2/game.save");

components! {
    struct Opens([StableRef; 2]);
    struct Homing(LifeHandle);
}

/// Not reflected, so a save holds its stored form.
#[derive(Component, Debug, PartialEq)]
struct Dice(u64);

/// Where the player stands in each cell, which is 100 wide.
const CAMP: f32 = 50.0;
const HALL: f32 = 150.0;
const YARD: f32 = 250.0;

fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

fn health(now: u32) -> Health {
    Health { now, most: 10 }
}

fn assets() -> Folder {
    // Nothing but its key tells one torch or one tooth from the other.
    let folder = Folder::with(&[
        (
            "hall",
            "hall\nthrone in=hall\nleft in=hall\nright in=hall\ntorch in=left\ntorch in=right",
        ),
        ("knight", "body\nhand in=body"),
    ]);
    let tooth = r#""Health": (now: 10, most: 10), "ChildOf": (10)"#;
    folder.write_prefab("wolf.scn.ron", &[r#""Name": "wolf""#, tooth]);
    folder
}

/// Knows the sources and types of the saved game, and has nothing in its world.
fn new_process(assets: &Folder) -> Harness {
    let camp = scene_text(&[
        r#""PrefabInstance": ("wolf.scn.ron"), "Name": "grey wolf""#,
        r#""PrefabInstance": ("wolf.scn.ron"), "Name": "black wolf""#,
        r#""Name": "chest", "InitializeEntity": (), "Health": (now: 10, most: 10)"#,
        r#""Name": "guard", "InitializeEntity": (), "Health": (now: 10, most: 10)"#,
        r#""Name": "door", "StableName": ("north door")"#,
    ]);
    let yard = SceneSource::code(|scene| {
        for name in ["hen", "cart", "well"] {
            scene.spawn((member(name), health(10)));
        }
        Ok(())
    });
    let land = SceneSource::code(|scene| {
        let cells = [
            ("west", CAMP, SceneSource::named("camp")),
            ("middle", HALL, SceneSource::world_asset(scene_of("hall"))),
            ("east", YARD, SceneSource::named("yard")),
        ];
        for (name, middle, source) in cells {
            let cell = SubScene::new(source).at(at(middle)).remember();
            let bounds = StreamingBounds::xy(Vec2::splat(-50.0), Vec2::splat(50.0));
            scene.spawn((Name::new(name), cell, bounds));
        }
        Ok(())
    });
    let mut game = assets.game();
    game.add_scene_source("camp", SceneSource::text(camp))
        .add_scene_source("yard", yard)
        .add_scene_source("land", land)
        .register_type::<(Opens, Homing)>()
        .save_as::<Dice, u64>(|dice| dice.0, Dice)
        .save_resource::<Gravity>()
        .save_version(3)
        .add_observer(|dropped: On<ChangesDropped>| -> () { panic!("{:?}", *dropped) });
    game
}

fn edit<'a>(game: &'a mut Harness, name: &str) -> EntityWorldMut<'a> {
    let entity = game.named(name);
    game.world_mut().entity_mut(entity)
}

/// Returns the names of those that are born on the way.
fn walk(game: &mut Harness, x: f32, cell: &str) -> Vec<String> {
    game.log();
    edit(game, "player").insert(at(x));
    let cell = game.named(cell);
    let mut log = game.until_loaded(cell).step_frames(2).log();
    log.retain(|line| line.starts_with('+'));
    log
}

fn only_child(game: &mut Harness, name: &str) -> Option<Entity> {
    on::<Children>(game, name).map(|all| all[0])
}

/// The player has changed the camp and the hall, which have unloaded, and stands in the yard.
fn played(assets: &Folder) -> Harness {
    let mut game = new_process(assets);
    let knight = (game.world().resource::<AssetServer>()).load(scene_of("knight"));
    let player = (
        member("player"),
        Persistent,
        StreamingAnchor::new(10.0, 20.0),
    );
    let world = game.insert_resource(Gravity(9.8)).world_mut();
    world.spawn((player, at(CAMP), Dice(42), WorldAssetRoot(knight)));
    world.swap_level(SceneSource::named("land"));

    let camp = game.until_there("guard").until_there("hand").named("west");
    edit(&mut game, "chest").destroy();
    let tooth = only_child(&mut game, "black wolf").unwrap();
    game.world_mut().entity_mut(tooth).insert(health(4));
    let coin = (member("coin"), InSubScene::new(camp), Dice(7));
    let coin = game.world_mut().spawn(coin).id();
    let guard = (edit(&mut game, "guard").remove::<Health>())
        .insert(Target(coin))
        .id();
    let guard = StableRef::of(game.step().world(), guard).unwrap();
    edit(&mut game, "player").insert(Opens([StableRef::named("north door"), guard]));

    walk(&mut game, HALL, "middle");
    let torch = only_child(&mut game, "right").unwrap();
    game.world_mut().entity_mut(torch).insert(health(2));
    edit(&mut game, "throne").despawn();
    game.world_mut()
        .spawn((member("bone"), Roaming, at(HALL + 1.0)));
    game.step();

    walk(&mut game, YARD, "east");
    edit(&mut game, "hen").destroy();
    edit(&mut game, "cart").insert((health(6), Linger::secs(1.5)));
    let hand = game.named("hand");
    game.world_mut().spawn((Name::new("sword"), ChildOf(hand)));
    for _ in 0..2 {
        if let Some(shot) = game.find("shot") {
            game.world_mut().entity_mut(shot).destroy();
        }
        let fire = |mut buffer: InstantiateCommands| buffer.spawn_pooled(Name::new("shot"));
        game.world_mut().run_system_cached(fire).unwrap();
        game.step();
    }
    let shot = game.named("shot");
    let life = LifeHandle::of(game.world(), shot).unwrap();
    game.world_mut().spawn((member("missile"), Homing(life)));
    game.step();
    game
}

#[track_caller]
fn assert_is_the_played_game(mut game: Harness) {
    let game = &mut game;
    assert_eq!(game.world().get_resource(), Some(&Gravity(9.8)));
    assert_eq!(on(game, "player"), Some(&Dice(42)));
    assert_eq!(on(game, "cart"), Some(&Linger::secs(1.5)));
    assert_eq!(game.parent("sword"), game.named("hand"));
    assert_eq!(on::<Pooled>(game, "shot").unwrap().lives(), 2);
    let &Homing(life) = on(game, "missile").unwrap();
    assert!(life.is_current(game.world()) && life.entity() == game.named("shot"));
    assert_eq!([game.find("guard"), game.find("bone")], [None; 2]);

    assert_eq!(walk(game, HALL, "middle"), [""; 0]);
    let torches = ["left", "right"].map(|side| only_child(game, side).unwrap());
    let torches = torches.map(|torch| game.world().get(torch));
    assert_eq!(torches, [None, Some(&health(2))]);
    assert_eq!(game.find("throne"), None);
    assert_eq!(on(game, "bone"), Some(&at(HALL + 1.0)));

    assert_eq!(walk(game, CAMP, "west"), [""; 0]);
    let teeth = ["grey wolf", "black wolf"].map(|wolf| only_child(game, wolf).unwrap());
    let teeth = teeth.map(|tooth| game.world().get(tooth));
    assert_eq!(teeth, [Some(&health(10)), Some(&health(4))]);
    assert_eq!(game.find("chest"), None);
    let [coin, door, guard] = ["coin", "door", "guard"].map(|name| game.named(name));
    assert_eq!(on(game, "coin"), Some(&Dice(7)));
    assert_eq!(on(game, "guard"), Some(&Target(coin)));
    assert_eq!(on::<Health>(game, "guard"), None);
    let Opens(references) = on(game, "player").cloned().unwrap();
    let found = references.map(|it| it.resolve(game.world()));
    assert_eq!(found, [Some(door), Some(guard)]);

    // The yard was loaded in the save, and has unloaded since.
    assert_eq!(walk(game, YARD, "east"), [""; 0]);
    assert_eq!(game.find("hen"), None);
    assert_eq!(on(game, "cart"), Some(&health(6)));
    assert_eq!(on(game, "well"), Some(&health(10)));
    assert_eq!(game.world().resource::<Errors>().0, []);
}

#[track_caller]
fn assert_opens_whole(save: SceneSource) {
    let assets = assets();
    let mut game = new_process(&assets);
    game.world_mut().restore_game(save);
    assert_eq!(game.step().world().resource::<Errors>().0, []);
    let is_stand_in = |it: EntityRef| it.contains::<PendingModelNode>();
    game.until(|world| !world.iter_entities().any(is_stand_in));
    assert_eq!(
        game.log(),
        [""; 0],
        "nothing is initialized or loaded again"
    );
    assert_eq!(game.picture(), played(&assets).picture());
    assert_is_the_played_game(game);
}

#[test]
fn the_game_of_the_samples_is_as_the_checks_say_without_a_save() {
    let assets = assets();
    assert_is_the_played_game(played(&assets));
}

#[test]
fn a_text_save_of_format_version_2_opens_whole() {
    assert_opens_whole(SceneSource::text(TEXT));
}

#[test]
fn a_compact_save_of_format_version_2_opens_whole() {
    assert_opens_whole(SceneSource::bytes(COMPACT));
}
