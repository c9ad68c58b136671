//! Runs the `streaming` example as a user does, in a small world.

use crate::run;

fn report(args: &str) -> String {
    let output = run("streaming", args.split(' '));
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn field<'a>(report: &'a str, name: &str) -> &'a str {
    let found = report.lines().find_map(|line| line.strip_prefix(name));
    found.expect(report).trim()
}

#[test]
fn the_player_changes_the_world_and_finds_it_as_it_was_left() {
    let report = report("--side 6");
    let numbers = ["walked out", "memory"]
        .map(|name| field(&report, name))
        .join(" ");
    let counts: Vec<u32> = numbers.split(' ').flat_map(str::parse).collect();
    assert!(counts.len() == 5 && !counts.contains(&0), "{report}");
    assert_eq!(
        field(&report, "walked back"),
        "all 36 cells are as they were left"
    );
    assert!(field(&report, "slowest frame").ends_with('s'), "{report}");
}

#[test]
fn with_blocking_loads_the_state_hash_is_the_same_on_1_2_and_8_threads() {
    let reports = [1, 2, 8].map(|n| report(&format!("--side 6 --blocking --threads {n}")));
    let [one, two, eight] = reports.each_ref().map(|it| field(it, "state hash"));
    assert_eq!((two, eight), (one, one));
    assert_ne!(field(&report("--side 2 --blocking"), "state hash"), one);
}

#[test]
fn a_bad_option_is_refused_by_its_name() {
    for args in [["--side", "1"], ["--side", "70000"], ["--threads", "0"]] {
        let output = run("streaming", args);
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(args[0]));
    }
}
