//! Sections that stream by distance.

use super::support::*;

/// Sections 1 to 5, each as wide as a cell, with a member named for it.
fn street() -> SubScene {
    SubScene::new(SceneSource::code(|scene| {
        for section in 1..=5 {
            let corner = Vec2::new(10.0 * section as f32, -5.0);
            let bounds = StreamingBounds::xy(corner, corner + 10.0).for_section(section);
            scene.section(0).spawn(bounds);
            scene.section(section).spawn(member(format!("s{section}")));
        }
        Ok(())
    }))
}

fn sections(game: &Harness, subscene: Entity) -> Vec<u32> {
    let all = game.world().get::<SubSceneSections>(subscene).unwrap();
    all.iter().filter(|&it| all.is_loaded(it)).collect()
}

#[test]
fn a_source_describes_its_own_sections_and_far_ones_never_enter() {
    let mut game = game();
    let street = game.subscene("street", street().at(at(100.0)).required().load_at_start());
    let player = game.anchor(125.0, 1.0, 2.0);
    // The load, and so its pause, lasts until the near section is in.
    assert_eq!(game.step().pause(), Some(PauseMode::Full));
    assert_eq!(game.step().log(), ["+player", "+s2", "ready street"]);
    assert_eq!(sections(game.put(player, 145.0).step(), street), [0, 4]);

    game.unload(street).put(player, 115.0).log();
    game.load(street).unwrap();
    assert_eq!(game.log(), ["+s1", "ready street"]);
}

#[test]
fn sections_and_subscenes_enter_in_one_order_of_nearness() {
    let mut game = game();
    let street = game.subscene("street", street());
    game.load(street).unwrap();
    let settings = SubSceneSettings::default().with_blocking_loads();
    game.insert_resource(settings.with_entities_per_frame(1));
    let between = StreamingBounds::new(Vec3::X * 41.0, Vec3::X * 41.0);
    let well = SubScene::new(crate::support::of(&["well"]));
    game.world_mut().spawn((well, between));
    game.step().log();

    game.anchor(56.0, 30.0, 35.0);
    let mut log = game.step_frames(6).log();
    log.retain(|line| line.starts_with('+'));
    assert_eq!(log, ["+player", "+s5", "+s4", "+well", "+s3", "+s2"]);
}

#[test]
fn bounds_for_a_section_work_on_the_subscene_and_in_a_file() {
    let mut game = game();
    let text = scene_text(&[
        r#""bevy_lifespan::StreamingBounds": (min: (0.0, -inf, -inf), max: (10.0, inf, inf), section: 1)"#,
        r#""bevy_lifespan::SceneSection": (1)"#,
        r#""bevy_lifespan::SceneSection": (2)"#,
    ]);
    let house = SubScene::new(SceneSource::text(text)).at(at(20.0));
    let house = game.subscene("house", house.load_at_start());
    let cellar = StreamingBounds::new(Vec3::X * 50.0, Vec3::X * 60.0).for_section(2);
    game.world_mut().entity_mut(house).insert(cellar);
    let player = game.anchor(25.0, 1.0, 2.0);
    assert_eq!(sections(game.step_frames(2), house), [0, 1]);
    assert_eq!(sections(game.put(player, 75.0).step(), house), [0, 2]);
}

#[test]
fn a_section_that_fails_is_not_read_again_in_each_frame() {
    let mut game = game();
    let street = game.subscene("street", street().load_at_start());
    let player = game.anchor(15.0, 1.0, 2.0);
    game.step_frames(2).put(player, 25.0).step();
    game.fail_load(street, "no disk").put(player, 15.0);
    assert_eq!(sections(game.step_frames(5), street), [0]);
    game.only_error();
    game.put(player, 25.0).step().put(player, 15.0);
    assert_eq!(sections(game.step(), street), [0, 1]);
}

#[test]
fn a_roamer_changes_section_and_waits_in_section_zero() {
    let mut game = game();
    let street = game.subscene("street", street().load_at_start());
    game.anchor(20.0, 1.0, 2.0);
    let cat = game.step_frames(2).world_mut().spawn(Roaming).id();
    for (x, section) in [(15.0, 1), (25.0, 2), (45.0, 0)] {
        let of = game.put(cat, x).step().world().get(cat);
        assert_eq!(of, Some(&InSubScene::new(street).in_section(section)));
    }
}
