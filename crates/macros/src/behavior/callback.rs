use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Error, FnArg, Ident, ImplItemFn, ReturnType, Type, spanned::Spanned};

use super::{
    argument::{Pass, Source},
    options::Options,
    paths::private,
};

/// Each callback, the enum and variant that stand for it, and what other engines call it.
const CALLBACKS: [(&str, &str, &str, &[&str]); 14] = [
    ("loaded", "Step", "Loaded", &["awake", "load"]),
    ("attached", "Step", "Attached", &["init", "initialize"]),
    ("enabled", "Step", "Enabled", &["activated"]),
    ("start", "Step", "Start", &["beginplay", "ready"]),
    ("fixed_update", "Stage", "FixedUpdate", &[]),
    ("update", "Stage", "Update", &["tick"]),
    ("late_update", "Stage", "LateUpdate", &[]),
    ("immersive_frame", "Stage", "ImmersiveFrame", &["xrframe"]),
    ("pre_render", "Stage", "PreRender", &[]),
    ("draw", "Stage", "Draw", &["render"]),
    ("stop", "Step", "Stop", &["endplay"]),
    ("disabled", "Step", "Disabled", &["deactivated"]),
    ("detached", "Step", "Detached", &[]),
    ("destroyed", "Step", "Destroyed", &[]),
];

pub struct Callback<'a> {
    method: &'a ImplItemFn,
    family: &'static str,
    variant: &'static str,
    arguments: Vec<(&'a Type, Source<'a>)>,
}

impl<'a> Callback<'a> {
    pub fn parse(method: &'a ImplItemFn, options: &Options) -> syn::Result<Self> {
        let signature = &method.sig;
        let name = &signature.ident;
        let Some(&(_, family, variant, _)) = CALLBACKS.iter().find(|(known, ..)| name == known)
        else {
            return Err(unknown(name));
        };
        if let Some(token) = &signature.asyncness {
            let message = "a callback cannot be `async`. For an async set-up, return \
                           `Attach::after(future, finish)` from `attached`";
            return Err(Error::new(token.span, message));
        }
        if let Some(parameter) = signature.generics.params.first() {
            return Err(Error::new_spanned(
                parameter,
                "a callback cannot be generic",
            ));
        }
        match signature.receiver() {
            Some(receiver) if matches!(*receiver.ty, Type::Reference(_)) => {}
            receiver => {
                let span = receiver.map_or(name.span(), Spanned::span);
                return Err(Error::new(
                    span,
                    "a callback takes `&mut self` or `&self` first",
                ));
            }
        }

        let mut arguments = Vec::new();
        for argument in &signature.inputs {
            let FnArg::Typed(argument) = argument else {
                continue;
            };
            let source = Source::of(&argument.ty)?;
            let mistake = match source {
                Source::Binding if name == "loaded" => {
                    "bindings are not resolved yet in `loaded`. Take this one in `attached`"
                }
                Source::Reader if !options.is_service() => {
                    "the elements of a type share this reader, so the first would take every \
                     message. Read them in a service or a system"
                }
                _ => {
                    arguments.push((&*argument.ty, source));
                    continue;
                }
            };
            return Err(Error::new_spanned(&argument.ty, mistake));
        }
        Ok(Self {
            method,
            family,
            variant,
            arguments,
        })
    }

