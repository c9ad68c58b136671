use std::sync::Arc;

use crate::support::*;

#[derive(Component, Clone)]
struct MainGun(Entity);

#[derive(Component, Clone)]
struct Mesh(Arc<u32>);

/// A hull with a child, and a linked gun that has a muzzle and names it.
fn ship() -> Prefab {
    let mut gun = Prefab::new(Value(3));
    let muzzle = gun.add_child(Prefab::new(Value(4)));
    gun.insert_with(PrefabPart::ROOT, move |parts| MainGun(parts.get(muzzle)));
    let mut ship = Prefab::new((Value(1), Tag)).with_child(Prefab::new(Value(2)));
    let gun = ship.add_linked(gun);
    ship.insert_with(PrefabPart::ROOT, move |parts| MainGun(parts.get(gun)));
    ship
}

#[track_caller]
fn assert_is_ship(game: &Game, root: Entity) {
    let gun = game.get::<MainGun>(root).unwrap().0;
    let muzzle = game.get::<MainGun>(gun).unwrap().0;
    assert_eq!(game.get::<LinkedEntityGroup>(root).unwrap()[..], [gun]);
    assert_eq!(game.get::<Children>(gun).unwrap()[..], [muzzle]);
    let child = game.get::<Children>(root).unwrap()[0];
    assert_eq!(
        [child, gun, muzzle].map(|part| game.get::<Value>(part).unwrap().0),
        [2, 3, 4]
    );
}

#[test]
fn a_template_is_never_seen_and_an_instance_is_initialized_and_dies_whole() {
    on_both_paths(|game| {
        let ship = ship();
        assert_eq!((game.step().born(), game.values()), (vec![], vec![]));
        let root = game
            .world_mut()
            .instantiate(&ship, (Value(9), Stunned(true)));
        assert_is_ship(game, root);
        assert_same(game.values(), [9, 2, 3, 4]);
        let born = game.step().born();
        assert_eq!(born.len(), 4);
        assert_same(game.mark(root).step().died(), born);
    });
}

#[test]
fn each_instance_of_a_batch_has_its_overrides_and_its_own_references() {
    on_both_paths(|game| {
        game.run(|mut buffer: InstantiateCommands| {
            buffer.instantiate_batch(&ship(), (10..13).map(Value));
            buffer.instantiate_batch(&ship(), [(); 2]);
            buffer.instantiate_batch(&ship(), [(); 0]);
        });
        let roots = game
            .step()
            .run(|all: Query<Entity, With<Tag>>| Vec::from_iter(&all));
        roots.iter().for_each(|&root| assert_is_ship(game, root));
        let values = roots.iter().map(|&root| game.get::<Value>(root).unwrap().0);
        assert_same(values.collect(), [10, 11, 12, 1, 1]);
        assert_eq!(game.born().len(), 20);
    });
}

#[test]
fn a_list_among_the_overrides_or_references_keeps_the_parts() {
    on_both_paths(|game| {
        let mut prefab = Prefab::new(Value(1)).with_child(Prefab::new(Value(2)));
        let overridden = game.world_mut().instantiate(&prefab, children![Value(3)]);
        prefab.insert_with(PrefabPart::ROOT, |_| children![Value(3)]);
        let referenced = game.world_mut().instantiate_batch(&prefab, [(); 2]);
        for root in referenced.into_iter().chain([overridden]) {
            let children = game.get::<Children>(root).unwrap().iter();
            let values = children.map(|child| game.get::<Value>(child).unwrap().0);
            assert_eq!(Vec::from_iter(values), [3, 2]);
        }
    });
}

#[test]
fn an_instance_comes_out_enabled_whatever_the_template_says() {
    on_both_paths(|game| {
        let prefab =
            Prefab::new(InitializeEntity::DISABLED).with_linked(Prefab::new(Lifecycle::default()));
        game.world_mut().instantiate_batch(&prefab, [(); 2]);
        assert_eq!(game.step().born().len(), 4);
    });
}

#[test]
fn changing_a_clone_leaves_the_original() {
    on_both_paths(|game| {
        let original = Prefab::new(Value(1));
        let _variant = original.clone().with_child(Prefab::new(Value(2)));
        game.world_mut().instantiate(&original, ());
        assert_eq!(game.values(), [1]);
    });
}

#[test]
fn a_part_of_another_prefab_is_refused() {
    let part = ship().add_child(Prefab::new(Tag));
    let message = panic_message(|| _ = Prefab::new(Tag).insert_with(part, |_| Value(0)));
    assert_says(&message, &["from another prefab", "add_child"]);
}

