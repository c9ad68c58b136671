//! Parts whose component types are known only at run time, such as those from files.

use core::{any::Any, ops::Range};
use std::sync::Arc;

use bevy_ecs::{component::ComponentId, prelude::*};

/// The components of one entity of such a prefab, without the link to its owner.
pub trait LoadedPart: Send + Sync {
    /// Registers the components, and returns each id once.
    fn register(&self, world: &mut World) -> Vec<ComponentId>;

    /// Appends the components for the instance whose parts are `entities`.
    fn build(&self, world: &mut World, entities: &[Entity], values: &mut Vec<LoadedValue>);
}

/// A component, and its id.
pub type LoadedValue = (ComponentId, Box<dyn Any>);

#[derive(Clone)]
pub(super) struct Loaded {
    pub components: Arc<dyn LoadedPart>,
    /// The parts of its file, which may since have been nested.
    pub scope: Range<usize>,
}
