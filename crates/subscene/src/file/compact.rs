//! Reads the blocks of the compact form.
//!
//! Each block is one MessagePack value: first the [`Preamble`], then the resources, and then maps
//! from entities to their components. Structs name their fields, and a type is its number.

use core::marker::PhantomData;

use bevy_ecs::prelude::*;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeSeed, IgnoredAny},
};

use super::{
    container::{self, damaged},
    context::{ReadContext, ReadMode, with_stack_for},
    document::Document,
    parse::{Parser, Part, PartKind},
    version::FORMAT_VERSION,
};
use crate::{
    error::{LoadError, LoadErrorKind},
    format::SaveHeader,
};

/// A later format may add fields, which this one passes over.
#[derive(Serialize, Deserialize)]
pub(crate) struct Preamble {
    pub subscene: Option<Entity>,
    pub absent_resources: Vec<String>,
    /// The names of the types, by their numbers.
    pub types: Vec<String>,
}

/// Refuses a block that nests past `limit`, or that claims more values than it has.
pub(crate) fn check_block(block: &[u8], limit: usize) -> Result<(), LoadError> {
    let mut from = rmp_serde::Deserializer::from_read_ref(block);
    from.set_max_depth(limit.min(MAX_DEPTH) + 1);
    match IgnoredAny::deserialize(&mut from) {
        Ok(_) => Ok(()),
        Err(rmp_serde::decode::Error::DepthLimitExceeded) => {
            let cause = format!(
                "values nest deeper than the limit of {limit} (`SubSceneSettings::max_nesting`)"
            );
            Err(LoadError::new(LoadErrorKind::PastLimit, cause))
        }
        Err(error) => Err(damaged(error)),
    }
}

/// What `rmp_serde` reads by default.
const MAX_DEPTH: usize = 1023;

pub(super) fn parse(context: &ReadContext, bytes: &[u8]) -> Result<Document, LoadError> {
    let settings = &context.settings;
    let (game_version, blocks) =
        container::open(bytes, context.rules.game_version, settings.max_bytes)?;
    let [preamble, resources, entities @ ..] = &blocks[..] else {
        return Err(damaged("blocks are missing"));
    };
    let mode = ReadMode {
        game_version: Some(game_version),
        is_compact: true,
    };
    let read_all = |mut parser: Parser| {
        let mut buffer = Vec::new();
        preamble.unpack(&mut buffer)?;
        check_block(&buffer, settings.max_nesting)?;
        let preamble: Preamble = read(&buffer, PhantomData).map_err(damaged)?;
        for name in preamble.types {
            parser.list(name);
        }
        let entities = entities.iter().map(|block| (block, PartKind::Entities));
        for (block, kind) in [(resources, PartKind::Values(None))]
            .into_iter()
            .chain(entities)
        {
            block.unpack(&mut buffer)?;
            check_block(&buffer, settings.max_nesting)?;
            read(&buffer, Part(&mut parser, kind))
                .map_err(|error| parser.error(&error.to_string()).1)?;
        }
        parser.document.header = Some(SaveHeader {
            version: FORMAT_VERSION,
            game_version,
            subscene: preamble.subscene,
            absent_resources: preamble.absent_resources,
        });
        Ok(parser.finish())
    };
    with_stack_for(settings.max_nesting.min(MAX_DEPTH), || {
        Parser::with(context, mode, read_all)
    })
}

fn read<'de, S: DeserializeSeed<'de>>(
    block: &'de [u8],
    seed: S,
) -> Result<S::Value, rmp_serde::decode::Error> {
    seed.deserialize(&mut rmp_serde::Deserializer::from_read_ref(block))
}
