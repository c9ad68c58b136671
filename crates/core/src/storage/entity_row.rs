//! Entities with their rows. In a large world, finding a row by id is a wait for memory, so the
//! row that a scan found is kept, and checked against its table.

use bevy_ecs::{
    archetype::{Archetype, ArchetypeId},
    component::{ComponentId, StorageType},
    prelude::*,
    storage::{Table, TableRow},
};

/// An entity, and where it was when it was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    #[inline]
    pub fn table(self, world: &World) -> &Table {
        &world.storages().tables[world.archetypes()[self.archetype].table_id()]
    }
}

/// Checks kept rows against their tables. It borrows the world, so no table can change meanwhile.
pub(crate) struct RowCheck<'w> {
    world: &'w World,
    /// The entities of the archetype that was checked last, since rows come in runs.
    last: Option<(ArchetypeId, &'w [Entity])>,
}

impl<'w> RowCheck<'w> {
    pub fn new(world: &'w World) -> Self {
        Self { world, last: None }
    }

    /// Whether the entity is still where it was found.
    #[inline(always)]
    pub fn holds(&mut self, at: EntityRow) -> bool {
        self.is_listed(at) || EntityRow::find(self.world, at.entity) == Some(at)
    }

    /// Where the entity is now.
    #[inline(always)]
    pub fn refresh(&mut self, at: EntityRow) -> Option<EntityRow> {
        if self.is_listed(at) {
            return Some(at);
        }
        EntityRow::find(self.world, at.entity)
    }

    #[inline(always)]
    fn is_listed(&mut self, at: EntityRow) -> bool {
        let entities = match self.last {
            Some((archetype, entities)) if archetype == at.archetype => entities,
            _ => self.last.insert((at.archetype, self.entities(at))).1,
        };
        entities.get(at.row.index()) == Some(&at.entity)
    }

    /// Empty if the table is shared, since a row of it then does not tell its archetype.
    fn entities(&self, at: EntityRow) -> &'w [Entity] {
        let table = at.table(self.world);
        if fills(&self.world.archetypes()[at.archetype], table) {
            table.entities()
        } else {
            &[]
        }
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
    /// The column of the archetype that was read last, since rows come in runs.
    last: Option<(ArchetypeId, &'w [T])>,
}

impl<'w, T: Component> ColumnOf<'w, T> {
    pub fn new(world: &'w World) -> Self {
        const { assert!(matches!(T::STORAGE_TYPE, StorageType::Table)) };
        Self {
            world,
            id: world.component_id::<T>(),
            last: None,
        }
    }

    /// The `T` in the row `at`, which must be up to date.
    #[inline(always)]
    pub fn get(&mut self, at: EntityRow) -> Option<&'w T> {
        let column = match self.last {
            Some((archetype, column)) if archetype == at.archetype => column,
            _ => self.last.insert((at.archetype, self.column(at))).1,
        };
        column.get(at.row.index())
    }

    /// Empty if the table has no `T`.
    #[expect(
        unsafe_code,
        reason = "a query by id takes several times as long, for each entity that dies"
    )]
    fn column(&self, at: EntityRow) -> &'w [T] {
        let table = at.table(self.world);
        // SAFETY: the id is that of `T` in the table's world.
        let cells = self
            .id
            .and_then(|id| unsafe { table.get_data_slice_for::<T>(id) });
        // SAFETY: that world is borrowed, so nothing writes it. `UnsafeCell` has the layout of `T`.
        cells.map_or(&[], |cells| unsafe {
            &*(core::ptr::from_ref(cells) as *const [T])
        })
    }
}
