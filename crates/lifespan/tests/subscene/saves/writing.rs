//! Background saves, and what a write does to the disk.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, SaveError, prelude::*};
use serde::{Deserialize, Serialize, Serializer};

use super::support::*;
use crate::support::*;

#[derive(Resource, Default)]
struct Ended(Vec<Result<SaveFinished, String>>);

/// Holds up the encoding of a save for as long as a test has it locked.
#[derive(Component, Clone, Default, Deserialize)]
#[serde(from = "()")]
struct Gate(Arc<Mutex<()>>);

impl From<()> for Gate {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl Serialize for Gate {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        drop(self.0.lock());
        to.serialize_unit()
    }
}

/// Keeps a save's task busy, for long enough that a missing wait would show.
#[derive(Component, Clone, Deserialize)]
struct Slow;

impl Serialize for Slow {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        std::thread::sleep(core::time::Duration::from_millis(100));
        to.serialize_unit()
    }
}

fn saving_game() -> (Harness, Entity) {
    let mut game = background_game();
    game.init_resource::<Ended>()
        .save_as::<Gate, Gate>(Gate::clone, |gate| gate)
        .save_as::<Slow, Slow>(Slow::clone, |slow| slow)
        .add_observer(|saved: On<SaveFinished>, mut ended: ResMut<Ended>| {
            ended.0.push(Ok(saved.event().clone()));
        })
        .add_observer(|failed: On<SaveFailed>, mut ended: ResMut<Ended>| {
            ended.0.push(Err(failed.error.to_string()));
        });
    let hero = game
        .world_mut()
        .spawn((member("hero"), Health { now: 0, most: 9 }))
        .id();
    game.step();
    (game, hero)
}

fn set_health(game: &mut Harness, hero: Entity, now: u32) {
    game.world_mut().get_mut::<Health>(hero).unwrap().now = now;
}

fn wait_for(game: &mut Harness, saves: usize) -> Vec<Result<SaveFinished, String>> {
    game.step_until(Harness::WAIT_FRAMES, |w| {
        w.resource::<Ended>().0.len() >= saves
    });
    core::mem::take(&mut game.step().world_mut().resource_mut::<Ended>().0)
}

fn health_in(save: impl Into<SceneSource>) -> u32 {
    let mut game = saving_game().0;
    game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    on::<Health>(&mut restore(game, save), "hero").unwrap().now
}

#[test]
fn frames_go_on_while_a_save_is_encoded_and_it_holds_the_moment_of_the_request() {
    let (mut game, hero) = saving_game();
    let gate = Gate::default();
    game.world_mut().entity_mut(hero).insert(gate.clone());
    game.world_mut()
        .resource_mut::<PauseGame>()
        .hold("menu", PauseMode::Full);
    let shut = gate.0.lock();
    game.world_mut()
        .commands()
        .save_in_background(SaveRequest::game());
    game.world_mut().flush();
    set_health(&mut game, hero, 5);
    assert!(game.step_frames(3).world().resource::<Ended>().0.is_empty());
    drop(shut);
    let [Ok(saved)] = &wait_for(&mut game, 1)[..] else {
        panic!("one save should have succeeded");
    };
    assert_eq!((&saved.path, health_in(saved.data.clone())), (&None, 0));
}

#[test]
fn saves_to_one_path_land_and_end_in_the_order_of_their_requests() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("auto.save");
    let (mut game, hero) = saving_game();
    game.world_mut().entity_mut(hero).insert(Slow);
    for now in 1..=3 {
        set_health(&mut game, hero, now);
        game.world_mut()
            .save_in_background(SaveRequest::game().to_file(&path));
        game.world_mut().entity_mut(hero).remove::<Slow>();
    }
    let ended = wait_for(&mut game, 3).into_iter();
    let healths: Vec<_> = ended.map(|saved| health_in(saved.unwrap().data)).collect();
    assert_eq!(
        (healths, health_in(SceneSource::file(&path))),
        (vec![1, 2, 3], 3)
    );
}

#[test]
fn a_background_save_does_not_replace_a_later_direct_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("auto.save");
    let (mut game, hero) = saving_game();
    let gate = Gate::default();
    game.world_mut().entity_mut(hero).insert(gate.clone());
    let shut = gate.0.lock();
    game.world_mut()
        .save_in_background(SaveRequest::game().to_file(&path));
    game.world_mut().entity_mut(hero).remove::<Gate>();
    set_health(&mut game, hero, 5);
    let spelled_otherwise = folder.path().join("./auto.save");
    game.world()
        .save_game()
        .unwrap()
        .write(spelled_otherwise)
        .unwrap();
    drop(shut);
    wait_for(&mut game, 1);
    assert_eq!(health_in(SceneSource::file(&path)), 5);
}

