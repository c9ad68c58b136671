//! Leaves out the entities that Bevy spawns for a model, and finds them again after a restore.
//!
//! A node that a saved entity names is saved as a [`PendingModelNode`], a stand-in under the
//! model's root.
//! Once Bevy has spawned the model again, the references move to the real node.

use bevy_app::App;
use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet, EntityIndexMap},
    prelude::*,
};
use bevy_lifespan_core::internal::EntityDraft;
#[cfg(feature = "bevy_transform")]
use bevy_transform::components::Transform;
use bevy_world_serialization::{WorldInstance, WorldInstanceReady, WorldInstanceSpawner};

use crate::{
    file::{ComponentFacts, Form, Role, copy},
    format::PendingModelNode,
};

/// The models of one save.
#[derive(Default)]
pub(crate) struct Models {
    /// The root of each node's model.
    roots: EntityHashMap<Entity>,
    stand_ins: EntityIndexMap<PendingModelNode>,
}

impl Models {
    pub fn take_nodes_out(world: &World, entities: &mut Vec<Entity>) -> Self {
        let mut roots = EntityHashMap::new();
        if let Some(spawner) = world.get_resource::<WorldInstanceSpawner>() {
            for &root in &*entities {
                if let Some(instance) = world.get::<WorldInstance>(root) {
                    let nodes = spawner.iter_instance_entities(**instance);
                    roots.extend(nodes.map(|node| (node, root)));
                }
            }
        }
        let before = entities.len();
        entities.retain(|entity| !roots.contains_key(entity));
        if entities.len() == before {
            roots.clear();
        }
        let stand_ins = EntityIndexMap::new();
        Self { roots, stand_ins }
    }

    /// Notes that `holder` names `node`. Returns whether that is a node which can be found again.
    pub fn name(&mut self, world: &World, node: Entity, holder: Entity) -> bool {
        if !self.stand_ins.contains_key(&node) {
            let Some((root, path)) = self.path_to(world, node) else {
                return false;
            };
            // The root of a model inside a model is a node too.
            if self.roots.contains_key(&root) && !self.name(world, root, node) {
                return false;
            }
            let holders = Vec::new();
            (self.stand_ins).insert(node, PendingModelNode { path, holders });
        }
        let holders = &mut self.stand_ins[&node].holders;
        holders.extend((holders.last() != Some(&holder)).then_some(holder));
        true
    }

    fn path_to(&self, world: &World, mut node: Entity) -> Option<(Entity, Vec<(String, u32)>)> {
        let root = *self.roots.get(&node)?;
        let is_node = |entity: Entity| self.roots.get(&entity) == Some(&root);
        let mut path = Vec::new();
        while node != root {
            // The game may have moved it out of its model, or made a cycle of it.
            let parent = world.get::<ChildOf>(node)?.parent();
            if !is_node(node) || path.len() > self.roots.len() {
                return None;
            }
            let name = name_of(world, node);
            let place = namesakes(world, parent, name, is_node).position(|other| other == node)?;
            path.push((name.to_owned(), place as u32));
            node = parent;
        }
        path.reverse();
        Some((root, path))
    }

    /// Each stand-in with its key and its root.
    pub fn into_stand_ins(
        self,
        world: &World,
    ) -> impl Iterator<Item = (Entity, Entity, PendingModelNode)> {
        self.stand_ins.into_iter().map(move |(node, mut stand_in)| {
            // Children get their parent back in this order.
            let children = world.get::<Children>(node).into_iter().flatten();
            let places: EntityHashMap<usize> = children.copied().zip(0..).collect();
            (stand_in.holders).sort_by_key(|holder| places.get(holder).copied());
            (node, self.roots[&node], stand_in)
        })
    }
}

/// Where `node` is in its model, so that what hangs from its stand-in is in its place meanwhile.
#[cfg(feature = "bevy_transform")]
pub(super) fn pose(world: &World, node: Entity, root: Entity) -> Option<Transform> {
    let parent = |&child: &Entity| Some(world.get::<ChildOf>(child)?.parent());
    let nodes = core::iter::successors(Some(node), parent).take_while(|&above| above != root);
    let transforms = nodes.filter_map(|node| world.get::<Transform>(node).copied());
    transforms.reduce(|below, above| above * below)
}

