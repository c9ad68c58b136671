use benches::trial::{Trial, lifecycle_app};
use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::prelude::*;

use super::case::{Case, Chosen, each_chosen};

/// What the others bind to.
#[derive(Component, Default)]
struct Goal;

#[behavior]
impl Goal {}

/// They have no per-frame callback, whose cost would hide that of a change.
macro_rules! bound {
    ($($name:ident: $binding:ty;)*) => {$(
        #[derive(Component, Default)]
        struct $name;

        #[behavior]
        impl $name {
            fn attached(&self, _: $binding) {}
        }
    )*};
}

bound! {
    ByTag: Tagged<Goal>;
    ByOptionalTag: Option<Tagged<Goal>>;
    ByAllTags: AtLeastOne<Tagged<Goal>>;
    ByAncestor: Ancestor<&Goal>;
    ByOptionalAncestor: Option<Ancestor<&Goal>>;
    ByAllAncestors: Vec<Ancestor<&Goal>>;
    ByDescendant: Descendant<&Goal>;
    ByOptionalDescendant: Option<Descendant<&Goal>>;
    ByAllDescendants: Vec<Descendant<&Goal>>;
}

pub fn cases() -> Vec<Case> {
    vec![
        Case::flat(
            "of one birth beside N behaviors that were spawned hidden",
            10_000,
            |n| {
                let mut app = app::<Goal>();
                app.world_mut()
                    .spawn_batch((0..n).map(|_| (Goal, Disabled)));
                Trial::new(app).act(|world: &mut World| _ = world.spawn(Lifecycle::default()))
            },
        ),
        Case::flat(
            "of one more match beside N `Tagged` dependants",
            1000,
            |n| {
                let mut app = app::<ByTag>();
                app.world_mut().spawn(Goal);
                app.world_mut().spawn_batch((0..n).map(|_| ByTag));
                Trial::new(app).act(|world: &mut World| _ = world.spawn(Goal))
            },
        ),
        Case::flat(
            "of one more `Tagged` dependant beside N matches",
            1000,
            |n| {
                let mut app = app::<ByTag>();
                app.world_mut().spawn_batch((0..n).map(|_| Goal));
                Trial::new(app).act(|world: &mut World| _ = world.spawn(ByTag))
            },
        ),
        Case::flat("of one more leaf under a chain N deep", 1000, |n| {
            let mut app = app::<ByAncestor>();
            let root = app.world_mut().spawn(Goal).id();
            let last = chain::<ByAncestor>(app.world_mut(), root, n)[n - 1];
            Trial::new(app)
                .act(move |world: &mut World| _ = world.spawn((ByAncestor, ChildOf(last))))
        }),
        Case::flat(
            "of one more child, of N, under a `Descendant` dependant",
            1000,
            |n| {
                let mut app = app::<ByAllDescendants>();
                let root = app.world_mut().spawn(ByAllDescendants).id();
                app.world_mut()
                    .spawn_batch((0..n).map(|_| (Goal, ChildOf(root))));
                Trial::new(app).act(move |world: &mut World| _ = world.spawn(ChildOf(root)))
            },
        ),
        Case::linear(
            "of `remove_behavior` on N, with a `Tagged` dependant",
            1000,
            remove_all::<ByTag>,
        ),
        Case::linear(
            "of the same, with an optional one",
            1000,
            remove_all::<ByOptionalTag>,
        ),
        Case::linear(
            "of the same, with one that takes all",
            1000,
            remove_all::<ByAllTags>,
        ),
        Case::linear("of the same, under an optional `Descendant`", 1000, |n| {
            remove_all::<ByOptionalDescendant>(n)
        }),
        Case::linear("of the same, under a `Vec<Descendant>`", 1000, |n| {
            remove_all::<ByAllDescendants>(n)
        }),
        Case::linear("of `remove_behavior` down a chain N deep", 1000, |n| {
            goal_chain(n)
                .reset(each_chosen(|entity| _ = entity.insert(Goal)))
                .act(each_chosen(|entity| _ = entity.remove_behavior::<Goal>()))
        }),
        Case::linear("of `detach_behavior` on a chain N deep", 1000, |n| {
            goal_chain(n)
                .reset(each_chosen(|entity| _ = entity.attach_behavior::<Goal>()))
                .act(each_chosen(|entity| _ = entity.detach_behavior::<Goal>()))
        }),
        Case::linear("to disable a chain N deep", 1000, |n| {
            goal_chain(n)
                .reset(each_chosen(|entity| {
                    _ = entity.insert(EntityEnabled::default())
                }))
                .act(each_chosen(|entity| {
                    _ = entity.insert(EntityEnabled::DISABLED)
                }))
        }),
        Case::linear(
            "to start a chain N deep, bound to the root by `Ancestor`",
            1000,
            |n| start_chain::<ByAncestor>(n, true),
        ),
        Case::linear("of the same, by `Vec<Ancestor>`", 1000, |n| {
            start_chain::<ByAllAncestors>(n, true)
        }),
        Case::linear(
            "of the same, bound to the leaf by `Descendant`",
            1000,
            |n| start_chain::<ByDescendant>(n, false),
        ),
        Case::linear("of the same, by `Vec<Descendant>`", 1000, |n| {
            start_chain::<ByAllDescendants>(n, false)
        }),
    ]
}

fn app<T: Behavior>() -> App {
    let mut app = lifecycle_app();
    app.add_behavior::<Goal>().add_behavior::<T>();
    app
}

fn chain<T: Bundle + Default>(world: &mut World, mut last: Entity, n: usize) -> Vec<Entity> {
    let mut link = |_| {
        last = world.spawn((T::default(), ChildOf(last))).id();
        last
    };
    (0..n).map(&mut link).collect()
}

/// `n` goals, under one dependant.
fn remove_all<T: Behavior + Default>(n: usize) -> Trial {
    let mut app = app::<T>();
    let world = app.world_mut();
    let root = world.spawn(T::default()).id();
    let goals = world.spawn_batch((0..n).map(|_| ChildOf(root))).collect();
    world.insert_resource(Chosen(goals));
    Trial::new(app)
        .reset(each_chosen(|entity| _ = entity.insert(Goal)))
        .act(each_chosen(|entity| _ = entity.remove_behavior::<Goal>()))
}

/// Each link is a goal, and is bound to the nearest above it.
fn goal_chain(n: usize) -> Trial {
    let mut app = app::<ByOptionalAncestor>();
    let root = app.world_mut().spawn_empty().id();
    let links = chain::<(Goal, ByOptionalAncestor)>(app.world_mut(), root, n);
    app.insert_resource(Chosen(links));
    Trial::new(app)
}

fn start_chain<T: Behavior + Default>(n: usize, goal_is_root: bool) -> Trial {
    let destroy = each_chosen(|root| _ = root.destroy());
    let mut app = app::<T>();
    app.init_resource::<Chosen>();
    Trial::new(app)
        .reset(destroy)
        .act(move |world: &mut World| {
            let root = world.spawn_empty().id();
            let leaf = chain::<T>(world, root, n)[n - 1];
            match goal_is_root {
                true => world.entity_mut(root).insert(Goal),
                false => world.entity_mut(leaf).with_child(Goal),
            };
            world.insert_resource(Chosen(vec![root]));
        })
}
