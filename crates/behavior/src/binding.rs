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
    Ancestor<_> where Component
}

binding! {
    /// Binds to the nearest descendant that has a component: `gun: Descendant<&mut Gun>`.
    Descendant<_> where Component
}

binding! {
    /// Binds to an entity of the same subscene that has a component: `sun: InScene<&Sun>`.
    ///
    /// The entities outside every subscene count as one scene.
    InScene<_> where Component
}

binding! {
    /// Binds to an entity anywhere that has the component `Tag`: `Tagged<Player>` for the entity
    /// alone, or `Tagged<Player, &Transform>` for another of its components.
    Tagged<Tag, _ = ()> where
}

binding! {
    /// Binds to a service: `audio: Service<&mut Audio>`.
    Service<_> where ServiceBehavior
}

binding! {
    /// Binds to a scene manager of the entity's subscene, or else of the nearest one around it:
    /// `waves: SceneManager<&Waves>`.
    SceneManager<_> where SceneManagerBehavior
}

/// Binds to all that match, and requires one: `wheels: AtLeastOne<Descendant<&Wheel>>`.
///
/// It derefs to a slice. A `Vec` in its place may be empty.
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
