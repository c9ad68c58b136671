//! The rules by which a game gives components to the nodes of a `WorldAsset`.

use core::any::{TypeId, type_name};
use std::{collections::HashMap, sync::Arc};

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;

use super::{
    document::{FileEntity, Value},
    facts::ComponentFacts,
};
use crate::error::{LoadError, LoadErrorKind};

type Rule = Arc<dyn Fn(&mut SceneNode) -> Result + Send + Sync>;

/// In the order in which they were added.
#[derive(Resource, Clone, Default)]
pub(crate) struct NodeRules(pub Vec<Rule>);

/// One entity of a [`SceneSource::world_asset`](crate::SceneSource::world_asset), before it enters
/// the world. The rules of [`add_node_rule`](crate::SubSceneAppExt::add_node_rule) edit it.
pub struct SceneNode<'a> {
    path: &'a str,
    entity: &'a mut FileEntity,
    types: &'a mut InsertedTypes,
    /// The first type that a rule inserted and that is not a registered component.
    unknown: Option<&'static str>,
}

impl SceneNode<'_> {
    /// The asset path that the subscene's source names.
    pub fn asset_path(&self) -> &str {
        self.path
    }

    /// Its `Name`, or an empty string.
    pub fn name(&self) -> &str {
        self.get::<Name>().map_or("", Name::as_str)
    }

    /// One of its components, such as `GltfExtras`.
    pub fn get<C: Component + Reflect>(&self) -> Option<&C> {
        self.entity.get()
    }

    /// Adds a component, in place of any of its type. The type must be registered with
    /// `#[reflect(Component)]`, or the load fails. It may require components that are not.
    pub fn insert<C: Component + Reflect>(&mut self, component: C) -> &mut Self {
        self.remove::<C>();
        match self.types.facts(TypeId::of::<C>()) {
            Some(facts) => self.entity.values.push(Value {
                data: Box::new(component),
                facts,
            }),
            None => _ = self.unknown.get_or_insert(type_name::<C>()),
        }
        self
    }

    /// Takes a component away, if it has one. A node that loses its `ChildOf` keeps its place in
    /// the scene, and can then roam.
    pub fn remove<C: Component>(&mut self) -> &mut Self {
        (self.entity.values).retain(|value| value.facts.id != TypeId::of::<C>());
        self
    }
}

impl core::fmt::Debug for SceneNode<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("SceneNode")
            .field("asset_path", &self.path)
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

/// What is known of the types that the rules have inserted.
struct InsertedTypes {
    registry: AppTypeRegistry,
    /// A world of our own, to learn what Bevy knows of each component.
    world: World,
    facts: HashMap<TypeId, Option<Arc<ComponentFacts>>>,
}

impl InsertedTypes {
    fn facts(&mut self, id: TypeId) -> Option<Arc<ComponentFacts>> {
        let find = || {
            let registry = self.registry.read();
            let ty = registry.get(id)?;
            (ty.data::<ReflectComponent>()?).register_component(&mut self.world);
            ComponentFacts::own(ty, &registry, &self.world).map(Arc::new)
        };
        self.facts.entry(id).or_insert_with(find).clone()
    }
}

impl NodeRules {
    pub(super) fn apply(
        &self,
        path: &str,
        registry: &AppTypeRegistry,
        entities: &mut [FileEntity],
    ) -> Result<(), LoadError> {
        let mut types = InsertedTypes {
            registry: registry.clone(),
            world: World::new(),
            facts: HashMap::new(),
        };
        for entity in entities {
            let mut node = SceneNode {
                path,
                entity,
                types: &mut types,
                unknown: None,
            };
            let outcome = self.0.iter().try_for_each(|rule| rule(&mut node));
            let mut error = match (outcome, node.unknown) {
                (Err(error), _) => LoadError::from_source(&error),
                (Ok(()), Some(ty)) => unknown_type(ty),
                (Ok(()), None) => continue,
            };
            error.cause = format!("a rule for the node `{}`: {}", node.name(), error.cause);
            return Err(error);
        }
        Ok(())
    }
}

pub(super) fn unknown_type(name: impl core::fmt::Display) -> LoadError {
    let cause = format!(
        "unknown component `{name}`. Give it `#[reflect(Component)]`, and register it with \
         `register_type`"
    );
    LoadError::new(LoadErrorKind::UnknownType, cause)
}
