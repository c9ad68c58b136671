//! Gives each entity that [`bevy_replicon`] replicates one birth and one death on every client.
//!
//! Add [`RepliconLifecyclePlugin`] to the server and to the clients, beside `RepliconPlugins` and
//! `LifecyclePlugins`.

mod disconnect;
#[cfg(feature = "client")]
mod ghosts;
mod role;

use bevy::prelude::*;
use bevy_lifespan::{LifecycleAppExt, LifecyclePlugin};
use bevy_replicon::prelude::*;

pub use disconnect::OnDisconnect;

/// Joins Replicon to the lifecycle. It can be added before or after the plugins of both.
///
/// - The `WorldRole` is `Server` while the server runs, and `Client` from the start of a connection
///   to its end. Afterwards it is what it was before.
/// - A replicated entity is a `Ghost` on each client, and is initialized in the frame in which its
///   components arrive. Replicated resources are left to Replicon.
/// - When the server removes or hides it, it goes through the client's `DestroySystemGroup`, with
///   the reason `Request`. For this the plugin sets `ReplicationRegistry::despawn`.
/// - A member of the client's own subscene that Replicon matches by its `Signature` is a ghost too,
///   and is not initialized again. It ends with its subscene, and is local again after a disconnect.
/// - No pool reuses a `Replicated` entity, so that each life reaches the clients.
///
/// Replicon forgets an entity only on a `Despawn` event for its `Remote`, so the plugin triggers
/// one when the removal arrives. Observers that match it run then, and again at the real despawn.
///
/// ```
/// use bevy::{prelude::*, state::app::StatesPlugin};
/// use bevy_lifespan::LifecyclePlugins;
/// use bevy_lifespan_replicon::{OnDisconnect, RepliconLifecyclePlugin};
/// use bevy_replicon::prelude::RepliconPlugins;
///
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins, LifecyclePlugins))
///     .add_plugins(RepliconLifecyclePlugin::default().with_on_disconnect(OnDisconnect::Keep));
/// assert!(app.is_plugin_added::<RepliconLifecyclePlugin>());
/// ```
///
/// # Panics
///
/// When the app starts, if either set of plugins is missing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RepliconLifecyclePlugin {
    /// What becomes of a client's ghosts when its connection ends.
    pub on_disconnect: OnDisconnect,
}

impl RepliconLifecyclePlugin {
    /// Sets [`Self::on_disconnect`].
    #[must_use]
    pub fn with_on_disconnect(mut self, on_disconnect: OnDisconnect) -> Self {
        self.on_disconnect = on_disconnect;
        self
    }
}

impl Plugin for RepliconLifecyclePlugin {
    fn build(&self, app: &mut App) {
        role::build(app);
        // Replicon would not notice a reuse, and a client would see one long life.
        app.never_reuse::<Replicated>();
        #[cfg(feature = "client")]
        ghosts::build(app, self.on_disconnect);
    }

    fn finish(&self, app: &mut App) {
        assert!(
            app.is_plugin_added::<LifecyclePlugin>()
                && app.is_plugin_added::<RepliconSharedPlugin>(),
            "`RepliconLifecyclePlugin` needs both `LifecyclePlugins` and `RepliconPlugins`. Add \
             them to the app",
        );
        #[cfg(feature = "client")]
        ghosts::intercept_removals(app);
    }
}
