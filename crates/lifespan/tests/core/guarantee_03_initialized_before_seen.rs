use crate::support::*;

struct AfterUpdate;

impl Phase for AfterUpdate {}

fn spawn_into<P: Phase>(mut buffer: PhaseCommands<P>) {
    buffer.spawn((Lifecycle::default(), Value(0)));
}

fn set_up(mut new: Initializing<&mut Value>) {
    new.iter_mut().for_each(|mut value| value.0 += 7);
}

#[test]
fn gameplay_never_reads_the_placeholder_value_from_any_buffer() {
    use bevy_lifespan::{DestroyPhase, EndInitializePhase, InstantiatePhase};
    fn read(all: Query<&Value>) {
        assert!(all.iter().all(|value| value.0 == 7));
    }
    on_both_paths(|game| {
        let spawners = || {
            (
                spawn_into::<InstantiatePhase>,
                spawn_into::<EndInitializePhase>,
                spawn_into::<DestroyPhase>,
                spawn_into::<AfterUpdate>,
            )
        };
        game.add_phase::<AfterUpdate>(PostUpdate)
            .add_systems(InitializeSystemGroup, (set_up, spawners().run_if(run_once)))
            .add_systems(DestroySystemGroup, spawners())
            .add_systems(FixedUpdate, read)
            .add_systems(Update, (read, spawners().run_if(run_once)))
            .add_systems(LateUpdate, read)
            .add_systems(Last, read);
        let victim = game.spawn(());
        assert_eq!(game.mark(victim).step().step().values(), [7; 12]);
    });
}

#[test]
fn what_enters_in_the_scene_group_is_initialized_before_gameplay() {
    on_both_paths(|game| {
        let load = |mut commands: Commands| {
            commands.spawn((InitializeSubSceneEntity::default(), Value(0)));
        };
        let (seen, list) = List::pair();
        game.add_systems(SceneSystemGroup, load)
            .add_systems(InitializeSystemGroup, set_up)
            .add_systems(BeginSimulationSystemGroup, move |value: Single<&Value>| {
                list.push(value.0)
            });
        game.step();
        assert_eq!(seen.take(), [7]);
    });
}

#[test]
fn a_plain_spawn_is_initialized_at_the_next_pass() {
    on_both_paths(|game| {
        let spawn = |mut commands: Commands| _ = commands.spawn((Lifecycle::default(), Value(0)));
        game.add_systems(Update, spawn.run_if(run_once))
            .add_systems(InitializeSystemGroup, set_up);
        game.spawn(Value(10));
        assert_eq!(game.step().values(), [17, 0]);
        assert_eq!(game.step().values(), [17, 7]);
    });
}

#[test]
fn a_hidden_entity_waits_until_it_is_shown() {
    on_both_paths(|game| {
        // So many that only noticing the removal can find the one that is shown.
        game.world_mut()
            .spawn_batch(vec![Lifecycle::default(); 30_000]);
        game.step().born();
        let entity = game.spawn(Tag);
        assert_eq!(game.hide(entity).step().step().born(), []);
        assert_eq!(game.show(entity).step().born(), [entity]);
        assert_eq!(game.hide(entity).step().show(entity).step().born(), []);
    });
}

#[test]
fn a_disabling_component_that_is_registered_later_hides_too() {
    #[derive(Component)]
    struct Pooled;
    on_both_paths(|game| {
        game.step().register_disabling_component::<Pooled>();
        let entity = game.spawn(Pooled);
        assert_eq!(game.step().step().born(), []);
        game.entity(entity).remove::<Pooled>();
        assert_eq!(game.step().born(), [entity]);
    });
}

#[test]
fn requiring_the_flag_enrols_a_type_and_enabling_it_again_repeats_the_pass() {
    #[derive(Component)]
    #[require(InitializeEntity)]
    struct Ship;
    on_both_paths(|game| {
        let ship = game.spawn_plain(Ship);
        assert!(!game.get::<DestroyEntity>(ship).unwrap().is_enabled());
        assert_eq!(game.step().born(), [ship]);
        assert!(!game.get::<InitializeEntity>(ship).unwrap().is_enabled());
        game.get_mut::<InitializeEntity>(ship).enable();
        assert_eq!(game.step().step().born(), [ship]);
    });
}
