//! Instances of prefab files, together with the library's other features.

use bevy_reflect::Reflect;

use super::*;

#[test]
fn a_level_of_instances_has_behaviors_pairs_and_remains_through_a_pause_and_a_swap() {
    #[derive(Resource, Default)]
    struct Counts {
        present: i32,
        started: u32,
        updates: u32,
    }

    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Brain;

    #[behavior]
    impl Brain {
        fn start(&self, mut counts: ResMut<Counts>) {
            counts.started += 1;
        }

        fn update(&self, mut counts: ResMut<Counts>) {
            counts.updates += 1;
        }
    }

    let (mut game, folder) = with_prefabs(game());
    game.register_type::<Brain>()
        .add_behavior::<Brain>()
        .init_resource::<Counts>()
        .add_systems(
            InitializeSystemGroup,
            |new: Entering<&Health>, mut counts: ResMut<Counts>| {
                counts.present += new.iter().count() as i32;
            },
        )
        .add_systems(
            DestroySystemGroup,
            |gone: Leaving<Health>, mut counts: ResMut<Counts>| {
                counts.present -= gone.iter().count() as i32;
            },
        );
    let counts = |game: &mut Harness| {
        let mut counts = game.world_mut().resource_mut::<Counts>();
        let updates = core::mem::take(&mut counts.updates);
        (counts.present, counts.started, updates)
    };
    let shaman = r#""PrefabInstance": ("goblin"), "Brain": (), "Linger": (seconds: None)"#;
    folder.write("shaman", &[shaman]);
    let elder = format!(r#"{}, "Name": "elder""#, instance("shaman"));
    folder.write("camp", &[&instance("shaman"), &elder]);
    folder.write("hall", &[&instance("chief")]);

    game.world_mut().swap_level(SceneSource::asset("camp"));
    counts(game.step_frames(2));
    assert_eq!(counts(game.step()), (2, 2, 2));

    let elder = game.named("elder");
    game.world_mut().entity_mut(elder).destroy();
    counts(game.step());
    assert_eq!(counts(game.step()), (1, 2, 1));
    assert!(game.world().get::<Remains>(elder).is_some());

    (game.world_mut().resource_mut::<PauseGame>()).hold("menu", PauseMode::Full);
    counts(game.step());
    assert_eq!(counts(game.step()), (1, 2, 0));
    game.world_mut().swap_level(SceneSource::asset("hall"));
    assert_eq!(monsters(game.step_frames(3)), [A_CHIEF]);
    (game.world_mut().resource_mut::<PauseGame>()).release("menu");
    assert_eq!(counts(game.step_frames(2)), (1, 2, 0));
}

#[test]
fn a_component_in_its_stored_form_is_copied_with_its_references() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Rope(u32, #[entities] Entity);

    let (mut game, folder) = with_prefabs(game());
    (game.register_type::<Rope>())
        .save_as::<Rope, (u32, Entity)>(|rope| (rope.0, rope.1), |(a, b)| Rope(a, b));
    folder.write(
        "swing",
        &[r#""Rope (stored)": (3, 11)"#, r#""ChildOf": (10)"#],
    );
    load_scene(&mut game, &[instance("swing").as_str(); 2]).unwrap();
    let swing = load(&mut game, "swing").unwrap();
    record(&mut game, move |buffer| {
        buffer.instantiate_batch(&swing, [(); 2]);
    });
    let mut ropes = game.world_mut().query::<(&Rope, &Children)>();
    let is_tied = |(rope, seats): (&Rope, &Children)| rope.0 == 3 && **seats == [rope.1];
    let tied: Vec<_> = ropes.iter(game.world()).map(is_tied).collect();
    assert_eq!(tied, [true; 4]);
}

#[test]
fn a_prefab_can_hold_a_subscene_but_not_the_one_that_it_stands_in() {
    let (mut game, folder) = with_prefabs(game());
    let house = r#""SubScene": (source: Asset("room"), load_at_start: true)"#;
    folder.write("house", &[house]);
    folder.write("room", &[&instance("chief")]);
    load_scene(&mut game, &[&instance("house")]).unwrap();
    let house = load(&mut game, "house").unwrap();
    record(&mut game, move |buffer| _ = buffer.instantiate(&house, ()));
    assert_eq!(monsters(game.step_frames(3)), [A_CHIEF; 2]);

    folder.write("room", &[&instance("house")]);
    let room = game.subscene("room", SceneSource::asset("room"));
    let error = game.load(room).unwrap_err();
    assert_eq!(error.kind, bevy_lifespan::LoadErrorKind::ContainsItself);
}

#[test]
fn a_file_that_never_comes_holds_up_only_the_loads_that_need_it() {
    use bevy_asset::{
        AssetApp,
        io::{AssetReader, AssetReaderError, AssetSourceBuilder, PathStream, Reader, VecReader},
    };
    use core::{
        future::pending,
        sync::atomic::{AtomicBool, Ordering},
    };
    use std::path::Path;

    static IS_ASKED: AtomicBool = AtomicBool::new(false);
    type Outcome<T> = Result<T, AssetReaderError>;
    struct Silent;

    impl AssetReader for Silent {
        async fn read<'a>(&'a self, _: &'a Path) -> Outcome<impl Reader + 'a> {
            IS_ASKED.store(true, Ordering::Relaxed);
            pending::<Outcome<VecReader>>().await
        }

        async fn read_meta<'a>(&'a self, _: &'a Path) -> Outcome<impl Reader + 'a> {
            pending::<Outcome<VecReader>>().await
        }

        async fn read_directory<'a>(&'a self, _: &'a Path) -> Outcome<Box<PathStream>> {
            pending().await
        }

        async fn is_directory<'a>(&'a self, _: &'a Path) -> Outcome<bool> {
            Ok(false)
        }
    }

    let mut game = background_game();
    game.register_asset_source("silent", AssetSourceBuilder::new(|| Box::new(Silent)));
    let (mut game, _folder) = with_prefabs(game);
    game.step().world_mut().load_prefab("silent://troll");
    game.step_until(Harness::WAIT_FRAMES, |_| IS_ASKED.load(Ordering::Relaxed));
    load_scene(&mut game, &[&instance("chief")]).unwrap();
    assert_eq!(monsters(&mut game), [A_CHIEF]);
    assert!(game.world().resource::<PrefabFiles>().is_loading());
}

