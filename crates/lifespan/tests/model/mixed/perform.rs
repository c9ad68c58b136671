//! Does an act to the world, and tells the ledger.

use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_lifespan::{Harness, SaveData, SaveError, SaveFormat, SaveRequest, prelude::*};

use super::{
    content::{Cell, DespawnsDirectly, Panics, Remembers, Thing, spawn_cell},
    lives::{Confirmed, Lives},
    operation::{Act, Change, Home, Kind, Place, Request},
    pools::{self, Shot},
    requests::{Faults, Requests},
    streaming::{self, Overruled},
};

/// The last save of the whole game, and the last of a subscene.
#[derive(Resource, Default)]
pub struct Saves([Option<SaveData>; 2]);

/// The entities with a `C`, in an order that repeats from run to run. Hidden ones are left out.
fn all_with<C: Component>(world: &World) -> Vec<Entity> {
    let query = world.try_query_filtered::<Entity, With<C>>();
    query.map_or(Vec::new(), |mut all| all.iter(world).collect())
}

fn thing(world: &World, pick: usize) -> Option<Entity> {
    one_with::<Thing>(world, pick)
}

fn one_with<C: Component>(world: &World, pick: usize) -> Option<Entity> {
    let all = all_with::<C>(world);
    all.get(pick % all.len().max(1)).copied()
}

pub fn find(world: &World, place: Place) -> Option<Entity> {
    let levels = world.resource::<Levels>();
    match place {
        Place::Cell(number) => (all_with::<Cell>(world).into_iter())
            .find(|&entity| world.get(entity) == Some(&Cell(number))),
        Place::ActiveLevel => levels.active(),
        Place::IncomingLevel => levels.incoming(),
    }
}

/// Saves where it is called, which may be in the middle of anything.
pub fn save(mut world: DeferredWorld, place: Option<Place>) {
    let request = match place.map(|place| find(&world, place)) {
        None => SaveRequest::game(),
        Some(Some(subscene)) => SaveRequest::subscene(subscene),
        Some(None) => return,
    };
    match world.save_with(request.with_format(SaveFormat::Compact)) {
        Ok(save) => world.resource_mut::<Saves>().0[usize::from(place.is_some())] = Some(save),
        Err(SaveError::Restoring { .. }) => {}
        Err(error) => (world.resource_mut::<Faults>().0).push(format!("a save failed: {error}")),
    }
}

/// Does nothing if the act makes no sense just now.
pub fn perform(world: &mut World, act: Act) -> Option<()> {
    match act {
        Act::Spawn(kind, home) => spawn(world, kind, home),
        Act::Change(pick, how) => change(world, thing(world, pick)?, how),
        Act::Link(a, b, as_child) => link(world, thing(world, a)?, thing(world, b)?, as_child),
        Act::Pause(Some(mode)) => world.resource_mut::<PauseGame>().hold("menu", mode),
        Act::Pause(None) => _ = world.resource_mut::<PauseGame>().release("menu"),
        Act::Load(place, request) => match (find(world, place), place) {
            (Some(subscene), _) => ask(world, subscene, request),
            (None, Place::Cell(number)) => spawn_cell(world, number),
            (None, _) => {}
        },
        Act::Swap { source, required } => {
            let level = world.resource::<Remembers>().scene(source);
            world.swap_level(if required { level.required() } else { level });
            let incoming = world.resource::<Levels>().incoming()?;
            world.resource_mut::<Requests>().note_call(incoming);
        }
        Act::Save(place) => save(world.into(), place),
        Act::Restore(place) => {
            let save = world.resource::<Saves>().0[usize::from(place.is_some())].clone()?;
            restore(world, place, save.into())?;
        }
        Act::RestoreBadFile(place) => restore(world, place, SceneSource::text("("))?,
        Act::Fire(as_prefab) => pools::fire(world, as_prefab),
        Act::ChangeShot(pick, how) => pools::change(world, one_with::<Shot>(world, pick)?, how)?,
        Act::MoveAnchor(x) => streaming::move_anchor(world, x),
        Act::PanicOnAdd => world.resource_mut::<Panics>().on_add = 1,
        Act::PanicOnDespawn(times) => world.resource_mut::<Panics>().on_despawn = times,
    }
    Some(())
}

