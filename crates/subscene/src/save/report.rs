//! What a save has left out.

/// What a save has left out, or will not bring back as it was.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct NotReflected;
///
/// let mut game = Harness::default();
/// game.world_mut().spawn((NotReflected, Lifecycle::default()));
/// let save = game.world().save_with(SaveRequest::game())?;
/// assert_eq!(save.report().skipped_components.len(), 1);
/// # Ok::<(), bevy_lifespan::SaveError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveReport {
    /// The components that reflection cannot write, and that have no rule. Names need the `debug`
    /// feature; without it, each is told by an entity that has it.
    pub skipped_components: Vec<String>,
    /// The components that a rule such as `never_save` or `save_only` has left out.
    pub excluded_components: Vec<String>,
    /// The types that hold an `Entity` in a field without `#[entities]`. A restore remaps it all
    /// the same, but Bevy's own loader and its cloning of entities do not.
    pub unmapped_components: Vec<String>,
    /// The types that hold a handle to an asset with no path, which comes back as the default one.
    pub pathless_handles: Vec<String>,
    /// How many references were to living entities outside the save. Such a parent or owner is
    /// left out, and any other reference comes back as an id that no entity has.
    pub cut_references: usize,
    /// How many entities were left out as parts of models, which Bevy spawns again.
    pub model_nodes: usize,
}
