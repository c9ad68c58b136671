use bevy_ecs::{
    bundle::{BundleId, NoBundleEffect},
    prelude::*,
};

use crate::{
    destroy_flag::DestroyEntity,
    draft::EntityDraft,
    initialize::{InitializeEntity, Lifecycle},
    ownership::LinkedTo,
    pool::{ConstructorCheck, Overwrite},
    storage::spawn_all,
};

/// Who owns each of the entities to stamp.
#[derive(Clone, Copy)]
pub(super) enum Owners<'a> {
    /// This many roots.
    None(usize),
    Parents(&'a [Entity]),
    Linked(&'a [Entity]),
}

impl Owners<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::None(count) => count,
            Self::Parents(all) | Self::Linked(all) => all.len(),
        }
    }
}

/// A bundle whose type is known only to itself, so that it can be spawned as one typed batch.
pub(super) trait Stamp: Send + Sync {
    fn stamp(&self, world: &mut World, owners: Owners) -> Vec<Entity>;
    fn register(&self, world: &mut World) -> BundleId;
    fn draft(&self, world: &mut World, draft: &mut EntityDraft);
    fn check(&self, check: &mut ConstructorCheck) -> bool;
    fn overwrite(&self, rows: &mut Overwrite);
}

impl<B: Bundle<Effect: NoBundleEffect> + Clone> Stamp for B {
    fn stamp(&self, world: &mut World, owners: Owners) -> Vec<Entity> {
        let flags = [
            world.register_component::<InitializeEntity>(),
            world.register_component::<DestroyEntity>(),
        ];
        // A bundle may not name a component twice, and one that is named spawns faster than one
        // that is only required.
        let named = world.register_bundle::<B>().explicit_components();
        match flags.map(|flag| named.contains(&flag)) {
            [false, false] => return spawn(world, &(self.clone(), Lifecycle::default()), owners),
            [false, true] => {
                return spawn(world, &(self.clone(), InitializeEntity::default()), owners);
            }
            [true, _] => {}
        }
        let entities = spawn(world, self, owners);
        for &entity in &entities {
            if let Some(mut flag) = world.get_mut::<InitializeEntity>(entity) {
                flag.set_if_neq(InitializeEntity::default());
            }
        }
        entities
    }

    fn register(&self, world: &mut World) -> BundleId {
        world.register_bundle::<B>().id()
    }

    fn draft(&self, world: &mut World, draft: &mut EntityDraft) {
        draft.push(world, self.clone());
    }

    fn check(&self, check: &mut ConstructorCheck) -> bool {
        check.bundle::<B>()
    }

    fn overwrite(&self, rows: &mut Overwrite) {
        rows.write((0..rows.len()).map(|_| self.clone()));
    }
}

fn spawn<B>(world: &mut World, bundle: &B, owners: Owners) -> Vec<Entity>
where
    B: Bundle<Effect: NoBundleEffect> + Clone,
{
    match owners {
        Owners::None(count) => spawn_all(world, (0..count).map(|_| bundle.clone())),
        Owners::Parents(all) => {
            spawn_all(world, all.iter().map(|&it| (bundle.clone(), ChildOf(it))))
        }
        Owners::Linked(all) => {
            spawn_all(world, all.iter().map(|&it| (bundle.clone(), LinkedTo(it))))
        }
    }
}