#[test]
fn a_cell_remembers_each_part_of_each_instance_although_the_prefab_is_patched() {
    let (mut game, folder) = with_prefabs(game());
    folder.write("camp", &[&instance("goblin"), &instance("chief")]);
    let camp = game.subscene("camp", SubScene::new(SceneSource::asset("camp")).remember());
    game.load(camp).unwrap();
    let [goblin, chief] = ["goblin", "chief"].map(|name| game.named(name));
    game.world_mut().get_mut::<Health>(goblin).unwrap().now = 2;
    let club = game.world().get::<Target>(chief).unwrap().0;
    game.world_mut().entity_mut(club).destroy();
    game.step().unload(camp);

    let hat = r#"entities: {9: (components: {"Name": "hat", "LinkedTo": (11)}),"#;
    folder.write_bytes("goblin", scene_text(&GOBLIN).replace("entities: {", hat));
    game.world_mut().reload_prefab("goblin");
    game.load(camp).unwrap();
    assert_eq!(
        monsters(&mut game),
        [
            "chief 9 (crown^) [hat shadow]",
            "goblin 2>club (club^) [hat shadow]"
        ]
    );
}

#[test]
fn a_wrong_name_for_a_stored_form_is_told_the_right_one() {
    #[derive(Component)]
    struct Shape(u32);

    let full = core::any::type_name::<Shape>();
    let cause = |name: &str, has_rule: bool| {
        let mut game = game();
        if has_rule {
            game.save_as::<Shape, u32>(|shape| shape.0, Shape);
        }
        let outcome = load_scene(&mut game, &[&format!("{name:?}: 3")]);
        outcome.err().map(|error| error.cause)
    };
    let right = format!("{full} (stored)");
    assert_eq!(cause(&right, true), None);
    for wrong in [full, "Shape", "Shape (stored)"] {
        let cause = cause(wrong, true).unwrap();
        assert!(cause.contains(&format!("Write it as `{right}`")), "{cause}");
    }
    let cause = cause(&right, false).unwrap();
    assert!(cause.contains("the `save_as` rule"), "{cause}");
}
