use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, spanned::Spanned};

const SHAPE: &str = "a `Countdown` is a struct of exactly one `f32`, such as `struct Fuse(f32);`. \
                     Keep other data in another component";

pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(name.span(), SHAPE));
    };
    let fields: Vec<_> = data.fields.iter().zip(data.fields.members()).collect();
    let [(field, member)] = &fields[..] else {
        return Err(Error::new(name.span(), SHAPE));
    };
    // The compiler checks the type, since only it can see through an alias.
    let ty = &field.ty;
    let seconds = quote_spanned!(ty.span()=> <#ty as ::bevy_lifespan::__private::Seconds>);
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    // The doctor keeps a list of concrete types, to tell of one that has no `DestroyTimer`.
    let listed = (input.generics.params.is_empty())
        .then(|| quote!(::bevy_lifespan::__private::list_countdown!(#name);));
    Ok(quote! {
        #listed
        impl #impl_generics ::bevy_lifespan::__private::Countdown for #name #type_generics
        #where_clause
        {
            #[inline]
            fn remaining(&self) -> f32 {
                #seconds::get(&self.#member)
            }

            #[inline]
            fn set_remaining(&mut self, seconds: f32) {
                #seconds::set(&mut self.#member, seconds);
            }
        }
    })
}
