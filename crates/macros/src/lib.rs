//! The derives of `bevy_lifespan`. Games depend on that crate, which re-exports them.

// The re-exports begin each macro's docs, with its purpose and an example. An example here would
// build Bevy a second time, for the host.

mod behavior;
mod countdown;
mod enableable;
mod manual;

use proc_macro::TokenStream;
use syn::{DeriveInput, ItemImpl, parse_macro_input};

/// The flag is the `bool` field marked `#[enabled]`, or else the one named `enabled`, or else the
/// only one.
#[proc_macro_derive(Enableable, attributes(enabled))]
pub fn derive_enableable(input: TokenStream) -> TokenStream {
    finish(enableable::derive(&parse_macro_input!(
        input as DeriveInput
    )))
}

/// The type must be a struct of one `f32`, which holds the seconds that are left.
#[proc_macro_derive(Countdown)]
pub fn derive_countdown(input: TokenStream) -> TokenStream {
    finish(countdown::derive(&parse_macro_input!(input as DeriveInput)))
}

/// The callbacks are `loaded`, `attached`, `enabled`, `start`, `fixed_update`, `update`,
/// `late_update`, `immersive_frame`, `pre_render`, `draw`, `stop`, `disabled`, `detached` and
/// `destroyed`. Each takes `&mut self` or `&self`, then components of its entity, bindings and
/// system parameters in any order, and returns nothing or a `Result`.
///
/// The options are `service`, `scene_manager` or `actor`; `order = N`; `start_before_enabled`;
/// `run_in_editor`; `ignore_pause`; and `skip_fixed_when_marked`. The guide's page on behaviors
/// explains them.
#[proc_macro_attribute]
pub fn behavior(options: TokenStream, input: TokenStream) -> TokenStream {
    behavior::expand(options.into(), &parse_macro_input!(input as ItemImpl)).into()
}

/// Makes a module of each page of `bevy_lifespan`'s own manual. It is not for games.
#[doc(hidden)]
#[proc_macro]
pub fn manual(input: TokenStream) -> TokenStream {
    finish(manual::expand(
        &parse_macro_input!(input with manual::Pages::parse_terminated),
    ))
}

fn finish(output: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}
