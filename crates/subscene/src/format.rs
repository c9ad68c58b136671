//! Our types that end up in users' files. Their paths and fields are a promise.

use core::ops::{Range, RangeInclusive};

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_lifespan_core::{
    DestroyEntity, Ghost, IgnorePause, InitializeEntity, InitializeSubSceneEntity, LifeHandle,
    Linger, LinkedEntityGroup, LinkedTo, OutlivesOwner, Pooled,
};
use bevy_reflect::{
    FromReflect, Reflect, ReflectDeserialize, ReflectSerialize, Reflectable, TypeRegistry,
    std_traits::ReflectDefault,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    content::Anchors,
    level::{InLevel, Level, Persistent},
    membership::{InSubScene, SceneSection},
    sections::SubSceneSections,
    set::SubSceneSet,
    subscene::{LoadSubScene, SubScene, SubSceneLoaded},
};

/// The resource that marks a file as a save, and says how to read it.
#[derive(Resource, Reflect, Clone, Debug)]
#[reflect(Resource, Clone, Debug)]
#[type_path = "bevy_lifespan"]
pub(crate) struct SaveHeader {
    pub version: u32,
    /// What the game gave to `save_version`. It is there from version 2 on.
    #[reflect(default)]
    pub game_version: u32,
    /// The key of the subscene that was saved, or `None` for a whole game.
    pub subscene: Option<Entity>,
    /// Saved types of which the world had none. One that the save does not mention at all is newer
    /// than the save, and is left as it is.
    #[reflect(default)]
    pub absent_resources: Vec<String>,
}

/// What a loaded subscene remembers besides its members. It is a component only in saves.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[component(map_entities)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_lifespan"]
pub(crate) struct SubSceneMemory {
    pub loaded: bool,
    pub ready: bool,
    pub ever_loaded: bool,
    pub anchors: Anchors,
    /// The type paths of the resources that it added, which go when it unloads.
    pub resources: Vec<String>,
    /// Whether all members must go before anything enters.
    #[reflect(default)]
    pub emptying: bool,
    /// Released sections whose members have yet to go.
    #[reflect(default)]
    pub emptying_sections: Vec<u32>,
}

impl bevy_ecs::entity::MapEntities for SubSceneMemory {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        for entity in self.anchors.0.values_mut() {
            *entity = mapper.get_mapped(*entity);
        }
    }
}

/// Stands in for a node of its parent's model, from a restore until Bevy has spawned that model.
///
/// Until then, what the game had attached to the node is attached to this entity.
#[derive(Component, Reflect, Clone, Debug)]
#[cfg_attr(
    feature = "bevy_transform",
    require(bevy_transform::components::Transform)
)]
#[cfg_attr(feature = "bevy_camera", require(bevy_camera::visibility::Visibility))]
#[reflect(Component, Clone, Debug)]
#[type_path = "bevy_lifespan"]
pub struct PendingModelNode {
    /// From the root down, each node's name, and its place among the siblings of that name.
    pub(crate) path: Vec<(String, u32)>,
    /// The entities that name it.
    #[entities]
    pub(crate) holders: Vec<Entity>,
}

/// Whether a save that holds this type can still be one of version 1.
#[cfg(feature = "bevy_world_serialization")]
pub(crate) fn is_in_format_1(ty: core::any::TypeId) -> bool {
    use core::any::TypeId;
    ![
        TypeId::of::<PendingModelNode>(),
        TypeId::of::<SubSceneRequests>(),
        TypeId::of::<PrefabInstance>(),
        TypeId::of::<InLevel>(),
        #[cfg(feature = "bevy_transform")]
        TypeId::of::<crate::streaming::StreamingBounds>(),
        #[cfg(feature = "bevy_transform")]
        TypeId::of::<crate::streaming::StreamingAnchor>(),
        #[cfg(feature = "bevy_transform")]
        TypeId::of::<crate::streaming::Roaming>(),
        TypeId::of::<crate::stable_id::StableId>(),
        TypeId::of::<crate::stable_ref::StableName>(),
        TypeId::of::<Linger>(),
        TypeId::of::<Pooled>(),
    ]
    .contains(&ty)
}

