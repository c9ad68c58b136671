//! Asks for what a browser cannot do. Each must end in an error, and the game must go on.

use std::fmt::Display;

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_reflect::Reflect;

use crate::{
    driver::{load, new_game, restore, save},
    page::report,
};

const ONE_TARGET: &str =
    r#"(resources: {}, entities: { 1: (components: { "web::Target": (health: 1) }) })"#;

pub async fn try_each() -> Result {
    let game = &mut new_game();
    let file = || SceneSource::file("assets/yard.scn.ron");
    tell("load a file", load(game, SubScene::new(file())).await);
    tell("restore a file", restore(game, file()).await);
    tell("write a file", game.world().save_game()?.write("a.save"));
    let to_file = SaveRequest::game().to_file("b.save");
    tell("write a file in the background", save(game, to_file).await);
    let missing = SubScene::new(SceneSource::asset("missing.scn.ron"));
    tell("load a missing asset", load(game, missing).await);

    game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    let asset = || SceneSource::asset("yard.scn.ron");
    let text = || SubScene::new(SceneSource::text(ONE_TARGET));
    tell("block on a scene", load(game, SubScene::new(asset())).await);
    tell("block on a restore", restore(game, asset()).await);
    tell(
        "block on a preload",
        load(game, text().preload("orders.txt")).await,
    );
    tell("block on a text", load(game, text()).await);

    nest_to_the_limit().await
}

fn tell<T>(attempt: &str, outcome: Result<T, impl Display>) {
    match outcome {
        Ok(_) => report(&format!("{attempt}: done")),
        Err(error) => report(&format!("{attempt}: {error}")),
    }
}

#[derive(Component, Reflect)]
#[reflect(Component, no_field_bounds)]
#[type_path = "web"]
struct Nest(Vec<Nest>);

/// Reflection recurses, and the browser's stack must hold all that the default limit lets in.
async fn nest_to_the_limit() -> Result {
    let nested = |depth| {
        let value = "([".repeat(depth) + &"])".repeat(depth);
        let text = ONE_TARGET.replace(r#"Target": (health: 1)"#, &format!(r#"Nest": {value}"#));
        SubScene::new(SceneSource::text(text))
    };
    // The file has four brackets around the value, and each `Nest` has two.
    let deepest = (SubSceneSettings::default().max_nesting - 4) / 2;
    let game = &mut new_game();
    game.register_type::<Nest>();
    load(game, nested(deepest)).await?;
    for format in [SaveFormat::Compact, SaveFormat::Text] {
        let bytes = save(game, SaveRequest::game().with_format(format)).await?;
        let outcome = restore(game, SceneSource::bytes(bytes)).await;
        tell(&format!("nest to the limit, {format:?}"), outcome);
    }
    tell("nest past the limit", load(game, nested(deepest + 1)).await);
    Ok(())
}
