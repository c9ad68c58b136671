//! What the adapter takes for granted about Replicon, checked without the adapter. Each module is
//! named for the function of its `ghosts` that relies on it.

use bevy::ecs::{event::EntityComponentsTrigger, lifecycle::DespawnEvent, resource::IsResource};
use bevy_replicon::shared::{
    replication::registry::{DespawnFn, ReplicationRegistry, ctx::DespawnCtx},
    server_entity_map::ServerEntityMap,
};

use super::*;

fn plain_peer() -> Harness {
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    let mut peer = Harness::new((StatesPlugin, replicon));
    peer.replicate::<Unit>()
        .replicate::<Target>()
        .replicate_resource::<Score>()
        .init_resource::<Log>();
    peer.step();
    peer
}

/// A server with one client, which `set_up` prepares before it connects.
fn plain_session(set_up: impl FnOnce(&mut Harness)) -> Session {
    let mut client = plain_peer();
    set_up(&mut client);
    let mut session = Session {
        server: plain_peer(),
        clients: Vec::new(),
    };
    session.join(client);
    session
}

fn copy_of(client: &Harness, entity: Entity) -> Option<Entity> {
    let map = client.world().resource::<ServerEntityMap>();
    map.to_client().get(&entity).copied()
}

/// Whether a copy is still mapped after the server's removal, which `despawn` handles.
fn stays_mapped(despawn: DespawnFn) -> bool {
    let mut session = plain_session(|client| {
        client
            .world_mut()
            .resource_mut::<ReplicationRegistry>()
            .despawn = despawn;
    });
    let tree = session.spawn(unit("tree"));
    let copy = copy_of(&session.step().clients[0], tree).unwrap();
    session.edit(tree).despawn();
    let client = &session.step().clients[0];
    assert!(
        client.world().get::<Unit>(copy).is_some(),
        "Replicon removed the copy by itself"
    );
    copy_of(client, tree).is_some()
}

mod build {
    use super::*;

    #[test]
    fn remote_comes_with_the_first_components_and_not_with_a_reference() {
        let mut session = plain_session(|_| {});
        let prey = session.spawn(Unit("prey".into()));
        session.spawn((unit("hunter"), Target(prey)));
        let copy = copy_of(&session.step().clients[0], prey).unwrap();
        assert!(session.clients[0].world().get::<Remote>(copy).is_none());

        session.edit(prey).insert(Replicated);
        let copy = session.step().clients[0].world().entity(copy);
        assert!(copy.contains::<Remote>() && copy.contains::<Unit>());
    }
}

mod release_resource {
    use super::*;

    fn note(added: On<Add<Remote>>, resources: Query<(), With<IsResource>>, mut log: ResMut<Log>) {
        if resources.contains(added.entity) {
            log.0.push("resource".into());
        }
    }

    #[test]
    fn a_replicated_resource_is_one_already_when_it_gets_remote() {
        let mut session = plain_session(|client| {
            client.add_observer(note);
        });
        session.server.insert_resource(Score(3));
        assert_eq!(take_log(&mut session.step().clients[0]), ["resource"]);
    }
}

mod unmap {
    use super::*;

    #[test]
    fn a_copy_that_outlives_its_removal_stays_mapped() {
        fn keep(_: &DespawnCtx, _: EntityWorldMut) {}

        assert!(stays_mapped(keep));
    }

    #[test]
    fn a_despawn_event_for_remote_unmaps_a_copy_that_lives_on() {
        fn announce(_: &DespawnCtx, copy: EntityWorldMut) {
            let entity = copy.id();
            let world = copy.into_world_mut();
            let trigger = EntityComponentsTrigger {
                components: &[world.register_component::<Remote>()],
                old_archetype: None,
                new_archetype: None,
            };
            world.trigger_with(DespawnEvent { entity }, trigger);
        }

        assert!(!stays_mapped(announce));
    }
}

mod leave_server {
    use super::*;

    fn note(map: Res<ServerEntityMap>, mut log: ResMut<Log>) {
        log.0.push(format!("{} mapped", map.to_server().len()));
    }

    #[test]
    fn a_disconnect_keeps_the_map_until_the_reset_and_despawns_nothing() {
        let mut session = plain_session(|client| {
            client.add_systems(
                OnExit(ClientState::Connected),
                note.before(ClientSystems::Reset),
            );
        });
        let tree = session.spawn(unit("tree"));
        let mut client = session.step().clients.remove(0);
        session.server.disconnect_client(&mut client);
        assert_eq!(take_log(&mut client), ["1 mapped"]);
        assert_eq!(copy_of(&client, tree), None);
        assert_eq!(units(&mut client).len(), 1);
    }
}
