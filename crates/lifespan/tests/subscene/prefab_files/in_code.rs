//! A `Prefab` from a file serves wherever one from code does.

use bevy_lifespan::LoadErrorKind;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use super::*;

#[test]
fn each_instance_has_its_own_parts_and_references() {
    let (mut game, _folder) = with_prefabs(game());
    let [goblin, chief] = ["goblin", "chief"].map(|path| load(&mut game, path).unwrap());
    assert_eq!((goblin.entity_count(), chief.entity_count()), (3, 4));
    let before = game.step().population();
    record(&mut game, move |buffer| {
        buffer.instantiate(&chief, ());
        buffer.instantiate(&goblin, (Name::new("pet"), children![Name::new("flea")]));
        buffer.instantiate_batch(&goblin, [5, 7].map(|now| Health { now, most: 9 }));
    });
    let others = [
        "goblin 7>club (club^) [shadow]",
        "pet 5>club (flea club^) [shadow]",
    ];
    assert_eq!(monsters(&mut game), [[A_CHIEF, A_GOBLIN], others].concat());
    assert_eq!((game.log().len(), game.population()), (13, before + 14));

    let chief = game.named("chief");
    game.world_mut().entity_mut(chief).destroy();
    assert_eq!(game.step().log().len(), 4);
}

#[test]
fn an_entity_enters_whole_and_once() {
    #[derive(Resource, Default)]
    struct Seen(Vec<(String, Option<u32>, bool)>);

    let (mut game, _folder) = with_prefabs(game());
    game.init_resource::<Seen>().add_observer(
        |new: On<Insert<Target>>,
         all: Query<(&Name, Option<&Health>, Has<ChildOf>), With<InitializeEntity>>,
         mut seen: ResMut<Seen>| {
            let (name, health, has_parent) = all.get(new.entity).unwrap();
            (seen.0).push((name.to_string(), health.map(|it| it.now), has_parent));
        },
    );
    let goblin = load(&mut game, "goblin").unwrap();
    record(&mut game, move |buffer| {
        buffer.instantiate(&goblin, Health { now: 1, most: 1 });
    });
    assert_eq!(
        game.world().resource::<Seen>().0,
        [
            ("goblin".into(), Some(1), false),
            ("club".into(), None, true)
        ]
    );
}

#[test]
fn a_pooled_instance_takes_over_a_dead_one_and_is_fresh() {
    let (mut game, _folder) = with_prefabs(game());
    let chief = load(&mut game, "chief").unwrap();
    let spawn = move |buffer: &mut InstantiateCommands| buffer.instantiate_pooled(&chief, ());
    record(&mut game, spawn.clone());
    let [first, club] = ["chief", "club"].map(|name| game.step().named(name));
    game.world_mut().get_mut::<Health>(first).unwrap().now = 0;
    game.world_mut().get_mut::<Target>(club).unwrap().0 = club;
    game.world_mut().entity_mut(first).destroy();
    game.log();
    record(&mut game, spawn);
    assert_eq!(monsters(game.step()), [A_CHIEF]);
    assert_eq!((game.named("chief"), game.log().len()), (first, 8));
}

#[test]
fn it_nests_in_a_prefab_and_stands_in_a_scene_from_code_in_any_world() {
    let goblin = load(&mut with_prefabs(game()).0, "goblin").unwrap();
    let cage = Prefab::new(Name::new("cage")).with_child(goblin.clone());
    for padded in [false, true] {
        let mut game = game();
        if padded {
            // So that the components have other ids.
            game.world_mut().register_component::<Padding>();
        }
        let (goblin, cage) = (goblin.clone(), cage.clone());
        let source = SceneSource::code(move |scene| {
            scene.instantiate(&goblin, Name::new("guard"));
            scene.instantiate(&cage, ());
            Ok(())
        });
        let camp = game.subscene("camp", source);
        game.load(camp).unwrap();
        let guard = "guard 5>club (club^) [shadow]";
        assert_eq!(monsters(&mut game), [A_GOBLIN, guard]);
        assert_eq!(game.parent("goblin"), game.named("cage"));
        assert!(monsters(game.unload(camp)).is_empty());
    }

    #[derive(Component)]
    struct Padding;
}

#[test]
fn lists_give_the_order_and_every_kind_of_value_is_copied() {
    #[derive(Component, Reflect, Debug, PartialEq)]
    #[reflect(Component)]
    struct Unmarked(Vec<Entity>);

    #[derive(Component, Reflect, Default)]
    #[reflect(Component)]
    struct Cached(u32, #[reflect(ignore)] u32);

    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default, from_reflect = false)]
    struct ByDefault(u32, #[reflect(ignore)] u32);

    let (mut game, folder) = with_prefabs(game());
    game.register_type::<(Unmarked, Cached, ByDefault)>();
    let root = r#""Name": "cart", "Health": (now: 1, most: 1), "Children": ([12, 11]),
        "Unmarked": ([12, 77, 78, 1]), "Cached": (3), "ByDefault": (4),
        "InitializeEntity": (state: Done)"#;
    let wheel = |name| format!(r#""Name": "{name}", "ChildOf": (10)"#);
    folder.write("cart", &[root, &wheel("back"), &wheel("front")]);
    let cart = load(&mut game, "cart").unwrap();
    record(&mut game, move |buffer| _ = buffer.instantiate(&cart, ()));
    assert_eq!(monsters(&mut game), ["cart 1 (front back) []"]);
    assert_eq!(game.log().len(), 3);

    let [cart, front] = ["cart", "front"].map(|name| game.named(name));
    let cart = game.world().entity(cart);
    let (cached, by_default) = (
        cart.get::<Cached>().unwrap(),
        cart.get::<ByDefault>().unwrap(),
    );
    assert_eq!(
        [cached.0, cached.1, by_default.0, by_default.1],
        [3, 0, 4, 0]
    );
    let named = &cart.get::<Unmarked>().unwrap().0;
    assert_eq!([named[0], named[3]], [front, Entity::PLACEHOLDER]);
    assert!(named[1] != named[2] && game.world().get_entity(named[1]).is_err());
}

#[test]
fn a_background_load_ends_in_one_event_also_in_a_pause() {
    let (mut game, folder) = with_prefabs(background_game());
    (game.world_mut().resource_mut::<PauseGame>()).hold("menu", PauseMode::Full);
    game.world_mut().commands().load_prefab("chief");
    game.world_mut().commands().load_prefab("troll");
    game.world_mut().flush();
    let settle = |game: &mut Harness| {
        let is_done = |world: &mut World| !world.resource::<PrefabFiles>().is_loading();
        game.step_until(Harness::WAIT_FRAMES, is_done);
        core::mem::take(&mut game.step().world_mut().resource_mut::<Ready>().0)
    };
    assert_eq!(settle(&mut game), ["chief"]);
    assert_eq!(game.only_error().kind, LoadErrorKind::Unreadable);

    folder.write("troll", &GOBLIN);
    folder.remove("chief");
    game.world_mut().load_prefab("chief");
    game.world_mut().load_prefab("troll");
    assert_eq!(settle(&mut game), ["chief", "troll"]);

    game.world_mut().unload_prefab("chief");
    assert!(
        game.world()
            .resource::<PrefabFiles>()
            .get("chief")
            .is_none()
    );
    game.world_mut().load_prefab("chief");
    assert!(settle(&mut game).is_empty());
    assert_eq!(game.only_error().file, "chief");
}
