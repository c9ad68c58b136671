//! Ships, shots and behaviors that start and end in each way.

use bevy_app::{App, Update};
use bevy_ecs::{entity::EntityHashSet, entity_disabling::Disabled, prelude::*};
use bevy_lifespan::prelude::*;
use bevy_reflect::Reflect;

use crate::beat::Beat;

#[derive(Resource)]
struct Ship(Prefab);

#[derive(Component, Countdown, Reflect, Clone)]
#[reflect(Component)]
pub struct Fuse(pub f32);

#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
struct Hull;

#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
pub struct Pilot;

#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
struct Trail(Vec<u8>);

/// The ships that have entered and not left.
#[derive(Resource, Default)]
pub struct Radar(pub EntityHashSet);

#[derive(Message)]
pub struct Explosion;

#[behavior]
impl Pilot {
    fn attached(&self, scope: CleanupScope) {
        let held = vec![0_u8; 64];
        scope.defer(move |_| drop(held));
        scope.every(0.05, || {});
    }

    fn update(&self) {}
}

pub fn plugin(app: &mut App) {
    let turret = Prefab::new(Pilot).with_child(Prefab::new(()));
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .register_type::<(Fuse, Hull, Pilot, Trail)>()
        .insert_resource(Ship(Prefab::new(Hull).with_linked(turret)))
        .init_resource::<Radar>()
        .add_message::<Explosion>()
        .add_behavior::<Pilot>()
        .add_systems(Update, (launch, ambush).chain())
        .add_systems(InitializeSystemGroup, track)
        .add_systems(DestroySystemGroup, (explode, untrack));
    app.world_mut()
        .watch(Watch::<&Hull>::new().on_disqualify(|_: In<Entity>| {}));
}

fn launch(ship: Res<Ship>, beat: Res<Beat>, mut buffer: InstantiateCommands) {
    buffer.instantiate_batch(&ship.0, [Fuse(0.05), Fuse(0.2)]);
    buffer.instantiate(&ship.0, (Fuse(0.05), Linger::secs(0.1)));
    buffer.spawn_pooled_batch((0..beat.0 % 5).map(|_| (Fuse(0.1), Trail(vec![0; 16]))));
    buffer.parallel(beat.0, |buffer| {
        let shot = buffer.spawn((Lifecycle::default(), Fuse(0.1)));
        if beat.0.is_multiple_of(7) {
            buffer.insert(shot, Disabled);
            buffer.dispose(shot);
        }
    });
}

/// Ends some ships behind the lifecycle's back, with commands for them still in a buffer.
fn ambush(
    beat: Res<Beat>,
    ships: Query<Entity, With<Hull>>,
    mut commands: Commands,
    mut buffer: InstantiateCommands,
) {
    if beat.0 % 50 == 49 {
        for ship in &ships {
            buffer.destroy(ship);
            commands.entity(ship).despawn();
        }
    }
}

fn explode(
    dying: Destroying<(), With<Hull>>,
    mut buffer: DestroyCommands,
    mut explosions: MessageWriter<Explosion>,
) {
    for () in dying.killed() {
        buffer.spawn((Lifecycle::default(), Fuse(0.03)));
        explosions.write(Explosion);
    }
}

fn track(new: Entering<Entity, With<Hull>>, mut radar: ResMut<Radar>) {
    radar.0.extend(&new);
}

fn untrack(gone: Leaving<Hull>, mut radar: ResMut<Radar>) {
    for (ship, _) in &gone {
        radar.0.remove(&ship);
    }
}
