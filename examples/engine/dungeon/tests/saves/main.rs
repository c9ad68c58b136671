//! Saved games with the real avian and real models. It is one program, since each links all of Bevy.

mod dim2;
mod dim3;
mod format_1;
mod game;
mod models;
mod shapes;
mod support;
