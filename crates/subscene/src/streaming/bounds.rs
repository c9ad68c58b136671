//! The component that makes a subscene or a section a cell.

use bevy_ecs::{entity::EntityIndexSet, lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_math::{Vec2, Vec3};
use bevy_reflect::Reflect;

use super::region::Region;

/// Makes a subscene, or one of its sections, a cell: it loads while a
/// [`StreamingAnchor`](crate::StreamingAnchor) is near this box.
///
/// Put it on the subscene's entity. The box is in the coordinates of the subscene's source, and
/// `SubScene::at` moves it. It counts from the next frame's first round, or at once if it enters
/// with a load. To change it, insert another. If you remove it, the cell stays as it is.
///
/// Streaming writes the cell's `LoadSubScene`, so a cell that you switch on with no anchor in reach
/// is switched off again. One that fails, or that you switch off, stays off until all anchors have
/// left and one comes back, or until you switch it on.
///
/// A box that has a NaN, or a `min` above its `max`, is ignored with a warning.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_math::Vec2;
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let street = SceneSource::code(|scene| {
///     for house in 1..=3 {
///         let corner = Vec2::new(100.0 * house as f32, 0.0);
///         scene.section(0).spawn(StreamingBounds::xy(corner, corner + 10.0).for_section(house));
///         scene.section(house).spawn(Name::new("furniture"));
///     }
///     Ok(())
/// });
/// let street = game.world_mut().spawn(SubScene::new(street).load_at_start()).id();
/// game.world_mut().spawn(StreamingAnchor::new(150.0, 180.0));
///
/// let sections = game.step_frames(2).world().get::<SubSceneSections>(street).unwrap();
/// assert!(sections.is_loaded(1) && !sections.is_loaded(2));
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[component(immutable, on_insert = inserted, on_discard = ChangedBounds::note)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
#[non_exhaustive]
pub struct StreamingBounds {
    /// The lowest corner. Any part of it may be negative infinity.
    pub min: Vec3,
    /// The highest corner. Any part of it may be infinity.
    pub max: Vec3,
    /// The section that the box is for. 0 stands for the whole subscene.
    #[reflect(default)]
    pub section: u32,
}

impl StreamingBounds {
    /// A box in three dimensions.
    pub const fn new(min: Vec3, max: Vec3) -> Self {
        Self {
            min,
            max,
            section: 0,
        }
    }

    /// A rectangle of a 2D game. Depth, along Z, does not count.
    pub const fn xy(min: Vec2, max: Vec2) -> Self {
        Self::new(min.extend(f32::NEG_INFINITY), max.extend(f32::INFINITY))
    }

    /// A rectangle on the ground of a 3D game. Height, along Y, does not count.
    pub const fn xz(min: Vec2, max: Vec2) -> Self {
        Self::new(
            Vec3::new(min.x, f32::NEG_INFINITY, min.y),
            Vec3::new(max.x, f32::INFINITY, max.y),
        )
    }

    /// Streams one section with this box. Put it on any member of section 0, so that a source can
    /// describe its own sections, or on the subscene's entity. A section can have several boxes.
    #[must_use]
    pub const fn for_section(self, section: u32) -> Self {
        Self { section, ..self }
    }

    pub(super) fn region(&self) -> Region {
        let Self { min, max, .. } = *self;
        Region { min, max }
    }
}

/// The entities whose bounds must be read again. A game without bounds never has this resource.
#[derive(Resource, Default)]
pub(super) struct ChangedBounds(pub EntityIndexSet);

impl ChangedBounds {
    fn note(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        match world.get_resource_mut::<Self>() {
            Some(mut changed) => _ = changed.0.insert(entity),
            None => world.commands().queue(move |world: &mut World| {
                world.get_resource_or_init::<Self>().0.insert(entity);
            }),
        }
    }
}

fn inserted(world: DeferredWorld, context: HookContext) {
    let entity = context.entity;
    let bounds = world.get::<StreamingBounds>(entity);
    if let Some(StreamingBounds { min, max, .. }) = bounds.filter(|it| !it.region().is_valid()) {
        log::warn!("the `StreamingBounds` of {entity} are ignored: no point is in {min} to {max}");
    }
    ChangedBounds::note(world, context);
}
