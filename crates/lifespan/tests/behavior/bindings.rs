//! What bindings find, what waits for them, and what happens when they go.

use bevy_ecs::prelude::*;
use bevy_lifespan::{BindingKind, Harness, prelude::*};

use crate::probe::*;

#[derive(Component)]
struct Value(u32);

#[derive(Component)]
struct Tag;

probe!(OnSelf, binds[&Value]);
probe!(OnAncestor, binds [Ancestor<&Value>]);
probe!(OnDescendant, binds [Descendant<&Value>]);
probe!(OnScene, binds [InScene<&Value>]);
probe!(OnTag, binds [Tagged<Tag, &Value>]);
probe!(OnMany, binds [AtLeastOne<Descendant<&Value>>]);

/// Checks one kind of binding. `place` gives the entity on which a `Value` would be found.
fn waits_and_is_detached<T: Behavior + Default>(
    kind: BindingKind,
    place: fn(&mut Harness, Entity) -> Entity,
) {
    let mut game = game(|app| app.add_behavior::<T>());
    let entity = game.spawn(T::default());
    let target = place(&mut game, entity);
    assert_eq!(game.step_frames(2).steps(), ["loaded"]);
    let Some(HoldReason::MissingBinding(missing)) = game.hold::<T>(entity) else {
        panic!("{kind:?} is not reported as missing");
    };
    assert_eq!(
        (missing.kind, missing.component),
        (kind, "behavior::bindings::Value")
    );

    for _ in 0..2 {
        game.entity(target).insert(Value(1));
        assert_eq!(game.step().steps(), UP[1..], "{kind:?}");
        game.entity(target).remove::<Value>();
        assert_eq!(game.step().steps(), DOWN[..3], "{kind:?}");
        assert_eq!(
            game.hold::<T>(entity),
            Some(HoldReason::MissingBinding(missing))
        );
    }
}

#[test]
fn a_required_binding_holds_its_element_back_until_it_appears() {
    let grandchild: fn(&mut Harness, Entity) -> Entity = |game, entity| {
        let child = game.spawn(ChildOf(entity));
        game.spawn(ChildOf(child))
    };
    waits_and_is_detached::<OnSelf>(BindingKind::Own, |_, entity| entity);
    waits_and_is_detached::<OnAncestor>(BindingKind::Ancestor, |game, entity| {
        let parent = game.world_mut().spawn_empty().add_child(entity).id();
        game.world_mut().spawn_empty().add_child(parent).id()
    });
    waits_and_is_detached::<OnDescendant>(BindingKind::Descendant, grandchild);
    waits_and_is_detached::<OnMany>(BindingKind::Descendant, grandchild);
    waits_and_is_detached::<OnScene>(BindingKind::InScene, |game, _| game.spawn(()));
    waits_and_is_detached::<OnTag>(BindingKind::Tagged, |game, _| {
        game.spawn(Value(0));
        game.spawn(Tag)
    });
}

#[derive(Component, Default)]
struct Survey(Vec<Vec<u32>>);

#[behavior]
impl Survey {
    fn update(
        &mut self,
        own: &mut Value,
        above: Option<Ancestor<&Value>>,
        all_above: Vec<Ancestor<&Value>>,
        below: Option<Descendant<&Value>>,
        all_below: Vec<Descendant<&Value>>,
        tagged: Vec<Tagged<Tag, &Value>>,
    ) {
        self.0 = vec![
            vec![own.0],
            above.iter().map(|value| value.0).collect(),
            all_above.iter().map(|value| value.0).collect(),
            below.iter().map(|value| value.0).collect(),
            all_below.iter().map(|value| value.0).collect(),
            tagged.iter().map(|value| value.0).collect(),
        ];
    }
}

#[test]
fn optional_and_many_bindings_follow_the_world_nearest_first_and_never_find_their_own_entity() {
    let mut game = game(|app| app.add_behavior::<Survey>());
    let entity = game.spawn((Survey::default(), Value(0), Tag));
    let seen =
        |game: &mut Harness| format!("{:?}", game.step().world().get::<Survey>(entity).unwrap().0);
    assert_eq!(seen(&mut game), "[[0], [], [], [], [], []]");

    let top = game.spawn((Value(2), Tag));
    let parent = game
        .world_mut()
        .spawn((Value(1), ChildOf(top)))
        .add_child(entity)
        .id();
    let child = game.spawn((Value(3), ChildOf(entity), children![Value(5)]));
    let leaf = game.spawn((Value(4), ChildOf(entity)));
    assert_eq!(seen(&mut game), "[[0], [1], [1, 2], [3], [3, 4, 5], [2]]");

    game.entity(child).despawn();
    game.entity(parent).remove::<Value>();
    assert_eq!(seen(&mut game), "[[0], [2], [2], [4], [4], [2]]");

    game.entity(top).insert(ChildOf(leaf));
    assert_eq!(seen(&mut game), "[[0], [2], [2, 4], [4], [4, 2], [2]]");
}

