//! What the library takes for granted about Bevy. Each module is named for the one of ours that
//! relies on it, so a failure after an upgrade says where to look.

use bevy_ecs::{
    change_detection::{ContiguousMut, Tick},
    component::RequiredComponentsError,
    entity_disabling::DefaultQueryFilters,
    relationship::{RelationshipAccessor, RelationshipSourceCollection},
    system::{RunSystemOnce, SystemBuffer, SystemMeta},
    world::{DeferredWorld, FilteredEntityMut},
};

use crate::support::*;

#[derive(Component)]
#[component(summary_tick)]
struct Flag(bool);

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Sparse;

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

mod pass_scan {
    use super::*;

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
    fn a_summary_tick_follows_spawns_and_writes_through_a_query() {
        assert!(touches(|world, _| _ = world.spawn(Flag(true))));
        assert!(touches(|world, _| _ = world.spawn_batch([Flag(true)])));
        let through_a_query = |writes| {
            touches(|world, entity| {
                let mut query = world.query::<&mut Flag>();
                let mut flag = query.get_mut(world, entity).unwrap();
                if writes {
                    flag.0 = true;
                }
            })
        };
        assert_eq!([false, true].map(through_a_query), [false, true]);
    }

    #[test]
    fn an_untyped_write_leaves_the_summary_tick_which_is_why_tables_are_audited() {
        assert!(!touches(|world, entity| {
            let id = world.component_id::<Flag>().unwrap();
            world.get_mut_by_id(entity, id).unwrap().as_mut();
        }));
    }
}

mod pass_iter {
    use super::*;

    /// The `unsafe` fetch takes its table row from the archetype, and `prefetch` from the location.
    #[test]
    fn an_archetype_row_leads_to_the_table_row_where_archetypes_share_a_table() {
        let mut world = World::new();
        let all: Vec<_> = world.spawn_batch((0..8).map(Value)).collect();
        for index in [5, 1, 6] {
            world.entity_mut(all[index]).insert(Sparse);
        }
        world.despawn(all[0]);
        world.entity_mut(all[2]).insert(Tag);

        let mut rows_differ = false;
        for &entity in &all[1..] {
            let at = world.entities().get_spawned(entity).unwrap();
            let archetype = &world.archetypes()[at.archetype_id];
            let row = &archetype.entities()[at.archetype_row.index()];
            assert_eq!((row.id(), row.table_row()), (entity, at.table_row));
            let table = &world.storages().tables[archetype.table_id()];
            assert_eq!(table.entities()[at.table_row.index()], entity);
            rows_differ |= at.archetype_row.index() != at.table_row.index();
        }
        assert!(rows_differ);
    }
}

mod pass_query {
    use super::*;

    #[test]
    fn a_query_that_walks_tables_still_lists_each_archetype_that_it_matches() {
        let mut world = World::new();
        let mut query = world.query_filtered::<&Value, Without<Tag>>();
        let matching = [
            world.spawn(Value(0)).id(),
            world.spawn((Value(1), Sparse)).id(),
        ];
        world.spawn((Value(2), Tag));
        query.update_archetypes(&world);
        let archetypes = matching.map(|entity| world.entity(entity).archetype().id());
        assert_same(query.matched_archetypes().collect(), archetypes);
    }

    /// The pass fetches with a second state from `init_state`, which must equal the query's own.
    #[test]
    fn a_query_parameter_adds_no_access_to_the_state_of_its_data() {
        let mut world = World::new();
        let entity = world.spawn(Value(0)).id();
        let sees = move |mut query: Query<FilteredEntityMut>| {
            query.get_mut(entity).unwrap().get::<Value>().is_some()
        };
        assert!(!world.run_system_once(sees).unwrap());
    }
}

mod pass_slot {
    use super::*;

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
}

mod hidden {
    use super::*;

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
    fn showing_an_entity_leaves_a_removal_that_can_be_read_in_the_next_frame() {
        let mut world = World::new();
        world.spawn(Disabled).remove::<Disabled>();
        world.clear_trackers();
        let id = world.component_id::<Disabled>().unwrap();
        let removals = world.removed_components().get(id).unwrap();
        assert_eq!(removals.get_cursor().len(removals), 1);
    }
}

mod timer {
    use super::*;

    #[test]
    fn a_sparse_disabling_component_takes_the_slices_away() {
        let has_slices = |hides_sparsely| {
            Game::new(hides_sparsely)
                .run(|mut all: Query<&mut Fuse>| all.contiguous_iter_mut().is_ok())
        };
        assert_eq!([false, true].map(has_slices), [true, false]);
    }

