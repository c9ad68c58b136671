//! Churn in plain Bevy, with one marker for the new and one for the dying.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::waves::{Tally, Waves, eight, spawn_wave};
use crate::{
    trial::{despawn_each, plain_app},
    workloads::components::{Fuse, Health},
};

/// The fastest way. In Bevy 0.20.1 `despawn_all` never frees the ids, so the world grows for ever,
/// and the entities of one wave have neighbouring ids, which makes looking them up cheap.
pub fn app<New: Component + Copy + Default, Dying: Component + Default>() -> App {
    ending_with::<New, Dying, _>(|mut commands: Commands| commands.despawn_all::<With<Dying>>())
}

/// The fastest way that frees the ids, as every other subject does.
pub fn freeing_app<New: Component + Copy + Default, Dying: Component + Default>() -> App {
    ending_with::<New, Dying, _>(|mut commands: Commands| commands.queue(despawn_each::<Dying>))
}

/// The sixteen systems alone. While no entity has a marker, they scan nothing.
pub fn reactions<New: Component, Dying: Component>() -> App {
    let mut app = plain_app();
    let systems = (eight!(clean_up, Dying), eight!(initialize, New));
    app.init_resource::<Tally>().add_systems(Update, systems);
    app
}

fn ending_with<New: Component + Copy + Default, Dying: Component + Default, M>(
    despawn: impl IntoSystem<(), (), M>,
) -> App {
    let mut app = plain_app();
    let deaths = (
        tick::<Dying>,
        eight!(clean_up, Dying),
        IntoSystem::into_system(despawn),
    );
    let births = (spawn::<New>, eight!(initialize, New), unmark::<New>);
    app.init_resource::<Tally>()
        .add_systems(Update, (deaths.chain(), births.chain()).chain());
    app
}

fn tick<Dying: Component + Default>(
    mut fuses: Query<(Entity, &mut Fuse)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let mut expired = Vec::new();
    tick_rows(&mut fuses, &time, |e| expired.push((e, Dying::default())));
    commands.insert_batch(expired);
}

/// The row-by-row timer of every plain Bevy subject.
pub fn tick_rows(
    fuses: &mut Query<(Entity, &mut Fuse)>,
    time: &Time,
    mut expire: impl FnMut(Entity),
) {
    let delta = time.delta_secs();
    fuses.iter_mut().for_each(move |(entity, mut fuse)| {
        fuse.0 -= delta;
        if fuse.0 <= 0.0 {
            expire(entity);
        }
    });
}

fn clean_up<const N: u32, Dying: Component>(
    dying: Query<&Health, With<Dying>>,
    mut tally: ResMut<Tally>,
) {
    tally.0 += dying.iter().map(|h| u64::from(h.0 + N)).sum::<u64>();
}

fn spawn<New: Component + Copy + Default>(mut commands: Commands, mut waves: ResMut<Waves>) {
    spawn_wave!(commands.spawn_batch, waves, New::default());
}

fn initialize<const N: u32, New: Component>(mut new: Query<&mut Health, With<New>>) {
    new.iter_mut().for_each(|mut health| health.0 += N);
}

/// Takes `M` off every entity: in one command, and from the last row up, which moves the fewest.
pub fn unmark<M: Component>(marked: Query<Entity, With<M>>, mut commands: Commands) {
    let marked: Vec<_> = marked.iter().collect();
    commands.queue(|world: &mut World| {
        for entity in marked.into_iter().rev() {
            world.entity_mut(entity).remove::<M>();
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When this fails, the two ways to end entities can become one, and the docs need no caveat.
    #[test]
    fn despawn_all_does_not_free_ids() {
        let ids_after = |despawn: fn(&mut World)| {
            let mut world = World::new();
            for _ in 0..20 {
                world.spawn_batch([Health(0); 1000]);
                despawn(&mut world);
            }
            world.entities().len()
        };
        assert!(ids_after(World::despawn_all::<With<Health>>) >= 20_000);
        assert!(ids_after(despawn_each::<Health>) < 5_000);
    }
}
