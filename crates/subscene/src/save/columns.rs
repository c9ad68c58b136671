//! The types that are saved, and how a value of each is copied out of the world.

use core::any::TypeId;
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use bevy_ecs::{component::ComponentId, prelude::*, reflect::ReflectFromWorld};
use bevy_reflect::{
    Reflect, ReflectFromReflect, TypeRegistration, TypeRegistry, std_traits::ReflectDefault,
};

use super::policy::Policy;
use crate::{
    file::{ComponentFacts, Form, SaveRules, Value, copy, reads_itself},
    format::PendingModelNode,
};

/// One type that is saved.
#[derive(Clone)]
pub(crate) struct Column<'w> {
    pub id: ComponentId,
    pub facts: Arc<ComponentFacts>,
    never_if: &'w [fn(&World, Entity) -> bool],
    can_be_built: bool,
}

impl Column<'_> {
    /// Whether a condition of the game leaves it out on `entity`.
    pub fn is_left_out(&self, world: &World, entity: Entity) -> bool {
        self.never_if.iter().any(|holds| holds(world, entity))
    }

    /// The value as it is written, unless reflection cannot copy it and build it again.
    pub fn copy(&self, entity: EntityRef, registry: &TypeRegistry) -> Option<Value> {
        let data = match &self.facts.form {
            Form::Own { component, .. } => {
                copy(component.reflect(entity)?.as_partial_reflect(), registry)
            }
            Form::Stored(form) => (form.store)(entity),
        };
        let (data, facts) = (data.filter(|_| self.can_be_built)?, self.facts.clone());
        Some(Value { data, facts })
    }
}

fn can_be_built(ty: &TypeRegistration) -> bool {
    ty.contains::<ReflectFromReflect>()
        || ty.contains::<ReflectDefault>()
        || ty.contains::<ReflectFromWorld>()
        || reads_itself(ty)
}

/// The types that have been met so far.
pub(crate) struct Columns<'w> {
    world: &'w World,
    registry: &'w TypeRegistry,
    rules: &'w SaveRules,
    /// `None` for a type that is not saved.
    known: HashMap<ComponentId, Option<Column<'w>>>,
    types: Vec<Arc<ComponentFacts>>,
    /// Each with the first entity that had it.
    pub(super) skipped: BTreeMap<ComponentId, Entity>,
    pub(super) excluded: BTreeMap<ComponentId, Entity>,
}

impl<'w> Columns<'w> {
    pub fn new(world: &'w World, registry: &'w TypeRegistry, rules: &'w SaveRules) -> Self {
        Self {
            world,
            registry,
            rules,
            known: HashMap::new(),
            types: Vec::new(),
            skipped: BTreeMap::new(),
            excluded: BTreeMap::new(),
        }
    }

    /// Those of the components of `holder` that are saved, in the order of their paths.
    pub fn of(
        &mut self,
        all: impl Iterator<Item = ComponentId>,
        holder: Entity,
    ) -> Vec<Column<'w>> {
        let mut columns: Vec<_> = all.filter_map(|id| self.get(id, holder)).collect();
        // Bevy gives each new sprite its shared quad, which has no asset path.
        if (columns.iter()).any(|column| column.facts.path == "bevy_sprite::sprite::Sprite") {
            columns.retain(|column| column.facts.path != "bevy_mesh::components::Mesh2d");
        }
        columns.sort_by_key(|column| column.facts.path);
        columns
    }

    pub(super) fn get(&mut self, id: ComponentId, holder: Entity) -> Option<Column<'w>> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let (world, registry) = (self.world, self.registry);
        let info = world.components().get_info(id)?;
        let saved = match Policy::of(info, world, registry, self.rules) {
            Policy::Own(ty) => ComponentFacts::own(ty, registry, world).zip(Some(can_be_built(ty))),
            Policy::Stored(form) => Some((ComponentFacts::stored(form, registry), true)),
            Policy::Rebuilt => None,
            Policy::Excluded => self.excluded.insert(id, holder).and(None),
            Policy::Unsupported => self.skipped.insert(id, holder).and(None),
        };
        let column = saved.map(|(facts, can_be_built)| Column {
            id,
            never_if: self
                .rules
                .never_if
                .get(&facts.id)
                .map_or(&[], Vec::as_slice),
            facts: self.list_type(&Arc::new(facts)),
            can_be_built,
        });
        self.known.insert(id, column.clone());
        column
    }

    /// The facts that all values of this type and form share.
    pub(super) fn list_type(&mut self, facts: &Arc<ComponentFacts>) -> Arc<ComponentFacts> {
        let is_same =
            |it: &&Arc<ComponentFacts>| it.id == facts.id && it.is_stored() == facts.is_stored();
        self.types.iter().find(is_same).cloned().unwrap_or_else(|| {
            self.types.push(facts.clone());
            facts.clone()
        })
    }

    /// A value of ours that is not in the world.
    pub(super) fn own_value<T: Component + Reflect>(&mut self, value: T) -> Option<Value> {
        let ty = self.registry.get(TypeId::of::<T>())?;
        let listed = (self.types.iter()).find(|it| it.id == ty.type_id() && !it.is_stored());
        let facts = match listed {
            Some(facts) => facts.clone(),
            None => self.list_type(&Arc::new(ComponentFacts::own(
                ty,
                self.registry,
                self.world,
            )?)),
        };
        let data = Box::new(value);
        Some(Value { data, facts })
    }

    /// The components of what stands in for `node` of the model under `root`.
    pub fn stand_in(
        &mut self,
        node: Entity,
        root: Entity,
        stand_in: PendingModelNode,
    ) -> Vec<Value> {
        let values = [
            self.own_value(stand_in),
            self.own_value(ChildOf(root)),
            #[cfg(feature = "bevy_transform")]
            super::models::pose(self.world, node, root).and_then(|pose| self.own_value(pose)),
        ];
        let _ = node;
        values.into_iter().flatten().collect()
    }

    /// The types of which a value is still held.
    pub(super) fn take_used_types(&mut self) -> Vec<Arc<ComponentFacts>> {
        // A condition may have left a type out everywhere. Only the list then holds it.
        self.known.clear();
        self.types.retain(|facts| Arc::strong_count(facts) > 1);
        core::mem::take(&mut self.types)
    }
}
