//! The entities around which cells load.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{Remains, internal::is_hidden};
use bevy_math::Vec3;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;

use crate::{lookup::entities_with, placement};

/// Keeps the cells around this entity loaded. A cell is a subscene or a section that has
/// [`StreamingBounds`](crate::StreamingBounds).
///
/// A cell loads when any anchor comes within its load radius, and unloads when each is beyond its
/// unload radius. The distance is to the nearest point of the bounds. Anchors are read once in each
/// frame, in its first round, and in a pause too. The position comes from the `Transform` of the
/// entity and of its ancestors, so it does not wait for propagation.
///
/// While there is no anchor, cells stay as they are. Hidden anchors and remains do not count. An
/// anchor with a NaN or infinite position, or a NaN or negative radius, counts as it was when it
/// was last valid.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_math::Vec2;
/// # use bevy_transform::components::Transform;
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// # let woods = SceneSource::code(|_| Ok(()));
/// let bounds = StreamingBounds::xy(Vec2::ZERO, Vec2::splat(10.0));
/// let cell = game.world_mut().spawn((SubScene::new(woods), bounds)).id();
/// let player = game.world_mut().spawn(StreamingAnchor::new(20.0, 30.0)).id();
/// assert_eq!(game.step().world().get(cell), Some(&SubSceneState::Loaded));
///
/// game.world_mut().entity_mut(player).insert(Transform::from_xyz(41.0, 0.0, 0.0));
/// assert_eq!(game.step().world().get(cell), Some(&SubSceneState::Unloaded));
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[require(Transform)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
#[non_exhaustive]
pub struct StreamingAnchor {
    /// Cells that are at most this far away load. Infinity loads them all.
    pub load_radius: f32,
    /// Cells that are at most this far away stay loaded. Infinity keeps them for good.
    ///
    /// If it is not above the load radius, a step to and fro would load and unload a cell. The load
    /// radius plus a quarter, and at least plus 1, is then used in its place.
    pub unload_radius: f32,
}

impl StreamingAnchor {
    /// An anchor with these radii, in the world's units.
    pub const fn new(load_radius: f32, unload_radius: f32) -> Self {
        Self {
            load_radius,
            unload_radius,
        }
    }

    pub(super) fn has_margin(&self) -> bool {
        self.unload_radius > self.load_radius || self.unload_radius == f32::INFINITY
    }
}

/// An anchor as one frame has read it. All its numbers are valid.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub anchor: Entity,
    pub position: Vec3,
    pub load_radius: f32,
    pub unload_radius: f32,
}

impl Reach {
    /// The error says what is wrong with the anchor.
    pub fn of(
        world: &World,
        anchor: Entity,
        radii: &StreamingAnchor,
    ) -> Result<Self, &'static str> {
        let position = placement::in_world(world, anchor).ok_or("it has no `Transform`")?;
        let (position, load_radius) = (position.translation(), radii.load_radius);
        if !position.is_finite() {
            return Err("its position is NaN or infinite");
        }
        if !(load_radius >= 0.0 && radii.unload_radius >= 0.0) {
            return Err("a radius is NaN or negative");
        }
        let unload_radius = match radii.has_margin() {
            true => radii.unload_radius,
            false => load_radius + (load_radius / 4.0).max(1.0),
        };
        Ok(Self {
            anchor,
            position,
            load_radius,
            unload_radius,
        })
    }
}

/// The anchors of the latest frame, by the index of their entities.
#[derive(Default)]
pub(super) struct Anchors {
    pub all: Vec<Reach>,
    /// Those that have had their warning.
    invalid: Vec<Entity>,
}

impl Anchors {
    /// The anchors as they are now, where `self` has them as they were.
    pub fn read(&self, world: &World) -> Self {
        let mut anchors: Vec<_> = entities_with::<StreamingAnchor>(world).collect();
        anchors.sort_unstable_by_key(|anchor| anchor.index_u32());
        let mut now = Self::default();
        for entity in anchors.into_iter().map(|anchor| world.entity(anchor)) {
            let counts = !entity.contains::<Remains>() && !is_hidden(world, entity.archetype());
            let Some(radii) = entity.get().filter(|_| counts) else {
                continue;
            };
            let anchor = entity.id();
            match Reach::of(world, anchor, radii) {
                Ok(reach) => now.all.push(reach),
                Err(fault) => {
                    if !self.invalid.contains(&anchor) {
                        log::warn!("the `StreamingAnchor` {anchor} is not followed: {fault}");
                    }
                    now.invalid.push(anchor);
                    (now.all).extend(self.all.iter().find(|last| last.anchor == anchor));
                }
            }
        }
        now
    }
}
