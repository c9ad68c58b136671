//! What the macros expand to. None of it is public API.

pub use bevy_lifespan_behavior::expansion as behavior;
pub use bevy_lifespan_core::{Countdown, Enableable};

/// Gives a field of the wrong type an error that says what to do.
macro_rules! field_trait {
    ($name:ident, $ty:ty, $message:literal, $note:literal) => {
        #[diagnostic::on_unimplemented(message = $message, label = "this field", note = $note)]
        pub trait $name {
            fn get(&self) -> $ty;
            fn set(&mut self, value: $ty);
        }

        impl $name for $ty {
            #[inline]
            fn get(&self) -> $ty {
                *self
            }

            #[inline]
            fn set(&mut self, value: $ty) {
                *self = value;
            }
        }
    };
}

field_trait!(
    Seconds,
    f32,
    "a `Countdown` holds one `f32`, not `{Self}`",
    "store the seconds that are left as an `f32`"
);
field_trait!(
    Flag,
    bool,
    "the flag of an `Enableable` is a `bool`, not `{Self}`",
    "add a field `enabled: bool`, or mark a `bool` field `#[enabled]`"
);

#[cfg(feature = "inspect")]
pub use bevy_lifespan_inspect::internal as inspect;

pub use crate::__list_countdown as list_countdown;

#[cfg(feature = "inspect")]
#[doc(hidden)]
#[macro_export]
macro_rules! __list_countdown {
    ($ty:ty) => {
        $crate::__private::inspect::submit!($crate::__private::inspect::CountdownType::of::<$ty>());
    };
}

#[cfg(not(feature = "inspect"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __list_countdown {
    ($ty:ty) => {};
}
