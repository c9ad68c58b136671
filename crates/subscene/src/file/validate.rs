//! Checks the references of a document, and cuts it into sections.

use core::any::TypeId;
use std::collections::{BTreeMap, HashMap};

use bevy_ecs::{entity::EntityIndexSet, prelude::*};

use super::{
    document::{Document, Spot, Value, find_parent_cycle},
    references::FoundBy,
    relations::{List, Role},
    section::{FileSection, ListOrder},
};
use crate::error::{LoadError, LoadErrorKind};

type Fault = (Spot, LoadError);

fn fault(entity: Option<Entity>, value: &Value, cause: String) -> Fault {
    let ty = value.facts.id;
    (
        Spot { entity, ty },
        LoadError::new(LoadErrorKind::BadReference, cause),
    )
}

/// The sections of a document, while they are worked out.
struct Cutter {
    sections: BTreeMap<u32, FileSection>,
    /// For each entity of the document, its section and its place in that.
    places: Vec<(u32, u32)>,
    is_save: bool,
}

pub(super) fn into_sections(mut document: Document) -> Result<BTreeMap<u32, FileSection>, Fault> {
    let mut sizes = BTreeMap::from([(0, 0)]);
    let mut places = Vec::with_capacity(document.entities.len());
    for entity in &document.entities {
        let size = sizes.entry(entity.section).or_insert(0);
        places.push((entity.section, *size));
        *size += 1;
    }
    let mut cutter = Cutter {
        sections: (sizes.keys().map(|&index| (index, FileSection::default()))).collect(),
        places,
        is_save: document.header.is_some(),
    };
    cutter.take_list_orders(&mut document)?;
    cutter.check_references(&mut document)?;
    if let Some(key) = find_parent_cycle(&document.entities) {
        let cause = format!(
            "the parents form a cycle: entity {} is its own ancestor",
            key.to_bits()
        );
        let error = LoadError::new(LoadErrorKind::BadReference, cause);
        return Err((Spot::of::<ChildOf>(key), error));
    }

    // Section 0 keeps the document's own list, which for a large save is worth not copying.
    for entity in (document.entities).extract_if(.., |entity| entity.section != 0) {
        cutter.section(entity.section).entities.push(entity);
    }
    let first = cutter.section(0);
    first.entities = document.entities;
    first.resources = document.resources;
    first.skipped = document.skipped.into_iter().collect();
    Ok(cutter.sections)
}

impl Cutter {
    fn section(&mut self, index: u32) -> &mut FileSection {
        self.sections.entry(index).or_default()
    }

    /// Notes that the entity at `position` is named, and returns its section.
    fn name(&mut self, key: Entity, position: u32) -> u32 {
        let (section, place) = self.places[position as usize];
        self.section(section).named.insert(key, place as usize);
        section
    }

    fn check_references(&mut self, document: &mut Document) -> Result<(), Fault> {
        let resources = document.resources.iter_mut().map(|value| (None, 0, value));
        let components = document.entities.iter_mut().flat_map(|entity| {
            let (key, section) = (entity.key, entity.section);
            (entity.values.iter_mut()).map(move |value| (Some(key), section, value))
        });

        let mut anchors = EntityIndexSet::new();
        let mut named = Vec::new();
        // A save keeps the references to entities that had died, and that is no fault.
        let mut has_warned = self.is_save;
        for (key, from, value) in resources.chain(components) {
            value.for_each_entity(|entity, found| named.push((entity, found)));
            let path = value.facts.path;
            for (target, found) in named.drain(..) {
                let bits = target.to_bits();
                let position = document.positions.get(&target);
                match position.map(|&position| self.name(target, position)) {
                    Some(to) if to == from => {}
                    Some(0) => _ = anchors.insert(target),
                    Some(to) if found == FoundBy::Mark => {
                        let cause = format!(
                            "`{path}` in section {from} names entity {bits}, which is in section \
                             {to}. A reference may point only into its own section or section 0"
                        );
                        return Err(fault(key, value, cause));
                    }
                    None if value.owner() == Some(target) => {
                        let cause = format!("`{path}` is dangling: the file has no entity {bits}");
                        return Err(fault(key, value, cause));
                    }
                    _ if target == Entity::PLACEHOLDER => {
                        self.section(from).names_placeholder = true;
                    }
                    // Bevy writes such a reference for a target that had died, so it must load.
                    _ if !core::mem::replace(&mut has_warned, true) => log::warn!(
                        "`{path}` names entity {bits}, which its file or section lacks, and so \
                         names none"
                    ),
                    _ => {}
                }
            }
        }
        self.section(0).anchors = anchors.into_iter().collect();
        Ok(())
    }

    /// Takes the members out of each list, to be put in order once their links have added them.
    /// A list must agree with the links. Drops the values that have no use in the world.
    fn take_list_orders(&mut self, document: &mut Document) -> Result<(), Fault> {
        let mut owners: HashMap<(TypeId, Entity), Entity> = HashMap::new();
        for entity in &document.entities {
            let link = |value: &Value| Some(((value.facts.id, entity.key), value.owner()?));
            owners.extend(entity.values.iter().filter_map(link));
        }
        for (position, entity) in document.entities.iter_mut().enumerate() {
            let (owner, own_section) = (entity.key, entity.section);
            let mut outcome = Ok(());
            entity.values.retain_mut(|value| {
                let list = match &value.facts.role {
                    Role::List(list) => list,
                    role => return !matches!(role, Role::Derived),
                };
                let mut by_section: BTreeMap<u32, Vec<Entity>> = BTreeMap::new();
                for member in list.members(&*value.data) {
                    // Bevy lists members that were left out of the file, too.
                    let Some(&position) = document.positions.get(&member) else {
                        continue;
                    };
                    match owners.get(&(list.link, member)) {
                        Some(&linked) if linked == owner => {
                            let section = self.name(member, position);
                            by_section.entry(section).or_default().push(member);
                        }
                        // A rule has left the link out.
                        None if self.is_save => {}
                        _ => outcome = Err(disagreement(owner, value, member)),
                    }
                }
                let is_needed =
                    by_section.contains_key(&own_section) || List::has_other_fields(&*value.data);
                for (section, members) in by_section {
                    self.name(owner, position as u32);
                    let list = value.facts.clone();
                    let order = ListOrder {
                        owner,
                        list,
                        members,
                    };
                    self.section(section).orders.push(order);
                }
                is_needed && list.set_members(&mut *value.data, &[])
            });
            outcome?;
        }
        Ok(())
    }
}

fn disagreement(owner: Entity, list: &Value, member: Entity) -> Fault {
    let cause = format!(
        "`{}` lists entity {}, which does not name this entity as its parent or owner. Make both \
         agree, or remove the list, which is rebuilt anyway",
        list.facts.path,
        member.to_bits()
    );
    fault(Some(owner), list, cause)
}
