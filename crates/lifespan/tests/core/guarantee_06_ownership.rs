use core::sync::atomic::{AtomicUsize, Ordering};

use bevy_ecs::{
    entity::MapEntities,
    relationship::{Relationship, RelationshipSourceCollection},
};

use crate::support::*;

#[derive(Component)]
#[relationship(relationship_target = Cargo)]
struct CargoOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = CargoOf, linked_spawn)]
struct Cargo(Vec<Entity>);

#[derive(Component)]
#[relationship(relationship_target = Admirers)]
struct Admires(Entity);

#[derive(Component)]
#[relationship_target(relationship = Admires)]
struct Admirers(Vec<Entity>);

#[test]
fn destruction_follows_every_linked_spawn_relationship_and_no_other() {
    on_both_paths(|game| {
        let root = game.spawn(());
        let linked = game.spawn(LinkedTo(root));
        let child = game.spawn(ChildOf(linked));
        let cargo = game.spawn(CargoOf(child));
        let admirer = game.spawn(Admires(root));
        assert_eq!(game.mark(root).step().died(), [root, linked, child, cargo]);
        assert!(game.exists(admirer) && !game.exists(cargo));
    });
}

#[test]
fn the_walk_goes_on_through_members_that_do_not_participate() {
    on_both_paths(|game| {
        let root = game.spawn(());
        let plain = game.spawn_plain(ChildOf(root));
        let leaf = game.spawn(LinkedTo(plain));
        assert_eq!(game.mark(root).step().died(), [root, leaf]);
        assert!(!game.exists(plain));
    });
}

#[test]
fn marking_everything_tagged_cleans_up_an_untagged_member_once() {
    on_both_paths(|game| {
        let root = game.spawn(Tag);
        let (untagged, tagged) = (
            game.spawn(LinkedTo(root)),
            game.spawn((Tag, LinkedTo(root))),
        );
        game.run(|mut all: Query<&mut DestroyEntity, With<Tag>>| {
            all.iter_mut().for_each(|mut flag| flag.enable());
        });
        assert_same(game.step().step().died(), [root, untagged, tagged]);
    });
}

#[test]
fn a_child_that_was_taken_off_lives() {
    on_both_paths(|game| {
        let parent = game.spawn(());
        let child = game.spawn(ChildOf(parent));
        game.step().mark(parent).entity(child).remove::<ChildOf>();
        assert_eq!(game.step().died(), [parent]);
        assert!(game.exists(child));
    });
}

#[test]
fn one_linked_to_a_dying_owner_during_the_pass_goes_through_the_group() {
    for max_rounds in [16, 1] {
        on_both_paths(|game| {
            game.settings().max_rounds = max_rounds;
            let (owner, old) = (game.spawn(Tag), game.spawn(Value(0)));
            let link = move |dying: Destroying<(), With<Tag>>,
                             mut commands: Commands,
                             mut buffer: DestroyCommands| {
                if !dying.is_empty() {
                    commands.entity(old).insert(LinkedTo(owner));
                    buffer.spawn((Lifecycle::default(), Value(1), ChildOf(owner)));
                }
            };
            game.add_systems(DestroySystemGroup, link);
            game.mark(owner)
                .step_frames(if max_rounds == 1 { 2 } else { 1 });
            let born = game.born();
            assert_eq!((born.len(), game.values()), (3, vec![]));
            assert_same(
                game.deaths(),
                born.into_iter().map(|e| (e, DestroyReason::Request, owner)),
            );
        });
    }
}

#[test]
fn one_that_outlives_its_owner_is_unlinked_and_keeps_its_own_members() {
    on_both_paths(|game| {
        let owner = game.spawn(());
        let heir = game.spawn((
            OutlivesOwner,
            ChildOf(owner),
            LinkedTo(owner),
            CargoOf(owner),
        ));
        let child = game.spawn(ChildOf(heir));
        assert_eq!(game.mark(owner).step().died(), [owner]);
        let links = game.entity(heir);
        assert!(
            !links.contains::<ChildOf>()
                && !links.contains::<LinkedTo>()
                && !links.contains::<CargoOf>()
        );
        assert_eq!(game.mark(heir).step().died(), [heir, child]);
    });
}

#[test]
fn diamonds_and_cycles_end() {
    on_both_paths(|game| {
        let top = game.spawn(Value(0));
        let (left, right) = (game.spawn(ChildOf(top)), game.spawn(LinkedTo(top)));
        let bottom = game.spawn((Value(1), ChildOf(left), CargoOf(right)));
        game.entity(top).insert((LinkedTo(bottom), CargoOf(left)));
        assert_same(game.mark(right).step().died(), [top, left, right, bottom]);
        assert!(game.values().is_empty());
    });
}

