//! Values of a file that are nothing but numbers and entities, so that an instance copies bytes.
#![expect(
    unsafe_code,
    reason = "a copy by reflection allocates, and was a third of the time of `file-prefab-10k`"
)]

use core::{
    alloc::Layout,
    any::{Any, TypeId},
    ops::Range,
    ptr::NonNull,
};

use bevy_ecs::{prelude::*, ptr::OwningPtr};
use bevy_reflect::{PartialReflect, Reflect, ReflectRef};

/// A type that is known to be `Copy`, and to name no entity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CopyType(TypeId);

impl CopyType {
    /// The one for `T`.
    pub const fn of<T: Copy + 'static>() -> Self {
        Self(TypeId::of::<T>())
    }
}

const PRIMITIVES: &[CopyType] = &[
    CopyType::of::<f32>(),
    CopyType::of::<f64>(),
    CopyType::of::<bool>(),
    CopyType::of::<u8>(),
    CopyType::of::<u16>(),
    CopyType::of::<u32>(),
    CopyType::of::<u64>(),
    CopyType::of::<usize>(),
    CopyType::of::<i8>(),
    CopyType::of::<i16>(),
    CopyType::of::<i32>(),
    CopyType::of::<i64>(),
];

/// A value each of whose bytes is in a reflected field of a `Copy` type.
pub struct PlainValue {
    value: Box<dyn Any>,
    /// The offset of each `Entity` in it, and what that was at first.
    references: Vec<(usize, Entity)>,
}

impl PlainValue {
    /// Returns `None` if `value` has any other byte, which may be padding or a hidden field.
    /// `known` are types to accept beside the primitives.
    pub fn new(value: Box<dyn Reflect>, known: &[CopyType]) -> Option<Self> {
        let whole = addresses(value.as_partial_reflect());
        let mut leaves = Vec::new();
        find_leaves(value.as_partial_reflect(), known, &mut leaves)?;
        leaves.sort_unstable_by_key(|(at, _)| at.start);
        let mut places = leaves.iter().map(|(at, _)| at);
        let end = places.try_fold(whole.start, |end, at| (at.start == end).then_some(at.end))?;
        let offset = |(at, it): (Range<usize>, Option<_>)| Some((at.start - whole.start, it?));
        let references = leaves.into_iter().filter_map(offset).collect();
        let value = value.into_any();
        // `Reflect` is a safe trait, so `into_any` could have given another value.
        let is_same = addresses(&*value) == whole;
        (end == whole.end && is_same).then_some(Self { value, references })
    }

    /// How many entities it names.
    pub fn references(&self) -> usize {
        self.references.len()
    }

    pub(super) fn value_type(&self) -> TypeId {
        (*self.value).type_id()
    }

    /// The bytes for the instance whose parts are `entities`, which the caller may copy. A part is
    /// named by an entity whose index is its position.
    pub(super) fn for_instance(&mut self, entities: &[Entity]) -> (OwningPtr<'_>, Layout) {
        let layout = Layout::for_value(&*self.value);
        let start = NonNull::from(&mut *self.value).cast::<u8>();
        for &(offset, part) in &self.references {
            if let Some(&entity) = entities.get(part.index_u32() as usize) {
                // SAFETY: `new` has found an `Entity` at this offset.
                unsafe { start.add(offset).cast().write(entity) };
            }
        }
        // SAFETY: it is a valid value, and all its fields are `Copy`, so a move leaves it valid.
        (unsafe { OwningPtr::new(start) }, layout)
    }
}

fn addresses<T: ?Sized>(value: &T) -> Range<usize> {
    let start = core::ptr::from_ref(value).addr();
    start..start + size_of_val(value)
}

/// Adds where each `Copy` field is, with its value if it is an entity. Fails on any other type.
fn find_leaves(
    value: &dyn PartialReflect,
    known: &[CopyType],
    leaves: &mut Vec<(Range<usize>, Option<Entity>)>,
) -> Option<()> {
    let any = value.try_as_reflect()?.as_any();
    let (ty, entity) = (CopyType(any.type_id()), any.downcast_ref().copied());
    if entity.is_some() || PRIMITIVES.contains(&ty) || known.contains(&ty) {
        leaves.push((addresses(any), entity));
        return Some(());
    }
    let visit = |field| find_leaves(field, known, leaves);
    match value.reflect_ref() {
        ReflectRef::Struct(all) => all.iter_fields().map(|(_, it)| it).try_for_each(visit),
        ReflectRef::TupleStruct(all) => all.iter_fields().try_for_each(visit),
        ReflectRef::Tuple(all) => all.iter_fields().try_for_each(visit),
        ReflectRef::Array(all) => all.iter().try_for_each(visit),
        _ => None,
    }
}
