//! The harness's comparison, on Bevy's own sprites, cameras and UI, and on `bevy_tweening`.

use bevy::camera::{ScalingMode, Viewport, visibility::RenderLayers};
use bevy_tweening::{Tween, TweenAnim, TweeningPlugin, lens::TransformPositionLens};

use super::*;

fn engine() -> Harness {
    let bevy = default_plugins(Path::new(ASSETS));
    let mut game = Harness::new((bevy, LifecyclePlugins, TweeningPlugin));
    game.step();
    game
}

fn add(game: &mut Harness, bundle: impl Bundle) -> Entity {
    game.world_mut().spawn((Lifecycle::default(), bundle)).id()
}

/// A rule leaves out each of Bevy's components that a save does not hold, or it would be reported.
#[track_caller]
fn assert_skipped(game: &Harness, expected: &[&str]) {
    let save = game.world().save_game().unwrap();
    assert_eq!(save.skipped_components(), expected);
    assert_eq!(save.cut_references(), 0);
}

#[test]
fn sprites_and_cameras_play_on_the_same() {
    let mut game = engine();
    let viewport = Some(Viewport {
        physical_size: UVec2::new(200, 100),
        depth: 0.25..0.5,
        ..default()
    });
    let zoomed = Projection::Orthographic(OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical {
            viewport_height: 90.0,
        },
        ..OrthographicProjection::default_2d()
    });
    add(&mut game, Camera2d);
    add(
        &mut game,
        (
            Camera2d,
            Camera {
                order: 1,
                viewport,
                ..default()
            },
            zoomed,
            RenderLayers::layer(2),
        ),
    );
    add(
        &mut game,
        (
            Camera3d::default(),
            Camera {
                order: -1,
                ..default()
            },
        ),
    );
    let square = Sprite::from_color(Color::srgb(0.1, 0.2, 0.3), Vec2::ONE);
    let ship = add(
        &mut game,
        (square.clone(), Transform::from_xyz(3.0, 4.0, 0.0)),
    );
    add(
        &mut game,
        (square.clone(), Visibility::Hidden, ChildOf(ship)),
    );
    add(
        &mut game,
        (
            square,
            RenderLayers::layer(2),
            Text2d::new("7"),
            ChildOf(ship),
        ),
    );
    let mut both = game.step_frames(2).compare_restored(engine());
    both.assert_same_for(3).on_both(|game| {
        let world = game.world_mut();
        let mut sprites = world.query_filtered::<&ViewVisibility, With<Sprite>>();
        assert_eq!(sprites.iter(world).filter(|seen| seen.get()).count(), 2);
    });
    assert_skipped(&game, &[]);
}

#[test]
fn a_menu_is_laid_out_the_same() {
    let mut game = engine();
    let camera = add(&mut game, Camera2d);
    let column = Node {
        flex_direction: FlexDirection::Column,
        padding: UiRect::all(px(8)),
        ..default()
    };
    let row = |height| Node {
        width: px(120),
        height: px(height),
        ..default()
    };
    let menu = add(
        &mut game,
        (
            column,
            UiTargetCamera(camera),
            BackgroundColor(Color::BLACK),
        ),
    );
    game.world_mut().entity_mut(menu).insert(children![
        (row(20), Text::new("Paused"), children![TextSpan::new("!")]),
        (row(30), ImageNode::default(), ZIndex(2), Outline::default()),
        (
            row(40),
            Name::new("last row"),
            BorderColor::all(Color::WHITE)
        ),
    ]);
    let mut both = game.step_frames(2).compare_restored(engine());
    both.assert_same_for(3).on_both(|game| {
        let world = game.world_mut();
        let mut rows = world.query_filtered::<(&ComputedNode, &UiGlobalTransform), With<Name>>();
        let (node, at) = rows.single(world).unwrap();
        assert_eq!(
            (node.size, at.translation),
            (Vec2::new(120.0, 40.0), Vec2::new(68.0, 78.0))
        );
    });
    // Bevy makes one for an image, but a game may write its own.
    assert_skipped(&game, &["bevy_a11y::AccessibilityNode"]);
}

fn slide() -> Tween {
    let lens = TransformPositionLens {
        start: Vec3::ZERO,
        end: Vec3::X * 64.0,
    };
    Tween::new(EaseFunction::QuadraticIn, Duration::from_secs(1), lens)
}

#[test]
fn the_comparison_names_a_tween_as_lost() {
    let mut game = engine();
    add(
        &mut game,
        (
            Name::new("door"),
            Transform::default(),
            TweenAnim::new(slide()),
        ),
    );
    let difference = game
        .step_frames(10)
        .compare_restored(engine())
        .play(1)
        .unwrap_err();
    assert_eq!(
        difference.component.as_deref(),
        Some("bevy_tweening::TweenAnim")
    );
    assert!(difference.to_string().contains("`save_as`"), "{difference}");
}

/// A tween holds a closure, so the game saves how far it is and builds it again.
#[test]
fn a_tween_with_a_rule_plays_on_to_its_end() {
    let with_rule = || {
        let mut game = engine();
        game.save_as::<TweenAnim, Duration>(
            |anim| anim.tweenable().elapsed(),
            |elapsed| {
                let mut tween = slide();
                bevy_tweening::Tweenable::set_elapsed(&mut tween, elapsed);
                TweenAnim::new(tween)
            },
        );
        game
    };
    let mut game = with_rule();
    let door = add(&mut game, (Transform::default(), TweenAnim::new(slide())));
    game.step_frames(10)
        .compare_restored(with_rule())
        .assert_same_for(60);
    assert_eq!(
        game.world().get::<Transform>(door).unwrap().translation.x,
        64.0
    );
}
