use crate::support::*;

#[track_caller]
fn assert_served(game: &Game, served: &[Entity], gone: Entity) {
    assert_same(game.born(), served.to_vec());
    assert_same(game.died(), served.to_vec());
    assert!(!game.exists(gone));
}

#[test]
fn spawned_and_marked_in_one_frame_is_initialized_then_destroyed() {
    on_both_paths(|game| {
        let words = List::default();
        game.add_systems(InitializeSystemGroup, words.say("born"))
            .add_systems(DestroySystemGroup, words.say("died"));
        let entity = game.spawn(());
        assert_served(game.mark(entity).step(), &[entity], entity);
        assert_eq!(words.take(), ["born", "died"]);
    });
}

#[test]
fn that_holds_for_an_entity_that_appears_between_the_groups() {
    on_both_paths(|game| {
        for max_rounds in [16, 1] {
            game.settings().max_rounds = max_rounds;
            game.run(|mut buffer: EndInitializeCommands| {
                let entity = buffer.spawn(Lifecycle::default());
                buffer.destroy(entity);
            });
            let born = game.step().step().born();
            assert_eq!((born.len(), game.died()), (1, born));
        }
    });
}

#[test]
fn one_system_spawns_and_another_destroys_in_either_order() {
    fn spawn(mut commands: Commands) {
        commands.spawn((Lifecycle::default(), Value(0)));
    }
    fn destroy(all: Query<Entity, With<Value>>, mut buffer: InstantiateCommands) {
        all.iter().for_each(|entity| buffer.destroy(entity));
    }
    for spawns_first in [true, false] {
        on_both_paths(|game| {
            let spawn = spawn.run_if(run_once);
            if spawns_first {
                game.add_systems(Update, (spawn, destroy).chain());
            } else {
                game.add_systems(Update, (destroy, spawn).chain());
            }
            let born = game.step().step().step().born();
            assert_eq!((born.len(), game.died(), game.values()), (1, born, vec![]));
        });
    }
}

#[test]
fn a_hidden_newborn_is_removed_unseen() {
    on_both_paths(|game| {
        let entity = game.spawn(());
        assert_served(game.hide(entity).mark(entity).step(), &[], entity);
    });
}

#[test]
fn a_newborn_in_a_full_pause_is_removed_unseen() {
    on_both_paths(|game| {
        let owner = game.spawn(());
        game.step().pause().hold("menu", PauseMode::Full);
        let (alone, child) = (game.spawn(()), game.spawn(ChildOf(owner)));
        assert_served(game.mark(alone).mark(owner).step(), &[owner], alone);
        assert!(!game.exists(child));
    });
}

#[test]
fn an_entity_that_waits_for_a_second_birth_is_still_owed_its_death() {
    on_both_paths(|game| {
        let entity = game.spawn(());
        game.step().get_mut::<InitializeEntity>(entity).enable();
        assert_served(game.hide(entity).mark(entity).step(), &[entity], entity);
    });
}

#[test]
fn an_initialize_system_can_cancel_the_mark() {
    on_both_paths(|game| {
        game.add_systems(
            InitializeSystemGroup,
            |mut new: Initializing<&mut DestroyEntity>| {
                new.iter_mut().for_each(|mut flag| flag.disable());
            },
        );
        let entity = game.spawn(());
        assert_eq!(game.mark(entity).step().died(), []);
        assert!(game.exists(entity));
    });
}
