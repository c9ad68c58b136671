/// Names a sync point with a buffer of its own. Record into it with [`PhaseCommands`](crate::PhaseCommands).
pub trait Phase: Send + Sync + 'static {}
