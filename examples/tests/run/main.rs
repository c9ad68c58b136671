//! Runs the examples as a user does.

mod arena;
mod behaviors;
mod doctor;
mod scenes;

use std::{
    ffi::OsStr,
    process::{Command, Output},
};

fn run(example: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Output {
    Command::new(env!("CARGO"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .args(["run", "--quiet", "--example", example, "--"])
        .args(args)
        .output()
        .expect("cargo should start")
}
