//! Plays without input, by pressing the keys that a player would.

use std::{ffi::OsString, num::NonZeroU32, path::PathBuf, time::Duration};

use bevy::{
    diagnostic::FrameCount,
    input::InputSystems,
    prelude::*,
    render::view::screenshot::{Screenshot, ScreenshotCaptured},
    time::TimeUpdateStrategy,
};
use bevy_lifespan::Pooled;
use game::{Player, Shot};

const FRAME: Duration = Duration::from_micros(16_667);
const ROUTE: [KeyCode; 4] = [
    KeyCode::ArrowRight,
    KeyCode::ArrowUp,
    KeyCode::ArrowLeft,
    KeyCode::ArrowDown,
];
const FRAMES_PER_LEG: u32 = 30;

#[derive(Resource, Clone)]
pub struct Autoplay {
    frames: NonZeroU32,
    screenshot: Option<PathBuf>,
}

impl Autoplay {
    /// `None` without arguments.
    pub fn parse(args: Vec<OsString>) -> Result<Option<Self>, String> {
        let (mut frames, mut screenshot) = (None, None);
        let mut args = args.into_iter();
        while let Some(flag) = args.next() {
            let value = args.next().unwrap_or_default();
            if flag == "--frames" {
                let number = value.to_str().and_then(|text| text.parse().ok());
                frames =
                    Some(number.ok_or(format!("--frames takes a number from 1, not {value:?}"))?);
            } else if flag == "--screenshot" {
                let path = PathBuf::from(value);
                if path.extension().is_none_or(|extension| extension != "png") {
                    return Err(format!("--screenshot takes a .png file, not {path:?}"));
                }
                screenshot = Some(path);
            } else {
                return Err(format!("unknown argument {flag:?}"));
            }
        }
        if frames.is_none() && screenshot.is_some() {
            return Err("--screenshot needs --frames".into());
        }
        Ok(frames.map(|frames| Self { frames, screenshot }))
    }
}

impl Plugin for Autoplay {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone())
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
            .add_systems(PreUpdate, press_keys.after(InputSystems))
            .add_systems(Update, stop)
            .add_systems(PostUpdate, list_shots);
    }
}

fn press_keys(mut keys: ResMut<ButtonInput<KeyCode>>, frame: Res<FrameCount>) {
    keys.reset_all();
    keys.press(KeyCode::Space);
    keys.press(ROUTE[(frame.0 / FRAMES_PER_LEG) as usize % ROUTE.len()]);
}

/// Says what the screenshot should show: where each shot is, from the player in its middle.
fn list_shots(
    autoplay: Res<Autoplay>,
    frame: Res<FrameCount>,
    player: Single<&Transform, With<Player>>,
    shots: Query<(&Transform, &Pooled), With<Shot>>,
) {
    if autoplay.screenshot.is_some() && frame.0 == autoplay.frames.get() - 1 {
        for (at, pooled) in &shots {
            let offset = at.translation - player.translation;
            println!("shot {} {} life {}", offset.x, offset.y, pooled.lives());
        }
    }
}

fn stop(autoplay: Res<Autoplay>, frame: Res<FrameCount>, mut commands: Commands) {
    if frame.0 != autoplay.frames.get() - 1 {
        return;
    }
    let Some(path) = autoplay.screenshot.clone() else {
        commands.write_message(AppExit::Success);
        return;
    };
    let save_and_exit = move |captured: On<ScreenshotCaptured>,
                              mut exit: MessageWriter<AppExit>| {
        let save = || -> Result<(), Box<dyn std::error::Error>> {
            Ok(captured
                .image
                .clone()
                .try_into_dynamic()?
                .to_rgb8()
                .save(&path)?)
        };
        exit.write(match save() {
            Ok(()) => AppExit::Success,
            Err(error) => {
                eprintln!("error: cannot write {}: {error}", path.display());
                AppExit::error()
            }
        });
    };
    commands
        .spawn(Screenshot::primary_window())
        .observe(save_and_exit);
}
