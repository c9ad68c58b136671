//! From a type's name in a file to the way in which its values are read.

use core::any::TypeId;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;

use super::{
    facts::ComponentFacts,
    migration::{Migration, Migrations},
    rules::SaveRules,
    stored::STORED_SUFFIX,
};

/// What to do with the values under one name.
pub(super) enum Treatment<'a> {
    Read {
        facts: Arc<ComponentFacts>,
        /// The steps from what is written to today's type.
        steps: Vec<&'a Migration>,
    },
    /// A rule leaves them out.
    Skip,
}

pub(super) struct TypeNames<'a> {
    registry: &'a TypeRegistry,
    rules: &'a SaveRules,
    migrations: &'a Migrations,
    pub is_save: bool,
    /// A world of our own, to learn what Bevy knows of each component.
    world: World,
}

impl<'a> TypeNames<'a> {
    pub fn new(
        registry: &'a TypeRegistry,
        rules: &'a SaveRules,
        migrations: &'a Migrations,
        is_save: bool,
    ) -> Self {
        let mut world = World::new();
        // All of them, since a list shows as one only once both sides are known.
        for (_, component) in registry.iter_with_data::<ReflectComponent>() {
            component.register_component(&mut world);
        }
        Self {
            registry,
            rules,
            migrations,
            is_save,
            world,
        }
    }

    fn find(&self, path: &str) -> Option<TypeId> {
        let migrated = |side: fn(&Migration) -> &'static bevy_reflect::TypeInfo| {
            let mut types = self.migrations.iter().map(side);
            Some(types.find(|ty| ty.type_path() == path)?.type_id())
        };
        let registry = self.registry;
        (self.rules.renamed.get(path).copied())
            .or_else(|| migrated(|step| step.new))
            .or_else(|| Some(registry.get_with_type_path(path)?.type_id()))
            .or_else(|| migrated(|step| step.old))
            .or_else(|| self.rules.type_named(path))
            .or_else(|| Some(registry.get_with_short_type_path(path)?.type_id()))
    }

    /// The path that a type of an older file has today.
    pub fn current_path(&self, path: &str) -> Option<&'static str> {
        let ty = self.find(path)?;
        let steps = self.migrations.through(ty);
        let info = steps.last().map(|step| step.new);
        Some(info.or(self.registry.get_type_info(ty))?.type_path())
    }

    /// The error is the cause in words.
    pub fn treatment(&self, name: &str, is_resource: bool) -> Result<Treatment<'a>, String> {
        let stored_path = name.strip_suffix(STORED_SUFFIX);
        let path = stored_path.unwrap_or(name);
        let filters_components = self.is_save && !is_resource;
        let unless_left_out = |cause: String| match filters_components {
            true if !self.rules.admits_path(path) => Ok(Treatment::Skip),
            _ => Err(cause),
        };
        if self.rules.dropped.contains(path)
            || (self.is_save && self.rules.never_paths.contains(path))
        {
            return Ok(Treatment::Skip);
        }
        let Some(written) = self.find(path) else {
            return unless_left_out(self.unknown(name, is_resource));
        };
        let steps = match stored_path {
            Some(_) => Vec::new(),
            None => self.migrations.through(written),
        };
        let ty = steps.last().map_or(written, |step| step.new.type_id());
        if self.is_save && self.rules.is_never_saved(ty, path) {
            return Ok(Treatment::Skip);
        }

        let what = if is_resource { "Resource" } else { "Component" };
        let registration = self.registry.get(ty);
        let facts = match (stored_path, registration) {
            (Some(_), _) => (self.rules.stored.get(&ty))
                .map(|form| ComponentFacts::stored(form, self.registry))
                .ok_or_else(|| format!("`{path}` is in a stored form, but has no `save_as` rule")),
            (None, Some(found)) if !is_resource && found.contains::<ReflectResource>() => Err(
                format!("`{path}` is a resource, so it belongs under `resources`"),
            ),
            (None, Some(found)) => ComponentFacts::own(found, self.registry, &self.world)
                .filter(|_| is_resource == found.contains::<ReflectResource>())
                .ok_or_else(|| format!("`{path}` is registered, but without `#[reflect({what})]`")),
            (None, None) => Err(self.unknown(path, is_resource)),
        };
        match facts {
            Ok(facts) if filters_components && !self.rules.keeps(ty, facts.path, &facts.role) => {
                Ok(Treatment::Skip)
            }
            Ok(facts) => Ok(Treatment::Read {
                facts: Arc::new(facts),
                steps,
            }),
            Err(cause) if self.rules.only.contains(&ty) => Err(cause),
            Err(cause) => unless_left_out(cause),
        }
    }

    fn unknown(&self, name: &str, is_resource: bool) -> String {
        let path = name.strip_suffix(STORED_SUFFIX).unwrap_or(name);
        let is_it = |full: &&str| *full == path || full.rsplit("::").next() == Some(path);
        let stored = self.rules.stored.values().map(|form| form.type_name);
        if let Some(full) = stored.filter(is_it).min() {
            return format!("`{path}` has a stored form. Write it as `{full}{STORED_SUFFIX}`");
        }
        if matches!(path, "Lifecycle" | "bevy_lifespan::Lifecycle") {
            return "`Lifecycle` is a bundle, which no file can hold. Write `InitializeEntity`"
                .into();
        }
        if self.registry.is_ambiguous(path) {
            return format!("several types are named `{path}`. Write its full path");
        }
        let what = if is_resource { "resource" } else { "component" };
        let cure = match path == name {
            true => "register it with `register_type`",
            false => "add the plugin or the `save_as` rule that stores it",
        };
        let mut cause = format!("unknown {what} `{path}`. Check its path, and {cure}");
        let short = path.rsplit("::").next().unwrap_or(path);
        let namesake = self.registry.get_with_short_type_path(short);
        if path.starts_with("bevy_core::") || path.starts_with("bevy_hierarchy::") {
            cause += ". This is the layout of a Bevy before 0.16, which had that crate";
        }
        if let Some(namesake) = namesake.map(|ty| ty.type_info().type_path()) {
            cause += &format!(". If it is now `{namesake}`, write that or use `rename_type`");
        } else if self.is_save {
            cause += ". If the game has changed, use `rename_type`, `drop_type` or `migrate`";
        }
        cause
    }
}
