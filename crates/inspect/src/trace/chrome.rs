//! The trace in the JSON form of Chrome's trace event format.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};

use super::{Trace, TraceEvent, TraceEventKind};

const ROUNDS: u32 = 1;
const ENTITIES: u32 = 2;

impl Trace {
    /// Writes the trace as Chrome trace JSON, for Perfetto. It buffers `out` by itself.
    pub fn write_chrome_trace(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        write(self, &mut out)?;
        out.flush()
    }
}

fn write(trace: &Trace, out: &mut impl Write) -> io::Result<()> {
    let about = json!({ "dropped_events": trace.dropped, "narrowed": trace.is_narrowed });
    let process = track_name("process_name", ROUNDS, "bevy_lifespan");
    write!(out, "{{\"otherData\":{about},\"traceEvents\":[\n{process}")?;
    for (track, name) in [(ROUNDS, "Rounds"), (ENTITIES, "Births and deaths")] {
        write!(out, ",\n{}", track_name("thread_name", track, name))?;
    }
    let mut frames = trace.frames.iter().peekable();
    let mut events = trace.events().peekable();
    while let Some(event) = events.next() {
        write!(out, ",\n{}", entry(event))?;
        if events.peek().is_some_and(|next| next.frame == event.frame) {
            continue;
        }
        while frames.next_if(|past| past.frame < event.frame).is_some() {}
        if let Some(record) = frames.next_if(|record| record.frame == event.frame) {
            let counter = json!({
                "name": "Population", "ph": "C", "pid": 1, "ts": micros(event),
                "args": { "entities": record.population },
            });
            write!(out, ",\n{counter}")?;
        }
    }
    out.write_all(b"\n]}\n")
}

fn track_name(key: &str, track: u32, name: &str) -> Value {
    json!({ "name": key, "ph": "M", "pid": 1, "tid": track, "args": { "name": name } })
}

fn micros(event: &TraceEvent) -> f64 {
    event.nanos as f64 / 1e3
}

fn entry(event: &TraceEvent) -> Value {
    use TraceEventKind::*;
    let (name, mut args) = match &event.kind {
        Pass { group, entities } => (group.to_string(), json!({ "entities": entities })),
        Playback {
            phase,
            commands,
            dropped,
        } => (
            phase.to_string(),
            json!({ "commands": commands, "dropped": dropped }),
        ),
        Birth => ("birth".into(), json!({})),
        Death {
            reason,
            origin,
            owner,
            cleaned_up,
            ..
        } => {
            let args = json!({
                "reason": reason.to_string(),
                "origin": origin.to_string(),
                "owner": owner.map(|owner| owner.to_string()),
                "cleaned_up": cleaned_up,
            });
            ("death".into(), args)
        }
        DirectDespawn { location, .. } => (
            "direct despawn".into(),
            json!({ "location": location.map(ToString::to_string) }),
        ),
        Entered => ("entry".into(), json!({})),
        Left => ("leaving".into(), json!({})),
        Lingered => ("remains".into(), json!({})),
        RemainsRemoved => ("remains removed".into(), json!({})),
        Reused => ("reuse".into(), json!({})),
        _ => (event.summary().to_string(), json!({})),
    };
    args["frame"] = event.frame.into();
    let details = [
        ("entity", event.entity.map(|entity| entity.to_string())),
        ("name", event.name().map(String::from)),
        ("subscene", event.subscene.map(|entity| entity.to_string())),
    ];
    for (key, value) in details {
        if let Some(value) = value {
            args[key] = value.into();
        }
    }

    let mut entry = json!({ "name": name, "cat": event.kind.category(), "pid": 1 });
    entry["ts"] = micros(event).into();
    entry["tid"] = if event.kind.is_of_life() {
        ENTITIES
    } else {
        ROUNDS
    }
    .into();
    entry["args"] = args;
    if let Pass { .. } | Playback { .. } = event.kind {
        entry["ph"] = "X".into();
        entry["dur"] = (event.duration().as_nanos() as f64 / 1e3).into();
    } else {
        entry["ph"] = "i".into();
        entry["s"] = "t".into();
    }
    entry
}
