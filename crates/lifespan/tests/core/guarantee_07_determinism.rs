use bevy_lifespan::{ThreadWitness, assert_same_on_threads};

use crate::support::*;

fn split(all: Query<(Entity, &Value)>, buffer: InstantiateCommands, witness: Res<ThreadWitness>) {
    all.par_iter().for_each(|(entity, &Value(value))| {
        witness.note();
        buffer.parallel(entity, |buffer| {
            if value % 3 == 0 {
                let owner = buffer.spawn((Lifecycle::default(), Value(value + 1), Fuse(0.03)));
                let child = buffer.spawn((Lifecycle::default(), Tag));
                buffer.relate::<ChildOf>(child, owner);
                buffer.destroy(entity);
            }
        });
    });
}

fn trickle<const N: u32>(mut buffer: InstantiateCommands) {
    buffer.spawn((Lifecycle::default(), Value(N)));
}

fn scatter(dying: Destroying<(Entity, &Value)>, buffer: DestroyCommands) {
    dying.par_iter().for_each(|(entity, &Value(value))| {
        buffer.parallel(entity, |buffer| {
            buffer.spawn((Lifecycle::default(), Value(value / 2)))
        });
    });
}

#[test]
fn ids_order_and_state_are_the_same_on_1_2_and_8_threads() {
    for hides_sparsely in [false, true] {
        assert_same_on_threads([1, 2, 8], |witness| {
            let mut game = Game::new(hides_sparsely);
            game.insert_resource(witness)
                .add_systems(Update, (trickle::<1>, split, trickle::<2>, trickle::<3>))
                .add_systems(DestroySystemGroup, scatter);
            (0..100).for_each(|n| _ = game.spawn(Value(n)));
            game.step_frames(8);
            let state =
                game.run(|all: Query<(Entity, &Value)>| format!("{:?}", Vec::from_iter(&all)));
            assert!(game.stats().deaths > 100);
            (game.birth_passes.take(), game.death_passes.take(), state)
        });
    }
}

#[test]
fn a_result_that_depends_on_the_threads_is_shown_where_it_differs() {
    let message = panic_message(|| {
        assert_same_on_threads([1, 2], |_| {
            [7, bevy_tasks::ComputeTaskPool::get().thread_num()]
        });
    });
    assert_says(
        &message,
        &[
            "from line 3",
            "on 2 thread(s)",
            ">      3 |     1,",
            ">      3 |     2,",
        ],
    );
}

#[test]
fn a_run_that_fails_shows_its_output() {
    let message = panic_message(|| assert_same_on_threads([1, 2], |_| panic!("out of fuel")));
    assert_says(&message, &["no result on 1 thread(s)", "out of fuel"]);
}

#[test]
fn a_scenario_that_only_one_thread_worked_on_fails() {
    let message = panic_message(|| assert_same_on_threads([1, 2], |witness| witness.note()));
    assert_says(
        &message,
        &["no result on 2", "only one of 2 threads did any work"],
    );
}
