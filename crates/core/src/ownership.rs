//! What owns what: every `linked_spawn` relationship, up and down, and a server's claim on a ghost.

mod archetypes;
mod ghost;
mod links;
mod lists;
mod relations;
mod walk;

pub use ghost::{Ghost, WorldRole, is_client, is_ghost};
pub use links::{LinkedEntityGroup, LinkedTo, OutlivesOwner};
pub use lists::move_to_tail;
pub use relations::{owned_by, owned_with_links, owners_of};
pub use walk::{walk_down, walk_up};
pub(crate) use {
    archetypes::OwnershipTable,
    lists::EditableLists,
    relations::{has_lists, is_link, members_of, target_of},
};
