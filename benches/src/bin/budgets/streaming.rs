//! A frame of walking through a small world of cells and a large one, and what a cell remembers.

use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, measure},
    trial::{Trial, lifecycle_app},
};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_math::{Vec2, Vec3};
use bevy_transform::components::Transform;

use crate::allocator::usage_of;

const CELL: f32 = 10.0;
const MEMBERS: u8 = 20;

/// The player's circle fits the smaller world, so both worlds do the same work.
const CIRCLE: f32 = 10.0 * CELL;
/// A step is many frames, since only some frames load a cell. They make one lap.
const FRAMES: u16 = 128;

/// How many cells share what the memory sets up once.
const VISITED_CELLS: u16 = 200;

pub fn budgets() -> Vec<Budget> {
    vec![walking(), untouched_cell(1000), untouched_cell(100)]
}

fn untouched_cell(members: u16) -> Budget {
    let [with, without] =
        [SubScene::remember, core::convert::identity].map(|it| bytes_left_by_visits(members, it));
    Budget::new(
        format!("Bytes for each entity that an untouched cell of {members} remembers"),
        (with - without) as f64 / f64::from(members) / f64::from(VISITED_CELLS),
        Limit::AtMost(8.0),
    )
}

/// How much the heap grows when cells are spawned, and are loaded and unloaded one after another.
fn bytes_left_by_visits(members: u16, option: fn(SubScene) -> SubScene) -> isize {
    let at = |x| Transform::from_xyz(x, 0.0, 0.0);
    let field = SceneSource::code(move |scene| {
        for index in 0..members {
            scene.spawn((Lifecycle::default(), at(f32::from(index))));
        }
        Ok(())
    });
    let mut app = lifecycle_app();
    app.add_scene_source("field", field)
        .register_type::<Transform>()
        .insert_resource(SubSceneSettings::default().with_blocking_loads());
    let mut trial = Trial::new(app);
    let mut visit = |number: u16| {
        let scene = SubScene::new(SceneSource::named("field")).at(at(f32::from(number)));
        let cell = trial.world().spawn(option(scene).load_at_start()).id();
        trial.run_frames(2);
        trial
            .world()
            .entity_mut(cell)
            .insert(LoadSubScene::default());
        trial.run_frames(2);
        let deaths = trial.world().resource::<LifecycleStats>().deaths;
        assert_eq!(deaths, u64::from(members) * u64::from(number + 1));
    };
    // The first visit pays for the tables that each later one uses again.
    visit(0);
    usage_of(|| (1..=VISITED_CELLS).for_each(&mut visit)).bytes
}

fn walking() -> Budget {
    let subject = |cells| Subject::new("walk", cells, "ours", world_of);
    let plan = Plan { turns: 3, steps: 3 };
    let times = measure(&[subject(1000), subject(10_000)], plan);
    let [small, large] = [0, 1].map(|it| times[it].median_us / f64::from(FRAMES));
    eprintln!("  a frame: {small:.0} µs, then {large:.0} µs");
    Budget::new(
        "Time of a frame of walking through 10,000 cells over 1,000",
        large / small,
        Limit::AtMost(2.0),
    )
}

fn world_of(cells: usize) -> Trial {
    let field = SceneSource::code(|scene| {
        for index in 0..MEMBERS {
            let place = Transform::from_xyz(CELL * f32::from(index) / f32::from(MEMBERS), 5.0, 0.0);
            match index {
                1 => scene.spawn((Lifecycle::default(), place, Roaming)),
                _ => scene.spawn((Lifecycle::default(), place)),
            };
        }
        Ok(())
    });
    let level = SceneSource::code(move |scene| {
        let side = cells.isqrt();
        for index in 0..cells {
            let corner =
                Vec2::new((index % side) as f32, (index / side) as f32) - side as f32 / 2.0;
            let corner = Transform::from_translation((corner * CELL).extend(0.0));
            scene.spawn((
                SubScene::new(SceneSource::named("field"))
                    .at(corner)
                    .remember(),
                StreamingBounds::xy(Vec2::ZERO, Vec2::splat(CELL)),
                Lifecycle::default(),
            ));
        }
        Ok(())
    });
    let mut app = lifecycle_app();
    app.add_scene_source("field", field)
        .insert_resource(SubSceneSettings::default().with_blocking_loads())
        .add_systems(bevy_app::Update, walk);
    app.world_mut().swap_level(level);
    (app.world_mut()).spawn(StreamingAnchor::new(2.0 * CELL, 3.0 * CELL));
    Trial::new(app).settle(8).step(|app| {
        let deaths = |app: &bevy_app::App| app.world().resource::<LifecycleStats>().deaths;
        let before = deaths(app);
        (0..FRAMES).for_each(|_| app.update());
        assert!(
            deaths(app) > before,
            "the walk should load and unload cells"
        );
    })
}

fn walk(mut player: Single<&mut Transform, With<StreamingAnchor>>, mut frame: Local<u16>) {
    *frame = (*frame + 1) % FRAMES;
    let angle = core::f32::consts::TAU * f32::from(*frame) / f32::from(FRAMES);
    player.translation = Vec3::from((Vec2::from_angle(angle) * CIRCLE, 0.0));
}
