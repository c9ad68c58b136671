//! A batch of instances is written in another way than a single one, and must give the same.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed},
};

use bevy_ecs::{entity::MapEntities, lifecycle::HookContext, world::DeferredWorld};
use bevy_reflect::{GetTypeRegistration, Reflect};

use super::*;

const MANY: u32 = 20;

fn overrides() -> impl Iterator<Item = Health> {
    (0..MANY).map(|now| Health { now, most: 9 })
}

/// For each entity its name, its components, and the names of its owners and members in order.
fn shapes(game: &mut Harness) -> Vec<String> {
    let world = game.world();
    let name = |entity| world.get::<Name>(entity).map_or("?", Name::as_str);
    let describe = |it: EntityRef| {
        let mut types = Vec::from_iter(
            it.archetype()
                .iter_components()
                .map(|id| world.components().get_info(id).unwrap().type_id()),
        );
        types.sort();
        let (children, linked) = (it.get::<Children>(), it.get::<LinkedEntityGroup>());
        for child in children.into_iter().flatten() {
            assert_eq!(world.get(*child), Some(&ChildOf(it.id())));
        }
        for member in linked.into_iter().flat_map(RelationshipTarget::iter) {
            assert_eq!(world.get(member), Some(&LinkedTo(it.id())));
        }
        Some(format!(
            "{} {types:?} {:?} {:?} {:?} {:?} {:?}",
            it.get::<Name>()?,
            it.get::<Health>(),
            it.get::<ChildOf>().map(|parent| name(parent.0)),
            it.get::<LinkedTo>().map(|owner| name(owner.0)),
            children.map(|all| Vec::from_iter(all.iter().map(name))),
            linked.map(|all| Vec::from_iter(all.iter().map(name))),
        ))
    };
    let mut all: Vec<_> = world.iter_entities().filter_map(describe).collect();
    all.sort();
    all
}

