//! Models that Bevy's spawner makes, and what a game attaches to them.

use bevy_asset::{AssetPlugin, Assets, Handle, uuid_handle};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, PendingModelNode, prelude::*};
use bevy_transform::components::Transform;
use bevy_world_serialization::{
    DynamicWorld, DynamicWorldRoot, WorldAsset, WorldAssetRoot, WorldSerializationPlugin,
};

use super::support::*;
use crate::support::*;

const KNIGHT: Handle<WorldAsset> = uuid_handle!("5c1d0f52-6f0b-4a55-9d0e-6a3c1f7be001");
const DYNAMIC_KNIGHT: Handle<DynamicWorld> = uuid_handle!("5c1d0f52-6f0b-4a55-9d0e-6a3c1f7be002");

fn without_the_model() -> Harness {
    game_with(|app| {
        app.add_plugins((AssetPlugin::default(), WorldSerializationPlugin))
            .register_type::<(WorldAssetRoot, DynamicWorldRoot)>();
    })
}

/// A body with two arms of one name. The second has this hand.
fn add_model(game: &mut Harness, hand: &'static str) {
    let mut model = World::new();
    let body = model
        .spawn((Name::new("body"), Transform::from_xyz(0.0, 1.0, 0.0)))
        .id();
    let arms = [(); 2].map(|()| model.spawn((Name::new("arm"), ChildOf(body))).id());
    model.spawn((
        Name::new(hand),
        ChildOf(arms[1]),
        Transform::from_xyz(2.0, 0.0, 0.0),
    ));
    let world = game.world_mut();
    let dynamic =
        DynamicWorld::from_world_with(&model, &world.resource::<AppTypeRegistry>().read());
    (world.resource_mut::<Assets<DynamicWorld>>())
        .insert(&DYNAMIC_KNIGHT, dynamic)
        .unwrap();
    (world.resource_mut::<Assets<WorldAsset>>())
        .insert(&KNIGHT, WorldAsset::new(model))
        .unwrap();
}

fn armed_knight(model: impl Bundle) -> Harness {
    let mut game = without_the_model();
    add_model(&mut game, "hand");
    game.world_mut().spawn((member("knight"), model));
    let hand = game.step_frames(2).named("hand");
    let world = game.world_mut();
    let [ring, sword] = ["ring", "sword"].map(|name| world.spawn(Name::new(name)).id());
    world.spawn((Name::new("gem"), ChildOf(ring)));
    world.entity_mut(hand).add_children(&[sword, ring]);
    world.spawn((member("falcon"), Target(hand)));
    game.step();
    game
}

#[track_caller]
fn assert_is_armed(game: &mut Harness) {
    let [hand, sword, ring] = ["hand", "sword", "ring"].map(|name| game.named(name));
    assert_eq!(**on::<Children>(game, "hand").unwrap(), [sword, ring]);
    assert_eq!(on(game, "falcon"), Some(&Target(hand)));
    assert_eq!(game.parent("gem"), ring);
    let mut stand_ins = game.world_mut().query::<&PendingModelNode>();
    assert_eq!(stand_ins.iter(game.world()).count(), 0);
}

#[test]
fn restores_leave_one_model_with_what_was_attached_to_it() {
    let games = [
        armed_knight(WorldAssetRoot(KNIGHT)),
        armed_knight(DynamicWorldRoot(DYNAMIC_KNIGHT)),
    ];
    for mut game in games {
        let population = game.population();
        for format in [FORMATS, FORMATS].concat() {
            let save = save(&game, format);
            assert_eq!(
                (save.report().model_nodes, save.report().cut_references),
                (4, 0)
            );
            game = restore(game, save);
            assert_is_armed(game.step_frames(2));
            assert_eq!(game.population(), population);
        }
    }
}

#[test]
fn attachments_outlast_a_save_that_is_made_before_the_model_has_loaded() {
    let first = save(&armed_knight(WorldAssetRoot(KNIGHT)), SaveFormat::Text);
    let mut waiting = restore(without_the_model(), first);
    let stand_in = waiting.step_frames(2).parent("sword");
    assert!(waiting.world().get::<PendingModelNode>(stand_in).is_some());
    assert_eq!(
        waiting.world().get(stand_in),
        Some(&Transform::from_xyz(2.0, 1.0, 0.0))
    );
    let mut game = restore(without_the_model(), save(&waiting, SaveFormat::Compact));
    add_model(game.step_frames(2), "hand");
    assert_is_armed(game.step_frames(2));
}

#[test]
fn what_was_attached_to_a_node_that_is_gone_goes_to_the_root() {
    let mut game = without_the_model();
    add_model(&mut game, "hook");
    let mut game = restore(
        game,
        save(&armed_knight(WorldAssetRoot(KNIGHT)), SaveFormat::Compact),
    );
    assert_eq!(game.step_frames(2).parent("sword"), game.named("knight"));
}

#[test]
fn a_reference_to_a_node_that_was_moved_out_of_its_model_is_cut() {
    let mut game = armed_knight(WorldAssetRoot(KNIGHT));
    let [knight, hand] = ["knight", "hand"].map(|name| game.named(name));
    let world = game.world_mut();
    let bag = world.spawn((Name::new("bag"), ChildOf(knight))).id();
    world.entity_mut(hand).despawn_related::<Children>();
    world.entity_mut(hand).insert(ChildOf(bag));
    let save = save(&game, SaveFormat::Compact);
    assert_eq!(save.report().cut_references, 1);
    let mut game = restore(game, save);
    let target = on::<Target>(game.step_frames(2), "falcon").unwrap().0;
    assert!(game.world().get_entity(target).is_err());
}

#[test]
fn a_reference_into_a_cycle_of_nodes_is_cut() {
    let mut game = armed_knight(WorldAssetRoot(KNIGHT));
    let (hand, arm) = (game.named("hand"), game.parent("hand"));
    let world = game.world_mut();
    world.entity_mut(hand).despawn_related::<Children>();
    world.entity_mut(arm).insert(ChildOf(hand));
    assert_eq!(save(&game, SaveFormat::Compact).report().cut_references, 1);
}

#[test]
fn a_model_with_no_asset_path_is_reported() {
    let mut game = without_the_model();
    let model = WorldAsset::new(World::new());
    let handle = game
        .world_mut()
        .resource_mut::<Assets<WorldAsset>>()
        .add(model);
    game.world_mut()
        .spawn((member("knight"), WorldAssetRoot(handle)));
    let report = save(game.step(), SaveFormat::Compact).report().clone();
    assert_eq!(report.pathless_handles.len(), 1);
    assert!(report.pathless_handles[0].ends_with("WorldAssetRoot"));
}
