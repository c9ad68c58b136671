//! Compares the components of one entity with those of its restored copy.

use core::any::TypeId;

use bevy_ecs::{component::ComponentId, prelude::*, relationship::RelationshipAccessor};
use bevy_lifespan_subscene::internal::{SavedValue, saved_value};

use super::values::{Mismatch, Values};

const NOT_REFLECTED: &str = "It is not reflected, so no save holds it. Use `save_as`, or add it \
    again in a system that takes `Entering`";
const NOT_MADE_AGAIN: &str = "Saves leave it out, and nothing has made it again. Add it in a \
    system that takes `Entering`";
const OTHER_STATE: &str = "If its plugin derives it, use `never_save`. Otherwise it follows from \
    state that is not saved, such as a resource, a `Local` or an ignored field";

/// A component or resource that differs.
pub(super) struct Finding {
    pub name: String,
    pub mismatch: Mismatch,
    pub advice: &'static str,
}

pub(super) struct Components<'a> {
    pub values: Values<'a>,
    pub ignored: &'a [TypeId],
}

impl Components<'_> {
    /// A component that only one of the two has.
    pub fn missing(&self, original: Entity, restored: Entity) -> Option<Finding> {
        let (first, second) = (self.values.original, self.values.restored);
        let (ours, theirs) = (self.types(first, original), self.types(second, restored));
        let only_in = |one: &[(String, TypeId)], other: &[(String, TypeId)]| {
            let is_shared = |ty| other.iter().any(|&(_, found)| found == ty);
            one.iter().find(|&&(_, ty)| !is_shared(ty)).cloned()
        };
        if let Some((name, ty)) = only_in(&ours, &theirs) {
            let advice = match saved_value(first, original, id_of(first, ty)?) {
                SavedValue::Unsupported => NOT_REFLECTED,
                SavedValue::Excluded => NOT_MADE_AGAIN,
                SavedValue::Value(_) => OTHER_STATE,
            };
            let mismatch = Mismatch::new("there", "missing");
            return Some(Finding {
                name,
                mismatch,
                advice,
            });
        }
        only_in(&theirs, &ours).map(|(name, _)| Finding {
            name,
            mismatch: Mismatch::new("missing", "there"),
            advice: OTHER_STATE,
        })
    }

    /// A saved component with another value. Derived ones may rightly differ, as indices do.
    pub fn unequal(&self, original: Entity, restored: Entity) -> Option<Finding> {
        (self.types(self.values.original, original).into_iter())
            .find_map(|(name, ty)| self.value(name, ty, original, restored))
    }

    pub fn resource(&self, ty: TypeId) -> Option<Finding> {
        let registration = self
            .values
            .registry
            .get(ty)
            .filter(|_| !self.ignored.contains(&ty))?;
        let name = registration.type_info().type_path().to_owned();
        let holder = |world: &World| {
            let id = id_of(world, ty)?;
            (world.resource_entities().get(id)).filter(|_| world.contains_resource_by_id(id))
        };
        let mismatch = match (holder(self.values.original), holder(self.values.restored)) {
            (Some(original), Some(restored)) => return self.value(name, ty, original, restored),
            (Some(_), None) => Mismatch::new("there", "missing"),
            (None, Some(_)) => Mismatch::new("missing", "there"),
            (None, None) => return None,
        };
        Some(Finding {
            name,
            mismatch,
            advice: OTHER_STATE,
        })
    }

    fn value(
        &self,
        name: String,
        ty: TypeId,
        original: Entity,
        restored: Entity,
    ) -> Option<Finding> {
        let saved = |world, entity| match saved_value(world, entity, id_of(world, ty)?) {
            SavedValue::Value(value) => Some(value),
            SavedValue::Excluded | SavedValue::Unsupported => None,
        };
        let (a, b) = (
            saved(self.values.original, original)?,
            saved(self.values.restored, restored)?,
        );
        let mismatch = self.values.mismatch(&*a, &*b)?;
        Some(Finding {
            name,
            mismatch,
            advice: OTHER_STATE,
        })
    }

    /// By name, so that the same one is first in every run. A relationship's list is left out: it
    /// may hold entities that are not saved, and each link is compared at its other end.
    fn types(&self, world: &World, entity: Entity) -> Vec<(String, TypeId)> {
        let mut types = Vec::new();
        for (_, info) in world.inspect_entity(entity).into_iter().flatten() {
            let is_list = matches!(
                info.relationship_accessor(),
                Some(RelationshipAccessor::RelationshipTarget { .. })
            );
            if let Some(ty) = info
                .type_id()
                .filter(|ty| !is_list && !self.ignored.contains(ty))
            {
                let path = self
                    .values
                    .registry
                    .get(ty)
                    .map(|found| found.type_info().type_path());
                types.push((
                    path.map_or_else(|| info.name().to_string(), str::to_owned),
                    ty,
                ));
            }
        }
        types.sort_by(|a, b| a.0.cmp(&b.0));
        types
    }
}

fn id_of(world: &World, ty: TypeId) -> Option<ComponentId> {
    world.components().get_valid_id(ty)
}
