//! Refuses the second actor of an entity, manager of a scene, or service of a world.

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;

use super::index::MatchIndex;
use crate::{
    behavior::Kind,
    element::{BehaviorStatus, Element},
    interests::Interests,
};

/// Refuses those of `elements` whose place is taken. `matches` must be fresh.
pub(super) fn refuse_duplicates(world: &mut World, matches: &MatchIndex, elements: &[Element]) {
    let mut holders = HashMap::new();
    let mut reason = |element: Element| {
        let ty = &element.status(world)?.ty;
        if ty.options.kind == Kind::Actor {
            let all = Element::all_of(world, element.entity);
            let (first, status) = holder(all.filter(|(_, s)| s.ty.options.kind == Kind::Actor))?;
            return (first != element)
                .then(|| format!("its entity already has the actor `{}`", status.name()));
        }
        let peers = ty.peers?;
        let scene = matches.scene_of(peers, element.entity)?;
        let first = (*holders.entry((peers, scene)).or_insert_with(|| {
            let all = matches.list(peers, scene)?.values().filter_map(|&entity| {
                let peer = Element::new(entity, element.component);
                Some((peer, peer.status(world)?))
            });
            holder(all).map(|(first, _)| first.entity)
        }))?;
        let place = match ty.options.kind {
            Kind::Service => "the world",
            _ => "its scene",
        };
        (first != element.entity).then(|| format!("{place} already has one, on entity {first}"))
    };
    let refused: Vec<_> = (elements.iter())
        .filter_map(|&element| Some((element, reason(element)?)))
        .collect();
    for (element, reason) in refused {
        if let Some(status) = element.status_mut(world) {
            status.refusal = Some(reason.into());
            Interests::invalidate(world, &[element]);
        }
    }
}

/// One that has an attachment keeps its place. Among new ones, the lowest entity index wins.
fn holder<'w>(
    all: impl Iterator<Item = (Element, &'w BehaviorStatus)>,
) -> Option<(Element, &'w BehaviorStatus)> {
    all.filter(|(_, status)| status.is_loaded && status.wants_attachment())
        .min_by_key(|(e, status)| {
            (
                !status.has_attachment(),
                e.entity.index_u32(),
                status.ty.rank(),
            )
        })
}
