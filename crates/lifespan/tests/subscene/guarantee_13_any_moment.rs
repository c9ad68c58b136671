//! A save at any moment of a random game gives the game that went on.

use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_lifespan::{Harness, SaveData, SaveFormat, SaveRequest, prelude::*};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::support::*;

const CELLS: [&str; 2] = ["east", "west"];

#[derive(Clone, Copy, Debug)]
enum Action {
    Step,
    Switch(&'static str, bool),
    /// Of a cell, or else of the active level.
    Section(Option<&'static str>, u32, bool),
    Reload(Option<&'static str>),
    Swap(&'static str),
    Spawn(Kind, Index),
    Hurt(Index),
    Kill(Index),
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Free,
    InLevel,
    Child,
    PersistentChild,
    Aiming,
}

fn action() -> impl Strategy<Value = Action> {
    use Kind::*;
    let place = || prop::option::of(select(&CELLS));
    let (pick, flag) = (any::<Index>, any::<bool>);
    let kind = select(&[Free, InLevel, Child, PersistentChild, Aiming]);
    prop_oneof![
        6 => Just(Action::Step),
        3 => (select(&CELLS), prop::bool::weighted(0.7)).prop_map(|(at, on)| Action::Switch(at, on)),
        2 => (place(), 1..3_u32, flag()).prop_map(|(at, n, on)| Action::Section(at, n, on)),
        2 => place().prop_map(Action::Reload),
        3 => select(&["forest", "desert", "moon", "nowhere"]).prop_map(Action::Swap),
        3 => (kind, pick()).prop_map(|(kind, other)| Action::Spawn(kind, other)),
        1 => pick().prop_map(Action::Hurt),
        1 => pick().prop_map(Action::Kill),
    ]
}

fn area(name: &'static str) -> SceneSource {
    SceneSource::code(move |scene| {
        let part = move |part| (member(format!("{name} {part}")), Health { now: 9, most: 9 });
        let base = scene.spawn((part("base"), children![part("flag")]));
        (scene.section(1)).spawn_with(move |ids| (part("wing"), LinkedTo(ids.get(base))));
        let cellar = SubScene::new(SceneSource::named(format!("{name} cellar")));
        (scene.section(2)).spawn((Name::new(format!("{name} cellar")), cellar.load_at_start()));
        Ok(())
    })
}

fn new_game() -> Harness {
    let mut game = game();
    let moon = "(resources: {\"game::Gravity\": (1.6)}, entities: {
        10: (components: {\"Name\": \"crater\", \"InitializeEntity\": ()}),
    })";
    game.add_scene_source("moon", SceneSource::text(moon));
    for name in CELLS.into_iter().chain(["forest", "desert"]) {
        let rat = SceneSource::code(move |scene| {
            scene.spawn(member(format!("{name} rat")));
            Ok(())
        });
        game.add_scene_source(name, area(name))
            .add_scene_source(format!("{name} cellar"), rat);
    }
    let mut settings = game.world_mut().resource_mut::<SubSceneSettings>();
    settings.entities_per_frame = 2;
    game
}

fn act(game: &mut Harness, action: Action, serial: usize) -> Option<()> {
    let subscene = |game: &mut Harness, cell: Option<&str>| match cell {
        Some(cell) => game.find(cell),
        None => game.world().resource::<Levels>().active(),
    };
    let pick = |game: &mut Harness, index: Index| {
        let mut all = game.world_mut().query_filtered::<Entity, With<Health>>();
        let all: Vec<_> = all.iter(game.world()).collect();
        (!all.is_empty()).then(|| *index.get(&all))
    };
    match action {
        Action::Step => _ = game.step(),
        Action::Switch(cell, on) => {
            let cell = game.named(cell);
            game.switch(cell, on);
        }
        Action::Section(cell, section, on) => {
            let subscene = subscene(game, cell)?;
            let mut sections = game.world_mut().get_mut::<SubSceneSections>(subscene)?;
            match on {
                true => sections.request(section),
                false => sections.release(section),
            }
        }
        Action::Reload(cell) => {
            let subscene = subscene(game, cell)?;
            game.world_mut().reload_subscene(subscene);
        }
        Action::Swap(name) => game.world_mut().swap_level(SceneSource::named(name)),
        Action::Spawn(kind, other) => {
            let other = pick(game, other);
            let own = (member(serial.to_string()), Health { now: 5, most: 5 });
            let mut new = game.world_mut().spawn(own);
            match kind {
                Kind::Free => &mut new,
                Kind::InLevel => new.insert(InLevel),
                Kind::Child => new.insert(ChildOf(other?)),
                Kind::PersistentChild => new.insert((Persistent, ChildOf(other?))),
                Kind::Aiming => new.insert(Target(other?)),
            };
        }
        Action::Hurt(index) => {
            let victim = pick(game, index)?;
            game.world_mut().get_mut::<Health>(victim)?.now /= 2;
        }
        Action::Kill(index) => {
            let victim = pick(game, index)?;
            game.world_mut().entity_mut(victim).destroy();
        }
    }
    Some(())
}

#[derive(Resource)]
struct Saves(SaveFormat, Vec<SaveData>);

fn save(mut world: DeferredWorld) {
    let request = SaveRequest::game().with_format(world.resource::<Saves>().0);
    let save = world.save_with(request).unwrap();
    world.resource_mut::<Saves>().1.push(save);
}

/// The game once all that was under way has ended.
fn outcome(game: &mut Harness) -> (Vec<String>, Option<String>, bool) {
    game.step_frames(12);
    let mut picture = game.picture();
    // The root's children are found again, not saved, so their order is open.
    picture.retain(|line| !line.starts_with("scene root"));
    let (world, levels) = (game.world(), game.world().resource::<Levels>());
    assert_eq!(levels.incoming(), None);
    let level = levels.active().and_then(|it| world.get::<SubScene>(it));
    let level = level.map(|level| level.source().to_string());
    (picture, level, world.contains_resource::<Gravity>())
}

fn check(actions: &[Action], format: SaveFormat, moments: &[Index]) -> Result<(), TestCaseError> {
    let mut game = new_game();
    for cell in CELLS {
        game.subscene(cell, SceneSource::named(cell));
    }
    for (serial, &action) in actions.iter().enumerate() {
        act(&mut game, action, serial);
    }
    // From here on the game only finishes what it was asked for, and saves wherever it can.
    game.insert_resource(Saves(format, Vec::new()))
        .add_observer(|_: On<Add<Name>>, world: DeferredWorld| save(world))
        .add_observer(|_: On<Despawn<Name>>, world: DeferredWorld| save(world))
        .add_observer(|_: On<Insert<ChildOf>>, world: DeferredWorld| save(world))
        .add_observer(|_: On<SubSceneChanged>, world: DeferredWorld| save(world))
        .add_observer(|_: On<SubSceneReady>, world: DeferredWorld| save(world))
        .add_observer(|_: On<SubSceneFailed>, world: DeferredWorld| save(world))
        .add_systems(InitializeSystemGroup, |world: &mut World| {
            save(world.into())
        })
        .add_systems(DestroySystemGroup, |world: &mut World| save(world.into()));
    save(game.world_mut().into());
    let expected = outcome(&mut game);

    let saves = &game.world().resource::<Saves>().1;
    let mut restored = new_game();
    for at in moments.iter().map(|it| it.index(saves.len())).chain([0]) {
        restored.world_mut().restore_game(saves[at].clone());
        let found = outcome(&mut restored);
        let text = String::from_utf8_lossy(saves[at].bytes());
        prop_assert_eq!(&found, &expected, "save {}: {}", at, text);
    }
    Ok(())
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("SAVE_CASES").map_or(24, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    })]

    #[test]
    fn the_restored_game_goes_on_as_the_saved_one_did(
        actions in prop::collection::vec(action(), 0..40),
        format in select(vec![SaveFormat::Text, SaveFormat::Compact]),
        moments in prop::collection::vec(any::<Index>(), 4),
    ) {
        check(&actions, format, &moments)?;
    }
}
