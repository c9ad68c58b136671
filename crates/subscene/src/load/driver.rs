//! The loader's steps in a round and in `SceneSystemGroup`.

use bevy_ecs::{prelude::*, system::SystemState};
use bevy_lifespan_core::{
    DestroyEntity, WorldRole,
    internal::{
        Activity, Driver, FlagWrites, RoundKind, RoundStep, ShuttingDown, Slots, flag_writes_on,
        idle_driver, including_hidden, install_driver, with_driver,
    },
};

use super::{enter, memory, outbox, read, ready, status, swap, unload};
#[cfg(feature = "bevy_world_serialization")]
use super::{models, restore};
use crate::{
    membership::Memberships,
    record::{Record, Records},
    request::Reloads,
    sections::SubSceneSections,
    set::Sets,
    stage::Transition,
    subscene::{LoadSubScene, SubScene},
};

type Switched = (
    With<SubScene>,
    Or<(
        Changed<LoadSubScene>,
        Changed<SubSceneSections>,
        Changed<DestroyEntity>,
    )>,
);

/// How many subscenes the audit may read in a frame, on average.
const AUDIT_ROWS: usize = 512;

/// Notices what the game asks for. All else that the loader knows is in [`Records`].
pub(crate) struct Loader {
    writes: [FlagWrites; 3],
    audit: SystemState<Query<'static, 'static, Entity, Switched>>,
    audit_frame: u32,
    sets: SystemState<Sets<'static, 'static>>,
    role: WorldRole,
}

impl Driver for Loader {
    const NAME: &'static str = "the subscene loader";

    fn recover(&mut self, world: &mut World) {
        Records::of(world).half_entered = None;
        #[cfg(feature = "bevy_world_serialization")]
        restore::recover(world);
        wake_all(world);
    }
}

/// Whether new content may take the place of old. Only the rounds before `SceneSystemGroup` allow
/// that, or a frame would show neither.
#[derive(Clone, Copy, PartialEq)]
enum NewContent {
    Accepted,
    Waits,
}

impl Loader {
    pub fn install(world: &mut World) {
        world.init_resource::<Records>();
        let loader = including_hidden(world, |world| Self {
            writes: [
                flag_writes_on::<LoadSubScene, SubScene>(world),
                flag_writes_on::<SubSceneSections, SubScene>(world),
                flag_writes_on::<DestroyEntity, SubScene>(world),
            ],
            audit: SystemState::new(world),
            audit_frame: 0,
            sets: SystemState::new(world),
            role: WorldRole::default(),
        });
        install_driver(world, loader);
        Slots::fill_round(world, RoundStep::AnnounceReady, announce_ready);
        Slots::fill_round(world, RoundStep::AdvanceLoads, advance_loads);
        Slots::fill_round(world, RoundStep::FinishUnloads, finish_unloads);
    }

    /// Takes the next step for each subscene that has one.
    fn update(&mut self, world: &mut World, new_content: NewContent) {
        self.notice_requests(world, new_content);
        #[cfg(feature = "bevy_transform")]
        crate::streaming::update(world, new_content == NewContent::Accepted);
        // A swap makes the old level busy, which this same loop then reaches.
        for index in 0.. {
            let Some(&entity) = Records::of(world).busy.get_index(index) else {
                break;
            };
            step(world, entity, new_content);
        }
        let mut busy = core::mem::take(&mut Records::of(world).busy);
        busy.retain(|&entity| status::is_busy(world, entity));
        Records::of(world).busy = busy;
    }

    fn notice_requests(&mut self, world: &mut World, new_content: NewContent) {
        if let Ok(mut sets) = self.sets.get_mut(world) {
            sets.switch();
        }
        let mut noticed = Vec::new();
        for writes in &mut self.writes {
            writes(world, &mut noticed);
        }
        // A write through `MutUntyped::as_mut` leaves its table looking untouched.
        let Records { all, frame, .. } = Records::of(world);
        if frame.wrapping_sub(self.audit_frame) as usize > all.len() / AUDIT_ROWS
            && new_content == NewContent::Accepted
        {
            self.audit_frame = *frame;
            noticed.extend(self.audit.get(world).iter().flatten());
        }
        noticed.append(&mut world.get_resource_or_init::<Memberships>().noticed);
        let records = Records::of(world);
        noticed.into_iter().for_each(|entity| records.wake(entity));

        let role = world.get_resource().copied().unwrap_or_default();
        let role_changed = core::mem::replace(&mut self.role, role) != role;
        if role_changed || world.contains_resource::<ShuttingDown>() {
            wake_all(world);
        }
        let reloads = core::mem::take(&mut world.get_resource_or_init::<Reloads>().0);
        for (entity, asked_by) in reloads {
            read::start_reload(world, entity, asked_by);
        }
    }
}

