//! The calls with which a game says what is saved, and how older saves are read.

use core::any::{TypeId, type_name};
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, Reflectable};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    file::{Migration, SaveRules, StoredForm},
    sealed::Sealed,
};

/// Rules for what a save holds, and for carrying older saves forward.
///
/// They work for any crate's types, and they also apply when an older save is read.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_reflect::Reflect;
/// #[derive(Component, Reflect)]
/// #[reflect(Component)]
/// struct CachedPath(Vec<u32>);
///
/// #[derive(Component)] // Not reflected.
/// struct Seed(u64);
///
/// # let mut app = Harness::default();
/// app.register_type::<CachedPath>()
///     .never_save::<CachedPath>()
///     .save_as::<Seed, u64>(|seed| seed.0, Seed);
///
/// app.world_mut().spawn((Lifecycle::default(), CachedPath(vec![1, 2]), Seed(90210)));
/// let save = app.world().save_game()?;
/// assert!(save.text().contains("90210") && !save.text().contains("CachedPath"));
/// # Ok::<(), bevy_lifespan::SaveError>(())
/// ```
pub trait SaveAppExt: Sealed {
    /// Leaves `T` out of saves. It is for derived state, which its plugin makes again.
    fn never_save<T: Component>(&mut self) -> &mut Self;

    /// Like [`Self::never_save`], by the reflected type path, for a type that is private.
    fn never_save_path(&mut self, type_path: &str) -> &mut Self;

    /// Leaves `T` out on the entities for which `condition` holds when the game is saved.
    ///
    /// It does not apply when a save is read.
    fn never_save_if<T: Component>(&mut self, condition: fn(&World, Entity) -> bool) -> &mut Self;

    /// Once this is used, a save holds only the components that it or `save_as` has named, this
    /// library's own, and the hierarchy. Resources are not affected.
    fn save_only<T: Component>(&mut self) -> &mut Self;

    /// Stores `T` as the `serde` type `S`. `T` need not be reflected.
    ///
    /// After `from`, the fields of `T` that are marked `#[entities]` are remapped.
    fn save_as<T: Component, S: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        to: impl Fn(&T) -> S + Send + Sync + 'static,
        from: impl Fn(S) -> T + Send + Sync + 'static,
    ) -> &mut Self;

    /// Stores `T` as the reflected type `S`. `T` need not be reflected.
    ///
    /// `S` may hold handles and can be migrated, and its entities are remapped before `from`.
    fn save_as_reflected<T: Component, S: Reflectable + FromReflect>(
        &mut self,
        to: impl Fn(&T) -> S + Send + Sync + 'static,
        from: impl Fn(S) -> T + Send + Sync + 'static,
    ) -> &mut Self;

    /// Sets the game's version, which each save states. It is 0 by default. A save with a higher
    /// one is refused.
    fn save_version(&mut self, version: u32) -> &mut Self;

    /// Reads what saves and scene files hold under `old_path` as a `T`.
    fn rename_type<T: 'static>(&mut self, old_path: &str) -> &mut Self;

    /// Passes over what saves and scene files hold under `old_path`.
    fn drop_type(&mut self, old_path: &str) -> &mut Self;

    /// In saves from before `version`, reads an `Old` where a `New` belongs, and converts it.
    ///
    /// `Old` is a copy of the type as it was, and needs no registering. `New` may be a component,
    /// a resource, the type of a field, or the `Old` of a later migration. An error or a panic in
    /// `convert` refuses the restore before anything is destroyed.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// # use bevy_reflect::Reflect;
    /// # let mut game = Harness::default();
    /// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    /// # let old_save = SceneSource::text(r#"(
    /// #   resources: {"bevy_lifespan::SaveHeader": (version: 1, subscene: None)},
    /// #   entities: {7: (components: {"game::Health": (hp: 30)})},
    /// # )"#);
    /// #[derive(Reflect)]
    /// struct HealthV0 {
    ///     hp: u32,
    /// }
    ///
    /// #[derive(Component, Reflect)]
    /// #[reflect(Component)]
    /// #[type_path = "game"]
    /// struct Health {
    ///     now: u32,
    ///     most: u32,
    /// }
    ///
    /// game.register_type::<Health>()
    ///     .save_version(1)
    ///     .migrate(1, |old: HealthV0| Ok(Health { now: old.hp, most: 100 }));
    ///
    /// game.world_mut().restore_game(old_save);
    /// let world = game.step().world_mut();
    /// assert_eq!(world.query::<&Health>().single(world).unwrap().now, 30);
    /// ```
    fn migrate<Old: Reflectable + FromReflect, New: Reflectable + FromReflect>(
        &mut self,
        version: u32,
        convert: impl Fn(Old) -> Result<New> + Send + Sync + 'static,
    ) -> &mut Self;
}

fn change(app: &mut App, change: impl FnOnce(&mut SaveRules)) -> &mut App {
    change(&mut app.world_mut().get_resource_or_init::<SaveRules>());
    app
}

fn store(app: &mut App, form: StoredForm) -> &mut App {
    change(app, |rules| {
        rules.stored.insert(form.component, Arc::new(form));
    })
}

impl SaveAppExt for App {
    fn never_save<T: Component>(&mut self) -> &mut Self {
        change(self, |rules| {
            rules.never.insert(TypeId::of::<T>(), type_name::<T>());
        })
    }

    fn never_save_path(&mut self, type_path: &str) -> &mut Self {
        change(self, |rules| _ = rules.never_paths.insert(type_path.into()))
    }

    fn never_save_if<T: Component>(&mut self, condition: fn(&World, Entity) -> bool) -> &mut Self {
        change(self, |rules| {
            let conditions = rules.never_if.entry(TypeId::of::<T>());
            conditions.or_default().push(condition);
        })
    }

    fn save_only<T: Component>(&mut self) -> &mut Self {
        change(self, |rules| _ = rules.only.insert(TypeId::of::<T>()))
    }

    fn save_as<T: Component, S: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        to: impl Fn(&T) -> S + Send + Sync + 'static,
        from: impl Fn(S) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        store(self, StoredForm::serde(to, from))
    }

    fn save_as_reflected<T: Component, S: Reflectable + FromReflect>(
        &mut self,
        to: impl Fn(&T) -> S + Send + Sync + 'static,
        from: impl Fn(S) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        store(self.register_type::<S>(), StoredForm::reflected(to, from))
    }

    fn save_version(&mut self, version: u32) -> &mut Self {
        change(self, |rules| rules.game_version = version)
    }

    fn rename_type<T: 'static>(&mut self, old_path: &str) -> &mut Self {
        change(self, |rules| {
            rules.renamed.insert(old_path.into(), TypeId::of::<T>());
        })
    }

    fn drop_type(&mut self, old_path: &str) -> &mut Self {
        change(self, |rules| _ = rules.dropped.insert(old_path.into()))
    }

    fn migrate<Old: Reflectable + FromReflect, New: Reflectable + FromReflect>(
        &mut self,
        version: u32,
        convert: impl Fn(Old) -> Result<New> + Send + Sync + 'static,
    ) -> &mut Self {
        change(self, |rules| {
            rules.migrations.add(Migration::new(version, convert));
        })
    }
}
