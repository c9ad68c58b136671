//! What an element can learn of its own death, and the fixed steps that follow a mark.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

#[derive(Resource, Default)]
struct Marks(Vec<(&'static str, Option<DestroyReason>)>);

#[derive(Component)]
struct Mortal;

#[behavior]
impl Mortal {
    fn late_update(&self, mark: DestroyMark, mut marks: ResMut<Marks>) {
        assert_eq!(mark.is_marked(), mark.reason().is_some());
        marks.0.push(("late_update", mark.reason()));
    }

    fn destroyed(&self, mark: DestroyMark, mut marks: ResMut<Marks>) {
        marks.0.push(("destroyed", mark.reason()));
    }
}

fn marks(game: &mut Harness) -> Vec<(&'static str, Option<DestroyReason>)> {
    std::mem::take(&mut game.world_mut().resource_mut::<Marks>().0)
}

#[test]
fn a_callback_learns_that_its_entity_is_marked_and_why() {
    let mut game = game(|app| app.init_resource::<Marks>().add_behavior::<Mortal>());
    let entity = game.spawn(Mortal);
    assert_eq!(marks(game.step()), [("late_update", None)]);
    let kill = move |mut commands: Commands| _ = commands.entity(entity).destroy();
    game.add_systems(bevy_app::Update, kill.run_if(run_once));
    let request = Some(DestroyReason::Request);
    assert_eq!(
        marks(game.step_frames(2)),
        [("late_update", request), ("destroyed", request)]
    );

    let owner = game.spawn(Lifecycle::default());
    let [_, removed, _] = [
        game.spawn((Mortal, ChildOf(owner))),
        game.spawn(Mortal),
        game.spawn(Mortal),
    ];
    marks(game.step());
    game.entity(removed).remove_behavior::<Mortal>();
    game.entity(owner).destroy();
    game.world_mut().run_rounds();
    game.world_mut().shut_down();
    let reasons = [None, request, Some(DestroyReason::Shutdown)];
    assert_eq!(
        marks(&mut game),
        reasons.map(|reason| ("destroyed", reason))
    );
}

#[test]
fn a_status_tells_that_its_element_is_destroyed() {
    probe!(Plain);
    let mut game = game(|app| app.add_behavior::<Plain>());
    let entity = game.spawn(Plain);
    game.step().entity(entity).detach_behavior::<Plain>();
    assert!(!game.step().status::<Plain>(entity).is_destroyed());
    game.entity(entity).remove_behavior::<Plain>();
    assert!(game.status::<Plain>(entity).is_destroyed());
    game.entity(entity).insert(Plain);
    assert!(!game.status::<Plain>(entity).is_destroyed());
}

macro_rules! bullet {
    ($name:ident $($option:ident)?, |$entity:ident, $argument:ident: $ty:ty| $mark:expr) => {
        #[derive(Component, Default)]
        struct $name(u32);

        #[behavior($($option)?)]
        impl $name {
            fn fixed_update(&mut self, $entity: Entity, mut log: ResMut<Log>, $argument: $ty) {
                log.note($entity, "", "fixed_update");
                self.0 += 1;
                if self.0 == 2 {
                    $mark;
                }
            }

            fn update(&self, entity: Entity, mut log: ResMut<Log>) {
                log.note(entity, "", "update");
            }
        }
    };
}

bullet!(Usual, |entity, flag: &mut DestroyEntity| flag.enable());
bullet!(ByFlag skip_fixed_when_marked, |entity, flag: &mut DestroyEntity| flag.enable());
bullet!(ByCommand skip_fixed_when_marked, |entity, commands: Commands| {
    let mut commands = commands;
    commands.entity(entity).destroy();
});

/// A frame of four fixed steps, in the second of which the element marks its entity.
fn fixed_steps_of<T: Behavior + Default>() -> (Harness, Entity, usize) {
    let mut game = game(|app| app.add_behavior::<T>());
    let entity = game.spawn(T::default());
    let steps = game.step_by(Harness::FRAME * 4).steps();
    assert_eq!(steps.last(), Some(&"update"));
    (game, entity, steps.len() - 1)
}

#[test]
fn a_type_can_skip_the_fixed_steps_that_follow_its_mark() {
    assert_eq!(fixed_steps_of::<Usual>().2, 4);
    assert_eq!(fixed_steps_of::<ByCommand>().2, 2);
    let (mut game, entity, steps) = fixed_steps_of::<ByFlag>();
    assert_eq!(steps, 2);
    game.switch::<DestroyEntity>(entity, false);
    assert_eq!(game.step().steps(), ["fixed_update", "update"]);
}