    /// Statements that add the callback to `registration`.
    pub fn describe(&self, behavior: &Type) -> TokenStream {
        let private = private();
        // Both lists nest to the right, so that a callback can have any number of arguments.
        let (mut own_types, mut own_names) = (quote!(()), quote!(()));
        let (mut other_types, mut other_names) = (quote!(()), quote!(()));
        let mut values = Vec::new();
        let mut required = Vec::<&Type>::new();
        let mut checks = Vec::new();
        for (index, (ty, source)) in self.arguments.iter().enumerate() {
            let span = ty.span();
            let name = format_ident!(
                "argument_{index}",
                span = span.resolved_at(Span::mixed_site())
            );
            let mut value = quote!(#name);
            if let Source::Own { requires, pass } = source {
                own_types = match pass {
                    Pass::DestroyMark => quote!((#private::DestroyMarkData, #own_types)),
                    _ => quote!((#ty, #own_types)),
                };
                own_names = quote!((#name, #own_names));
                required.extend(requires);
                match pass {
                    Pass::AsItIs => {}
                    Pass::DestroyMark => value = quote!(#private::destroy_mark(#name)),
                    Pass::Mutable => value = quote!(#name.into_inner()),
                    Pass::OptionalMutable => value = quote!(#name.map(|item| item.into_inner())),
                }
            } else {
                let check = match source {
                    Source::Binding | Source::Scope => quote_spanned!(span=> is_argument),
                    _ => quote_spanned!(span=> is_system_param),
                };
                checks.push(quote!(#private::#check::<#ty>();));
                let ty = match source {
                    Source::Binding | Source::Scope => ty.to_token_stream(),
                    Source::Resource => quote_spanned!(span=> #private::Shared<#ty>),
                    _ => quote_spanned!(span=> #private::Fresh<#ty>),
                };
                other_types = quote!((#ty, #other_types));
                other_names = quote!((#name, #other_names));
            }
            values.push(value);
        }

        let signature = &self.method.sig;
        let name = &signature.ident;
        let span = match &signature.output {
            ReturnType::Type(_, ty) => ty.span(),
            ReturnType::Default => name.span(),
        };
        let this = Ident::new("this", Span::mixed_site());
        // Only a callback that can write marks the behavior as changed.
        let receiver = match signature.receiver().map(|receiver| &*receiver.ty) {
            Some(Type::Reference(reference)) if reference.mutability.is_none() => quote!(&*#this),
            _ => quote!(#this.into_inner()),
        };
        let call = quote_spanned!(span=> Self::#name(#receiver, #(#values),*));
        let reply = if name == "attached" {
            quote!(#private::AttachOutcome::<Self>::into_reply(#call))
        } else {
            quote!(#private::Outcome::into_reply(#call))
        };
        let add = format_ident!("{}", self.family.to_lowercase());
        let (family, variant) = (
            format_ident!("{}", self.family),
            format_ident!("{}", self.variant),
        );
        let label = format!("{}::{name}", behavior.to_token_stream()).replace(' ', "");
        let conditions = (self.method.attrs.iter()).filter(|attr| attr.path().is_ident("cfg"));
        quote! {
            #(#conditions)*
            {
                #(#checks)*
                struct __CallbackName;
                impl #private::CallbackName for __CallbackName {
                    const NAME: &'static ::core::primitive::str = #label;
                }
                registration.#add::<__CallbackName, #own_types, #other_types>(
                    #private::#family::#variant,
                    |#this, #own_names, #other_names| #reply,
                );
                #(registration.require::<#required>();)*
            }
        }
    }
}

fn unknown(name: &Ident) -> Error {
    let plain = name.to_string().to_lowercase().replace('_', "");
    let plain = plain.strip_prefix("on").unwrap_or(&plain);
    let guesses = CALLBACKS.iter().map(|&(known, _, _, others)| {
        let edits = distance(plain, &known.replace('_', ""));
        (if others.contains(&plain) { 0 } else { edits }, known)
    });
    let hint = match guesses.min().filter(|&(edits, _)| edits <= 2) {
        Some((_, known)) => format!("Did you mean `{known}`?"),
        None => format!(
            "They are {}.",
            CALLBACKS.map(|(known, ..)| format!("`{known}`")).join(", ")
        ),
    };
    let message =
        format!("`{name}` is not one of the callbacks. {hint} Other methods go in another `impl`");
    Error::new(name.span(), message)
}

/// How many letters must be added, dropped or changed to turn one word into the other.
fn distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (done, a) in from.bytes().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], done + 1);
        for (column, b) in to.bytes().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[column].min(row[column + 1]) + 1);
            diagonal = core::mem::replace(&mut row[column + 1], best);
        }
    }
    row[to.len()]
}
