//! A walker goes to and fro through cells that stream and remember, and changes them.

use bevy_app::{App, Startup, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;

use crate::{
    battle::Fuse,
    beat::{Beat, CYCLE},
};

const CELL: f32 = 10.0;

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Wolf;

/// The beat in which the walker last passed.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Signpost(u32);

/// On the cells that forget, so that there are wolves again. The others remember for good.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Regrows;

pub fn plugin(app: &mut App) {
    app.add_scene_source("woods", SceneSource::code(woods))
        .register_type::<(Wolf, Signpost, Regrows)>()
        .add_systems(Startup, lay_out)
        .add_systems(Update, (walk, hunt, regrow).chain());
}

fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

fn woods(scene: &mut SceneBuilder) -> Result {
    scene.spawn((Lifecycle::default(), Signpost(0), at(1.0)));
    scene.spawn((
        Lifecycle::default(),
        Wolf,
        Roaming,
        Linger::secs(0.1),
        at(5.0),
    ));
    Ok(())
}

fn lay_out(mut commands: Commands) {
    commands.spawn((StreamingAnchor::new(2.0, 4.0), Persistent));
    for cell in 0..10 {
        let woods = SubScene::new(SceneSource::named("woods"));
        commands
            .spawn((
                woods.at(at(cell as f32 * CELL)).remember(),
                StreamingBounds::xy(Vec2::new(0.0, -1.0), Vec2::new(CELL, 1.0)),
            ))
            .insert_if(Regrows, || cell < 5);
    }
}

fn walk(
    beat: Res<Beat>,
    mut walker: Single<&mut Transform, With<StreamingAnchor>>,
    mut signposts: Query<&mut Signpost>,
    mut buffer: InstantiateCommands,
) {
    **walker = at(beat.0.min(CYCLE - beat.0) as f32);
    signposts.iter_mut().for_each(|mut it| it.0 = beat.0);
    // Most of these outlast their cell's unload, and end on a later visit.
    if beat.0 % 10 == 5 {
        buffer.spawn((Lifecycle::default(), Roaming, Fuse(0.3), **walker));
    }
}

fn hunt(beat: Res<Beat>, wolves: Query<Entity, (With<Wolf>, Alive)>, mut commands: Commands) {
    if beat.0 % 20 == 7 {
        wolves
            .iter()
            .for_each(|it| _ = commands.entity(it).destroy());
    }
}

fn regrow(beat: Res<Beat>, cells: Query<Entity, With<Regrows>>, mut commands: Commands) {
    if beat.0 == CYCLE / 2 {
        cells.iter().for_each(|cell| commands.forget_subscene(cell));
    }
}
