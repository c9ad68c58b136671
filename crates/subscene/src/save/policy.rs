//! What a save does with each type of component.

use core::{
    any::TypeId,
    sync::atomic::{AtomicBool, Ordering},
};
use std::{collections::BTreeSet, sync::Arc};

use bevy_ecs::{
    component::{ComponentId, ComponentInfo},
    prelude::*,
};
use bevy_reflect::{PartialReflect, TypeInfo, TypeRegistration, TypeRegistry};
use bevy_world_serialization::WorldInstance;

use super::{models::Models, select};
use crate::{
    file::{Codec, ComponentFacts, Role, SaveRules, StoredForm, copy, writes_itself},
    subscene::SubSceneState,
};

/// The type paths of the resources that belong to a saved game.
#[derive(Resource, Default)]
pub(crate) struct SavedResources(pub BTreeSet<&'static str>);

pub(super) enum Policy<'a> {
    /// We or Bevy make it again, and nobody needs telling.
    Rebuilt,
    /// A rule leaves it out.
    Excluded,
    /// Reflection cannot write it.
    Unsupported,
    Own(&'a TypeRegistration),
    Stored(&'a Arc<StoredForm>),
}

impl<'a> Policy<'a> {
    pub fn of(
        info: &ComponentInfo,
        world: &World,
        registry: &'a TypeRegistry,
        rules: &'a SaveRules,
    ) -> Self {
        let rebuilt = [TypeId::of::<SubSceneState>(), TypeId::of::<WorldInstance>()];
        let Some(id) = info.type_id().filter(|id| !rebuilt.contains(id)) else {
            return Self::Rebuilt;
        };
        let ty = registry.get(id);
        let name = info.name().to_string();
        let path = ty.map_or(&*name, |ty| ty.type_info().type_path());
        let role = Role::of(info, world.components());
        let is_kept = match ty.is_some_and(TypeRegistration::contains::<ReflectResource>) {
            true => !rules.is_never_saved(id, path),
            false => rules.keeps(id, path, &role),
        };
        match (rules.stored.get(&id), ty) {
            (Some(form), _) if is_kept => Self::Stored(form),
            _ if matches!(role, Role::Derived) => Self::Rebuilt,
            _ if !is_kept => Self::Excluded,
            (_, Some(ty)) if can_be_written(ty) => Self::Own(ty),
            _ => Self::Unsupported,
        }
    }
}

/// Bevy's cameras, for one, require components that are reflected but have no written form.
fn can_be_written(ty: &TypeRegistration) -> bool {
    let is_opaque = matches!(ty.type_info(), TypeInfo::Opaque(_));
    ty.contains::<ReflectComponent>() && (!is_opaque || writes_itself(ty))
}

/// Set once a save or a memory has held avian's types, and no rule has left any of them out.
#[derive(Resource, Default)]
pub(super) struct AvianWithoutRules(AtomicBool);

/// `types` are those that are being copied for a save or a memory.
pub(crate) fn warn_of_avian<'a>(
    world: &World,
    rules: &SaveRules,
    types: impl Iterator<Item = &'a Arc<ComponentFacts>> + Clone,
) {
    let lacks_rules = |prefix: &&str| {
        types.clone().any(|facts| facts.path.starts_with(prefix)) && !rules.leaves_out_any(prefix)
    };
    if ["avian2d::", "avian3d::"].iter().any(lacks_rules)
        && let Some(noticed) = world.get_resource::<AvianWithoutRules>()
        && !noticed.0.swap(true, Ordering::Relaxed)
    {
        log::warn!(
            "a save or a subscene's memory holds avian's types, and will bring bodies back mixed \
             up and without colliders. Add `AvianLifecyclePlugin` from `bevy_lifespan_avian`"
        );
    }
}

/// Whether a save or a memory of this world has held avian's types without the adapter's rules.
pub fn saved_avian_without_adapter(world: &World) -> bool {
    (world.get_resource::<AvianWithoutRules>()).is_some_and(|set| set.0.load(Ordering::Relaxed))
}

/// The entities that `save_game` would hold, in the order of `Restored::entities`. The stand-ins
/// for model nodes follow them there.
pub fn saved_entities(world: &World) -> Vec<Entity> {
    let mut entities = select::saved(world, None);
    Models::take_nodes_out(world, &mut entities);
    entities
}

/// The resources that `save_resource` has named.
pub fn saved_resources(world: &World) -> Vec<TypeId> {
    let Some((saved, registry)) =
        (world.get_resource::<SavedResources>()).zip(world.get_resource::<AppTypeRegistry>())
    else {
        return Vec::new();
    };
    let registry = registry.read();
    let type_id = |path: &&str| Some(registry.get_with_type_path(path)?.type_id());
    saved.0.iter().filter_map(type_id).collect()
}

/// What a save would hold of one component.
pub enum SavedValue {
    /// A rule leaves it out, or it is made again.
    Excluded,
    /// Reflection cannot write it.
    Unsupported,
    /// Its saved form, with the entities of this world. A `serde` form is a `String` of RON.
    Value(Box<dyn PartialReflect>),
}

/// What a save would hold of this component of `entity`.
pub fn saved_value(world: &World, entity: Entity, component: ComponentId) -> SavedValue {
    let (Some(info), Ok(holder), Some(registry), Some(rules)) = (
        world.components().get_info(component),
        world.get_entity(entity),
        world.get_resource::<AppTypeRegistry>(),
        world.get_resource::<SaveRules>(),
    ) else {
        return SavedValue::Unsupported;
    };
    let conditions = info.type_id().and_then(|ty| rules.never_if.get(&ty));
    if conditions.is_some_and(|all| all.iter().any(|holds| holds(world, entity))) {
        return SavedValue::Excluded;
    }
    let registry = registry.read();
    let value = match Policy::of(info, world, &registry, rules) {
        Policy::Rebuilt | Policy::Excluded => return SavedValue::Excluded,
        Policy::Unsupported => None,
        Policy::Own(ty) => (ty.data::<ReflectComponent>())
            .and_then(|own| copy(own.reflect(holder)?.as_partial_reflect(), &registry)),
        Policy::Stored(form) => (form.store)(holder).and_then(|data| match form.codec {
            Codec::Reflected(_) => Some(data),
            Codec::Serde { encode, .. } => Some(Box::new(ron::to_string(encode(&*data)?).ok()?)),
        }),
    };
    value.map_or(SavedValue::Unsupported, SavedValue::Value)
}
