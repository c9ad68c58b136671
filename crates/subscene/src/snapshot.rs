//! What a save needs to know about the loads that are under way.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::Enableable;

pub(crate) use crate::record::HalfEntered;
use crate::{
    fetch::Purpose,
    format::{LevelPlace, SubSceneMemory, SubSceneRequests},
    level::{Level, Levels},
    record::{Record, Records},
    request::Reloads,
    stage::Stage,
    subscene::{LoadSubScene, SubScene},
};

/// The saved form of a subscene's stage, and of the requests that it has yet to serve.
pub(crate) fn state_of(
    world: &World,
    subscene: Entity,
) -> Option<(SubSceneMemory, Option<SubSceneRequests>)> {
    world.get::<SubScene>(subscene)?;
    let record = Record::get(world, subscene);
    let memory = record.map_or_else(SubSceneMemory::default, |record| SubSceneMemory {
        loaded: record.stage().is_loaded(),
        ready: *record.stage() == Stage::Ready,
        ever_loaded: record.ever_loaded,
        anchors: record.load.anchors.clone(),
        resources: record.resources.clone(),
        emptying: record.stage().is_emptying(),
        emptying_sections: record.removal.sections.clone(),
    });
    let fetch = record.and_then(|record| record.load.fetch.as_ref());
    let asked = world.get_resource::<Reloads>();
    let requests = SubSceneRequests {
        level: level_place(world, subscene),
        reloads: fetch.is_some_and(|fetch| fetch.purpose == Purpose::Replace)
            || asked.is_some_and(|asked| asked.0.contains_key(&subscene)),
    };
    let any_request = requests != SubSceneRequests::default();
    Some((memory, any_request.then_some(requests)))
}

fn level_place(world: &World, subscene: Entity) -> LevelPlace {
    let levels = world.get_resource::<Levels>();
    let Some(levels) = levels.filter(|_| world.get::<Level>(subscene).is_some()) else {
        return LevelPlace::Active;
    };
    let is_given_up = Record::stage_of(world, subscene).has_failed()
        && !(world.get::<LoadSubScene>(subscene)).is_some_and(Enableable::is_enabled);
    if levels.active() == Some(subscene) {
        LevelPlace::Active
    } else if levels.incoming() == Some(subscene) && !is_given_up {
        LevelPlace::Incoming
    } else {
        LevelPlace::Outgoing
    }
}

/// Whether a restore has begun to remove what a save of `subject` would hold, and has not yet put
/// the rest in. `None` stands for the whole game.
pub(crate) fn is_restoring(world: &World, subject: Option<Entity>) -> bool {
    let Some(records) = world.get_resource::<Records>() else {
        return false;
    };
    let is_inside = |inner: Entity| {
        subject.is_none_or(|subject| {
            let outer = crate::membership::outer_subscenes(world, inner);
            inner == subject || outer.take(records.all.len()).any(|outer| outer == subject)
        })
    };
    records.game.is_restoring()
        || (records.busy.iter())
            .any(|&each| Record::stage_of(world, each).is_restoring() && is_inside(each))
}

/// A save leaves a half-entered section out, and so has it load again after the restore.
impl HalfEntered {
    pub fn of(world: &World) -> Option<&Self> {
        world.get_resource::<Records>()?.half_entered.as_ref()
    }

    pub fn has_resource(&self, type_path: &str) -> bool {
        self.resources.contains(&type_path)
    }
}
