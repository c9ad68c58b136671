use benches::trial::{Trial, lifecycle_app};
use bevy_app::App;
use bevy_ecs::{prelude::*, query::ReadOnlyQueryData};
use bevy_lifespan::prelude::*;

use super::case::{Case, Chosen, each_chosen};

#[derive(Component)]
#[component(summary_tick)]
struct Health(u32);

/// It has no summary tick, so a watch on its value must read its change ticks.
#[derive(Component)]
struct Mana(u32);

#[derive(Component)]
struct Newborn;

#[derive(Component)]
struct Watching;

#[behavior]
impl Watching {
    fn start(&self, scope: CleanupScope) {
        scope.watch(wounded());
    }
}

fn wounded() -> Watch<&'static Health> {
    let watch = Watch::<&Health>::new().when(|health| health.0 < 5);
    watch.on_qualify(|_: In<Entity>| {})
}

pub fn cases() -> Vec<Case> {
    vec![
        Case::flat(
            "of one birth, with a watch over N idle entities",
            100_000,
            |n| one_birth(n, Watch::<&Health>::new().on_qualify(|_: In<Entity>| {})),
        ),
        Case::flat(
            "of the same, with a predicate on a component with a summary tick",
            100_000,
            |n| one_birth(n, wounded()),
        ),
        Case::linear("of the same, without a summary tick", 100_000, |n| {
            one_birth(n, Watch::<&Mana>::new().when(|mana| mana.0 < 5))
        }),
        Case::flat("of one birth beside N watches", 1000, |n| {
            let mut app = watching(10);
            app.world_mut().spawn_batch((0..n).map(|_| Watching));
            Trial::new(app).act(|world: &mut World| _ = world.spawn(Lifecycle::default()))
        }),
        Case::linear("to destroy N behaviors that each hold a watch", 1000, |n| {
            Trial::new(watching(10))
                .reset(move |world: &mut World| {
                    let all = world.spawn_batch((0..n).map(|_| Watching)).collect();
                    world.insert_resource(Chosen(all));
                })
                .act(each_chosen(|entity| _ = entity.destroy()))
        }),
    ]
}

fn watching(entities: usize) -> App {
    let mut app = lifecycle_app();
    let all =
        (0..entities).map(|serial| (Lifecycle::default(), Health(serial as u32 % 10), Mana(9)));
    app.add_behavior::<Watching>().world_mut().spawn_batch(all);
    app
}

/// The newborn matches. It has a table of its own, since a birth reads the flags of its table.
fn one_birth<D: ReadOnlyQueryData + 'static>(n: usize, watch: Watch<D>) -> Trial {
    let mut app = watching(n);
    app.world_mut().watch(watch);
    let birth =
        |world: &mut World| _ = world.spawn((Lifecycle::default(), Health(0), Mana(0), Newborn));
    Trial::new(app).settle(3).act(birth)
}
