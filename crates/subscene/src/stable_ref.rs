//! References that outlast the unload of what they name.

use core::fmt;

use bevy_ecs::{lifecycle::HookContext, prelude::*, system::SystemParam, world::DeferredWorld};
use bevy_lifespan_core::Remains;
use bevy_platform::collections::HashMap;
use bevy_reflect::{Reflect, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Serialize};

use crate::stable_id::{StableId, StableIds};

/// Names an entity across unloads and saves, where an `Entity` would not last.
///
/// It resolves while that entity is in the world, and has not died. A level file writes one as
/// `Named("north door")`, for the entity with that [`StableName`]. A running game can take one for
/// any member of a subscene that remembers, with [`Self::of`] or [`StableRefs::of`].
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let gate = SceneSource::code(|scene| {
///     scene.spawn(StableName::new("north door"));
///     Ok(())
/// });
/// let door = StableRef::named("north door");
/// assert_eq!(door.resolve(game.world()), None);
///
/// game.world_mut().spawn(SubScene::new(gate).load_at_start());
/// assert!(door.resolve(game.step().world()).is_some());
/// ```
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq, Eq, Hash)]
#[reflect(opaque, Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
#[type_path = "bevy_lifespan"]
pub struct StableRef(pub(crate) Target);

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq, Hash)]
#[serde(rename = "StableRef")]
pub(crate) enum Target {
    Named(String),
    Id(StableId),
}

impl StableRef {
    /// Names the entity with this [`StableName`].
    pub fn named(name: impl Into<String>) -> Self {
        Self(Target::Named(name.into()))
    }

    /// Names `entity`, if it is a member of a subscene that remembers or has a [`StableName`].
    ///
    /// A pooled entity needs the name.
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        Self::from_parts(world.get(entity), world.get(entity))
    }

    /// The entity that it names, if that is in the world. A system uses [`StableRefs::get`].
    pub fn resolve(&self, world: &World) -> Option<Entity> {
        let lives = |entity| world.get::<Remains>(entity).is_none();
        self.find(world.get_resource()?, world.get_resource()?, lives)
    }

    fn from_parts(id: Option<&StableId>, name: Option<&StableName>) -> Option<Self> {
        let by_name = || name.map(|name| Self::named(name.as_str()));
        id.map(|&id| Self(Target::Id(id))).or_else(by_name)
    }

    fn find(
        &self,
        ids: &StableIds,
        names: &StableNames,
        lives: impl Fn(Entity) -> bool,
    ) -> Option<Entity> {
        match &self.0 {
            Target::Id(id) => ids.get(*id).filter(|&entity| lives(entity)),
            Target::Named(name) => {
                let mut found = names.get(name).iter().copied().filter(|&it| lives(it));
                found.next().filter(|_| found.next().is_none())
            }
        }
    }
}

impl fmt::Display for StableRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Target::Named(name) => write!(f, "Named({name:?})"),
            Target::Id(id) => write!(f, "Id({})", id.0),
        }
    }
}

/// The name by which [`StableRef::named`] finds an entity from any file.
///
/// While two entities in the world have the same one, a reference finds neither.
///
/// See [`StableRef`] for an example.
#[derive(Component, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
#[component(immutable, on_insert = list, on_discard = unlist)]
#[reflect(Component, Clone, Debug, PartialEq, Hash)]
#[type_path = "bevy_lifespan"]
pub struct StableName(String);

impl StableName {
    /// A name that no other entity of the game has.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for StableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The entities that are in the world, by their [`StableName`].
#[derive(Resource, Default)]
pub(crate) struct StableNames(HashMap<String, Vec<Entity>>);

impl StableNames {
    pub fn get(&self, name: &str) -> &[Entity] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

fn list(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let name = world.get::<StableName>(entity).cloned();
    if let Some((name, mut all)) = name.zip(world.get_resource_mut::<StableNames>()) {
        all.0.entry(name.0).or_default().push(entity);
    }
}

fn unlist(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let name = world.get::<StableName>(entity).cloned();
    if let Some((name, mut all)) = name.zip(world.get_resource_mut::<StableNames>())
        && let Some(holders) = all.0.get_mut(&name.0)
    {
        holders.retain(|&holder| holder != entity);
        if holders.is_empty() {
            all.0.remove(&name.0);
        }
    }
}

/// Makes and resolves [`StableRef`]s in a system.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::prelude::*;
/// #[derive(Component)]
/// struct Lever {
///     is_pulled: bool,
///     door: StableRef,
/// }
///
/// #[derive(Component)]
/// struct Open(bool);
///
/// fn open_doors(levers: Query<&Lever>, refs: StableRefs, mut doors: Query<&mut Open>) {
///     for lever in &levers {
///         if let Some(mut open) = refs.get(&lever.door).and_then(|door| doors.get_mut(door).ok()) {
///             open.0 = lever.is_pulled;
///         }
///     }
/// }
/// # bevy_ecs::system::assert_is_system(open_doors);
/// ```
#[derive(SystemParam)]
pub struct StableRefs<'w, 's> {
    ids: Res<'w, StableIds>,
    names: Res<'w, StableNames>,
    /// A query leaves out disabled entities unless it allows them.
    entities: Query<
        'w,
        's,
        (
            Option<&'static StableId>,
            Option<&'static StableName>,
            Has<Remains>,
        ),
        Allow<bevy_ecs::entity_disabling::Disabled>,
    >,
}

impl StableRefs<'_, '_> {
    /// See [`StableRef::of`].
    pub fn of(&self, entity: Entity) -> Option<StableRef> {
        let (id, name, _) = self.entities.get(entity).ok()?;
        StableRef::from_parts(id, name)
    }

    /// The entity that `reference` names, if that is in the world.
    pub fn get(&self, reference: &StableRef) -> Option<Entity> {
        let lives = |entity| !matches!(self.entities.get(entity), Ok((_, _, true)));
        reference.find(&self.ids, &self.names, lives)
    }
}
