//! Follows one behavior through its whole life, then plays a small scene with a service, a scene
//! manager, an actor, a health bar and a follow camera.

use core::time::Duration;

use bevy_app::{App, AppExit, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_lifespan::{LoadSubScene, SceneSource, SubScene, prelude::*};
use bevy_math::Vec2;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};

/// Bevy's fixed step, so that each frame after the first has exactly one.
const FRAME: Duration = Duration::from_micros(15_625);

fn main() {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, LifecyclePlugins))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .add_behavior::<Mayfly>()
        .add_behavior::<Referee>()
        .add_behavior::<Runner>()
        .add_behavior::<HealthBar>()
        .add_behavior::<FollowCamera>();
    let camera = app.world_mut().spawn(Position::default()).id();
    app.world_mut().resource_mut::<Cameras>().add(camera);
    app.update();

    println!("One life, a frame long:");
    let mayfly = app.world_mut().spawn(Mayfly).id();
    app.update();
    app.world_mut().entity_mut(mayfly).destroy();
    app.update();

    println!("\nA camera with nobody to follow:");
    let follow = FollowCamera(Vec2::new(-3.0, 2.0));
    app.world_mut().entity_mut(camera).insert(follow);
    app.update();
    for held in app.world().held_behaviors() {
        println!("  {held}");
    }

    println!("\nA race:");
    app.add_service(Audio::default());
    step_until(&mut app, |world| {
        count::<Audio>(world, |s| s.is_started()) == 1
    });
    let track = app.world_mut().spawn(track().load_at_start()).id();
    step_until(&mut app, |world| count::<Runner>(world, |_| true) == 1);
    step_until(&mut app, |world| count::<Runner>(world, |_| true) == 0);

    println!("\nThe track unloads, and the game ends:");
    let mut load = app.world_mut().get_mut::<LoadSubScene>(track);
    load.as_mut().expect("a subscene has the flag").disable();
    app.update();
    app.world_mut().write_message(AppExit::Success);
    app.update();
}

fn step_until(app: &mut App, is_done: impl Fn(&mut World) -> bool) {
    while !is_done(app.world_mut()) {
        app.update();
    }
}

fn count<T: Behavior>(world: &mut World, is: fn(&bevy_lifespan::BehaviorStatus) -> bool) -> usize {
    let mut all = world.query::<&Behaviors>();
    let statuses = all.iter(world).filter_map(Behaviors::get::<T>);
    statuses.filter(|status| is(status)).count()
}

fn track() -> SubScene {
    SubScene::new(SceneSource::code(|scene| {
        let runner = (Runner { speed: 64.0 }, Health(4), Position::default());
        scene.spawn((runner, children![HealthBar]));
        scene.spawn(Referee::default());
        Ok(())
    }))
}

#[derive(Component)]
struct Mayfly;

#[behavior]
#[rustfmt::skip]
impl Mayfly {
    fn loaded(&self) { println!("  loaded"); }
    fn attached(&self) { println!("  attached"); }
    fn enabled(&self) { println!("  enabled"); }
    fn start(&self) { println!("  start"); }
    fn fixed_update(&self) { println!("  fixed_update"); }
    fn update(&self) { println!("  update"); }
    fn late_update(&self) { println!("  late_update"); }
    fn pre_render(&self) { println!("  pre_render"); }
    fn draw(&self) { println!("  draw"); }
    fn stop(&self) { println!("  stop"); }
    fn disabled(&self) { println!("  disabled"); }
    fn detached(&self) { println!("  detached"); }
    fn destroyed(&self) { println!("  destroyed"); }
}

#[derive(Component, Default)]
struct Position(Vec2);

#[derive(Component)]
struct Health(usize);

#[derive(Component, Default)]
struct Audio {
    sounds: Vec<&'static str>,
    volume: ConfigValue<u8>,
}

impl Audio {
    fn play(&self, sound: &str) {
        if self.sounds.contains(&sound) {
            println!("  audio: {sound}, at volume {}", *self.volume);
        }
    }
}

#[behavior(service)]
impl Audio {
    fn attached(&mut self, scope: CleanupScope) -> Attach<Self> {
        scope.on_change(&self.volume, |In(volume)| {
            println!("  audio: the volume is now {volume}")
        });
        scope.defer(|_| println!("  audio: the device is closed"));
        let read_bank = async { vec!["whistle", "thud"] };
        Attach::after(read_bank, |audio: &mut Self, sounds| {
            println!("  audio: read {} sounds in the background", sounds.len());
            audio.sounds = sounds;
            audio.volume.set(7);
        })
    }
}

#[derive(Component, Default)]
struct Referee {
    best: f32,
}

#[behavior(scene_manager)]
impl Referee {
    fn start(&self, audio: Service<&Audio>) {
        println!("  referee: go!");
        audio.play("whistle");
    }

    fn stop(&self) {
        println!("  referee: the best run was {} m", self.best);
    }
}

#[derive(Component)]
struct Runner {
    speed: f32,
}

#[behavior(actor)]
impl Runner {
    fn fixed_update(&self, position: &mut Position, time: Res<Time>) {
        position.0.x += self.speed * time.delta_secs();
    }

    fn update(&self, health: &mut Health, destroy: &mut DestroyEntity) {
        health.0 -= 1;
        if health.0 == 0 {
            destroy.enable();
        }
    }

    fn stop(&self, at: &Position, mut referee: SceneManager<&mut Referee>, audio: Service<&Audio>) {
        referee.best = referee.best.max(at.0.x);
        audio.play("thud");
    }
}

#[derive(Component)]
struct HealthBar;

#[behavior]
impl HealthBar {
    fn draw(
        &self,
        health: Ancestor<&Health>,
        camera: Res<CurrentCamera>,
        at: Query<&Position>,
    ) -> Result {
        let seen_from = at.get(camera.entity())?.0;
        println!("  [{:<4}] seen from {seen_from}", "#".repeat(health.0));
        Ok(())
    }
}

#[derive(Component)]
struct FollowCamera(Vec2);

#[behavior]
impl FollowCamera {
    fn late_update(&self, position: &mut Position, runner: Tagged<Runner, &Position>) {
        position.0 = runner.0 + self.0;
    }

    fn stop(&self) {
        println!("  camera: lost the runner");
    }
}
