//! The types that most of a large save consists of.

/// Expands `$each!` with the types whose `serde` code is called directly.
///
/// Reflection calls the same code through `erased_serde`, which takes several times as long.
macro_rules! common_types {
    ($each:ident) => {
        $each!(
            f32,
            bevy_math::Vec3,
            bevy_math::Quat,
            bevy_math::Affine3A,
            bevy_math::Vec2,
            u32,
            bool,
            bevy_ecs::entity::Entity,
            i32,
            u8,
            u64,
            usize,
            f64
        )
    };
}
pub(crate) use common_types;
