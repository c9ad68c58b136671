//! A server and two clients, as three processes on the loopback address.
//!
//! The server has a beacon, and a station with a turret. Once both clients are in, it fires a
//! rocket whose timer destroys the station. Each client prints every birth and death, and leaves
//! when the station is gone.

mod client;
mod server;

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Child, Command, ExitCode, Stdio},
    time::Duration,
};

use bevy::{app::ScheduleRunnerPlugin, prelude::*, state::app::StatesPlugin};
use bevy_lifespan::prelude::*;
use bevy_lifespan_replicon::RepliconLifecyclePlugin;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{RenetChannelsExt, RepliconRenetPlugins, renet::ConnectionConfig};
use serde::{Deserialize, Serialize};

const CLIENTS: usize = 2;
const PROTOCOL_ID: u64 = 0;
const USAGE: &str = "usage: loopback [server | client NUMBER PORT]";

#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[require(InitializeEntity)]
enum Unit {
    Beacon,
    Station,
    Turret,
    Rocket,
}

fn main() -> ExitCode {
    let args: Vec<_> = env::args().skip(1).collect();
    let outcome = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => run_all(),
        ["server"] => server::run(),
        ["client", number, port] => match (number.parse(), port.parse()) {
            (Ok(number), Ok(port)) => client::run(number, port),
            _ => Err(USAGE.into()),
        },
        _ => Err(USAGE.into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run_all() -> Result {
    let program = env::current_exe()?;
    let mut server = Command::new(&program)
        .arg("server")
        .stdout(Stdio::piped())
        .spawn()?;
    let mut said = BufReader::new(server.stdout.take().ok_or("no pipe to the server")?).lines();
    let greeting = said.next().ok_or("the server did not start")??;
    println!("{greeting}");
    let port = greeting.rsplit(':').next().unwrap_or_default();

    let mut processes = vec![server];
    for number in 1..=CLIENTS {
        let args = ["client", &number.to_string(), port];
        processes.push(Command::new(&program).args(args).spawn()?);
    }
    let statuses: Result<Vec<_>, _> = processes.iter_mut().map(Child::wait).collect();
    match statuses?.iter().find(|status| !status.success()) {
        Some(status) => Err(format!("a process ended with {status}").into()),
        None => Ok(()),
    }
}

/// What the server and the clients have in common.
fn shared_app() -> App {
    let frames = ScheduleRunnerPlugin::run_loop(Duration::from_secs(1) / 60);
    let mut app = App::new();
    app.add_plugins((MinimalPlugins.set(frames), StatesPlugin))
        .add_plugins((RepliconPlugins, RepliconRenetPlugins))
        .add_plugins((LifecyclePlugins, RepliconLifecyclePlugin::default()))
        .replicate::<Unit>()
        .add_systems(Update, give_up);
    app
}

/// No process outlives a peer that has failed by more than a minute.
fn give_up(time: Res<Time<Real>>, mut exit: MessageWriter<AppExit>) {
    if time.elapsed() > Duration::from_secs(60) {
        exit.write(AppExit::error());
    }
}

fn connection_config(app: &App) -> ConnectionConfig {
    let channels = app.world().resource::<RepliconChannels>();
    ConnectionConfig {
        server_channels_config: channels.server_configs(),
        client_channels_config: channels.client_configs(),
        ..default()
    }
}
