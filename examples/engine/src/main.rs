//! Runs the game in a window.

mod autoplay;

use bevy::{prelude::*, render::RenderPlugin};
use bevy_lifespan::prelude::*;

use autoplay::Autoplay;

const USAGE: &str = "\
usage: game [--frames N [--screenshot FILE]]

Walk with the arrow keys, fire with space, pause with P, and leave the match with Escape.

  --frames N         play N frames without input, then exit
  --screenshot FILE  save the last frame as a PNG file, and list its shots";

fn main() -> AppExit {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        println!("{USAGE}");
        return AppExit::Success;
    }
    let autoplay = match Autoplay::parse(args) {
        Ok(autoplay) => autoplay,
        Err(error) => {
            eprintln!("error: {error}\n\n{USAGE}");
            return AppExit::from_code(2);
        }
    };

    let window = WindowPlugin {
        primary_window: Some(Window {
            title: "bevy_lifespan arena".into(),
            resolution: (960, 600).into(),
            ..default()
        }),
        ..default()
    };
    // Otherwise an early screenshot is blank, and an early exit leaves a thread in the driver.
    let render = RenderPlugin {
        synchronous_pipeline_compilation: true,
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins.set(window).set(render),
        LifecyclePlugins,
        game::plugin,
    ));
    if let Some(autoplay) = autoplay {
        app.add_plugins(autoplay);
    }
    app.run()
}
