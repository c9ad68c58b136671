//! Entities that both sides make themselves, and that Replicon matches by their `Signature`.

use super::*;

/// Replicated, and enrols its entity.
#[derive(Component, Serialize, Deserialize)]
#[require(InitializeEntity)]
pub struct Burning;

#[derive(Component)]
struct Hinge;

/// Births and deaths of all units on the client, matched or not.
#[derive(Resource, Default)]
struct Story(Vec<String>);

/// One side's copy of a door that is in `section`.
fn room(section: u32, flag: impl Bundle + Clone) -> SubScene {
    SubScene::new(SceneSource::code(move |scene| {
        let door = (Unit("door".into()), Replicated, Signature::from("door"));
        let door = scene.section(section).spawn((door, flag.clone()));
        (scene.section(section)).spawn_with(move |ids| (Hinge, ChildOf(ids.get(door))));
        Ok(())
    }))
}

fn flagged_room() -> SubScene {
    room(0, InitializeSubSceneEntity::default())
}

/// A server, and a client that keeps a `Story`.
fn pair() -> Session {
    let births = |new: Initializing<&Unit>, mut story: ResMut<Story>| {
        story.0.extend(new.iter().map(|_| "born".to_owned()));
    };
    let deaths = |dying: Destroying<&Unit>, mut story: ResMut<Story>| {
        let reasons = dying.with_deaths().map(|(_, death)| death.reason);
        story.0.extend(reasons.map(|reason| reason.to_string()));
    };
    let mut session = Session::new();
    session.clients.truncate(1);
    let blocking = SubSceneSettings::default().with_blocking_loads();
    session.server.insert_resource(blocking.clone());
    session.clients[0]
        .insert_resource(blocking)
        .init_resource::<Story>()
        .add_systems(InitializeSystemGroup, births)
        .add_systems(DestroySystemGroup, deaths);
    session
}

fn load(peer: &mut Harness, room: SubScene) -> Entity {
    let room = peer.world_mut().spawn(room).id();
    peer.load(room).unwrap();
    room
}

/// Loads the room on the client and then on the server. Returns the client's and the server's.
fn load_on_both(session: &mut Session, room: impl Fn() -> SubScene) -> (Entity, Entity) {
    let rooms = (
        load(&mut session.clients[0], room()),
        load(&mut session.server, room()),
    );
    matched_door(&mut session.step().clients[0]);
    rooms
}

#[track_caller]
fn matched_door(client: &mut Harness) -> Entity {
    let [door] = units(client)[..] else {
        panic!("not one door: {:?}", units(client));
    };
    let parts = client.world().entity(door);
    assert!(parts.contains::<Ghost>() && parts.contains::<Children>());
    door
}

#[track_caller]
fn assert_story<const N: usize>(session: &mut Session, expected: [&str; N]) {
    let client = &mut session.step().clients[0];
    assert_eq!(client.world().resource::<Story>().0, expected);
    client.assert_once_each();
}

#[test]
fn a_matched_member_is_initialized_once_whichever_flag_it_has() {
    let rooms: [fn() -> SubScene; 3] = [
        flagged_room,
        || room(0, InitializeEntity::default()),
        || room(0, ()),
    ];
    for room in rooms {
        let mut session = pair();
        load_on_both(&mut session, room);
        let door = units(&mut session.server)[0];
        session.edit(door).insert(Burning);
        assert_story(&mut session, ["born"]);
    }
}

#[test]
fn a_predicted_entity_is_initialized_once_and_is_the_servers_to_end() {
    let mut session = pair();
    let shot = || (unit("shot"), Signature::from("shot"));
    let predicted = session.clients[0].world_mut().spawn(shot()).id();
    let real = session.step().spawn(shot());
    session.step().clients[0]
        .world_mut()
        .entity_mut(predicted)
        .destroy();
    assert_story(&mut session, ["born"]);
    session.edit(real).destroy();
    assert_story(&mut session, ["born", "request"]);
}

#[test]
fn a_matched_member_obeys_the_server_while_it_is_loaded() {
    let mut session = pair();
    load_on_both(&mut session, flagged_room);
    let door = matched_door(&mut session.clients[0]);
    session.clients[0].world_mut().entity_mut(door).destroy();
    assert_story(&mut session, ["born"]);

    let door = units(&mut session.server)[0];
    session.edit(door).destroy();
    assert_story(&mut session, ["born", "request"]);
}

#[test]
fn a_matched_member_ends_with_its_subscene_however_that_goes() {
    let endings: [fn(&mut World, Entity); 3] = [
        |world, room| world.get_mut::<LoadSubScene>(room).unwrap().disable(),
        |world, room| _ = world.despawn(room),
        |world, room| world.get_mut::<SubSceneSections>(room).unwrap().release(1),
    ];
    for end in endings {
        let mut session = pair();
        let (local, remote) = load_on_both(&mut session, || room(1, InitializeEntity::default()));
        end(session.clients[0].world_mut(), local);
        assert_story(&mut session, ["born", "scene unload"]);

        session.server.unload(remote);
        assert_story(&mut session, ["born", "scene unload"]);
        assert!(units(&mut session.clients[0]).is_empty());
    }
}

#[test]
fn a_level_that_both_sides_load_again_is_matched_again() {
    let mut session = pair();
    for _ in 0..2 {
        session.clients[0].world_mut().swap_level(flagged_room());
        session.clients[0].step_frames(2);
        session.server.world_mut().swap_level(flagged_room());
        matched_door(&mut session.step().step().clients[0]);
    }
    assert_story(&mut session, ["born", "scene unload", "born"]);
}

#[test]
fn a_disconnect_gives_a_matched_member_back_to_its_subscene() {
    let mut session = pair();
    load_on_both(&mut session, flagged_room);
    let mut client = session.clients.remove(0);
    let door = matched_door(&mut client);
    session.server.disconnect_client(&mut client);
    assert!(client.step().world().get::<Ghost>(door).is_none());

    session.join(client);
    assert_eq!(matched_door(&mut session.step().clients[0]), door);
    assert_story(&mut session, ["born"]);
}

#[test]
fn a_ghost_that_only_joined_a_subscene_outlives_it() {
    let mut session = pair();
    session.spawn(unit("guest"));
    let client = &mut session.step().clients[0];
    let guest = units(client)[0];
    let hall = load(client, SubScene::new(SceneSource::code(|_| Ok(()))));
    (client.world_mut().entity_mut(guest)).insert(InSubScene::new(hall));
    client.unload(hall);
    assert_story(&mut session, ["born"]);
}
