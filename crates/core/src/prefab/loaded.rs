//! Parts whose component types are known only at run time, such as those from files.

use core::{any::Any, ops::Range};
use std::{borrow::Cow, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*};

use super::plain::PlainValue;

/// The components of one entity of such a prefab, without the link to its owner.
pub trait LoadedPart: Send + Sync {
    /// Registers the components, and returns each id once. The other methods take a position in it.
    fn ids(&self, world: &mut World) -> Cow<'_, [ComponentId]>;

    /// One component, for the instance whose parts are `entities`.
    fn build(&self, at: usize, world: &mut World, entities: &[Entity]) -> Option<Box<dyn Any>>;

    /// One component, if a copy of its bytes is as good as `build`.
    fn plain(&self, at: usize) -> Option<PlainValue>;
}

#[derive(Clone)]
pub(super) struct Loaded {
    pub components: Arc<dyn LoadedPart>,
    /// The parts of its file, which may since have been nested.
    pub scope: Range<usize>,
}
