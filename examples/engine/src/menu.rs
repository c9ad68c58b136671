//! The menu, and the keys that leave or pause a match.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_lifespan::prelude::*;

use crate::{Screen, square};

const BANNER: [&str; 5] = [
    "### ### ### ### ###   ### ### ### ### ###",
    "# # # # #   #   #     #   # # # # #   #  ",
    "### ##  ##  ### ###   ### ### ### #   ## ",
    "#   # # #     #   #     # #   # # #   #  ",
    "#   # # ### ### ###   ### #   # # ### ###",
];
const PIXEL: f32 = 12.0;
const PAUSE_HOLDER: &str = "pause key";

pub fn plugin(app: &mut App) {
    let start = go_to(Screen::Playing).run_if(input_just_pressed(KeyCode::Space));
    let in_match = (
        go_to(Screen::Menu).run_if(input_just_pressed(KeyCode::Escape)),
        toggle_pause.run_if(input_just_pressed(KeyCode::KeyP)),
    );
    app.add_systems(Startup, spawn_banner)
        .add_systems(Update, start.run_if(in_state(Screen::Menu)))
        .add_systems(Update, in_match.run_if(in_state(Screen::Playing)))
        .add_systems(OnExit(Screen::Playing), resume);
}

fn spawn_banner(mut commands: Commands) {
    let banner = SceneSource::code(|scene| {
        let center = Vec2::new(BANNER[0].len() as f32 - 1.0, BANNER.len() as f32 - 1.0) / 2.0;
        for (row, line) in BANNER.iter().enumerate() {
            for (column, _) in line.match_indices('#') {
                let at = Vec2::new(column as f32 - center.x, center.y - row as f32) * PIXEL;
                let at = Transform::from_translation(at.extend(9.0));
                scene.spawn((square(Color::WHITE, PIXEL), at));
            }
        }
        Ok(())
    });
    commands.spawn((SubScene::new(banner), LoadInState(Screen::Menu), NotSaved));
}

fn go_to(screen: Screen) -> impl Fn(ResMut<NextState<Screen>>) {
    move |mut next| next.set(screen)
}

fn toggle_pause(mut pause: ResMut<PauseGame>) {
    if !pause.release(PAUSE_HOLDER) {
        pause.hold(PAUSE_HOLDER, PauseMode::Gameplay);
    }
}

fn resume(mut pause: ResMut<PauseGame>) {
    pause.release(PAUSE_HOLDER);
}
