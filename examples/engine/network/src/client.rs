use std::{
    net::{Ipv4Addr, UdpSocket},
    time::UNIX_EPOCH,
};

use bevy::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{
    RenetClient,
    netcode::{ClientAuthentication, NetcodeClientTransport},
};

use crate::{PROTOCOL_ID, Unit};

pub fn run(number: u64, port: u16) -> Result {
    let greet = move |new: Initializing<&Unit>| {
        for unit in &new {
            println!("client {number}: {unit:?} born");
        }
    };
    let mourn = move |dying: Destroying<&Unit>| {
        for (unit, death) in dying.with_deaths() {
            println!("client {number}: {unit:?} died by {}", death.reason);
        }
    };
    let mut app = crate::shared_app();
    app.add_systems(InitializeSystemGroup, (greet, sabotage))
        .add_systems(DestroySystemGroup, (mourn, leave_with_station))
        .add_systems(OnExit(ClientState::Connected), quit);

    let authentication = ClientAuthentication::Unsecure {
        client_id: number,
        protocol_id: PROTOCOL_ID,
        server_addr: (Ipv4Addr::LOCALHOST, port).into(),
        user_data: None,
    };
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    let transport = NetcodeClientTransport::new(UNIX_EPOCH.elapsed()?, authentication, socket)?;
    app.insert_resource(RenetClient::new(crate::connection_config(&app)))
        .insert_resource(transport);
    match app.run() {
        AppExit::Success => Ok(()),
        AppExit::Error(_) => Err(format!("client {number}: no match on port {port}").into()),
    }
}

/// This ends nothing: only the server decides when a ghost dies.
fn sabotage(mut new: Initializing<&mut DestroyEntity, With<Ghost>>) {
    for mut destroy in &mut new {
        destroy.enable();
    }
}

fn leave_with_station(dying: Destroying<&Unit>, mut client: ResMut<RenetClient>) {
    if dying.killed().any(|&unit| unit == Unit::Station) {
        client.disconnect();
    }
}

fn quit(mut exit: MessageWriter<AppExit>) {
    exit.write(AppExit::Success);
}
