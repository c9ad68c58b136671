//! From text to a document. Values are read by Bevy's reflection; the frame around them is read
//! here, so that each fault gets its cause and line.

use core::fmt;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, TypeRegistration, TypeRegistry, serde::TypedReflectDeserializer};
use bevy_world_serialization::serde::{
    ENTITY_FIELD_COMPONENTS, ENTITY_STRUCT, WORLD_ENTITIES, WORLD_RESOURCES, WORLD_STRUCT,
};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, MapAccess, Visitor},
};

use super::{
    Document, Reader, Value,
    document::{FileEntity, Spot, TypeFacts},
    facts::Facts,
    outline,
    value::ValueReader,
};
use crate::{
    error::{LoadError, LoadErrorKind},
    membership::SceneSection,
};

/// An error may name a better place than the one where parsing stopped.
type Outcome = Result<Document, (Option<Spot>, LoadError)>;

impl Reader {
    pub(super) fn parse(&self, text: &str) -> Result<Document, LoadError> {
        outline::check_written_version(text)?;
        let document = self
            .run_checked(text, None)
            .map_err(|(spot, error)| match spot {
                Some(spot) => self.locate(text, spot, error),
                None => error,
            })?;
        if let Some(header) = &document.header {
            outline::check_version(header.version.into())?;
        }
        Ok(document)
    }

    pub(super) fn locate(&self, text: &str, spot: Spot, error: LoadError) -> LoadError {
        let line = self.line_of(text, spot);
        LoadError { line, ..error }
    }

    /// Parses up to `spot` again, since `ron` tells its position only with an error.
    pub(super) fn line_of(&self, text: &str, spot: Spot) -> Option<usize> {
        self.run_checked(text, Some(spot)).err()?.1.line
    }

    fn run_checked(&self, text: &str, stop_at: Option<Spot>) -> Outcome {
        let nesting =
            outline::check_nesting(text, self.settings.max_nesting).map_err(|e| (None, e))?;
        with_stack_for(nesting.deepest, || self.run(text, stop_at)).map_err(|(spot, mut error)| {
            if !nesting.is_closed && error.kind == LoadErrorKind::Malformed {
                error.cause += ". The file is cut off, or a bracket or quote is never closed";
            }
            (spot, error)
        })
    }

    fn run(&self, text: &str, stop_at: Option<Spot>) -> Outcome {
        let registry = self.registry.read();
        let mut parser = Parser {
            registry: &registry,
            reader: ValueReader::new(self.server.as_ref()),
            facts: Facts::new(&registry),
            document: Document::default(),
            stop_at,
            fault: None,
            broken_value: None,
        };
        let options = super::ron_options(&self.settings);
        let Err(error) = options.from_str_seed(text, Part(&mut parser, PartKind::World)) else {
            return Ok(parser.document);
        };
        let (kind, spot) = parser.fault.unwrap_or((LoadErrorKind::Malformed, None));
        let line = Some(error.span.end.line);
        let (kind, cause) = match error.code {
            ron::Error::TrailingCharacters => (kind, "there is text after the scene's end".into()),
            code => {
                let cause = code.to_string();
                (kind_of_ron_error(&cause).unwrap_or(kind), cause)
            }
        };
        // Bevy appends its stack of types, once for each level, in some builds.
        let mut cause = cause
            .split(" (stack: ")
            .next()
            .unwrap_or_default()
            .to_owned();
        if let Some(path) = parser.broken_value.filter(|path| !cause.contains(path)) {
            cause += &format!(", in `{path}`");
        }
        Err((
            spot,
            LoadError {
                line,
                ..LoadError::new(kind, cause)
            },
        ))
    }
}

/// By its text, because Bevy turns an error inside a value into a plain message.
fn kind_of_ron_error(cause: &str) -> Option<LoadErrorKind> {
    if cause.starts_with("Exceeded recursion limit") {
        return Some(LoadErrorKind::PastLimit);
    }
    (cause.starts_with("Unexpected missing field")).then_some(LoadErrorKind::MissingField)
}

