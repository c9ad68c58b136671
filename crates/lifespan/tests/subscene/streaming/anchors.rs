//! Which cells anchors load, and in which order.

use bevy_ecs::entity_disabling::Disabled;
use proptest::prelude::*;

use super::support::*;

#[test]
fn a_cell_loads_within_the_load_radius_and_unloads_beyond_the_unload_radius() {
    let mut game = game();
    game.row(10, field());
    let player = game.anchor(35.0, 6.0, 12.0);
    assert_eq!(game.step().loaded(), [2, 3, 4]);
    assert_eq!(game.put(player, 42.0).step().loaded(), [2, 3, 4]);
    assert_eq!(game.put(player, 42.1).step().loaded(), [3, 4]);
    assert_eq!(game.put(player, 44.0).step().loaded(), [3, 4, 5]);
}

#[test]
fn each_of_several_anchors_holds_its_cells() {
    let mut game = game();
    game.row(10, field());
    let [first, second] = [15.0, 15.0].map(|x| game.anchor(x, 1.0, 2.0));
    assert_eq!(game.step().loaded(), [1]);
    assert_eq!(game.put(first, 85.0).step().loaded(), [1, 8]);
    game.world_mut().entity_mut(second).insert(Disabled);
    assert_eq!(game.step().loaded(), [8]);
}

#[test]
fn an_anchor_under_a_parent_is_read_without_propagation() {
    let mut game = game();
    game.row(10, field());
    let ship = at(70.0).with_rotation(Quat::from_rotation_z(core::f32::consts::PI));
    let ship = game.world_mut().spawn(ship).id();
    let camera = game.anchor(25.0, 1.0, 2.0);
    game.world_mut().entity_mut(camera).insert(ChildOf(ship));
    assert_eq!(game.step().loaded(), [4]);
}

#[test]
fn only_the_axes_that_the_bounds_have_count() {
    let mut game = game();
    let (min, max) = (Vec2::ZERO, Vec2::ONE);
    let all = [
        StreamingBounds::xy(min, max),
        StreamingBounds::xz(min, max),
        StreamingBounds::new(Vec3::ZERO, Vec3::ONE),
    ];
    for (index, bounds) in all.into_iter().enumerate() {
        (game.world_mut()).spawn((Name::new(index.to_string()), field(), bounds));
    }
    let player = game.anchor(0.0, 5.0, 6.0);
    for (place, loaded) in [
        (Vec3::Z, &[0][..]),
        (Vec3::Y, &[1]),
        (Vec3::ZERO, &[0, 1, 2]),
    ] {
        let place = Transform::from_translation(place * 999.0);
        game.world_mut().entity_mut(player).insert(place);
        assert_eq!(game.step().loaded(), loaded);
    }
}

#[test]
fn the_nearest_enter_first_under_the_budget_and_after_a_teleport() {
    let mut game = game();
    let settings = SubSceneSettings::default().with_blocking_loads();
    game.insert_resource(settings.with_entities_per_frame(1));
    game.row(30, field());
    let player = game.anchor(46.0, 30.0, 35.0);
    assert_eq!(game.step().loaded(), [4]);
    assert_eq!(game.step().loaded(), [4, 5]);
    assert_eq!(game.step().loaded(), [3, 4, 5]);
    // Those that wait change their order.
    assert_eq!(game.put(player, 44.0).step().loaded(), [2, 3, 4, 5]);

    game.log();
    game.put(player, 254.0).step_frames(9);
    let mut log = game.log();
    log.retain(|line| line.starts_with("ready"));
    assert_eq!(
        log,
        [25, 24, 26, 23, 27, 22, 28].map(|n| format!("ready {n}"))
    );
    assert_eq!(game.loaded(), Vec::from_iter(22..=28));
}

#[test]
fn an_anchor_that_trembles_on_a_border_loads_once_whatever_its_unload_radius() {
    for unload in [8.0, 5.0, 1.0] {
        let mut game = game();
        game.row(3, field());
        let player = game.anchor(15.0, 5.0, unload);
        assert_eq!(game.step().loaded(), [0, 1, 2]);
        game.changes();
        for x in [14.9, 15.1, 15.0].repeat(3) {
            game.put(player, x).step();
        }
        assert_eq!(game.changes(), 0, "{unload}");
        assert_eq!(game.put(player, 19.0).step().loaded(), [1, 2]);
    }
}

#[test]
fn an_invalid_anchor_counts_as_it_last_was_while_the_others_go_on() {
    let (nan, inf) = (f32::NAN, f32::INFINITY);
    let invalid = [
        (nan, 1.0, 2.0),
        (inf, 1.0, 2.0),
        (55.0, nan, 2.0),
        (55.0, 1.0, nan),
    ];
    for (x, load, unload) in invalid.into_iter().chain([(55.0, -1.0, 2.0)]) {
        let mut game = game();
        game.row(10, field());
        let [broken, other] = [15.0, 85.0].map(|x| game.anchor(x, 1.0, 2.0));
        game.anchor(x, load, unload);
        assert_eq!(game.step().loaded(), [1, 8]);

        let values = (at(x), StreamingAnchor::new(load, unload));
        game.world_mut().entity_mut(broken).insert(values);
        assert_eq!(game.put(other, 95.0).step_frames(3).loaded(), [1, 9]);
        let values = (at(25.0), StreamingAnchor::new(1.0, 2.0));
        game.world_mut().entity_mut(broken).insert(values);
        assert_eq!(game.step().loaded(), [2, 9]);
    }
}

