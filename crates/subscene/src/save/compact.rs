//! Writes a snapshot in the compact form.

use core::any::TypeId;

use bevy_platform::{collections::HashMap, hash::NoOpHash};
use serde::{Serialize, Serializer};

use super::{
    error::SaveError,
    request::SaveFormat,
    snapshot::Snapshot,
    value::{ValueWriter, Written},
};
use crate::{
    file::{Block, FileEntity, Preamble, Value, check_block, seal},
    settings::SubSceneSettings,
};

/// Few enough that a block stays in the cache, and that no large buffer is ever needed.
const ENTITIES_A_BLOCK: usize = 1024;

/// For each type, the numbers of its own form and of its stored one. An old memory may hold both.
type TypeNumbers = HashMap<TypeId, [usize; 2], NoOpHash>;

/// Takes the entities out of `snapshot`, so that their memory is free by the time it is needed.
pub(super) fn encode(snapshot: &mut Snapshot) -> Result<Vec<u8>, SaveError> {
    let registry = snapshot.registry.read();
    let writer = &ValueWriter::new(&registry, SaveFormat::Compact);
    let mut numbers = TypeNumbers::default();
    for (number, facts) in snapshot.types.iter().enumerate() {
        numbers.entry(facts.id).or_default()[usize::from(facts.is_stored())] = number;
    }
    let numbers = &numbers;
    let mut packer = Packer {
        writer,
        settings: &snapshot.settings,
        buffer: Vec::new(),
        blocks: Vec::new(),
        unpacked: 0,
    };
    let names = snapshot.types.iter().map(|facts| facts.name_in_file());
    packer.add(&Preamble {
        subscene: snapshot.header.subscene,
        absent_resources: snapshot.header.absent_resources.clone(),
        types: names.map(String::from).collect(),
    })?;
    packer.add(&Values {
        writer,
        numbers,
        holder: None,
        values: &snapshot.resources,
    })?;
    for entities in snapshot.entities.chunks_mut(ENTITIES_A_BLOCK) {
        let entries = entities.iter().map(|one| {
            let (holder, values) = (Some(one), &one.values[..]);
            (
                one.key,
                Values {
                    writer,
                    numbers,
                    holder,
                    values,
                },
            )
        });
        packer.add(&Entries(entries))?;
        entities.iter_mut().for_each(|one| one.values = Vec::new());
    }
    let bytes = seal(snapshot.header.game_version, &packer.blocks);
    packer.check_size(bytes.len() as u64)?;
    Ok(bytes)
}

struct Packer<'a> {
    writer: &'a ValueWriter<'a>,
    settings: &'a SubSceneSettings,
    buffer: Vec<u8>,
    blocks: Vec<Block<Vec<u8>>>,
    unpacked: u64,
}

impl Packer<'_> {
    fn add(&mut self, content: &impl Serialize) -> Result<(), SaveError> {
        self.buffer.clear();
        let mut to = rmp_serde::Serializer::new(&mut self.buffer).with_struct_map();
        (content.serialize(&mut to)).map_err(|error| self.writer.error(error))?;
        // No save is written that would be refused.
        self.unpacked += self.buffer.len() as u64;
        self.check_size(self.unpacked)?;
        check_block(&self.buffer, self.settings.max_nesting)
            .map_err(|error| SaveError::unwritable(error.cause))?;
        let block = Block::pack(&self.buffer);
        (self.blocks).push(block.ok_or_else(|| SaveError::unwritable("it is larger than 2 GiB"))?);
        Ok(())
    }

    fn check_size(&self, bytes: u64) -> Result<(), SaveError> {
        match self.settings.max_bytes {
            limit if bytes > limit => Err(SaveError::TooLarge { limit }),
            _ => Ok(()),
        }
    }
}

struct Entries<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Entries<I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.clone())
    }
}

/// The components of an entity, or the resources.
struct Values<'a> {
    writer: &'a ValueWriter<'a>,
    numbers: &'a TypeNumbers,
    holder: Option<&'a FileEntity>,
    values: &'a [Value],
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.values.iter().map(|value| {
            let written = Written {
                writer: self.writer,
                holder: self.holder,
                value,
            };
            let forms = self.numbers[&value.facts.id];
            (forms[usize::from(value.facts.is_stored())], written)
        }))
    }
}
