//! Runs the examples as a user does.

mod arena;
mod behaviors;
mod doctor;
mod scenes;
mod streaming;

use std::{
    env,
    ffi::OsStr,
    process::{Command, Output},
    sync::Once,
};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn run(example: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Output {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        // `cargo run` would choose other features than `cargo test --workspace`, and build Bevy again.
        let built = Command::new(env!("CARGO"))
            .current_dir(ROOT)
            .args(["build", "--quiet", "--workspace", "--examples"])
            .args((!cfg!(debug_assertions)).then_some("--release"))
            .status();
        assert!(built.expect("cargo should start").success());
    });
    let deps = env::current_exe()
        .expect("the test has a path")
        .with_file_name("");
    Command::new(deps.with_file_name("examples").join(example))
        .current_dir(ROOT)
        .args(args)
        .output()
        .expect("the example should start")
}
