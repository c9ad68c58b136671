//! Saves a game, restores it into a second app, and plays both on.

use core::{any::TypeId, time::Duration};
use std::sync::mpsc;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_lifespan_core::Pooled;
use bevy_lifespan_inspect::EntityLabel;
use bevy_lifespan_subscene::{
    RestoreFailed, Restored, SaveExt, SavedGame, SubSceneExt,
    internal::{saved_entities, saved_resources},
};
use bevy_world_serialization::{WorldInstance, WorldInstanceSpawner};

use super::{
    components::{Components, Finding},
    difference::Difference,
    pairs::{Scope, pair_up},
    values::{Mismatch, Values},
};
use crate::harness::Harness;
use crate::platform::let_tasks_run;

const OTHER_ENTITIES: &str = "What spawns or ends it is not saved, such as a command that waited \
    in a buffer. If it is both saved and made again, mark it `NotSaved`";
const OTHER_ORDER: &str = "The children are in another order";

/// A game and its restored copy, which play on side by side. [`Harness::compare_restored`] makes it.
///
/// It compares the entities that a save would hold, the nodes of their models, and the saved
/// resources. Both games must have the same components, and equal values in the saved ones that
/// are reflected.
#[derive(Debug)]
#[must_use = "it compares nothing until it plays"]
pub struct Comparison<'a> {
    original: &'a mut Harness,
    restored: Harness,
    /// The restored entity of each one in the save.
    pairs: EntityHashMap<Entity>,
    ignored: Vec<TypeId>,
    tolerance: f64,
    frame: u32,
}

impl Harness {
    /// Saves this game and restores it into `second`, a new app with the same plugins.
    ///
    /// No time passes meanwhile. Both games run frames that last no time, from the one in which the
    /// save enters until the models that this game has are in the second too.
    ///
    /// ```
    /// use bevy_ecs::prelude::*;
    /// use bevy_lifespan::{Harness, prelude::*};
    ///
    /// #[derive(Component)] // It is not reflected, so it is not saved.
    /// struct Mana;
    ///
    /// let mut game = Harness::default();
    /// game.world_mut().spawn((Lifecycle::default(), Name::new("wizard"), Mana));
    ///
    /// let mut both = game.step().compare_restored(Harness::default());
    /// let difference = both.play(10).unwrap_err();
    /// assert_eq!(difference.entity.unwrap().name.unwrap(), "wizard");
    /// both.ignore::<Mana>().assert_same_for(10);
    /// ```
    ///
    /// # Panics
    ///
    /// If the save or the restore fails, or has not ended after [`Self::WAIT_FRAMES`].
    #[track_caller]
    pub fn compare_restored(&mut self, mut second: Harness) -> Comparison<'_> {
        let saved = saved_entities(self.world());
        let save = match self.world().save_game() {
            Ok(save) => save,
            Err(error) => panic!("the game cannot be saved: {error}"),
        };
        let entities = second.restore(save);
        // The id of a pooled entity may pass to another life, so it is paired anew in each frame.
        let mut pairs: EntityHashMap<_> = saved.into_iter().zip(entities).collect();
        pairs.retain(|&entity, _| self.world().get::<Pooled>(entity).is_none());
        self.step_by(Duration::ZERO);
        let mut comparison = Comparison {
            original: self,
            restored: second,
            pairs,
            ignored: Vec::new(),
            tolerance: 0.0,
            frame: 0,
        };
        comparison.wait_for_models();
        comparison
    }

    /// Returns the restored entities after the frame in which they enter.
    #[track_caller]
    fn restore(&mut self, save: SavedGame) -> Vec<Entity> {
        let (succeeded, ended) = mpsc::channel();
        let failed = succeeded.clone();
        let world = self.step_by(Duration::ZERO).world_mut();
        let on_success = move |done: On<Restored>| _ = succeeded.send(Ok(done.entities.clone()));
        let on_failure = move |done: On<RestoreFailed>| _ = failed.send(Err(done.error.clone()));
        let observers = [
            world.add_observer(on_success).id(),
            world.add_observer(on_failure).id(),
        ];
        world.restore_game(save);
        for _ in 0..Self::WAIT_FRAMES {
            let world = self.step_by(Duration::ZERO).world_mut();
            if let Ok(result) = ended.try_recv() {
                for observer in observers {
                    world.despawn(observer);
                }
                match result {
                    Ok(entities) => return entities,
                    Err(error) => panic!("the save cannot be restored: {error}"),
                }
            }
            let_tasks_run();
        }
        panic!(
            "the restore has not ended after {} frames",
            Self::WAIT_FRAMES
        );
    }
}

