//! Arguments that bind a behavior to components of other entities.

mod target;

use core::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use bevy_ecs::{
    component::Mutable,
    prelude::*,
    query::{IterQueryData, QueryItem},
};

pub use target::{BindingInfo, BindingKind, Named, Target};
pub(crate) use target::{Link, ManyLink, Slot};

use crate::behavior::{SceneManagerBehavior, ServiceBehavior};

/// How a binding holds its component: `&T`, `&mut T`, or `()` for the entity alone.
#[diagnostic::on_unimplemented(
    message = "a binding holds `&T` or `&mut T` of a component, not `{Self}`",
    note = "write it as in `Ancestor<&Health>`"
)]
pub trait Borrowed: 'static {
    type Component;
    type Data: IterQueryData + 'static;
    type Item<'a>;

    fn name(world: &mut World) -> Option<Named>;
    fn borrow<'a>(item: QueryItem<'a, '_, Self::Data>) -> Self::Item<'a>;
}

impl<C: Component> Borrowed for &'static C {
    type Component = C;
    type Data = Self;
    type Item<'a> = &'a C;

    fn name(world: &mut World) -> Option<Named> {
        Some(Named::of::<C>(world))
    }

    fn borrow<'a>(item: QueryItem<'a, '_, Self>) -> &'a C {
        item
    }
}

impl<C: Component<Mutability = Mutable>> Borrowed for &'static mut C {
    type Component = C;
    type Data = Self;
    type Item<'a> = &'a mut C;

    fn name(world: &mut World) -> Option<Named> {
        Some(Named::of::<C>(world))
    }

    fn borrow<'a>(item: QueryItem<'a, '_, Self>) -> &'a mut C {
        item.into_inner()
    }
}

impl Borrowed for () {
    type Component = ();
    type Data = ();
    type Item<'a> = ();

    fn name(_: &mut World) -> Option<Named> {
        None
    }

    fn borrow<'a>((): QueryItem<'a, '_, ()>) -> Self::Item<'a> {}
}

/// One of the binding types.
pub trait Binding: 'static {
    type Borrowed: Borrowed;
    type Item<'a>;

    fn target(world: &mut World) -> Target;
    fn bind<'a>(entity: Entity, data: <Self::Borrowed as Borrowed>::Item<'a>) -> Self::Item<'a>;
}

macro_rules! binding {
    (
        $(#[$doc:meta])*
        $name:ident<$($tag:ident,)? _ $(= $default:ty)?> where $($bound:path)?
    ) => {
        $(#[$doc])*
        ///
        /// It derefs to the component. A bare binding is required; wrap it in `Option` for an
        /// optional one, and in `Vec` or [`AtLeastOne`] for all that match. It never finds the
        /// behavior's own entity.
        pub struct $name<$($tag,)? D $(= $default)?> {
            entity: Entity,
            data: D,
            tag: PhantomData<fn($($tag)?)>,
        }

        impl<$($tag,)? D> $name<$($tag,)? D> {
            /// The entity that was found.
            pub fn entity(&self) -> Entity {
                self.entity
            }
        }

        impl<$($tag,)? D: fmt::Debug> fmt::Debug for $name<$($tag,)? D> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.entity).field(&self.data).finish()
            }
        }

        impl<$($tag,)? D: Deref> Deref for $name<$($tag,)? D> {
            type Target = D::Target;

            fn deref(&self) -> &D::Target {
                &self.data
            }
        }

        impl<$($tag,)? D: DerefMut> DerefMut for $name<$($tag,)? D> {
            fn deref_mut(&mut self) -> &mut D::Target {
                &mut self.data
            }
        }

        impl<$($tag: Component,)? D: Borrowed> Binding for $name<$($tag,)? D>
        where
            $(D::Component: $bound)?
        {
            type Borrowed = D;
            type Item<'a> = $name<$($tag,)? D::Item<'a>>;

            fn target(world: &mut World) -> Target {
                Target {
                    kind: BindingKind::$name,
                    component: D::name(world),
                    tag: [$(Named::of::<$tag>(world))?].into_iter().next(),
                }
            }

            fn bind<'a>(entity: Entity, data: D::Item<'a>) -> Self::Item<'a> {
                $name { entity, data, tag: PhantomData }
            }
        }
    };
}

binding! {
    /// Binds to the nearest ancestor that has a component: `health: Ancestor<&Health>`.
    ///
    /// Bindings are resolved in rounds. Until a required one finds something, no callback of the
    /// element runs apart from `loaded`, and `held_behaviors` says what it lacks.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// #[derive(Component)]
    /// struct HealthBar(u32);
    ///
    /// #[behavior]
    /// impl HealthBar {
    ///     fn update(&mut self, health: Ancestor<&Health>) {
    ///         self.0 = health.0;
    ///     }
    /// }
    ///
    /// let mut game = Harness::default();
    /// let world = game.add_behavior::<HealthBar>().world_mut();
    /// let hero = world.spawn(Health(50)).id();
    /// let bar = world.spawn((HealthBar(0), ChildOf(hero))).id();
    /// assert_eq!(game.step().world().get::<HealthBar>(bar).unwrap().0, 50);
    /// ```
    Ancestor<_> where Component
}

