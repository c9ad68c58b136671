//! Sets the mixed game up, and plays it.

use std::cell::RefCell;

use bevy_ecs::{error::FallbackErrorHandler, prelude::*, world::DeferredWorld};
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use proptest::prelude::*;

use super::{
    content::{self, Cell, DespawnsDirectly, Landmark, Leaves, Panics, Remembers, Thing},
    lives::{self, Lives},
    models,
    operation::{Act, Change, Home, Moment, Operation, Request},
    perform::{self, Saves, perform},
    pools::{self, Shot, Shots},
    reached::Reached,
    requests::{self, Faults, Requests},
    settled::unsettled,
    streaming::{self, Overruled},
};

/// Enough for each section of every subscene to have a frame of its own, twice over.
const FRAMES_TO_SETTLE: u32 = 70;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    is_client: bool,
    remembers: bool,
    reuses_despite_hooks: bool,
    max_rounds: u32,
    entities_per_frame: usize,
}

impl Options {
    pub fn any() -> impl Strategy<Value = Self> {
        let (rounds, budget) = (&[1, 2, 4, 4], &[1, 1, 5, 100]);
        let select = (prop::sample::select(rounds), prop::sample::select(budget));
        (any::<[bool; 3]>(), select).prop_map(|(flags, (max_rounds, entities_per_frame))| Self {
            is_client: flags[0],
            reuses_despite_hooks: flags[1],
            remembers: flags[2],
            max_rounds,
            entities_per_frame,
        })
    }
}

/// The acts that wait for their moment.
#[derive(Resource, Default)]
struct Waiting(Vec<(Moment, Act)>);

fn links(act: Act) -> bool {
    matches!(
        act,
        Act::Link(..) | Act::Spawn(_, Home::Under(_) | Home::Level) | Act::Change(_, Change::Clone)
    )
}

fn perform_between_frames(world: &mut World, act: Act) {
    // An unload is still under way here if the last frame ran out of rounds.
    let is_late = (world.resource::<Lives>()).has_run_out_of_rounds(world.resource());
    world.resource_mut::<Lives>().has_late_link |= is_late && links(act);
    perform(world, act);
}

fn arrive(moment: Moment, mut world: DeferredWorld) {
    let waiting = &mut world.resource_mut::<Waiting>().into_inner().0;
    let Some(at) = waiting.iter().position(|(wanted, _)| *wanted == moment) else {
        return;
    };
    let act = waiting.remove(at).1;
    let despawns = matches!(
        act,
        Act::Load(_, Request::Despawn) | Act::Change(_, Change::Despawn)
    );
    MAY_LOSE_OWNER.set(MAY_LOSE_OWNER.get() || (despawns && moment == Moment::Add));
    world.resource_mut::<Lives>().has_late_link |= links(act);
    match act {
        // Bevy would take the member along, which is a direct despawn by the game.
        Act::Link(..) if moment == Moment::Despawn => {}
        Act::Save(place) => perform::save(world, place),
        act => (world.commands()).queue(move |world: &mut World| _ = perform(world, act)),
    }
}

