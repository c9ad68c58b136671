//! Reads and writes one component of many rows, whatever its type.

#![expect(
    unsafe_code,
    reason = "writing rows in place is what makes a pool several times as fast as `insert`"
)]

use core::{
    any::Any, cell::UnsafeCell, mem::MaybeUninit, panic::AssertUnwindSafe, ptr, ptr::NonNull,
};

use bevy_ecs::{
    archetype::ArchetypeId,
    change_detection::Tick,
    component::{ComponentId, ComponentInfo},
    prelude::*,
    ptr::OwningPtr,
    storage::{Column, ComponentSparseSet, TableRow},
};

use crate::storage::{EntityRow, prefetch};

/// How many rows ahead of a write its memory is asked for.
pub(super) const AHEAD: usize = 8;

pub(super) type Panics = Vec<Box<dyn Any + Send>>;

/// Rows of one archetype that are known to be up to date, in a world that nothing else can touch.
pub(super) struct Rows<'w> {
    world: &'w World,
    archetype: ArchetypeId,
    rows: &'w [EntityRow],
}

impl<'w> Rows<'w> {
    /// # Panics
    ///
    /// If there is no row, or one is stale or of another archetype than the first.
    pub fn new(world: &'w mut World, rows: &'w [EntityRow]) -> Self {
        let archetype = rows[0].archetype;
        let entities = rows[0].table(world).entities();
        assert!(
            (rows.iter())
                .all(|at| at.archetype == archetype
                    && entities.get(at.row.index()) == Some(&at.entity)),
            "a pool writes rows of one archetype, just after it has looked them up",
        );
        Self {
            world,
            archetype,
            rows,
        }
    }

    pub fn world(&self) -> &'w World {
        self.world
    }

    /// # Panics
    ///
    /// If the archetype lacks `component`.
    pub fn cells(&self, component: ComponentId) -> Cells<'w> {
        const LACKS: &str = "a pool writes only components that its archetype has";
        let (storages, archetype) = (
            self.world.storages(),
            &self.world.archetypes()[self.archetype],
        );
        let table = &storages.tables[archetype.table_id()];
        let info = self.world.components().get_info(component).expect(LACKS);
        let storage = match table.get_column(component) {
            Some(column) => Storage::Table {
                column,
                // SAFETY: the table has a row, as `new` has checked.
                first: unsafe { column.get_data_unchecked(TableRow::new(0u8.into())) }
                    .as_ptr()
                    .cast_mut(),
                len: table.entity_count() as usize,
            },
            None => Storage::Sparse(storages.sparse_sets.get(component).expect(LACKS)),
        };
        Cells {
            rows: self.rows,
            info,
            size: info.layout().size(),
            drop: info.drop(),
            storage,
        }
    }
}

/// One component of some [`Rows`].
pub(super) struct Cells<'w> {
    rows: &'w [EntityRow],
    info: &'w ComponentInfo,
    size: usize,
    drop: Option<unsafe fn(OwningPtr<'_>)>,
    storage: Storage<'w>,
}

enum Storage<'w> {
    Table {
        column: &'w Column,
        first: *mut u8,
        len: usize,
    },
    Sparse(&'w ComponentSparseSet),
}

