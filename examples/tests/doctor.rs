//! Runs the `doctor` example as a user does.

use std::process::Command;

#[test]
fn it_reports_each_of_its_mistakes() {
    let output = Command::new(env!("CARGO"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .args(["run", "--quiet", "--example", "doctor"])
        .output()
        .expect("cargo should start");
    assert!(output.status.success(), "{output:?}");
    let report = String::from_utf8(output.stdout).unwrap();
    for finding in [
        "`Initializing` is always empty",
        "\"boss\": `Disabled`",
        "`With<DestroyEntity>` in",
        "\"barrel\": It was despawned directly",
        "\"grenade\": Nothing counts its `Fuse` down",
        "held by \"options menu\"",
        "without `DestroyEntity` no destroy system sees it",
    ] {
        assert!(report.contains(finding), "{finding:?} in {report}");
    }
}
