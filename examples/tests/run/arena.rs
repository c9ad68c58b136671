//! Runs the `arena` example as a user does. Task pools are global, so each run is a process.

use std::{fs, path::Path, process::Output};

use crate::run;

/// Long enough for shots and debris to expire, and short enough for a debug build.
const BATTLE: &str = "--entities 2000 --frames 150";

fn arena(args: &str) -> Output {
    recording(args, &[])
}

fn recording(args: &str, files: &[(&str, &Path)]) -> Output {
    let files = files
        .iter()
        .flat_map(|&(flag, path)| [Path::new(flag), path]);
    run("arena", args.split_whitespace().map(Path::new).chain(files))
}

fn report(args: &str) -> String {
    let output = arena(args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The rest of the only line that starts with `label`.
fn field<'a>(report: &'a str, label: &str) -> &'a str {
    let found: Vec<_> = (report.lines())
        .filter_map(|line| line.trim_start().strip_prefix(label))
        .collect();
    assert_eq!(found.len(), 1, "{label:?} in {report}");
    found[0].trim_start()
}

fn hash(args: &str) -> u64 {
    u64::from_str_radix(field(&report(args), "state hash "), 16).unwrap()
}

#[test]
fn births_equal_deaths_and_the_population_is_as_asked() {
    let report = report(BATTLE);
    let number = |label| field(&report, label).parse::<u32>().unwrap();
    let reasons = ["by request", "by timer", "by shutdown"].map(number);
    assert!(reasons.iter().all(|&deaths| deaths > 100), "{report}");
    assert_eq!(number("deaths"), reasons.iter().sum::<u32>());
    assert_eq!(number("births"), number("deaths"));
    assert_eq!(number("frames"), 150);
    assert!(
        (1800..2300).contains(&number("peak population")),
        "{report}"
    );
    assert!(field(&report, "frame time").contains("99th percentile"));
}

#[test]
fn the_state_hash_is_the_same_on_1_2_and_8_threads() {
    let [one, two, eight] = [1, 2, 8].map(|n| hash(&format!("{BATTLE} --threads {n}")));
    assert_eq!((two, eight), (one, one));
}

#[test]
fn without_pools_nothing_is_reused_and_the_hash_is_the_same_on_1_2_and_8_threads() {
    let reports = [1, 2, 8].map(|n| report(&format!("{BATTLE} --no-pool --threads {n}")));
    let [one, two, eight] = reports.each_ref().map(|one| field(one, "state hash "));
    assert_eq!((two, eight), (one, one));
    assert_eq!(field(&reports[0], "reused"), "0.0% of shots and debris");
}

#[test]
fn both_shots_and_debris_are_reused() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.json");
    let output = recording("--entities 1000 --frames 240", &[("--trace", &trace)]);
    let report = String::from_utf8(output.stdout).unwrap();
    let (share, _) = field(&report, "reused").split_once('%').unwrap();
    assert!(share.parse::<f64>().unwrap() > 50.0, "{report}");
    let trace = fs::read_to_string(trace).unwrap();
    for name in ["\"shot\"", "\"debris\""] {
        let mut reuses = trace.lines().filter(|line| line.contains("\"reuse\""));
        assert!(reuses.any(|line| line.contains(name)), "{name}");
    }
}

#[test]
fn the_state_hash_differs_a_frame_later_and_with_another_seed() {
    let first = hash("--entities 200 --frames 20");
    assert_ne!(hash("--entities 200 --frames 21"), first);
    assert_ne!(hash("--entities 200 --frames 20 --seed 2"), first);
}

#[test]
fn the_smallest_battle_has_two_ships_with_their_turrets() {
    assert_eq!(field(&report("--entities 20 --frames 1"), "births"), "6");
}

#[test]
fn a_bad_value_is_named_and_nothing_runs() {
    for args in [
        "--frames 0",
        "--frames many",
        "--threads 0",
        "--threads 100000",
        "--entities 19",
        "--entities 99999999999",
        "--seed -1",
        "--ships 3",
    ] {
        let output = arena(args);
        let (flag, _) = args.split_once(' ').unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert!(output.stdout.is_empty(), "{output:?}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(flag),
            "{output:?}"
        );
    }
}

#[test]
fn help_lists_every_flag() {
    let help = report("--help");
    for flag in [
        "--frames",
        "--threads",
        "--entities",
        "--seed",
        "--no-pool",
        "--trace",
        "--timeline",
    ] {
        assert!(help.contains(flag), "{help}");
    }
}

#[test]
fn a_recording_names_the_entities_and_leaves_the_battle_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let [trace, page] = ["trace.json", "timeline.html"].map(|name| folder.path().join(name));
    let args = "--entities 200 --frames 20";
    let output = recording(args, &[("--trace", &trace), ("--timeline", &page)]);
    let report = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        field(&report, "state hash "),
        format!("{:016x}", hash(args))
    );

    let [trace, page] = [trace, page].map(|path| fs::read_to_string(path).unwrap());
    serde_json::from_str::<serde_json::Value>(&trace).unwrap();
    assert!(trace.contains("turret") && page.contains("turret"));
}

#[test]
fn a_path_that_cannot_be_written_is_named_before_the_battle() {
    let folder = tempfile::tempdir().unwrap();
    let earlier = folder.path().join("trace.json");
    fs::write(&earlier, "earlier").unwrap();
    for bad in [&folder.path().join("missing/timeline.html"), &earlier] {
        // This battle would take days.
        let output = recording(
            "--frames 4000000000",
            &[("--trace", &earlier), ("--timeline", bad)],
        );
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(
            message.contains(&format!("cannot write {}", bad.display())),
            "{message}"
        );
        assert_eq!(fs::read_to_string(&earlier).unwrap(), "earlier");
    }
}
