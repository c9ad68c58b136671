use std::{
    net::{Ipv4Addr, UdpSocket},
    time::UNIX_EPOCH,
};

use bevy::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{
    RenetServer,
    netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig},
};

use crate::{CLIENTS, PROTOCOL_ID, Unit};

#[derive(Component, Countdown)]
struct Fuse(f32);

pub fn run() -> Result {
    let mut app = crate::shared_app();
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .add_systems(Startup, build_base)
        .add_systems(Update, direct_match)
        .add_systems(DestroySystemGroup, detonate);

    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = socket.local_addr()?;
    let config = ServerConfig {
        current_time: UNIX_EPOCH.elapsed()?,
        max_clients: CLIENTS,
        protocol_id: PROTOCOL_ID,
        authentication: ServerAuthentication::Unsecure,
        public_addresses: vec![address],
    };
    app.insert_resource(RenetServer::new(crate::connection_config(&app)))
        .insert_resource(NetcodeServerTransport::new(config, socket)?);
    println!("server: listening on {address}");
    match app.run() {
        AppExit::Success => Ok(()),
        AppExit::Error(_) => Err("server: the clients did not come and go in time".into()),
    }
}

fn build_base(mut buffer: InstantiateCommands) {
    buffer.spawn((Unit::Beacon, Replicated));
    let station = buffer.spawn((Unit::Station, Replicated));
    let turret = buffer.spawn((Unit::Turret, Replicated));
    buffer.relate::<LinkedTo>(turret, station);
}

fn direct_match(
    clients: Query<(), With<AuthorizedClient>>,
    mut has_fired: Local<bool>,
    mut buffer: InstantiateCommands,
    mut exit: MessageWriter<AppExit>,
) {
    if !*has_fired && clients.count() == CLIENTS {
        buffer.spawn((Unit::Rocket, Replicated, Fuse(0.5)));
        *has_fired = true;
    } else if *has_fired && clients.is_empty() {
        exit.write(AppExit::Success);
    }
}

fn detonate(rockets: Destroying<(), With<Fuse>>, mut units: Query<(&Unit, &mut DestroyEntity)>) {
    if rockets.killed().next().is_some() {
        for (_, mut destroy) in units.iter_mut().filter(|(unit, _)| **unit == Unit::Station) {
            destroy.enable();
        }
    }
}
