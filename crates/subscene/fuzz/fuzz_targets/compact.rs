//! Edits a compact save, and restores it. A refused save must leave the game as it was.
//!
//! The checksum would refuse nearly every edit, so most runs edit the unpacked blocks, and then
//! pack and seal them as the library does.

#![no_main]

use std::{cell::RefCell, sync::LazyLock};

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use fuzz::{assert_saves_and_ends, new_game, population, spawn_rare_values};

const HEADER: usize = 24;

/// The header and the unpacked blocks of a save with one of everything.
static SAMPLE: LazyLock<(Vec<u8>, Vec<Vec<u8>>)> = LazyLock::new(|| {
    let text = include_str!("../../../lifespan/tests/subscene/format_1/game.scn.ron");
    let mut game = new_game();
    game.world_mut().restore_game(SceneSource::text(text));
    spawn_rare_values(game.step().world_mut());
    let save = game.world().save_with(SaveRequest::game()).unwrap();
    let (header, mut rest) = save.bytes().split_at(HEADER);
    let mut blocks = Vec::new();
    while rest.len() > 4 {
        let mut length = || u32::from_le_bytes(rest.split_off(..4).unwrap().try_into().unwrap());
        let (unpacked, packed) = (length() as usize, length() as usize);
        let packed = rest.split_off(..packed).unwrap();
        blocks.push(lz4_flex::block::decompress(packed, unpacked).unwrap());
    }
    (header.to_vec(), blocks)
});

/// Each edit is a place of two bytes, a byte with two lengths, and the bytes to put there.
fn edit(parts: &mut [Vec<u8>], mut edits: &[u8]) {
    while let [low, high, lengths, rest @ ..] = edits {
        let (new, rest) = rest.split_at(usize::from(lengths & 15).min(rest.len()));
        edits = rest;
        let total: usize = parts.iter().map(Vec::len).sum();
        let mut at = usize::from(u16::from_le_bytes([*low, *high])) % total.max(1);
        for part in &mut *parts {
            if at <= part.len() {
                let end = (at + usize::from(lengths >> 4)).min(part.len());
                part.splice(at..end, new.iter().copied());
                break;
            }
            at -= part.len();
        }
    }
}

/// The lowest two bits of `mode` say at which stage the edits are made.
fn edited_save(mode: u8, edits: &[u8]) -> Vec<u8> {
    let (mut bytes, mut blocks) = SAMPLE.clone();
    // The game's version, so that migrations run too.
    bytes[20] = mode >> 3 & 1;
    let stage = mode & 3;
    if stage < 2 {
        edit(&mut blocks, edits);
    }
    for block in blocks {
        let packed = lz4_flex::block::compress(&block);
        bytes.extend(
            [block.len(), packed.len()]
                .map(|len| (len as u32).to_le_bytes())
                .concat(),
        );
        bytes.extend(packed);
    }
    let len = bytes.len() as u64 + 4;
    bytes[8..16].copy_from_slice(&len.to_le_bytes());
    if stage == 2 {
        edit(core::slice::from_mut(&mut bytes), edits);
    }
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    if stage == 3 {
        edit(core::slice::from_mut(&mut bytes), edits);
    }
    bytes
}

#[derive(Resource)]
struct WasRestored;

thread_local! {
    static GAME: RefCell<Option<Harness>> = const { RefCell::new(None) };
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [mode, edits @ ..] = input else { return };
    // Paths would reach out of the corpus.
    if edits.windows(4).any(|word| word == b"File") {
        return;
    }
    let mut game = GAME.take().unwrap_or_else(|| {
        let mut game = new_game();
        game.add_observer(|_: On<Restored>, mut commands: Commands| {
            commands.insert_resource(WasRestored);
        });
        game.world_mut().spawn(Lifecycle::default());
        game.step();
        game
    });
    let before = population(&mut game);
    let world = game.world_mut();
    world.resource_mut::<SubSceneSettings>().lenient_restore = mode & 4 != 0;
    world.restore_game(SceneSource::bytes(edited_save(*mode, edits)));
    if game.step().world().contains_resource::<WasRestored>() {
        assert_saves_and_ends(game);
    } else {
        assert_eq!(population(&mut game), before);
        GAME.set(Some(game));
    }
});
