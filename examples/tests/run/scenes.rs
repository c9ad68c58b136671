//! Runs the `load_scene` example as a user does.

use crate::run;

const LEVEL: &str = "examples/assets/level.scn.ron";

#[test]
fn load_scene_prints_the_levels_values_and_leaves_nothing() {
    let output = run("load_scene", [LEVEL]);
    assert!(output.status.success(), "{output:?}");
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(
        report.contains(r#""Château d'Été": section 0, at (0, 0), health 500/500"#),
        "{report}"
    );
    assert!(
        report.contains(r#"fuse 2.5 s, linked to "Gate""#),
        "{report}"
    );
    assert!(
        report.ends_with("unloaded: 5 initialized, 5 cleaned up, 0 left\n"),
        "{report}"
    );
    assert!(!report.contains("level.scn"), "{report}");
}

#[test]
fn load_scene_finds_prefabs_beside_the_file() {
    let output = run("load_scene", ["examples/assets/watch.scn.ron"]);
    let report = String::from_utf8(output.stdout).unwrap();
    let torch = r#"fuse 12.5 s, child of "Captain", guards "Captain""#;
    assert!(report.contains(torch), "{report}");
}

#[test]
fn load_scene_reports_a_bad_file_without_a_panic() {
    let output = run("load_scene", ["Cargo.toml"]);
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.starts_with("error: Cargo.toml:1: "), "{error}");
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
}
