//! Callbacks that panic, or that replace the world.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

#[derive(Component)]
struct Fragile {
    panics: bool,
    calls: u32,
}

macro_rules! fragile {
    ($($stage:ident)*) => {
        #[behavior]
        impl Fragile {
            $(fn $stage(&mut self) {
                self.calls += 1;
                assert!(!self.panics);
            })*
        }
    };
}

fragile!(fixed_update update late_update immersive_frame pre_render draw);

#[test]
fn a_panic_in_any_stage_does_not_stop_the_other_elements() {
    let mut game = game(|app| app.add_behavior::<Fragile>());
    game.collect_errors();
    let camera = game.spawn(());
    game.world_mut().resource_mut::<Cameras>().add(camera);
    (game.world_mut().resource_mut::<ImmersiveSession>()).supply_frame(());
    let all = [false, true, true, false].map(|panics| game.spawn(Fragile { panics, calls: 0 }));
    let world = game.step().world();
    assert_eq!(all.map(|e| world.get::<Fragile>(e).unwrap().calls), [6; 4]);
    assert_eq!(errors_with("`Fragile::update` panicked"), 2);
    assert_eq!(errors_with("`Fragile::"), 12);
}

#[test]
fn the_default_handler_still_passes_a_panic_on() {
    let mut game = game(|app| app.add_behavior::<Fragile>());
    game.spawn(Fragile {
        panics: true,
        calls: 0,
    });
    assert!(catch_unwind(AssertUnwindSafe(|| _ = game.step())).is_err());
}

/// Puts a world in its place in which the same ids name other components.
fn replace(world: &mut World) {
    let mut other = Harness::default();
    other
        .world_mut()
        .spawn((Name::new("other"), Lifecycle::default()));
    std::mem::swap(world, other.add_behavior::<Fragile>().world_mut());
    // Bevy may still be reading the old one's queue of commands.
    std::mem::forget(other);
}

#[derive(Component)]
struct Replacer(&'static str);

#[behavior]
impl Replacer {
    fn attached(&self, scope: CleanupScope, mut commands: Commands) {
        match self.0 {
            "command" => commands.queue(replace),
            "clean-up" => scope.defer(replace),
            _ => scope.watch(
                Watch::<&Replacer>::new()
                    .replay_existing()
                    .on_qualify(|_: In<Entity>, mut commands: Commands| commands.queue(replace)),
            ),
        }
    }
}

#[test]
fn replacing_the_world_in_a_round_is_a_panic_that_says_so() {
    for place in ["command", "clean-up", "watch"] {
        let mut game = game(|app| app.add_behavior::<Replacer>());
        let entities = [(); 2].map(|()| game.spawn(Replacer(place)));
        let run = || {
            game.world_mut().run_rounds();
            game.entity(entities[0]).destroy();
            game.world_mut().run_rounds();
        };
        let payload = catch_unwind(AssertUnwindSafe(run)).expect_err(place);
        let message = payload.downcast_ref::<&str>().unwrap();
        assert!(
            message.contains("the world was replaced"),
            "{place}: {message}"
        );
    }
}