fn destroy_chain<R: Relationship>(length: u32, is_cycle: bool) {
    let run = move || {
        let mut world = World::new();
        world.init_lifecycle();
        let root = world.spawn(Lifecycle::default()).id();
        let link = |owner, _| world.spawn((Lifecycle::default(), R::from(owner))).id();
        let last = (1..length).fold(root, link);
        if is_cycle {
            world.entity_mut(root).insert(R::from(last));
        }
        world.entity_mut(root).destroy();
        world.run_rounds();
        let left = world.query::<&DestroyEntity>().iter(&world).count();
        (world.resource::<LifecycleStats>().deaths, left)
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    assert_eq!(
        thread.spawn(run).unwrap().join().unwrap(),
        (length.into(), 0)
    );
}

#[test]
fn a_chain_of_100_000_ends_on_a_small_stack() {
    destroy_chain::<ChildOf>(100_000, false);
}

#[test]
fn a_long_cycle_ends_on_a_small_stack_whatever_its_relationship() {
    destroy_chain::<LinkedTo>(10_000, true);
    destroy_chain::<CargoOf>(10_000, true);
}

#[test]
fn surviving_siblings_keep_their_order() {
    on_both_paths(|game| {
        let parent = game.spawn(());
        let all: Vec<_> = (0..60).map(|_| game.spawn(ChildOf(parent))).collect();
        all[..]
            .iter()
            .step_by(2)
            .for_each(|&child| _ = game.mark(child));
        let survivors: Vec<_> = all.into_iter().skip(1).step_by(2).collect();
        assert_eq!(game.step().get::<Children>(parent).unwrap()[..], survivors);
    });
}

static STEPS: AtomicUsize = AtomicUsize::new(0);

/// A list that counts how far each removal searches.
#[derive(MapEntities)]
struct CountingList(#[entities] Vec<Entity>);

impl RelationshipSourceCollection for CountingList {
    type SourceIter<'a> = <Vec<Entity> as RelationshipSourceCollection>::SourceIter<'a>;

    fn new() -> Self {
        Self(Vec::new())
    }
    fn with_capacity(_: usize) -> Self {
        Self::new()
    }
    fn reserve(&mut self, _: usize) {}
    fn shrink_to_fit(&mut self) {}
    fn add(&mut self, entity: Entity) -> bool {
        self.0.add(entity)
    }
    fn remove(&mut self, entity: Entity) -> bool {
        let searched = self.iter().rev().take_while(|&e| e != entity).count();
        STEPS.fetch_add(searched, Ordering::Relaxed);
        RelationshipSourceCollection::remove(&mut self.0, entity)
    }
    fn iter(&self) -> Self::SourceIter<'_> {
        self.0[..].iter().copied()
    }
    fn len(&self) -> usize {
        self.0.len()
    }
    fn clear(&mut self) {
        self.0.clear();
    }
    fn extend_from_iter(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.0.extend(entities);
    }
}

#[test]
fn members_of_a_registered_type_go_in_linear_time() {
    #[derive(Component)]
    #[relationship(relationship_target = Crew)]
    struct CrewOf(Entity);
    #[derive(Component)]
    #[relationship_target(relationship = CrewOf, linked_spawn)]
    struct Crew(CountingList);

    on_both_paths(|game| {
        let ship = game.spawn(());
        let crew: Vec<_> = (0..1000).map(|_| game.spawn(CrewOf(ship))).collect();
        // It may be registered late, when a destroy step has seen these archetypes.
        let bystander = game.spawn(());
        game.step().mark(bystander).step().died();
        game.register_ownership::<Crew>();
        crew[..500].iter().for_each(|&member| _ = game.mark(member));
        assert_eq!(game.step().mark(ship).step().died().len(), 1001);
        assert!(STEPS.swap(0, Ordering::Relaxed) <= 1000);
    });
}

#[test]
fn an_owner_that_shares_its_table_with_others_takes_its_members_along() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    #[relationship(relationship_target = Carries)]
    struct CarriedBy(Entity);

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    #[relationship_target(relationship = CarriedBy, linked_spawn)]
    struct Carries(Vec<Entity>);

    on_both_paths(|game| {
        let [bystander, owner, late_owner, late] = [(); 4].map(|()| game.spawn(()));
        let member = game.spawn(CarriedBy(owner));
        let pick_up = move |mut buffer: DestroyCommands| buffer.insert(late, CarriedBy(late_owner));
        game.step().mark(owner).step();
        assert_eq!(game.died(), [owner, member]);
        game.add_systems(DestroySystemGroup, pick_up.run_if(run_once));
        assert_eq!(game.mark(late_owner).step().died(), [late_owner, late]);
        assert!(game.exists(bystander));
    });
}
