//! A level file that was edited after the save.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Cause, Harness, prelude::*};

use super::support::*;
use crate::{saves::support::*, support::*};

#[derive(Resource, Default)]
struct Dropped(Vec<String>);

fn with_level(members: &[(u32, String)]) -> Harness {
    let lines = members
        .iter()
        .map(|(key, all)| format!("{key}: (components: {{{all}}}),\n"));
    let text = format!(
        "(resources: {{}}, entities: {{\n{}}})",
        lines.collect::<String>()
    );
    game_with(|app| {
        app.add_scene_source("level", SceneSource::text(text))
            .init_resource::<Dropped>()
            .add_observer(|event: On<ChangesDropped>, mut all: ResMut<Dropped>| {
                all.0.extend_from_slice(&event.members);
            });
    })
}

/// A member without a name. The tests tell it by its `most`.
fn goblin(most: u32) -> String {
    format!(r#""game::Health": (now: 0, most: {most}), "bevy_lifespan::InitializeEntity": ()"#)
}

fn named(name: &str, most: u32) -> String {
    format!(r#""bevy_ecs::name::Name": "{name}", {}"#, goblin(most))
}

fn with(member: String, more: &str) -> String {
    format!("{member}, {more}")
}

/// Hits each member of `before` as many times as its key, and kills the one with the key 99. Returns
/// `most` and the hits of each member of `after`, and the changes that were dropped.
fn patched(
    before: &[(u32, String)],
    after: &[(u32, String)],
) -> (Vec<(u32, Option<u32>)>, Vec<String>) {
    components! { struct Hits(u32); }
    let mut results = Vec::new();
    for saves_loaded in [false, true] {
        let mut game = with_level(before);
        game.register_type::<Hits>();
        let level = game.visit("level", SceneSource::named("level"));
        let world = game.world_mut();
        let members: Vec<_> = world
            .query::<(Entity, &Health)>()
            .iter(world)
            .map(|(it, h)| (it, h.most))
            .collect();
        for (entity, most) in members {
            let (key, _) = before
                .iter()
                .find(|(_, it)| it.contains(&format!("most: {most})")))
                .unwrap();
            match key {
                99 => _ = world.despawn(entity),
                50.. => {}
                _ => _ = world.entity_mut(entity).insert(Hits(*key)),
            }
        }
        if !saves_loaded {
            game.leave(level);
        }
        let mut later = with_level(after);
        later.register_type::<Hits>();
        let mut later = restore(later, save(&game, SaveFormat::Compact));
        let level = later.named("level");
        later.leave_and_come_back(level);
        let dropped = later.world().resource::<Dropped>().0.clone();
        let checkup = later.world_mut().checkup();
        let is_told = checkup
            .findings()
            .iter()
            .any(|it| matches!(it.cause, Cause::ChangesDropped { .. }));
        assert_eq!(is_told, !dropped.is_empty());
        // A second visit finds the same, and has nothing more to report.
        for _ in 0..2 {
            let world = later.world_mut();
            let mut all = world.query::<(&Health, Option<&Hits>)>();
            let mut found: Vec<_> = all
                .iter(world)
                .map(|(it, hits)| (it.most, hits.map(|it| it.0)))
                .collect();
            found.sort();
            results.push((found, world.resource::<Dropped>().0.clone()));
            later.leave_and_come_back(level);
        }
    }
    results.dedup();
    assert_eq!(results.len(), 1, "{results:?}");
    results.remove(0)
}

#[test]
fn members_that_are_added_removed_or_reordered_under_their_keys() {
    let before = [
        (1, goblin(11)),
        (2, goblin(12)),
        (3, goblin(13)),
        (99, goblin(14)),
    ];
    let after = [
        (99, goblin(14)),
        (4, goblin(15)),
        (3, goblin(13)),
        (1, goblin(11)),
    ];
    let (members, dropped) = patched(&before, &after);
    assert_eq!(members, [(11, Some(1)), (13, Some(3)), (15, None)]);
    assert_eq!(dropped, ["the member with the key 2"]);
}

#[test]
fn an_editor_that_renumbers_every_key() {
    let before = [
        (1, goblin(11)),
        (2, goblin(12)),
        (3, goblin(13)),
        (99, goblin(14)),
    ];
    let after = [
        (1, goblin(15)),
        (2, goblin(14)),
        (3, goblin(11)),
        (99, goblin(13)),
    ];
    let (members, dropped) = patched(&before, &after);
    assert_eq!(members, [(11, Some(1)), (13, Some(3)), (15, None)]);
    assert_eq!(dropped, ["the member with the key 2"]);
}

#[test]
fn a_key_is_not_trusted_once_others_have_been_renumbered() {
    let before = [(1, goblin(11)), (2, goblin(12)), (3, goblin(13))];
    let (members, dropped) = patched(&before, &[(1, goblin(22)), (2, goblin(13))]);
    assert_eq!(
        (members, dropped.len()),
        (vec![(13, Some(3)), (22, None)], 2)
    );
}

#[test]
fn a_member_that_is_edited_keeps_its_changes_and_gets_the_edit() {
    let before = [
        (1, goblin(11)),
        (2, goblin(12)),
        (50, goblin(13)),
        (99, goblin(14)),
    ];
    let lit = with(goblin(22), r#""game::Fuse": (90.0)"#);
    let after = [
        (1, goblin(21)),
        (2, lit),
        (50, goblin(23)),
        (99, goblin(24)),
    ];
    let (members, dropped) = patched(&before, &after);
    assert_eq!(members, [(21, Some(1)), (22, Some(2)), (23, None)]);
    assert_eq!(dropped, [""; 0]);
}

#[test]
fn a_name_finds_a_member_that_is_both_edited_and_renumbered() {
    let before = [
        (1, named("ann", 11)),
        (2, named("bob", 12)),
        (3, goblin(13)),
    ];
    let after = [
        (1, goblin(23)),
        (2, named("ann", 21)),
        (3, named("bob", 22)),
    ];
    let (members, dropped) = patched(&before, &after);
    assert_eq!(members, [(21, Some(1)), (22, Some(2)), (23, None)]);
    assert_eq!(dropped, ["the member with the key 3"]);
}

#[test]
fn another_thing_under_an_old_key_gets_nothing() {
    let (lit, unsaved) = (
        r#""game::Fuse": (90.0)"#,
        r#""bevy_lifespan::IgnorePause": ()"#,
    );
    let before = [
        (1, named("ann", 11)),
        (2, with(goblin(12), lit)),
        (99, named("cy", 13)),
    ];
    let after = [
        (1, named("di", 11)),
        (2, with(goblin(22), unsaved)),
        (99, named("ed", 13)),
    ];
    let (members, dropped) = patched(&before, &after);
    assert_eq!(members, [(11, None), (13, None), (22, None)]);
    assert_eq!(dropped, ["ann", "the member with the key 2", "cy"]);
}

#[test]
fn only_the_members_that_an_edit_adds_are_initialized() {
    let mut game = with_level(&[(1, named("ann", 1)), (2, named("bob", 2))]);
    let level = game.visit("level", SceneSource::named("level"));
    game.kill("bob");
    game.leave(level);
    let child = with(named("hat", 4), r#""bevy_ecs::hierarchy::ChildOf": (3)"#);
    let after = [
        (1, named("cy", 3)),
        (2, named("ann", 1)),
        (3, named("bob", 2)),
        (4, child),
    ];
    let mut later = restore(with_level(&after), save(&game, SaveFormat::Text));
    let level = later.named("level");
    assert_eq!(later.come_back(level), ["+cy", "ready level"]);
    assert_eq!(later.find("hat"), None);
}

#[test]
fn a_section_that_an_edit_removes_hands_over_its_joiners() {
    let cellar = with(named("rat", 2), r#""bevy_lifespan::SceneSection": (1)"#);
    let mut game = with_level(&[(1, named("ann", 1)), (2, cellar)]);
    let level = game.visit("level", SceneSource::named("level"));
    game.edit("rat").insert(health(5));
    game.world_mut()
        .spawn((member("coin"), InSubScene::new(level).in_section(1)));
    game.leave(level);
    let mut later = restore(
        with_level(&[(1, named("ann", 1))]),
        save(&game, SaveFormat::Text),
    );
    let level = later.named("level");
    later.come_back(level);
    assert_eq!(later.edit("coin").get(), Some(&InSubScene::new(level)));
    assert_eq!(later.world().resource::<Dropped>().0, ["rat"]);
}

#[test]
fn members_without_components_are_told_apart_by_their_keys() {
    let sign = r#""bevy_ecs::name::Name": "sign", "game::Target": (12)"#;
    let members = [(10, sign.into()), (11, String::new()), (12, String::new())];
    let spot = |game: &mut Harness| on::<Target>(game, "sign").unwrap().0;
    let mut game = with_level(&members);
    let level = game.visit("level", SceneSource::named("level"));
    let marked = spot(&mut game);
    game.world_mut().entity_mut(marked).insert(health(3));
    game.leave(level);

    let [sign, _, last] = members;
    let mut later = restore(with_level(&[sign, last]), save(&game, SaveFormat::Compact));
    let level = later.named("level");
    later.come_back(level);
    let marked = spot(&mut later);
    assert_eq!(later.world().get(marked), Some(&health(3)));
}
