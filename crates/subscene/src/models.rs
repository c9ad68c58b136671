//! Whether the assets of models have loaded, with those of the models inside them.

use core::any::TypeId;
use std::collections::HashSet;

use bevy_asset::{
    AssetServer, Assets, LoadState, RecursiveDependencyLoadState, UntypedAssetId, UntypedHandle,
};
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, PartialReflect};
use bevy_tasks::futures::now_or_never;
use bevy_world_serialization::{
    DynamicWorld, DynamicWorldRoot, WorldAsset, WorldAssetRoot, WorldInstanceSpawner,
};

use crate::{
    assets::AssetAccess,
    error::{LoadError, LoadErrorKind},
    progress::Tally,
    settings::SubSceneSettings,
};

/// A `WorldAsset` or a `DynamicWorld`.
#[derive(Clone)]
pub(crate) struct Model(UntypedHandle);

/// How far some models have loaded.
#[derive(Clone, Default)]
pub(crate) struct ModelStatus {
    pub tally: Tally,
    /// The name of the first that has not.
    pub awaited: Option<String>,
}

impl Model {
    /// Starts to load the `WorldAsset` at `path`.
    pub fn load(world: &World, path: &str) -> Result<Self, LoadError> {
        let assets = AssetAccess::of(world);
        let server = assets.server()?;
        check_plugin(world)?;
        let handle = server.load::<WorldAsset>(assets.parse_path(path)?);
        Ok(Self(handle.untyped()))
    }

    /// The model that Bevy spawns under `entity`.
    pub fn of(entity: EntityRef) -> Option<Self> {
        let fixed = entity
            .get::<WorldAssetRoot>()
            .map(|it| it.0.clone().untyped());
        let dynamic = || {
            entity
                .get::<DynamicWorldRoot>()
                .map(|it| it.0.clone().untyped())
        };
        fixed.or_else(dynamic).map(Self)
    }

    /// The model that `component` asks for, if it is one of the two roots.
    pub fn named_by(component: &dyn PartialReflect) -> Option<Self> {
        let ty = component.get_represented_type_info()?.type_id();
        if ty == TypeId::of::<WorldAssetRoot>() {
            Some(Self(WorldAssetRoot::from_reflect(component)?.0.untyped()))
        } else if ty == TypeId::of::<DynamicWorldRoot>() {
            Some(Self(DynamicWorldRoot::from_reflect(component)?.0.untyped()))
        } else {
            None
        }
    }

    pub fn id(&self) -> UntypedAssetId {
        self.0.id()
    }

    /// Its path, or else its id.
    pub fn name(&self) -> String {
        (self.0.path()).map_or_else(|| self.id().to_string(), ToString::to_string)
    }

    pub fn error(&self, kind: LoadErrorKind, fault: impl core::fmt::Display) -> LoadError {
        LoadError::new(kind, format!("the model `{}` {fault}", self.name()))
    }

    pub fn world<'w>(&self, world: &'w World) -> Option<&'w World> {
        let all = world.get_resource::<Assets<WorldAsset>>()?;
        Some(&all.get(self.id().try_typed().ok()?)?.world)
    }

    /// The models that its nodes ask for, or `None` while the asset is not there.
    fn inner(&self, world: &World) -> Option<Vec<Self>> {
        if let Some(nodes) = self.world(world) {
            let roots = [
                nodes.component_id::<WorldAssetRoot>(),
                nodes.component_id::<DynamicWorldRoot>(),
            ];
            let archetypes = nodes.archetypes().iter();
            let with_root =
                archetypes.filter(|it| roots.iter().flatten().any(|&id| it.contains(id)));
            let rows = with_root.flat_map(|it| it.entities());
            return Some(Vec::from_iter(
                rows.filter_map(|row| Self::of(nodes.entity(row.id()))),
            ));
        }
        let all = world.get_resource::<Assets<DynamicWorld>>()?;
        let nodes = &all.get(self.id().try_typed().ok()?)?.entities;
        let components = nodes.iter().flat_map(|node| &node.components);
        Some(components.filter_map(|it| Self::named_by(&**it)).collect())
    }

    /// Fails unless the server may still bring the asset.
    fn check_is_coming(&self, server: &AssetServer) -> Result<(), LoadError> {
        let state = server.get_load_state(self.id());
        if !matches!(state, Some(LoadState::Loading | LoadState::NotLoaded)) {
            let fault = "is not among the assets, and the `AssetServer` is not loading it";
            return Err(self.error(LoadErrorKind::Asset, fault));
        }
        // Bevy leaves an asset loading for ever if its file holds another type.
        let loader = server.get_asset_loader_with_asset_type_id(self.0.type_id());
        if self.0.path().is_some_and(|path| path.label().is_none())
            && now_or_never(loader).is_some_and(|loader| loader.is_err())
        {
            let fault = "is a whole file, which no loader reads as a model. Name a scene in it, \
                         as in `room.gltf#Scene0`";
            return Err(self.error(LoadErrorKind::Asset, fault));
        }
        Ok(())
    }
}

fn check_plugin(world: &World) -> Result<(), LoadError> {
    if world.contains_resource::<WorldInstanceSpawner>() {
        return Ok(());
    }
    let cause = "models need Bevy's `AssetPlugin` and `WorldSerializationPlugin`";
    Err(LoadError::new(LoadErrorKind::NotSetUp, cause))
}

/// Counts each asset once, however many entities use it. Fails if one can never be there.
pub(crate) fn status(world: &World, models: &[Model]) -> Result<ModelStatus, LoadError> {
    if models.is_empty() {
        return Ok(ModelStatus::default());
    }
    check_plugin(world)?;
    let assets = AssetAccess::of(world);
    let mut walk = Walk {
        world,
        server: assets.server()?,
        limit: SubSceneSettings::of(world).max_nesting,
        around: Vec::new(),
        seen: HashSet::new(),
        status: ModelStatus::default(),
    };
    models.iter().try_for_each(|model| walk.visit(model))?;
    Ok(walk.status)
}

struct Walk<'w> {
    world: &'w World,
    server: &'w AssetServer,
    limit: usize,
    /// The models that contain the one being visited.
    around: Vec<UntypedAssetId>,
    seen: HashSet<UntypedAssetId>,
    status: ModelStatus,
}

impl Walk<'_> {
    fn visit(&mut self, model: &Model) -> Result<(), LoadError> {
        if self.around.contains(&model.id()) {
            return Err(model.error(LoadErrorKind::ContainsItself, "contains itself"));
        }
        if !self.seen.insert(model.id()) {
            return Ok(());
        }
        if self.around.len() >= self.limit {
            let fault = format!("is nested deeper than the limit of {}", self.limit);
            return Err(model.error(LoadErrorKind::PastLimit, fault));
        }
        let inner = model.inner(self.world);
        self.around.push(model.id());
        inner.iter().flatten().try_for_each(|it| self.visit(it))?;
        self.around.pop();

        let is_loaded = match self.server.get_recursive_dependency_load_state(model.id()) {
            Some(RecursiveDependencyLoadState::Failed(error)) => {
                let fault = format_args!("failed to load: {error}");
                return Err(model.error(LoadErrorKind::Asset, fault));
            }
            _ if inner.is_none() => model.check_is_coming(self.server).map(|()| false)?,
            Some(RecursiveDependencyLoadState::Loaded) | None => true,
            Some(_) => false,
        };
        self.status.tally = self.status.tally + Tally::one(is_loaded);
        if !is_loaded {
            self.status.awaited.get_or_insert_with(|| model.name());
        }
        Ok(())
    }
}
