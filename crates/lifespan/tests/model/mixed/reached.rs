//! Counts what the random games have come to, to show that they test something.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use bevy_world_serialization::WorldInstanceReady;

use super::content::PLANNED_PANIC;

#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct Reached {
    loads: u64,
    cancelled_loads: u64,
    loads_that_panicked: u64,
    restores: u64,
    failed_restores: u64,
    remains: u64,
    reuses: u64,
    round_limits: u64,
    streamed_loads: u64,
    cells_changed_by_roamers: u64,
    models: u64,
}

impl Reached {
    pub fn is_all(&self) -> bool {
        let of_loads = [
            self.loads,
            self.cancelled_loads,
            self.loads_that_panicked,
            self.models,
        ];
        let of_restores = [self.restores, self.failed_restores];
        let of_lives = [self.remains, self.reuses, self.round_limits];
        let of_streaming = [self.streamed_loads, self.cells_changed_by_roamers];
        ![&of_loads[..], &of_restores, &of_lives, &of_streaming]
            .concat()
            .contains(&0)
    }

    /// Has `game` count on from here.
    pub(super) fn install(self, game: &mut Harness) {
        game.insert_resource(self)
            .add_observer(|_: On<SubSceneReady>, mut all: ResMut<Self>| all.loads += 1)
            .add_observer(|_: On<WorldInstanceReady>, mut all: ResMut<Self>| all.models += 1)
            .add_observer(|_: On<Restored>, mut all: ResMut<Self>| all.restores += 1)
            .add_observer(|_: On<RestoreFailed>, mut all: ResMut<Self>| all.failed_restores += 1)
            .add_observer(|_: On<Add<Remains>>, mut all: ResMut<Self>| all.remains += 1)
            .add_observer(
                |ready: On<SubSceneReady>,
                 cells: Query<&StreamingBounds>,
                 mut all: ResMut<Self>| {
                    all.streamed_loads +=
                        u64::from(cells.get(ready.entity).is_ok_and(|it| it.section == 0));
                },
            )
            .add_observer(
                |new: On<Insert<InSubScene>>, roamers: Query<&Roaming>, mut all: ResMut<Self>| {
                    all.cells_changed_by_roamers += u64::from(roamers.contains(new.entity));
                },
            )
            .add_observer(|failed: On<SubSceneFailed>, mut all: ResMut<Self>| {
                all.cancelled_loads += u64::from(failed.error.kind == LoadErrorKind::Cancelled);
                all.loads_that_panicked += u64::from(failed.error.cause.contains(PLANNED_PANIC));
            });
    }

    pub(super) fn after(world: &World) -> Self {
        let (mut all, stats) = (
            *world.resource::<Self>(),
            world.resource::<LifecycleStats>(),
        );
        all.reuses += stats.reuses;
        all.round_limits += stats.round_limit_hits;
        all
    }
}
