mod argument;
mod callback;
mod options;
mod paths;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, ImplItem, ItemImpl, spanned::Spanned};

use callback::Callback;
use options::Options;
use paths::private;

/// Keeps the `impl` whatever is wrong, so that one mistake gives one error.
pub fn expand(options: TokenStream, input: &ItemImpl) -> TokenStream {
    let mut errors = Vec::new();
    let options = Options::parse(options).unwrap_or_else(|error| {
        errors.push(error);
        Options::default()
    });
    if let Some((_, path, _)) = &input.trait_ {
        let message = "`#[behavior]` goes on a plain `impl Type`, not on a trait's";
        let error = Error::new_spanned(path, message).into_compile_error();
        return quote!(#input #error);
    }

    let ty = &input.self_ty;
    let mut callbacks = Vec::new();
    for item in &input.items {
        if let ImplItem::Fn(method) = item {
            match Callback::parse(method, &options) {
                Ok(callback) => callbacks.push(callback.describe(ty)),
                Err(error) => errors.push(error),
            }
        }
    }

    let private = private();
    let (impl_generics, _, where_clause) = input.generics.split_for_impl();
    let constant = options.constant();
    let marker = options.marker().map(|marker| {
        quote! {
            impl #impl_generics #private::by_macro::#marker for #ty #where_clause {}
            impl #impl_generics #private::#marker for #ty #where_clause {}
        }
    });
    let declared = (input.generics.params.is_empty())
        .then(|| quote_spanned!(ty.span()=> #private::submit!(#private::Declared::of::<#ty>());));
    let errors = errors.into_iter().map(Error::into_compile_error);
    quote! {
        #input

        impl #impl_generics #private::Behavior for #ty #where_clause {
            const OPTIONS: #private::Options = #constant;

            fn register(world: &mut #private::World) {
                #private::Registration::<Self>::run(world, |registration| {
                    use #private::{ReflectedFlag as _, UnreflectedFlag as _};
                    (&#private::FlagProbe::<Self>(::core::marker::PhantomData))
                        .register_flag(registration);
                    #(#callbacks)*
                });
            }
        }

        #marker
        #declared
        #(#errors)*
    }
}
