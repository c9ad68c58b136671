//! Turns the pages under `docs/` into modules of the reference.
//!
//! A page links to other files by their paths, which mean nothing in rustdoc's output. So a link to
//! a page becomes one to its module, and a picture is put into the text.

use std::{env, fmt::Write, fs, path::PathBuf};

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, Ident, LitStr, Result, Token,
    parse::{Parse, ParseStream},
    punctuated::Punctuated,
};

/// `module = "file.md"`
pub struct Page {
    module: Ident,
    file: LitStr,
}

pub type Pages = Punctuated<Page, Token![,]>;

impl Parse for Page {
    fn parse(input: ParseStream) -> Result<Self> {
        let module = input.parse()?;
        input.parse::<Token![=]>()?;
        let file = input.parse()?;
        Ok(Self { module, file })
    }
}

pub fn expand(pages: &Pages) -> Result<TokenStream> {
    let modules = pages.iter().map(|Page { module, file }| {
        let text = read(&file.value())
            .and_then(|text| relink(&String::from_utf8_lossy(&text), pages))
            .map_err(|cause| Error::new(file.span(), cause))?;
        let path = format!("../docs/{}", file.value());
        // Doctests read the file itself, so that a failure names its line.
        Ok(quote! {
            #[cfg_attr(doctest, doc = include_str!(#path))]
            #[cfg_attr(not(doctest), doc = #text)]
            pub mod #module {}
        })
    });
    modules.collect()
}

fn read(file: &str) -> core::result::Result<Vec<u8>, String> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    fs::read(package.join("docs").join(file)).map_err(|error| format!("docs/{file}: {error}"))
}

fn relink(text: &str, pages: &Pages) -> core::result::Result<String, String> {
    let mut parts = text.split("](");
    let mut linked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (file, rest) = part.split_at(part.find([')', '#']).unwrap_or(0));
        linked += "](";
        if let Some(page) = pages.iter().find(|page| page.file.value() == file) {
            linked += &format!("crate::guide::{}", page.module);
        } else if let Some(media_type) = picture_type(file) {
            linked += &format!("data:{media_type},");
            for byte in read(file)? {
                _ = write!(linked, "%{byte:02X}");
            }
        } else {
            linked += file;
        }
        linked += rest;
    }
    Ok(linked)
}

fn picture_type(file: &str) -> Option<&'static str> {
    match file.rsplit_once('.')? {
        (path, _) if path.contains("://") => None,
        (_, "png") => Some("image/png"),
        (_, "svg") => Some("image/svg+xml"),
        _ => None,
    }
}