#[test]
fn destroying_keeps_shared_resources_and_disposing_releases_them_after_the_group() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let in_group = list.clone();
        game.add_disposer(move |mesh: Mesh, _: &mut World| list.push(*mesh.0))
            .add_systems(DestroySystemGroup, move |dying: Destroying<&Mesh>| {
                in_group.extend(dying.iter().map(|_| 0))
            });
        let prefab = Prefab::new(Mesh(Arc::new(1)));
        let [destroyed, disposed] = [(); 2].map(|()| game.world_mut().instantiate(&prefab, ()));
        game.spawn_plain((Mesh(Arc::new(2)), ChildOf(disposed)));
        game.mark(destroyed).step();
        assert_eq!(seen.take(), [0]);
        game.run(move |mut buffer: InstantiateCommands| buffer.dispose(disposed));
        game.step().step();
        assert_eq!(seen.take(), [0, 1, 2]);
    });
}

#[test]
fn a_cancelled_disposal_is_forgotten() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        game.add_disposer(move |value: Value, _: &mut World| list.push(value));
        let entity = game.spawn(Value(0));
        game.entity(entity).dispose();
        game.cancel(entity).step().mark(entity).step();
        assert_eq!((game.died(), seen.take()), (vec![entity], vec![]));
    });
}

#[test]
fn a_member_that_is_marked_too_is_disposed_of_with_its_owner() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        game.add_disposer(move |value: Value, _: &mut World| list.push(value.0));
        let leaf = game.spawn(Value(3));
        let middle = game.spawn(Value(2));
        let owner = game.spawn(Value(1));
        game.entity(leaf).insert(ChildOf(middle));
        game.entity(middle).insert(ChildOf(owner));
        game.entity(owner).dispose();
        game.mark(middle).step();
        assert_same(seen.take(), [1, 2, 3]);
    });
}

#[test]
fn a_destroy_system_can_turn_a_death_into_a_disposal() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let dispose = |dying: Destroying<Entity>, mut buffer: DestroyCommands| {
            dying.iter().for_each(|entity| buffer.dispose(entity));
        };
        game.add_disposer(move |value: Value, _: &mut World| list.push(value.0))
            .add_systems(DestroySystemGroup, dispose);
        let entity = game.spawn(Value(1));
        game.mark(entity).step();
        assert_eq!(seen.take(), [1]);
    });
}

#[test]
fn a_cancelled_disposal_releases_nothing_when_another_entity_dies() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        game.add_disposer(move |value: Value, _: &mut World| list.push(value));
        let [spared, other] = [0, 1].map(|value| game.spawn(Value(value)));
        game.entity(spared).dispose();
        game.cancel(spared).mark(other).step();
        assert_eq!((game.values(), seen.take()), (vec![0], vec![]));
    });
}

#[test]
fn observers_see_an_instance_once_with_its_overrides_and_references() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        let inserts = list.clone();
        game.add_observer(
            move |added: On<Add<Tag>>, all: Query<(&Value, Has<MainGun>)>| {
                let (value, has_gun) = all.get(added.entity).unwrap();
                list.push(("add", value.0, has_gun));
            },
        )
        .add_observer(
            move |new: On<Insert<Value>>, roots: Query<&Value, With<Tag>>| {
                inserts.extend(roots.get(new.entity).map(|it| ("insert", it.0, true)));
            },
        );
        let root = game.world_mut().instantiate(&ship(), Value(50));
        assert_eq!(seen.take(), [("add", 50, true), ("insert", 50, true)]);
        assert_is_ship(game, root);

        let roots = (game.world_mut()).instantiate_batch(&ship(), [Value(7), Value(8)]);
        let once = |value| [("add", value, true), ("insert", value, true)];
        assert_eq!(seen.take(), [once(7), once(8)].concat());
        roots.iter().for_each(|&root| assert_is_ship(game, root));
        assert_eq!(game.step().born().len(), 12);
    });
}

#[test]
fn a_hook_sees_the_overrides_and_they_win_over_references() {
    #[derive(Component, Clone)]
    #[component(on_add = measure)]
    struct Measured(Option<u32>);
    fn measure(mut world: bevy_ecs::world::DeferredWorld, on: bevy_ecs::lifecycle::HookContext) {
        let value = world.get::<Value>(on.entity).map(|value| value.0);
        world.get_mut::<Measured>(on.entity).unwrap().0 = value;
    }

    on_both_paths(|game| {
        let mut prefab = Prefab::new((Measured(None), Value(1)));
        prefab.insert_with(PrefabPart::ROOT, |_| Value(2));
        let plain = game.world_mut().instantiate(&prefab, ());
        let large = (game.world_mut()).instantiate(&prefab, (Value(50), children![Tag]));
        let measured = [plain, large].map(|root| game.get::<Measured>(root).unwrap().0);
        assert_eq!(measured, [Some(2), Some(50)]);
        assert_eq!(game.get::<Children>(large).unwrap().len(), 1);
    });
}
