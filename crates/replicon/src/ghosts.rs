//! A client's copies of the server's entities.

use bevy::{
    ecs::{
        event::EntityComponentsTrigger, lifecycle::DespawnEvent, resource::IsResource,
        world::DeferredWorld,
    },
    prelude::*,
};
use bevy_lifespan::{EndsWithSubScene, prelude::*};
use bevy_replicon::{
    client::confirm_history::ConfirmHistory,
    prelude::*,
    shared::{
        replication::registry::{ReplicationRegistry, ctx::DespawnCtx},
        server_entity_map::ServerEntityMap,
    },
};

use crate::disconnect::OnDisconnect;

pub(crate) fn build(app: &mut App, on_disconnect: OnDisconnect) {
    let leave = move |world: &mut World| leave_server(world, on_disconnect);
    // `Remote` comes with the first components. An entity that is only referred to has neither.
    app.register_required_components::<Remote, Ghost>()
        .register_required_components::<Remote, InitializeEntity>()
        .add_observer(release_resource)
        .add_observer(adopt_local)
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

/// Replicon adds `Remote` to an entity of the client's own when their `Signature`s match.
fn adopt_local(added: On<Add<Remote>>, mut world: DeferredWorld) {
    let Some(before) = added.trigger().old_archetype else {
        return;
    };
    let had = |id: Option<_>| id.is_some_and(|id| before.contains(id));
    let is_member = had(world.component_id::<InSubScene>());
    // Its birth goes by the subscene's flag. The other stays on it, disabled, so that no component
    // that arrives later adds it again.
    if had(world.component_id::<InitializeSubSceneEntity>())
        && !had(world.component_id::<InitializeEntity>())
        && let Some(mut flag) = world.get_mut::<InitializeEntity>(added.entity)
    {
        flag.disable();
    }
    // The next load brings it again, and Replicon matches only one entity to a signature.
    if is_member {
        (world.commands().entity(added.entity)).try_insert(EndsWithSubScene);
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
                // The client loaded it, and the next connection matches it again.
                _ if ghost.contains::<EndsWithSubScene>() && ghost.contains::<InSubScene>() => {
                    ghost.remove::<(Ghost, EndsWithSubScene, Remote, ConfirmHistory)>()
                }
                OnDisconnect::Destroy => ghost.confirm_removal_for(DestroyReason::SceneUnload),
                OnDisconnect::Keep => ghost.remove::<Ghost>(),
            };
        }
    }
}
