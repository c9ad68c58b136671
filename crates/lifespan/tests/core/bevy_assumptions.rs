//! What the core takes for granted about Bevy. After an upgrade, a failure here names the cause.

use bevy_ecs::{
    change_detection::Tick,
    entity_disabling::DefaultQueryFilters,
    relationship::RelationshipSourceCollection,
    system::{SystemBuffer, SystemMeta},
};

use crate::support::*;

#[derive(Component)]
#[component(summary_tick)]
struct Flag(bool);

/// Whether `write` leaves the summary tick of the entity's table newer than it was told.
fn touches(write: impl FnOnce(&mut World, Entity)) -> bool {
    let mut world = World::new();
    world.spawn((Flag(false), Tag));
    let entity = world.spawn(Flag(false)).id();
    let before: Tick = world.increment_change_tick();
    write(&mut world, entity);
    let table = &world.storages().tables[world.entity(entity).location().table_id];
    let summary = table.get_summary_tick(world.component_id::<Flag>().unwrap());
    summary
        .unwrap()
        .get()
        .is_newer_than(before, world.change_tick())
}

#[test]
fn a_summary_tick_follows_writes_and_the_rows_that_were_written() {
    assert!(!touches(|_, _| {}));
    assert!(touches(|world, entity| world
        .get_mut::<Flag>(entity)
        .unwrap()
        .0 = true));
    assert!(touches(
        |world, entity| _ = world.entity_mut(entity).insert(Flag(true))
    ));
    assert!(touches(
        |world, entity| _ = world.entity_mut(entity).insert(Flag(true)).insert(Tag)
    ));
    assert!(!touches(
        |world, entity| _ = world.entity_mut(entity).insert(Tag)
    ));
}

#[test]
fn an_untyped_write_leaves_the_summary_tick_which_is_why_tables_are_audited() {
    assert!(!touches(|world, entity| {
        let id = world.component_id::<Flag>().unwrap();
        world.get_mut_by_id(entity, id).unwrap().as_mut();
    }));
}

#[test]
fn a_sparse_disabling_component_takes_the_slices_away() {
    let has_slices = |hides_sparsely| {
        Game::new(hides_sparsely).run(|mut all: Query<&mut Fuse>| all.contiguous_iter_mut().is_ok())
    };
    assert_eq!([false, true].map(has_slices), [true, false]);
}

#[test]
fn only_disabled_hides_entities_by_default() {
    let world = World::new();
    let hiding: Vec<_> = world
        .resource::<DefaultQueryFilters>()
        .disabling_ids()
        .collect();
    assert_eq!(hiding, [world.component_id::<Disabled>().unwrap()]);
}

#[test]
fn a_query_keeps_the_default_filters_that_it_was_built_with() {
    let mut world = World::new();
    let filters = core::mem::replace(&mut *world.resource_mut(), DefaultQueryFilters::empty());
    let mut query = world.query::<&Tag>();
    world.insert_resource(filters);
    world.spawn((Tag, Disabled));
    assert_eq!(query.iter(&world).count(), 1);
}

#[test]
fn a_list_of_members_is_searched_from_its_end() {
    let [twice, once] = [1, 2].map(|index| Entity::from_raw_u32(index).unwrap());
    let mut list = vec![twice, once, twice];
    RelationshipSourceCollection::remove(&mut list, twice);
    assert_eq!(list, [twice, once]);
}

#[test]
fn an_owner_with_an_empty_list_takes_nothing_along() {
    let mut world = World::new();
    let parent = world.spawn_empty().id();
    let child = world.spawn(ChildOf(parent)).id();
    world
        .get_mut::<Children>(parent)
        .unwrap()
        .collection_mut_risky()
        .clear();
    world.despawn(parent);
    assert!(world.despawn(child));
}

#[test]
fn apply_deferred_reaches_the_parameters_of_a_system_that_has_never_run() {
    #[derive(Default)]
    struct Spawner;
    impl SystemBuffer for Spawner {
        fn queue(&mut self, _: &SystemMeta, mut world: bevy_ecs::world::DeferredWorld) {
            world.commands().spawn(Tag);
        }
    }
    let mut world = World::new();
    let nested = |_: ParamSet<(Option<Deferred<Spawner>>,)>| {};
    let mut system = IntoSystem::into_system(nested.pipe(|_: Deferred<Spawner>| {}));
    system.initialize(&mut world);
    system.apply_deferred(&mut world);
    world.flush();
    assert_eq!(world.query::<&Tag>().iter(&world).count(), 2);
}

#[test]
fn whatever_can_move_a_row_is_deferred_or_exclusive() {
    fn may_move<M>(system: impl IntoSystem<(), (), M>) -> bool {
        let mut system = IntoSystem::into_system(system);
        system.initialize(&mut World::new()).is_exclusive() || system.has_deferred()
    }
    assert!(may_move(|_: Commands| {}) && may_move(|_: ParallelCommands| {}));
    assert!(may_move(|_: &mut World| {}));
    assert!(!may_move(|_: InstantiateCommands, _: Query<&mut Tag>| {}));
}

#[test]
fn system_keys_ascend_in_the_order_of_registration() {
    let mut schedule = Schedule::default();
    schedule
        .add_systems((|| {}, (|_: Commands| {}, || {})))
        .add_systems(|_: Commands| {});
    schedule.graph_mut().initialize(&mut World::new());
    let mut systems: Vec<_> = schedule.graph().systems.iter().collect();
    systems.sort_by_key(|&(key, ..)| key);
    let deferred: Vec<_> = systems
        .iter()
        .map(|(_, system, _)| system.has_deferred())
        .collect();
    assert_eq!(deferred, [false, true, false, true]);
}

#[test]
fn messages_pile_up_while_no_fixed_step_runs() {
    #[derive(Message)]
    struct Ping;
    let mut game = Game::new(false);
    game.add_message::<Ping>()
        .add_systems(Update, |mut pings: MessageWriter<Ping>| {
            _ = pings.write(Ping)
        });
    game.world_mut()
        .resource_mut::<bevy_time::Time<bevy_time::Virtual>>()
        .pause();
    assert_eq!(
        game.step_frames(10)
            .world()
            .resource::<Messages<Ping>>()
            .len(),
        10
    );
}
