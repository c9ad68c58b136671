use core::{any::Any, marker::PhantomData, ops::Deref};

use bevy_ecs::{prelude::*, schedule::InternedScheduleLabel, system::SystemParam};

/// How much of an XR session the user sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SessionVisibility {
    /// There is no session.
    #[default]
    NonImmersive,
    /// It is shown, and has the input.
    Visible,
    /// It is shown behind something else that has the input.
    VisibleBlurred,
    /// It is not shown.
    Hidden,
}

/// Where the host of an XR session hands over its frames and its visibility.
///
/// `ImmersiveFrame` runs after `PostUpdate`, once for each frame that is supplied. Read it as a
/// [`HostFrame`] of the same type, which panics on any other.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// struct HeadHeight(f32);
///
/// #[derive(Component)]
/// struct Hat(f32);
///
/// #[behavior]
/// impl Hat {
///     fn immersive_frame(&mut self, head: HostFrame<HeadHeight>) {
///         self.0 = head.0;
///     }
/// }
///
/// let mut game = Harness::default();
/// let hat = game.add_behavior::<Hat>().world_mut().spawn(Hat(0.0)).id();
/// game.world_mut().resource_mut::<ImmersiveSession>().supply_frame(HeadHeight(1.5));
/// assert_eq!(game.step().world().get::<Hat>(hat).unwrap().0, 1.5);
/// ```
#[derive(Resource, Debug, Default)]
pub struct ImmersiveSession {
    visibility: SessionVisibility,
    reported: SessionVisibility,
    frame: Option<Box<dyn Any + Send + Sync>>,
}

impl ImmersiveSession {
    /// The visibility for this frame. It is set after `PreUpdate`, before any callback, and stays
    /// the same until the frame ends.
    pub fn visibility(&self) -> SessionVisibility {
        self.visibility
    }

    /// Reports a new visibility. After `PreUpdate`, it counts from the next frame.
    pub fn set_visibility(&mut self, visibility: SessionVisibility) {
        self.reported = visibility;
    }

    /// Has `ImmersiveFrame` run once, with `frame`, which is dropped afterwards.
    pub fn supply_frame(&mut self, frame: impl Any + Send + Sync) {
        self.frame = Some(Box::new(frame));
    }
}

/// The XR frame that the host supplied, for `ImmersiveFrame`. It derefs to the host's type.
///
/// See [`ImmersiveSession`] for an example.
#[derive(SystemParam, Debug)]
pub struct HostFrame<'w, F: Any + Send + Sync> {
    session: Res<'w, ImmersiveSession>,
    frame: PhantomData<F>,
}

impl<F: Any + Send + Sync> HostFrame<'_, F> {
    /// The frame, unless there is none or it is of another type.
    pub fn get(&self) -> Option<&F> {
        self.session.frame.as_ref()?.downcast_ref()
    }
}

impl<F: Any + Send + Sync> Deref for HostFrame<'_, F> {
    type Target = F;

    /// # Panics
    ///
    /// Where [`Self::get`] gives `None`.
    fn deref(&self) -> &F {
        self.get().unwrap_or_else(|| {
            panic!(
                "the host has supplied no frame of type `{}`. Read a `HostFrame` in the immersive \
                 stage, with the type that is passed to `supply_frame`",
                core::any::type_name::<F>()
            )
        })
    }
}

pub(super) fn begin_frame(session: Option<ResMut<ImmersiveSession>>) {
    if let Some(mut session) = session.filter(|session| session.visibility != session.reported) {
        session.visibility = session.reported;
    }
}

pub(super) fn run_with_frame(world: &mut World, schedule: InternedScheduleLabel) {
    if (world.get_resource::<ImmersiveSession>()).is_some_and(|session| session.frame.is_some()) {
        let _ = world.try_run_schedule(schedule);
        if let Some(mut session) = world.get_resource_mut::<ImmersiveSession>() {
            session.frame = None;
        }
    }
}