fn wake_all(world: &mut World) {
    let records = Records::of(world);
    let mut all: Vec<_> = records.all.keys().copied().collect();
    all.sort_unstable_by_key(|entity| entity.index_u32());
    all.into_iter().for_each(|entity| records.wake(entity));
}

fn step(world: &mut World, entity: Entity, new_content: NewContent) {
    if world.contains_resource::<ShuttingDown>() {
        status::switch_off(world, entity);
    }
    let switch = match status::is_wanted(world, entity) {
        true => Transition::SwitchedOn,
        false => Transition::SwitchedOff,
    };
    Records::of(world).apply(entity, switch);
    if Record::stage_of(world, entity).is_on() {
        read::keep_reading(world, entity);
        if new_content == NewContent::Accepted && !awaits_save(world, entity) {
            read::accept_if_read(world, entity);
        }
    }
    unload::advance(world, entity);
}

/// An incoming level that a save is to fill does not enter from its own source first.
fn awaits_save(world: &World, entity: Entity) -> bool {
    #[cfg(feature = "bevy_world_serialization")]
    return swap::is_incoming(world, entity) && restore::is_asked_for(world, entity);
    #[cfg(not(feature = "bevy_world_serialization"))]
    {
        let _ = (world, entity);
        false
    }
}

/// Runs `work`, and then the observers. These may have asked for more.
fn drive(world: &mut World, work: impl FnOnce(&mut Loader, &mut World)) -> Activity {
    match with_driver(world, work) {
        Ok(()) => outbox::deliver(world),
        Err(_) => Activity::Idle,
    }
}

fn announce_ready(world: &mut World, _: RoundKind) -> Activity {
    match idle_driver::<Loader>(world) {
        Ok(_) => ready::announce(world),
        Err(_) => Activity::Idle,
    }
}

fn advance_loads(world: &mut World, kind: RoundKind) -> Activity {
    drive(world, |loader, world| {
        let new_content = match kind {
            RoundKind::BeforeScene => NewContent::Accepted,
            _ => NewContent::Waits,
        };
        if kind == RoundKind::Shutdown {
            swap::cancel(world, "the game has shut down");
        }
        #[cfg(feature = "bevy_world_serialization")]
        {
            match kind {
                RoundKind::BeforeScene => restore::accept_if_read(world),
                RoundKind::Shutdown => restore::cancel_all(world),
                _ => {}
            }
            restore::empty_game(world);
        }
        loader.update(world, new_content);
        let Records { all, busy, .. } = Records::of(world);
        for entity in busy.iter() {
            if let Some(record) = all.get_mut(entity) {
                record.removal.steps += u32::from(!record.removal.sections.is_empty());
            }
        }
    })
}

/// The next round would do this, but after shutdown or the last round there is none.
fn finish_unloads(world: &mut World, _: RoundKind) -> Activity {
    let any_noticed =
        (world.get_resource::<Memberships>()).is_some_and(|it| !it.noticed.is_empty());
    if !any_noticed && Records::of(world).busy.is_empty() {
        return Activity::Idle;
    }
    drive(world, |loader, world| {
        loader.update(world, NewContent::Waits);
    })
}

/// The system in `SceneSystemGroup`, in which saves and sections enter the world.
pub(crate) fn enter_scene(world: &mut World) {
    drive(world, |loader, world| {
        memory::forget_despawned(world);
        let records = Records::of(world);
        records.frame = records.frame.wrapping_add(1);
        let is_overdue = |it: &Entity| records.all.get(it).is_some_and(|it| it.removal.steps > 0);
        let overdue: Vec<_> = records.busy.iter().copied().filter(is_overdue).collect();
        for entity in overdue {
            unload::cut_short(world, entity);
        }
        #[cfg(feature = "bevy_world_serialization")]
        models::release_survivors(world);
        #[cfg(feature = "bevy_world_serialization")]
        if restore::clear_way(world) {
            // The subscenes that have just gone take their resources along first.
            loader.update(world, NewContent::Waits);
            restore::enter(world);
        }
        if !Records::of(world).busy.is_empty() {
            enter::enter_waiting_sections(world);
            // Inner subscenes start now, so that a required one pauses without a gap.
            loader.update(world, NewContent::Waits);
        }
    });
}
