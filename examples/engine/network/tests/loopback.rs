//! Runs the server and two clients as processes, over UDP on the loopback address.

use std::process::Command;

const LOOPBACK: &str = env!("CARGO_BIN_EXE_loopback");

#[test]
fn each_client_sees_each_unit_born_once_and_die_once() {
    let output = Command::new(LOOPBACK).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    for client in ["client 1: ", "client 2: "] {
        let mut seen: Vec<_> = printed
            .lines()
            .filter_map(|line| line.strip_prefix(client))
            .collect();
        // Stable, so each unit's birth must have come before its death.
        seen.sort_by_key(|line| line.split(' ').next());
        let expected = [
            "Beacon born",
            "Beacon died by scene unload",
            "Rocket born",
            "Rocket died by request",
            "Station born",
            "Station died by request",
            "Turret born",
            "Turret died by request",
        ];
        assert_eq!(seen, expected, "{printed}");
    }
}

#[test]
fn a_bad_argument_gets_the_usage() {
    let output = Command::new(LOOPBACK)
        .args(["client", "1", "many"])
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert!(output.stderr.starts_with(b"usage: "), "{output:?}");
}
