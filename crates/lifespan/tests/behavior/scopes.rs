//! Clean-up scopes, and the subscriptions that they hold.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_tasks::{IoTaskPool, Task};

use crate::probe::*;

fn note(step: &'static str) -> impl Fn(&mut World) + Send + Sync {
    move |world| (world.resource_mut::<Log>()).note(Entity::PLACEHOLDER, "", step)
}

#[derive(Component)]
struct Tidy;

#[behavior]
impl Tidy {
    fn loaded(&self, scope: CleanupScope) {
        scope.defer(note("life"));
    }

    fn attached(&self, scope: CleanupScope) {
        scope.defer(note("older"));
    }

    fn start(&self, scope: CleanupScope) {
        scope.defer(note("newer"));
    }

    fn detached(&self, mut commands: Commands) {
        commands.queue(note("detached"));
    }

    fn destroyed(&self, mut commands: Commands) {
        commands.queue(note("destroyed"));
    }
}

#[test]
fn scopes_run_newest_first_however_the_element_ends() {
    let whole: &[&str] = &["detached", "newer", "older", "destroyed", "life"];
    let scopes_only: &[&str] = &["newer", "older", "life"];
    let ends: [(fn(EntityWorldMut), &[&str]); 7] = [
        (
            |mut entity| _ = entity.detach_behavior::<Tidy>(),
            &whole[..3],
        ),
        (|mut entity| _ = entity.destroy(), whole),
        (|mut entity| _ = entity.remove_behavior::<Tidy>(), whole),
        (|entity| entity.into_world_mut().shut_down(), whole),
        (|entity| entity.despawn(), scopes_only),
        (|mut entity| _ = entity.remove::<Tidy>(), scopes_only),
        (|mut entity| _ = entity.clear(), scopes_only),
    ];
    for (end, steps) in ends {
        let mut game = game(|app| app.add_behavior::<Tidy>());
        let entity = game.spawn(Tidy);
        end(game.step().entity(entity));
        assert_eq!(game.step_frames(2).steps(), steps);
    }
}

#[derive(Component)]
struct Mixer {
    volume: ConfigValue<u32>,
}

#[behavior(service)]
impl Mixer {}

fn set_volume(game: &mut Harness, volume: u32) {
    let world = game.world_mut();
    let mut mixer = world.query::<&mut Mixer>().single_mut(world).unwrap();
    mixer.volume.set(volume);
}

#[derive(Component)]
struct Enemy;

#[test]
fn a_scope_holds_subscriptions_to_queries_stages_and_config_values() {
    #[derive(Component)]
    struct Listener;

    #[behavior]
    impl Listener {
        fn attached(&self, scope: CleanupScope, mixer: Service<&Mixer>) {
            scope.watch(Watch::<(), With<Enemy>>::new().on_qualify(
                |_: In<Entity>, mut commands: Commands| commands.queue(note("qualify")),
            ));
            scope.on_stage(Stage::LateUpdate, 0, note("stage"));
            scope.on_change(&mixer.volume, |In(volume), mut commands: Commands| {
                commands.queue(note(["mute", "quiet", "loud"][volume as usize]));
            });
        }
    }

    let volume = 0.into();
    let mut game = game(|app| app.add_service(Mixer { volume }).add_behavior::<Listener>());
    let entity = game.spawn(Listener);
    assert_eq!(game.step().steps(), ["stage"]);
    game.spawn(Enemy);
    for volume in [0, 2, 2, 1] {
        set_volume(&mut game, volume);
    }
    assert_eq!(game.step().steps(), ["loud", "quiet", "qualify", "stage"]);

    game.spawn(Enemy);
    set_volume(&mut game, 0);
    game.entity(entity).despawn();
    assert_eq!(game.step().steps(), NOTHING);
}

#[test]
fn a_config_value_tells_a_closure_at_once_until_it_is_cancelled() {
    let (sender, heard) = std::sync::mpsc::channel();
    let mut value = ConfigValue::new(1);
    let subscription = value.subscribe(move |&new| sender.send(new).unwrap());
    assert_eq!([value.set(1), value.set(2)], [false, true]);
    subscription.cancel();
    value.set(3);
    assert_eq!(heard.iter().collect::<Vec<_>>(), [2]);
    assert_eq!(*value, 3);
}

#[test]
fn async_work_can_wait_for_the_end_of_a_scope() {
    #[derive(Component)]
    struct Streamer(Option<Task<()>>);

    #[behavior]
    impl Streamer {
        fn attached(&mut self, scope: CleanupScope) {
            self.0 = Some(IoTaskPool::get().spawn(scope.ended()));
        }
    }

    let mut game = game(|app| app.add_behavior::<Streamer>());
    let entity = game.spawn(Streamer(None));
    let task = game
        .step()
        .entity(entity)
        .get_mut::<Streamer>()
        .unwrap()
        .0
        .take()
        .unwrap();
    game.step_frames(20);
    assert!(!task.is_finished());
    game.entity(entity).destroy();
    game.wait_until(|_| task.is_finished());
}
