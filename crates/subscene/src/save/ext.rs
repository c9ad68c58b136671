//! Saves that are finished when the call returns.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::{RoundStep, Slots};

use super::{
    background::report_saves,
    data::{SaveData, SavedGame},
    encode::{encode, encode_text},
    error::SaveError,
    extract::snapshot,
    policy::AvianWithoutRules,
    request::SaveRequest,
    write::Ticket,
};
use crate::{
    file::SaveRules,
    format::{PendingModelNode, SubSceneMemory, SubSceneRequests},
    sealed::Sealed,
};

/// Saves from a [`World`]. Commands that still wait in a phase buffer are not saved.
///
/// A save is made before the call returns, which stalls the frame of a large game: see
/// [`BackgroundSaveExt`](crate::BackgroundSaveExt). It holds only the components that are reflected
/// or have a [rule](crate::SaveAppExt), and its [`SaveReport`](crate::SaveReport) lists the rest.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("slot 1.save");
/// let hero = game.world_mut().spawn((Lifecycle::default(), Name::new("hero"))).id();
/// game.step().world().save_with(SaveRequest::game().to_file(&path))?;
/// game.world_mut().entity_mut(hero).destroy();
///
/// game.step().world_mut().restore_game(SceneSource::file(&path));
/// let world = game.step().world_mut();
/// let mut names = world.query_filtered::<&Name, With<InitializeEntity>>();
/// assert_eq!(names.single(world).unwrap().as_str(), "hero");
/// # Ok::<(), bevy_lifespan::SaveError>(())
/// ```
pub trait SaveExt: Sealed {
    /// Saves the participating entities, the subscenes with their members, the persistent
    /// entities, all that these own, and the resources named with `save_resource`.
    ///
    /// Services, a client's ghosts and entities with `NotSaved` are left out.
    fn save_game(&self) -> Result<SavedGame, SaveError>;

    /// Saves one subscene: its members, what they own, and the subscenes inside it.
    ///
    /// What would survive its unload, such as a persistent entity, is left out.
    fn save_subscene(&self, subscene: Entity) -> Result<SavedGame, SaveError>;

    /// Saves either of the two, in either form, and writes the file if the request names one.
    fn save_with(&self, request: SaveRequest) -> Result<SaveData, SaveError>;
}

impl SaveExt for World {
    fn save_game(&self) -> Result<SavedGame, SaveError> {
        SaveError::catching(|| encode_text(snapshot(self, None)?))
    }

    fn save_subscene(&self, subscene: Entity) -> Result<SavedGame, SaveError> {
        SaveError::catching(|| encode_text(snapshot(self, Some(subscene))?))
    }

    fn save_with(&self, request: SaveRequest) -> Result<SaveData, SaveError> {
        let ticket = Ticket::take();
        SaveError::catching(|| encode(snapshot(self, request.subscene)?, &request, ticket))
    }
}

pub(crate) fn install(app: &mut App) {
    app.init_resource::<SaveRules>()
        .init_resource::<AvianWithoutRules>();
    // A save needs to know these, and cannot register them itself.
    app.world_mut().register_component::<SubSceneMemory>();
    app.world_mut().register_component::<SubSceneRequests>();
    app.world_mut().register_component::<PendingModelNode>();
    #[cfg(feature = "bevy_camera")]
    super::bevy_types::add_rules(app);
    Slots::fill_round(app.world_mut(), RoundStep::ReportSaves, report_saves);
}
