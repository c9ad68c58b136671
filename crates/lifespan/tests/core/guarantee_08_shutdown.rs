use crate::support::*;

#[derive(Resource)]
struct SaveFile(Vec<u32>);

fn exit(mut exits: MessageWriter<AppExit>) {
    exits.write(AppExit::Success);
}

fn participants(game: &mut Game) -> usize {
    let all = game.world().archetypes().iter();
    let flag = game.world().component_id::<DestroyEntity>().unwrap();
    all.filter(|a| a.contains(flag))
        .map(|a| a.len() as usize)
        .sum()
}

#[test]
fn app_exit_sends_everything_through_the_group_in_that_frame_paused_or_not() {
    for mode in [None, Some(PauseMode::Gameplay), Some(PauseMode::Full)] {
        on_both_paths(|game| {
            let root = game.spawn(Value(1));
            let hidden = game.spawn(Value(2));
            game.spawn((Value(3), ChildOf(root), OutlivesOwner));
            let plain = game.spawn_plain(Value(4));
            game.step().hide(hidden);
            mode.into_iter()
                .for_each(|mode| game.pause().hold("menu", mode));
            game.insert_resource(SaveFile(Vec::new()))
                .add_systems(Last, exit)
                .add_systems(
                    DestroySystemGroup,
                    |dying: Destroying<&Value>, mut file: ResMut<SaveFile>| {
                        assert_eq!(dying.killed().count(), 0);
                        file.0.extend(dying.iter().map(|value| value.0));
                    },
                );
            assert_same(
                game.step().world().resource::<SaveFile>().0.clone(),
                [1, 2, 3],
            );
            assert_eq!((participants(game), game.exists(plain)), (0, true));
        });
    }
}

#[test]
fn a_running_app_shuts_down_before_it_returns() {
    let words = List::default();
    let mut app = App::new();
    app.add_plugins((bevy_time::TimePlugin, LifecyclePlugins))
        .add_systems(Startup, |mut buffer: InstantiateCommands| {
            _ = buffer.spawn(Lifecycle::default())
        })
        .add_systems(Update, exit)
        .add_systems(DestroySystemGroup, words.say("died"));
    assert_eq!((app.run(), words.take()), (AppExit::Success, vec!["died"]));
}

#[test]
fn it_ends_even_if_systems_keep_spawning() {
    fn hydra(mut commands: Commands, mut next: InstantiateCommands, mut now: DestroyCommands) {
        commands.spawn(Lifecycle::default());
        next.spawn(Lifecycle::default());
        now.spawn(Lifecycle::default());
    }
    for max_rounds in [1, 2, 16] {
        on_both_paths(|game| {
            game.settings().max_rounds = max_rounds;
            game.add_systems(DestroySystemGroup, hydra)
                .add_systems(InitializeSystemGroup, hydra);
            game.spawn(());
            game.world_mut().shut_down();
            let born = game.born();
            assert!(!born.is_empty());
            assert_same(game.died(), born);
            assert_eq!(
                participants(game.step()),
                0,
                "nothing is left in a buffer either"
            );
        });
    }
}

#[test]
fn what_waits_in_a_buffer_is_born_and_dies() {
    on_both_paths(|game| {
        game.run(|mut buffer: InstantiateCommands| _ = buffer.spawn(Lifecycle::default()));
        game.world_mut().shut_down();
        assert_eq!((game.stats().births, game.stats().deaths), (1, 1));
    });
}

#[test]
fn the_world_can_be_used_again_and_one_exit_shuts_down_once() {
    on_both_paths(|game| {
        let first = game.spawn(());
        game.add_systems(Update, exit.run_if(run_once))
            .add_systems(DestroySystemGroup, exit);
        assert_eq!(game.step().died(), [first]);
        let second = game.spawn(());
        assert_eq!(
            (game.step().step().died(), game.born()),
            (vec![], vec![first, second])
        );
    });
}

#[test]
fn one_that_is_born_in_the_last_round_still_dies_through_the_group() {
    on_both_paths(|game| {
        game.settings().max_rounds = 1;
        game.add_observer(|_: On<Add<Tag>>, mut buffer: InstantiateCommands| {
            buffer.spawn(Lifecycle::default());
        });
        game.run(|mut buffer: InstantiateCommands| _ = buffer.spawn(Tag));
        game.world_mut().shut_down();
        let born = game.born();
        assert_eq!((born.len(), game.died()), (1, born));
    });
}

#[test]
fn an_entity_that_was_marked_before_shutdown_keeps_its_reason() {
    on_both_paths(|game| {
        let entity = game.spawn(());
        game.step().mark(entity).world_mut().shut_down();
        assert_eq!(game.deaths(), [(entity, DestroyReason::Request, entity)]);
    });
}

#[test]
fn what_a_buffer_still_holds_in_an_empty_world_is_born_and_dies() {
    on_both_paths(|game| {
        game.run(|mut buffer: EndInitializeCommands| _ = buffer.spawn(Lifecycle::default()));
        game.world_mut().shut_down();
        assert_eq!((game.born().len(), game.died().len()), (1, 1));
    });
}
