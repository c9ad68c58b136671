use bevy_ecs::{
    archetype::{Archetype, ArchetypeId},
    component::ComponentId,
    prelude::*,
    ptr::Ptr,
    relationship::{Relationship, RelationshipAccessor, RelationshipSourceCollection},
};
use fixedbitset::FixedBitSet;

use super::{Ghost, OutlivesOwner};

/// The relationships whose lists we can edit, which makes removing many members linear.
#[derive(Resource, Default)]
pub(crate) struct Relations(pub(super) Vec<Relation>);

#[derive(Clone, Copy)]
pub(super) struct Relation {
    list: ComponentId,
    link: ComponentId,
    pub owner_of: fn(&World, Entity) -> Option<Entity>,
    clear: fn(&mut World, Entity),
    /// Moves these members, whose indices are in the set, to the end of an owner's list.
    pub move_to_tail: fn(&mut World, Entity, &[Entity], &FixedBitSet),
}

impl Relations {
    pub fn register<T: RelationshipTarget>(world: &mut World) {
        let relation = Relation {
            list: world.register_component::<T>(),
            link: world.register_component::<T::Relationship>(),
            owner_of: |world, member| Some(world.get::<T::Relationship>(member)?.get()),
            clear: |world, owner| {
                if let Some(mut list) = world.get_mut::<T>(owner) {
                    list.collection_mut_risky().clear();
                }
            },
            move_to_tail: |world, owner, tail, doomed| {
                if let Some(mut list) = world.get_mut::<T>(owner) {
                    let list = list.collection_mut_risky();
                    let survives = |member: &Entity| !doomed.contains(member.index_u32() as usize);
                    let survivors: Vec<_> = list.iter().filter(survives).collect();
                    list.clear();
                    list.extend_from_iter(survivors.into_iter().chain(tail.iter().copied()));
                }
            },
        };
        let mut relations = world.get_resource_or_init::<Self>();
        if relations.0.iter().all(|known| known.list != relation.list) {
            relations.0.push(relation);
        }
    }
}

/// A `linked_spawn` list, such as `Children`.
#[derive(Clone, Copy)]
pub(super) struct OwnedList {
    list: ComponentId,
    /// The component on each member, such as `ChildOf`.
    pub link: ComponentId,
    iter: for<'a> unsafe fn(Ptr<'a>) -> Box<dyn Iterator<Item = Entity> + 'a>,
    clear: Option<fn(&mut World, Entity)>,
}

impl OwnedList {
    fn all_of(world: &World, archetype: &Archetype) -> impl Iterator<Item = Self> {
        archetype.iter_components().filter_map(|list| {
            let &RelationshipAccessor::RelationshipTarget {
                iter,
                linked_spawn: true,
                relationship: link,
                ..
            } = world.components().get_info(list)?.relationship_accessor()?
            else {
                return None;
            };
            let known = world
                .get_resource::<Relations>()?
                .0
                .iter()
                .find(|r| r.list == list);
            Some(Self {
                list,
                link,
                iter,
                clear: known.map(|relation| relation.clear),
            })
        })
    }

    #[expect(
        unsafe_code,
        reason = "the only way to read a relationship of unknown type"
    )]
    pub fn members(self, world: &World, owner: Entity) -> impl Iterator<Item = Entity> {
        // SAFETY: the pointer is to the component that this accessor was registered for.
        let members = world
            .get_by_id(owner, self.list)
            .map(|list| unsafe { (self.iter)(list) });
        members.into_iter().flatten()
    }

    /// Makes `owner` let go of its members, so that despawning it does not recurse into them.
    pub fn release(self, world: &mut World, owner: Entity) {
        if let Some(clear) = self.clear {
            clear(world, owner);
        } else if let Ok(mut owner) = world.get_entity_mut(owner) {
            owner.remove_by_id(self.list);
        }
    }
}

/// What `owner` directly owns, through any `linked_spawn` relationship.
pub fn owned_by(world: &World, owner: Entity) -> impl Iterator<Item = Entity> {
    owned_with_links(world, owner).map(|(member, _)| member)
}

/// [`owned_by`], each with the component on it that names `owner`.
pub fn owned_with_links(
    world: &World,
    owner: Entity,
) -> impl Iterator<Item = (Entity, ComponentId)> {
    let location = world.entities().get_spawned(owner).ok();
    (location.into_iter())
        .flat_map(|location| OwnedList::all_of(world, &world.archetypes()[location.archetype_id]))
        .flat_map(move |list| {
            list.members(world, owner)
                .map(move |member| (member, list.link))
        })
}

/// What the destroy step needs to know about every entity of an archetype.
pub(super) struct Traits {
    pub owns: Vec<OwnedList>,
    /// The registered relationships that it is a member in, as indices into [`Relations`].
    pub member_in: Vec<usize>,
    pub is_ghost: bool,
    pub outlives_owner: bool,
}

/// [`Traits`] by archetype, so that entities which own nothing cost no walk.
#[derive(Default)]
pub(super) struct TraitTable {
    traits: Vec<Traits>,
    relations: usize,
}

impl TraitTable {
    pub fn update(&mut self, world: &World) {
        let relations = world
            .get_resource::<Relations>()
            .map_or(&[][..], |known| &known.0);
        if relations.len() != core::mem::replace(&mut self.relations, relations.len()) {
            self.traits.clear();
        }
        for archetype in world.archetypes().iter().skip(self.traits.len()) {
            let has = |id: Option<ComponentId>| id.is_some_and(|id| archetype.contains(id));
            self.traits.push(Traits {
                owns: OwnedList::all_of(world, archetype).collect(),
                member_in: (0..relations.len())
                    .filter(|&index| archetype.contains(relations[index].link))
                    .collect(),
                is_ghost: has(world.component_id::<Ghost>()),
                outlives_owner: has(world.component_id::<OutlivesOwner>()),
            });
        }
    }

    #[inline]
    pub fn of(&self, archetype: ArchetypeId) -> &Traits {
        &self.traits[archetype.index()]
    }
}
