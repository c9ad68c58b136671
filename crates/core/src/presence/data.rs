use bevy_ecs::{
    bundle::DynamicBundle,
    prelude::*,
    query::{QueryItem, ReadOnlyQueryData},
};

/// What [`Leaving`](crate::Leaving) can show: a component that is `Clone`, or a tuple of up to
/// eight. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`Leaving` cannot keep a copy of `{Self}`",
    label = "this must be a `Clone` component, or a tuple of them",
    note = "name the component itself, without `&`, and give it `#[derive(Clone)]`"
)]
pub trait LeavingData: Bundle + Shape<<Self as DynamicBundle>::Effect> {}

#[diagnostic::do_not_recommend]
impl<T: Bundle + Shape<T::Effect>> LeavingData for T {}

/// `&C` for a component, and `(&A, &B)` for a tuple.
pub type Refs<'a, T> = <T as Shape<<T as DynamicBundle>::Effect>>::Refs<'a>;

pub type Fetch<T> = <T as Shape<<T as DynamicBundle>::Effect>>::Fetch;

/// Reads a component or a tuple alike. The impls would overlap, since Bevy could make a tuple a
/// component, so they differ in `Effect`: a bundle's has the shape of its tuple.
#[diagnostic::on_unimplemented(
    message = "`Leaving` cannot keep a copy of `{Self}`",
    label = "this must be a `Clone` component, or a tuple of them",
    note = "name the component itself, without `&`, and give it `#[derive(Clone)]`"
)]
pub trait Shape<Effect>: Sized + 'static {
    type Fetch: ReadOnlyQueryData + 'static;
    type Refs<'a>: Copy;

    fn from_item<'a>(item: QueryItem<'a, '_, Self::Fetch>) -> Self::Refs<'a>;
    fn refs(&self) -> Self::Refs<'_>;
    fn copy_of(entity: EntityRef) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<C: Component + Clone> Shape<()> for C {
    type Fetch = &'static C;
    type Refs<'a> = &'a C;

    #[inline]
    fn from_item<'a>(item: QueryItem<'a, '_, Self::Fetch>) -> &'a C {
        item
    }

    fn refs(&self) -> &C {
        self
    }

    fn copy_of(entity: EntityRef) -> Option<Self> {
        entity.get().cloned()
    }
}

macro_rules! unit {
    ($ignored:ident) => {
        ()
    };
}

macro_rules! tuple {
    ($($C:ident $c:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($C: Component + Clone),*> Shape<($(unit!($C),)*)> for ($($C,)*) {
            type Fetch = ($(&'static $C,)*);
            type Refs<'a> = ($(&'a $C,)*);

            #[inline]
            fn from_item<'a>(item: QueryItem<'a, '_, Self::Fetch>) -> Self::Refs<'a> {
                item
            }

            fn refs(&self) -> Self::Refs<'_> {
                let ($($c,)*) = self;
                ($($c,)*)
            }

            fn copy_of(entity: EntityRef) -> Option<Self> {
                $(let $c = entity.get::<$C>()?;)*
                Some(($($c.clone(),)*))
            }
        }
    };
}

tuple!(A a);
tuple!(A a, B b);
tuple!(A a, B b, C c);
tuple!(A a, B b, C c, D d);
tuple!(A a, B b, C c, D d, E e);
tuple!(A a, B b, C c, D d, E e, F f);
tuple!(A a, B b, C c, D d, E e, F f, G g);
tuple!(A a, B b, C c, D d, E e, F f, G g, H h);
