//! Reads the components that a memory can hold from the entities in the world.

use core::{any::TypeId, panic::AssertUnwindSafe};
use std::{collections::HashMap, rc::Rc};

use bevy_ecs::{archetype::ArchetypeId, prelude::*};
use bevy_lifespan_core::{DestroyEntity, InitializeEntity, InitializeSubSceneEntity};
use bevy_reflect::{Reflect, TypeRegistry};

use super::digest::{Digester, of_serialized};
use crate::{
    file::{Form, List, Role, Value, panic_text},
    membership::InSubScene,
    memory::{Baseline, Order},
    save::{Column, Columns, warn_of_avian},
    sections::SubSceneSections,
    stable_id::{StableHasher, StableId},
    subscene::{LoadSubScene, SubSceneLoaded},
};

pub(super) const GLOBAL_TRANSFORM: &str =
    "bevy_transform::components::global_transform::GlobalTransform";
pub(super) const TRANSFORM: &str = "bevy_transform::components::transform::Transform";

/// What Bevy works out from other components in each frame. It is no change by the game.
const COMPUTED: &[&str] = &[
    GLOBAL_TRANSFORM,
    "bevy_transform::components::transform::TransformTreeChanged",
    "bevy_camera::primitives::Aabb",
    "bevy_camera::visibility::InheritedVisibility",
    "bevy_camera::visibility::ViewVisibility",
    "bevy_camera::visibility::VisibilityClass",
];

pub(super) struct LiveValues<'w> {
    world: &'w World,
    registry: &'w TypeRegistry,
    pub columns: Columns<'w>,
    by_archetype: HashMap<ArchetypeId, Rc<[Column<'w>]>>,
}

impl<'w> LiveValues<'w> {
    pub fn new(world: &'w World, registry: &'w TypeRegistry) -> Self {
        Self {
            world,
            registry,
            columns: Columns::new(world, registry, world.resource()),
            by_archetype: HashMap::new(),
        }
    }

    /// The components of `entity` that a save would hold, less those that the loader gives it.
    pub fn columns_of(&mut self, entity: EntityRef) -> Rc<[Column<'w>]> {
        let own = [
            TypeId::of::<InSubScene>(),
            TypeId::of::<StableId>(),
            TypeId::of::<SubSceneLoaded>(),
        ];
        let known = self.by_archetype.entry(entity.location().archetype_id);
        let find = || {
            let mut all = (self.columns).of(entity.archetype().iter_components(), entity.id());
            all.retain(|column| !own.contains(&column.facts.id));
            let types = all.iter().map(|column| &column.facts);
            warn_of_avian(self.world, self.world.resource(), types);
            all.into()
        };
        known.or_insert_with(find).clone()
    }

