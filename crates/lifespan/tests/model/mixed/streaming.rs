//! An anchor and roamers along a line of cells, and where streaming must have left them.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Level, prelude::*};
use bevy_math::Vec3;
use bevy_transform::components::Transform;

use super::requests::Requests;

/// Where the anchor and the roamers go. Each is in one cell or in none, and on no radius.
pub const SPOTS: &[f32] = &[5.0, 9.0, 13.0, 15.0, 25.0, 90.0, f32::NAN];

const WIDTH: f32 = 10.0;
const ANCHOR: StreamingAnchor = StreamingAnchor::new(2.0, 4.0);

/// Set once the game has done something that may keep a near cell off.
#[derive(Resource, Default)]
pub struct Overruled(pub bool);

pub fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

pub fn bounds() -> StreamingBounds {
    StreamingBounds::new(Vec3::ZERO, Vec3::X * WIDTH)
}

pub fn move_anchor(world: &mut World, x: f32) {
    let mut anchors = world.query_filtered::<&mut Transform, With<StreamingAnchor>>();
    match anchors.single_mut(world) {
        Ok(mut place) => *place = at(x),
        Err(_) => _ = world.spawn((ANCHOR, at(x), NotSaved)),
    }
}

/// In any frame an anchor may ask for a cell, which may then fail.
pub fn note_wishes(cells: Query<Entity, With<StreamingBounds>>, mut requests: ResMut<Requests>) {
    for cell in &cells {
        requests.note_wish(cell);
    }
}

/// Near cells are loaded, far ones are not, and a roamer in a loaded cell is its member.
pub fn check(world: &mut World, found: &mut Vec<String>) {
    let mut anchors = world.query_filtered::<&Transform, With<StreamingAnchor>>();
    let anchor = (anchors.single(world)).map_or(f32::NAN, |it| it.translation.x);
    let mut cells = world.query::<(Entity, &SubScene, &StreamingBounds, &SubSceneSections)>();
    let mut loaded = Vec::new();
    for (cell, scene, bounds, sections) in cells.iter(world) {
        let start = scene.placement().translation.x;
        let distance = (anchor - anchor.clamp(start, start + WIDTH)).abs();
        let is_loaded = sections.is_loaded(bounds.section);
        let is_owed = !world.resource::<Overruled>().0
            && (bounds.section == 0 || sections.is_loaded(0))
            && distance <= ANCHOR.load_radius;
        if (is_owed && !is_loaded) || (distance > ANCHOR.unload_radius && is_loaded) {
            found.push(format!("{cell} is {distance} away, with {sections:?}"));
        }
        let membership = InSubScene::new(cell).in_section(bounds.section);
        loaded.push((start..start + WIDTH, is_loaded.then_some(membership)));
    }

    type Free = (Without<LinkedTo>, Without<Persistent>, Without<Remains>);
    let mut roamers = world.query_filtered::<EntityRef, (With<Roaming>, Free)>();
    for roamer in roamers.iter(world) {
        let parent = roamer.get().map(ChildOf::parent);
        if parent.is_some_and(|parent| world.get::<Level>(parent).is_none()) {
            continue;
        }
        let x = roamer.get::<Transform>().unwrap().translation.x;
        let mut around = loaded.iter().filter(|(span, _)| span.contains(&x));
        // A restore can put two cells in one place.
        if let (Some((_, Some(wanted))), None) = (around.next(), around.next())
            && !roamer.get().is_some_and(|of| is_part_of(*of, *wanted))
        {
            found.push(format!("{} at {x} is not in {wanted:?}", roamer.id()));
        }
    }
}

/// A cell that is a whole subscene has all of its sections.
fn is_part_of(of: InSubScene, cell: InSubScene) -> bool {
    of == cell || of.in_section(0) == cell
}
