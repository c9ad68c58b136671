//! What a callback can take and return.

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::probe::*;

#[derive(Component, Debug)]
struct Score(u32);

#[derive(Resource, Default)]
struct Total(u32);

#[test]
fn a_callback_takes_components_and_system_parameters_by_value() {
    #[derive(Component)]
    struct Everything;

    #[behavior]
    impl Everything {
        #[expect(clippy::too_many_arguments, reason = "that is what is tested")]
        fn update(
            &mut self,
            entity: Entity,
            score: Option<&mut Score>,
            name: Option<&Name>,
            mut total: ResMut<Total>,
            pause: Option<Res<PauseGame>>,
            others: Query<&Score, Without<Self>>,
            mut calls: Local<u32>,
            mut commands: Commands,
            mut buffer: InstantiateCommands,
        ) {
            assert!(pause.is_some() && name.is_none());
            *calls += 1;
            total.0 += *calls + others.single().unwrap().0;
            if let Some(score) = score {
                score.0 += 1;
            }
            commands.entity(entity).insert(Name::new("done"));
            buffer.destroy(entity);
        }
    }

    let mut game = game(|app| app.init_resource::<Total>().add_behavior::<Everything>());
    game.spawn(Score(100));
    let scored = game.spawn((Everything, Score(0)));
    let bare = game.spawn(Everything);
    game.step();
    assert_eq!(game.world().resource::<Total>().0, 203);
    assert_eq!(game.entity(scored).get::<Score>().unwrap().0, 1);
    assert!(game.entity(bare).contains::<Name>());
    assert!(game.step().world().get_entity(bare).is_err());
}

#[test]
fn only_what_a_callback_can_write_is_marked_as_changed() {
    #[derive(Component)]
    struct Reader;

    #[behavior]
    impl Reader {
        fn update(&self, _: Mut<Score>, _: &mut Name) {}
    }

    let mut game = game(|app| app.add_behavior::<Reader>());
    let entity = game.spawn((Reader, Score(0), Name::default()));
    let before = game.step().world().read_change_tick();
    let entity = game.step().world().entity(entity);
    let ticks = [
        entity.get_change_ticks::<Reader>(),
        entity.get_change_ticks::<Score>(),
        entity.get_change_ticks::<Name>(),
    ];
    assert_eq!(
        ticks.map(|t| t.unwrap().changed.get() >= before.get()),
        [false, false, true]
    );
}

#[test]
fn a_generic_type_can_be_a_behavior() {
    #[derive(Component)]
    struct Adds<const N: u32, T: Send + Sync + 'static>(T);

    #[behavior]
    impl<const N: u32, T: Component> Adds<N, T> {
        fn start(&self, _: &T, mut total: ResMut<Total>) {
            total.0 += N;
        }
    }

    let mut game = game(|app| {
        app.init_resource::<Total>()
            .add_behavior::<Adds<7, Score>>()
    });
    game.spawn((Adds::<7, _>(Score(0)), Score(0)));
    assert_eq!(game.step().world().resource::<Total>().0, 7);
}

#[test]
fn bindings_can_be_printed_and_iterated_by_reference() {
    #[derive(Component)]
    struct Judge(String);

    #[behavior]
    impl Judge {
        fn start(&mut self, mut scores: AtLeastOne<Descendant<&mut Score>>) {
            for score in &mut scores {
                score.0 += 1;
            }
            for score in &scores {
                self.0 += &format!("{score:?}");
            }
        }
    }

    let mut game = game(|app| app.add_behavior::<Judge>());
    let judge = game.spawn(Judge(String::new()));
    let child = game.spawn((Score(1), ChildOf(judge)));
    let printed = &game.step().world().get::<Judge>(judge).unwrap().0;
    assert_eq!(*printed, format!("Descendant({child:?}, Score(2))"));
}

#[derive(Component)]
struct Faulty(&'static str);

impl Faulty {
    fn run(&self, entity: Entity, step: &'static str, log: &mut Log) -> Result {
        log.note(entity, "Faulty", step);
        assert!(self.0 != "panic" || step != "enabled", "on purpose");
        if self.0 == step {
            Err(format!("faulty {step}"))?;
        }
        Ok(())
    }
}

#[behavior]
impl Faulty {
    fn attached(&self, entity: Entity, mut log: ResMut<Log>) -> Result {
        self.run(entity, "attached", &mut log)
    }

    fn enabled(&self, entity: Entity, mut log: ResMut<Log>) -> Result {
        self.run(entity, "enabled", &mut log)
    }

    fn update(&self, entity: Entity, mut log: ResMut<Log>) -> Result {
        self.run(entity, "update", &mut log)
    }

    fn stop(&self, entity: Entity, mut log: ResMut<Log>) -> Result {
        self.run(entity, "stop", &mut log)
    }
}

#[test]
fn an_error_goes_to_the_handler_and_the_others_go_on() {
    let mut game = game(|app| app.add_behavior::<Faulty>());
    game.collect_errors();
    let faults = ["attached", "panic", "enabled", "update", "stop", "none"];
    let entities = faults.map(|fault| game.spawn(Faulty(fault)));
    game.step();
    let refusal = HoldReason::Refused("faulty attached".into());
    assert_eq!(game.hold::<Faulty>(entities[0]), Some(refusal));
    game.world_mut().shut_down();
    let calls = game.calls();
    let count = |step| calls.iter().filter(|call| call.step == step).count();
    assert_eq!(
        ["attached", "enabled", "update", "stop"].map(count),
        [6, 5, 5, 5]
    );
    for step in ["attached", "enabled", "update", "stop"] {
        assert_eq!(errors_with(&format!("faulty {step}")), 1);
    }
    assert_eq!(errors_with("`Faulty::enabled` panicked"), 1);
}

#[test]
fn a_handler_that_panics_leaves_the_states_whole() {
    let mut game = game(|app| app.add_behavior::<Faulty>());
    let entities = ["panic", "none"].map(|fault| game.spawn(Faulty(fault)));
    let rounds = std::panic::AssertUnwindSafe(|| game.world_mut().run_rounds());
    assert!(std::panic::catch_unwind(rounds).is_err());
    game.calls();
    assert_eq!(game.step().steps(), ["update"; 2]);
    game.entity(entities[1]).destroy();
    assert_eq!(game.step().steps(), ["stop", "update"]);
}

#[test]
fn a_missing_resource_is_an_error_only_when_an_element_needs_it() {
    #[derive(Component)]
    struct Needy;

    #[behavior]
    impl Needy {
        fn update(&self, _: Res<Total>) {}

        fn late_update(&self, _: ResMut<Total>) {}

        fn pre_render(&self, _: Single<&Score>) {
            panic!("Bevy skips a `Single` that matches nothing");
        }
    }

    let mut game = game(|app| app.add_behavior::<Needy>());
    game.step().collect_errors();
    game.spawn(Needy);
    game.step();
    assert_eq!(errors_with("Resource does not exist"), 2);
    assert_eq!(errors_with("pre_render"), 0);
}