/// What a subscene has been asked for and has not finished. It is a component only in saves, and
/// only in those that were made during a swap or a reload.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_lifespan"]
pub(crate) struct SubSceneRequests {
    pub level: LevelPlace,
    pub reloads: bool,
}

/// Which side of a swap a level is on.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub(crate) enum LevelPlace {
    #[default]
    Active,
    Incoming,
    Outgoing,
}

/// Keeps an entity, and what it owns, out of saves. A restore leaves it in place, unless it goes
/// with an owner or a subscene.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # #[cfg(feature = "bevy_world_serialization")] {
/// let mut game = Harness::default();
/// game.world_mut().spawn((Lifecycle::default(), Name::new("hero")));
/// game.world_mut().spawn((Lifecycle::default(), Name::new("crosshair"), NotSaved));
///
/// let save = game.world().save_game().unwrap();
/// assert!(save.text().contains("hero") && !save.text().contains("crosshair"));
/// # }
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct NotSaved;

/// In a scene file, makes its entity an instance of the prefab file at this asset path:
/// `"bevy_lifespan::PrefabInstance": ("goblin.scn.ron")`.
///
/// The entity becomes the prefab's root, and its other components replace the root's. The instance
/// is written out while the file is read, so no entity enters with this component. Spawned in code,
/// it only logs a warning: use `load_prefab` and `instantiate` there.
#[derive(Component, Reflect, Clone, Debug, PartialEq, Eq)]
#[component(on_add = warn_outside_files)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct PrefabInstance(pub String);

fn warn_outside_files(_: DeferredWorld, HookContext { entity, .. }: HookContext) {
    log::warn!(
        "entity {entity} has a `PrefabInstance`, which works only in a `.scn.ron` file. In code, \
         use `load_prefab` and `instantiate`"
    );
}

/// Registers the types of this crate and of the core that a file can hold.
pub fn register_file_types(registry: &mut TypeRegistry) {
    macro_rules! register {
        ($($ty:ty),*) => { $(registry.register::<$ty>();)* };
    }
    register!(
        ChildOf,
        Children,
        Name,
        bevy_ecs::entity_disabling::Disabled
    );
    register!(InitializeEntity, InitializeSubSceneEntity, DestroyEntity);
    register!(
        LinkedTo,
        LinkedEntityGroup,
        OutlivesOwner,
        Ghost,
        IgnorePause,
        Linger,
        Pooled,
        LifeHandle
    );
    register!(
        SubScene,
        LoadSubScene,
        SubSceneLoaded,
        SubSceneSections,
        SubSceneSet
    );
    register!(InSubScene, SceneSection, NotSaved);
    register!(PrefabInstance);
    register!(Level, InLevel, Persistent);
    register!(
        SaveHeader,
        SubSceneMemory,
        SubSceneRequests,
        PendingModelNode
    );
    #[cfg(feature = "bevy_world_serialization")]
    {
        use crate::{
            stable_id::StableId,
            stable_ref::{StableName, StableRef},
        };
        register!(StableId, StableName, StableRef);
    }
    // Bevy gives ranges no written form, and a camera's viewport has one.
    macro_rules! register_ranges {
        ($($number:ty),*) => { $(
            register_serde::<Range<$number>>(registry);
            register_serde::<RangeInclusive<$number>>(registry);
        )* };
    }
    register_ranges!(f32, f64, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
    // A level's own components, and streaming.
    #[cfg(feature = "bevy_transform")]
    {
        use bevy_transform::components::{GlobalTransform, Transform, TransformTreeChanged};
        register!(Transform, GlobalTransform, TransformTreeChanged);
        use crate::streaming::{Roaming, StreamingAnchor, StreamingBounds};
        register!(StreamingBounds, StreamingAnchor, Roaming);
    }
    #[cfg(feature = "bevy_camera")]
    {
        use bevy_camera::visibility::{InheritedVisibility, ViewVisibility, Visibility};
        register!(Visibility, InheritedVisibility, ViewVisibility);
    }
}

fn register_serde<T: Reflectable + FromReflect + Serialize + DeserializeOwned>(
    registry: &mut TypeRegistry,
) {
    registry.register::<T>();
    registry.register_type_data::<T, ReflectSerialize>();
    registry.register_type_data::<T, ReflectDeserialize>();
}
