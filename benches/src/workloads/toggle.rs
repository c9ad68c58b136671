//! One frame switches every entity's flag on, and the next switches it off.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use super::{
    Workload,
    churn::markers::unmark,
    components::{Health, SparseMarker, TableMarker, body},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, lifecycle_app, plain_app, sum},
};

#[derive(Component, Enableable)]
struct Stunned(bool);

/// Whether this frame switches the flags on.
#[derive(Resource)]
struct SwitchOn(bool);

pub fn workload() -> Workload {
    let workload = Workload::new("toggle-1m", 1_000_000, Plan { turns: 7, steps: 3 })
        .subject("ours", ours)
        .subject("bevy-table", markers::<TableMarker<0>>)
        .subject("bevy-sparse", markers::<SparseMarker<0>>);
    #[cfg(feature = "flecs")]
    let workload = workload.subject("flecs", flecs::trial);
    workload
        .target(&["bevy-table", "bevy-sparse"], Bound::Faster(20.0))
        .target(&["flecs"], Bound::Faster(20.0))
}

fn on_then_off(app: App) -> Trial {
    Trial::new(app).step(|app| _ = prove(app, |_| 0))
}

/// One step, and a number made of the flags that `count` finds on after each of its frames.
fn prove(app: &mut App, count: fn(&mut App) -> u64) -> u64 {
    let [on, off] = [true, false].map(|is_on| {
        app.insert_resource(SwitchOn(is_on)).update();
        count(app)
    });
    on + 2 * off
}

fn ours(entities: usize) -> Trial {
    let mut app = lifecycle_app();
    (app.world_mut()).spawn_batch((0..entities).map(|serial| (body(serial), Stunned(false))));
    app.add_systems(
        Update,
        |mut flags: Query<&mut Stunned>, on: Res<SwitchOn>| {
            let on = on.0;
            flags.iter_mut().for_each(|mut flag| flag.set_enabled(on));
        },
    );
    on_then_off(app).checksum(|app| prove(app, |app| sum(app, |s: &Stunned| s.is_enabled().into())))
}

fn markers<M: Component + Default>(entities: usize) -> Trial {
    let mark = |all: Query<Entity, With<Health>>, mut commands: Commands| {
        // From the last row up, which moves the fewest.
        let all: Vec<_> = all.iter().collect();
        commands.insert_batch(all.into_iter().rev().map(|entity| (entity, M::default())));
    };
    let is_on = |on: Res<SwitchOn>| on.0;
    let mut app = plain_app();
    app.world_mut().spawn_batch((0..entities).map(body));
    app.add_systems(Update, (mark.run_if(is_on), unmark::<M>.run_if(not(is_on))));
    on_then_off(app).checksum(|app| prove(app, |app| sum(app, |_: &M| 1)))
}

#[cfg(feature = "flecs")]
mod flecs {
    use bevy_app::{App, Update};
    use bevy_ecs::system::{NonSend, Res};
    use flecs_ecs::prelude::*;

    use super::{SwitchOn, Trial, on_then_off, plain_app, prove};
    use crate::workloads::flecs::spawn_bodies;

    #[derive(Component, Clone, Copy)]
    struct Stunned(#[expect(dead_code, reason = "flecs keeps the flag beside it")] bool);

    struct Game {
        world: World,
        entities: Vec<Entity>,
    }

    pub fn trial(entities: usize) -> Trial {
        let world = World::new();
        world.component::<Stunned>().add_trait::<flecs::CanToggle>();
        let flags = vec![Stunned(false); entities];
        let entities = spawn_bodies(&world, 0..entities, world.entity().id(), &flags);
        let mut app = plain_app();
        app.insert_non_send(Game { world, entities })
            .add_systems(Update, switch);
        on_then_off(app).checksum(|app| prove(app, count))
    }

    fn switch(game: NonSend<Game>, on: Res<SwitchOn>) {
        let flag = game.world.component_id::<Stunned>();
        for &entity in &game.entities {
            let entity = EntityView::new_from(&game.world, entity);
            if on.0 {
                entity.enable(flag);
            } else {
                entity.disable(flag);
            }
        }
    }

    fn count(app: &mut App) -> u64 {
        let mut enabled = 0;
        (app.world().non_send::<Game>().world).each::<&Stunned>(|_| enabled += 1);
        enabled
    }
}
