//! Checks the references of a document, and cuts it into sections.

use std::collections::{BTreeMap, HashMap};

use bevy_ecs::{component::ComponentId, entity::EntityIndexSet, prelude::*};

use super::{Document, FileSection, Role, Value, document::Spot};
use crate::error::{LoadError, LoadErrorKind};

type Fault = (Spot, LoadError);

fn fault(entity: Option<Entity>, value: &Value, cause: String) -> Fault {
    let ty = value.facts.id;
    (
        Spot { entity, ty },
        LoadError::new(LoadErrorKind::BadReference, cause),
    )
}

pub(super) fn into_sections(mut document: Document) -> Result<BTreeMap<u32, FileSection>, Fault> {
    let anchors = check_references(&mut document)?;
    check_parents(&document)?;
    let places = check_lists(&mut document)?;

    let first = FileSection {
        resources: document.resources,
        anchors: anchors.into_iter().collect(),
        ..FileSection::default()
    };
    let mut sections = BTreeMap::from([(0, first)]);
    for mut entity in document.entities {
        let section = sections.entry(entity.section).or_default();
        let links = entity
            .values
            .extract_if(.., |value| matches!(value.facts.role, Role::Link(_)));
        section.links.extend(links.map(|link| (entity.key, link)));
        entity
            .values
            .retain(|value| value.facts.role == Role::Plain);
        section.entities.push(entity);
    }
    for section in sections.values_mut() {
        section
            .links
            .sort_by_cached_key(|(member, link)| match link.facts.role {
                Role::Link(list) => places.get(&(list, *member)).copied().unwrap_or(usize::MAX),
                _ => usize::MAX,
            });
    }
    Ok(sections)
}

/// Returns the keys of section 0 that other sections name.
fn check_references(document: &mut Document) -> Result<EntityIndexSet, Fault> {
    let sections: Vec<_> = document
        .entities
        .iter()
        .map(|entity| entity.section)
        .collect();
    let resources = document.resources.iter_mut().map(|value| (None, 0, value));
    let components = document.entities.iter_mut().flat_map(|entity| {
        let (key, section) = (entity.key, entity.section);
        entity
            .values
            .iter_mut()
            .map(move |value| (Some(key), section, value))
    });

    let mut anchors = EntityIndexSet::new();
    let mut named = Vec::new();
    let mut has_warned = false;
    for (key, from, value) in resources.chain(components) {
        if matches!(value.facts.role, Role::List(_) | Role::Derived) {
            continue;
        }
        value.for_each_entity(|entity| named.push(entity));
        let (path, is_link) = (value.facts.path, value.facts.role != Role::Plain);
        for (index, target) in named.drain(..).enumerate() {
            let bits = target.to_bits();
            match document
                .positions
                .get(&target)
                .map(|&position| sections[position])
            {
                Some(to) if to == from => {}
                Some(0) => _ = anchors.insert(target),
                Some(to) => {
                    let cause = format!(
                        "`{path}` in section {from} names entity {bits}, which is in section {to}. \
                         A reference may point only into its own section or section 0"
                    );
                    return Err(fault(key, value, cause));
                }
                None if is_link && index == 0 => {
                    let cause = format!("`{path}` is dangling: the file has no entity {bits}");
                    return Err(fault(key, value, cause));
                }
                // Bevy writes such a reference for a target that had died, so it must load.
                None if target != Entity::PLACEHOLDER && !has_warned => {
                    log::warn!(
                        "`{path}` names entity {bits}, which its file lacks, and so names none"
                    );
                    has_warned = true;
                }
                None => {}
            }
        }
    }
    Ok(anchors)
}

fn check_parents(document: &Document) -> Result<(), Fault> {
    let parent_of = |position: usize| {
        let parent = document.entities[position].get::<ChildOf>()?.parent();
        document.positions.get(&parent).copied()
    };
    // The first climb that reached each entity. Meeting our own trail is a cycle.
    let mut reached_by = vec![None; document.entities.len()];
    for start in 0..reached_by.len() {
        let mut next = Some(start);
        while let Some(position) = next {
            match reached_by[position].replace(start) {
                None => next = parent_of(position),
                Some(climb) if climb == start => {
                    let key = document.entities[position].key;
                    let cause = format!(
                        "the parents form a cycle: entity {} is its own ancestor",
                        key.to_bits()
                    );
                    let error = LoadError::new(LoadErrorKind::BadReference, cause);
                    return Err((Spot::of::<ChildOf>(key), error));
                }
                Some(_) => break,
            }
        }
    }
    Ok(())
}

/// Returns each member's place in its owner's list. A list must agree with the links.
fn check_lists(document: &mut Document) -> Result<HashMap<(ComponentId, Entity), usize>, Fault> {
    let mut owners = HashMap::new();
    for entity in &mut document.entities {
        for value in &mut entity.values {
            if let Role::Link(list) = value.facts.role {
                value
                    .for_each_entity(|owner| _ = owners.entry((list, entity.key)).or_insert(owner));
            }
        }
    }
    let mut places = HashMap::new();
    let mut members = Vec::new();
    for entity in &mut document.entities {
        for value in &mut entity.values {
            let Role::List(list) = value.facts.role else {
                continue;
            };
            value.for_each_entity(|member| members.push(member));
            // Bevy lists members that were left out of the file, too.
            for member in members
                .drain(..)
                .filter(|member| document.positions.contains_key(member))
            {
                if owners.get(&(list, member)) != Some(&entity.key) {
                    let cause = format!(
                        "`{}` lists entity {}, which does not name this entity as its parent or \
                         owner. Make both agree, or remove the list, which is rebuilt anyway",
                        value.facts.path,
                        member.to_bits()
                    );
                    return Err(fault(Some(entity.key), value, cause));
                }
                places.insert((list, member), places.len());
            }
        }
    }
    Ok(places)
}
