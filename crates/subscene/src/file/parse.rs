//! From either form of a file to a document. Values are read by Bevy's reflection; the frame
//! around them is read here, so that each fault gets its cause and place.

use core::{any::TypeId, fmt};
use std::{collections::HashMap, rc::Rc};

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_world_serialization::serde::{
    ENTITY_FIELD_COMPONENTS, ENTITY_STRUCT, WORLD_ENTITIES, WORLD_RESOURCES, WORLD_STRUCT,
};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, IgnoredAny, MapAccess, Visitor},
};

use super::{
    context::{ReadContext, ReadMode},
    document::{Document, FileEntity, Spot, Value},
    migration::Migrations,
    names::{Treatment, TypeNames},
    value::{ComponentSeed, ValueReader},
};
use crate::{
    error::{LoadError, LoadErrorKind},
    format::SubSceneMemory,
    membership::SceneSection,
};

pub(super) struct Parser<'a> {
    names: TypeNames<'a>,
    reader: ValueReader<'a>,
    /// The types' names. The compact form lists them first, and then gives their numbers.
    listed: Vec<String>,
    numbers: HashMap<String, usize>,
    /// For each number, as a component and as a resource.
    treatments: Vec<[Option<Rc<Treatment<'a>>>; 2]>,
    is_compact: bool,
    /// The values of the entity that is being read.
    values: Vec<Value>,
    pub document: Document,
    pub stop_at: Option<Spot>,
    pub progress: Progress,
    /// The type whose value could not be read.
    broken_value: Option<&'static str>,
    /// The kind of the error on its way out, and a better place for it than where we stand.
    fault: Option<(LoadErrorKind, Option<Spot>)>,
}

/// How much of a scene's frame has been seen, which tells a broken scene from another kind of file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Nothing,
    Opened,
    InScene,
}

impl Parser<'_> {
    /// Calls `run` with a parser for one file.
    pub fn with<T>(context: &ReadContext, mode: ReadMode, run: impl FnOnce(Parser) -> T) -> T {
        let rules = &context.rules;
        let since = |version| rules.migrations.since(version);
        let migrations = mode.game_version.map_or_else(Migrations::default, since);
        let registry = context.registry.read();
        let extended = migrations.extend(&registry);
        let with_old_types = extended.as_ref().unwrap_or(&registry);
        run(Parser {
            names: TypeNames::new(&registry, rules, &migrations, mode.game_version.is_some()),
            reader: ValueReader::new(context, with_old_types, &migrations, mode),
            listed: Vec::new(),
            numbers: HashMap::new(),
            treatments: Vec::new(),
            is_compact: mode.is_compact,
            values: Vec::new(),
            document: Document::default(),
            stop_at: None,
            progress: Progress::Nothing,
            broken_value: None,
            fault: None,
        })
    }

    /// Gives the next number to a type's name.
    pub fn list(&mut self, name: String) -> usize {
        self.listed.push(name);
        self.treatments.push([None, None]);
        self.listed.len() - 1
    }

    /// The document, with the resources that it names by path under their paths of today.
    pub fn finish(mut self) -> Document {
        let rename = |paths: &mut Vec<String>| {
            for path in paths {
                if let Some(current) = self.names.current_path(path) {
                    current.clone_into(path);
                }
            }
        };
        if let Some(header) = &mut self.document.header {
            rename(&mut header.absent_resources);
            let entities = self.document.entities.iter_mut();
            for memory in entities.filter_map(FileEntity::get_mut::<SubSceneMemory>) {
                rename(&mut memory.resources);
            }
        }
        self.document.skipped = self.reader.skipped;
        self.document
    }

    /// The error for a failure that serde reports as `cause`, and perhaps the place to blame.
    pub fn error(&self, cause: &str) -> (Option<Spot>, LoadError) {
        let (kind, spot) = self.fault.unwrap_or((LoadErrorKind::Malformed, None));
        // By its text, because Bevy turns an error inside a value into a plain message.
        let kind = match cause {
            _ if kind != LoadErrorKind::Malformed => kind,
            _ if cause.starts_with("Exceeded recursion limit") => LoadErrorKind::PastLimit,
            _ if cause.starts_with("Unexpected missing field") => LoadErrorKind::MissingField,
            _ if cause.starts_with("missing field") => LoadErrorKind::MissingField,
            _ => kind,
        };
        // Bevy appends its stack of types, once for each level, in some builds.
        let mut cause = cause.split(" (stack: ").next().unwrap_or("").to_owned();
        if let Some(path) = self.broken_value.filter(|path| !cause.contains(path)) {
            cause += &format!(", in `{path}`");
        }
        let has_changed = kind == LoadErrorKind::MissingField || cause.starts_with("unknown ");
        if has_changed && self.broken_value.is_some() && self.names.is_save {
            cause += ". If the type has changed since the save, use `migrate`";
        }
        (spot, LoadError::new(kind, cause))
    }
}

