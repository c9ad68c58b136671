use bevy_ecs::{prelude::*, schedule::InternedScheduleLabel};

/// The cameras that `Draw` runs for, in order.
///
/// With the `bevy_camera` feature, Bevy's active cameras come first, by their `order`. Any other
/// host adds entities of its own. One that is despawned leaves the list.
///
/// With no camera in the list, `Draw` does not run.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Default)]
/// struct Gizmo(Vec<Entity>);
///
/// #[behavior]
/// impl Gizmo {
///     fn draw(&mut self, camera: Res<CurrentCamera>) {
///         self.0.push(camera.entity());
///     }
/// }
///
/// let mut game = Harness::default();
/// let world = game.add_behavior::<Gizmo>().world_mut();
/// let gizmo = world.spawn(Gizmo::default()).id();
/// let eyes = [(); 2].map(|()| world.spawn_empty().id());
/// for eye in eyes {
///     world.resource_mut::<Cameras>().add(eye);
/// }
/// assert_eq!(game.step().world().get::<Gizmo>(gizmo).unwrap().0, eyes);
/// ```
#[derive(Resource, Clone, Debug, Default)]
pub struct Cameras {
    from_bevy: Vec<(isize, Entity)>,
    from_host: Vec<Entity>,
}

impl Cameras {
    /// Adds `camera` at the end, unless it was added before.
    pub fn add(&mut self, camera: Entity) {
        if !self.from_host.contains(&camera) {
            self.from_host.push(camera);
        }
    }

    /// Undoes [`Self::add`].
    pub fn remove(&mut self, camera: Entity) {
        self.from_host.retain(|&other| other != camera);
    }

    /// Each camera once. Bevy's are as they were just before the last `Draw`.
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        let from_bevy = || self.from_bevy.iter().map(|&(_, camera)| camera);
        let from_host = self.from_host.iter().copied();
        from_bevy().chain(from_host.filter(move |&camera| from_bevy().all(|other| other != camera)))
    }
}

/// The camera that `Draw` is running for.
///
/// See [`Cameras`] for an example.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub struct CurrentCamera(Entity);

impl CurrentCamera {
    /// The camera's entity. Outside `Draw` it is `Entity::PLACEHOLDER`.
    pub fn entity(&self) -> Entity {
        self.0
    }
}

/// Runs a schedule for each camera.
pub(super) struct CameraPass {
    cameras: Cameras,
    #[cfg(feature = "bevy_camera")]
    bevy_cameras: QueryState<(Entity, &'static bevy_camera::Camera)>,
}

impl CameraPass {
    pub fn new(world: &mut World) -> Self {
        world.init_resource::<Cameras>();
        world.insert_resource(CurrentCamera(Entity::PLACEHOLDER));
        Self {
            cameras: Cameras::default(),
            #[cfg(feature = "bevy_camera")]
            bevy_cameras: QueryState::new(world),
        }
    }

    pub fn run(&mut self, world: &mut World, schedule: InternedScheduleLabel) {
        self.refresh(world);
        for camera in self.cameras.iter() {
            // Drawing for an earlier camera may have despawned it.
            if world.get_entity(camera).is_ok() {
                world.insert_resource(CurrentCamera(camera));
                let _ = world.try_run_schedule(schedule);
                world.insert_resource(CurrentCamera(Entity::PLACEHOLDER));
            }
        }
    }

    /// Works on a copy, so that `Draw` can edit the list.
    fn refresh(&mut self, world: &mut World) {
        let Cameras {
            from_bevy,
            from_host,
        } = &mut self.cameras;
        #[cfg(feature = "bevy_camera")]
        {
            let active = (self.bevy_cameras.iter(world)).filter(|(_, camera)| camera.is_active);
            from_bevy.clear();
            from_bevy.extend(active.map(|(entity, camera)| (camera.order, entity)));
            from_bevy.sort_unstable_by_key(|&(order, entity)| (order, entity.index_u32()));
        }
        from_host.clear();
        let Some(listed) = world.get_resource::<Cameras>() else {
            return;
        };
        from_host.extend((listed.from_host.iter()).filter(|&&e| world.get_entity(e).is_ok()));
        if listed.from_bevy != *from_bevy || listed.from_host != *from_host {
            world.insert_resource(self.cameras.clone());
        }
    }
}
