//! The game that the fuzz targets open their input in.

use std::collections::BTreeMap;

use bevy_ecs::{entity_disabling::Disabled, prelude::*, resource::IsResource};
use bevy_lifespan::{Harness, LoadError, LoadErrorKind, TracePlugin, prelude::*};
use bevy_reflect::Reflect;

/// The types of the sample files, and one with every shape that reflection has.
macro_rules! component {
    ($path:literal, $($item:item)*) => {$(
        #[derive(Component, Reflect)]
        #[reflect(Component, no_field_bounds)]
        #[type_path = $path]
        $item
    )*};
}

component! { "game",
    struct Health { now: u32, most: u32 }
    struct Fuse(f32);
    struct Likes(Option<Option<Entity>>, BTreeMap<Entity, u8>);
    struct Target(#[entities] Entity);
    enum Shape { Dot, Pair(char, [i8; 2]), Tree { name: Option<String>, rest: Vec<Shape>, by: BTreeMap<u8, bool> } }
}

#[derive(Resource, Reflect)]
#[reflect(Resource)]
#[type_path = "game"]
struct Gravity(f32);

#[derive(Resource, Reflect)]
#[reflect(Resource)]
#[type_path = "game"]
struct Score(u32);

#[derive(Component)]
struct Seed(Vec<u8>);

/// Spawns the values that the sample files lack.
pub fn spawn_rare_values(world: &mut World) {
    let rest = vec![Shape::Dot, Shape::Pair('é', [-1, 1])];
    let (name, by) = (Some("oak".into()), [(1, true)].into());
    let tree = world
        .spawn((Persistent, Shape::Tree { name, rest, by }))
        .id();
    let likes = Likes(Some(Some(tree)), [(tree, 1)].into());
    world.spawn((ChildOf(tree), likes, Seed(vec![1, 2])));
}

/// A game that knows the types of the samples, and takes a panic in the loader for a finding.
pub fn new_game() -> Harness {
    let mut game = Harness::new(TracePlugin::default().with_capacity(0));
    let settings = SubSceneSettings::default().with_blocking_loads();
    game.insert_resource(settings)
        .register_type::<(Health, Fuse, Target, Likes, Shape, Gravity, Score)>()
        .save_resource::<Score>()
        .save_as::<Seed, Vec<u8>>(|seed| seed.0.clone(), Seed)
        .save_version(2)
        .migrate(1, |old: f32| Ok(Gravity(old)))
        .add_scene_source("cellar", SceneSource::code(|_| Ok(())))
        .add_observer(|failed: On<SubSceneFailed>| assert_no_panic(&failed.error))
        .add_observer(|failed: On<RestoreFailed>| assert_no_panic(&failed.error));
    game
}

fn assert_no_panic(error: &LoadError) {
    assert_ne!(error.kind, LoadErrorKind::Source, "{error}");
}

/// How many entities there are.
pub fn population(game: &mut Harness) -> usize {
    let world = game.world_mut();
    let mut all = world.query_filtered::<(), (Without<IsResource>, Allow<Disabled>)>();
    all.iter(world).count()
}

/// What has entered must come back from a save of it, and must end with the game.
pub fn assert_saves_and_ends(mut game: Harness) {
    fn refused(failed: On<RestoreFailed>) {
        panic!("{}", failed.error);
    }
    game.add_observer(refused);
    for format in [SaveFormat::Text, SaveFormat::Compact] {
        if let Ok(save) = game
            .world()
            .save_with(SaveRequest::game().with_format(format))
        {
            game.world_mut().restore_game(save);
        }
        game.step();
    }
    let world = game.world_mut();
    world.shut_down();
    let mut participants = world.query_filtered::<&DestroyEntity, Allow<Disabled>>();
    assert_eq!(participants.iter(world).count(), 0);
}
