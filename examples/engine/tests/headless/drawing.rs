use super::*;

/// What the renderer would extract must be right in every frame of every test.
pub fn check_every_frame(app: &mut App) {
    app.add_systems(Last, (check_sprites, check_hierarchy));
}

fn check_sprites(
    sprites: Query<(Entity, &Sprite, &GlobalTransform, &InheritedVisibility)>,
    uninitialized: Query<
        (),
        Or<(
            WithEnabled<InitializeEntity>,
            WithEnabled<InitializeSubSceneEntity>,
        )>,
    >,
    transforms: TransformHelper,
) {
    for (entity, sprite, drawn_at, visibility) in &sprites {
        assert!(!uninitialized.contains(entity) && sprite.custom_size.is_some());
        assert!(visibility.get());
        assert_eq!(
            *drawn_at,
            transforms.compute_global_transform(entity).unwrap()
        );
        // The game puts nothing there.
        assert_ne!(drawn_at.translation(), Vec3::ZERO);
    }
}

/// The condition of Bevy's hierarchy warning, B0004.
fn check_hierarchy(
    links: Query<&ChildOf, Or<(With<GlobalTransform>, With<InheritedVisibility>)>>,
    propagating: Query<(), (With<GlobalTransform>, With<InheritedVisibility>)>,
) {
    assert!(links.iter().all(|link| propagating.contains(link.parent())));
}

#[test]
fn the_follow_camera_does_not_lag() {
    in_both_orders(|mut game| {
        game.tap(KeyCode::Space);
        game.hold(KeyCode::ArrowRight);
        for _ in 0..10 {
            let before = game.positions::<With<Player>>();
            game.step();
            let player = game.positions::<With<Player>>();
            assert_ne!(player, before);
            assert_eq!(game.positions::<With<FollowCamera>>(), player);
        }
    });
}

#[test]
fn draw_runs_once_for_each_active_camera() {
    in_both_orders(|mut game| {
        let before = game.tally().draws;
        game.step_frames(3);
        assert_eq!(game.tally().draws, before + 6);

        let map = game.all::<(With<Camera>, Without<FollowCamera>)>()[0];
        game.world_mut().get_mut::<Camera>(map).unwrap().is_active = false;
        game.step_frames(3);
        assert_eq!(game.tally().draws, before + 9);
    });
}

#[test]
fn the_scene_root_moves_what_is_in_the_level() {
    in_both_orders(|mut game| {
        let shift = Vec2::new(5.0, 7.0);
        let walls = game.positions::<With<Wall>>();
        let root = game.world().resource::<Levels>().scene_root();
        game.world_mut()
            .get_mut::<Transform>(root)
            .unwrap()
            .translation = shift.extend(0.0);
        game.step();
        let shifted: Vec<_> = walls.iter().map(|wall| wall + shift).collect();
        assert_eq!(game.positions::<With<Wall>>(), shifted);
    });
}
