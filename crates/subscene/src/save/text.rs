//! Writes a snapshot as `.scn.ron` text, in the layout of Bevy's own serializer.

use core::fmt;

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use bevy_world_serialization::serde::{
    ENTITY_FIELD_COMPONENTS, ENTITY_STRUCT, WORLD_ENTITIES, WORLD_RESOURCES, WORLD_STRUCT,
};
use serde::{
    Serialize, Serializer,
    ser::{SerializeMap, SerializeStruct},
};

use super::{
    error::SaveError,
    request::SaveFormat,
    snapshot::Snapshot,
    value::{ValueWriter, Written},
};
use crate::{
    file::{FileEntity, check_nesting, ron_options},
    format::SaveHeader,
};

pub(super) fn encode(snapshot: &Snapshot) -> Result<String, SaveError> {
    let registry = snapshot.registry.read();
    let writer = ValueWriter::new(&registry, SaveFormat::Text);
    let settings = &snapshot.settings;
    let mut output = Output {
        text: String::new(),
        limit: settings.max_bytes,
    };
    let style = ron::ser::PrettyConfig::default()
        .indentor("  ")
        .new_line("\n");
    let whole = Part(&writer, snapshot, PartKind::World);
    let written = ron_options(settings.max_nesting).to_writer_pretty(&mut output, &whole, style);
    if output.is_full() {
        let limit = output.limit;
        return Err(SaveError::TooLarge { limit });
    }
    written.map_err(|error| writer.error(error))?;
    // No save is written that would be refused.
    check_nesting(&output.text, settings.max_nesting)
        .map_err(|error| SaveError::unwritable(error.cause))?;
    Ok(output.text + "\n")
}

/// Stops at the size limit, so that a save far past it fails early.
struct Output {
    text: String,
    limit: u64,
}

impl Output {
    fn is_full(&self) -> bool {
        self.text.len() as u64 >= self.limit
    }
}

impl fmt::Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // `ron` does not escape it in a char, and reading would take it for a line end.
        self.text.push_str(if text == "\r" { "\\r" } else { text });
        if self.is_full() {
            return Err(fmt::Error);
        }
        Ok(())
    }
}

/// [`SaveHeader`] with only the fields of its version.
#[derive(Serialize)]
#[serde(rename = "SaveHeader")]
struct Header<'a> {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "bare")]
    game_version: Option<u32>,
    subscene: Option<Entity>,
    absent_resources: &'a [String],
}

fn bare<S: Serializer>(number: &Option<u32>, to: S) -> Result<S::Ok, S::Error> {
    number.unwrap_or_default().serialize(to)
}

struct Part<'a>(&'a ValueWriter<'a>, &'a Snapshot, PartKind<'a>);

#[derive(Clone, Copy)]
enum PartKind<'a> {
    World,
    Entities,
    Entity(&'a FileEntity),
    /// The components of an entity, or the resources.
    Values(Option<&'a FileEntity>),
}

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let &Self(writer, snapshot, kind) = self;
        let part = |kind| Part(writer, snapshot, kind);
        match kind {
            PartKind::World => {
                let mut world = to.serialize_struct(WORLD_STRUCT, 2)?;
                world.serialize_field(WORLD_RESOURCES, &part(PartKind::Values(None)))?;
                world.serialize_field(WORLD_ENTITIES, &part(PartKind::Entities))?;
                world.end()
            }
            PartKind::Entities => {
                let entities = snapshot.entities.iter();
                to.collect_map(entities.map(|one| (one.key, part(PartKind::Entity(one)))))
            }
            PartKind::Entity(entity) => {
                let components = part(PartKind::Values(Some(entity)));
                let mut entity = to.serialize_struct(ENTITY_STRUCT, 1)?;
                entity.serialize_field(ENTITY_FIELD_COMPONENTS, &components)?;
                entity.end()
            }
            PartKind::Values(holder) => {
                let values = holder.map_or(&snapshot.resources, |entity| &entity.values);
                let mut map = to.serialize_map(holder.map(|_| values.len()))?;
                if holder.is_none() {
                    let header = &snapshot.header;
                    let header = Header {
                        version: header.version,
                        game_version: (header.version > 1).then_some(header.game_version),
                        subscene: header.subscene,
                        absent_resources: &header.absent_resources,
                    };
                    map.serialize_entry(SaveHeader::type_path(), &header)?;
                }
                for value in values {
                    let written = Written {
                        writer,
                        holder,
                        value,
                    };
                    map.serialize_entry(&value.facts.name_in_file(), &written)?;
                }
                map.end()
            }
        }
    }
}
