//! "A body did not go."

use bevy_lifespan::LifeStage;

use super::*;
use crate::support::*;

#[test]
fn remains_that_nobody_releases_are_found_after_a_while() {
    let mut game = Harness::new(DestroyTimer::<Fuse>::default());
    let body = spawn(&mut game, "body", (Linger::until_released(), Fuse(0.0)));
    let timed = spawn(&mut game, "timed", (Linger::secs(60.0), Fuse(0.0)));
    let arm = spawn(&mut game, "arm", ChildOf(body));
    let loose = spawn(&mut game, "loose", ChildOf(timed));
    game.step_frames(3).assert_no_findings();
    let stage = game.world().explain(body).stage;
    assert_eq!(stage, LifeStage::Remains(DestroyReason::Timer));

    game.world_mut().entity_mut(loose).remove::<ChildOf>();
    for _ in 0..24 {
        game.step_by(Harness::FRAME * 16);
    }
    assert_cause(&mut game, body, Cause::RemainsNotReleased);
    assert_cause(&mut game, loose, Cause::RemainsNotReleased);
    assert_no_cause(&game, arm, Cause::RemainsNotReleased);
    assert_no_cause(&game, timed, Cause::RemainsNotReleased);

    // Remains have had their clean-up, so a direct despawn is as good as a release.
    game.world_mut().entity_mut(body).release_remains();
    game.world_mut().despawn(loose);
    game.step().assert_no_findings().assert_once_each();
}
