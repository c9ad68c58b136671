//! What reading needs from the world, so that it can go on without it.

use bevy_ecs::prelude::*;

use super::rules::SaveRules;
use crate::{assets::AssetAccess, settings::SubSceneSettings};

pub(super) struct ReadContext {
    pub registry: AppTypeRegistry,
    pub assets: AssetAccess,
    pub settings: SubSceneSettings,
    pub rules: SaveRules,
}

impl ReadContext {
    pub fn new(world: &World) -> Self {
        Self {
            registry: world.get_resource().cloned().unwrap_or_default(),
            assets: AssetAccess::of(world),
            settings: SubSceneSettings::of(world),
            rules: SaveRules::of(world),
        }
    }
}

/// What kind of file is read.
#[derive(Clone, Copy)]
pub(super) struct ReadMode {
    /// The version of the game that wrote a save, or `None` for a scene.
    pub game_version: Option<u32>,
    pub is_compact: bool,
}

/// Runs `work` where values can nest this deep.
///
/// Reflection recurses, and in a debug build a task pool's stack holds only some 100 levels.
pub(crate) fn with_stack_for<T: Send>(depth: usize, work: impl FnOnce() -> T + Send) -> T {
    const SAFE_ANYWHERE: usize = 16;
    const BYTES_A_LEVEL: usize = 256 << 10;
    if depth <= SAFE_ANYWHERE {
        return work();
    }
    let mut waiting = Some(work);
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(depth.saturating_mul(BYTES_A_LEVEL));
        let thread = thread.spawn_scoped(scope, || waiting.take().map(|work| work()));
        (thread.ok()?.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    // On a platform that has no threads, the work is still waiting.
    (result.or_else(|| waiting.map(|work| work()))).expect("the work has run in one of two places")
}
