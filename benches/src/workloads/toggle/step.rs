//! The two frames of a step.

use bevy_app::App;
use bevy_ecs::prelude::*;

use crate::trial::Trial;

/// Whether this frame switches the flags on.
#[derive(Resource)]
pub struct SwitchOn(pub bool);

pub fn on_then_off(app: App) -> Trial {
    Trial::new(app).step(|app| _ = prove(app, |_| 0))
}

/// One step, and a number made of the flags that `count` finds on after each of its frames.
pub fn prove(app: &mut App, count: fn(&mut App) -> u64) -> u64 {
    let [on, off] = [true, false].map(|is_on| {
        app.insert_resource(SwitchOn(is_on)).update();
        count(app)
    });
    on + 2 * off
}
