use crate::support::*;

fn on_a_client(test: impl Fn(&mut Game)) {
    on_both_paths(|game| {
        game.insert_resource(WorldRole::Client);
        test(game);
    });
}

#[test]
fn a_local_request_stays_pending_and_can_be_cancelled() {
    on_a_client(|game| {
        let (asked, timed) = (game.spawn(Ghost), game.spawn((Ghost, Fuse(0.0))));
        let child = game.spawn(ChildOf(asked));
        assert_eq!(game.mark(asked).step().step().step().died(), []);
        let reason = |game: &Game, entity| game.get::<DestroyEntity>(entity).unwrap().reason();
        let pending = [
            Some(DestroyReason::Request),
            Some(DestroyReason::Timer),
            None,
        ];
        assert_eq!(
            [asked, timed, child].map(|entity| reason(game, entity)),
            pending
        );
        assert_eq!(reason(game.cancel(asked).step(), asked), None);
        assert_eq!(game.stats().round_limit_hits, 0);
    });
}

#[test]
fn the_servers_removal_starts_the_pass_and_cannot_be_cancelled() {
    on_a_client(|game| {
        let ghost = game.spawn(Ghost);
        let (local, part) = (
            game.spawn(ChildOf(ghost)),
            game.spawn((Ghost, ChildOf(ghost))),
        );
        game.step()
            .run(move |mut commands: Commands| _ = commands.entity(ghost).confirm_removal());
        assert_eq!(game.cancel(ghost).step().died(), [ghost, local, part]);
    });
}

#[test]
fn shutdown_ends_ghosts() {
    on_a_client(|game| {
        let (idle, pending) = (game.spawn(Ghost), game.spawn(Ghost));
        game.mark(pending).step().world_mut().shut_down();
        assert_same(
            game.deaths(),
            [idle, pending].map(|e| (e, DestroyReason::Shutdown, e)),
        );
    });
}

#[test]
fn a_ghost_is_unlinked_from_a_local_owner_that_dies() {
    on_a_client(|game| {
        let owner = game.spawn(());
        let ghost = game.spawn((Ghost, ChildOf(owner)));
        assert_eq!(game.mark(owner).step().step().died(), [owner]);
        assert!(!game.entity(ghost).contains::<ChildOf>());
    });
}

#[test]
fn a_pending_request_takes_effect_when_the_entity_stops_being_a_ghost() {
    on_a_client(|game| {
        game.world_mut()
            .spawn_batch(vec![Lifecycle::default(); 30_000]);
        let ghost = game.spawn((Ghost, Tag));
        game.mark(ghost)
            .step()
            .step()
            .entity(ghost)
            .remove::<Ghost>();
        assert_eq!(game.step().died(), [ghost]);
    });
}

#[test]
fn elsewhere_a_ghost_dies_like_any_entity() {
    for role in [WorldRole::Game, WorldRole::Server, WorldRole::Service] {
        on_both_paths(|game| {
            game.insert_resource(role);
            let (ghost, owner) = (game.spawn(Ghost), game.spawn(()));
            let member = game.spawn((Ghost, ChildOf(owner)));
            assert_same(
                game.mark(ghost).mark(owner).step().died(),
                [ghost, owner, member],
            );
        });
    }
}

#[test]
fn a_confirmed_kill_keeps_the_reason_of_the_pending_request() {
    on_both_paths(|game| {
        game.insert_resource(WorldRole::Client);
        let ghost = game.spawn((Ghost, Fuse(0.0)));
        game.step().step().entity(ghost).confirm_removal();
        assert_eq!(game.step().deaths(), [(ghost, DestroyReason::Timer, ghost)]);
    });
}
