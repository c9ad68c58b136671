//! Makes the world's role follow Replicon's states.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_replicon::prelude::*;

pub(crate) fn build(app: &mut App) {
    app.init_resource::<OfflineRole>()
        .add_systems(OnExit(ServerState::Stopped), follow_states)
        .add_systems(OnEnter(ServerState::Stopped), follow_states)
        .add_systems(OnExit(ClientState::Disconnected), follow_states)
        .add_systems(OnEnter(ClientState::Disconnected), follow_states);
}

/// While the world is online, the role that it had before.
#[derive(Resource, Default)]
struct OfflineRole(Option<WorldRole>);

/// Reads both states, since a host that leaves to join another server changes both at once.
fn follow_states(
    client: Res<State<ClientState>>,
    server: Res<State<ServerState>>,
    mut role: ResMut<WorldRole>,
    mut offline: ResMut<OfflineRole>,
) {
    let before = *offline.0.get_or_insert(*role);
    role.set_if_neq(match (client.get(), server.get()) {
        (ClientState::Connecting | ClientState::Connected, _) => WorldRole::Client,
        (_, ServerState::Running) => WorldRole::Server,
        _ => {
            offline.0 = None;
            before
        }
    });
}
