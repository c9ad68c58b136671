use crate::run;

#[test]
fn it_prints_one_whole_life_first_and_then_plays_a_scene() {
    let output = run("behaviors", [""; 0]);
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let mut paragraphs = text.split("\n\n");
    let life: Vec<_> = paragraphs
        .next()
        .unwrap()
        .lines()
        .skip(1)
        .map(str::trim)
        .collect();
    assert_eq!(
        life.join(" "),
        "loaded attached enabled start fixed_update update late_update pre_render draw stop \
         disabled detached destroyed"
    );
    let mut rest = text.as_str();
    for event in [
        "is held back",
        "the volume is now 7",
        "whistle",
        "[#   ] seen from [0, 2]",
        "lost the runner",
        "thud",
        "the best run was 4 m",
        "the device is closed",
    ] {
        let found = rest.split_once(event);
        rest = found
            .unwrap_or_else(|| panic!("{event:?} in its place in {text}"))
            .1;
    }
}
