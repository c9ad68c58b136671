use syn::{Error, GenericArgument, PathArguments, Type};

const BINDINGS: [&str; 6] = [
    "Ancestor",
    "Descendant",
    "InScene",
    "Tagged",
    "Service",
    "SceneManager",
];

/// Where an argument comes from, told by how its type is written.
pub enum Source<'a> {
    /// Query data of the behavior's own entity.
    Own {
        /// The component that the entity must have.
        requires: Option<&'a Type>,
        pass: Pass,
    },
    Binding,
    Scope,
    /// A `Res`.
    Resource,
    /// A reader of messages.
    Reader,
    /// Any other system parameter.
    Param,
}

/// How a query's item becomes the argument.
pub enum Pass {
    AsItIs,
    Mutable,
    OptionalMutable,
    DestroyMark,
}

impl<'a> Source<'a> {
    pub fn of(ty: &'a Type) -> syn::Result<Self> {
        let own = |requires, pass| Ok(Self::Own { requires, pass });
        match ty {
            Type::Group(group) => return Self::of(&group.elem),
            Type::Paren(paren) => return Self::of(&paren.elem),
            Type::Reference(reference) => {
                check_component(&reference.elem)?;
                let pass = reference.mutability.map_or(Pass::AsItIs, |_| Pass::Mutable);
                return own(Some(&reference.elem), pass);
            }
            Type::ImplTrait(_) => return Err(Error::new_spanned(ty, "name the argument's type")),
            _ => {}
        }
        let Some((name, inner)) = name_and_inner(ty) else {
            return Ok(Self::Param);
        };
        match (name.as_str(), inner) {
            ("Entity", _) => own(None, Pass::AsItIs),
            ("Mut" | "Ref", inner) => own(inner, Pass::AsItIs),
            ("DestroyMark", None) => own(None, Pass::DestroyMark),
            ("CleanupScope", _) => Ok(Self::Scope),
            ("Res", _) => Ok(Self::Resource),
            ("MessageReader" | "PopulatedMessageReader" | "MessageMutator", _) => Ok(Self::Reader),
            ("RemovedComponents", _) => Ok(Self::Reader),
            (name, _) if BINDINGS.contains(&name) => Ok(Self::Binding),
            (wrapper @ ("Option" | "Vec" | "AtLeastOne"), Some(inner)) => match Self::of(inner)? {
                Self::Binding => Ok(Self::Binding),
                Self::Own { pass, .. } if wrapper == "Option" => match pass {
                    Pass::Mutable => own(None, Pass::OptionalMutable),
                    _ => own(None, Pass::AsItIs),
                },
                _ if wrapper == "Option" => Ok(Self::Param),
                _ => Err(Error::new_spanned(
                    inner,
                    format!("`{wrapper}` holds a binding, as in `{wrapper}<Descendant<&Wheel>>`"),
                )),
            },
            _ => Ok(Self::Param),
        }
    }
}

/// Catches the references that look right and are not components.
fn check_component(ty: &Type) -> syn::Result<()> {
    let name = name_and_inner(ty).map(|(name, _)| name);
    let message = match name.as_deref() {
        Some("World") => {
            "a callback cannot borrow the world, since it holds `self`. Take `Commands`, and queue \
             a closure"
        }
        Some("Commands" | "Res" | "ResMut" | "Query" | "CleanupScope") => {
            "take this by value: a reference is a component of the behavior's own entity"
        }
        Some("Time") => "a reference is a component of the behavior's own entity: take `Res<Time>`",
        _ => return Ok(()),
    };
    Err(Error::new_spanned(ty, message))
}

/// The last name of a path, and its first type argument.
fn name_and_inner(ty: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last()?;
    let inner = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().find_map(|arg| match arg {
            GenericArgument::Type(ty) => Some(ty),
            _ => None,
        }),
        _ => None,
    };
    Some((last.ident.to_string(), inner))
}
