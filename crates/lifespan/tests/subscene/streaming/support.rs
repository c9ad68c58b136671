//! A row of cells along X, each ten units wide.

pub use bevy_ecs::prelude::*;
pub use bevy_lifespan::{Harness, prelude::*};
pub use bevy_math::{Quat, Vec2, Vec3};
pub use bevy_transform::components::Transform;

pub use crate::support::{Game, member, scene_text};

/// How often any subscene has changed its state.
#[derive(Resource, Default)]
struct Changes(usize);

/// The source "field" has one tree in its middle, and "row" has ten cells of it.
pub fn game() -> Harness {
    let mut game = crate::support::game();
    let field = SceneSource::code(|scene| {
        scene.spawn((Lifecycle::default(), at(5.0)));
        Ok(())
    });
    let row = SceneSource::code(|scene| {
        for index in 0..10 {
            scene.spawn(cell(index, SubScene::new(SceneSource::named("field"))));
        }
        Ok(())
    });
    game.add_scene_source("field", field)
        .add_scene_source("row", row)
        .init_resource::<Changes>()
        .add_observer(|_: On<SubSceneChanged>, mut changes: ResMut<Changes>| changes.0 += 1);
    game
}

pub fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

pub fn square() -> StreamingBounds {
    StreamingBounds::xy(Vec2::new(0.0, -5.0), Vec2::new(10.0, 5.0))
}

pub fn field() -> SubScene {
    SubScene::new(SceneSource::named("field"))
}

/// The cell from `10 * index` to ten more, with the index as its name.
pub fn cell(index: usize, scene: SubScene) -> impl Bundle {
    let scene = scene.at(at(10.0 * index as f32));
    (Name::new(index.to_string()), scene, square())
}

pub trait Streamed {
    fn row(&mut self, cells: usize, scene: SubScene) -> Vec<Entity>;
    /// One named "player", which saves hold.
    fn anchor(&mut self, x: f32, load: f32, unload: f32) -> Entity;
    fn put(&mut self, entity: Entity, x: f32) -> &mut Self;
    /// The numbers of the cells that are loaded.
    fn loaded(&mut self) -> Vec<usize>;
    /// Since the last call.
    fn changes(&mut self) -> usize;
    fn subscene_of(&self, entity: Entity) -> Option<Entity>;
    fn position(&mut self, name: &str) -> Vec3;
}

impl Streamed for Harness {
    fn row(&mut self, cells: usize, scene: SubScene) -> Vec<Entity> {
        let cells = (0..cells).map(|index| cell(index, scene.clone()));
        cells
            .map(|cell| self.world_mut().spawn(cell).id())
            .collect()
    }

    fn anchor(&mut self, x: f32, load: f32, unload: f32) -> Entity {
        let anchor = (member("player"), StreamingAnchor::new(load, unload), at(x));
        self.world_mut().spawn(anchor).id()
    }

    fn put(&mut self, entity: Entity, x: f32) -> &mut Self {
        self.world_mut().entity_mut(entity).insert(at(x));
        self
    }

    fn loaded(&mut self) -> Vec<usize> {
        let world = self.world_mut();
        let mut cells = world.query_filtered::<&Name, WithEnabled<SubSceneLoaded>>();
        let mut all: Vec<_> = cells.iter(world).flat_map(|name| name.parse()).collect();
        all.sort_unstable();
        all
    }

    fn changes(&mut self) -> usize {
        core::mem::take(&mut self.world_mut().resource_mut::<Changes>().0)
    }

    fn subscene_of(&self, entity: Entity) -> Option<Entity> {
        let entity = self.world().entity(entity);
        entity.get::<InSubScene>().map(|of| of.subscene)
    }

    fn position(&mut self, name: &str) -> Vec3 {
        let entity = self.named(name);
        self.world().get::<Transform>(entity).unwrap().translation
    }
}

/// So many cases, the same in each run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
