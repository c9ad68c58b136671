//! A player walks across a grid of subscenes. Then the game saves, swaps the level and restores.
//!
//! `cargo run --release --example streaming`

use bevy_app::{App, Startup, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_reflect::Reflect;

const GRID: i32 = 5;
const TREES_IN_A_CELL: u32 = 200;

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Tile {
    x: i32,
    y: i32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Player;

#[derive(Component, Reflect)]
#[require(InitializeEntity)]
#[reflect(Component)]
struct Tree;

fn game(app: &mut App) {
    // Sources have names so that a save can refer to them.
    app.add_scene_source("valley", SceneSource::code(valley))
        .add_scene_source("woods", SceneSource::code(woods))
        .add_scene_source("cave", SceneSource::code(|_| Ok(())))
        .register_type::<(Tile, Player, Tree)>()
        .add_systems(Startup, start)
        .add_systems(Update, stream_around_player)
        .add_observer(|restored: On<Restored>| {
            println!("restored {} entities", restored.entities.len());
        });
}

/// The level holds only the cells. Each is a subscene that waits to be switched on.
fn valley(scene: &mut SceneBuilder) -> Result {
    for (x, y) in (0..GRID).flat_map(|x| (0..GRID).map(move |y| (x, y))) {
        scene.spawn((Tile { x, y }, SubScene::new(SceneSource::named("woods"))));
    }
    Ok(())
}

fn woods(scene: &mut SceneBuilder) -> Result {
    for _ in 0..TREES_IN_A_CELL {
        scene.spawn(Tree);
    }
    Ok(())
}

fn start(mut commands: Commands) {
    commands.spawn((
        Player,
        Tile { x: 0, y: 0 },
        Persistent,
        Lifecycle::default(),
    ));
    commands.swap_level(SubScene::new(SceneSource::named("valley")).required());
}

fn stream_around_player(
    player: Single<&Tile, With<Player>>,
    mut cells: Query<(&Tile, &mut LoadSubScene)>,
) {
    for (cell, mut load) in &mut cells {
        let is_near = (cell.x - player.x).abs() <= 1 && (cell.y - player.y).abs() <= 1;
        if load.is_enabled() != is_near {
            load.set_enabled(is_near);
        }
    }
}

fn main() -> Result {
    let mut game = Harness::new(game);
    settle(&mut game, "start")?;
    for _ in 1..GRID - 1 {
        let world = game.world_mut();
        let mut player = world
            .query_filtered::<&mut Tile, With<Player>>()
            .single_mut(world)?;
        (player.x, player.y) = (player.x + 1, player.y + 1);
        settle(&mut game, "walk")?;
    }

    let folder = tempfile::tempdir()?;
    let slot = folder.path().join("slot1.scn.ron");
    game.world().save_game()?.write(&slot)?;
    println!("saved");

    game.world_mut().swap_level(SceneSource::named("cave"));
    settle(&mut game, "cave")?;

    let cave = game.world().resource::<Levels>().active();
    game.world_mut().restore_game(SceneSource::file(slot));
    game.step_until(Harness::WAIT_FRAMES, |world| {
        world.resource::<Levels>().active() != cave
    });
    settle(&mut game, "back")
}

/// Plays until nothing is loading, and prints where things stand.
fn settle(game: &mut Harness, moment: &str) -> Result {
    let mut quiet_frames = 0;
    game.step_until(Harness::WAIT_FRAMES, |world| {
        let mut subscenes = world.query::<(&LoadSubScene, &SubSceneLoaded)>();
        let is_quiet = subscenes
            .iter(world)
            .all(|(load, is)| load.is_enabled() == is.is_enabled());
        quiet_frames = if is_quiet { quiet_frames + 1 } else { 0 };
        quiet_frames > 2
    });
    let world = game.world_mut();
    let Tile { x, y } = *world
        .query_filtered::<&Tile, With<Player>>()
        .single(world)?;
    let cells = world
        .query_filtered::<&Tile, WithEnabled<SubSceneLoaded>>()
        .iter(world)
        .count();
    let trees = world.query::<&Tree>().iter(world).count();
    let LifecycleStats { births, deaths, .. } = world.resource();
    println!(
        "{moment:5} player at ({x}, {y}): {cells} cells, {trees:4} trees; {births} births, {deaths} deaths so far"
    );
    Ok(())
}
