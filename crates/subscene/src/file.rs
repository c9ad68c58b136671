//! The two forms of a file, and how they are read into checked content, away from the world.

mod authored;
mod common;
mod compact;
mod container;
mod context;
mod decode;
mod document;
mod facts;
mod foreign;
mod lenient;
mod migration;
mod names;
mod node;
mod outline;
mod parse;
mod prefab;
mod prefab_files;
mod queue;
mod read;
mod reader;
mod references;
mod relations;
mod rules;
mod section;
mod shape;
mod stored;
mod text;
mod validate;
mod value;
mod version;
mod watch;
mod world_asset;
mod world_asset_watch;

pub use node::SceneNode;
pub use prefab_files::{
    PrefabExt, PrefabFailed, PrefabFile, PrefabFiles, PrefabReady, failed_prefabs,
};
pub(crate) use {
    common::common_types,
    compact::{Preamble, check_block},
    container::{Block, seal},
    context::with_stack_for,
    document::{FileEntity, Value, find_parent_cycle},
    facts::{ComponentFacts, Form},
    migration::{Migration, panic_text},
    node::NodeRules,
    outline::{check_nesting, ron_options},
    queue::SaveQueue,
    reader::Reader,
    references::{DeadIds, FoundBy},
    relations::{List, Role},
    rules::SaveRules,
    section::{FileSection, ListOrder, draft_value},
    shape::{can_hold, copy, is_handle, is_option, nested_option, reads_itself, writes_itself},
    stored::{Codec, StoredForm},
    version::FORMAT_VERSION,
    watch::{install, watch_for_changes},
    world_asset::Nodes,
};
