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
pub(crate) struct EntityRow {
    pub entity: Entity,
    pub archetype: ArchetypeId,
    pub row: TableRow,
}

impl EntityRow {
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

/// Reads a table component by row. It borrows the world, so its id cannot outlast that world.
pub(crate) struct ColumnOf<'w, T> {
    world: &'w World,
    id: Option<ComponentId>,
    component: PhantomData<fn() -> T>,
}

impl<'w, T: Component> ColumnOf<'w, T> {
    pub fn new(world: &'w World) -> Self {
        const { assert!(matches!(T::STORAGE_TYPE, StorageType::Table)) };
        Self {
            world,
            id: world.component_id::<T>(),
            component: PhantomData,
        }
    }

    /// The `T` in the row `at`, which must be up to date.
    #[expect(
        unsafe_code,
        reason = "a query by id takes several times as long, for each entity that dies"
    )]
    #[inline]
    pub fn get(&self, at: EntityRow) -> Option<&'w T> {
        let table = at.table(self.world);
        let column = table.get_column(self.id?)?;
        assert!(at.row.index_u32() < table.entity_count());
        // SAFETY: the row is in the table, the id is that of `T` in the table's world, and that
        // world is borrowed, so nothing writes it.
        Some(unsafe { column.get_data_unchecked(at.row).deref() })
    }
}
