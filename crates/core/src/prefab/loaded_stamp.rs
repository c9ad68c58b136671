//! Spawns many instances of a file's parts, where no hook or observer can see them enter.
#![expect(
    unsafe_code,
    reason = "Bevy has no safe insert of types that are known only at run time, and this is \
              half again as fast as a draft for each entity"
)]

use core::{alloc::Layout, any::Any, mem::ManuallyDrop, ptr::NonNull};

use bevy_ecs::{
    bundle::{BundleScratch, BundleWriter},
    component::{ComponentId, ComponentInfo},
    prelude::*,
    ptr::OwningPtr,
    relationship::RelationshipHookMode,
    world::WorldId,
};

use super::{
    loaded::LoadedPart,
    observed::{is_component_observed, is_relation},
    plain::PlainValue,
    stamp::Owners,
    template::{Part, Tie},
};
use crate::{
    draft::spoiled,
    initialize::InitializeEntity,
    ownership::{LinkedEntityGroup, LinkedTo},
};

/// The parts of one file. Both sides of each link between them are written as values, so Bevy's
/// hook and its command for each link are not needed.
pub(super) struct LoadedStamp<'a> {
    own: OwnIds,
    parts: Vec<StampedPart<'a>>,
}

/// The components that are not in the file.
struct OwnIds {
    world: WorldId,
    flag: ComponentId,
    child_of: ComponentId,
    children: ComponentId,
    linked_to: ComponentId,
    linked: ComponentId,
}

/// Positions count from the file's root.
struct StampedPart<'a> {
    components: &'a dyn LoadedPart,
    values: Values,
    owner: Option<(usize, Tie)>,
    /// What it owns by each `Tie`.
    members: [Vec<usize>; 2],
}

/// The components that the file gives one part.
#[derive(Default)]
struct Values {
    /// Each has the type of its id, which has no `Drop`.
    plain: Vec<(ComponentId, PlainValue)>,
    /// The positions and ids of the others.
    to_build: Vec<(usize, ComponentId)>,
    /// Those, for the instance that is being spawned.
    built: Vec<(ComponentId, Box<dyn Any>)>,
}

impl Values {
    fn new(world: &World, components: &dyn LoadedPart, ids: &[ComponentId]) -> Self {
        let mut values = Self::default();
        for (at, &id) in ids.iter().enumerate() {
            let info = (world.components().get_info(id)).filter(|info| info.drop().is_none());
            let plain = (info.and_then(ComponentInfo::type_id))
                .and_then(|ty| components.plain(at).filter(|it| it.value_type() == ty));
            match plain {
                Some(plain) => values.plain.push((id, plain)),
                None => values.to_build.push((at, id)),
            }
        }
        values
    }
}

impl<'a> LoadedStamp<'a> {
    /// `parts` are those of one file, whose root is at `start` in its prefab. Returns `None` if a
    /// hook or an observer would run for them.
    pub fn new(world: &mut World, parts: &'a [Part], start: usize) -> Option<Self> {
        let own = OwnIds {
            world: world.id(),
            flag: world.register_component::<InitializeEntity>(),
            child_of: world.register_component::<ChildOf>(),
            children: world.register_component::<Children>(),
            linked_to: world.register_component::<LinkedTo>(),
            linked: world.register_component::<LinkedEntityGroup>(),
        };
        let links = [own.child_of, own.children, own.linked_to, own.linked];
        let is_inert =
            |world: &World, id| !is_relation(world, id) && !is_component_observed(world, id);
        let requires_inert = |world: &World, id| {
            let required = world.get_required_components_by_id(id);
            required.is_none_or(|all| all.iter_ids().all(|id| is_inert(world, id)))
        };
        let is_quiet =
            |&id: &ComponentId| !is_component_observed(world, id) && requires_inert(world, id);
        if spoiled::any(world) || !links.iter().chain([&own.flag]).all(is_quiet) {
            return None;
        }

        let mut stamped: Vec<StampedPart> = Vec::with_capacity(parts.len());
        for (at, part) in parts.iter().enumerate() {
            let components = &*part.loaded.as_ref()?.components;
            let ids = components.ids(world);
            if !(ids.iter()).all(|&id| is_inert(world, id) && requires_inert(world, id)) {
                return None;
            }
            let owner = (part.owner.filter(|_| at > 0)).map(|(owner, tie)| (owner - start, tie));
            if let Some((owner, tie)) = owner {
                stamped[owner].members[tie as usize].push(at);
            }
            stamped.push(StampedPart {
                components,
                values: Values::new(world, components, &ids),
                owner,
                members: Default::default(),
            });
        }
        Some(Self {
            own,
            parts: stamped,
        })
    }