    /// The reflected components that tell `entity` from others.
    pub fn described(&mut self, entity: EntityRef<'w>) -> Vec<&'w dyn Reflect> {
        let columns = self.columns_of(entity);
        let reflect = |column: &Column| match (&column.facts.form, &column.facts.role) {
            (_, Role::List(_)) | (Form::Stored(_), _) => None,
            (Form::Own { component, .. }, _) => component.reflect(entity),
        };
        let compared = columns.iter().filter(|column| is_compared(column, entity));
        compared.filter_map(reflect).collect()
    }

    /// A copy to remember, which still names the entities of this world.
    pub fn copy(&self, column: &Column, entity: EntityRef) -> Option<Value> {
        let copy = || {
            let written = column.copy(entity, self.registry);
            let mut value = written.and_then(Value::into_read_form)?;
            if let Role::List(list) = &value.facts.role {
                // The links fill it again.
                (List::has_other_fields(&*value.data) && list.set_members(&mut *value.data, &[]))
                    .then_some(())?;
            }
            if let Some(sections) = value.data.try_downcast_mut::<SubSceneSections>() {
                sections.known.clear();
            }
            if let Some(flag) = value.data.try_downcast_mut::<DestroyEntity>() {
                *flag = DestroyEntity::default();
            }
            Some(value)
        };
        catching(column, copy).filter(|_| !self.is_left_out(column, entity))
    }

    pub fn is_left_out(&self, column: &Column, entity: EntityRef) -> bool {
        catching(column, || Some(column.is_left_out(self.world, entity.id()))).unwrap_or(true)
    }

    /// `None` for a component that plays no part in whether a member has changed.
    pub fn digest(&self, column: &Column, entity: EntityRef) -> Option<u64> {
        if !is_compared(column, entity) {
            return None;
        }
        let digester = Digester {
            registry: self.registry,
            entity: &|named| self.digest_of_reference(named),
            is_portable: false,
        };
        let facts = &column.facts;
        let needs_copy =
            matches!(facts.role, Role::List(_)) || facts.id == TypeId::of::<SubSceneSections>();
        catching(column, || match &facts.form {
            Form::Own { component, .. } if !needs_copy => {
                Some(digester.of(component.reflect(entity)?.as_partial_reflect()))
            }
            Form::Stored(form) if form.is_serde() => {
                let mut value = self.copy(column, entity)?;
                value.map_entities(|named| StableId(self.digest_of_reference(named)).token());
                Some(of_serialized(
                    form.serializable(&*value.written(self.registry)?.data)?,
                ))
            }
            _ => Some(digester.of(&*self.copy(column, entity)?.data)),
        })
    }

    /// It changes when `named` leaves its subscene, since the source would then name none.
    fn digest_of_reference(&self, named: Entity) -> u64 {
        let id = |entity| StableId::of(self.world, entity).map(|id| id.0);
        let subscene = (self.world.get::<InSubScene>(named)).and_then(|of| id(of.subscene));
        match id(named) {
            Some(own) => StableHasher::of_numbers([own, subscene.unwrap_or(0)]),
            None if self.world.entities().contains_spawned(named) => named.to_bits(),
            None => 0,
        }
    }

    /// The lists of `entity` in which more than one has an id.
    pub fn orders(
        &mut self,
        entity: EntityRef,
        id: impl Fn(Entity) -> Option<StableId>,
    ) -> Vec<Order> {
        let order = |column: &Column| {
            let (Role::List(list), Form::Own { component, .. }) =
                (&column.facts.role, &column.facts.form)
            else {
                return None;
            };
            let members = list.members(component.reflect(entity)?.as_partial_reflect());
            let members: Vec<_> = members.into_iter().filter_map(&id).collect();
            let list = column.facts.path.into();
            (members.len() > 1).then_some(Order { list, members })
        };
        self.columns_of(entity).iter().filter_map(order).collect()
    }
}

pub(super) fn digest_of_orders(orders: &[Order]) -> u64 {
    let members = orders.iter().flat_map(|order| &order.members);
    StableHasher::of_numbers(members.map(|id| id.0)).max(Baseline::DIFFERS + 1)
}

fn is_compared(column: &Column, entity: EntityRef) -> bool {
    let flags = [
        TypeId::of::<InitializeEntity>(),
        TypeId::of::<InitializeSubSceneEntity>(),
        TypeId::of::<DestroyEntity>(),
    ];
    let switches = [
        TypeId::of::<LoadSubScene>(),
        TypeId::of::<SubSceneSections>(),
    ];
    let id = &column.facts.id;
    !(flags.contains(id)
        || COMPUTED.contains(&column.facts.path)
        || switches.contains(id) && is_cell(entity))
}

/// The anchors decide what of a cell is loaded.
fn is_cell(entity: EntityRef) -> bool {
    #[cfg(feature = "bevy_transform")]
    return entity.contains::<crate::streaming::StreamingBounds>();
    #[cfg(not(feature = "bevy_transform"))]
    {
        let _ = entity;
        false
    }
}

/// A rule of the game that panics costs this one value, and not the whole section.
fn catching<T>(column: &Column, read: impl FnOnce() -> Option<T>) -> Option<T> {
    std::panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|panic| {
        let (path, text) = (column.facts.path, panic_text(&*panic));
        log::error!("`{path}` is not remembered, since a rule for saving it panicked: {text}");
        None
    })
}
