use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Expr, Ident, parse::Parser};

const KNOWN: &str = "a behavior's options are `service`, `scene_manager`, `actor`, `order = N`, \
                     `start_before_enabled`, `run_in_editor`, `ignore_pause` and \
                     `skip_fixed_when_marked`";

#[derive(Default)]
pub struct Options {
    /// A variant of `Kind`.
    kind: Option<&'static str>,
    order: Option<Expr>,
    start_before_enabled: bool,
    run_in_editor: bool,
    ignore_pause: bool,
    skip_fixed_when_marked: bool,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|meta| {
            let name = meta.path.get_ident().map(Ident::to_string);
            let mut set_kind = |kind| match options.kind.replace(kind) {
                Some(_) => Err(meta.error("keep one of `service`, `scene_manager` and `actor`")),
                None => Ok(()),
            };
            match name.as_deref() {
                Some("service") => set_kind("Service")?,
                Some("scene_manager") => set_kind("SceneManager")?,
                Some("actor") => set_kind("Actor")?,
                Some("order") => options.order = Some(meta.value()?.parse()?),
                Some("start_before_enabled") => options.start_before_enabled = true,
                Some("run_in_editor") => options.run_in_editor = true,
                Some("ignore_pause") => options.ignore_pause = true,
                Some("skip_fixed_when_marked") => options.skip_fixed_when_marked = true,
                _ => return Err(meta.error(KNOWN)),
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    pub fn is_service(&self) -> bool {
        self.kind == Some("Service")
    }

    /// The trait that lets bindings and `add_service` accept the type.
    pub fn marker(&self) -> Option<TokenStream> {
        match self.kind? {
            "Service" => Some(quote!(ServiceBehavior)),
            "SceneManager" => Some(quote!(SceneManagerBehavior)),
            _ => None,
        }
    }

    pub fn constant(&self) -> TokenStream {
        let private = super::paths::private();
        let kind = Ident::new(self.kind.unwrap_or("Component"), Span::call_site());
        let order = (self.order.as_ref()).map_or(quote!(0), |order| quote!(#order));
        let Self {
            start_before_enabled,
            run_in_editor,
            ignore_pause,
            skip_fixed_when_marked,
            ..
        } = self;
        quote!(#private::Options {
            kind: #private::Kind::#kind,
            order: #order,
            start_before_enabled: #start_before_enabled,
            run_in_editor: #run_in_editor,
            ignore_pause: #ignore_pause,
            skip_fixed_when_marked: #skip_fixed_when_marked,
        })
    }
}
