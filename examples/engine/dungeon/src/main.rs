//! Plays the dungeon to its end. Then it opens each autosave, and a save of version 1, in a new
//! app, and plays on to the same end.

use std::{path::Path, process::ExitCode};

use bevy::{log::LogPlugin, prelude::*};
use bevy_lifespan::{Harness, prelude::*};
use dungeon::{ASSETS, Autosaves, Outcome, Tick};

const LAST_STEP: Tick = Tick(680);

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
    let first = play_to_the_end(&mut game)?;
    println!("played through: {first}");

    game.step_until(Harness::WAIT_FRAMES, |world| {
        world.resource::<Autosaves>().is_idle()
    });
    let autosaves = game.world().resource::<Autosaves>().ended.iter().cloned();
    let old_save = Path::new(ASSETS).join("saves/version-1.scn.ron");
    for path in autosaves.chain([Ok(old_save)]) {
        let path = path?;
        let name = path.file_name().unwrap_or_default().display();
        let outcome = play_to_the_end(&mut restore(&path)?)?;
        if !outcome.matches(&first) {
            return Err(format!("{name} ends with {outcome:?}, and not with {first:?}").into());
        }
        println!("restored {name}: the same result");
    }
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

fn play_to_the_end(game: &mut Harness) -> Result<Outcome> {
    game.step_until(Harness::WAIT_FRAMES, |world| {
        *world.resource::<Tick>() == LAST_STEP
    });
    Outcome::of(game.world_mut())
}