binding! {
    /// Binds to the nearest descendant that has a component: `gun: Descendant<&mut Gun>`.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// struct Ammo(u32);
    ///
    /// #[derive(Component)]
    /// struct Tank;
    ///
    /// #[behavior]
    /// impl Tank {
    ///     fn start(&self, mut ammo: Descendant<&mut Ammo>) {
    ///         ammo.0 = 20;
    ///     }
    /// }
    ///
    /// let mut game = Harness::default();
    /// let tank = game.add_behavior::<Tank>().world_mut().spawn(Tank).id();
    /// let gun = game.world_mut().spawn((Ammo(0), ChildOf(tank))).id();
    /// assert_eq!(game.step().world().get::<Ammo>(gun).unwrap().0, 20);
    /// ```
    Descendant<_> where Component
}

binding! {
    /// Binds to an entity of the same subscene that has a component: `sun: InScene<&Sun>`.
    ///
    /// The entities outside every subscene count as one scene.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// struct Wind(f32);
    ///
    /// #[derive(Component)]
    /// struct Sail(f32);
    ///
    /// #[behavior]
    /// impl Sail {
    ///     fn update(&mut self, wind: InScene<&Wind>) {
    ///         self.0 = wind.0;
    ///     }
    /// }
    ///
    /// let mut game = Harness::default();
    /// let sail = game.add_behavior::<Sail>().world_mut().spawn(Sail(0.0)).id();
    /// game.world_mut().spawn(Wind(3.0));
    /// assert_eq!(game.step().world().get::<Sail>(sail).unwrap().0, 3.0);
    /// ```
    InScene<_> where Component
}

binding! {
    /// Binds to an entity anywhere that has the component `Tag`: `Tagged<Player>` for the entity
    /// alone, or `Tagged<Player, &Transform>` for another of its components.
    ///
    /// Among several matches the lowest entity index wins, and the binding keeps that one while it
    /// lasts.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// struct Player;
    ///
    /// #[derive(Component)]
    /// struct Hunter(Option<Entity>);
    ///
    /// #[behavior]
    /// impl Hunter {
    ///     fn start(&mut self, player: Tagged<Player>) {
    ///         self.0 = Some(player.entity());
    ///     }
    /// }
    ///
    /// let mut game = Harness::default();
    /// let wolf = game.add_behavior::<Hunter>().world_mut().spawn(Hunter(None)).id();
    /// let player = game.step().world_mut().spawn(Player).id(); // The wolf has waited for this.
    /// assert_eq!(game.step().world().get::<Hunter>(wolf).unwrap().0, Some(player));
    /// ```
    Tagged<Tag, _ = ()> where
}

binding! {
    /// Binds to a service: `audio: Service<&mut Audio>`.
    ///
    /// [`ServiceExt`](crate::ServiceExt) adds the service, and has an example.
    Service<_> where ServiceBehavior
}

binding! {
    /// Binds to a scene manager of the entity's subscene, or else of the nearest one around it:
    /// `waves: SceneManager<&Waves>`.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// struct Waves {
    ///     enemies: u32,
    /// }
    ///
    /// #[behavior(scene_manager)]
    /// impl Waves {}
    ///
    /// #[derive(Component)]
    /// struct Enemy;
    ///
    /// #[behavior]
    /// impl Enemy {
    ///     fn start(&self, mut waves: SceneManager<&mut Waves>) {
    ///         waves.enemies += 1;
    ///     }
    /// }
    ///
    /// # let mut game = Harness::default();
    /// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    /// game.add_behavior::<Waves>().add_behavior::<Enemy>();
    /// game.world_mut().swap_level(SceneSource::code(|scene| {
    ///     scene.spawn(Waves { enemies: 0 });
    ///     scene.spawn(Enemy);
    ///     Ok(())
    /// }));
    /// let world = game.step().world_mut();
    /// assert_eq!(world.query::<&Waves>().single(world).unwrap().enemies, 1);
    /// ```
    SceneManager<_> where SceneManagerBehavior
}

/// Binds to all that match, and requires one: `wheels: AtLeastOne<Descendant<&Wheel>>`.
///
/// It derefs to a slice. A `Vec` in its place may be empty.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Wheel;
///
/// #[derive(Component)]
/// struct Car(usize);
///
/// #[behavior]
/// impl Car {
///     fn update(&mut self, wheels: AtLeastOne<Descendant<&Wheel>>) {
///         self.0 = wheels.len();
///     }
/// }
///
/// let mut game = Harness::default();
/// let world = game.add_behavior::<Car>().world_mut();
/// let car = world.spawn((Car(0), children![Wheel, Wheel, Wheel])).id();
/// assert_eq!(game.step().world().get::<Car>(car).unwrap().0, 3);
/// ```
#[derive(Debug)]
pub struct AtLeastOne<B>(pub(crate) Vec<B>);

impl<B> Deref for AtLeastOne<B> {
    type Target = [B];

    fn deref(&self) -> &[B] {
        &self.0
    }
}

impl<B> DerefMut for AtLeastOne<B> {
    fn deref_mut(&mut self) -> &mut [B] {
        &mut self.0
    }
}

impl<B> IntoIterator for AtLeastOne<B> {
    type Item = B;
    type IntoIter = std::vec::IntoIter<B>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, B> IntoIterator for &'a AtLeastOne<B> {
    type Item = &'a B;
    type IntoIter = core::slice::Iter<'a, B>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, B> IntoIterator for &'a mut AtLeastOne<B> {
    type Item = &'a mut B;
    type IntoIter = core::slice::IterMut<'a, B>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}
