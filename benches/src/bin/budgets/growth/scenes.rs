use benches::trial::{Trial, lifecycle_app};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use super::case::{Case, Chosen, each_chosen};

#[derive(Component)]
struct Sun;

#[derive(Component)]
struct Flower;

#[behavior]
impl Flower {
    fn attached(&self, _: InScene<&Sun>) {}
}

#[derive(Component)]
struct Waves;

#[behavior(scene_manager)]
impl Waves {}

#[derive(Component)]
struct Enemy;

#[behavior]
impl Enemy {
    fn attached(&self, _: SceneManager<&Waves>) {}
}

pub fn cases() -> Vec<Case> {
    vec![
        Case::flat(
            "to unload one subscene, of N with `InScene` bindings",
            1000,
            |n| unload_one(n, garden),
        ),
        Case::flat("of the same, with scene managers", 1000, |n| {
            unload_one(n, arena)
        }),
        Case::linear(
            "to load N subscenes that each have a scene manager",
            1000,
            |n| {
                Trial::new(subscenes(n, arena))
                    .reset(each_chosen(|subscene| request(subscene, false)))
                    .act(each_chosen(|subscene| request(subscene, true)))
                    .step(|app| run_until(app, |state| matches!(state, SubSceneState::Loaded)))
            },
        ),
        Case::linear(
            "to swap a level that has N persistent children",
            10_000,
            swap,
        ),
    ]
}

fn garden(scene: &mut SceneBuilder) {
    scene.spawn(Sun);
    (1..10).for_each(|_| _ = scene.spawn(Flower));
}

fn arena(scene: &mut SceneBuilder) {
    scene.spawn(Waves);
    scene.spawn(Enemy);
}

fn app() -> App {
    let mut app = lifecycle_app();
    app.insert_resource(SubSceneSettings::default().with_blocking_loads());
    app
}

/// `n` subscenes, all chosen.
fn subscenes(n: usize, fill: fn(&mut SceneBuilder)) -> App {
    let mut app = app();
    app.add_behavior::<Flower>()
        .add_behavior::<Waves>()
        .add_behavior::<Enemy>();
    let source = SceneSource::code(move |scene| {
        fill(scene);
        Ok(())
    });
    let all = (0..n).map(|_| SubScene::new(source.clone()));
    let all = app.world_mut().spawn_batch(all).collect();
    app.insert_resource(Chosen(all));
    app
}

fn request(subscene: &mut EntityWorldMut, load: bool) {
    let flag = subscene.get_mut::<LoadSubScene>();
    flag.expect("a subscene has its flag").set_enabled(load);
}

fn run_until(app: &mut App, has_arrived: fn(&SubSceneState) -> bool) {
    let all_have = |world: &World| {
        let mut all = world.resource::<Chosen>().0.iter();
        all.all(|&subscene| world.get(subscene).is_some_and(has_arrived))
    };
    while !all_have(app.world()) {
        app.update();
    }
}

fn unload_one(n: usize, fill: fn(&mut SceneBuilder)) -> Trial {
    let mut app = subscenes(n, fill);
    for subscene in app.world().resource::<Chosen>().clone().0 {
        request(&mut app.world_mut().entity_mut(subscene), true);
    }
    run_until(&mut app, |state| matches!(state, SubSceneState::Loaded));
    app.world_mut().resource_mut::<Chosen>().0.truncate(1);
    Trial::new(app)
        .reset(each_chosen(|subscene| request(subscene, true)))
        .act(each_chosen(|subscene| request(subscene, false)))
        .step(|app| run_until(app, |state| matches!(state, SubSceneState::Unloaded)))
}

fn swap(n: usize) -> Trial {
    let mut app = app();
    let empty = || SceneSource::code(|_| Ok(()));
    app.world_mut().swap_level(empty());
    app.update();
    let persistent = app
        .world_mut()
        .spawn_batch((0..n).map(|_| Persistent))
        .collect();
    app.insert_resource(Chosen(persistent));
    let adopt = |world: &mut World| {
        let level = world
            .resource::<Levels>()
            .active()
            .expect("a level has loaded");
        // From the last, which is where Bevy searches the old parent's list.
        for child in world.resource::<Chosen>().clone().0.into_iter().rev() {
            world.entity_mut(child).insert(ChildOf(level));
        }
    };
    Trial::new(app)
        .reset(adopt)
        .act(move |world: &mut World| world.swap_level(empty()))
        .step(|app| {
            while app.world().resource::<Levels>().incoming().is_some() {
                app.update();
            }
        })
}
