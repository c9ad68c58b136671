//! A server and its clients in one process, with their messages handed over directly.

mod connection;
mod removal;
mod replicon_assumptions;
mod signatures;

use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_lifespan::{Harness, prelude::*};
use bevy_lifespan_replicon::RepliconLifecyclePlugin;
use bevy_replicon::{prelude::*, test_app::ServerTestAppExt};
use serde::{Deserialize, Serialize};

const NOTHING: [&str; 0] = [];

/// It enrols nothing by itself, so a client's groups see it only through the adapter.
#[derive(Component, Serialize, Deserialize, Clone)]
struct Unit(String);

#[derive(Component, Countdown)]
struct Fuse(f32);

#[derive(Component, Serialize, Deserialize)]
struct Target(#[entities] Entity);

#[derive(Resource, Serialize, Deserialize)]
struct Score(u32);

/// Hides its entity from every client.
#[derive(Component)]
#[component(immutable)]
struct Cloaked;

impl VisibilityFilter for Cloaked {
    type ClientComponent = Self;
    type Scope = Entity;

    fn is_visible(&self, _: Entity, _: Option<&Self>) -> bool {
        false
    }
}

#[derive(Resource, Default)]
struct Log(Vec<String>);

fn unit(name: &str) -> (Unit, Lifecycle, Replicated) {
    (Unit(name.into()), Lifecycle::default(), Replicated)
}

fn peer(adapter: RepliconLifecyclePlugin) -> Harness {
    let births = |new: Initializing<Option<&Unit>, With<Remote>>, mut log: ResMut<Log>| {
        for unit in &new {
            log.0
                .push(format!("{} born", unit.expect("born with its data").0));
        }
    };
    let deaths = |dying: Destroying<&Unit, With<Remote>>, mut log: ResMut<Log>| {
        for (Unit(name), death) in dying.with_deaths() {
            log.0.push(format!("{name} died: {}", death.reason));
        }
    };
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    let mut peer = Harness::new((adapter, StatesPlugin, replicon, LifecyclePlugins));
    peer.add_plugins(DestroyTimer::<Fuse>::default())
        .replicate::<Unit>()
        .replicate::<Target>()
        .replicate::<signatures::Burning>()
        .replicate::<ChildOf>()
        .replicate_resource::<Score>()
        .add_visibility_filter::<Cloaked>()
        .init_resource::<Log>()
        .add_systems(InitializeSystemGroup, births)
        .add_systems(DestroySystemGroup, deaths);
    peer.step();
    peer
}

struct Session {
    server: Harness,
    clients: Vec<Harness>,
}

impl Session {
    /// A server with two clients.
    fn new() -> Self {
        let mut session = Self {
            server: peer(default()),
            clients: Vec::new(),
        };
        session.join(peer(default()));
        session.join(peer(default()));
        session
    }

    fn join(&mut self, mut client: Harness) {
        self.server.connect_client(&mut client);
        self.clients.push(client);
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.server.world_mut().spawn(bundle).id()
    }

    fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.server.world_mut().entity_mut(entity)
    }

    /// One frame of the server, then one of each client with all that has been sent.
    fn step(&mut self) -> &mut Self {
        self.server.step();
        for client in &mut self.clients {
            self.server.exchange_with_client(client);
            client.step();
        }
        self
    }

    #[track_caller]
    fn assert_clients_saw<const N: usize>(&mut self, expected: [&str; N]) {
        for client in &mut self.clients {
            assert_eq!(take_log(client), expected);
            client.assert_once_each();
        }
    }
}

/// By unit, and for each in the order of events.
fn take_log(client: &mut Harness) -> Vec<String> {
    let mut log = std::mem::take(&mut client.world_mut().resource_mut::<Log>().0);
    log.sort_by_key(|line| line.split(' ').next().map(str::to_owned));
    log
}

fn units(peer: &mut Harness) -> Vec<Entity> {
    let world = peer.world_mut();
    world
        .query_filtered::<Entity, With<Unit>>()
        .iter(world)
        .collect()
}
