//! The resources that a scene file brings.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::catch_and_report;

use crate::{
    content::ResourceClaim,
    error::{LoadError, LoadErrorKind},
    record::Record,
    subscene::SubScene,
};

/// The entity that holds the resource of this type, and the means to remove it from there.
fn find(world: &World, type_path: &str) -> Option<(Entity, ReflectComponent)> {
    let registry = world.get_resource::<AppTypeRegistry>()?.read();
    let registration = registry.get_with_type_path(type_path)?;
    let id = world.components().get_valid_id(registration.type_id())?;
    let entity = world
        .resource_entities()
        .get(id)
        .filter(|_| world.contains_resource_by_id(id))?;
    Some((entity, registration.data::<ReflectComponent>()?.clone()))
}

pub(super) fn exists(world: &World, type_path: &str) -> bool {
    find(world, type_path).is_some()
}

pub(super) fn remove(world: &mut World, type_path: &str) {
    if let Some((entity, component)) = find(world, type_path) {
        catch_and_report(world, "a hook of a resource", |world| {
            component.remove(&mut world.entity_mut(entity));
        });
    }
}

/// Removes the resources that the subscene's file has added.
pub(super) fn remove_added(world: &mut World, subscene: Entity) {
    while let Some(type_path) = Record::get_mut(world, subscene).resources.last().cloned() {
        remove(world, &type_path);
        Record::get_mut(world, subscene).resources.pop();
    }
}

/// Refuses to overwrite a live resource, unless the subscene allows it or it is `leaving`.
pub(super) fn check(
    world: &World,
    subscene: Entity,
    claims: &[ResourceClaim],
    leaving: &[&String],
) -> Result<(), LoadError> {
    if world
        .get::<SubScene>(subscene)
        .is_some_and(|scene| scene.overwrite_resources)
    {
        return Ok(());
    }
    let is_live = |path| exists(world, path) && leaving.iter().all(|&leaving| leaving != path);
    let Some(claim) = claims.iter().find(|claim| is_live(claim.type_path)) else {
        return Ok(());
    };
    let cause = format!(
        "the resource `{}` exists already. Take it out of the file, or allow this with \
         `SubScene::overwrite_resources`",
        claim.type_path
    );
    Err(LoadError {
        line: claim.line,
        ..LoadError::new(LoadErrorKind::LiveResource, cause)
    })
}