#[test]
fn infinite_radii_load_all_and_keep_all() {
    let mut game = game();
    game.row(4, field());
    let player = game.anchor(5.0, 1.0, f32::INFINITY);
    assert_eq!(game.step().put(player, 25.0).step().loaded(), [0, 2]);
    game.anchor(3e38, f32::INFINITY, f32::INFINITY);
    assert_eq!(game.step().loaded(), [0, 1, 2, 3]);
}

#[test]
fn without_an_anchor_cells_stay_as_they_are() {
    let mut game = game();
    let cells = game.row(4, field());
    game.switch(cells[3], true);
    assert_eq!(game.step_frames(2).loaded(), [3]);
    let player = game.anchor(5.0, 1.0, 2.0);
    assert_eq!(game.step().loaded(), [0]);
    game.world_mut().entity_mut(player).destroy();
    assert_eq!(game.step_frames(3).loaded(), [0]);
}

#[test]
fn a_failed_cell_is_tried_again_only_when_an_anchor_comes_back_or_the_game_asks() {
    let mut game = game();
    let cells = game.row(2, field());
    game.fail_load(cells[0], "no disk");
    let player = game.anchor(5.0, 1.0, 2.0);
    assert!(game.step_frames(9).loaded().is_empty());
    game.only_error();

    game.fail_load(cells[0], "still none");
    game.put(player, 15.0)
        .step()
        .put(player, 5.0)
        .step_frames(9);
    assert!(game.only_error().to_string().contains("still none"));
    game.switch(cells[0], true);
    assert_eq!(game.step().loaded(), [0]);
}

#[test]
fn a_far_cell_that_the_game_switches_on_does_not_load() {
    let mut game = game();
    let cells = game.row(4, field());
    game.anchor(5.0, 1.0, 2.0);
    game.step().changes();
    game.switch(cells[3], true);
    assert_eq!(game.step_frames(2).changes(), 0);

    game.world_mut()
        .entity_mut(cells[3])
        .remove::<StreamingBounds>();
    game.switch(cells[3], true);
    assert_eq!(game.step_frames(2).loaded(), [0, 3]);
}

#[test]
fn huge_bounds_and_points_stream_and_empty_bounds_are_ignored() {
    let mut game = game();
    let all = [
        (Vec3::NEG_INFINITY, Vec3::INFINITY),
        (Vec3::MIN, Vec3::MAX),
        (Vec3::ZERO, Vec3::ZERO),
        (Vec3::ONE, Vec3::ZERO),
        (Vec3::NAN, Vec3::ONE),
        (Vec3::INFINITY, Vec3::INFINITY),
    ];
    for (index, (min, max)) in all.into_iter().enumerate() {
        let turned = field().at(Transform::from_rotation(Quat::from_rotation_y(1.0)));
        let bounds = StreamingBounds::new(min, max);
        (game.world_mut()).spawn((Name::new(index.to_string()), turned, bounds));
    }
    let player = game.anchor(0.0, 5.0, 6.0);
    assert_eq!(game.step().loaded(), [0, 1, 2]);
    assert_eq!(game.put(player, 1e30).step().loaded(), [0, 1]);
}

#[test]
fn a_cell_follows_new_bounds_and_a_new_placement() {
    let mut game = game();
    let cells = game.row(3, field());
    game.anchor(5.0, 1.0, 2.0);
    game.step().world_mut().entity_mut(cells[2]).insert(field());
    assert_eq!(game.step().loaded(), [0, 2]);
    let far = StreamingBounds::new(Vec3::splat(50.0), Vec3::splat(60.0));
    game.world_mut().entity_mut(cells[0]).insert(far);
    assert_eq!(game.step().loaded(), [2]);
}

#[test]
fn a_cell_that_loses_its_bounds_stays_as_it_is() {
    let mut game = game();
    let cells = game.row(3, field());
    let player = game.anchor(5.0, 1.0, 2.0);
    assert_eq!(game.step().loaded(), [0]);
    for &cell in &cells[..2] {
        game.world_mut()
            .entity_mut(cell)
            .remove::<StreamingBounds>();
    }
    assert_eq!(game.put(player, 15.0).step().loaded(), [0]);
    assert_eq!(game.put(player, 25.0).step().loaded(), [0, 2]);
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The index against a search of all cells, while cells come, move and go.
    #[test]
    fn the_loaded_cells_are_those_in_reach(
        steps in prop::collection::vec(
            (0..60usize, prop::option::weighted(0.8, [0..99i8, 0..99, 0..30, 0..30]), 0..99i8),
            1..120,
        ),
    ) {
        let mut game = game();
        let mut cells = std::collections::BTreeMap::new();
        let player = game.anchor(0.0, 40.25, 40.2501);
        for (index, corners, x) in steps {
            let world = game.world_mut();
            if let Some(corners) = corners {
                let [x, y, width, height] = corners.map(f32::from);
                let (min, max) = (Vec2::new(x, y), Vec2::new(x + width, y + height));
                let spawn = || (world.spawn((Name::new(index.to_string()), field())).id(), min, max);
                let cell = cells.entry(index).or_insert_with(spawn);
                (cell.1, cell.2) = (min, max);
                world.entity_mut(cell.0).insert(StreamingBounds::xy(min, max));
            } else if let Some((cell, ..)) = cells.remove(&index) {
                world.despawn(cell);
            }
            let point = Vec2::new(x.into(), 0.0);
            let near = cells.iter().filter(|(_, it)| point.clamp(it.1, it.2).distance(point) < 40.25);
            let near: Vec<_> = near.map(|(&index, _)| index).collect();
            prop_assert_eq!(game.put(player, point.x).step().loaded(), near);
        }
    }
}
