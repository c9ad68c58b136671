//! The per-frame stages, pause and editor mode.

use bevy_camera::Camera;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, SessionVisibility, prelude::*};

use crate::probe::*;

probe!(All; fixed_update, update, late_update, immersive_frame, pre_render, draw);

const STAGES: [&str; 6] = [
    "fixed_update",
    "update",
    "late_update",
    "immersive_frame",
    "pre_render",
    "draw",
];

fn with_camera<T: Behavior + Default>() -> Harness {
    let mut game = game(|app| app.add_behavior::<T>());
    let camera = game.spawn(());
    game.world_mut().resource_mut::<Cameras>().add(camera);
    game.spawn(T::default());
    game
}

fn immersive_step(game: &mut Harness) -> Vec<&'static str> {
    (game.world_mut().resource_mut::<ImmersiveSession>()).supply_frame(7_u32);
    game.step().steps()
}

#[test]
fn the_stages_run_in_order_and_the_immersive_one_only_with_a_frame() {
    let mut game = with_camera::<All>();
    assert_eq!(immersive_step(&mut game), [&UP[..], &STAGES].concat());
    assert_eq!(game.step().steps(), [&STAGES[..3], &STAGES[4..]].concat());
}

#[derive(Component, Default)]
struct Viewer {
    cameras: Vec<Entity>,
    frames: Vec<u32>,
    visibility: Vec<SessionVisibility>,
}

#[behavior]
impl Viewer {
    fn fixed_update(&mut self, session: Res<ImmersiveSession>) {
        self.visibility.push(session.visibility());
    }

    fn update(&self, mut session: ResMut<ImmersiveSession>) {
        session.set_visibility(SessionVisibility::Hidden);
    }

    fn immersive_frame(&mut self, frame: HostFrame<u32>, session: Res<ImmersiveSession>) {
        self.frames.push(*frame);
        self.visibility.push(session.visibility());
    }

    fn draw(&mut self, camera: Res<CurrentCamera>) {
        self.cameras.push(camera.entity());
    }
}

#[test]
fn the_visibility_is_set_before_any_update_and_the_frame_is_received() {
    use SessionVisibility::{Hidden, Visible};
    let mut game = game(|app| app.add_behavior::<Viewer>());
    let host = |mut session: ResMut<ImmersiveSession>| session.set_visibility(Visible);
    game.add_systems(bevy_app::PreUpdate, host.run_if(run_once));
    let entity = game.spawn(Viewer::default());
    immersive_step(&mut game);
    let viewer = game.step().world().get::<Viewer>(entity).unwrap();
    assert_eq!(viewer.frames, [7]);
    assert_eq!(viewer.visibility, [Visible, Visible, Hidden]);
}

#[test]
fn draw_runs_for_bevys_active_cameras_and_then_the_hosts() {
    let mut game = game(|app| app.add_behavior::<Viewer>());
    let entity = game.spawn(Viewer::default());
    let drawn = |game: &mut Harness| {
        std::mem::take(
            &mut game
                .step()
                .entity(entity)
                .get_mut::<Viewer>()
                .unwrap()
                .cameras,
        )
    };
    assert_eq!(drawn(&mut game), []);

    let [late, early, _] = [(5, true), (-5, true), (0, false)].map(|(order, is_active)| {
        game.spawn(Camera {
            order,
            is_active,
            ..Camera::default()
        })
    });
    let [own, dropped] = [(); 2].map(|()| game.spawn(()));
    for camera in [own, dropped, own, late] {
        game.world_mut().resource_mut::<Cameras>().add(camera);
    }
    assert_eq!(drawn(&mut game), [early, late, own, dropped]);

    game.entity(early).get_mut::<Camera>().unwrap().is_active = false;
    game.entity(own).despawn();
    game.world_mut().resource_mut::<Cameras>().remove(dropped);
    assert_eq!(drawn(&mut game), [late]);
    assert!(game.world().resource::<Cameras>().iter().eq([late]));
}

#[test]
fn a_gameplay_pause_stops_fixed_steps_and_a_full_one_all_but_drawing() {
    let mut game = with_camera::<All>();
    game.step().calls();
    (game.world_mut().resource_mut::<PauseGame>()).hold("test", PauseMode::Gameplay);
    assert_eq!(immersive_step(&mut game), STAGES[1..]);
    (game.world_mut().resource_mut::<PauseGame>()).hold("test", PauseMode::Full);
    let newcomer = game.spawn(All);
    assert_eq!(immersive_step(&mut game), STAGES[4..]);
    assert_eq!(game.hold::<All>(newcomer), Some(HoldReason::NotInitialized));
    game.world_mut().resource_mut::<PauseGame>().release("test");
    assert_eq!(game.step().steps()[..4], UP);
}

