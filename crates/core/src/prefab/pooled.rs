//! Pooled instances of a prefab.

use std::sync::Arc;

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};

use super::{
    instance::draft_instance,
    template::{Prefab, PrefabPart, Tie},
};
use crate::{
    buffer::PhaseWriter,
    draft::EntityDraft,
    life::Pooled,
    ownership::{LinkedEntityGroup, LinkedTo},
    pool::{ConstructorCheck, Layout, Overwrite, PartLayout, PooledSpawns, Request, Waiting},
};

impl PhaseWriter {
    /// Like [`Self::instantiate`], by taking over an instance that has just been killed.
    ///
    /// It does so only if that instance still has all its parts and no others, and each of them could
    /// be reused by itself. See [`Self::spawn_pooled`].
    pub fn instantiate_pooled<B>(&mut self, prefab: &Prefab, overrides: B)
    where
        B: Bundle<Effect: NoBundleEffect>,
    {
        let prefab = prefab.clone();
        self.record(move |playback| {
            let is_same = |other: &Instances<B>| Arc::ptr_eq(&other.prefab.0, &prefab.0);
            let new = || Instances {
                prefab: prefab.clone(),
                overrides: Waiting::default(),
            };
            (PooledSpawns::entry(playback.world, is_same, new).overrides)
                .push(overrides, playback.recorded_at);
        });
    }
}

struct Instances<B> {
    prefab: Prefab,
    overrides: Waiting<B>,
}

impl<B: Bundle<Effect: NoBundleEffect>> Request for Instances<B> {
    fn name(&self) -> &'static str {
        self.prefab.0.name
    }

    fn len(&self) -> usize {
        self.overrides.len()
    }

    fn layout(&self, world: &mut World) -> Layout {
        let template = &*self.prefab.0;
        let mut bundles: Vec<_> = (template.parts.iter())
            .map(|part| vec![part.bundle.register(world)])
            .collect();
        for (part, bundles) in template.parts.iter().zip(&mut bundles) {
            if let Some(loaded) = &part.loaded {
                let ids = loaded.components.ids(world).into_owned();
                bundles.push(world.register_dynamic_bundle(&ids).id());
            }
        }
        for reference in &template.references {
            bundles[reference.part].push(reference.build.register(world));
        }
        bundles[0].push(world.register_bundle::<B>().id());
        let parts = bundles
            .iter()
            .map(|ids| PartLayout::new(world, ids))
            .collect();
        let mut layout = Layout { parts };
        for (member, part) in template.parts.iter().enumerate() {
            match part.owner {
                Some((owner, Tie::Child)) => layout.link::<Children>(world, member, owner),
                Some((owner, Tie::Linked)) => {
                    layout.link::<LinkedEntityGroup>(world, member, owner)
                }
                None => {}
            }
        }
        layout
    }

    /// A reference may have an effect, which needs `insert`, and so do values from a file.
    fn can_overwrite(&self, part: usize, check: &mut ConstructorCheck) -> bool {
        self.prefab.0.references.is_empty()
            && !self.prefab.0.has_loaded_parts()
            && self.prefab.0.parts[part].bundle.check(check)
            && (part > 0 || check.bundle::<B>())
    }

    fn overwrite(&mut self, part: usize, rows: &mut Overwrite) {
        // First, so that a `Clone` which panics uses them up, and is not tried again.
        let count = if part == 0 { rows.len() } else { 0 };
        let overrides = self.overrides.drain(count);
        self.prefab.0.parts[part].bundle.overwrite(rows);
        rows.request_initialization();
        if part == 0 {
            rows.write(overrides);
        }
    }

    fn insert(&mut self, world: &mut World, entities: &[Entity]) {
        self.overrides
            .insert(world, entities[0], |world, overrides| {
                let mut drafts: Vec<_> = entities.iter().map(|_| EntityDraft::default()).collect();
                draft_instance(&self.prefab, world, entities, &mut drafts);
                drafts[0].push(world, overrides);
                for ((part, draft), &entity) in
                    self.prefab.0.parts.iter().zip(&mut drafts).zip(entities)
                {
                    // The parts are still linked.
                    match part.owner {
                        Some((_, Tie::Child)) => _ = draft.take::<ChildOf>(),
                        Some((_, Tie::Linked)) => _ = draft.take::<LinkedTo>(),
                        None => {}
                    }
                    draft.insert(world, entity);
                }
            });
    }

    fn spawn(mut self: Box<Self>, world: &mut World) {
        for part in 0..self.prefab.entity_count() {
            self.prefab.insert_with(PrefabPart(part), |_| Pooled::FIRST);
        }
        let Self { prefab, overrides } = *self;
        overrides.spawn(world, |world, overrides| {
            prefab.instantiate_batch(world, overrides)
        });
    }
}
