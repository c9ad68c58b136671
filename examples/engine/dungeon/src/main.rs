//! Plays the dungeon to its end. Then it opens each autosave, and a save of version 1, in a new
//! app, and plays on to the same result.

use std::{path::Path, process::ExitCode};

use bevy::{log::LogPlugin, prelude::*};
use bevy_lifespan::{Harness, prelude::*};
use dungeon::{ASSETS, Autosaves, Outcome, Tick};

/// The hero is on the way back, and sees the first room again.
const LAST_STEP: Tick = Tick(1060);
/// The hero is in the last room, and has not turned.
const LAST_STEP_OF_VERSION_1: Tick = Tick(680);

fn main() -> ExitCode {
    if let Some(argument) = std::env::args_os().nth(1) {
        eprintln!("error: unknown argument {argument:?}\n\nusage: dungeon");
        return ExitCode::from(2);
    }
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result {
    let folder = tempfile::tempdir()?;
    let mut game = Harness::new((LogPlugin::default(), dungeon::plugin));
    game.insert_resource(Autosaves::to(folder.path()));
    let mut way_out = play_to(&mut game, LAST_STEP_OF_VERSION_1)?;
    let end = play_to(&mut game, LAST_STEP)?;
    println!("played through: {end}");

    game.step_until(Harness::WAIT_FRAMES, |world| {
        world.resource::<Autosaves>().is_idle()
    });
    for path in &game.world().resource::<Autosaves>().ended {
        play_on(&path.clone()?, LAST_STEP, &end)?;
    }
    // The rooms of version 1 have no monsters, and do not remember.
    way_out.monsters.clear();
    let old_save = Path::new(ASSETS).join("saves/version-1.scn.ron");
    play_on(&old_save, LAST_STEP_OF_VERSION_1, &way_out)
}

/// Fails unless the game in the save has the `expected` outcome at that step.
fn play_on(save: &Path, step: Tick, expected: &Outcome) -> Result {
    let name = save.file_name().unwrap_or_default().display();
    let outcome = play_to(&mut restore(save)?, step)?;
    if !outcome.matches(expected) {
        return Err(format!("{name} ends with {outcome:?}, and not with {expected:?}").into());
    }
    println!("restored {name}: the same result");
    Ok(())
}

/// How the restore ended.
#[derive(Resource)]
struct Ended(Result<(), String>);

fn restore(path: &Path) -> Result<Harness> {
    let mut game = Harness::new(dungeon::plugin);
    game.add_observer(|_: On<Restored>, mut commands: Commands| {
        commands.insert_resource(Ended(Ok(())));
    })
    .add_observer(|failed: On<RestoreFailed>, mut commands: Commands| {
        commands.insert_resource(Ended(Err(failed.error.to_string())));
    });
    game.step()
        .world_mut()
        .restore_game(SceneSource::file(path));
    game.step_until(Harness::WAIT_FRAMES, |world| {
        world.contains_resource::<Ended>()
    });
    game.world().resource::<Ended>().0.clone()?;
    Ok(game)
}

fn play_to(game: &mut Harness, step: Tick) -> Result<Outcome> {
    game.step_until(Harness::WAIT_FRAMES, |world| {
        *world.resource::<Tick>() == step
    });
    Outcome::of(game.world_mut())
}
