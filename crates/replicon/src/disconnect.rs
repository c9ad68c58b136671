//! What a game can choose about the end of a connection.

/// What becomes of a client's ghosts when its connection ends.
///
/// See [`RepliconLifecyclePlugin`](crate::RepliconLifecyclePlugin) for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnDisconnect {
    /// They are destroyed with the reason `SceneUnload`, so `killed()` leaves them out.
    #[default]
    Destroy,
    /// They become local entities, and requests that were pending on them take effect.
    Keep,
}
