//! The dungeon itself.

use std::process::Command;

use avian2d::prelude::*;
use bevy::{
    ecs::resource::IsResource,
    prelude::*,
    world_serialization::{WorldInstance, WorldInstanceSpawner},
};
use bevy_lifespan::{Harness, prelude::*};
use dungeon::*;

use crate::support::{GameExt, app};

fn played_to(step: u32) -> Harness {
    let mut game = app(dungeon::plugin);
    game.step_until(Harness::WAIT_FRAMES, |world| {
        *world.resource::<Tick>() == Tick(step)
    });
    wait_for_models(&mut game);
    game
}

/// In frames that last no time, so that the game does not move on.
fn wait_for_models(game: &mut Harness) {
    for _ in 0..Harness::WAIT_FRAMES {
        let world = game.step_by(std::time::Duration::ZERO).world_mut();
        let mut models = world.query_filtered::<Option<&WorldInstance>, With<WorldAssetRoot>>();
        let spawner = world.resource::<WorldInstanceSpawner>();
        if models
            .iter(world)
            .all(|model| model.is_some_and(|m| spawner.instance_is_ready(**m)))
        {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    panic!("the models have not come");
}

#[test]
fn the_program_gets_one_result_from_each_autosave_and_from_version_1() {
    let output = Command::new(env!("CARGO_BIN_EXE_dungeon"))
        .output()
        .unwrap();
    let (printed, log) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        output.status.success() && !log.contains("WARN") && !log.contains("ERROR"),
        "{printed}{log}"
    );
    // The six barrels that stand in the sword's way hold 545 copper.
    assert!(printed.contains("5 gold and 45 copper"), "{printed}");
    assert!(
        printed.contains("sword in hand < right arm < body"),
        "{printed}"
    );
    assert_eq!(
        printed.matches(".save: the same result").count(),
        4,
        "{printed}"
    );
    assert!(
        printed.contains("version-1.scn.ron: the same result"),
        "{printed}"
    );
}

#[test]
fn a_second_app_has_every_component_the_same_while_the_chain_swings_and_a_room_unloads() {
    let mut game = played_to(420);
    let before = Outcome::of(game.world_mut()).unwrap();
    let mut both = game.compare_restored(app(dungeon::plugin));
    // The frame in which the second game's pause for the model ends.
    both.on_both(wait_for_models)
        .tolerance(1e-4)
        .assert_same_for(80);
    let after = Outcome::of(both.restored().world_mut()).unwrap();
    assert!(after.links[3].distance(before.links[3]) > 0.1);
    assert!(after.barrels[0].x > 20.0 && before.barrels[0].x < 20.0);
}

#[test]
fn the_first_room_is_found_as_it_was_left() {
    let cellar = |game: &mut Harness| {
        let mut outcome = Outcome::of(game.world_mut()).unwrap();
        outcome.barrels.retain(|at| at.x < 20.0);
        (outcome.monsters).retain(|(name, _)| ["rat 1", "rat 2", "troll"].contains(&&**name));
        (outcome.barrels, outcome.monsters)
    };
    let mut game = played_to(1);
    let new = cellar(&mut game);
    assert_eq!((new.0.len(), new.1.len()), (4, 3));
    let mut play_to = |step| {
        game.step_until(Harness::WAIT_FRAMES, |world| {
            *world.resource::<Tick>() == Tick(step)
        });
        cellar(&mut game)
    };
    let (barrels, monsters) = play_to(440);
    assert!(
        barrels.len() == 2 && !new.0.contains(&barrels[0]),
        "{barrels:?}"
    );
    assert!(
        matches!(monsters[..], [(_, 5), (_, 1..100)]),
        "{monsters:?}"
    );
    assert_eq!(play_to(600), (vec![], vec![]));

    let (found, survivors) = play_to(1060);
    assert_eq!((found.len(), survivors), (2, monsters));
    assert!(found[0].distance(barrels[0]) < 0.01, "{found:?}");
}

#[test]
fn a_hundred_restores_leave_the_counts_as_they_were() {
    let mut game = played_to(330);
    let counts = |game: &mut Harness| {
        [
            game.count::<Without<IsResource>>(),
            game.count::<With<RigidBody>>(),
            game.count::<With<Collider>>(),
            game.count::<With<Mesh3d>>(),
            game.count::<With<Sword>>(),
        ]
    };
    let before = counts(&mut game);
    assert!(before.iter().all(|&count| count > 0));
    for round in 0..100 {
        game.save_and_restore([SaveFormat::Compact, SaveFormat::Text][round % 2]);
        // Some are saved again before their models are back.
        if round % 5 != 0 {
            wait_for_models(&mut game);
            assert_eq!(counts(&mut game), before, "round {round}");
        }
        if round % 10 == 9 {
            game.step();
        }
    }
    let swords = Outcome::of(game.world_mut()).unwrap().swords;
    assert!(swords[0].starts_with("hand < right arm"), "{swords:?}");
}
