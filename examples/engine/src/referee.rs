//! Keeps the score, shows it in the window's title, and has the last word at shutdown.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use crate::{Enemy, Screen};

pub fn plugin(app: &mut App) {
    app.init_resource::<Tally>()
        .add_service(Referee)
        .add_systems(OnEnter(Screen::Playing), |mut tally: ResMut<Tally>| {
            tally.score = 0
        })
        .add_systems(InitializeSystemGroup, count_births)
        .add_systems(DestroySystemGroup, count_deaths);
}

/// What has happened so far.
#[derive(Resource, Default)]
pub struct Tally {
    /// Enemies killed in this match.
    pub score: usize,
    /// Sprites that have been initialized.
    pub births: usize,
    /// Sprites that have been through the destroy group.
    pub deaths: usize,
    /// Views drawn: one for each camera in each frame.
    pub draws: usize,
}

#[derive(Component)]
struct Referee;

#[behavior(service)]
impl Referee {
    fn pre_render(
        &mut self,
        mut window: Single<&mut Window>,
        tally: Res<Tally>,
        pause: Res<PauseGame>,
    ) {
        let keys = if pause.is_paused() {
            "paused, P resumes"
        } else {
            "arrows walk, space fires, P pauses"
        };
        let title = format!("score {} | {keys}", tally.score);
        if window.title != title {
            window.title = title;
        }
    }

    fn draw(&mut self, mut tally: ResMut<Tally>) {
        tally.draws += 1;
    }

    /// Services go down last, so every other death has been counted.
    fn destroyed(&mut self, tally: Res<Tally>) {
        let Tally {
            score,
            births,
            deaths,
            draws,
        } = *tally;
        println!("shutdown: score {score}, {births} births, {deaths} deaths, {draws} views drawn");
    }
}

fn count_births(new: Initializing<(), With<Sprite>>, mut tally: ResMut<Tally>) {
    tally.births += new.count();
}

fn count_deaths(dying: Destroying<Has<Enemy>, With<Sprite>>, mut tally: ResMut<Tally>) {
    tally.deaths += dying.count();
    tally.score += dying.killed().filter(|&is_enemy| is_enemy).count();
}
