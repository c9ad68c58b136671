//! A small game with seven mistakes, and what the doctor says about them.

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::prelude::*;
use bevy_time::TimePlugin;

#[derive(Component)]
struct Health(u32);

#[derive(Component, Countdown)]
struct Fuse(f32);

fn main() {
    let mut app = App::new();
    // Mistake: `DestroyTimer::<Fuse>` is not among the plugins.
    app.add_plugins((TimePlugin, LifecyclePlugins, TracePlugin::default()))
        .add_systems(Update, arm)
        .add_systems(DestroySystemGroup, drop_loot);

    let world = app.world_mut();
    let mut spawn = |name| {
        world
            .spawn((Lifecycle::default(), Name::new(name), Health(0)))
            .id()
    };
    let [grenade, boss, barrel, ship] = ["grenade", "boss", "barrel", "ship"].map(&mut spawn);
    world.entity_mut(grenade).insert(Fuse(0.0));
    // Mistake: nothing ever shows the boss.
    world.entity_mut(boss).insert(Disabled);
    // Mistake: the turret should get clean-up, but has no `Lifecycle`.
    let turret = world.spawn((Name::new("turret"), ChildOf(ship))).id();
    app.update();

    let world = app.world_mut();
    // Mistake: `despawn` where `destroy` was meant.
    world.despawn(barrel);
    world.entity_mut(ship).destroy();
    // Mistake: the menu never releases the pause.
    (world.resource_mut::<PauseGame>()).hold("options menu", PauseMode::Gameplay);
    app.update();

    println!("{}", app.world_mut().checkup());
    println!("{}", app.world().explain(turret));
}

/// Mistake: this belongs in `InitializeSystemGroup`.
fn arm(mut new: Initializing<&mut Health>) {
    for mut health in &mut new {
        health.0 = 10;
    }
}

/// Mistake: this matches the living too. It should take `Destroying<&Name>`.
fn drop_loot(dying: Query<&Name, With<DestroyEntity>>) {
    for name in &dying {
        println!("{name} drops its loot");
    }
    println!();
}
