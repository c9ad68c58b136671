//! Bevy's state-scoped despawns, which skip the destroy group.

use bevy_app::{PreUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Cause, Harness};
use bevy_reflect::Reflect;
use bevy_state::{app::StatesPlugin, prelude::*};

use super::*;
use crate::support::*;

#[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Game,
}

fn in_menu() -> Harness {
    let mut game = Harness::new(StatesPlugin);
    game.init_state::<Screen>();
    game
}

#[test]
fn a_registered_despawn_on_exit_is_found_before_it_acts() {
    let mut game = in_menu();
    game.register_type::<DespawnOnExit<Screen>>();
    game.world_mut().spawn(DespawnOnExit(Screen::Menu));
    game.step().assert_no_findings();
    let button = spawn(&mut game, "button", DespawnOnExit(Screen::Menu));
    assert_cause(game.step(), button, Cause::DespawnsWithState);
}

#[test]
fn without_names_it_is_told_from_other_despawns_by_when_it_acts() {
    let mut game = in_menu();
    let on_exit = spawn(&mut game, "button", DespawnOnExit(Screen::Menu));
    let on_enter = spawn(&mut game, "title", DespawnOnEnter(Screen::Game));
    let [before, after] = ["before", "after"].map(|name| spawn(&mut game, name, ()));
    game.step_frames(2)
        .add_systems(PreUpdate, move |mut all: Commands| {
            all.entity(before).despawn()
        })
        .add_systems(Update, move |mut all: Commands| all.entity(after).despawn())
        .insert_resource(NextState::Pending(Screen::Game));
    game.step();
    let points_to_ours = [on_exit, on_enter, before, after].map(|entity| {
        let found = cause(&mut game, entity, |c| {
            matches!(c, Cause::DirectDespawn { .. })
        });
        found.to_string().contains("Use `DestroyOnExit`")
    });
    assert_eq!(points_to_ours, [true, true, false, false]);
}
