//! Flags are found however they were written, though untouched tables are skipped.

use crate::support::*;

/// Runs `test` on an initialized entity, behind so many others that no audit reaches it soon.
fn behind_a_crowd(test: impl Fn(&mut Game, Entity)) {
    on_both_paths(|game| {
        game.world_mut()
            .spawn_batch(vec![Lifecycle::default(); 40_000]);
        game.spawn((Value(0), Tag));
        let entity = game.spawn(Value(1));
        game.step().step().born();
        test(game, entity);
    });
}

#[test]
fn a_flag_whose_row_then_moves_to_an_untouched_table_is_found() {
    behind_a_crowd(|game, entity| {
        game.get_mut::<InitializeEntity>(entity).enable();
        game.mark(entity).entity(entity).insert(Tag);
        assert_eq!(
            (game.step().born(), game.died()),
            (vec![entity], vec![entity])
        );
    });
}

#[test]
fn a_flag_written_right_after_a_round_is_found() {
    behind_a_crowd(|game, entity| {
        game.world_mut().run_rounds();
        game.mark(entity).world_mut().run_rounds();
        assert_eq!(game.died(), [entity]);
    });
}

#[test]
fn a_flag_that_an_initialize_system_enables_elsewhere_is_found() {
    behind_a_crowd(|game, entity| {
        let again =
            move |mut flags: Query<&mut InitializeEntity>| flags.get_mut(entity).unwrap().enable();
        game.add_systems(InitializeSystemGroup, again.run_if(run_once));
        let new = game.spawn(());
        assert_eq!(game.step().born(), [new, entity]);
    });
}

#[test]
fn a_flag_written_through_reflection_is_found() {
    behind_a_crowd(|game, entity| {
        let mut marked = DestroyEntity::default();
        marked.enable();
        let id = core::any::TypeId::of::<DestroyEntity>();
        game.world_mut()
            .get_reflect_mut(entity, id)
            .unwrap()
            .apply(&marked);
        assert_eq!(game.step().died(), [entity]);
    });
}

#[test]
#[expect(unsafe_code, reason = "an untyped pointer is the case under test")]
fn a_flag_written_through_an_untyped_pointer_is_late_but_not_lost() {
    behind_a_crowd(|game, entity| {
        let id = game.world().component_id::<DestroyEntity>().unwrap();
        let mut flag = game.world_mut().get_mut_by_id(entity, id).unwrap();
        // SAFETY: `id` is that of `DestroyEntity`.
        unsafe { flag.as_mut().deref_mut::<DestroyEntity>() }.enable();
        game.step_frames(11);
        assert_eq!(game.died(), [entity]);
    });
}

#[test]
fn a_flag_that_bypassed_change_detection_is_late_but_not_lost() {
    behind_a_crowd(|game, entity| {
        game.get_mut::<InitializeEntity>(entity)
            .bypass_change_detection()
            .enable();
        game.step_frames(11);
        assert_eq!(game.born(), [entity]);
    });
}

#[test]
fn every_row_of_a_table_is_read() {
    on_both_paths(|game| {
        let all: Vec<_> = (0..200).map(|_| game.spawn(())).collect();
        let edges = [0, 63, 64, 127, 191, 192, 199].map(|row| all[row]);
        edges.iter().for_each(|&entity| _ = game.mark(entity));
        assert_eq!((game.step().born(), game.died()), (all, edges.to_vec()));
    });
}

#[test]
fn the_audit_reaches_the_end_of_a_large_table() {
    on_both_paths(|game| {
        let all = game
            .world_mut()
            .spawn_batch(vec![Lifecycle::default(); 10_000]);
        let last = all.last().unwrap();
        game.step().step();
        (game
            .get_mut::<DestroyEntity>(last)
            .bypass_change_detection())
        .enable();
        game.step_frames(4);
        assert_eq!(game.died(), [last]);
    });
}