/// Reflection recurses, and in a debug build a task pool's stack holds only some 100 levels.
fn with_stack_for<T: Send>(depth: usize, work: impl Fn() -> T + Sync) -> T {
    const SAFE_ANYWHERE: usize = 16;
    const BYTES_A_LEVEL: usize = 256 << 10;
    if depth <= SAFE_ANYWHERE {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(depth.saturating_mul(BYTES_A_LEVEL));
        match thread.spawn_scoped(scope, &work) {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            // The platform has no threads.
            Err(_) => work(),
        }
    })
}

struct Parser<'a> {
    registry: &'a TypeRegistry,
    reader: ValueReader<'a>,
    facts: Facts,
    document: Document,
    stop_at: Option<Spot>,
    /// The type whose value could not be read.
    broken_value: Option<&'static str>,
    /// The kind of the error on its way out, and a better place for it than where we stand.
    fault: Option<(LoadErrorKind, Option<Spot>)>,
}

#[derive(Clone, Copy)]
enum PartKind {
    World,
    Entities,
    Entity(Entity),
    /// The components of an entity, or the resources.
    Values(Option<Entity>),
}

struct Part<'p, 'a>(&'p mut Parser<'a>, PartKind);

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum WorldField {
    Resources,
    Entities,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum EntityField {
    Components,
}

impl<'de> DeserializeSeed<'de> for Part<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self.1 {
            PartKind::World => {
                from.deserialize_struct(WORLD_STRUCT, &[WORLD_RESOURCES, WORLD_ENTITIES], self)
            }
            PartKind::Entity(_) => {
                from.deserialize_struct(ENTITY_STRUCT, &[ENTITY_FIELD_COMPONENTS], self)
            }
            PartKind::Entities | PartKind::Values(_) => from.deserialize_map(self),
        }
    }
}

impl<'de> Visitor<'de> for Part<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.1 {
            PartKind::World => "a scene: `(resources: {…}, entities: {…})`",
            PartKind::Entities => "a map of entities",
            PartKind::Entity(_) => "an entity: `(components: {…})`",
            PartKind::Values(_) => "a map from type paths to values",
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(parser, kind) = self;
        match kind {
            PartKind::World => {
                parser.fields(
                    map,
                    [WORLD_RESOURCES, WORLD_ENTITIES],
                    |field| match field {
                        WorldField::Resources => (0, PartKind::Values(None)),
                        WorldField::Entities => (1, PartKind::Entities),
                    },
                )
            }
            PartKind::Entity(key) => {
                parser.fields(map, [ENTITY_FIELD_COMPONENTS], |EntityField::Components| {
                    (0, PartKind::Values(Some(key)))
                })
            }
            PartKind::Entities => {
                while let Some(bits) = map.next_key()? {
                    let key = parser.add_entity(bits)?;
                    map.next_value_seed(Part(parser, PartKind::Entity(key)))?;
                }
                Ok(())
            }
            PartKind::Values(entity) => parser.values(map, entity),
        }
    }
}

impl<'a> Parser<'a> {
    fn fail<E: de::Error>(&mut self, kind: LoadErrorKind, cause: impl fmt::Display) -> E {
        self.fault = Some((kind, None));
        E::custom(cause)
    }

    /// Reads a struct that must have each of `names` once.
    fn fields<'de, A: MapAccess<'de>, F: Deserialize<'de>, const N: usize>(
        &mut self,
        mut map: A,
        names: [&'static str; N],
        part_of: impl Fn(F) -> (usize, PartKind),
    ) -> Result<(), A::Error> {
        let mut seen = [false; N];
        while let Some((index, kind)) = map.next_key()?.map(&part_of) {
            if core::mem::replace(&mut seen[index], true) {
                return Err(de::Error::duplicate_field(names[index]));
            }
            map.next_value_seed(Part(self, kind))?;
        }
        let missing = seen.iter().position(|&seen| !seen);
        missing.map_or(Ok(()), |index| Err(de::Error::missing_field(names[index])))
    }

