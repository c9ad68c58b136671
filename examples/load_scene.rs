//! Loads a scene file, prints what is in it, unloads it and reports what is left.
//!
//! `cargo run --release --example load_scene -- examples/assets/level.scn.ron`

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use bevy_app::App;
use bevy_asset::AssetPlugin;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, resource::IsResource};
use bevy_lifespan::{Harness, prelude::*};
use bevy_reflect::Reflect;
use clap::Parser;

/// Loads a scene file, prints what is in it, unloads it and reports what is left.
#[derive(Parser)]
struct Options {
    /// A `.scn.ron` file, such as examples/assets/level.scn.ron. Its folder is the asset folder, in
    /// which its prefabs are found
    file: PathBuf,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "level"]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "level"]
struct Health {
    now: u32,
    most: u32,
}

#[derive(Component, Reflect, Countdown)]
#[reflect(Component)]
#[type_path = "level"]
struct Fuse(f32);

/// `#[entities]` has the file's key replaced by the real entity.
#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "level"]
struct Guards(#[entities] Entity);

fn level_types(app: &mut App) {
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .register_type::<Position>()
        .register_type::<Health>()
        .register_type::<Fuse>()
        .register_type::<Guards>()
        .insert_resource(SubSceneSettings::default().with_blocking_loads());
}

fn main() -> ExitCode {
    match run(Options::parse().file) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(file: PathBuf) -> Result<(), Box<dyn std::error::Error>> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let mut game = Harness::new(level_types);
    let folder = std::path::absolute(file.parent().unwrap_or(&file).join("."))?;
    game.add_plugins(AssetPlugin {
        file_path: folder.to_string_lossy().into_owned(),
        ..AssetPlugin::default()
    });
    // A gameplay pause keeps the timers at the values that the file gives them.
    game.world_mut()
        .resource_mut::<PauseGame>()
        .hold("viewer", PauseMode::Gameplay);
    let level = game
        .world_mut()
        .spawn(SubScene::new(SceneSource::file(file)))
        .id();
    let before = population(game.world_mut());

    game.load(level)?;
    let mut members = game
        .world_mut()
        .query_filtered::<EntityRef, (With<InSubScene>, Allow<Disabled>)>();
    let mut lines: Vec<_> = members
        .iter(game.world())
        .map(|e| describe(game.world(), e))
        .collect();
    lines.sort();
    writeln!(out, "loaded {} entities", lines.len())?;
    for line in lines {
        writeln!(out, "  {line}")?;
    }

    game.unload(level);
    let left = population(game.world_mut()) - before;
    let stats = game.world().resource::<LifecycleStats>();
    writeln!(
        out,
        "unloaded: {} initialized, {} cleaned up, {left} left",
        stats.births, stats.deaths
    )?;
    Ok(out.flush()?)
}

fn population(world: &mut World) -> usize {
    world
        .query_filtered::<(), (Without<IsResource>, Allow<Disabled>)>()
        .iter(world)
        .count()
}

fn describe(world: &World, entity: EntityRef) -> String {
    let name = |entity| {
        world.get(entity).map_or("(no name)".into(), |name: &Name| {
            format!("{:?}", name.as_str())
        })
    };
    let facts = [
        entity
            .get()
            .map(|member: &InSubScene| format!("section {}", member.section)),
        entity
            .get()
            .map(|Position { x, y }| format!("at ({x}, {y})")),
        entity
            .get()
            .map(|Health { now, most }| format!("health {now}/{most}")),
        entity
            .get()
            .map(|Fuse(seconds)| format!("fuse {seconds} s")),
        entity
            .get()
            .map(|&ChildOf(parent)| format!("child of {}", name(parent))),
        entity
            .get()
            .map(|&LinkedTo(owner)| format!("linked to {}", name(owner))),
        entity
            .get()
            .map(|&Guards(ward)| format!("guards {}", name(ward))),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    format!("{}: {}", name(entity.id()), facts.join(", "))
}
