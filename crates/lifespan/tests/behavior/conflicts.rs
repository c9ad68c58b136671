//! Arguments that conflict are refused with the callback's name and the cure.

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::probe::*;

#[derive(Component)]
struct Health;

/// Declares a behavior with one callback, registers it and runs a frame.
macro_rules! run {
    ($callback:ident($($argument:ty),*)) => {
        #[derive(Component)]
        struct Door;

        #[behavior]
        impl Door {
            fn $callback(&mut self, $(_: $argument),*) {}
        }

        game(|app| app.add_behavior::<Door>()).step();
    };
}

#[test]
#[should_panic = "the arguments of `Door::update` conflict: a system parameter"]
fn a_query_conflicts_with_self() {
    run!(update(Query<&Door>));
}

#[test]
#[should_panic = "Give a `Query` the filter `Without<Self>`"]
fn a_query_conflicts_with_a_component_of_its_own() {
    run!(start(&mut Health, Query<&Health>));
}

#[test]
fn the_filter_is_a_cure() {
    run!(update(&mut Health, Query<(&Door, &Health), Without<Self>>));
}

#[test]
#[should_panic = "through a binding or through a `Query`, not both"]
fn a_query_conflicts_with_a_binding() {
    run!(update(Ancestor<&mut Health>, Query<&Health, Without<Self>>));
}

#[test]
#[should_panic = "the arguments of `Door::stop` conflict: a system parameter"]
fn a_resource_conflicts_with_itself() {
    run!(stop(Res<Log>, ResMut<Log>));
}

#[test]
fn a_param_set_is_a_cure() {
    run!(stop(ParamSet<(Res<Log>, ResMut<Log>)>));
}

#[test]
#[should_panic = "the arguments of `Door::late_update` conflict: two bindings name one component"]
fn two_bindings_conflict() {
    run!(late_update(Ancestor<&mut Health>, Descendant<&Health>));
}

#[test]
#[should_panic = "the arguments of `Door::loaded` conflict: it takes a component of its own"]
fn a_component_of_its_own_conflicts_with_itself() {
    run!(loaded(&mut Health, Ref<Health>));
}

#[test]
#[should_panic = "no level to count in"]
fn another_panic_is_not_taken_for_a_conflict() {
    struct Count;

    impl FromWorld for Count {
        fn from_world(_: &mut World) -> Self {
            panic!("no level to count in")
        }
    }

    run!(update(Local<Count>));
}
