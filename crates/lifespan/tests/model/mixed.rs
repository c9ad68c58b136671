//! Mixes every feature at random, from systems, hooks and observers too.
//!
//! The order of what happens is too open to predict here. So a ledger notes what each request and
//! each entity is owed, and checks that it gets exactly that.

mod content;
mod game;
mod lives;
mod models;
mod operation;
mod perform;
mod pools;
mod reached;
mod requests;
mod settled;
mod streaming;

pub use {
    game::{Options, play},
    operation::Operation,
    reached::Reached,
};