fn spawn(world: &mut World, kind: Kind, home: Home) {
    let (parent, membership) = match home {
        Home::Under(pick) => (thing(world, pick), None),
        Home::Section(place, section) => {
            let subscene = find(world, place);
            (
                None,
                subscene.map(|it| InSubScene::new(it).in_section(section)),
            )
        }
        Home::Nowhere | Home::Level => (None, None),
    };
    let mut new = world.spawn(Thing);
    parent.map(|parent| new.insert(ChildOf(parent)));
    membership.map(|membership| new.insert(membership));
    match kind {
        Kind::Living => &mut new,
        Kind::Persistent => new.insert(Persistent),
        Kind::Ghost => new.insert(Ghost),
        Kind::Leaving(leaves) => new.insert(leaves),
        Kind::Lingering(None) => new.insert(Linger::until_released()),
        Kind::Lingering(Some(frames)) => new.insert(Linger::secs(
            f32::from(frames) * Harness::FRAME.as_secs_f32(),
        )),
    };
    if matches!(home, Home::Level) {
        new.insert(InLevel);
    }
}

fn change(world: &mut World, thing: Entity, change: Change) {
    let mut entity = world.entity_mut(thing);
    match change {
        Change::Kill => _ = entity.destroy(),
        Change::Despawn => despawn(world, thing),
        Change::Clone if !entity.contains::<Remains>() => _ = entity.clone_and_spawn(),
        Change::ConfirmRemoval if entity.contains::<Ghost>() => {
            entity.insert(Confirmed).confirm_removal();
        }
        Change::ReleaseRemains => _ = entity.release_remains(),
        Change::Roam(x) => _ = entity.insert((Roaming, streaming::at(x))),
        Change::Clone | Change::ConfirmRemoval => {}
    }
}

fn despawn(world: &mut World, entity: Entity) {
    let before = core::mem::replace(&mut world.resource_mut::<DespawnsDirectly>().0, true);
    world.despawn(entity);
    world.resource_mut::<DespawnsDirectly>().0 = before;
}

/// Never makes a cycle, which no save can hold.
fn link(world: &mut World, member: Entity, owner: Entity, as_child: bool) {
    let mut above = vec![owner];
    while let Some(entity) = above.pop() {
        if entity == member {
            return;
        }
        above.extend(world.get(entity).map(ChildOf::parent));
        above.extend(world.get::<LinkedTo>(entity).map(|link| link.0));
    }
    match as_child {
        true => world.entity_mut(member).insert(ChildOf(owner)),
        false => world.entity_mut(member).insert(LinkedTo(owner)),
    };
}

fn ask(world: &mut World, subscene: Entity, request: Request) {
    let mut entity = world.entity_mut(subscene);
    match request {
        Request::Switch(on) => entity.get_mut::<LoadSubScene>().unwrap().set_enabled(on),
        Request::Section(section, on) => {
            let mut sections = entity.get_mut::<SubSceneSections>().unwrap();
            match on {
                true => sections.request(section),
                false => sections.release(section),
            }
        }
        Request::Reload => {
            world.reload_subscene(subscene);
            world.resource_mut::<Requests>().note_call(subscene);
        }
        Request::Forget => world.forget_subscene(subscene),
        Request::Destroy => _ = entity.destroy(),
        Request::Despawn => despawn(world, subscene),
        // These are the harness's to do.
        Request::Hold(_) | Request::Fail => {}
    }
    if matches!(request, Request::Switch(false) | Request::Section(_, false)) {
        world.resource_mut::<Overruled>().0 = true;
    }
    if matches!(request, Request::Switch(true) | Request::Section(_, true)) {
        world.resource_mut::<Requests>().note_wish(subscene);
    }
}

fn restore(world: &mut World, place: Option<Place>, save: SceneSource) -> Option<()> {
    let target = match place {
        Some(place) => Some(find(world, place)?),
        None => None,
    };
    world.resource_mut::<Requests>().note_restore(target);
    world.resource_mut::<Overruled>().0 |= target.is_some();
    match target {
        Some(subscene) => world.restore_subscene(subscene, save),
        None => {
            world.resource_mut::<Lives>().wipes += 1;
            world.restore_game(save);
        }
    }
    Some(())
}
