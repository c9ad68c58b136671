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
const AHEAD: usize = 24;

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
        Self::checked(world, rows)
    }

    /// One for each of `lists`, which are checked as in [`Self::new`].
    pub fn of_each(world: &'w mut World, lists: &'w [Vec<EntityRow>]) -> Vec<Self> {
        lists
            .iter()
            .map(|rows| Self::checked(world, rows))
            .collect()
    }

    /// `world` must be borrowed exclusively.
    fn checked(world: &'w World, rows: &'w [EntityRow]) -> Self {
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

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn places(&self) -> impl Iterator<Item = Place> + 'w {
        places(self.rows)
    }

    /// Asks for the values and ticks of the first rows, which no loop can ask for ahead of itself.
    pub fn prefetch_first(&self, components: &[ComponentId]) {
        (components.iter()).for_each(|&id| self.cells(id).prefetch_first());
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
        let plain = match storage {
            Storage::Table { first, .. } if info.drop().is_none() => Some(first),
            _ => None,
        };
        Cells {
            rows: self.rows,
            info,
            size: info.layout().size(),
            plain: plain.and_then(NonNull::new),
            storage,
        }
    }
}

/// A row, and the one whose memory to ask for meanwhile.
#[derive(Clone, Copy)]
pub(super) struct Place {
    at: EntityRow,
    ahead: usize,
}

#[inline]
fn places(rows: &[EntityRow]) -> impl Iterator<Item = Place> {
    rows.iter().enumerate().map(|(index, &at)| Place {
        at,
        ahead: rows.get(index + AHEAD).unwrap_or(&at).row.index(),
    })
}

/// One component of some [`Rows`].
pub(super) struct Cells<'w> {
    rows: &'w [EntityRow],
    info: &'w ComponentInfo,
    size: usize,
    /// The first value of a column whose values need no drop.
    plain: Option<NonNull<u8>>,
    storage: Storage<'w>,
}

#[derive(Clone, Copy)]
enum Storage<'w> {
    Table {
        column: &'w Column,
        first: *mut u8,
        len: usize,
    },
    Sparse(&'w ComponentSparseSet),
}

const GONE: &str = "a row has the components of its archetype";

impl<'w> Cells<'w> {
    /// Where the value of a row is. It asks for that of the row ahead.
    #[inline(always)]
    fn value(&self, Place { at, ahead }: Place) -> *mut u8 {
        match self.storage {
            Storage::Table { first, .. } => {
                prefetch::line(first.wrapping_add(ahead * self.size));
                first.wrapping_add(at.row.index() * self.size)
            }
            Storage::Sparse(set) => set.get(at.entity).expect(GONE).as_ptr().cast_mut(),
        }
    }

    fn prefetch_first(&self) {
        if let Storage::Table { column, first, len } = self.storage {
            let [added, changed] = tick_slices(column, len);
            for row in self.rows.iter().take(AHEAD).map(|at| at.row.index()) {
                if self.size > 0 {
                    prefetch::line(first.wrapping_add(row * self.size));
                }
                prefetch::line(added.as_ptr().wrapping_add(row));
                prefetch::line(changed.as_ptr().wrapping_add(row));
            }
        }
    }

    /// Moves `new` into a row, and drops the old value. A panic of that goes to `panics`.
    ///
    /// # Safety
    ///
    /// `new` must point to a value of this component, and `place` be one of these rows.
    #[inline(always)]
    pub unsafe fn replace(&self, place: Place, new: OwningPtr<'_>, panics: &mut Panics) {
        let (size, new) = (self.size, new.as_ptr());
        // SAFETY: both hold a value of this component, and `Rows` has the world to itself.
        unsafe {
            let Some(first) = self.plain.map(NonNull::as_ptr) else {
                return swap_and_drop(self.value(place), new, size, self.info.drop(), panics);
            };
            let copy = |size: usize| {
                prefetch::line(first.wrapping_add(place.ahead * size));
                ptr::copy_nonoverlapping(new, first.add(place.at.row.index() * size), size);
            };
            // A known size makes the copy a few instructions, and not a call.
            match size {
                0 => {}
                1 => copy(1),
                4 => copy(4),
                8 => copy(8),
                12 => copy(12),
                size => copy(size),
            }
        }
    }

    /// Exchanges each value with that of the same index in `other`, which is of another world.
    ///
    /// # Panics
    ///
    /// If that is another Rust type, or has fewer rows.
    pub fn swap_with(&self, other: &Cells) {
        assert!(self.info.type_id().is_some() && self.info.type_id() == other.info.type_id());
        assert!(self.rows.len() <= other.rows.len());
        for (here, there) in places(self.rows).zip(places(other.rows)) {
            // SAFETY: both hold a value of one type, and each `Rows` has its world to itself.
            unsafe { swap(self.value(here), other.value(there), self.size) };
        }
    }

    /// Whether `test` holds for any value.
    ///
    /// # Panics
    ///
    /// If the component is no `T`.
    pub fn any<T: Component>(&self, test: impl Fn(&T) -> bool) -> bool {
        assert!(self.info.type_id() == Some(core::any::TypeId::of::<T>()));
        // SAFETY: it holds a `T`, and `Rows` has the world to itself.
        places(self.rows).any(|place| test(unsafe { &*self.value(place).cast::<T>() }))
    }

    /// Replaces each value with what `next` makes of it.
    ///
    /// # Panics
    ///
    /// If the component is no `T`.
    #[inline]
    pub fn update<T: Component>(&self, next: impl Fn(&T) -> T) {
        assert!(self.info.type_id() == Some(core::any::TypeId::of::<T>()));
        for place in places(self.rows) {
            // SAFETY: it holds a `T`, and `Rows` has the world to itself.
            let value = unsafe { &mut *self.value(place).cast::<T>() };
            *value = next(value);
        }
    }

    /// Makes each value count as added, and so as changed, at `now`.
    pub fn mark_added(&self, now: Tick) {
        // SAFETY: `Rows` has the world to itself.
        let set = |tick: &UnsafeCell<Tick>| unsafe { *tick.get() = now };
        match self.storage {
            Storage::Table { column, len, .. } => {
                let [added, changed] = tick_slices(column, len);
                for Place { at, ahead } in places(self.rows) {
                    prefetch::line(added.as_ptr().wrapping_add(ahead));
                    prefetch::line(changed.as_ptr().wrapping_add(ahead));
                    set(&added[at.row.index()]);
                    set(&changed[at.row.index()]);
                }
                column
                    .get_summary_tick()
                    .inspect(|summary| summary.set(now));
            }
            Storage::Sparse(cells) => {
                for at in self.rows {
                    set(cells.get_added_tick(at.entity).expect(GONE));
                    set(cells.get_changed_tick(at.entity).expect(GONE));
                }
            }
        }
    }
}

fn tick_slices(column: &Column, len: usize) -> [&[UnsafeCell<Tick>]; 2] {
    // SAFETY: `len` is the length of the column's table.
    unsafe {
        [
            column.get_added_ticks_slice(len),
            column.get_changed_ticks_slice(len),
        ]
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
    drop: Option<unsafe fn(OwningPtr<'_>)>,
    panics: &mut Panics,
) {
    // SAFETY: the caller vouches for both. After the swap, `new` holds the old value.
    let drop_old = || unsafe {
        swap(old, new, size);
        if let Some(drop) = drop {
            drop(OwningPtr::new(NonNull::new_unchecked(new)));
        }
    };
    panics.extend(std::panic::catch_unwind(AssertUnwindSafe(drop_old)).err());
}
