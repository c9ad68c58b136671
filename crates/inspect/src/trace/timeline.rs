//! The trace as a page: its data as JSON, and the script that draws it.

use std::{
    collections::HashMap,
    io::{self, BufWriter, Write},
};

use bevy_ecs::{
    entity::{EntityHashMap, EntityIndexMap},
    prelude::*,
};
use serde::{Serialize, Serializer};

use super::{Trace, TraceEvent, TraceEventKind};

/// `timeline/page.js` reads these by the same names, and the tuples by position.
#[derive(Serialize)]
struct Data<'a> {
    dropped: u64,
    narrowed: bool,
    last_frame: u32,
    /// Frame and population.
    frames: Vec<(u32, usize)>,
    /// Frame, category, start and duration in microseconds, the entities of a pass, and text.
    steps: Vec<(u32, &'static str, f64, f64, u32, String)>,
    lives: Vec<Life>,
    /// The names of subscenes, by id.
    subscenes: Vec<(Id, &'a str)>,
    texts: Vec<String>,
}

/// A page holds hundreds of thousands, so each is a tuple, and its texts are indices.
#[derive(Clone, Serialize)]
#[serde(into = "LifeTuple")]
struct Life {
    entity: Id,
    name: Option<usize>,
    subscene: Option<Id>,
    born: Option<u32>,
    end: Option<End>,
    rare: Rare,
}

/// What few lives have. It is left out where it is the default.
#[derive(Clone, Default, PartialEq, Serialize)]
struct Rare {
    /// It entered without being initialized, as after a restore.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    entered: bool,
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    lingered: bool,
    /// The frame in which its remains went.
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<u32>,
}

type LifeTuple = (
    Id,
    Option<usize>,
    Option<Id>,
    Option<u32>,
    Option<End>,
    Option<Rare>,
);

impl From<Life> for LifeTuple {
    fn from(life: Life) -> Self {
        let rare = Some(life.rare).filter(|rare| *rare != Rare::default());
        (
            life.entity,
            life.name,
            life.subscene,
            life.born,
            life.end,
            rare,
        )
    }
}

/// Frame, reason, owner, an origin other than the entity itself, and a remark.
type End = (u32, usize, Option<Id>, Option<Id>, Option<usize>);

#[derive(Clone, Copy)]
struct Id(Entity);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

#[derive(Default)]
struct Texts {
    list: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Texts {
    fn index(&mut self, text: &str) -> usize {
        if let Some(&index) = self.indices.get(text) {
            return index;
        }
        self.indices.insert(text.into(), self.list.len());
        self.list.push(text.into());
        self.list.len() - 1
    }
}

impl Life {
    /// Whether an event of the same entity belongs to a later life, in a pool.
    fn ends_before(&self, kind: &TraceEventKind) -> bool {
        use TraceEventKind::*;
        // A narrowed trace may lack the reuse itself.
        *kind == Reused || (self.end.is_some() && matches!(kind, Birth | Entered | Death { .. }))
    }

    fn update(&mut self, event: &TraceEvent, texts: &mut Texts) {
        self.name = event.name().map(|name| texts.index(name)).or(self.name);
        self.subscene = event.subscene.map(Id).or(self.subscene);
        match event.kind {
            TraceEventKind::Death {
                reason,
                origin,
                owner,
                cleaned_up,
                ..
            } => {
                let origin = (origin != self.entity.0).then_some(Id(origin));
                let remark = (!cleaned_up).then(|| texts.index("No destroy system saw it."));
                let reason = texts.index(&reason.to_string());
                self.end = Some((event.frame, reason, owner.map(Id), origin, remark));
            }
            TraceEventKind::DirectDespawn { location, .. } => {
                let place = location.map_or_else(String::new, |at| format!(" The call: {at}."));
                let remark = texts.index(&format!("No Destroying system saw it.{place}"));
                let reason = texts.index("direct despawn");
                self.end = Some((event.frame, reason, None, None, Some(remark)));
            }
            TraceEventKind::Birth | TraceEventKind::Entered => {
                let is_first = self.born.is_none();
                self.rare.entered = is_first && event.kind == TraceEventKind::Entered;
                self.born.get_or_insert(event.frame);
            }
            TraceEventKind::Lingered => self.rare.lingered = true,
            TraceEventKind::RemainsRemoved => {
                (self.rare.lingered, self.rare.removed) = (true, Some(event.frame));
            }
            _ => {}
        }
    }
}

impl<'a> Data<'a> {
    fn new(trace: &'a Trace) -> Self {
        let mut texts = Texts::default();
        let mut lives = Vec::<Life>::new();
        let mut latest = EntityHashMap::<usize>::new();
        let mut subscenes = EntityIndexMap::new();
        let mut steps = Vec::new();
        for event in trace.events() {
            if let Some(entity) = event.entity.filter(|_| event.kind.is_of_life()) {
                let known = latest.get(&entity).copied();
                let known = known.filter(|&at| !lives[at].ends_before(&event.kind));
                let at = known.unwrap_or_else(|| {
                    latest.insert(entity, lives.len());
                    lives.push(Life {
                        entity: Id(entity),
                        name: None,
                        subscene: None,
                        born: None,
                        end: None,
                        rare: Rare::default(),
                    });
                    lives.len() - 1
                });
                lives[at].update(event, &mut texts);
                continue;
            }
            subscenes.extend(event.entity.zip(event.name()));
            let entities = match event.kind {
                TraceEventKind::Pass { entities, .. } => entities,
                _ => 0,
            };
            steps.push((
                event.frame,
                event.kind.category(),
                event.nanos as f64 / 1e3,
                event.duration().as_nanos() as f64 / 1e3,
                entities,
                event.summary().to_string(),
            ));
        }
        Self {
            dropped: trace.dropped,
            narrowed: trace.is_narrowed,
            last_frame: trace.frame,
            frames: (trace.frames.iter().map(|r| (r.frame, r.population))).collect(),
            steps,
            lives,
            subscenes: (subscenes.into_iter().map(|(e, name)| (Id(e), name))).collect(),
            texts: texts.list,
        }
    }
}

impl Trace {
    /// Writes the trace as one HTML page that needs no network. It buffers `out` by itself.
    pub fn write_timeline(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        write(self, &mut out)?;
        out.flush()
    }
}

fn write(trace: &Trace, out: &mut impl Write) -> io::Result<()> {
    // In JSON a `<` can stand only inside a string, and without it no name can end the element.
    let data = serde_json::to_string(&Data::new(trace))?.replace('<', "\\u003c");
    write!(
        out,
        include_str!("timeline/page.html"),
        style = include_str!("timeline/page.css"),
        script = include_str!("timeline/page.js"),
        data = data,
    )
}
