//! The derives of `bevy_lifespan`. Games depend on that crate, which re-exports them.

mod countdown;
mod enableable;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a component enableable, by a `bool` field that holds its flag.
///
/// That is the field marked `#[enabled]`, or else the one named `enabled`, or else the only one.
#[proc_macro_derive(Enableable, attributes(enabled))]
pub fn derive_enableable(input: TokenStream) -> TokenStream {
    finish(enableable::derive(&parse_macro_input!(
        input as DeriveInput
    )))
}

/// Makes a struct of one `f32` a countdown in seconds, for a `DestroyTimer`.
#[proc_macro_derive(Countdown)]
pub fn derive_countdown(input: TokenStream) -> TokenStream {
    finish(countdown::derive(&parse_macro_input!(input as DeriveInput)))
}

fn finish(output: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}
