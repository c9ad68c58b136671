use bevy::ecs::entity_disabling::Disabled;
use bevy_lifespan_replicon::OnDisconnect;

use super::*;

fn role(peer: &Harness) -> WorldRole {
    *peer.world().resource()
}

#[test]
fn the_role_follows_the_connection_and_returns_to_what_it_was() {
    let (mut server, mut client) = (peer(default()), peer(default()));
    server.insert_resource(WorldRole::Service);
    server.connect_client(&mut client);
    assert_eq!(
        [role(&server), role(&client)],
        [WorldRole::Server, WorldRole::Client]
    );

    server.disconnect_client(&mut client);
    (server.world_mut().resource_mut::<NextState<ServerState>>()).set(ServerState::Stopped);
    server.step();
    assert_eq!(
        [role(&server), role(&client)],
        [WorldRole::Service, WorldRole::Game]
    );
}

#[test]
fn a_late_join_sees_the_living_born_and_nothing_of_the_dead() {
    let mut session = Session::new();
    let [dead, living] = ["dead", "living"].map(|name| session.spawn(unit(name)));
    session.step().edit(dead).destroy();
    session
        .step()
        .assert_clients_saw(["dead born", "dead died: request", "living born"]);

    session.join(peer(default()));
    assert_eq!(take_log(&mut session.step().clients[2]), ["living born"]);
    session.edit(living).destroy();
    session.step().assert_clients_saw(["living died: request"]);
}

#[test]
fn a_disconnect_unloads_every_ghost_and_a_reconnect_starts_afresh() {
    let mut session = Session::new();
    session.spawn(unit("tree"));
    session.spawn(unit("tree"));
    session.spawn(unit("tree"));
    session.step().assert_clients_saw(["tree born"; 3]);

    let mut client = session.clients.remove(0);
    let ghosts = units(&mut client);
    let world = client.world_mut();
    world.entity_mut(ghosts[0]).insert(Disabled);
    world.entity_mut(ghosts[1]).destroy();
    let local = world.spawn(Lifecycle::default()).id();
    session.server.disconnect_client(&mut client);
    assert_eq!(take_log(&mut client), ["tree died: scene unload"; 3]);
    assert!(client.world().get_entity(local).is_ok());
    session.step().assert_clients_saw(NOTHING);

    session.join(client);
    assert_eq!(take_log(&mut session.step().clients[1]), ["tree born"; 3]);
}

#[test]
fn kept_ghosts_are_local_from_then_on() {
    let keep = RepliconLifecyclePlugin::default().with_on_disconnect(OnDisconnect::Keep);
    let mut session = Session::new();
    session.spawn(unit("tree"));
    session.join(peer(keep));
    let mut client = session.step().clients.remove(2);
    session.server.disconnect_client(&mut client);
    assert_eq!(take_log(&mut client), ["tree born"]);

    let kept = units(&mut client)[0];
    session.join(client);
    let client = &mut session.step().clients[2];
    client.world_mut().entity_mut(kept).destroy();
    assert_eq!(take_log(client.step()), ["tree born", "tree died: request"]);
}

#[test]
#[should_panic(expected = "needs both `LifecyclePlugins` and `RepliconPlugins`")]
fn a_missing_plugin_is_named() {
    Harness::new(RepliconLifecyclePlugin::default()).step();
}
