//! `SubScene::at`.

use bevy_transform::components::GlobalTransform;

use super::support::*;

#[derive(Component)]
#[require(Transform)]
struct Rock;

#[derive(Component)]
struct Route(Vec3);

#[derive(Resource, Default)]
struct Seen(Vec<[Vec3; 2]>);

fn hut() -> SceneSource {
    SceneSource::code(|scene| {
        let wall = scene.spawn((member("wall"), at(1.0)));
        scene.spawn_with(move |ids| (member("nail"), at(2.0), ChildOf(ids.get(wall))));
        scene.spawn_with(move |ids| (member("crate"), at(3.0), LinkedTo(ids.get(wall))));
        scene
            .section(1)
            .spawn((member("rock"), Rock, Route(Vec3::X)));
        scene.spawn(member("rule"));
        Ok(())
    })
}

fn quarter_turn(x: f32) -> Transform {
    at(x).with_rotation(Quat::from_rotation_z(core::f32::consts::FRAC_PI_2))
}

#[track_caller]
fn assert_at(game: &mut Harness, name: &str, x: f32, y: f32) {
    let found = game.position(name);
    assert!(
        found.abs_diff_eq(Vec3::new(x, y, 0.0), 1e-3),
        "{name}: {found}"
    );
}

#[test]
fn topmost_members_are_placed_before_their_hooks_run_and_get_no_parent() {
    let mut game = game();
    game.init_resource::<Seen>()
        .place_with::<Route>(|route, at| route.0 = at.transform_point(route.0))
        .add_observer(
            |add: On<Add<Rock>>,
             all: Query<(&Transform, &GlobalTransform)>,
             mut seen: ResMut<Seen>| {
                let (own, global) = all.get(add.entity).unwrap();
                seen.0.push([own.translation, global.translation()]);
            },
        );
    let placement = quarter_turn(100.0).with_scale(Vec3::splat(2.0));
    let hut = game.subscene("hut", SubScene::new(hut()).at(placement));
    game.load(hut).unwrap();
    assert_at(&mut game, "wall", 100.0, 2.0);
    assert_at(&mut game, "nail", 2.0, 0.0);
    assert_at(&mut game, "crate", 100.0, 6.0);
    assert_eq!(game.world().resource::<Seen>().0, [[Vec3::X * 100.0; 2]]);
    let [rock, rule] = ["rock", "rule"].map(|name| game.named(name));
    let route = game.world().get::<Route>(rock).unwrap().0;
    assert!(route.abs_diff_eq(Vec3::new(100.0, 2.0, 0.0), 1e-3));
    assert!(game.world().get::<ChildOf>(rock).is_none());
    assert!(game.world().get::<Transform>(rule).is_none());
}

#[test]
fn nested_subscenes_and_their_bounds_compose() {
    let mut game = game();
    game.add_scene_source("hut", hut());
    let village = scene_text(&[r#""bevy_ecs::name::Name": "0",
        "bevy_lifespan::SubScene": (source: Named("hut"), at: Some((translation: (20.0, 0.0, 0.0), rotation: (0.0, 0.0, 0.0, 1.0), scale: (1.0, 1.0, 1.0)))),
        "bevy_lifespan::StreamingBounds": (min: (0.0, -1.0, -inf), max: (10.0, 1.0, inf))"#]);
    let village = SubScene::new(SceneSource::text(village)).at(quarter_turn(100.0));
    let village = game.subscene("village", village);
    let player = game.anchor(100.0, 19.0, 19.5);
    game.load(village).unwrap();
    assert!(game.step().loaded().is_empty());

    let inside = Transform::from_xyz(100.0, 48.0, 500.0);
    game.world_mut().entity_mut(player).insert(inside);
    assert_eq!(game.step().loaded(), [0]);
    assert_at(&mut game, "wall", 100.0, 21.0);
}

#[test]
fn a_subscene_among_children_is_placed_too() {
    let mut game = game();
    let village = SceneSource::code(|scene| {
        let hut = SubScene::new(hut()).at(at(20.0)).load_at_start();
        scene.spawn(children![hut]);
        Ok(())
    });
    let village = game.subscene("village", SubScene::new(village).at(at(100.0)));
    game.load(village).unwrap();
    assert_at(&mut game, "wall", 121.0, 0.0);
}

#[test]
fn a_placed_level_is_placed_once_through_a_restore_and_a_reload() {
    let mut game = game();
    game.add_scene_source("hut", hut());
    let level = SubScene::new(SceneSource::named("hut")).at(at(100.0));
    game.world_mut().swap_level(level);
    assert_at(game.step(), "wall", 101.0, 0.0);

    let save = game.world().save_game().unwrap();
    game.world_mut().restore_game(save);
    assert_at(game.step(), "wall", 101.0, 0.0);
    let level = game.world().resource::<Levels>().active().unwrap();
    game.world_mut().reload_subscene(level);
    assert_at(game.step(), "wall", 101.0, 0.0);
    assert_eq!(game.parent("wall"), level);
}

#[test]
fn a_placement_that_is_not_finite_fails_the_load() {
    let mut game = game();
    let hut = game.subscene("hut", SubScene::new(hut()).at(at(f32::NAN)));
    let error = game.load(hut).unwrap_err().to_string();
    assert!(error.contains("`SubScene::at` is not finite"), "{error}");
}
