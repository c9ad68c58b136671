//! Gathers the events of entities into lives. A pooled entity has many.

use core::ops::Not;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use serde::{Serialize, Serializer};

use super::texts::Texts;
use crate::trace::event::{TraceEvent, TraceEventKind};

#[derive(Clone, Copy)]
pub(super) struct Id(pub Entity);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// The life that an entity was in at some event: its index, or the id if it had had no event yet.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum LifeRef {
    Index(usize),
    First(Id),
}

pub(super) struct Life {
    entity: Id,
    name: Option<usize>,
    subscene: Option<Id>,
    born: Option<u32>,
    end: Option<End>,
    rare: Rare,
}

/// Frame, reason, owner, and an origin other than the entity itself.
type End = (u32, usize, Option<LifeRef>, Option<LifeRef>);

/// What most lives lack. It is left out where it is the default.
#[derive(Default, PartialEq, Serialize)]
struct Rare {
    /// It entered without being initialized, as after a restore.
    #[serde(skip_serializing_if = "Not::not")]
    entered: bool,
    /// The frames in which it was initialized once more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    again: Vec<u32>,
    /// The frame in which a pool gave it the entity of an earlier life.
    #[serde(skip_serializing_if = "Option::is_none")]
    reused: Option<u32>,
    /// The text that says why it had no clean-up.
    #[serde(skip_serializing_if = "Option::is_none")]
    uncleaned: Option<usize>,
    #[serde(skip_serializing_if = "Not::not")]
    lingered: bool,
    /// The frame in which its remains went.
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<u32>,
}

/// A page holds hundreds of thousands, so each is a tuple.
impl Serialize for Life {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rare = Some(&self.rare).filter(|rare| **rare != Rare::default());
        let (born, end) = (self.born, self.end);
        (self.entity, self.name, self.subscene, born, end, rare).serialize(serializer)
    }
}

impl Life {
    /// Whether an event of the same entity belongs to a later life, in a pool.
    fn ends_before(&self, kind: &TraceEventKind) -> bool {
        use TraceEventKind::*;
        // A narrowed trace may lack the reuse itself.
        *kind == Reused || (self.end.is_some() && matches!(kind, Birth | Entered | Death { .. }))
    }
}

#[derive(Default)]
pub(super) struct Lives {
    pub list: Vec<Life>,
    latest: EntityHashMap<usize>,
}

impl Lives {
    pub fn present(&self, entity: Entity) -> LifeRef {
        (self.latest.get(&entity)).map_or(LifeRef::First(Id(entity)), |&at| LifeRef::Index(at))
    }

    pub fn add(&mut self, entity: Entity, event: &TraceEvent, texts: &mut Texts) {
        // It says nothing that the death does not, and can outlast it in a trace that drops events.
        if event.kind == TraceEventKind::Left {
            return;
        }
        let end = self.end(entity, event, texts);
        let life = self.life_of(entity, &event.kind);
        life.name = event.name().map(|name| texts.index(name)).or(life.name);
        life.subscene = event.subscene.map(Id).or(life.subscene);
        life.end = end.or(life.end);
        let rare = &mut life.rare;
        match event.kind {
            TraceEventKind::Birth if life.born.is_some() && !rare.entered => {
                rare.again.push(event.frame);
            }
            TraceEventKind::Birth => (life.born, rare.entered) = (Some(event.frame), false),
            TraceEventKind::Entered if life.born.is_none() => {
                (life.born, rare.entered) = (Some(event.frame), true);
            }
            TraceEventKind::Reused => rare.reused = Some(event.frame),
            TraceEventKind::Death {
                cleaned_up: false,
                participated,
                ..
            } => {
                rare.uncleaned = Some(texts.index(if participated {
                    "No destroy system saw it, since it could not be initialized."
                } else {
                    "No destroy system saw it, since it does not participate."
                }));
            }
            TraceEventKind::DirectDespawn { location, .. } => {
                let place = location.map_or_else(String::new, |at| format!(" The call: {at}."));
                rare.uncleaned = Some(texts.index(&format!("No Destroying system saw it.{place}")));
            }
            TraceEventKind::Lingered => rare.lingered = true,
            TraceEventKind::RemainsRemoved => {
                (rare.lingered, rare.removed) = (true, Some(event.frame));
            }
            _ => {}
        }
    }

    fn end(&self, entity: Entity, event: &TraceEvent, texts: &mut Texts) -> Option<End> {
        match event.kind {
            TraceEventKind::Death {
                reason,
                origin,
                owner,
                ..
            } => Some((
                event.frame,
                texts.index(&reason.to_string()),
                owner.map(|owner| self.present(owner)),
                (origin != entity).then(|| self.present(origin)),
            )),
            TraceEventKind::DirectDespawn { .. } => {
                Some((event.frame, texts.index("direct despawn"), None, None))
            }
            _ => None,
        }
    }

    fn life_of(&mut self, entity: Entity, kind: &TraceEventKind) -> &mut Life {
        let known = self.latest.get(&entity).copied();
        let known = known.filter(|&at| !self.list[at].ends_before(kind));
        let at = known.unwrap_or_else(|| {
            self.latest.insert(entity, self.list.len());
            self.list.push(Life {
                entity: Id(entity),
                name: None,
                subscene: None,
                born: None,
                end: None,
                rare: Rare::default(),
            });
            self.list.len() - 1
        });
        &mut self.list[at]
    }
}