    /// Returns the entities of each part.
    pub fn stamp(&mut self, world: &mut World, owners: Owners) -> Vec<Vec<Entity>> {
        let column = |_| Vec::with_capacity(owners.len());
        let mut columns: Vec<Vec<Entity>> = self.parts.iter().map(column).collect();
        let (mut entities, mut row) = (Vec::new(), Row::default());
        for instance in 0..owners.len() {
            entities.clear();
            entities.extend(self.parts.iter().map(|_| world.entity_allocator().alloc()));
            // All first, so that a `Clone` which panics leaves no part of its instance.
            for part in &mut self.parts {
                for &(at, id) in &part.values.to_build {
                    let value = part.components.build(at, world, &entities);
                    part.values.built.extend(value.map(|value| (id, value)));
                }
            }
            for (at, part) in self.parts.iter_mut().enumerate() {
                // The root's owner is of no file, so Bevy's hook has to fill its list.
                let (owner, mode) = match part.owner {
                    Some((owner, tie)) => {
                        (Some((entities[owner], tie)), RelationshipHookMode::Skip)
                    }
                    None => (outer_owner(owners, instance), RelationshipHookMode::Run),
                };
                let members = &part.members;
                let links = Links {
                    owner,
                    members,
                    mode,
                };
                row.spawn(world, &self.own, &entities, at, &mut part.values, links);
                columns[at].push(entities[at]);
            }
        }
        columns
    }
}

fn outer_owner(owners: Owners, instance: usize) -> Option<(Entity, Tie)> {
    match owners {
        Owners::None(_) => None,
        Owners::Parents(all) => Some((all[instance], Tie::Child)),
        Owners::Linked(all) => Some((all[instance], Tie::Linked)),
    }
}

struct Links<'a> {
    owner: Option<(Entity, Tie)>,
    /// The positions of the members, by each `Tie`.
    members: &'a [Vec<usize>; 2],
    mode: RelationshipHookMode,
}

/// The memory in which one entity's components are put together.
#[derive(Default)]
struct Row {
    scratch: BundleScratch,
    ids: Vec<ComponentId>,
}

impl Row {
    fn spawn(
        &mut self,
        world: &mut World,
        own: &OwnIds,
        entities: &[Entity],
        at: usize,
        values: &mut Values,
        Links {
            owner,
            members: [children, linked],
            mode,
        }: Links,
    ) {
        assert!(
            own.world == world.id(),
            "the world was replaced while a prefab was being instantiated"
        );
        let (mut writer, ids) = (self.scratch.writer(), &mut self.ids);
        ids.clear();
        let list = |members: &[usize]| members.iter().map(|&it| entities[it]).collect();
        // SAFETY: each id is that of its type in this world, as the assertion has checked.
        unsafe {
            push(&mut writer, ids, own.flag, InitializeEntity::default());
            match owner {
                Some((owner, Tie::Child)) => push(&mut writer, ids, own.child_of, ChildOf(owner)),
                Some((owner, Tie::Linked)) => {
                    push(&mut writer, ids, own.linked_to, LinkedTo(owner))
                }
                None => {}
            }
            if !children.is_empty() {
                push(
                    &mut writer,
                    ids,
                    own.children,
                    Children::from_collection_risky(list(children)),
                );
            }
            if !linked.is_empty() {
                push(
                    &mut writer,
                    ids,
                    own.linked,
                    LinkedEntityGroup::from_collection_risky(list(linked)),
                );
            }
        }
        for (id, plain) in &mut values.plain {
            let (value, layout) = plain.for_instance(entities);
            ids.push(*id);
            // SAFETY: `Values::new` has checked its type, in this world.
            unsafe { writer.push_component_by_id(*id, value, layout) };
        }
        for (id, value) in values.built.drain(..) {
            let ty = world
                .components()
                .get_info(id)
                .and_then(ComponentInfo::type_id);
            assert!(
                ty == Some((*value).type_id()),
                "a boxed component must have the type that its id stands for"
            );
            let (layout, value) = (Layout::for_value(&*value), Box::into_raw(value));
            ids.push(id);
            // SAFETY: the type was checked. The writer moves the value out, so only the box is freed.
            unsafe {
                writer.push_component_by_id(
                    id,
                    OwningPtr::new(NonNull::new_unchecked(value.cast())),
                    layout,
                );
                drop(Box::from_raw(value as *mut ManuallyDrop<dyn Any>));
            }
        }
        assert!(
            !spoiled::contains(world, ids),
            "a panic has interrupted an insert of these components since this batch began"
        );
        spoiled::note_if_panics(world, ids, |world| {
            let mut entity =
                (world.spawn_empty_at(entities[at])).expect("its id was just allocated");
            // SAFETY: the writer's ids are of this world, and Bevy's record of their list is whole.
            unsafe { writer.write_with_relationship_hook_insert_mode(&mut entity, mode) };
        });
    }
}

/// # Safety
///
/// `id` must be the id of `C` in the world that `writer` writes to.
#[inline]
unsafe fn push<C: Component>(
    writer: &mut BundleWriter,
    ids: &mut Vec<ComponentId>,
    id: ComponentId,
    component: C,
) {
    ids.push(id);
    // SAFETY: the caller vouches for the id.
    OwningPtr::make(component, |value| unsafe {
        writer.push_component_by_id(id, value, Layout::new::<C>());
    });
}
