//! State that leaves the world while it works, because a game's code runs meanwhile.

use core::panic::AssertUnwindSafe;

use bevy_ecs::prelude::*;

use crate::errors::{assert_same_world, report_panic};

/// State that needs the whole world beside it. What others must read meanwhile, such as all that a
/// save holds, does not belong in it.
pub trait Driver: Send + Sync + 'static {
    /// Names it in an error, as in "the subscene loader".
    const NAME: &'static str;

    /// Makes it fit for its next run, after a panic has cut one short.
    fn recover(&mut self, world: &mut World);
}

/// Why [`with_driver`] has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverError {
    /// It was never installed in this world.
    Missing,
    /// It is working further up the stack.
    Busy,
    /// The work panicked, and Bevy's error handler went on.
    Panicked,
}

#[derive(Resource)]
struct Idle<D: Driver>(Option<Box<D>>);

/// Gives `world` its `D`.
pub fn install_driver<D: Driver>(world: &mut World, driver: D) {
    world.insert_resource(Idle(Some(Box::new(driver))));
}

/// The world's `D`, unless it is working.
pub fn idle_driver<D: Driver>(world: &World) -> Result<&D, DriverError> {
    let idle = world.get_resource::<Idle<D>>();
    let idle = idle.ok_or(DriverError::Missing)?;
    idle.0.as_deref().ok_or(DriverError::Busy)
}

/// Takes the world's `D` out for `work`, and puts it back whatever happens.
///
/// After a panic the driver recovers and goes back, and then Bevy's error handler gets the panic.
pub fn with_driver<D: Driver, R>(
    world: &mut World,
    work: impl FnOnce(&mut D, &mut World) -> R,
) -> Result<R, DriverError> {
    let idle = world.get_resource_mut::<Idle<D>>();
    let taken = idle.ok_or(DriverError::Missing)?.0.take();
    let mut driver = taken.ok_or(DriverError::Busy)?;
    let id = world.id();
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| work(&mut driver, world)));
    assert_same_world(world, id);
    if outcome.is_err() {
        driver.recover(world);
    }
    if let Some(mut idle) = world.get_resource_mut::<Idle<D>>() {
        idle.0 = Some(driver);
    }
    outcome.map_err(|payload| {
        report_panic(world, D::NAME, payload);
        DriverError::Panicked
    })
}
