use proc_macro2::TokenStream;
use quote::quote;

/// The module that holds what the expansion names.
pub fn private() -> TokenStream {
    quote!(::bevy_lifespan::__private::behavior)
}
