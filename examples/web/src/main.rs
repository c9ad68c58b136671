//! A small game that plays itself in a browser and reports what happens. `check.py` runs it.

mod driver;
mod game;
mod limits;
mod orders;
mod page;
mod tools;

use bevy_app::AppExit;
use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_math::Vec2;
use bevy_transform::components::Transform;

use driver::{load, new_game, restore, save, until};
use game::{Census, Score, Target};
use orders::Orders;
use page::report;

fn main() {
    std::panic::set_hook(Box::new(|panic| report(&panic.to_string())));
    wasm_bindgen_futures::spawn_local(async {
        if let Err(error) = run().await {
            report(&format!("failed: {error}"));
        }
        page::finish();
    });
}

async fn run() -> Result {
    play().await?;
    walk_away_and_back().await;
    limits::try_each().await?;
    tools::try_each().await
}

async fn play() -> Result {
    let mut game = new_game();
    let yard = SubScene::new(SceneSource::asset("yard.scn.ron")).preload("orders.txt");
    load(&mut game, yard).await?;
    for (_, Orders(text)) in game.world().resource::<Assets<Orders>>().iter() {
        report(&format!("preloaded: {text}"));
    }
    describe("loaded", &mut game);

    until_standing(&mut game, 2).await;
    describe("saved", &mut game);
    let text = game.world().save_game()?;
    page::store(&save(&mut game, SaveRequest::game()).await?);
    until_standing(&mut game, 0).await;
    describe("won", &mut game);

    restore(&mut game, text.into()).await?;
    describe("restored from text", &mut game);
    shut_down(game);

    let mut game = new_game();
    restore(&mut game, SceneSource::bytes(page::stored())).await?;
    describe("restored from localStorage", &mut game);
    until_standing(&mut game, 0).await;
    describe("won again", &mut game);
    shut_down(game);
    Ok(())
}

/// The shed is made of prefab files, streams by distance, and remembers.
async fn walk_away_and_back() {
    let game = &mut new_game();
    let world = game.world_mut();
    let shed = SubScene::new(SceneSource::asset("shed.scn.ron")).remember();
    world.spawn((shed, StreamingBounds::xy(Vec2::ZERO, Vec2::ONE)));
    let anchor = (StreamingAnchor::new(5.0, 10.0), Transform::IDENTITY);
    let player = world.spawn(anchor).id();
    until_standing(game, 2).await;
    describe("streamed in", game);

    let world = game.world_mut();
    let mut named = world.query::<(&Name, &mut DestroyEntity)>();
    for (name, mut destroy) in named.iter_mut(world) {
        destroy.set_enabled(name.as_str() == "left box");
    }
    for (moment, x, standing) in [("walked away", 100.0, 0), ("came back", 0.0, 1)] {
        let place = Transform::from_xyz(x, 0.0, 0.0);
        game.step().world_mut().entity_mut(player).insert(place);
        until_standing(game, standing).await;
        describe(moment, game);
    }
}

async fn until_standing(game: &mut Harness, count: usize) {
    let standing = |world: &mut World| world.query::<&Target>().iter(world).count();
    until(game, |world| (standing(world) == count).then_some(())).await;
}

fn describe(moment: &str, game: &mut Harness) {
    let world = game.world_mut();
    let mut targets: Vec<_> = (world.query::<(&Name, &Target)>().iter(world))
        .map(|(name, target)| format!("{name} {}", target.health))
        .collect();
    targets.sort();
    let score = world.resource::<Score>();
    report(&format!("{moment}: [{}], {score:?}", targets.join(", ")));
}

fn shut_down(mut game: Harness) {
    game.add_observer(|_: On<SaveFinished>| report("the last save has finished"));
    game.world_mut().save_in_background(SaveRequest::game());
    game.world_mut().write_message(AppExit::Success);
    let census = game.step().world().resource::<Census>();
    report(&format!("shut down: {census:?}"));
}