#[test]
fn shutdown_the_end_of_the_world_and_a_restore_wait_for_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let start = |name: &str| {
        let (mut game, hero) = saving_game();
        let path = folder.path().join(name);
        game.world_mut().entity_mut(hero).insert(Slow);
        game.world_mut()
            .save_in_background(SaveRequest::game().to_file(&path));
        (game, hero, path)
    };
    let (mut game, _, path) = start("shutdown");
    game.world_mut().shut_down();
    assert!(path.exists() && game.world().resource::<Ended>().0.len() == 1);

    let (game, _, path) = start("drop");
    drop(game);
    assert!(path.exists());

    let (mut game, hero, path) = start("quick");
    game.world_mut().restore_game(SceneSource::file(path));
    game.step_until(Harness::WAIT_FRAMES, |world| {
        world.get_entity(hero).is_err() || !world.resource::<Errors>().0.is_empty()
    });
    assert_eq!(game.world().resource::<Errors>().0, []);
}

#[test]
fn a_background_save_that_fails_says_why_and_leaves_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("auto.save");
    fs::write(&path, "earlier").unwrap();
    let (mut game, hero) = saving_game();
    let world = game.world_mut();
    world.save_in_background(SaveRequest::subscene(hero).to_file(&path));
    world.save_in_background(SaveRequest::game().to_file(folder.path()));
    world.spawn(SubScene::new(of(&[])));
    world.save_in_background(SaveRequest::game().to_file(&path));
    let ended = wait_for(&mut game, 3);
    for (ended, words) in ended
        .iter()
        .zip(["not a subscene", "not a file", "add_scene_source"])
    {
        assert!(ended.as_ref().unwrap_err().contains(words), "{ended:?}");
    }
    assert_eq!(fs::read_to_string(path).unwrap(), "earlier");
}

#[cfg(unix)]
#[test]
fn a_write_goes_through_links_and_refuses_what_is_no_writable_file() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let save = save(&game(), SaveFormat::Compact);

    symlink("second", at("link")).unwrap();
    symlink("cloud/slot", at("second")).unwrap();
    save.write(at("link")).unwrap();
    assert!(at("link").is_symlink() && at("second").is_symlink());
    assert_eq!(fs::read(at("cloud/slot")).unwrap(), save.bytes());

    let mode = |name| fs::metadata(at(name)).unwrap().permissions().mode();
    fs::write(at("locked"), "old").unwrap();
    assert_eq!(mode("cloud/slot"), mode("locked"), "as any new file");
    fs::set_permissions(at("locked"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("loop", at("loop")).unwrap();
    let made = std::process::Command::new("mkfifo")
        .arg(at("pipe"))
        .status();
    assert!(made.unwrap().success());
    for (name, words) in [("locked", "read-only"), ("pipe", "pipe"), ("loop", "loop")] {
        let Err(SaveError::Io { source, .. }) = save.write(at(name)) else {
            panic!("{name} was written");
        };
        assert!(source.to_string().contains(words), "{source}");
    }
    assert_eq!(fs::read_to_string(at("locked")).unwrap(), "old");
    assert!(at("pipe").metadata().unwrap().file_type().is_fifo());
}

#[cfg(unix)]
#[test]
fn a_write_keeps_the_permissions_of_the_file_that_it_replaces() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot");
    let save = save(&game(), SaveFormat::Compact);
    fs::write(&path, "old").unwrap();
    // No umask gives a new file both.
    for mode in [0o600, 0o664] {
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        save.write(&path).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert_eq!(fs::read(path).unwrap(), save.bytes());
}

#[test]
fn a_write_clears_the_partial_files_that_nobody_is_writing() {
    let folder = tempfile::tempdir().unwrap();
    let names = [".save-41-0.partial", ".save-busy.partial", "notes.partial"];
    let paths = names.map(|name| folder.path().join(name));
    let files = paths.each_ref().map(|path| fs::File::create(path).unwrap());
    files[1].lock().unwrap();
    save(&game(), SaveFormat::Text)
        .write(folder.path().join("slot"))
        .unwrap();
    assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
}