#[derive(Clone, Copy)]
pub(super) enum PartKind {
    World,
    Entities,
    Entity(Entity),
    /// The components of an entity, or the resources.
    Values(Option<Entity>),
}

/// Reads one part of a document into the parser.
pub(super) struct Part<'p, 'a>(pub &'p mut Parser<'a>, pub PartKind);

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
                parser.progress = Progress::Opened;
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
                    let part = match parser.is_compact {
                        true => PartKind::Values(Some(key)),
                        false => PartKind::Entity(key),
                    };
                    map.next_value_seed(Part(parser, part))?;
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
            self.progress = Progress::InScene;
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
        let position = self.document.entities.len() as u32;
        if self.document.positions.insert(key, position).is_some() {
            let cause = format_args!("duplicate entity: the key {bits} is used twice");
            return Err(self.fail(LoadErrorKind::DuplicateEntity, cause));
        }
        self.document
            .entities
            .push(FileEntity::new(key, Vec::new()));
        Ok(key)
    }

    fn values<'de, A: MapAccess<'de>>(
        &mut self,
        mut map: A,
        entity: Option<Entity>,
    ) -> Result<(), A::Error> {
        while let Some(number) = self.next_type(&mut map)? {
            let treatment = self.treatment(number, entity.is_none())?;
            let Treatment::Read { facts, steps } = &*treatment else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let spot = Spot {
                entity,
                ty: facts.id,
            };
            if self.stop_at == Some(spot) {
                return Err(self.fail(LoadErrorKind::Malformed, "stopped here"));
            }
            if self.values.iter().any(|value| value.facts.id == facts.id) {
                let cause = format_args!("`{}` is listed twice", facts.path);
                return Err(self.fail(LoadErrorKind::Malformed, cause));
            }
            let reader = &mut self.reader;
            let data = map.next_value_seed(ComponentSeed {
                reader,
                facts,
                steps,
            });
            // The line that names the type is a better place than the one that closes its value.
            self.fault = self.reader.fault.map(|kind| (kind, Some(spot)));
            let data = data.inspect_err(|_| self.broken_value = Some(facts.path))?;
            let facts = facts.clone();
            self.values.push(Value { data, facts });
        }

        let values = &mut self.values;
        match self.document.entities.split_last_mut() {
            Some((last, before)) if entity.is_some() => {
                last.section = take::<SceneSection>(values).map_or(0, |section| section.0);
                if self.is_compact {
                    last.flags = Some(FileEntity::take_flags(values, before.last()));
                }
                // No spare capacity, which would add up in a large save.
                last.values.reserve_exact(values.len());
                last.values.append(values);
            }
            _ => {
                self.document.header = take(values);
                self.document.resources.append(values);
            }
        }
        Ok(())
    }

    fn next_type<'de, A: MapAccess<'de>>(
        &mut self,
        map: &mut A,
    ) -> Result<Option<usize>, A::Error> {
        if self.is_compact {
            return match map.next_key::<usize>()? {
                Some(number) if number >= self.listed.len() => {
                    Err(de::Error::custom("a type's number is not in the list"))
                }
                number => Ok(number),
            };
        }
        let Some(name) = map.next_key::<String>()? else {
            return Ok(None);
        };
        if let Some(&number) = self.numbers.get(&name) {
            return Ok(Some(number));
        }
        self.numbers.insert(name.clone(), self.listed.len());
        Ok(Some(self.list(name)))
    }

    fn treatment<E: de::Error>(
        &mut self,
        number: usize,
        is_resource: bool,
    ) -> Result<Rc<Treatment<'a>>, E> {
        let known = &mut self.treatments[number][usize::from(is_resource)];
        if let Some(known) = known {
            return Ok(known.clone());
        }
        let name = &self.listed[number];
        let treatment = match self.names.treatment(name, is_resource) {
            Ok(treatment) => treatment,
            Err(_) if self.reader.is_lenient => {
                self.reader.skipped.insert(name.clone());
                Treatment::Skip
            }
            Err(cause) => return Err(self.fail(LoadErrorKind::UnknownType, cause)),
        };
        Ok(known.insert(Rc::new(treatment)).clone())
    }
}

fn take<T: Reflect>(values: &mut Vec<Value>) -> Option<T> {
    let index = (values.iter()).position(|value| value.facts.id == TypeId::of::<T>())?;
    values.remove(index).data.try_take().ok()
}
