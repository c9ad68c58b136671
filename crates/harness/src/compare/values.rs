//! Finds where two reflected values of two worlds differ.

use bevy_asset::ReflectHandle;
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan_inspect::EntityLabel;
use bevy_reflect::{PartialReflect, ReflectRef, TypeRegistry};

/// The most characters of a value that a message shows.
const SHOWN: usize = 200;

/// Where two values part, and what each has there.
#[derive(Default)]
pub(super) struct Mismatch {
    pub field: String,
    pub original: String,
    pub restored: String,
}

impl Mismatch {
    pub fn new(original: impl ToString, restored: impl ToString) -> Self {
        let shorten = |text: String| match text.char_indices().nth(SHOWN) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        };
        Self {
            field: String::new(),
            original: shorten(original.to_string()),
            restored: shorten(restored.to_string()),
        }
    }

    fn of(original: &dyn PartialReflect, restored: &dyn PartialReflect) -> Self {
        Self::new(format!("{original:?}"), format!("{restored:?}"))
    }

    fn inside(mut self, step: String) -> Self {
        self.field.insert_str(0, &step);
        self
    }
}

/// Two worlds, and what counts as equal between them.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub original: &'a World,
    pub restored: &'a World,
    pub registry: &'a TypeRegistry,
    /// The restored entity of each original one.
    pub pairs: &'a EntityHashMap<Entity>,
    pub tolerance: f64,
}

type Value<'a> = &'a dyn PartialReflect;

impl Values<'_> {
    pub fn mismatch(&self, a: Value, b: Value) -> Option<Mismatch> {
        if let Some((&a, &b)) = a.try_downcast_ref().zip(b.try_downcast_ref()) {
            return self.entities(a, b);
        }
        if let Some((x, y)) = float(a).zip(float(b)) {
            let is_equal = x == y || (x - y).abs() <= self.tolerance || (x.is_nan() && y.is_nan());
            return (!is_equal).then(|| Mismatch::of(a, b));
        }
        if let Some((a, b)) = self.asset(a).zip(self.asset(b)) {
            return (a != b).then(|| Mismatch::new(a, b));
        }
        let index = |at| format!("[{at}]");
        let position = |at| format!(".{at}");
        let field = |name: Option<&str>, at| name.map_or(position(at), |name| format!(".{name}"));
        match (a.reflect_ref(), b.reflect_ref()) {
            (ReflectRef::Struct(x), ReflectRef::Struct(y)) => {
                let both = (0..x.field_len()).filter_map(|at| x.field_at(at).zip(y.field_at(at)));
                self.in_order(both, |at| field(x.name_at(at), at))
            }
            (ReflectRef::Enum(x), ReflectRef::Enum(y)) if x.variant_name() == y.variant_name() => {
                let both = (0..x.field_len()).filter_map(|at| x.field_at(at).zip(y.field_at(at)));
                self.in_order(both, |at| field(x.name_at(at), at))
            }
            (ReflectRef::TupleStruct(x), ReflectRef::TupleStruct(y)) => {
                self.in_order(x.iter_fields().zip(y.iter_fields()), position)
            }
            (ReflectRef::Tuple(x), ReflectRef::Tuple(y)) => {
                self.in_order(x.iter_fields().zip(y.iter_fields()), position)
            }
            (ReflectRef::Array(x), ReflectRef::Array(y)) => {
                self.in_order(x.iter().zip(y.iter()), index)
            }
            (ReflectRef::List(x), ReflectRef::List(y)) if x.len() == y.len() => {
                self.in_order(x.iter().zip(y.iter()), index)
            }
            (ReflectRef::Set(x), ReflectRef::Set(y)) if x.len() == y.len() => {
                let items = |item| (item, item);
                self.in_any_order(x.iter().map(items), y.iter().map(items).collect())
            }
            (ReflectRef::Map(x), ReflectRef::Map(y)) if x.len() == y.len() => {
                self.in_any_order(x.iter(), y.iter().collect())
            }
            // Without a reflected `PartialEq` there is no telling.
            (ReflectRef::Opaque(_), ReflectRef::Opaque(_)) => {
                (a.reflect_partial_eq(b) == Some(false)).then(|| Mismatch::of(a, b))
            }
            _ => Some(Mismatch::of(a, b)),
        }
    }

    fn in_order<'v>(
        &self,
        both: impl Iterator<Item = (Value<'v>, Value<'v>)>,
        step: impl Fn(usize) -> String,
    ) -> Option<Mismatch> {
        (both.enumerate()).find_map(|(at, (a, b))| Some(self.mismatch(a, b)?.inside(step(at))))
    }

    /// Keys cannot be looked up, since the entities in them differ.
    fn in_any_order<'v>(
        &self,
        original: impl Iterator<Item = (Value<'v>, Value<'v>)>,
        mut restored: Vec<(Value<'v>, Value<'v>)>,
    ) -> Option<Mismatch> {
        for (key, value) in original {
            let has_key = |entry: &(Value, Value)| self.mismatch(key, entry.0).is_none();
            let is_equal = |entry: &(Value, Value)| self.mismatch(value, entry.1).is_none();
            // Several keys may fit, as all dead entities are alike.
            if let Some(at) = restored.iter().position(|e| has_key(e) && is_equal(e)) {
                restored.swap_remove(at);
                continue;
            }
            let other = restored.iter().find(|entry| has_key(entry));
            let mismatch = other.and_then(|entry| self.mismatch(value, entry.1));
            let mismatch = mismatch.unwrap_or_else(|| Mismatch::new("there", "missing"));
            return Some(mismatch.inside(format!("[{key:?}]")));
        }
        None
    }

    fn entities(&self, a: Entity, b: Entity) -> Option<Mismatch> {
        let is_alive = |world: &World, entity| world.entities().contains_spawned(entity);
        let is_equal = match self.pairs.get(&a) {
            Some(&pair) => pair == b,
            // It is dead or outside the save, so only that much can be compared.
            None => is_alive(self.original, a) == is_alive(self.restored, b),
        };
        let describe = |world, entity| match is_alive(world, entity) {
            true => EntityLabel::new(world, entity).to_string(),
            false => "a dead entity".to_owned(),
        };
        (!is_equal).then(|| Mismatch::new(describe(self.original, a), describe(self.restored, b)))
    }

    /// What a handle names, in words that do not depend on the app.
    fn asset(&self, value: Value) -> Option<String> {
        let value = value.try_as_reflect()?.as_any();
        let handle = self
            .registry
            .get_type_data::<ReflectHandle>(value.type_id())?;
        let handle = handle.downcast_handle_untyped(value)?;
        Some(match (handle.path(), handle.id()) {
            (Some(path), _) => format!("the asset `{path}`"),
            (None, bevy_asset::UntypedAssetId::Uuid { uuid, .. }) => format!("the asset {uuid}"),
            (None, _) => "an asset without a path".to_owned(),
        })
    }
}

fn float(value: Value) -> Option<f64> {
    let single = value.try_downcast_ref::<f32>().copied().map(f64::from);
    single.or_else(|| value.try_downcast_ref().copied())
}
