use super::*;

#[test]
fn a_timer_on_the_server_ends_the_ghost() {
    let mut session = Session::new();
    session.spawn((unit("rocket"), Fuse(Harness::FRAME.as_secs_f32() * 2.0)));
    session.step().assert_clients_saw(["rocket born"]);
    session.step().assert_clients_saw(NOTHING);
    session.step().assert_clients_saw(["rocket died: request"]);
    assert_eq!(units(&mut session.clients[0]), []);
}

#[test]
fn an_owners_death_ends_its_members_whether_or_not_their_link_is_replicated() {
    let mut session = Session::new();
    let ship = session.spawn(unit("ship"));
    session.spawn((unit("flag"), ChildOf(ship)));
    session.spawn((unit("gun"), LinkedTo(ship)));
    session.spawn((unit("pilot"), ChildOf(ship), OutlivesOwner));
    session
        .step()
        .assert_clients_saw(["flag born", "gun born", "pilot born", "ship born"]);

    session.edit(ship).destroy();
    let deaths = [
        "flag died: request",
        "gun died: request",
        "ship died: request",
    ];
    session.step().assert_clients_saw(deaths);
    assert_eq!(units(&mut session.clients[0]).len(), 1);
}

#[test]
fn a_subscene_of_the_server_brings_its_ghosts_and_takes_them_along() {
    let forest = SceneSource::code(|scene| {
        scene.spawn(unit("tree"));
        scene.section(1).spawn(unit("bush"));
        Ok(())
    });
    let mut session = Session::new();
    let settings = SubSceneSettings::default().with_blocking_loads();
    session.server.insert_resource(settings);
    let forest = SubScene::new(forest).for_roles([WorldRole::Server]);
    let forest = session.spawn(forest.load_at_start());
    session
        .step()
        .assert_clients_saw(["bush born", "tree born"]);

    session
        .edit(forest)
        .get_mut::<LoadSubScene>()
        .unwrap()
        .disable();
    session
        .step()
        .assert_clients_saw(["bush died: request", "tree died: request"]);
}

#[test]
fn a_spawn_and_a_removal_that_arrive_together_are_a_birth_and_a_death() {
    let mut session = Session::new();
    let spark = session.spawn(unit("spark"));
    session.server.step();
    session.edit(spark).despawn();
    session
        .step()
        .assert_clients_saw(["spark born", "spark died: request"]);
}

#[test]
fn visibility_lost_and_regained_at_once_ends_the_old_ghost_and_starts_a_new_one() {
    let mut session = Session::new();
    let spy = session.spawn(unit("spy"));
    session.step().assert_clients_saw(["spy born"]);

    session.edit(spy).insert(Cloaked);
    session.server.step();
    session
        .edit(spy)
        .remove::<Cloaked>()
        .insert(Unit("tourist".into()));
    session
        .step()
        .assert_clients_saw(["spy died: request", "tourist born"]);

    // The old ghost's despawn must have left the new one mapped.
    session.edit(spy).destroy();
    session.step().assert_clients_saw(["tourist died: request"]);
}

#[test]
fn an_entity_that_is_only_referred_to_is_born_when_its_components_come() {
    let mut session = Session::new();
    let prey = session.spawn((unit("prey"), Cloaked));
    session.spawn((unit("hunter"), Target(prey)));
    session.step().assert_clients_saw(["hunter born"]);
    session.edit(prey).remove::<Cloaked>();
    session.step().assert_clients_saw(["prey born"]);
}

#[test]
fn a_clients_own_request_destroys_no_ghost() {
    let mut session = Session::new();
    let boss = session.spawn(unit("boss"));
    session.step().assert_clients_saw(["boss born"]);
    for client in &mut session.clients {
        let ghost = units(client)[0];
        client.world_mut().entity_mut(ghost).destroy();
    }
    session.step().step().assert_clients_saw(NOTHING);

    session.edit(boss).insert(Unit("loser".into()));
    session.step().edit(boss).destroy();
    session.step().assert_clients_saw(["loser died: request"]);
}

#[test]
fn a_replicated_resource_is_no_ghost_and_lasts_through_shutdown() {
    let mut session = Session::new();
    session.server.insert_resource(Score(3));
    session.step().assert_clients_saw(NOTHING);
    let world = session.clients[0].world_mut();
    world.shut_down();
    assert_eq!(world.resource::<Score>().0, 3);
}

#[test]
fn each_life_of_an_opted_in_pool_reaches_the_clients() {
    let mut session = Session::new();
    session.server.reuse_despite_hooks::<Unit, ()>();
    let fire = |session: &mut Session, name: &'static str| {
        let fire = move |mut buffer: InstantiateCommands| buffer.spawn_pooled(unit(name));
        let world = session.server.world_mut();
        bevy::ecs::system::RunSystemOnce::run_system_once(world, fire).unwrap();
    };
    fire(&mut session, "first");
    session.step().assert_clients_saw(["first born"]);
    let first = units(&mut session.server)[0];
    session.edit(first).destroy();
    fire(&mut session, "second");
    (session.step()).assert_clients_saw(["first died: request", "second born"]);
}
