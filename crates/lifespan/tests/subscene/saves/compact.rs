//! The compact form, whole and damaged.

use bevy_ecs::prelude::*;
use bevy_lifespan::{LoadErrorKind, SaveError, prelude::*};
use bevy_reflect::Reflect;

use super::{assert_is_the_played_game, new_process, played, restored_from, support::*};
use crate::support::*;

#[test]
fn a_game_comes_back_from_bytes_and_from_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot.save");
    let request = SaveRequest::game().to_file(&path);
    let save = played().world().save_with(request).unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), save.bytes());
    assert_is_the_played_game(restored_from(SceneSource::bytes(save.bytes())));
    assert_is_the_played_game(restored_from(SceneSource::file(path)));
}

#[test]
fn a_subscene_comes_back_by_itself_and_no_save_opens_as_a_scene() {
    let mut game = new_process();
    let keep = game.subscene("keep", SceneSource::named("keep"));
    game.load(keep).unwrap();
    let picture = game.step().picture();
    let save = game.world().save_with(SaveRequest::subscene(keep)).unwrap();
    game.unload(keep)
        .world_mut()
        .restore_subscene(keep, save.clone());
    assert_eq!(game.step().picture(), picture);

    assert_eq!(
        refusal(&mut game, save.clone()).kind,
        LoadErrorKind::WrongFormat
    );
    let scene = game.subscene("scene", SceneSource::from(save));
    assert!(game.load(scene).unwrap_err().cause.contains("restore_game"));
}

#[test]
fn a_save_that_is_cut_off_or_has_a_flipped_bit_anywhere_is_refused() {
    let mut game = game();
    game.world_mut().spawn((Name::new("hero"), Persistent));
    let whole = save(&game, SaveFormat::Compact).bytes().to_vec();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        let error = refusal(&mut game, SceneSource::bytes(flipped));
        assert!(error.cause.contains("checksum"), "{at}: {error}");
        let error = refusal(&mut game, SceneSource::bytes(&whole[..at]));
        assert!(at == 0 || error.cause.contains("cut off"), "{at}: {error}");
    }
}

#[test]
fn a_damaged_save_of_full_length_is_not_called_cut_off() {
    let mut game = game();
    let mut bytes = save(&game, SaveFormat::Compact).bytes().to_vec();
    *bytes.last_mut().unwrap() ^= 1;
    let error = refusal(&mut game, SceneSource::bytes(bytes));
    assert!(error.cause.contains("checksum does not match"), "{error}");
}

#[test]
fn the_size_limit_counts_the_unpacked_bytes() {
    let mut game = game();
    game.world_mut().spawn(member("a".repeat(100_000)));
    let save = save(&game, SaveFormat::Compact);
    assert!(save.bytes().len() < 2000);
    game.world_mut()
        .resource_mut::<SubSceneSettings>()
        .max_bytes = 50_000;
    let error = refusal(&mut game, save);
    assert_eq!(error.kind, LoadErrorKind::PastLimit, "{error}");
    let error = game.world().save_with(SaveRequest::game()).unwrap_err();
    assert!(matches!(error, SaveError::TooLarge { .. }), "{error}");
}

#[test]
fn a_later_format_is_refused_by_its_number() {
    let mut game = game();
    let mut bytes = save(&game, SaveFormat::Compact).bytes().to_vec();
    bytes[16] = 3;
    let (content, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(content).to_le_bytes();
    let error = refusal(&mut game, SceneSource::bytes(bytes));
    assert!(error.cause.contains("format version 3"), "{error}");
}

#[test]
fn a_value_is_saved_only_if_it_nests_no_deeper_than_a_restore_reads() {
    #[derive(Component, Reflect)]
    #[reflect(Component, no_field_bounds)]
    struct Tree(Vec<Tree>);

    let mut outcomes = Vec::new();
    for depth in 15..22 {
        let mut game = game_with(|app| _ = app.register_type::<Tree>());
        game.world_mut()
            .resource_mut::<SubSceneSettings>()
            .max_nesting = 20;
        let tree = (0..depth).fold(Tree(Vec::new()), |inner, _| Tree(vec![inner]));
        game.world_mut().spawn((member("tree"), tree));
        let save = game.world().save_with(SaveRequest::game());
        outcomes.push(save.map(|save| restore(game, save)).is_ok());
    }
    assert_eq!(outcomes, [true, true, true, false, false, false, false]);
}

#[test]
fn references_reach_across_blocks() {
    let mut game = game();
    let mut last = game.world_mut().spawn(member("0")).id();
    for number in 1..2500 {
        last = (game
            .world_mut()
            .spawn((member(number.to_string()), Target(last))))
        .id();
    }
    let mut game = restore(self::game(), save(&game, SaveFormat::Compact));
    let last = game.named("2499");
    let chain = core::iter::successors(Some(last), |&e| Some(game.world().get::<Target>(e)?.0));
    assert_eq!(chain.take(9999).count(), 2500);
}

#[test]
fn neighbors_keep_their_own_flags() {
    components! { struct Lit(bool); }
    let register = |app: &mut bevy_app::App| _ = app.register_type::<Lit>();
    let mut game = game_with(register);
    let states = [Some(true), Some(true), Some(false), None, Some(true)];
    for (name, lit) in states.iter().enumerate() {
        let mut lamp = game.world_mut().spawn(member(name.to_string()));
        if let Some(lit) = *lit {
            lamp.insert(Lit(lit));
        }
    }
    let mut game = restore(game_with(register), save(&game, SaveFormat::Compact));
    let found = ["0", "1", "2", "3", "4"].map(|name| on::<Lit>(&mut game, name).map(|lit| lit.0));
    assert_eq!(found, states);
}
