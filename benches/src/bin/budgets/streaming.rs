//! A frame of walking through a world of cells, in a small world and in a large one.

use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, measure},
    trial::{Trial, lifecycle_app},
};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_math::{Vec2, Vec3};
use bevy_transform::components::Transform;

const CELL: f32 = 10.0;
const MEMBERS: u8 = 20;

/// The player's circle fits the smaller world, so both worlds do the same work.
const CIRCLE: f32 = 10.0 * CELL;
/// A step is many frames, since only some frames load a cell. They make one lap.
const FRAMES: u16 = 128;

pub fn budget() -> Budget {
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
                SubScene::new(SceneSource::named("field")).at(corner),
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
        let births = |app: &bevy_app::App| app.world().resource::<LifecycleStats>().births;
        let before = births(app);
        (0..FRAMES).for_each(|_| app.update());
        assert!(births(app) > before, "the walk should load cells");
    })
}

fn walk(mut player: Single<&mut Transform, With<StreamingAnchor>>, mut frame: Local<u16>) {
    *frame = (*frame + 1) % FRAMES;
    let angle = core::f32::consts::TAU * f32::from(*frame) / f32::from(FRAMES);
    player.translation = Vec3::from((Vec2::from_angle(angle) * CIRCLE, 0.0));
}
