//! Loads, unloads, swaps, failures, pauses and shutdown at random moments.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan::{Harness, prelude::*};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Action {
    Switch(usize, bool),
    Section(usize, bool),
    Reload(usize),
    Hold(usize, bool),
    Fail(usize),
    Replace(usize),
    Swap { fails: bool },
    Pause(Option<PauseMode>),
    ShutDown,
    Step,
}

fn action() -> impl Strategy<Value = Action> {
    let cell = || 0..3usize;
    let modes = vec![None, Some(PauseMode::Gameplay), Some(PauseMode::Full)];
    prop_oneof![
        6 => (cell(), prop::bool::weighted(0.7)).prop_map(|(cell, on)| Action::Switch(cell, on)),
        2 => (cell(), any::<bool>()).prop_map(|(cell, on)| Action::Section(cell, on)),
        2 => cell().prop_map(Action::Reload),
        2 => (cell(), any::<bool>()).prop_map(|(cell, on)| Action::Hold(cell, on)),
        1 => cell().prop_map(Action::Fail),
        1 => cell().prop_map(Action::Replace),
        2 => prop::bool::weighted(0.3).prop_map(|fails| Action::Swap { fails }),
        2 => prop::sample::select(modes).prop_map(Action::Pause),
        1 => Just(Action::ShutDown),
        12 => Just(Action::Step),
    ]
}

/// Births and deaths by entity.
#[derive(Resource, Default)]
struct Lives(EntityHashMap<(u32, u32)>);

fn content() -> SceneSource {
    SceneSource::code(|scene| {
        let base = scene.spawn((
            member("base"),
            children![(Name::new("rock"), children![member("moss")])],
        ));
        scene
            .section(1)
            .spawn_with(move |ids| (member("wing"), LinkedTo(ids.get(base))));
        scene
            .section(2)
            .spawn(SubScene::new(of(&["rat"])).load_at_start());
        Ok(())
    })
}

fn new_cell(game: &mut Harness, index: usize) -> Entity {
    let scene = SubScene::new(content());
    game.subscene("cell", if index == 0 { scene.required() } else { scene })
}

fn act(game: &mut Harness, cells: &mut [Entity; 3], action: Action) {
    let world = game.world_mut();
    match action {
        Action::Switch(cell, on) => game.switch(cells[cell], on),
        Action::Section(cell, true) => world
            .get_mut::<SubSceneSections>(cells[cell])
            .unwrap()
            .request(1),
        Action::Section(cell, false) => world
            .get_mut::<SubSceneSections>(cells[cell])
            .unwrap()
            .release(1),
        Action::Reload(cell) => world.reload_subscene(cells[cell]),
        Action::Hold(cell, true) => _ = game.hold_load(cells[cell]),
        Action::Hold(cell, false) => _ = game.release_load(cells[cell]),
        Action::Fail(cell) => _ = game.fail_load(cells[cell], "no disk"),
        Action::Replace(cell) => {
            world.despawn(cells[cell]);
            cells[cell] = new_cell(game, cell);
        }
        Action::Swap { fails: true } => world.swap_level(SceneSource::named("nowhere")),
        Action::Swap { fails: false } => world.swap_level(content()),
        Action::Pause(Some(mode)) => world.resource_mut::<PauseGame>().hold("menu", mode),
        Action::Pause(None) => _ = world.resource_mut::<PauseGame>().release("menu"),
        Action::ShutDown => world.shut_down(),
        Action::Step => _ = game.step(),
    }
}

fn check(actions: &[Action], blocking: bool) {
    let mut game = background_game();
    let mut settings = SubSceneSettings::default().with_entities_per_frame(2);
    settings.blocking = blocking;
    game.insert_resource(settings)
        .init_resource::<Lives>()
        .add_systems(
            InitializeSystemGroup,
            |new: Initializing<Entity>, mut lives: ResMut<Lives>| {
                new.iter()
                    .for_each(|entity| lives.0.entry(entity).or_default().0 += 1);
            },
        )
        .add_systems(
            DestroySystemGroup,
            |dying: Destroying<Entity>, mut lives: ResMut<Lives>| {
                dying
                    .iter()
                    .for_each(|entity| lives.0.entry(entity).or_default().1 += 1);
            },
        );
    let mut cells = [0, 1, 2].map(|index| new_cell(&mut game, index));
    let (before, checkpoint) = (game.step().population(), game.checkpoint());
    for &action in actions {
        act(&mut game, &mut cells, action);
    }

    // Left alone, each cell ends up as its flags ask, with one of each member.
    act(&mut game, &mut cells, Action::Pause(None));
    for cell in cells {
        game.release_load(cell);
    }
    for cell in cells.into_iter().filter(|_| blocking) {
        let world = game.step_frames(16).world_mut();
        let members = world
            .query::<&InSubScene>()
            .iter(world)
            .filter(|m| m.subscene == cell)
            .count();
        let is_on = world.get::<LoadSubScene>(cell).unwrap().is_enabled();
        let has_wing = world.get::<SubSceneSections>(cell).unwrap().is_loaded(1);
        assert_eq!(members, if is_on { 4 + usize::from(has_wing) } else { 0 });
        assert_eq!(game.state(cell) == SubSceneState::Loaded, is_on);
    }

    game.world_mut().shut_down();
    assert!(
        game.world()
            .resource::<Lives>()
            .0
            .values()
            .all(|&life| life == (1, 1))
    );
    assert_eq!((game.population(), game.pause()), (before, None));
    if !actions
        .iter()
        .any(|action| matches!(action, Action::Replace(_)))
    {
        game.assert_no_leaks(&checkpoint);
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_member_is_born_once_and_dies_once_and_nothing_is_left(
        actions in prop::collection::vec(action(), 0..80),
        blocking in prop::bool::weighted(0.7),
    ) {
        check(&actions, blocking);
    }
}
