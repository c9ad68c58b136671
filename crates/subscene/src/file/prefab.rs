//! Prefab files: how they are read and checked, and how their instances are written out.

mod cache;
mod copy;
mod expand;
mod file;
mod resolve;
mod template;

pub(super) use {cache::PrefabCache, expand::expand, resolve::Resolver, template::into_prefab};
