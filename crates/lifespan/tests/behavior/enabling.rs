//! Flags, and how they follow the hierarchy.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

probe!(Lamp; update);

fn lamps() -> Harness {
    game(|app| app.add_behavior::<Lamp>())
}

#[test]
fn one_created_disabled_is_loaded_and_attached_and_waits() {
    let mut game = lamps();
    let entity = game.spawn((Lamp, BehaviorEnabled::<Lamp>::DISABLED));
    assert_eq!(game.step_frames(2).steps(), ["loaded", "attached"]);
    assert_eq!(game.hold::<Lamp>(entity), Some(HoldReason::Disabled));
    game.switch::<BehaviorEnabled<Lamp>>(entity, true);
    assert_eq!(game.step().steps(), ["enabled", "start", "update"]);
}

#[test]
fn destroying_a_disabled_element_runs_its_teardown_and_not_enabled() {
    let mut game = lamps();
    let never_on = game.spawn((Lamp, EntityEnabled::DISABLED));
    game.step().calls();
    assert_eq!(
        game.hold::<Lamp>(never_on),
        Some(HoldReason::DisabledEntity)
    );
    game.entity(never_on).destroy();
    assert_eq!(game.step().steps(), ["detached", "destroyed"]);

    let once_on = game.spawn(Lamp);
    game.step().switch::<EntityEnabled>(once_on, false);
    game.step().calls();
    game.entity(once_on).destroy();
    assert_eq!(game.step().steps(), ["stop", "detached", "destroyed"]);
}

#[test]
fn off_and_on_in_one_frame_gives_one_update_and_start_comes_once() {
    let mut game = lamps();
    let entity = game.spawn(Lamp);
    game.step().calls();
    game.switch::<BehaviorEnabled<Lamp>>(entity, false);
    game.switch::<BehaviorEnabled<Lamp>>(entity, true);
    assert_eq!(game.step().steps(), ["update"]);

    game.switch::<BehaviorEnabled<Lamp>>(entity, false);
    game.world_mut().run_rounds();
    game.switch::<BehaviorEnabled<Lamp>>(entity, true);
    assert_eq!(game.step().steps(), ["disabled", "enabled", "update"]);
}

#[test]
fn switching_from_inside_attached_counts_at_once() {
    #[derive(Component)]
    struct Flicker(bool);

    #[behavior]
    impl Flicker {
        fn attached(&self, flag: &mut BehaviorEnabled<Lamp>) {
            flag.disable();
            flag.set_enabled(self.0);
        }
    }

    for (ends_on, steps) in [(true, 5), (false, 2)] {
        let mut game = lamps();
        game.add_behavior::<Flicker>();
        game.spawn((Lamp, Flicker(ends_on)));
        assert_eq!(
            game.step().steps(),
            [&UP[..], &["update"]].concat()[..steps]
        );
    }
}

#[test]
fn callbacks_that_undo_each_other_do_not_hang_the_frame() {
    #[derive(Component)]
    struct Contrary(i32);

    #[behavior]
    impl Contrary {
        fn enabled(&mut self, flag: &mut BehaviorEnabled<Self>) {
            self.0 += 1;
            flag.disable();
        }

        fn disabled(&mut self, flag: &mut BehaviorEnabled<Self>) {
            self.0 -= 1;
            flag.enable();
        }
    }

    let mut game = game(|app| app.add_behavior::<Contrary>());
    let entity = game.spawn(Contrary(0));
    game.step();
    assert!(matches!(game.entity(entity).get(), Some(Contrary(0 | 1))));
}

#[test]
fn a_child_keeps_its_own_flag() {
    let mut game = lamps();
    let parent = game.spawn(EntityEnabled::default());
    let between = game.spawn(ChildOf(parent));
    let [on, off] = [(); 2].map(|()| game.spawn((Lamp, ChildOf(between))));
    game.step().switch::<BehaviorEnabled<Lamp>>(off, false);
    game.step().calls();

    game.switch::<EntityEnabled>(parent, false);
    assert_eq!(game.step().steps(), ["disabled"]);
    assert_eq!(
        game.hold::<Lamp>(on),
        Some(HoldReason::DisabledAncestor(parent))
    );
    assert!(game.status::<Lamp>(on).is_enabled());

    game.switch::<EntityEnabled>(parent, true);
    assert_eq!(game.step().steps(), ["enabled", "update"]);
    assert!(game.status::<Lamp>(on).is_activated());
    assert_eq!(game.hold::<Lamp>(off), Some(HoldReason::Disabled));
}

#[test]
fn every_way_under_and_out_from_a_disabled_ancestor_is_noticed() {
    #[derive(Component)]
    struct Pooled;

    type Change = fn(&mut Harness, Entity);
    let changes: [(Change, Change); 5] = [
        (
            |g, e| _ = g.entity(e).insert(Disabled),
            |g, e| _ = g.entity(e).remove::<Disabled>(),
        ),
        (
            |g, e| _ = g.entity(e).insert(Pooled),
            |g, e| _ = g.entity(e).remove::<Pooled>(),
        ),
        (
            |g, e| _ = g.entity(e).insert(EntityEnabled::DISABLED),
            |g, e| _ = g.entity(e).remove::<EntityEnabled>(),
        ),
        (
            |g, e| _ = g.world_mut().spawn(EntityEnabled::DISABLED).add_child(e),
            |g, e| _ = g.entity(e).remove::<ChildOf>(),
        ),
        (
            // The row moves to another table after its flag is written.
            |g, e| {
                _ = g
                    .entity(e)
                    .insert(EntityEnabled::DISABLED)
                    .insert(Name::new("moved"))
            },
            |g, e| {
                g.switch::<EntityEnabled>(e, true);
                g.entity(e).remove::<Name>();
            },
        ),
    ];
    for (off, on) in changes {
        let mut game = game(|app| {
            app.world_mut().register_disabling_component::<Pooled>();
            app.add_behavior::<Lamp>()
        });
        let parent = game.spawn(children![Lamp]);
        game.step().calls();
        off(&mut game, parent);
        assert_eq!(game.step().steps(), ["disabled"]);
        on(&mut game, parent);
        assert_eq!(game.step().steps(), ["enabled", "update"]);
    }
}

#[test]
fn a_deep_chain_and_a_cycle_of_parents_end() {
    let mut game = lamps();
    let root = game.spawn(Lamp);
    let leaf = (0..5_000).fold(root, |parent, _| game.spawn((Lamp, ChildOf(parent))));
    game.step().switch::<EntityEnabled>(root, false);
    game.step();
    assert_eq!(
        game.hold::<Lamp>(leaf),
        Some(HoldReason::DisabledAncestor(root))
    );
    game.entity(root).insert(ChildOf(leaf));
    game.switch::<EntityEnabled>(root, true);
    assert_eq!(game.step().hold::<Lamp>(leaf), None);
}

#[test]
fn a_type_can_start_before_it_is_enabled() {
    probe!(Early(start_before_enabled));
    let mut game = game(|app| app.add_behavior::<Early>());
    let entity = game.spawn((Early, EntityEnabled::DISABLED));
    assert_eq!(game.step().steps(), ["loaded", "attached"]);
    game.switch::<EntityEnabled>(entity, true);
    assert_eq!(game.step().steps(), ["start", "enabled"]);
}