    #[test]
    fn marking_a_slice_of_one_row_marks_that_row_alone() {
        let mut world = World::new();
        let first = world.spawn(Flag(false)).id();
        let second = world.spawn(Flag(false)).id();
        let spawned = world.increment_change_tick();
        let mut query = world.query::<&mut Flag>();
        for flags in query.query_mut(&mut world).contiguous_iter_inner().unwrap() {
            flags.slice(1..2)[0].0 = true;
        }
        let is_changed = |entity: Entity| {
            let ticks = world.entity(entity).get_change_ticks::<Flag>().unwrap();
            ticks.is_changed(spawned, world.read_change_tick())
        };
        assert_eq!([first, second].map(is_changed), [false, true]);
    }

    #[test]
    fn a_summary_tick_follows_a_slice_that_is_marked_and_not_one_that_is_only_taken() {
        let through_a_slice = |marks| {
            touches(|world, _| {
                let mut query = world.query::<&mut Flag>();
                for flags in query.query_mut(world).contiguous_iter_inner().unwrap() {
                    let (_, ticks) = ContiguousMut::bypass_change_detection_split(flags);
                    if marks {
                        ticks.slice(0..1).mark_all_as_changed();
                    }
                }
            })
        };
        assert_eq!([false, true].map(through_a_slice), [false, true]);
    }

    #[test]
    fn a_requirement_that_comes_after_the_first_entity_is_refused_for_that_reason() {
        let mut world = World::new();
        world.spawn(Tag);
        let late = world.try_register_required_components::<Tag, DestroyEntity>();
        assert!(matches!(
            late,
            Err(RequiredComponentsError::ArchetypeExists(_))
        ));
    }
}

mod destroy_despawn {
    use super::*;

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
}

mod destroy_relations {
    use super::*;

    /// The `unsafe` call hands the accessor a pointer to the whole component.
    #[test]
    #[expect(unsafe_code, reason = "the accessor has no safe form")]
    fn the_accessor_of_a_list_reads_it_from_a_pointer_to_its_component() {
        #[derive(Component)]
        #[relationship(relationship_target = Crew)]
        struct Aboard(Entity);

        #[derive(Component)]
        #[relationship_target(relationship = Aboard, linked_spawn)]
        #[repr(C)]
        struct Crew {
            _before_the_list: [usize; 3],
            #[relationship]
            members: Vec<Entity>,
        }

        let mut world = World::new();
        let ship = world.spawn_empty().id();
        let crew = [(); 2].map(|()| world.spawn(Aboard(ship)).id());
        let list = world.component_id::<Crew>().unwrap();
        let info = world.components().get_info(list).unwrap();
        let Some(&RelationshipAccessor::RelationshipTarget {
            iter,
            linked_spawn: true,
            relationship,
            ..
        }) = info.relationship_accessor()
        else {
            panic!("`Crew` does not show as a list that owns its members");
        };
        assert_eq!(Some(relationship), world.component_id::<Aboard>());
        // SAFETY: the pointer is to the component that this accessor was registered for.
        let members = unsafe { iter(world.get_by_id(ship, list).unwrap()) };
        assert_eq!(members.collect::<Vec<_>>(), crew);
    }

    #[test]
    fn removing_a_list_unlinks_its_members_and_despawns_none() {
        let mut world = World::new();
        let parent = world.spawn_empty().id();
        let child = world.spawn(ChildOf(parent)).id();
        let list = world.component_id::<Children>().unwrap();
        world.entity_mut(parent).remove_by_id(list);
        world.despawn(parent);
        assert!(!world.entity(child).contains::<ChildOf>());
    }

    #[test]
    fn archetypes_are_listed_by_index_and_stay_when_they_are_empty() {
        let mut world = World::new();
        let last = world.spawn(Tag);
        let emptied = last.archetype().id();
        last.despawn();
        world.clear_trackers();
        assert!(world.spawn(Sparse).archetype().id() > emptied);
        let indices = world.archetypes().iter().map(|all| all.id().index());
        assert!(indices.eq(0..world.archetypes().len()));
    }
}

mod destroy_walk {
    use super::*;

    #[test]
    fn the_length_of_entities_is_past_every_index_and_no_count_of_the_living() {
        let mut world = World::new();
        let all: Vec<_> = world.spawn_batch([Tag; 1000]).collect();
        let highest = all.iter().max_by_key(|entity| entity.index_u32()).unwrap();
        for entity in all.iter().filter(|&entity| entity != highest) {
            world.despawn(entity);
        }
        assert!(world.entities().len() > highest.index_u32());
    }
}

mod prefab_stamp {
    use super::*;

    #[test]
    fn the_explicit_components_of_a_bundle_leave_out_the_required_ones() {
        let mut world = World::new();
        let named = world.register_component::<InitializeEntity>();
        let bundle = world.register_bundle::<InitializeEntity>();
        assert_eq!(bundle.explicit_components(), [named]);
        assert!(!bundle.required_components().is_empty());
    }
}

mod buffer_param {
    use super::*;

