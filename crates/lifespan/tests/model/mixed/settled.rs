//! What the world must be like once every request has ended.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use bevy_lifespan::{Level, prelude::*};

use super::{
    content::{Landmark, SECTIONS, Thing},
    lives::Lives,
    pools::{Shot, Shots},
    requests::Requests,
    streaming,
};

/// What keeps the world from being settled.
pub fn unsettled(world: &mut World) -> Vec<String> {
    let mut found = world.resource::<Requests>().open();
    check_subscenes(world, &mut found);
    check_levels(world, &mut found);
    check_presence(world, &mut found);
    streaming::check(world, &mut found);
    let holders = world.resource::<PauseGame>().holders();
    found.extend(holders.map(|(holder, _)| format!("{holder} holds the pause")));
    found
}

/// Each subscene is as its switch and its requests say, with each section there once or not at all.
fn check_subscenes(world: &mut World, found: &mut Vec<String>) {
    let mut members = world.query::<(Entity, &InSubScene, Option<&Landmark>)>();
    let mut all = world.query::<(Entity, &LoadSubScene, &SubSceneState, &SubSceneSections)>();
    for (subscene, switch, state, sections) in all.iter(world) {
        let is_at_rest = match state {
            SubSceneState::Loaded => switch.is_enabled(),
            SubSceneState::Unloaded | SubSceneState::Failed(_) => !switch.is_enabled(),
            _ => false,
        };
        let own = members.iter(world).filter(|it| it.1.subscene == subscene);
        let mut landmarks: Vec<_> = own.filter_map(|it| Some(it.2?.0)).collect();
        landmarks.sort_unstable();
        let wanted = (0..SECTIONS).filter(|&section| {
            let mut requested = sections.clone();
            requested.release(section);
            switch.is_enabled() && (section == 0 || requested != *sections)
        });
        let is_listed = (0..SECTIONS).all(|it| sections.is_loaded(it) == landmarks.contains(&it));
        if !is_at_rest || !is_listed || !wanted.eq(landmarks.iter().copied()) {
            found.push(format!(
                "{subscene} is {state:?} with {landmarks:?}, for {switch:?} and {sections:?}"
            ));
        }
    }
    // Remains are members too, so this also shows that an unload takes them at once.
    for (member, of, _) in members.iter(world) {
        let sections = world.get::<SubSceneSections>(of.subscene);
        if !sections.is_some_and(|sections| sections.is_loaded(of.section)) {
            found.push(format!("{member} is left in {of:?}"));
        }
    }
}

fn check_levels(world: &mut World, found: &mut Vec<String>) {
    let mut all = world.query_filtered::<Entity, With<Level>>();
    let all: BTreeSet<_> = all.iter(world).collect();
    let levels = world.resource::<Levels>();
    let is_loaded = |level| world.get(level) == Some(&SubSceneState::Loaded);
    if all
        != levels
            .active()
            .into_iter()
            .chain(levels.incoming())
            .collect()
        || levels.incoming().is_some_and(is_loaded)
    {
        found.push(format!("the levels are {all:?}, and {levels:?}"));
    }
}

/// The entities that have entered and have not left are those that live.
fn check_presence(world: &mut World, found: &mut Vec<String>) {
    let mut living =
        world.query_filtered::<Entity, (Or<(With<Thing>, With<Shot>)>, Without<Remains>)>();
    let living: BTreeSet<_> = living.iter(world).collect();
    let (lives, shots) = (world.resource::<Lives>(), world.resource::<Shots>());
    let present = lives.present().chain(shots.present.keys().copied());
    let present: BTreeSet<_> = present.collect();
    // A restore or shutdown may have removed one before any group saw it.
    if lives.wipes == 0 {
        found.extend(
            shots
                .awaited
                .iter()
                .map(|it| format!("shot {it} was never spawned")),
        );
    }
    let odd = living.symmetric_difference(&present);
    found.extend(odd.map(|it| format!("{it} lives: {}, and is not paired", living.contains(it))));
}