impl Comparison<'_> {
    /// Leaves a component or resource out of the comparison.
    pub fn ignore<T: Component>(&mut self) -> &mut Self {
        self.ignored.push(TypeId::of::<T>());
        self
    }

    /// Lets floating-point numbers differ by this much. By default they must be equal.
    pub fn tolerance(&mut self, tolerance: f64) -> &mut Self {
        self.tolerance = tolerance;
        self
    }

    /// Does the same to both games, such as pressing a key.
    pub fn on_both(&mut self, mut action: impl FnMut(&mut Harness)) -> &mut Self {
        action(self.original);
        action(&mut self.restored);
        self
    }

    /// The second game.
    pub fn restored(&mut self) -> &mut Harness {
        &mut self.restored
    }

    /// Steps both games, and compares them after each frame. It stops at the first difference.
    pub fn play(&mut self, frames: u32) -> Result<(), Box<Difference>> {
        for _ in 0..frames {
            self.on_both(|game| _ = game.step()).frame += 1;
            if let Some(difference) = self.first_difference() {
                return Err(Box::new(difference));
            }
        }
        Ok(())
    }

    /// Asserts that [`Self::play`] finds no difference.
    #[track_caller]
    pub fn assert_same_for(&mut self, frames: u32) -> &mut Self {
        if let Err(difference) = self.play(frames) {
            panic!("{difference}");
        }
        self
    }

    /// A model that never comes is left for the comparison to find.
    fn wait_for_models(&mut self) {
        let has_model = |world: &World, entity| {
            let spawner = world.get_resource::<WorldInstanceSpawner>();
            (world.get::<WorldInstance>(entity).zip(spawner))
                .is_some_and(|(instance, spawner)| spawner.instance_is_ready(**instance))
        };
        for _ in 0..Harness::WAIT_FRAMES {
            let (original, restored) = (self.original.world(), self.restored.world());
            let is_awaited = |(&a, &b): (&Entity, &Entity)| {
                restored.get::<WorldInstance>(b).is_some()
                    && has_model(original, a)
                    && !has_model(restored, b)
            };
            if !self.pairs.iter().any(is_awaited) {
                return;
            }
            let_tasks_run();
            self.on_both(|game| _ = game.step_by(Duration::ZERO));
        }
    }

    /// Causes come before their effects: entities, then components, then values.
    fn first_difference(&mut self) -> Option<Difference> {
        let (original, restored) = (self.original.world(), self.restored.world());
        let (ours, theirs) = (Scope::of(original), Scope::of(restored));
        self.pairs
            .retain(|a, b| ours.members.contains(a) || theirs.members.contains(&*b));
        let registry = original.resource::<AppTypeRegistry>().read();
        let values = Values {
            original,
            restored,
            registry: &registry,
            pairs: &self.pairs,
            tolerance: self.tolerance,
        };
        let pairs = pair_up(values, &self.ignored, &ours, &theirs);
        let components = Components {
            values: Values {
                pairs: &pairs,
                ..values
            },
            ignored: &self.ignored,
        };
        let describe = |entity, component, mismatch: Mismatch, advice| Difference {
            frame: self.frame,
            entity,
            component,
            field: mismatch.field,
            original: mismatch.original,
            restored: mismatch.restored,
            advice,
        };
        let found = |entity: Option<Entity>, finding: Finding| {
            let label = entity.map(|entity| EntityLabel::new(original, entity));
            describe(label, Some(finding.name), finding.mismatch, finding.advice)
        };

        let mut both = Vec::new();
        for &entity in &ours.all {
            match pairs
                .get(&entity)
                .filter(|&pair| theirs.members.contains(pair))
            {
                Some(&pair) => both.push((entity, pair)),
                None => {
                    let label = Some(EntityLabel::new(original, entity));
                    let mismatch = Mismatch::new("there", "missing");
                    return Some(describe(label, None, mismatch, OTHER_ENTITIES));
                }
            }
        }
        let paired: EntityHashSet = both.iter().map(|&(_, b)| b).collect();
        if let Some(&extra) = theirs.all.iter().find(|&entity| !paired.contains(entity)) {
            let label = Some(EntityLabel::new(restored, extra));
            return Some(describe(
                label,
                None,
                Mismatch::new("missing", "there"),
                OTHER_ENTITIES,
            ));
        }

        let children = |world: &World, scope: &Scope, parent| -> Vec<Entity> {
            let all = world.get::<Children>(parent).into_iter().flatten().copied();
            all.filter(|child| scope.saved.contains(child)).collect()
        };
        let order = |a, b| {
            let (ours, theirs) = (children(original, &ours, a), children(restored, &theirs, b));
            Some(Finding {
                name: "bevy_ecs::hierarchy::Children".to_owned(),
                mismatch: components.values.mismatch(&ours, &theirs)?,
                advice: OTHER_ORDER,
            })
        };
        let first = |check: &dyn Fn(Entity, Entity) -> Option<Finding>| {
            both.iter()
                .find_map(|&(a, b)| Some(found(Some(a), check(a, b)?)))
        };
        let mut resources = saved_resources(original)
            .into_iter()
            .chain(saved_resources(restored));
        first(&|a, b| components.missing(a, b))
            .or_else(|| resources.find_map(|ty| Some(found(None, components.resource(ty)?))))
            .or_else(|| first(&|a, b| components.unequal(a, b)))
            .or_else(|| first(&order))
    }
}
