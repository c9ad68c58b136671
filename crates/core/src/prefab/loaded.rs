//! Prefabs whose component types are known only at run time, such as those from files.

use std::sync::Arc;

use bevy_ecs::{bundle::BundleId, component::ComponentId, prelude::*};

use super::template::{BuildReference, Part, Prefab, PrefabParts, Reference, Template, Tie};
use crate::draft::EntityDraft;

/// The components of one entity of such a prefab, without the link to its owner.
pub trait LoadedPart: Send + Sync {
    /// Registers the components, and returns each id once.
    fn register(&self, world: &mut World) -> Vec<ComponentId>;

    /// Adds the components for the instance whose parts are `entities`.
    fn draft(&self, world: &mut World, draft: &mut EntityDraft, entities: &[Entity]);
}

struct Loaded<P>(P);

impl<P: LoadedPart> BuildReference for Loaded<P> {
    fn register(&self, world: &mut World) -> BundleId {
        let ids = self.0.register(world);
        world.register_dynamic_bundle(&ids).id()
    }

    fn insert(&self, world: &mut World, entity: Entity, parts: &PrefabParts) {
        let mut draft = EntityDraft::default();
        self.draft(world, &mut draft, parts);
        draft.insert(world, entity);
    }

    fn draft(&self, world: &mut World, draft: &mut EntityDraft, parts: &PrefabParts) {
        self.0.draft(world, draft, parts.entities);
    }
}

/// A prefab of `parts`, each with its owner's position. The root comes first, and an owner before
/// what it owns. Reports call it `name`.
pub fn loaded_prefab<P: LoadedPart + 'static>(
    name: &'static str,
    parts: Vec<(Option<(usize, Tie)>, P)>,
) -> Prefab {
    let scope = 0..parts.len();
    let (parts, references) = (parts.into_iter().enumerate())
        .map(|(part, (owner, components))| {
            let bundle = Arc::new(());
            let reference = Reference {
                part,
                scope: scope.clone(),
                build: Arc::new(Loaded(components)),
            };
            (Part { bundle, owner }, reference)
        })
        .unzip();
    Prefab(Arc::new(Template {
        name,
        parts,
        references,
        has_loaded_parts: true,
    }))
}
