//! What the page is given. `page/model.js` reads it by the same names, and the tuples by position.

use bevy_ecs::entity::EntityIndexMap;
use bevy_lifespan_subscene::SubSceneState;
use serde::Serialize;

use super::{
    lives::{Id, Life, LifeRef, Lives},
    texts::Texts,
};
use crate::trace::{
    event::{TraceEvent, TraceEventKind},
    log::Trace,
};

#[derive(Serialize)]
pub(super) struct Data<'a> {
    dropped: u64,
    narrowed: bool,
    last_frame: u32,
    /// Frame and population.
    frames: Vec<(u32, usize)>,
    steps: Vec<Step>,
    lives: Vec<Life>,
    /// The names of the entities that steps are about, by id.
    names: Vec<(Id, &'a str)>,
    texts: Vec<String>,
}

/// An event that is no part of a life: its frame, kind, start and duration in microseconds, text,
/// and the entity that it is about.
type Step = (u32, usize, f64, f64, usize, Option<LifeRef>);

impl<'a> Data<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let mut texts = Texts::default();
        let mut lives = Lives::default();
        let mut names = EntityIndexMap::new();
        let mut steps = Vec::new();
        for event in trace.events() {
            if let Some(entity) = event.entity.filter(|_| event.kind.is_of_life()) {
                lives.add(entity, event, &mut texts);
                continue;
            }
            names.extend(event.entity.zip(event.name()));
            steps.push((
                event.frame,
                texts.index(kind_of(event)),
                event.nanos as f64 / 1e3,
                event.duration().as_nanos() as f64 / 1e3,
                texts.index(&event.predicate().to_string()),
                event.entity.map(|entity| lives.present(entity)),
            ));
        }
        Self {
            dropped: trace.dropped,
            narrowed: trace.is_narrowed,
            last_frame: trace.frame,
            frames: (trace.frames.iter().map(|r| (r.frame, r.population))).collect(),
            steps,
            lives: lives.list,
            names: (names.into_iter().map(|(e, name)| (Id(e), name))).collect(),
            texts: texts.list,
        }
    }
}

/// The event's category, or the state of a subscene.
fn kind_of(event: &TraceEvent) -> &'static str {
    match &event.kind {
        TraceEventKind::SubSceneChanged { state, .. } => match **state {
            SubSceneState::Loading { .. } => "loading",
            SubSceneState::Loaded => "loaded",
            SubSceneState::Unloading => "unloading",
            SubSceneState::Failed(_) => "failed",
            _ => "unloaded",
        },
        other => other.category(),
    }
}
