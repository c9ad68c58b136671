//! What the battle prints.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::{
    motion::{Position, Velocity},
    ships::{Debris, Hull, Score, Team},
    shots::{Fuse, Shot, Turret},
};

pub fn plugin(app: &mut App) {
    app.init_resource::<Census>()
        .add_systems(InitializeSystemGroup, count_births)
        .add_systems(DestroySystemGroup, count_deaths);
}

/// Counted by the game's own group systems, which see each entity exactly once.
#[derive(Resource, Clone, Default)]
struct Census {
    births: usize,
    shots_and_debris: usize,
    deaths: BTreeMap<DestroyReason, usize>,
    peak: usize,
}

impl Census {
    fn total_deaths(&self) -> usize {
        self.deaths.values().sum()
    }

    fn alive(&self) -> usize {
        self.births - self.total_deaths()
    }
}

fn count_births(
    new: Initializing<()>,
    short_lived: Initializing<(), Or<(With<Shot>, With<Debris>)>>,
    mut census: ResMut<Census>,
) {
    census.shots_and_debris += short_lived.count();
    census.births += new.count();
    census.peak = census.peak.max(census.alive());
}

fn count_deaths(dying: Destroying<()>, mut census: ResMut<Census>) {
    for ((), death) in dying.with_deaths() {
        *census.deaths.entry(death.reason).or_default() += 1;
    }
}

/// Hashes the score, and the id and component values of every entity of the battle.
pub fn state_hash(world: &mut World) -> u64 {
    let mut hasher = DefaultHasher::new();
    world.resource::<Score>().hash(&mut hasher);
    let mut entities = world.query_filtered::<EntityRef, With<DestroyEntity>>();
    for entity in entities.iter(world) {
        let exact = (
            entity.id(),
            entity.get::<Team>(),
            entity.get::<Hull>(),
            entity.get::<Shot>(),
            entity.get::<LinkedTo>().map(|owner| owner.0),
            entity.get::<DestroyEntity>().map(DestroyEntity::reason),
        );
        let pairs = [
            entity
                .get::<Position>()
                .map(|position| position.0.to_array()),
            entity
                .get::<Velocity>()
                .map(|velocity| velocity.0.to_array()),
            entity
                .get::<Turret>()
                .map(|turret| [turret.aim, turret.reload]),
        ];
        let timers = [
            entity.get::<Fuse>().map(Fuse::remaining),
            entity.get::<Debris>().map(Debris::remaining),
        ];
        exact.hash(&mut hasher);
        for number in pairs
            .iter()
            .flatten()
            .flatten()
            .chain(timers.iter().flatten())
        {
            number.to_bits().hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// One line on a terminal, redrawn a few times a second and erased at the end.
pub struct Progress {
    frames: u32,
    /// `None` if there is no terminal.
    next_redraw: Option<Instant>,
}

impl Progress {
    const INTERVAL: Duration = Duration::from_millis(100);
    const ERASE_LINE: &str = "\r\x1b[K";

    pub fn new(frames: u32) -> Self {
        Self {
            frames,
            next_redraw: io::stderr().is_terminal().then(Instant::now),
        }
    }

    pub fn show(&mut self, frame: u32, world: &World) {
        let now = Instant::now();
        if self.next_redraw.is_some_and(|due| due <= now) {
            self.next_redraw = Some(now + Self::INTERVAL);
            let (erase, frames) = (Self::ERASE_LINE, self.frames);
            let alive = world.resource::<Census>().alive();
            let Score { red, blue } = world.resource();
            eprint!("{erase}frame {frame}/{frames}, {alive} alive, red {red} : blue {blue}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.next_redraw.is_some() {
            eprint!("{}", Self::ERASE_LINE);
        }
    }
}

/// The figures of a finished battle.
pub struct Report {
    census: Census,
    reuses: u64,
    score: Score,
    /// Shortest first.
    frame_times: Vec<Duration>,
    state_hash: u64,
}

impl Report {
    pub fn new(world: &World, mut frame_times: Vec<Duration>, state_hash: u64) -> Self {
        frame_times.sort_unstable();
        Self {
            census: world.resource::<Census>().clone(),
            reuses: world.resource::<LifecycleStats>().reuses,
            score: *world.resource(),
            frame_times,
            state_hash,
        }
    }

    fn frame_time(&self, percentile: usize) -> Duration {
        self.frame_times[(self.frame_times.len() * percentile).div_ceil(100) - 1]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Score { red, blue } = self.score;
        writeln!(f, "frames           {}", self.frame_times.len())?;
        writeln!(f, "score            red {red} : blue {blue}")?;
        writeln!(f, "births           {}", self.census.births)?;
        writeln!(f, "deaths           {}", self.census.total_deaths())?;
        for (reason, deaths) in &self.census.deaths {
            writeln!(f, "  by {reason:<12}{deaths}")?;
        }
        writeln!(f, "peak population  {}", self.census.peak)?;
        let share = 100.0 * self.reuses as f64 / self.census.shots_and_debris.max(1) as f64;
        writeln!(f, "reused           {share:.1}% of shots and debris")?;
        let (median, worst) = (self.frame_time(50), self.frame_time(99));
        writeln!(
            f,
            "frame time       median {median:.2?}, 99th percentile {worst:.2?}"
        )?;
        writeln!(f, "state hash {:016x}", self.state_hash)
    }
}
