//! A player walks through 10,000 cells, kills, loots and drops things, and is chased across borders.
//! The game saves, starts again and walks back, and checks that each cell is as it was left.
//!
//! `cargo run --release --example streaming`
//!
//! `land` and `play` hold the game. The rest runs it and checks it.

mod census;
mod land;
mod options;
mod play;
mod run;

use std::{collections::BTreeSet, process::ExitCode, time::Instant};

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use clap::Parser;

use census::Census;
use options::Options;
use play::{Player, Way};
use run::Run;

fn main() -> ExitCode {
    match there_and_back(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn there_and_back(options: &Options) -> Result {
    let folder = tempfile::tempdir()?;
    let slot = folder.path().join("slot1.save");
    let cells = options.side * options.side;

    let mut first = Run::new(options);
    let time = first.load(play::new_game)?;
    println!("loaded         a level of {cells} cells in {time:.1?}");
    let mut left = Census::new();
    let end = play::last_step(land::Side(options.side));
    first.walk(Way::Out, end, |loaded| left.extend(loaded))?;
    let player = first.player()?;
    let Player {
        kills,
        chests,
        drops,
        crossings,
        ..
    } = player;
    println!(
        "walked out     {kills} kills, {chests} chests looted, {drops} coins dropped, chased across {crossings} borders"
    );
    let bytes = first
        .app
        .world()
        .resource::<SubSceneMemories>()
        .size_in_bytes();
    println!("memory         {bytes} bytes");

    let start = Instant::now();
    first
        .app
        .world()
        .save_with(SaveRequest::game().to_file(&slot))?;
    let (time, bytes) = (start.elapsed(), slot.metadata()?.len());
    println!("saved          {bytes} bytes in {time:.1?}");
    first.app.world_mut().shut_down();
    drop(first.app);

    let mut second = Run::new(options);
    let time = second.load(|world| world.restore_game(SceneSource::file(&slot)))?;
    println!("restored       in {time:.1?}");
    let (mut found, mut changed) = (Census::new(), BTreeSet::new());
    second.walk(Way::Back, 0, |loaded| {
        changed.extend(
            loaded
                .keys()
                .copied()
                .filter(|it| left.get(it) != loaded.get(it)),
        );
        found.extend(loaded);
    })?;
    if let Some(cell) = changed.first() {
        return Err(format!("{} cells have changed, such as cell {cell}", changed.len()).into());
    }
    check_totals(&found, &second.player()?, cells)?;
    println!(
        "walked back    all {} cells are as they were left",
        found.len()
    );

    let mut times = [first.frame_times, second.frame_times].concat();
    times.sort_unstable();
    let (frames, median, slowest) = (times.len(), times[times.len() / 2], times[times.len() - 1]);
    println!("frames         {frames}, with a median of {median:.1?}");
    println!("slowest frame  {slowest:.1?}");
    println!("state hash     {:016x}", census::hash((found, player)));
    Ok(())
}

/// A cell that forgot on the way out would look the same on the way back, but not add up.
fn check_totals(found: &Census, player: &Player, cells: u32) -> Result {
    let wolves = player.kills + found.values().map(|it| it.wolves).sum::<u32>();
    let coins = player.purse + found.values().map(|it| it.coins).sum::<u32>();
    if (found.len(), wolves, coins) != (cells as usize, cells, cells * land::COINS_IN_A_CHEST) {
        let cells = found.len();
        return Err(format!("{wolves} wolves and {coins} coins do not fit {cells} cells").into());
    }
    Ok(())
}
