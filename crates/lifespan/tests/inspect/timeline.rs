//! The timeline page, in a real browser whose window is 800 wide.

mod battle;
mod lives;
mod navigation;
mod partial;
mod questions;
mod subscenes;

use bevy_ecs::prelude::*;

fn label(name: &str, entity: Entity) -> String {
    format!("{name} ({entity})")
}

/// A number as the page writes it.
fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
