//! "An unload left things behind."

use bevy_ecs::prelude::*;
use bevy_lifespan::{Cause, Harness, Symptom, prelude::*};

use super::*;
use crate::support::*;

fn in_cave() -> (Harness, Entity) {
    let mut game = Harness::default();
    let cave = subscene(&mut game, "cave", &["bat", "rat", "troll"]);
    game.load(cave).unwrap();
    game.assert_no_findings();
    (game, cave)
}

#[test]
fn not_a_member() {
    let (mut game, cave) = in_cave();
    let bat = find(&game, "bat");
    let arrow = spawn(&mut game, "arrow", ());
    let flea = spawn(&mut game, "flea", ChildOf(bat));
    assert_no_cause(&game, flea, Cause::NotAMember);
    assert_cause(game.unload(cave), arrow, Cause::NotAMember);
}

#[test]
fn in_another_section() {
    let (mut game, cave) = in_cave();
    let [rat, troll] = ["rat", "troll"].map(|name| find(&game, name));
    game.world_mut()
        .get_mut::<SubSceneSections>(cave)
        .unwrap()
        .release(1);
    assert!(game.step_frames(2).world().get_entity(rat).is_err());
    let found = cause(&mut game, troll, |c| c.symptom() == Symptom::LeftByUnload);
    assert!(matches!(found, Cause::InSection { subscene, section: 2, .. } if subscene == cave));
}

#[test]
fn persistent_by_itself_or_through_an_owner() {
    let (mut game, cave) = in_cave();
    let bat = find(&game, "bat");
    game.world_mut().entity_mut(bat).insert(Persistent);
    let flea = spawn(&mut game, "flea", ChildOf(bat));
    assert_cause(game.unload(cave), bat, Cause::Persistent);
    assert_cause(&mut game, flea, Cause::Persistent);
}

#[test]
fn a_required_load_that_holds_the_pause_is_named() {
    let mut game = Harness::default();
    let level = SubScene::new(SceneSource::code(|_| Ok(())))
        .load_at_start()
        .required();
    let level = game.world_mut().spawn((level, Name::new("level"))).id();
    game.hold_load(level).step_frames(2);
    cause(&mut game, level, |c| matches!(c, Cause::PauseHeld { .. }));
}

#[test]
fn a_subscene_for_another_role_is_explained() {
    let mut game = Harness::default();
    let scene = SubScene::new(SceneSource::code(|_| Ok(())))
        .load_at_start()
        .for_roles([WorldRole::Server]);
    let scene = game.world_mut().spawn(scene).id();
    let explanation = game.step_frames(2).world().explain(scene);
    let is_the_role = |cause: &Cause| {
        matches!(
            cause,
            Cause::LoadForOtherRoles {
                role: WorldRole::Game,
                ..
            }
        )
    };
    assert!(explanation.causes().any(is_the_role), "{explanation}");
}

#[test]
fn an_owner_through_any_relationship_counts_unless_it_is_outlived() {
    #[derive(Component)]
    #[relationship(relationship_target = Riders)]
    struct Rides(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = Rides, linked_spawn)]
    struct Riders(Vec<Entity>);

    let (mut game, _) = in_cave();
    let bat = find(&game, "bat");
    let flea = spawn(&mut game, "flea", Rides(bat));
    let tick = spawn(&mut game, "tick", (Rides(bat), OutlivesOwner));
    let mite = spawn(&mut game, "mite", ChildOf(tick));
    cause(&mut game, flea, |c| matches!(c, Cause::InSection { .. }));
    assert_cause(&mut game, mite, Cause::NotAMember);
}

#[test]
fn an_owner_counts_however_far_up_it_is() {
    let (mut game, cave) = in_cave();
    let mut last = find(&game, "rat");
    for name in ["flea", "mite", "germ"] {
        last = spawn(&mut game, name, ChildOf(last));
    }
    let found = cause(&mut game, last, |c| c.symptom() == Symptom::LeftByUnload);
    assert!(matches!(found, Cause::InSection { subscene, section: 1, .. } if subscene == cave));
}

#[test]
fn a_load_that_has_stopped_making_progress_is_found_until_it_goes_on() {
    let mut game = Harness::default();
    let cave = SubScene::new(SceneSource::code(|_| Ok(()))).load_at_start();
    let cave = game.world_mut().spawn(cave).id();
    game.hold_load(cave).step_frames(100).assert_no_findings();
    game.step_frames(30);
    let found = cause(&mut game, cave, |c| matches!(c, Cause::LoadStalled { .. }));
    assert_says(found, "It waits for its source to be read");
    game.release_load(cave).load(cave).unwrap();
    game.assert_no_findings();
}