#[test]
fn bindings_write_and_elements_of_one_type_can_bind_to_each_other() {
    #[derive(Component)]
    struct Segment;

    #[behavior]
    impl Segment {
        fn start(&self, own: &mut Value, ahead: Option<Ancestor<&Value>>) {
            own.0 += ahead.map_or(0, |ahead| ahead.0);
        }

        fn stop(&self, behind: Vec<Descendant<&mut Value>>) {
            for mut value in behind {
                value.0 *= 10;
            }
        }
    }

    let mut game = game(|app| app.add_behavior::<Segment>());
    let head = game.spawn((Segment, Value(1)));
    let body = game.spawn((Segment, Value(1), ChildOf(head)));
    let tail = game.spawn((Segment, Value(1), ChildOf(body)));
    game.step().entity(head).detach_behavior::<Segment>();
    let world = game.step().world();
    assert_eq!(
        [head, body, tail].map(|e| world.get::<Value>(e).unwrap().0),
        [1, 20, 30]
    );
}

#[test]
fn another_target_means_another_attachment_but_a_second_match_does_not() {
    let mut game = game(|app| app.add_behavior::<OnAncestor>().add_behavior::<OnTag>());
    let [lower_index, first] = [game.spawn(Value(0)), game.spawn((Value(1), Tag))];
    let entity = game.spawn((OnAncestor, OnTag, ChildOf(first)));
    game.step().calls();
    game.entity(lower_index).insert(Tag).add_child(entity);
    let again = [&DOWN[..3], &UP[1..]].concat();
    assert_eq!(game.step().story(), batch(&["OnAncestor"], &again));
    game.entity(first).destroy();
    assert_eq!(game.step().story(), batch(&["OnTag"], &again));
}

probe!(Engine(order = 1));
probe!(Gearbox(order = 2), binds [InScene<&Engine>]);
probe!(Wheel(order = 3), binds [InScene<&Gearbox>, InScene<&Engine>]);

fn drive_train() -> Harness {
    game(|app| {
        app.add_behavior::<Engine>()
            .add_behavior::<Gearbox>()
            .add_behavior::<Wheel>()
    })
}

#[test]
fn losing_a_binding_detaches_the_dependants_first_farthest_first() {
    let ends: [(fn(EntityWorldMut), usize); 3] = [
        (|mut engine| _ = engine.destroy(), 4),
        (|mut engine| _ = engine.remove_behavior::<Engine>(), 4),
        (|mut engine| _ = engine.detach_behavior::<Engine>(), 3),
    ];
    for (end, steps) in ends {
        let mut game = drive_train();
        let [engine, ..] = [game.spawn(Engine), game.spawn(Gearbox), game.spawn(Wheel)];
        game.step().calls();
        end(game.entity(engine));
        let expected = [("Wheel", 3), ("Gearbox", 3), ("Engine", steps)]
            .map(|(name, steps)| batch(&[name], &DOWN[..steps]));
        assert_eq!(game.step_frames(2).story(), expected.join(" "));
    }
}

#[test]
fn a_dependant_can_read_what_it_loses_unless_that_was_despawned_directly() {
    #[derive(Component)]
    struct Mourner(Vec<Option<u32>>);

    #[behavior]
    impl Mourner {
        fn update(&self, _: Tagged<Tag, &Value>) {}

        fn detached(&mut self, lost: Option<Tagged<Tag, &Value>>) {
            self.0.push(lost.map(|value| value.0));
        }
    }

    let mut game = game(|app| app.add_behavior::<Mourner>());
    let entity = game.spawn(Mourner(Vec::new()));
    let target = game.spawn((Tag, Value(7)));
    game.step().entity(target).destroy();
    let target = game.step().spawn((Tag, Value(8)));
    game.step().entity(target).despawn();
    game.step();
    assert_eq!(
        game.entity(entity).get::<Mourner>().unwrap().0,
        [Some(7), None]
    );
}

#[test]
fn what_is_bound_is_enabled_before_its_dependant_starts() {
    let mut game = drive_train();
    let engine = game.spawn((Engine, EntityEnabled::DISABLED));
    let gearbox = game.spawn(Gearbox);
    let both = batch(&["Engine", "Gearbox"], &UP[..2]);
    assert_eq!(game.step().story(), both + " Gearbox.enabled");
    let Some(HoldReason::WaitingFor {
        entity, behavior, ..
    }) = game.hold::<Gearbox>(gearbox)
    else {
        panic!("the gearbox should wait");
    };
    assert_eq!((entity, behavior), (engine, "behavior::bindings::Engine"));
    game.switch::<EntityEnabled>(engine, true);
    assert_eq!(
        game.step().story(),
        "Engine.enabled Engine.start Gearbox.start"
    );
}