#[test]
fn a_batch_is_as_its_instances_one_by_one_in_each_nesting() {
    let (mut first, folder) = with_prefabs(game());
    let mounted = format!(r#"{}, "LinkedTo": (10)"#, instance("chief"));
    folder.write("wolf", &[r#""Name": "wolf""#, &mounted]);
    let [goblin, chief, wolf] = ["goblin", "chief", "wolf"].map(|it| load(&mut first, it).unwrap());
    let part = |name| Prefab::new(Name::new(name));
    let mut aiming = chief.clone();
    let bow = aiming.add_child(part("bow"));
    aiming.insert_with(PrefabPart::ROOT, move |parts| Target(parts.get(bow)));
    let prefabs = [
        (goblin.clone(), 3),
        (wolf.clone(), 5),
        (aiming, 5),
        (
            part("cage")
                .with_child(goblin.clone())
                .with_linked(wolf)
                .with_child(part("lock")),
            10,
        ),
        (chief.with_child(goblin.clone()).with_linked(goblin), 10),
    ];
    for (prefab, parts) in prefabs {
        let (mut batch, mut single) = (game(), game());
        let before = batch.step().population();
        batch.world_mut().instantiate_batch(&prefab, overrides());
        overrides().for_each(|it| _ = single.world_mut().instantiate(&prefab, it));
        assert_eq!(batch.step().log().len(), parts * MANY as usize);
        assert_eq!(shapes(&mut batch), shapes(single.step()));
        assert_eq!(monsters(&mut batch), monsters(&mut single));

        let destroy_roots =
            |roots: Query<&mut DestroyEntity, (Without<ChildOf>, Without<LinkedTo>)>| {
                roots.into_iter().for_each(|mut flag| flag.enable());
            };
        batch.world_mut().run_system_once(destroy_roots).unwrap();
        assert_eq!(batch.step().population(), before);
    }
}

#[test]
fn the_pool_of_a_batch_reuses_each_instance() {
    let (mut game, _folder) = with_prefabs(game());
    let chief = load(&mut game, "chief").unwrap();
    let spawn = move |buffer: &mut InstantiateCommands| {
        (0..MANY).for_each(|_| buffer.instantiate_pooled(&chief, ()));
    };
    record(&mut game, spawn.clone());
    let kill = |all: Query<&mut DestroyEntity, With<Health>>| {
        all.into_iter().for_each(|mut flag| flag.enable());
    };
    game.world_mut().run_system_once(kill).unwrap();
    record(&mut game, spawn);
    assert_eq!(monsters(&mut game), [A_CHIEF; MANY as usize]);
    assert_eq!(
        game.world().resource::<LifecycleStats>().reuses,
        4 * u64::from(MANY)
    );
}

#[test]
fn the_hook_of_a_required_component_sees_each_override() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[require(Bar)]
    struct Boss;

    #[derive(Component, Default)]
    #[component(on_add = fill)]
    struct Bar(u32);

    fn fill(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        world.get_mut::<Bar>(entity).unwrap().0 = world.get::<Health>(entity).unwrap().now;
    }

    let health = r#""Health": (now: 99, most: 99)"#;
    for is_boss in [true, false] {
        let (mut game, folder) = with_prefabs(game());
        game.register_type::<Boss>();
        if is_boss {
            folder.write("boss", &[&format!(r#""Boss": (), {health}"#)]);
        } else {
            // The list that a stamp adds can require it too.
            game.register_required_components::<LinkedEntityGroup, Bar>();
            folder.write("boss", &[health, r#""LinkedTo": (10)"#]);
        }
        let boss = load(&mut game, "boss").unwrap();
        let world = game.world_mut();
        let roots = world.instantiate_batch(&boss, overrides());
        let bars = roots.iter().map(|&it| world.get::<Bar>(it).unwrap().0);
        assert_eq!(Vec::from_iter(bars), Vec::from_iter(0..MANY));
    }
}

#[test]
fn a_relationship_of_the_game_fills_its_list() {
    #[derive(Component, Reflect)]
    #[relationship(relationship_target = Wields)]
    #[reflect(Component)]
    struct WieldedBy(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = WieldedBy)]
    struct Wields(Vec<Entity>);

    let (mut game, folder) = with_prefabs(game());
    game.register_type::<WieldedBy>();
    // Bevy shows a link as one only once it knows the list.
    game.world_mut().register_component::<Wields>();
    folder.write(
        "knight",
        &[
            r#""Name": "knight""#,
            r#""ChildOf": (10), "WieldedBy": (10)"#,
        ],
    );
    let knight = load(&mut game, "knight").unwrap();
    let world = game.world_mut();
    for root in world.instantiate_batch(&knight, overrides()) {
        let root = world.entity(root);
        assert_eq!(
            root.get::<Wields>().unwrap().0,
            **root.get::<Children>().unwrap()
        );
    }
}

#[test]
fn each_copy_is_dropped_once_and_a_clone_that_panics_leaves_no_half_instance() {
    static ALIVE: AtomicIsize = AtomicIsize::new(0);
    static CLONES_LEFT: AtomicIsize = AtomicIsize::new(isize::MAX);

    #[derive(Component, Reflect)]
    #[reflect(Component, Clone)]
    struct Counted(u32);

    impl Clone for Counted {
        fn clone(&self) -> Self {
            assert!(CLONES_LEFT.fetch_sub(1, Relaxed) > 0, "out of copies");
            ALIVE.fetch_add(1, Relaxed);
            Self(self.0)
        }
    }

    impl Drop for Counted {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, Relaxed);
        }
    }

    for is_observed in [false, true] {
        CLONES_LEFT.store(isize::MAX, Relaxed);
        let (mut game, folder) = with_prefabs(game());
        game.register_type::<Counted>();
        if is_observed {
            game.add_observer(|_: On<Add<Counted>>| {});
        }
        folder.write(
            "pair",
            &[r#""Counted": (1)"#, r#""Counted": (2), "ChildOf": (10)"#],
        );
        let pair = load(&mut game, "pair").unwrap();
        let (population, alive) = (game.step().population(), ALIVE.load(Relaxed));

        CLONES_LEFT.store(7, Relaxed);
        let batch = || {
            game.world_mut()
                .instantiate_batch(&pair, [(); MANY as usize])
        };
        assert!(catch_unwind(AssertUnwindSafe(batch)).is_err());
        assert_eq!(
            (game.population() - population, ALIVE.load(Relaxed) - alive),
            (6, 6)
        );

        let despawn = |roots: Query<Entity, With<Children>>, mut commands: Commands| {
            roots.iter().for_each(|it| commands.entity(it).despawn());
        };
        game.world_mut().run_system_once(despawn).unwrap();
        assert_eq!(ALIVE.load(Relaxed), alive);
    }
}

#[test]
fn a_batch_is_whole_after_a_panic_has_cut_an_earlier_one_short() {
    static FAILS: AtomicBool = AtomicBool::new(true);

    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[require(Fragile)]
    struct Tag(u32);

    #[derive(Component)]
    struct Fragile;

    impl Default for Fragile {
        fn default() -> Self {
            assert!(!FAILS.swap(false, Relaxed), "the first one breaks");
            Self
        }
    }

    let (mut game, folder) = with_prefabs(game());
    game.register_type::<Tag>();
    folder.write("tag", &[r#""Tag": (77)"#]);
    let tag = load(&mut game, "tag").unwrap();
    let mut batch = || {
        game.world_mut()
            .instantiate_batch(&tag, [(); MANY as usize])
    };
    assert!(catch_unwind(AssertUnwindSafe(&mut batch)).is_err());
    let roots = batch();
    let tags = roots
        .iter()
        .map(|&it| game.world().get::<Tag>(it).unwrap().0);
    assert_eq!(Vec::from_iter(tags), [77; MANY as usize]);
}

/// The roots of a batch of a file of two entities.
fn batch_of<T: GetTypeRegistration>(root: &str) -> (Harness, Vec<Entity>) {
    let (mut game, folder) = with_prefabs(game());
    game.register_type::<T>();
    folder.write("pair", &[root, r#""ChildOf": (10)"#]);
    let pair = load(&mut game, "pair").unwrap();
    let roots = (game.world_mut()).instantiate_batch(&pair, [(); MANY as usize]);
    (game, roots)
}

#[test]
fn numbers_are_copied_and_each_entity_among_them_names_its_own_instance() {
    #[derive(Component, Reflect, Debug, PartialEq)]
    #[reflect(Component)]
    struct Rig(
        u32,
        [Entity; 2],
        (f32, Entity, f32),
        f32,
        #[entities] Entity,
    );

    let nobody = Entity::PLACEHOLDER;
    let rig = format!("(7, (11, 10), (0.5, {}, 1.5), 2.5, 11)", nobody.to_bits());
    let (game, roots) = batch_of::<Rig>(&format!(r#""Rig": {rig}"#));
    for root in roots {
        let child = game.world().get::<Children>(root).unwrap()[0];
        let expected = Rig(7, [child, root], (0.5, nobody, 1.5), 2.5, child);
        assert_eq!(game.world().get(root), Some(&expected));
    }
}

#[test]
fn what_a_copy_of_the_bytes_would_share_is_made_for_each_instance() {
    static NEXT: AtomicIsize = AtomicIsize::new(1);

    fn serial() -> i64 {
        NEXT.fetch_add(1, Relaxed) as i64
    }

    #[derive(Component, Reflect)]
    #[reflect(Component, Clone)]
    struct Cloned(i64);

    impl Clone for Cloned {
        fn clone(&self) -> Self {
            Self(serial())
        }
    }

    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Hidden(i64, #[reflect(ignore, default = "serial")] i64);

    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[repr(C)]
    struct Between {
        first: i64,
        #[reflect(ignore, default = "serial")]
        hidden: i64,
        last: i64,
    }

    fn distinct<T: Component + GetTypeRegistration>(root: &str, of: fn(&T) -> i64) -> usize {
        let (game, roots) = batch_of::<T>(root);
        let values = roots.iter().map(|&it| of(game.world().get(it).unwrap()));
        values.collect::<BTreeSet<_>>().len()
    }
    assert_eq!(distinct::<Cloned>(r#""Cloned": (0)"#, |it| it.0), 20);
    assert_eq!(distinct::<Hidden>(r#""Hidden": (0)"#, |it| it.1), 20);
    let between = r#""Between": (first: 0, last: 0)"#;
    assert_eq!(distinct::<Between>(between, |it| it.hidden), 20);
}

#[test]
fn an_entity_that_is_kept_as_a_number_names_its_own_instance() {
    #[derive(Component, Reflect)]
    #[component(map_entities)]
    #[reflect(Component)]
    struct Bits(u64);

    impl MapEntities for Bits {
        fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
            self.0 = mapper.get_mapped(Entity::from_bits(self.0)).to_bits();
        }
    }

    let (game, roots) = batch_of::<Bits>(r#""Bits": (10)"#);
    for root in roots {
        assert_eq!(game.world().get::<Bits>(root).unwrap().0, root.to_bits());
    }
}
