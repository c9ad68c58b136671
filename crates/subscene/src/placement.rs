//! Moves a subscene's members to where `SubScene::at` puts it, and finds where an entity is.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::EntityDraft;
use bevy_transform::components::{GlobalTransform, Transform};

use crate::{
    content::Placer,
    error::{LoadError, LoadErrorKind},
    subscene::SubScene,
};

type Rule = dyn Fn(&mut World, &mut EntityDraft, &Transform) + Send + Sync;

/// What `place_with` has registered.
#[derive(Resource, Default)]
pub(crate) struct PlacementRules(Vec<Arc<Rule>>);

impl PlacementRules {
    pub fn add<T: Component>(&mut self, place: fn(&mut T, &Transform)) {
        self.0.push(Arc::new(move |world, draft, at| {
            if let Some(mut value) = draft.take::<T>() {
                place(&mut value, at);
                draft.push(world, value);
            }
        }));
    }
}

/// Where `subscene` is in the world, if it was placed.
pub(crate) fn of(world: &World, subscene: Entity) -> Option<Transform> {
    world.get::<SubScene>(subscene)?.at
}

pub(crate) fn placer(world: &World, subscene: Entity) -> Option<Placer> {
    of(world, subscene).map(|_| Placer {
        draft: place_draft,
        #[cfg(feature = "bevy_scene")]
        inserted: place_root,
    })
}

/// Refuses a placement that would make every member's transform NaN.
pub(crate) fn check(world: &World, subscene: Entity) -> Result<(), LoadError> {
    match of(world, subscene) {
        Some(at) if !at.is_finite() => {
            let cause = format!("the transform of `SubScene::at` is not finite: {at:?}");
            Err(LoadError::new(LoadErrorKind::Source, cause))
        }
        _ => Ok(()),
    }
}

/// Takes a member of `subscene` from its source's coordinates to the world's.
///
/// The result is written into the member, and needs no parent. So it holds for a physics body, and
/// after the member has moved to another subscene or has been saved.
fn place_draft(world: &mut World, subscene: Entity, draft: &mut EntityDraft) {
    let Some(at) = of(world, subscene) else {
        return;
    };
    if let Some(inner) = draft.take::<SubScene>() {
        draft.push(world, inside(at, inner));
    }
    if !draft.adds::<ChildOf>(world) && draft.adds::<Transform>(world) {
        let own = draft.get().copied().unwrap_or_default();
        draft.push(world, moved(at, own));
    }
    let rules = world.get_resource::<PlacementRules>();
    for rule in rules.map(|rules| rules.0.clone()).unwrap_or_default() {
        rule(world, draft, &at);
    }
}

/// [`place_draft`] for a subscene that Bevy has spawned for a member, and so has had no draft.
pub(crate) fn place_inner_subscene(member: &mut EntityWorldMut, subscene: Entity) {
    if let Some((at, inner)) = of(member.world(), subscene).zip(member.get::<SubScene>().cloned()) {
        member.insert(inside(at, inner));
    }
}

/// [`place_draft`] for the root of a `bsn!` scene, whose components Bevy has inserted.
#[cfg(feature = "bevy_scene")]
fn place_root(root: &mut EntityWorldMut, subscene: Entity) {
    if root.is_spawned()
        && let Some((at, &own)) = of(root.world(), subscene).zip(root.get())
    {
        root.insert(moved(at, own));
    }
    if root.is_spawned() {
        place_inner_subscene(root, subscene);
    }
}

fn inside(at: Transform, mut inner: SubScene) -> SubScene {
    inner.at = Some(inner.at.map_or(at, |own| at * own));
    inner
}

fn moved(at: Transform, own: Transform) -> (Transform, GlobalTransform) {
    let placed = at * own;
    (placed, placed.into())
}

/// Where `entity` is now. Its own `GlobalTransform` may be a frame behind, or not yet computed.
pub(crate) fn in_world(world: &World, entity: Entity) -> Option<GlobalTransform> {
    let own = GlobalTransform::from(*world.get::<Transform>(entity)?);
    let parent = |&child: &Entity| world.get(child).map(ChildOf::parent);
    // Parents can form a cycle.
    let ancestors = core::iter::successors(parent(&entity), parent);
    let global = (ancestors.take(world.entities().len() as usize))
        .map_while(|ancestor| world.get::<Transform>(ancestor))
        .fold(own, |inner, &outer| outer * inner);
    Some(global)
}