    #[test]
    fn a_system_applies_its_parameters_and_an_observer_queues_them() {
        #[derive(Event)]
        struct Ping;
        #[derive(Resource, Default)]
        struct Calls(Vec<&'static str>);
        #[derive(Default)]
        struct Noter;
        impl SystemBuffer for Noter {
            fn apply(&mut self, _: &SystemMeta, world: &mut World) {
                world.resource_mut::<Calls>().0.push("apply");
            }

            fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
                world.resource_mut::<Calls>().0.push("queue");
            }
        }
        let mut world = World::new();
        world.init_resource::<Calls>();
        world.run_system_once(|_: Deferred<Noter>| {}).unwrap();
        world.add_observer(|_: On<Ping>, _: Deferred<Noter>| {});
        world.trigger(Ping);
        assert_eq!(world.resource::<Calls>().0, ["apply", "queue"]);
    }
}

mod order {
    use super::*;

    #[test]
    fn configuring_a_set_has_a_built_schedule_build_again() {
        let mut schedule = Schedule::default();
        schedule.add_systems(|| {}).run(&mut World::new());
        assert!(!schedule.is_changed());
        assert!(schedule.configure_sets(OrderFirst).is_changed());
    }
}

mod order_place {
    use super::*;

    #[test]
    fn apply_deferred_reaches_the_parameters_of_a_system_that_has_never_run() {
        #[derive(Default)]
        struct Spawner;
        impl SystemBuffer for Spawner {
            fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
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
}

mod order_pass {
    use super::*;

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
    fn a_system_added_after_a_removal_runs_after_those_it_conflicts_with() {
        use bevy_ecs::schedule::ScheduleCleanupPolicy::RemoveSystemsOnly;

        #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
        struct Removed;

        let order = List::default();
        let write = |word| {
            let say = order.say(word);
            move |_: Query<&mut Tag>| say()
        };
        let mut game = Game::new(false);
        game.add_systems(
            LateUpdate,
            (write("removed").in_set(Removed), write("older")),
        );
        game.step()
            .world_mut()
            .schedule_scope(LateUpdate, |world, schedule| {
                schedule
                    .remove_systems_in_set(Removed, world, RemoveSystemsOnly)
                    .unwrap();
                schedule.add_systems(write("newer"));
            });
        order.take();
        game.step();
        assert_eq!(order.take(), ["older", "newer"]);
    }

    #[test]
    fn a_weak_order_beside_a_priority_leaves_the_priority_standing() {
        let (order, slow) = List::pair();
        let first = move || {
            std::thread::sleep(core::time::Duration::from_millis(100));
            slow.push("first");
        };
        let systems = (
            first.in_set(Priority(1)),
            order.say("second").in_set(Priority(2)),
        );
        let mut game = Game::new(false);
        game.add_systems(Update, systems.chain_weak());
        game.step();
        assert_eq!(order.take(), ["first", "second"]);
    }
}

mod frame_plugin {
    use super::*;

    #[test]
    fn what_is_put_before_the_fixed_steps_follows_state_transitions_that_come_later() {
        use bevy_app::MainScheduleOrder;
        use bevy_ecs::schedule::ScheduleLabel;
        use bevy_state::{app::StatesPlugin, state::StateTransition};

        let mut app = App::new();
        let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
        order.insert_before(RunFixedMainLoop, SceneSystemGroup);
        app.add_plugins(StatesPlugin);
        let labels = &app.world().resource::<MainScheduleOrder>().labels;
        let wanted = [
            PreUpdate.intern(),
            StateTransition.intern(),
            SceneSystemGroup.intern(),
        ];
        assert!(labels.windows(3).any(|run| run == wanted), "{labels:?}");
    }
}

mod pause_clock {
    use super::*;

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
}

mod behavior_call_overlap {
    use super::*;

    /// `Overlap` is sound only if `ParamSet` checks and declares the access of both its halves.
    #[test]
    fn each_member_of_a_param_set_conflicts_with_the_parameters_around_it() {
        type Set<'w, 's> = ParamSet<
            'w,
            's,
            (
                Query<'static, 'static, (&'static mut Value, &'static mut Tag)>,
                Query<'static, 'static, (&'static mut Value, &'static mut Flag)>,
            ),
        >;
        fn initialize<M>(system: impl IntoSystem<(), (), M>) {
            IntoSystem::into_system(system).initialize(&mut World::new());
        }
        initialize(|_: Set, _: Query<&Fuse>| {});
        let conflicts: [fn(); 4] = [
            || initialize(|_: Set, _: Query<&Tag>| {}),
            || initialize(|_: Set, _: Query<&Flag>| {}),
            || initialize(|_: Query<&Tag>, _: Set| {}),
            || initialize(|_: Query<&Flag>, _: Set| {}),
        ];
        for conflict in conflicts {
            assert_says(&panic_message(conflict), &["B0001"]);
        }
    }
}
