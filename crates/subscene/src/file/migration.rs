//! Carries values from older versions of a game forward.

use core::{any::TypeId, panic::AssertUnwindSafe};
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, PartialReflect, Reflectable, TypeInfo, TypeRegistry};

type Data = Box<dyn PartialReflect>;

/// One step from an old type to a newer one.
#[derive(Clone)]
pub(crate) struct Migration {
    /// The first version of the game that saves `new`.
    version: u32,
    pub old: &'static TypeInfo,
    pub new: &'static TypeInfo,
    register: fn(&mut TypeRegistry),
    convert: Arc<dyn Fn(Data) -> Result<Data> + Send + Sync>,
}

impl Migration {
    pub fn new<Old: Reflectable + FromReflect, New: Reflectable + FromReflect>(
        version: u32,
        convert: impl Fn(Old) -> Result<New> + Send + Sync + 'static,
    ) -> Self {
        Self {
            version,
            old: Old::type_info(),
            new: New::type_info(),
            register: |registry| registry.register::<(Old, New)>(),
            convert: Arc::new(move |old| {
                let old = Old::take_from_reflect(old).map_err(|_| "the old value is incomplete")?;
                Ok(Box::new(convert(old)?))
            }),
        }
    }

    /// The new value, or the cause of the failure.
    pub fn apply(&self, old: Data) -> Result<Data, String> {
        let what = match std::panic::catch_unwind(AssertUnwindSafe(|| (self.convert)(old))) {
            Ok(Ok(new)) => return Ok(new),
            // The lines after the first are a backtrace.
            Ok(Err(error)) => format!("failed: {}", error.to_string().lines().next().unwrap_or("")),
            Err(payload) => format!("panicked: {}", panic_text(&*payload)),
        };
        Err(format!(
            "the migration from `{}` to `{}` of version {} {what}",
            self.old.type_path(),
            self.new.type_path(),
            self.version
        ))
    }
}

pub(crate) fn panic_text(payload: &(dyn core::any::Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    (text.or(payload.downcast_ref::<&str>().copied())).unwrap_or("no message")
}

/// Migrations by rising version, and within one version in the order in which they were added.
#[derive(Clone, Default)]
pub(crate) struct Migrations(Vec<Migration>);

impl Migrations {
    pub fn add(&mut self, migration: Migration) {
        let index = (self.0).partition_point(|other| other.version <= migration.version);
        self.0.insert(index, migration);
    }

    /// Those that a save of this version of the game has yet to go through.
    pub fn since(&self, version: u32) -> Self {
        let later = self.0.iter().filter(|step| step.version > version);
        Self(later.cloned().collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Migration> {
        self.0.iter()
    }

    /// `registry` with the old types, or `None` if there are none. They stay out of the app's own
    /// registry, where one could take the path of the type that replaced it.
    pub fn extend(&self, registry: &TypeRegistry) -> Option<TypeRegistry> {
        self.0.first()?;
        let mut extended = TypeRegistry::empty();
        for registration in registry.iter() {
            extended.add_registration(registration.clone());
        }
        self.iter().for_each(|step| (step.register)(&mut extended));
        Some(extended)
    }

    /// The steps that lead to `ty`, oldest first.
    pub fn leading_to(&self, mut ty: TypeId) -> Vec<&Migration> {
        let mut steps = Vec::new();
        for step in self.0.iter().rev() {
            if step.new.type_id() == ty {
                ty = step.old.type_id();
                steps.insert(0, step);
            }
        }
        steps
    }

    /// The steps that lead to `ty`, and those that lead on from it.
    pub fn through(&self, mut ty: TypeId) -> Vec<&Migration> {
        let mut steps = self.leading_to(ty);
        let reached = self.0.iter().rposition(|step| step.new.type_id() == ty);
        for step in &self.0[reached.map_or(0, |index| index + 1)..] {
            if step.old.type_id() == ty {
                ty = step.new.type_id();
                steps.push(step);
            }
        }
        steps
    }
}