#[test]
fn a_behavior_that_is_held_back_holds_its_dependants_back() {
    probe!(Driver, binds [InScene<&Gearbox>]);
    let mut game = drive_train();
    game.add_behavior::<Driver>();
    game.spawn(Gearbox);
    let driver = game.spawn(Driver);
    assert_eq!(game.step_frames(2).steps(), ["loaded"; 2]);
    assert!(
        game.hold::<Driver>(driver)
            .unwrap()
            .to_string()
            .contains("Gearbox")
    );
    game.spawn(Engine);
    assert_eq!(game.step().world().held_behaviors(), []);
}

#[test]
fn a_binding_waits_until_its_target_is_initialized() {
    probe!(Menu(ignore_pause), binds [InScene<&Value>]);
    let mut game = game(|app| app.add_behavior::<Menu>());
    (game.world_mut().resource_mut::<PauseGame>()).hold("test", PauseMode::Full);
    game.spawn(Menu);
    game.spawn((Value(0), Lifecycle::default()));
    assert_eq!(game.step().steps(), ["loaded"]);
    game.world_mut().resource_mut::<PauseGame>().release("test");
    assert_eq!(game.step().steps(), UP[1..]);
}

fn cycle_is_served<A: Behavior + Default, B: Behavior + Default>() {
    let mut game = game(|app| app.add_behavior::<A>().add_behavior::<B>());
    let a = game.spawn(A::default());
    game.step();
    let b = game.spawn(B::default());
    assert_eq!(game.step().world().held_behaviors(), []);
    assert_eq!(game.steps().len(), 8);
    game.entity(b).destroy();
    assert_eq!(game.step().steps().len(), 7);
    assert!(matches!(
        game.hold::<A>(a),
        Some(HoldReason::MissingBinding(_))
    ));
}

#[test]
fn a_cycle_of_bindings_is_served() {
    probe!(Hen, binds [InScene<&Egg>]);
    probe!(Egg, binds [InScene<&Hen>]);
    cycle_is_served::<Hen, Egg>();

    probe!(EarlyHen(start_before_enabled), binds [InScene<&EarlyEgg>]);
    probe!(EarlyEgg(start_before_enabled), binds [InScene<&EarlyHen>]);
    cycle_is_served::<EarlyHen, EarlyEgg>();

    probe!(Farm(service), binds [Tagged<Farmer>]);
    probe!(Farmer, binds [Service<&Farm>]);
    cycle_is_served::<Farm, Farmer>();
    cycle_is_served::<Farmer, Farm>();
}

#[test]
fn loading_waits_for_the_components_that_it_takes() {
    #[derive(Component)]
    struct Doubles;

    #[behavior]
    impl Doubles {
        fn loaded(&self, value: &mut Value) {
            value.0 *= 2;
        }
    }

    let mut game = game(|app| app.add_behavior::<Doubles>());
    let entity = game.spawn(Doubles);
    assert!(matches!(
        game.step().hold::<Doubles>(entity),
        Some(HoldReason::MissingBinding(_))
    ));
    game.entity(entity).insert(Value(2));
    assert_eq!(game.step().entity(entity).get::<Value>().unwrap().0, 4);
}

#[test]
fn a_long_chain_that_waits_for_its_root_comes_up_in_one_frame() {
    probe!(Chained, binds [Ancestor<&Chained>]);
    let mut game = game(|app| app.add_behavior::<Chained>());
    // The last two are each other's parent, so that every link has an ancestor.
    let links: Vec<_> = (0..1000).map(|_| game.spawn(Chained)).collect();
    for pair in links.windows(2) {
        game.entity(pair[0]).insert(ChildOf(pair[1]));
    }
    let root = links[999];
    game.entity(root).insert(ChildOf(links[998]));
    assert_eq!(game.step().world().held_behaviors(), []);
    game.entity(root).detach_behavior::<Chained>();
    assert_eq!(game.step().world().held_behaviors().len(), 1000);
    game.entity(root).attach_behavior::<Chained>();
    assert_eq!(game.step().world().held_behaviors(), []);
}

#[test]
fn a_cycle_attaches_when_one_member_gets_what_else_it_needs() {
    probe!(Key, binds [InScene<&Lock>, &Value]);
    probe!(Lock, binds [InScene<&Key>]);
    let mut game = game(|app| app.add_behavior::<Key>().add_behavior::<Lock>());
    let [key, _] = [game.spawn(Key), game.spawn(Lock)];
    assert_eq!(game.step_frames(2).world().held_behaviors().len(), 2);
    game.entity(key).insert(Value(0));
    assert_eq!(game.step().world().held_behaviors(), []);
}

#[test]
fn a_target_whose_flag_is_switched_off_by_hand_counts_as_initialized() {
    let mut game = game(|app| app.add_behavior::<OnTag>());
    let entity = game.spawn(OnTag);
    let hidden = bevy_ecs::entity_disabling::Disabled;
    let target = game.spawn((Tag, Value(0), Lifecycle::default(), hidden));
    assert!(game.step_frames(2).hold::<OnTag>(entity).is_some());
    game.switch::<InitializeEntity>(target, false);
    assert_eq!(game.step().hold::<OnTag>(entity), None);
}
