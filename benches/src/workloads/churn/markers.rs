//! Churn in plain Bevy, with one marker for the new and one for the dying.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{Fuse, Health, Tally, Waves, eight, spawn_wave};
use crate::trial::plain_app;

pub fn app<New: Component + Copy + Default, Dying: Component + Default>() -> App {
    let mut app = plain_app();
    let deaths = (tick::<Dying>, eight!(clean_up, Dying), despawn::<Dying>);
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

fn despawn<Dying: Component>(mut commands: Commands) {
    commands.despawn_all::<With<Dying>>();
}

fn spawn<New: Component + Copy + Default>(mut commands: Commands, mut waves: ResMut<Waves>) {
    spawn_wave!(commands, waves, New::default());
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
