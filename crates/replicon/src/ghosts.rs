//! A client's copies of the server's entities.

use bevy::{
    ecs::{event::EntityComponentsTrigger, lifecycle::DespawnEvent, resource::IsResource},
    prelude::*,
};
use bevy_lifespan::prelude::*;
use bevy_replicon::{
    prelude::*,
    shared::{
        replication::registry::{ReplicationRegistry, ctx::DespawnCtx},
        server_entity_map::ServerEntityMap,
    },
};

use crate::OnDisconnect;

pub(crate) fn build(app: &mut App, on_disconnect: OnDisconnect) {
    let leave = move |world: &mut World| leave_server(world, on_disconnect);
    // `Remote` comes with the first components. An entity that is only referred to has neither.
    app.register_required_components::<Remote, Ghost>()
        .register_required_components::<Remote, InitializeEntity>()
        .add_observer(release_resource)
        .add_systems(
            OnExit(ClientState::Connected),
            leave.before(ClientSystems::Reset),
        );
}

pub(crate) fn intercept_removals(app: &mut App) {
    let mut registry = app.world_mut().resource_mut::<ReplicationRegistry>();
    registry.despawn = remove;
}

/// Resources are entities too, but destroy systems count on them to last through shutdown.
fn release_resource(
    added: On<Add<Remote>>,
    resources: Query<(), With<IsResource>>,
    mut commands: Commands,
) {
    if resources.contains(added.entity) {
        (commands.entity(added.entity)).try_remove::<(Ghost, Lifecycle)>();
    }
}

fn remove(_: &DespawnCtx, mut entity: EntityWorldMut) {
    if entity.contains::<Ghost>() {
        let ghost = entity.confirm_removal().id();
        unmap(entity.into_world_mut(), ghost);
    } else {
        entity.despawn();
    }
}

/// Without this, an entity that the server shows again at once would be written into the dying
/// ghost, and be lost with it. The map can only be edited through Replicon's observer.
fn unmap(world: &mut World, entity: Entity) {
    let trigger = EntityComponentsTrigger {
        components: &[world.register_component::<Remote>()],
        old_archetype: None,
        new_archetype: None,
    };
    world.trigger_with(DespawnEvent { entity }, trigger);
}

fn leave_server(world: &mut World, on_disconnect: OnDisconnect) {
    // The map also knows the ghosts that are hidden from queries.
    let Some(map) = world.get_resource::<ServerEntityMap>() else {
        return;
    };
    let mut mapped: Vec<_> = map.to_server().keys().copied().collect();
    mapped.sort_unstable();
    for entity in mapped {
        if let Ok(mut ghost) = world.get_entity_mut(entity)
            && ghost.contains::<Ghost>()
        {
            match on_disconnect {
                OnDisconnect::Destroy => ghost.confirm_removal_for(DestroyReason::SceneUnload),
                OnDisconnect::Keep => ghost.remove::<Ghost>(),
            };
        }
    }
}
