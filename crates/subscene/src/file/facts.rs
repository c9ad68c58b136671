//! What a component type is to a file.

use core::any::TypeId;
use std::{collections::HashMap, sync::Arc};

use bevy_ecs::prelude::*;
use bevy_reflect::{TypeRegistration, TypeRegistry};

use super::{Role, document::TypeFacts};

/// What Bevy knows of each component type, from a world of our own.
pub(super) struct Facts {
    world: World,
    known: HashMap<TypeId, Arc<TypeFacts>>,
}

impl Facts {
    pub fn new(registry: &TypeRegistry) -> Self {
        let mut world = World::new();
        // All of them, since a relationship shows as one only once both its sides are known.
        for (_, component) in registry.iter_with_data::<ReflectComponent>() {
            component.register_component(&mut world);
        }
        let known = HashMap::new();
        Self { world, known }
    }

    pub fn of(&mut self, registration: &TypeRegistration) -> Option<Arc<TypeFacts>> {
        let id = registration.type_id();
        if let Some(facts) = self.known.get(&id) {
            return Some(facts.clone());
        }
        let component_id = self.world.components().get_id(id)?;
        let facts = Arc::new(TypeFacts {
            id,
            path: registration.type_info().type_path(),
            component: registration.data::<ReflectComponent>()?.clone(),
            role: Role::of(
                component_id,
                self.world.components().get_info(component_id)?,
            ),
        });
        self.known.insert(id, facts.clone());
        Some(facts)
    }
}
