//! Queries that report who enters and who leaves them.

mod builder;
mod changes;
mod matches;
mod shape;
mod shared_query;
mod subscription;
mod ticks;
mod watcher;
mod watchers;

pub(crate) use watchers::Watchers;
pub use {builder::Watch, matches::WatchMatches, subscription::Subscription};