impl Cells<'_> {
    const GONE: &'static str = "a row has the components of its archetype";

    /// Where the value of the row at `index` is.
    #[inline(always)]
    fn value(&self, index: usize) -> *mut u8 {
        let at = self.rows[index];
        match self.storage {
            Storage::Table { first, .. } => first.wrapping_add(at.row.index() * self.size),
            Storage::Sparse(set) => set.get(at.entity).expect(Self::GONE).as_ptr().cast_mut(),
        }
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        if let (Some(at), Storage::Table { first, .. }) = (self.rows.get(index), &self.storage) {
            prefetch::line(first.wrapping_add(at.row.index() * self.size));
        }
    }

    /// Moves `new` into the row at `index`, and drops the old value. A panic of that goes to `panics`.
    ///
    /// # Safety
    ///
    /// `new` must point to a value of this component.
    #[inline(always)]
    pub unsafe fn replace(&self, index: usize, new: OwningPtr<'_>, panics: &mut Panics) {
        self.prefetch(index + AHEAD);
        let (old, new) = (self.value(index), new.as_ptr());
        // SAFETY: both hold a value of this component, and `Rows` has the world to itself.
        unsafe {
            // A known size makes the copy a few instructions, and not a call.
            match (self.drop, self.size) {
                (None, 0) => {}
                (None, 1) => ptr::copy_nonoverlapping(new, old, 1),
                (None, 4) => ptr::copy_nonoverlapping(new, old, 4),
                (None, 8) => ptr::copy_nonoverlapping(new, old, 8),
                (None, 12) => ptr::copy_nonoverlapping(new, old, 12),
                (None, size) => ptr::copy_nonoverlapping(new, old, size),
                (Some(drop), size) => swap_and_drop(old, new, size, drop, panics),
            }
        }
    }

    /// Exchanges each value with that of the same index in `other`, which is of another world.
    ///
    /// # Panics
    ///
    /// If that is another Rust type.
    pub fn swap_with(&self, other: &Cells) {
        assert!(self.info.type_id().is_some() && self.info.type_id() == other.info.type_id());
        for index in 0..self.rows.len() {
            self.prefetch(index + AHEAD);
            // SAFETY: both hold a value of one type, and each `Rows` has its world to itself.
            unsafe { swap(self.value(index), other.value(index), self.size) };
        }
    }

    /// Replaces each value with what `next` makes of it.
    ///
    /// # Panics
    ///
    /// If the component is no `T`.
    #[inline]
    pub fn update<T: Component>(&self, next: impl Fn(&T) -> T) {
        assert!(self.info.type_id() == Some(core::any::TypeId::of::<T>()));
        for index in 0..self.rows.len() {
            self.prefetch(index + 2 * AHEAD);
            // SAFETY: it holds a `T`, and `Rows` has the world to itself.
            let value = unsafe { &mut *self.value(index).cast::<T>() };
            *value = next(value);
        }
    }

    /// Makes each value count as added, and so as changed, at `now`.
    pub fn mark_added(&self, now: Tick) {
        // SAFETY: `Rows` has the world to itself.
        let set = |tick: &UnsafeCell<Tick>| unsafe { *tick.get() = now };
        match self.storage {
            Storage::Table { column, len, .. } => {
                // SAFETY: `len` is the length of the column's table.
                let (added, changed) = unsafe {
                    (
                        column.get_added_ticks_slice(len),
                        column.get_changed_ticks_slice(len),
                    )
                };
                for (index, at) in self.rows.iter().enumerate() {
                    if let Some(ahead) = self.rows.get(index + 2 * AHEAD) {
                        prefetch::line(added.as_ptr().wrapping_add(ahead.row.index()));
                        prefetch::line(changed.as_ptr().wrapping_add(ahead.row.index()));
                    }
                    set(&added[at.row.index()]);
                    set(&changed[at.row.index()]);
                }
                column
                    .get_summary_tick()
                    .inspect(|summary| summary.set(now));
            }
            Storage::Sparse(cells) => {
                for at in self.rows {
                    set(cells.get_added_tick(at.entity).expect(Self::GONE));
                    set(cells.get_changed_tick(at.entity).expect(Self::GONE));
                }
            }
        }
    }
}

/// # Safety
///
/// Each must point to `size` bytes of its own that nothing else uses.
unsafe fn swap(a: *mut u8, b: *mut u8, size: usize) {
    // SAFETY: the caller vouches for both. Padding may be uninitialized.
    unsafe { ptr::swap_nonoverlapping(a.cast::<MaybeUninit<u8>>(), b.cast(), size) };
}

/// The row is whole before the old value's `Drop` runs, so a panic there harms nothing.
///
/// # Safety
///
/// As for [`swap`]. Both must hold a value of the type that `drop` is for, and `new` is used up.
#[inline(never)]
unsafe fn swap_and_drop(
    old: *mut u8,
    new: *mut u8,
    size: usize,
    drop: unsafe fn(OwningPtr<'_>),
    panics: &mut Panics,
) {
    // SAFETY: the caller vouches for both. After the swap, `new` holds the old value.
    let drop_old = || unsafe {
        swap(old, new, size);
        drop(OwningPtr::new(NonNull::new_unchecked(new)));
    };
    panics.extend(std::panic::catch_unwind(AssertUnwindSafe(drop_old)).err());
}
