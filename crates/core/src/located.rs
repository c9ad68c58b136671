//! Entities with their rows. In a large world, finding a row by id is a wait for memory, so the
//! row that a scan found is kept, and checked against its table.

use core::marker::PhantomData;

use bevy_ecs::{
    archetype::{Archetype, ArchetypeId},
    component::{ComponentId, StorageType},
    prelude::*,
    storage::{Table, TableRow},
};

/// An entity, and where it was when it was found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Located {
    pub entity: Entity,
    pub archetype: ArchetypeId,
    pub row: TableRow,
}

impl Located {
    /// `None` if `entity` is gone.
    #[inline]
    pub fn find(world: &World, entity: Entity) -> Option<Self> {
        let location = world.entities().get_spawned(entity).ok()?;
        Some(Self {
            entity,
            archetype: location.archetype_id,
            row: location.table_row,
        })
    }

    /// Where the entity is now.
    #[inline]
    pub fn refresh(self, world: &World) -> Option<Self> {
        let archetype = &world.archetypes()[self.archetype];
        let table = &world.storages().tables[archetype.table_id()];
        if fills(archetype, table) && table.entities().get(self.row.index()) == Some(&self.entity) {
            return Some(self);
        }
        Self::find(world, self.entity)
    }

    #[inline]
    pub fn table(self, world: &World) -> &Table {
        &world.storages().tables[world.archetypes()[self.archetype].table_id()]
    }
}

/// Whether every row of `table` is of `archetype`. Those that differ in sparse sets share one.
#[inline]
pub(crate) fn fills(archetype: &Archetype, table: &Table) -> bool {
    archetype.len() == table.entity_count()
}

/// The row at `index` of a table's slices.
#[inline]
pub(crate) fn table_row(index: usize) -> TableRow {
    let index = (index as u32).try_into();
    TableRow::new(index.expect("a table has fewer than `u32::MAX` rows"))
}

/// Reads a table component by row.
pub(crate) struct ColumnOf<T>(ComponentId, PhantomData<fn() -> T>);

impl<T: Component> ColumnOf<T> {
    pub fn new(world: &mut World) -> Self {
        const { assert!(matches!(T::STORAGE_TYPE, StorageType::Table)) };
        Self(world.register_component::<T>(), PhantomData)
    }

    /// The `T` in `row` of `table`, which is of the world that this was made in.
    #[expect(
        unsafe_code,
        reason = "a query by id takes several times as long, for each entity that dies"
    )]
    #[inline]
    pub fn get<'w>(&self, table: &'w Table, row: TableRow) -> Option<&'w T> {
        let column = table.get_column(self.0)?;
        assert!(row.index_u32() < table.entity_count());
        // SAFETY: the row is in the table, the id is that of `T`, and callers borrow the table
        // from a `&World`, so nothing writes it.
        Some(unsafe { column.get_data_unchecked(row).deref() })
    }
}
