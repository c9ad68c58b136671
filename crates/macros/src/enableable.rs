use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Field, spanned::Spanned};

const SHAPE: &str = "an `Enableable` is a struct with a `bool` field for its flag: the only field, \
                     one named `enabled`, or one marked `#[enabled]`, as in `struct Stunned(bool);`";

pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(name.span(), SHAPE));
    };
    let fields = || data.fields.iter().zip(data.fields.members());
    let is_marked = |field: &Field| field.attrs.iter().any(|a| a.path().is_ident("enabled"));
    let mut marked = fields().filter(|(field, _)| is_marked(field));
    let flag = marked
        .next()
        .or_else(|| fields().find(|(f, _)| f.ident.as_ref().is_some_and(|n| n == "enabled")))
        .or_else(|| fields().next().filter(|_| data.fields.len() == 1));
    if let Some((second, _)) = marked.next() {
        return Err(Error::new(
            second.span(),
            "only one field can be `#[enabled]`",
        ));
    }
    let (field, member) = flag.ok_or_else(|| Error::new(name.span(), SHAPE))?;
    let ty = &field.ty;
    let flag = quote_spanned!(ty.span()=> <#ty as ::bevy_lifespan::__private::Flag>);
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        impl #impl_generics ::bevy_lifespan::__private::Enableable for #name #type_generics
        #where_clause
        {
            #[inline]
            fn is_enabled(&self) -> bool {
                #flag::get(&self.#member)
            }

            #[inline]
            fn set_enabled(&mut self, enabled: bool) {
                #flag::set(&mut self.#member, enabled);
            }
        }
    })
}
