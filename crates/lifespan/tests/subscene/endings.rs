//! A game that notes how each request ends, and components whose hooks panic.

use bevy_ecs::{
    error::FallbackErrorHandler, lifecycle::HookContext, prelude::*, world::DeferredWorld,
};
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use bevy_reflect::Reflect;

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Ready,
    Unloaded,
    Failed(LoadErrorKind),
    Restored,
    RestoreFailed(LoadErrorKind),
}

#[derive(Resource, Default)]
struct Ends(Vec<End>);

/// How many more times the hook of a [`Bomb`] panics.
#[derive(Resource, Default)]
pub struct Charges(pub u32);

#[derive(Component, Reflect)]
#[component(on_add = explode)]
#[reflect(Component)]
pub struct Bomb(pub String);

fn explode(mut world: DeferredWorld, _: HookContext) {
    let mut charges = world.resource_mut::<Charges>();
    if let Some(left) = charges.0.checked_sub(1) {
        charges.0 = left;
        panic!("bang");
    }
}

/// Cannot be despawned.
#[derive(Component, Reflect)]
#[component(on_despawn = cling)]
#[reflect(Component)]
pub struct Limpet;

fn cling(_: DeferredWorld, _: HookContext) {
    panic!("never");
}

/// With blocking loads, and an error handler that goes on.
pub fn noting_game() -> Harness {
    let mut game = game();
    game.insert_resource(FallbackErrorHandler(|_, _| {}))
        .register_type::<(Bomb, Limpet)>()
        .init_resource::<Charges>()
        .init_resource::<Ends>()
        .add_scene_source("forest", of(&["tree"]))
        .add_scene_source("desert", of(&["dune"]))
        .add_observer(|_: On<SubSceneReady>, mut ends: ResMut<Ends>| ends.0.push(End::Ready))
        .add_observer(|_: On<Restored>, mut ends: ResMut<Ends>| ends.0.push(End::Restored))
        .add_observer(|failed: On<SubSceneFailed>, mut ends: ResMut<Ends>| {
            ends.0.push(End::Failed(failed.error.kind));
        })
        .add_observer(|failed: On<RestoreFailed>, mut ends: ResMut<Ends>| {
            ends.0.push(End::RestoreFailed(failed.error.kind));
        })
        .add_observer(|changed: On<SubSceneChanged>, mut ends: ResMut<Ends>| {
            let is_unloaded = changed.state == SubSceneState::Unloaded;
            ends.0.extend(is_unloaded.then_some(End::Unloaded));
        });
    game
}

/// The events since the last call.
pub fn ends(game: &mut Harness) -> Vec<End> {
    std::mem::take(&mut game.world_mut().resource_mut::<Ends>().0)
}

/// The names in the world, sorted, without those of hidden entities.
pub fn names(game: &mut Harness) -> Vec<String> {
    let mut all = game.world_mut().query::<&Name>();
    let names = all.iter(game.world()).map(|name| name.to_string());
    let mut names: Vec<_> = names.filter(|name| name != "scene root").collect();
    names.sort();
    names
}

pub fn level_count(game: &mut Harness) -> usize {
    let mut all = game.world_mut().query::<&bevy_lifespan::Level>();
    all.iter(game.world()).count()
}

pub fn enter_level(game: &mut Harness, source: &str) -> Entity {
    game.world_mut().swap_level(SceneSource::named(source));
    game.step().log();
    ends(game);
    game.world().resource::<Levels>().active().unwrap()
}

/// The sections `a`, `b` and `c`, of one entity each.
pub fn three_sections() -> SceneSource {
    SceneSource::code(|scene| {
        for (section, name) in (0..).zip(["a", "b", "c"]) {
            scene.section(section).spawn(member(name));
        }
        Ok(())
    })
}

pub fn one_section_a_frame(game: &mut Harness) {
    let mut settings = game.world_mut().resource_mut::<SubSceneSettings>();
    settings.entities_per_frame = 1;
}

/// Has each death spawn a "player" in the same subscene, in one of the three ways to do that.
pub fn respawn_for_ever(game: &mut Harness, way: usize) {
    let respawn = move |dying: Destroying<Option<&InSubScene>>,
                        mut commands: Commands,
                        mut early: DestroyCommands,
                        mut late: InstantiateCommands| {
        for of in dying.iter().take(1).map(|of| of.copied()) {
            let spawn = move |world: &mut World| {
                let mut player = world.spawn(member("player"));
                of.map(|of| player.insert(of));
            };
            match way {
                0 => commands.queue(spawn),
                1 => early.queue(spawn),
                _ => late.queue(spawn),
            }
        }
    };
    game.add_systems(DestroySystemGroup, respawn);
}
