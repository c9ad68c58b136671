//! Writes instances out as plain entities of a document.

use bevy_ecs::prelude::*;

use super::{copy::Original, file::take_instance, resolve::Resolver};
use crate::{
    error::{LoadError, LoadErrorKind},
    file::{
        document::{Document, FileEntity, Value},
        relations::Role,
    },
    stable_id::StableHasher,
};

/// Makes each instance the root of its prefab, followed by the other parts.
pub(in crate::file) fn expand(document: &mut Document, files: &Resolver) -> Result<(), LoadError> {
    let mut entities = Vec::with_capacity(document.entities.len());
    for mut entity in document.entities.drain(..) {
        match take_instance(&mut entity) {
            Some(path) => expand_instance(entity, &path, files, &mut entities),
            None => entities.push(entity),
        }
    }
    document.positions.clear();
    for (entity, position) in entities.iter().zip(0..) {
        if document.positions.insert(entity.key, position).is_some() {
            let cause = format!(
                "duplicate entity: a part of a prefab instance has the key {} too. Give one of \
                 them another key",
                entity.key.to_bits()
            );
            return Err(LoadError::new(LoadErrorKind::DuplicateEntity, cause));
        }
    }
    document.entities = entities;
    Ok(())
}

/// Appends `instance`, with what it inherits from the prefab at `path`, and then the other parts.
pub(super) fn expand_instance(
    instance: FileEntity,
    path: &str,
    files: &Resolver,
    entities: &mut Vec<FileEntity>,
) {
    let (root, scope) = (entities.len(), instance.key.to_bits());
    entities.push(instance);
    fill(root, scope, path, files, entities);
}

/// `scope` tells this instance's parts from those of every other. It is not the root's key, which
/// a variant shares with its base.
fn fill(root: usize, scope: u64, path: &str, files: &Resolver, entities: &mut Vec<FileEntity>) {
    let file = files.file(path);
    let (root_key, section) = (entities[root].key, entities[root].section);
    let map = |key: Entity| match key {
        _ if key == file.parts[0].key => root_key,
        _ if key == Entity::PLACEHOLDER && !file.has_placeholder_key => key,
        // An index of all ones is not valid, and the one below it is the placeholder's.
        _ => Entity::from_bits(derive(scope, key) | 2),
    };
    for (index, part) in file.parts.iter().enumerate() {
        let at = if index == 0 { root } else { entities.len() };
        if index > 0 {
            entities.push(FileEntity::new(map(part.key), Vec::new()));
            entities[at].section = section;
        }
        for original in &part.values {
            inherit(&mut entities[at].values, original, map);
        }
        if let Some(inner) = &part.instance_of {
            fill(at, derive(scope, part.key), inner, files, entities);
        }
    }
}

/// Adds a copy of `original`, unless an override has its type. Lists are joined instead.
fn inherit(values: &mut Vec<Value>, original: &Original, map: impl Fn(Entity) -> Entity) {
    let Value { data, facts } = &original.value;
    let own = values.iter_mut().find(|value| value.facts.id == facts.id);
    match (own, &facts.role) {
        (None, _) => {
            let mut value = original.copy();
            value.map_entities(map);
            values.push(value);
        }
        (Some(own), Role::List(list)) => {
            let inherited = list.members(&**data).into_iter().map(map);
            let members: Vec<_> = inherited.chain(list.members(&*own.data)).collect();
            list.set_members(&mut *own.data, &members);
        }
        (Some(_), _) => {}
    }
}

/// Mixes a part's key into its instance's. Saves remember members by the result, so this is part
/// of the format.
fn derive(scope: u64, key: Entity) -> u64 {
    StableHasher::of_numbers([scope, key.to_bits()])
}
