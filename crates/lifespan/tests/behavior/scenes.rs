//! Behaviors in subscenes and in saved games, and scene managers.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, InSubScene, SaveExt, SceneSource, SubScene, prelude::*};
use bevy_reflect::Reflect;

use crate::probe::*;

probe!(Waves(scene_manager, order = 5));
probe!(Enemy, binds [SceneManager<&Waves>]);

fn scene<B: Bundle>(game: &mut Harness, members: fn() -> Vec<B>) -> Entity {
    let scene = game.spawn(SubScene::new(SceneSource::code(move |scene| {
        members()
            .into_iter()
            .for_each(|member| _ = scene.spawn(member));
        Ok(())
    })));
    game.load(scene).unwrap();
    scene
}

fn arena() -> Harness {
    game(|app| app.add_behavior::<Enemy>().add_behavior::<Waves>())
}

#[test]
fn a_manager_comes_up_before_its_subscenes_members_and_goes_down_after_them() {
    let mut game = arena();
    let scene = game.spawn(SubScene::new(SceneSource::code(|scene| {
        scene.spawn(Enemy);
        scene.spawn(Waves);
        Ok(())
    })));
    for _ in 0..2 {
        game.load(scene).unwrap();
        assert_eq!(
            game.story(),
            [batch(&["Waves"], &UP), batch(&["Enemy"], &UP)].join(" ")
        );
        game.unload(scene);
        assert_eq!(
            game.story(),
            [batch(&["Enemy"], &DOWN), batch(&["Waves"], &DOWN)].join(" ")
        );
    }
}

#[test]
fn each_subscene_has_one_manager_of_a_type() {
    let mut game = arena();
    scene(&mut game, || vec![Waves]);
    scene(&mut game, || vec![Waves, Waves]);
    let held = game.world().held_behaviors();
    assert_eq!(held.len(), 1);
    assert!(held[0].to_string().contains("its scene already has one"));
}

#[test]
fn a_manager_is_found_from_its_subscene_from_one_inside_and_from_under_a_member() {
    let mut game = arena();
    let outer = scene(&mut game, || vec![Waves]);
    let inner = scene(&mut game, || vec![Enemy]);
    assert_eq!(game.world().held_behaviors().len(), 1);
    game.entity(inner).insert(InSubScene::new(outer));
    assert_eq!(game.step().world().held_behaviors(), []);

    let member = game.spawn(InSubScene::new(outer));
    let stray = game.spawn(Enemy);
    assert!(game.step().hold::<Enemy>(stray).is_some());
    game.entity(stray).insert(ChildOf(member));
    assert_eq!(game.step().hold::<Enemy>(stray), None);
    game.entity(member).remove::<InSubScene>();
    assert!(game.step().hold::<Enemy>(stray).is_some());
}

#[test]
fn a_binding_in_the_scene_stays_in_its_subscene() {
    #[derive(Component)]
    struct Sun;

    probe!(Flower, binds [InScene<&Sun>]);
    let mut game = game(|app| app.add_behavior::<Flower>());
    let garden = scene(&mut game, || vec![Flower]);
    scene(&mut game, || vec![Sun]);
    let sun = game.spawn(Sun);
    assert_eq!(game.step().steps(), ["loaded"]);
    game.entity(sun).insert(InSubScene::new(garden));
    assert_eq!(game.step().steps(), UP[1..]);
    game.entity(sun).remove::<InSubScene>();
    assert_eq!(game.step().steps(), DOWN[..3]);
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Door {
    name: String,
}

#[behavior]
impl Door {
    fn loaded(&self, entity: Entity, mut log: ResMut<Log>) {
        log.note(entity, self.name.clone().leak(), "loaded");
    }

    fn start(&self, entity: Entity, mut log: ResMut<Log>) {
        log.note(entity, self.name.clone().leak(), "start");
    }
}

#[test]
fn a_restored_element_comes_up_anew_with_its_saved_fields_and_flags() {
    let new_game = || {
        game(|app| {
            app.register_type::<Door>()
                .add_behavior::<Door>()
                .add_behavior::<Waves>()
        })
    };
    let door = |name: &str| Door { name: name.into() };
    let mut game = new_game();
    game.spawn(door("open"));
    let [locked, _] = [
        game.spawn(door("locked")),
        game.spawn((door("dark"), EntityEnabled::DISABLED)),
    ];
    game.step().switch::<BehaviorEnabled<Door>>(locked, false);
    assert_eq!(
        game.world().save_game().unwrap().skipped_components(),
        [""; 0]
    );
    game.spawn(Waves);
    let save = game.step().world().save_game().unwrap();

    let mut game = new_game();
    game.world_mut().restore_game(save);
    game.wait_until(|game| !game.world().resource::<Log>().0.is_empty());
    let story = game.step().story();
    let mut words: Vec<_> = story.split(' ').collect();
    words.sort_unstable();
    // `Waves` is not reflected, so it was not saved.
    assert_eq!(
        words,
        ["dark.loaded", "locked.loaded", "open.loaded", "open.start"]
    );
    let held = game
        .world()
        .held_behaviors()
        .into_iter()
        .map(|held| held.reason);
    let held: Vec<_> = held.collect();
    assert!(held.contains(&HoldReason::Disabled) && held.contains(&HoldReason::DisabledEntity));
}
