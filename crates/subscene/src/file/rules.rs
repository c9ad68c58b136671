//! The game's rules for what a save holds, and for reading older files.

use core::any::TypeId;
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;

use super::{migration::Migrations, relations::Role, stored::StoredForm};

/// Bevy's own types that its systems or required components make again. They go by path,
/// since this crate does not depend on the crates that define them.
const DERIVED_BY_BEVY: &[&str] = &[
    "bevy_app::propagate::Inherited<bevy_ui::ui_node::ComputedUiRenderTargetInfo>",
    "bevy_app::propagate::Inherited<bevy_ui::ui_node::ComputedUiTargetCamera>",
    "bevy_app::propagate::Propagate<bevy_ui::ui_node::ComputedUiRenderTargetInfo>",
    "bevy_app::propagate::Propagate<bevy_ui::ui_node::ComputedUiTargetCamera>",
    "bevy_extract::sync_world::SyncToSubWorld<bevy_render::RenderApp>",
    "bevy_render::camera::CameraRenderGraph",
    "bevy_sprite_render::mesh2d::material::MeshMaterial2d<bevy_sprite_render::sprite_mesh::sprite_mesh_material::SpriteMeshMaterial>",
];

#[derive(Resource, Clone, Default)]
pub(crate) struct SaveRules {
    pub game_version: u32,
    /// Each with its Rust name, which finds it in an older save if it is not registered.
    pub never: HashMap<TypeId, &'static str>,
    pub never_paths: HashSet<String>,
    pub never_if: HashMap<TypeId, Vec<fn(&World, Entity) -> bool>>,
    /// Empty until the game names one.
    pub only: HashSet<TypeId>,
    pub stored: HashMap<TypeId, Arc<StoredForm>>,
    pub renamed: HashMap<String, TypeId>,
    pub dropped: HashSet<String>,
    pub migrations: Migrations,
}

impl SaveRules {
    pub fn of(world: &World) -> Self {
        world.get_resource().cloned().unwrap_or_default()
    }

    pub fn is_never_saved(&self, ty: TypeId, path: &str) -> bool {
        self.never.contains_key(&ty)
            || self.never_paths.contains(path)
            || (DERIVED_BY_BEVY.contains(&path) && !self.stored.contains_key(&ty))
    }

    /// Whether `save_only` lets through a component of which only the path is known.
    pub fn admits_path(&self, path: &str) -> bool {
        self.only.is_empty() || path.starts_with("bevy_lifespan::")
    }

    /// Whether a save holds this component.
    pub fn keeps(&self, ty: TypeId, path: &str, role: &Role) -> bool {
        // Levels and ownership are made of the hierarchy, so it counts as ours.
        let is_named = |ty| {
            ty == TypeId::of::<ChildOf>()
                || self.only.contains(&ty)
                || self.stored.contains_key(&ty)
        };
        !self.is_never_saved(ty, path)
            && (self.admits_path(path)
                || is_named(ty)
                || matches!(role, Role::List(list) if is_named(list.link)))
    }

    /// Whether a rule leaves out a type whose path starts so.
    pub fn leaves_out_any(&self, prefix: &str) -> bool {
        let paths = self.never_paths.iter().map(String::as_str);
        (self.never.values().copied().chain(paths)).any(|path| path.starts_with(prefix))
    }

    /// The type of this Rust name that a rule speaks of.
    pub fn type_named(&self, name: &str) -> Option<TypeId> {
        let stored = self.stored.iter().map(|(ty, form)| (ty, &form.type_name));
        let found = stored.chain(&self.never).find(|(_, known)| **known == name);
        found.map(|(&ty, _)| ty)
    }
}
