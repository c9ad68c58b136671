//! A cannon shoots at the weakest target until none is left.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_reflect::Reflect;

#[derive(Component, Reflect)]
#[reflect(Component)]
#[require(InitializeEntity)]
#[type_path = "web"]
struct Cannon {
    frames_to_reload: u32,
}

#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
#[require(InitializeEntity)]
#[type_path = "web"]
pub struct Target {
    pub health: u32,
}

/// It hits when its time of flight is up.
#[derive(Component, Reflect, Countdown)]
#[reflect(Component)]
#[type_path = "web"]
pub struct Shot(pub f32);

#[derive(Resource, Reflect, Default, Debug)]
#[type_path = "web"]
pub struct Score {
    shots: u32,
    hits: u32,
    fallen: Vec<String>,
}

/// Counts the targets that enter and leave this world, restored ones too.
#[derive(Resource, Default, Debug)]
pub struct Census {
    entered: usize,
    left: usize,
}

pub fn plugin(app: &mut App) {
    app.add_plugins(DestroyTimer::<Shot>::default())
        .register_type::<Cannon>()
        .register_type::<Target>()
        .register_type::<Shot>()
        .init_resource::<Census>()
        .init_resource::<Score>()
        .save_resource::<Score>()
        .add_behavior::<Cannon>()
        .add_systems(InitializeSystemGroup, (count_shots, count_entering))
        .add_systems(DestroySystemGroup, (hit, fall, count_leaving).chain());
}

#[behavior]
impl Cannon {
    fn update(&mut self, targets: Query<&Target>, mut buffer: InstantiateCommands) {
        if self.frames_to_reload > 0 {
            self.frames_to_reload -= 1;
        } else if !targets.is_empty() {
            self.frames_to_reload = 7;
            buffer.spawn_pooled(Shot(0.05));
        }
    }
}

fn count_shots(new: Initializing<(), With<Shot>>, mut score: ResMut<Score>) {
    score.shots += new.iter().count() as u32;
}

fn hit(
    landed: Destroying<(), With<Shot>>,
    mut targets: Query<(&mut Target, &mut DestroyEntity)>,
    mut score: ResMut<Score>,
) {
    for () in landed.killed() {
        let standing = targets.iter_mut().filter(|(target, _)| target.health > 0);
        if let Some((mut target, mut destroy)) = standing.min_by_key(|(target, _)| target.health) {
            score.hits += 1;
            target.health -= 1;
            if target.health == 0 {
                destroy.enable();
            }
        }
    }
}

fn fall(dying: Destroying<&Name, With<Target>>, mut score: ResMut<Score>) {
    score.fallen.extend(dying.killed().map(Name::to_string));
}

fn count_entering(new: Entering<(), With<Target>>, mut census: ResMut<Census>) {
    census.entered += new.iter().count();
}

fn count_leaving(gone: Leaving<Target>, mut census: ResMut<Census>) {
    census.left += gone.iter().count();
}
