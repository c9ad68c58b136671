//! A camp that remembers, and ways to leave it and come back.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::support::*;

pub fn health(now: u32) -> Health {
    Health { now, most: 10 }
}

/// A chief with a sword, a guard who watches the chief, and a chest.
pub fn camp() -> SceneSource {
    SceneSource::code(|scene| {
        let chief = scene.spawn((member("chief"), health(10)));
        scene.spawn_with(move |ids| (member("sword"), ChildOf(ids.get(chief))));
        scene.spawn_with(move |ids| (member("guard"), health(10), Target(ids.get(chief))));
        scene.spawn((member("chest"), health(10)));
        Ok(())
    })
}

pub trait Remembering {
    /// Loads a subscene that remembers, and clears the log.
    fn visit(&mut self, name: &'static str, source: SceneSource) -> Entity;
    fn leave(&mut self, subscene: Entity);
    /// Loads it again, and returns the log of that.
    fn come_back(&mut self, subscene: Entity) -> Vec<String>;
    fn leave_and_come_back(&mut self, subscene: Entity) -> Vec<String>;
    fn kill(&mut self, name: &str);
    fn edit(&mut self, name: &str) -> EntityWorldMut<'_>;
    fn health(&mut self, name: &str) -> Option<u32>;
    fn memory(&self) -> usize;
}

impl Remembering for Harness {
    fn visit(&mut self, name: &'static str, source: SceneSource) -> Entity {
        let subscene = self.subscene(name, SubScene::new(source).remember());
        self.come_back(subscene);
        subscene
    }

    #[track_caller]
    fn leave(&mut self, subscene: Entity) {
        self.switch(subscene, false);
        assert_eq!(self.step().state(subscene), SubSceneState::Unloaded);
    }

    #[track_caller]
    fn come_back(&mut self, subscene: Entity) -> Vec<String> {
        self.log();
        self.switch(subscene, true);
        assert_eq!(self.step().state(subscene), SubSceneState::Loaded);
        self.log()
    }

    #[track_caller]
    fn leave_and_come_back(&mut self, subscene: Entity) -> Vec<String> {
        self.leave(subscene);
        self.come_back(subscene)
    }

    #[track_caller]
    fn kill(&mut self, name: &str) {
        self.edit(name).get_mut::<DestroyEntity>().unwrap().enable();
    }

    #[track_caller]
    fn edit(&mut self, name: &str) -> EntityWorldMut<'_> {
        let entity = self.named(name);
        self.world_mut().entity_mut(entity)
    }

    #[track_caller]
    fn health(&mut self, name: &str) -> Option<u32> {
        self.edit(name).get::<Health>().map(|health| health.now)
    }

    fn memory(&self) -> usize {
        self.world().resource::<SubSceneMemories>().size_in_bytes()
    }
}

/// Changes the camp in each way that is remembered.
pub fn play(game: &mut Harness, camp: Entity) {
    game.kill("chest");
    game.edit("guard").remove::<Health>();
    game.edit("sword").insert(health(1));
    let chief = game.edit("chief").insert(health(3)).id();
    let coin = (member("coin"), InSubScene::new(camp), Target(chief));
    let coin = game.world_mut().spawn(coin).id();
    game.edit("guard").insert(Target(coin));
    // No member: it only goes with its parent, and comes first among the children.
    let hat = game.world_mut().spawn(member("hat")).id();
    game.edit("chief").insert_children(0, &[hat]);
    game.step();
}
