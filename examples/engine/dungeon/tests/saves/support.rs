use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryFilter},
    prelude::*,
};
use bevy_lifespan::{Harness, prelude::*};

/// A game with these plugins whose restores land in the next frame.
pub fn app<M>(plugins: impl bevy::app::Plugins<M>) -> Harness {
    let mut game = Harness::new(plugins);
    game.insert_resource(SubSceneSettings::default().with_blocking_loads())
        .add_observer(|failed: On<RestoreFailed>| -> () { panic!("{}", failed.error) });
    game
}

pub trait GameExt {
    fn add(&mut self, name: &'static str, bundle: impl Bundle) -> Entity;
    fn named(&mut self, name: &str) -> Entity;
    fn edit(&mut self, name: &str) -> EntityWorldMut<'_>;
    fn read<T: Component + Clone>(&mut self, name: &str) -> T;
    fn has<T: Component>(&mut self, name: &str) -> bool;
    fn count<F: QueryFilter>(&mut self) -> usize;
    /// Saves, and restores in a frame that has no physics step.
    fn save_and_restore(&mut self, format: SaveFormat) -> &mut Self;
}

impl GameExt for Harness {
    fn add(&mut self, name: &'static str, bundle: impl Bundle) -> Entity {
        (self
            .world_mut()
            .spawn((Name::new(name), Lifecycle::default(), bundle)))
        .id()
    }

    #[track_caller]
    fn named(&mut self, name: &str) -> Entity {
        let world = self.world_mut();
        let mut all = world.query_filtered::<(Entity, &Name), Allow<Disabled>>();
        let found = all.iter(world).filter(|(_, found)| found.as_str() == name);
        let found: Vec<_> = found.map(|(entity, _)| entity).collect();
        assert_eq!(found.len(), 1, "entities named {name}");
        found[0]
    }

    #[track_caller]
    fn edit(&mut self, name: &str) -> EntityWorldMut<'_> {
        let entity = self.named(name);
        self.world_mut().entity_mut(entity)
    }

    #[track_caller]
    fn read<T: Component + Clone>(&mut self, name: &str) -> T {
        self.edit(name).get::<T>().unwrap().clone()
    }

    #[track_caller]
    fn has<T: Component>(&mut self, name: &str) -> bool {
        self.edit(name).contains::<T>()
    }

    fn count<F: QueryFilter>(&mut self) -> usize {
        let world = self.world_mut();
        world.query_filtered::<(), F>().iter(world).count()
    }

    fn save_and_restore(&mut self, format: SaveFormat) -> &mut Self {
        let request = SaveRequest::game().with_format(format);
        let save = self.world().save_with(request).unwrap();
        self.world_mut().restore_game(save);
        self.step_by(std::time::Duration::ZERO)
    }
}
