//! Runs the `doctor` example as a user does.

use crate::run;

#[test]
fn it_reports_each_of_its_mistakes() {
    let output = run("doctor", [""; 0]);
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
