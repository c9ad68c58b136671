use bevy_ecs::reflect::{AppTypeRegistry, ReflectComponent};
use bevy_reflect::TypePath;

use crate::support::*;

#[derive(Component, Enableable, Clone, Debug, PartialEq)]
struct Shield {
    strength: u32,
    enabled: bool,
}

#[derive(Component, Enableable)]
#[component(storage = "SparseSet")]
struct Lamp<T: Send + Sync + 'static>(T, #[enabled] bool);

fn select<F: bevy_ecs::query::QueryFilter + 'static>(game: &mut Game) -> Vec<u32> {
    let mut values = game.run(|all: Query<&Value, F>| all.iter().map(|v| v.0).collect::<Vec<_>>());
    values.sort_unstable();
    values
}

#[test]
fn switching_1000_times_moves_nothing_and_the_filters_stay_right() {
    #[derive(Component)]
    struct Filler<const N: u8>;
    macro_rules! fillers {
        ($($n:literal)*) => { ($(Filler::<$n>,)*) };
    }
    on_both_paths(|game| {
        let first = fillers!(0 1 2 3 4 5 6 7 8 9 10 11 12);
        let second = fillers!(13 14 15 16 17 18 19 20 21 22 23 24 25);
        let entity = game.spawn((first, second, Value(0), Stunned(false)));
        assert_eq!(game.entity(entity).archetype().component_count(), 30);
        let location = game.entity(entity).location();
        for turn in 0..1000 {
            game.get_mut::<Stunned>(entity).set_enabled(turn % 2 == 1);
            assert_eq!(select::<WithEnabled<Stunned>>(game).len(), turn % 2);
            assert_eq!(select::<WithDisabled<Stunned>>(game).len(), 1 - turn % 2);
            assert_eq!(game.entity(entity).location(), location);
        }
    });
}

#[test]
fn switching_works_in_parallel_keeps_the_value_and_shows_as_a_change() {
    on_both_paths(|game| {
        for n in 0..100 {
            game.spawn((
                Value(n),
                Shield {
                    strength: n,
                    enabled: true,
                },
            ));
        }
        let (changed, list) = List::pair();
        let drop_weak = |mut all: Query<&mut Shield, WithEnabled<Shield>>| {
            all.par_iter_mut().for_each(|mut shield| {
                if shield.strength < 10 {
                    shield.disable();
                }
            });
        };
        let note = move |all: Query<&Shield, Changed<Shield>>| list.push(all.count());
        game.add_systems(Update, (note, drop_weak).chain());
        game.step_frames(3);
        assert_eq!(changed.take(), [100, 10, 0]);
        assert_same(select::<WithDisabled<Shield>>(game), 0..10);
        game.run(|all: Query<(&Value, &Shield)>| {
            assert!(all.iter().all(|(v, s)| v.0 == s.strength))
        });
    });
}

#[test]
fn the_filters_compose_with_or_over_both_kinds_of_storage() {
    on_both_paths(|game| {
        game.spawn((Value(0), Stunned(true)));
        game.spawn((Value(1), Stunned(false), Lamp('a', true)));
        game.spawn((Value(2), Lamp('b', false)));
        game.spawn(Value(3));
        assert_eq!(
            select::<Or<(WithEnabled<Stunned>, WithEnabled<Lamp<char>>)>>(game),
            [0, 1]
        );
        assert_eq!(
            select::<Or<(WithDisabled<Lamp<char>>, Without<Lamp<char>>)>>(game),
            [0, 2, 3]
        );
        assert_eq!(
            game.run(|lit: Single<&Lamp<char>, WithEnabled<Lamp<char>>>| lit.0),
            'a'
        );
    });
}

#[test]
fn alive_selects_what_is_not_marked() {
    on_both_paths(|game| {
        game.spawn(Value(0));
        game.spawn_plain(Value(1));
        let marked = game.spawn(Value(2));
        assert_eq!(select::<Alive>(game.mark(marked)), [0, 1]);
    });
}

#[test]
fn the_filters_make_no_queries_disjoint_and_declare_their_read() {
    fn opposite(
        _: Query<&mut Value, WithEnabled<Stunned>>,
        _: Query<&mut Value, WithDisabled<Stunned>>,
    ) {
    }
    fn writer(_: Query<(), WithEnabled<Stunned>>, _: Query<&mut Stunned>) {}
    assert_says(
        &panic_message(|| Game::new(false).run(opposite)),
        &["B0001"],
    );
    assert_says(&panic_message(|| Game::new(false).run(writer)), &["B0001"]);
}

#[test]
fn cloning_keeps_the_flags() {
    on_both_paths(|game| {
        let original = game.spawn((Fuse(0.0), Stunned(true)));
        let copy = game.step().entity(original).clone_and_spawn();
        assert!(game.get::<Stunned>(copy).unwrap().is_enabled());
        assert_same(
            game.step().deaths(),
            [original, copy].map(|e| (e, DestroyReason::Timer, e)),
        );
        assert_eq!(game.born(), [original]);
    });
}

#[test]
fn reflection_and_saving_keep_the_flags() {
    use bevy_reflect::serde::{ReflectDeserializer, ReflectSerializer};
    on_both_paths(|game| {
        let original = game.spawn(Fuse(0.0));
        let copy = game.step().spawn_plain(());
        let registry = game.world().resource::<AppTypeRegistry>().clone();
        let registry = registry.read();
        assert_eq!(DestroyEntity::type_path(), "bevy_lifespan::DestroyEntity");
        for path in [
            "bevy_lifespan::DestroyEntity",
            "bevy_lifespan::InitializeEntity",
        ] {
            let component = registry
                .get_with_type_path(path)
                .unwrap()
                .data::<ReflectComponent>()
                .unwrap();
            let value = component.reflect(game.world().entity(original)).unwrap();
            let text = ron::to_string(&ReflectSerializer::new(value, &registry)).unwrap();
            let read =
                ron::Options::default().from_str_seed(&text, ReflectDeserializer::new(&registry));
            component.insert(&mut game.entity(copy), &*read.unwrap(), &registry);
        }
        assert_same(
            game.step().deaths(),
            [original, copy].map(|e| (e, DestroyReason::Timer, e)),
        );
        assert_eq!(game.born(), [original]);
    });
}
