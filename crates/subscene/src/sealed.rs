//! Keeps our extension traits open to new methods.

pub trait Sealed {}

impl Sealed for bevy_app::App {}
impl Sealed for bevy_ecs::world::World {}
impl Sealed for bevy_ecs::system::Commands<'_, '_> {}
