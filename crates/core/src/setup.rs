//! Warns when lifecycle components are used in a world that nothing serves.

use core::cell::Cell;

use bevy_ecs::{
    lifecycle::{ComponentHook, HookContext},
    prelude::*,
    world::DeferredWorld,
};

/// Present once the lifecycle is set up in a world.
#[derive(Resource)]
pub(crate) struct Installed;

#[derive(Resource)]
struct Warned;

thread_local! {
    static INSTALLING: Cell<bool> = const { Cell::new(false) };
}

/// Registers `T` without the hook of [`missing_plugin_hook`], which every spawn would pay for.
pub(crate) fn register_without_warning<T: Component>(world: &mut World) {
    INSTALLING.set(true);
    world.register_component::<T>();
    INSTALLING.set(false);
}

/// The `on_add` hook for a component that anyone but the set-up registers.
pub(crate) fn missing_plugin_hook() -> Option<ComponentHook> {
    (!INSTALLING.get()).then_some(warn_if_not_installed)
}

fn warn_if_not_installed(mut world: DeferredWorld, _: HookContext) {
    if world.contains_resource::<Installed>() || world.contains_resource::<Warned>() {
        return;
    }
    world.commands().queue(|world: &mut World| {
        if !world.contains_resource::<Warned>() {
            world.insert_resource(Warned);
            log::warn!(
                "an entity has lifecycle components, but nothing will initialize or destroy it. \
                 Add `LifecyclePlugins` to the app, or call `init_lifecycle` on a bare world"
            );
        }
    });
}
