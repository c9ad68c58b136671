//! Tests of behaviors: their steps, bindings, scopes, services and stages.

mod arguments;
mod binding_model;
mod bindings;
mod conflicts;
mod enabling;
mod failures;
mod marks;
mod model;
mod order;
mod pools;
mod probe;
mod remains;
mod scenes;
mod scopes;
mod services;
mod set_up;
mod small_game;
mod stages;
mod steps;
mod timers;