#[test]
fn a_type_can_ignore_a_full_pause() {
    probe!(Spinner(ignore_pause); update, late_update, immersive_frame);
    let mut game = with_camera::<Spinner>();
    (game.world_mut().resource_mut::<PauseGame>()).hold("test", PauseMode::Full);
    assert_eq!(immersive_step(&mut game), [&UP[..], &STAGES[1..4]].concat());
}

#[test]
fn editor_mode_skips_start_stop_and_the_updates() {
    let mut game = with_camera::<All>();
    game.insert_resource(EditorMode(true));
    assert_eq!(immersive_step(&mut game), [&UP[..3], &STAGES[4..]].concat());
    assert_eq!(
        game.world().held_behaviors()[0].reason,
        HoldReason::EditorMode
    );
    game.world_mut().shut_down();
    assert_eq!(game.steps(), DOWN[1..]);
}

#[test]
fn editor_mode_can_be_left_and_entered() {
    let mut game = with_camera::<All>();
    game.insert_resource(EditorMode(true));
    game.step().calls();
    game.insert_resource(EditorMode(false));
    assert_eq!(
        immersive_step(&mut game),
        [&["start"], &STAGES[..]].concat()
    );
    game.insert_resource(EditorMode(true));
    assert_eq!(immersive_step(&mut game), STAGES[4..]);
    game.world_mut().shut_down();
    assert_eq!(game.steps(), DOWN);
}

#[test]
fn a_type_can_opt_in_to_the_editor() {
    probe!(Gizmo(run_in_editor); update);
    let mut game = with_camera::<Gizmo>();
    game.insert_resource(EditorMode(true));
    assert_eq!(game.step().steps(), [&UP[..], &["update"]].concat());
}

#[test]
fn closures_subscribe_to_a_stage_among_the_behaviors_by_priority() {
    let say = |word| move |mut log: ResMut<Log>| log.note(Entity::PLACEHOLDER, "", word);
    probe!(Middle; update);
    let mut game = with_camera::<Middle>();
    game.step().calls();
    let world = game.world_mut();
    world.on_stage(Stage::Update, 1, say("after"));
    let older = world.on_stage(Stage::Update, -1, say("older"));
    world.on_stage(Stage::Update, -1, say("newer"));
    world.on_stage(Stage::Draw, 0, say("drawn"));
    assert_eq!(
        game.step().steps(),
        ["older", "newer", "update", "after", "drawn"]
    );

    older.cancel();
    let from_inside = move |world: &mut World| _ = world.on_stage(Stage::Update, 2, say("nested"));
    game.add_systems(bevy_app::Update, from_inside.run_if(run_once));
    game.step().calls();
    assert_eq!(
        game.step().steps(),
        ["newer", "update", "after", "nested", "drawn"]
    );
}

#[test]
fn a_transform_that_is_written_in_pre_render_shows_in_that_frame() {
    use bevy_transform::prelude::*;

    #[derive(Component, Default)]
    struct Slider {
        drawn_at: f32,
    }

    #[behavior]
    impl Slider {
        fn pre_render(&self, transform: &mut Transform) {
            transform.translation.x += 1.0;
        }

        fn draw(&mut self, global: &GlobalTransform) {
            self.drawn_at = global.translation().x;
        }
    }

    let mut game = game(|app| app.add_plugins(TransformPlugin).add_behavior::<Slider>());
    let at = |x| Transform::from_xyz(x, 0.0, 0.0);
    let alone = game.spawn((Slider::default(), at(0.0)));
    let root = game.spawn(at(100.0));
    let middle = game.spawn((Slider::default(), at(0.0), ChildOf(root)));
    let child = game.spawn((at(10.0), ChildOf(middle)));
    let leaf = game.spawn((at(10.0), ChildOf(child)));
    game.world_mut().resource_mut::<Cameras>().add(root);
    for moved in [1.0, 2.0, 3.0] {
        let world = game.step().world();
        let x = |entity| {
            world
                .get::<GlobalTransform>(entity)
                .unwrap()
                .translation()
                .x
        };
        assert_eq!(
            [alone, middle, leaf].map(x),
            [moved, 100.0 + moved, 120.0 + moved]
        );
        assert_eq!(world.get::<Slider>(middle).unwrap().drawn_at, 100.0 + moved);
    }
}