    fn add_entity<E: de::Error>(&mut self, bits: u64) -> Result<Entity, E> {
        let Some(key) = Entity::try_from_bits(bits) else {
            let cause = format_args!(
                "the entity key {bits} is not valid; it looks like one from an older Bevy. Give \
                 the entity, and each reference to it, another number, such as 4294967295"
            );
            return Err(self.fail(LoadErrorKind::Malformed, cause));
        };
        let position = self.document.entities.len();
        if self.document.positions.insert(key, position).is_some() {
            let cause = format_args!("duplicate entity: the key {bits} is used twice");
            return Err(self.fail(LoadErrorKind::DuplicateEntity, cause));
        }
        self.document.entities.push(FileEntity {
            key,
            section: 0,
            values: Vec::new(),
        });
        Ok(key)
    }

    fn values<'de, A: MapAccess<'de>>(
        &mut self,
        mut map: A,
        entity: Option<Entity>,
    ) -> Result<(), A::Error> {
        let mut values: Vec<Value> = Vec::new();
        while let Some(path) = map.next_key::<String>()? {
            let (registration, facts) = self.look_up(&path, entity.is_none())?;
            let spot = Spot {
                entity,
                ty: facts.id,
            };
            if self.stop_at == Some(spot) {
                return Err(self.fail(LoadErrorKind::Malformed, "stopped here"));
            }
            if values.iter().any(|value| value.facts.id == facts.id) {
                return Err(self.fail(
                    LoadErrorKind::Malformed,
                    format_args!("`{path}` is listed twice"),
                ));
            }
            let seed = TypedReflectDeserializer::with_processor(
                registration,
                self.registry,
                &mut self.reader,
            );
            let data = map
                .next_value_seed(seed)
                .and_then(|written| self.reader.finish(written, registration));
            // The line that names the type is a better place than the one that closes its value.
            self.fault = self.reader.fault.map(|kind| (kind, Some(spot)));
            let data = data.inspect_err(|_| self.broken_value = Some(facts.path))?;
            values.push(Value { data, facts });
        }

        if let Some(entity) = self
            .document
            .entities
            .last_mut()
            .filter(|_| entity.is_some())
        {
            entity.section = take::<SceneSection>(&mut values).map_or(0, |section| section.0);
            entity.values = values;
        } else {
            self.document.header = take(&mut values);
            self.document.resources = values;
        }
        Ok(())
    }

    fn look_up<E: de::Error>(
        &mut self,
        path: &str,
        is_resource: bool,
    ) -> Result<(&'a TypeRegistration, Arc<TypeFacts>), E> {
        let registry = self.registry;
        let found =
            (registry.get_with_type_path(path)).or_else(|| registry.get_with_short_type_path(path));
        let what = if is_resource { "Resource" } else { "Component" };
        let cause = match found {
            None if matches!(path, "Lifecycle" | "bevy_lifespan::Lifecycle") => {
                "`Lifecycle` is a bundle, which no file can hold. Write `InitializeEntity`".into()
            }
            None if registry.is_ambiguous(path) => {
                format!("several types are named `{path}`. Write its full path")
            }
            None => format!(
                "unknown {} `{path}`. Check its path, and register it with `register_type`",
                what.to_lowercase()
            ),
            Some(found) if !is_resource && found.contains::<ReflectResource>() => {
                format!("`{path}` is a resource, so it belongs under `resources`")
            }
            Some(found) => match self.facts.of(found) {
                Some(facts) if is_resource == found.contains::<ReflectResource>() => {
                    return Ok((found, facts));
                }
                _ => format!("`{path}` is registered, but without `#[reflect({what})]`"),
            },
        };
        Err(self.fail(LoadErrorKind::UnknownType, cause))
    }
}

fn take<T: Reflect>(values: &mut Vec<Value>) -> Option<T> {
    let index = values.iter().position(|value| value.data.is::<T>())?;
    values.remove(index).data.take().ok()
}