fn name_of(world: &World, node: Entity) -> &str {
    world.get::<Name>(node).map_or("", Name::as_str)
}

/// The nodes directly under `parent` that have this name.
fn namesakes(
    world: &World,
    parent: Entity,
    name: &str,
    is_node: impl Fn(Entity) -> bool,
) -> impl Iterator<Item = Entity> {
    let children = world.get::<Children>(parent).into_iter().flatten().copied();
    children.filter(move |&child| is_node(child) && name_of(world, child) == name)
}

/// Call it once all plugins have been added.
pub(crate) fn watch_for_models(app: &mut App) {
    if app.world().contains_resource::<WorldInstanceSpawner>() {
        app.add_observer(on_model_ready);
    }
}

fn on_model_ready(ready: On<WorldInstanceReady>, mut commands: Commands) {
    let ready = *ready.event();
    commands.queue(move |world: &mut World| replace_stand_ins(world, ready));
}

fn replace_stand_ins(world: &mut World, ready: WorldInstanceReady) {
    let root = ready.entity;
    let children = world.get::<Children>(root).into_iter().flatten();
    let stand_in = |&child: &Entity| Some((child, world.get::<PendingModelNode>(child)?.clone()));
    let stand_ins: Vec<_> = children.filter_map(stand_in).collect();
    let spawner = world.get_resource::<WorldInstanceSpawner>();
    let Some(spawner) = spawner.filter(|_| !stand_ins.is_empty()) else {
        return;
    };
    let nodes: EntityHashSet = spawner.iter_instance_entities(ready.instance_id).collect();
    let find = |(stand_in, PendingModelNode { path, .. }): &(Entity, PendingModelNode)| {
        let node = path.iter().try_fold(root, |parent, (name, place)| {
            namesakes(world, parent, name, |e| nodes.contains(&e)).nth(*place as usize)
        });
        if node.is_none() {
            let names: Vec<_> = path.iter().map(|(name, _)| name.as_str()).collect();
            log::warn!(
                "the model of entity {root} no longer has the node `{}`. What was attached to it \
                 is now attached to that entity",
                names.join("/")
            );
        }
        (*stand_in, node.unwrap_or(root))
    };
    // All at once, so that a joint between two nodes never names one node and one stand-in.
    let replacements: EntityHashMap<Entity> = stand_ins.iter().map(find).collect();
    for (stand_in, PendingModelNode { holders, .. }) in stand_ins {
        // The game may have attached more since the restore. Those go last.
        let children = world.get::<Children>(stand_in).map(|all| all.to_vec());
        for holder in holders.into_iter().chain(children.into_iter().flatten()) {
            replace_references(world, holder, &replacements);
        }
        _ = world.try_despawn(stand_in);
    }
}

fn replace_references(world: &mut World, holder: Entity, replacements: &EntityHashMap<Entity>) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let Ok(entity) = world.get_entity(holder) else {
        return;
    };
    let replaced = |&id| {
        let ty = registry.get(world.components().get_info(id)?.type_id()?)?;
        let facts = ComponentFacts::own(ty, &registry, world)?;
        let Form::Own { component, .. } = &facts.form else {
            return None;
        };
        if matches!(facts.role, Role::List(_)) || !facts.shape.holds_entities {
            return None;
        }
        let mut data = copy(component.reflect(entity)?.as_partial_reflect(), &registry)?;
        let mut has_changed = false;
        facts.map_entities(&mut *data, |named, _| {
            let node = replacements.get(&named).copied();
            has_changed |= node.is_some();
            node.unwrap_or(named)
        });
        has_changed.then_some((id, facts, data))
    };
    let components = entity.archetype().components().iter();
    let changed: Vec<_> = components.filter_map(replaced).collect();
    drop(registry);
    let mut draft = EntityDraft::default();
    for (id, facts, data) in changed {
        if let Some(component) = facts.build(data, world) {
            draft.push_boxed(world, id, component);
        }
    }
    draft.insert(world, holder);
}