thread_local! {
    /// Bevy reports an error if an `Add` observer despawns the new entity's owner, as after a spawn.
    static MAY_LOSE_OWNER: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    static UNPLANNED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn new_game(options: Options) -> Harness {
    let mut game = Harness::new(TracePlugin::default().with_capacity(256));
    let loads = SubSceneSettings::default().with_entities_per_frame(options.entities_per_frame);
    let remembers = Remembers(options.remembers);
    game.insert_resource(loads.with_blocking_loads())
        .insert_resource(remembers)
        .insert_resource(LifecycleSettings::default().with_max_rounds(options.max_rounds))
        .insert_resource(match options.is_client {
            true => WorldRole::Client,
            false => WorldRole::Game,
        })
        .insert_resource(FallbackErrorHandler(|error, _| {
            let text = error.to_string();
            let is_lost_owner = MAY_LOSE_OWNER.get() && text.contains("Entity despawned");
            let is_planned = content::HAS_PANICKED.get()
                && (text.contains("despawn hook") || text.contains("Command panicked"));
            if !is_planned && !is_lost_owner {
                UNPLANNED.with_borrow_mut(|all| all.push(text));
            }
        }))
        .init_resource::<Panics>()
        .init_resource::<DespawnsDirectly>()
        .init_resource::<Saves>()
        .init_resource::<Waiting>()
        .init_resource::<Overruled>()
        .register_type::<(Thing, Landmark, Cell, Leaves, Linger)>()
        .add_scene_source("house", content::area(Some("field"), remembers))
        .add_scene_source("field", content::area(None, remembers))
        .add_systems(bevy_app::First, streaming::note_wishes)
        .add_observer(|_: On<SubSceneFailed>, mut it: ResMut<Overruled>| it.0 = true)
        .add_systems(DestroySystemGroup, content::leave_behind);
    content::add_files(&mut game);
    models::install(&mut game);
    (2..content::CELLS).for_each(|number| content::spawn_cell(game.world_mut(), number));
    requests::install(&mut game);
    lives::install(&mut game);
    pools::install(&mut game);
    if options.reuses_despite_hooks {
        game.reuse_despite_hooks::<Shot, ()>();
    }
    game.add_observer(|_: On<Add<Landmark>>, world: DeferredWorld| arrive(Moment::Add, world))
        .add_observer(|_: On<Despawn<Landmark>>, it: DeferredWorld| arrive(Moment::Despawn, it))
        .add_observer(|_: On<SubSceneChanged>, it: DeferredWorld| arrive(Moment::Changed, it))
        .add_observer(|_: On<SubSceneReady>, world: DeferredWorld| arrive(Moment::Ready, world))
        .add_observer(|_: On<Restored>, world: DeferredWorld| arrive(Moment::Restored, world))
        .add_observer(|failed: On<SubSceneFailed>, world: DeferredWorld| {
            // What answers a cancellation is overruled, and gets no event.
            if failed.error.kind != LoadErrorKind::Cancelled {
                arrive(Moment::Failed, world);
            }
        })
        .add_systems(DestroySystemGroup, |world: &mut World| {
            arrive(Moment::CleanUp, world.into());
            world.flush();
        });
    game
}

fn check(game: &mut Harness, also: Vec<String>) -> Result<(), String> {
    let mut faults = core::mem::take(&mut game.world_mut().resource_mut::<Faults>().0);
    MAY_LOSE_OWNER.set(false);
    content::HAS_PANICKED.set(false);
    faults.extend(UNPLANNED.take().into_iter().chain(also));
    faults.is_empty().then_some(()).ok_or(faults.join("\n"))
}

fn settle(game: &mut Harness, held: &mut Vec<Entity>) -> Result<u64, String> {
    for subscene in held.drain(..) {
        game.release_load(subscene);
    }
    game.world_mut().resource_mut::<Waiting>().0.clear();
    perform(game.world_mut(), Act::Pause(None));
    // Twice in a row, since a restored game may still have a death or a ready event to come.
    let (mut frames, mut quiet_frames, mut open) = (0, 0, Vec::new());
    while quiet_frames < 2 && frames < FRAMES_TO_SETTLE {
        open = unsettled(game.step().world_mut());
        quiet_frames = if open.is_empty() { quiet_frames + 1 } else { 0 };
        frames += 1;
    }
    check(game, open)?;
    let world = game.world_mut();
    world.resource_mut::<Requests>().close();
    world.resource_mut::<Shots>().awaited.clear();
    world.resource_scope(|world, mut lives: Mut<Lives>| {
        (lives.wipes, lives.has_late_link) = (0, false);
        lives.forget_ended(|entity| world.get_entity(entity).is_ok());
    });
    Ok(u64::from(frames))
}

fn shut_down(game: &mut Harness) -> Result<(), String> {
    game.world_mut().resource_mut::<Waiting>().0.clear();
    game.world_mut().shut_down();
    game.world_mut().resource_mut::<Overruled>().0 = true;
    game.world_mut().resource_mut::<Lives>().wipes += 1;
    let shots = game.world().resource::<Shots>().present.keys().copied();
    let present = game.world().resource::<Lives>().present().chain(shots);
    let present = present.map(|entity| format!("{entity} has not left at shutdown"));
    let present = present.collect();
    check(game, present)
}

/// Returns how many frames it ran, or what went wrong.
pub fn play(
    options: Options,
    operations: &[Operation],
    reached: &mut Reached,
) -> Result<u64, String> {
    let (mut game, mut held, mut frames) = (new_game(options), Vec::new(), 0);
    UNPLANNED.take();
    reached.install(&mut game);
    let ending = [Operation::Settle, Operation::ShutDown];
    for operation in operations.iter().chain(&ending) {
        match *operation {
            Operation::Frame => {
                frames += 1;
                check(game.step(), Vec::new())?;
            }
            Operation::Settle => frames += settle(&mut game, &mut held)?,
            Operation::ShutDown => shut_down(&mut game)?,
            Operation::Now(Act::Load(place, request @ (Request::Hold(_) | Request::Fail))) => {
                let Some(subscene) = perform::find(game.world(), place) else {
                    continue;
                };
                held.push(subscene);
                match request {
                    Request::Hold(true) => game.hold_load(subscene),
                    Request::Hold(false) => game.release_load(subscene),
                    _ => game.fail_load(subscene, "no disk"),
                };
            }
            Operation::Now(act) => perform_between_frames(game.world_mut(), act),
            Operation::At(moment, act) => {
                (game.world_mut().resource_mut::<Waiting>().0).push((moment, act));
            }
        }
    }
    *reached = Reached::after(game.world());
    Ok(frames)
}
