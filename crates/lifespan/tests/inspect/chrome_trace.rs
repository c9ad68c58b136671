//! The export for Perfetto.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn it_has_spans_instants_and_a_counter() {
    let (game, [ship, turret, gun]) = skirmish();
    let mut file = Vec::new();
    game.trace().write_chrome_trace(&mut file).unwrap();
    let file: Value = serde_json::from_slice(&file).unwrap();
    let events = file["traceEvents"].as_array().unwrap();
    let of_phase = |phase: &'static str| events.iter().filter(move |event| event["ph"] == phase);

    let passes: Vec<_> = of_phase("X").map(|pass| &pass["name"]).collect();
    let (initialize, destroy) = ("InitializeSystemGroup", "DestroySystemGroup");
    assert_eq!(passes, [initialize, destroy, initialize]);
    let mut end_of_last = 0.0;
    for pass in of_phase("X") {
        let [start, length] = ["ts", "dur"].map(|key| pass[key].as_f64().unwrap());
        assert!(start >= end_of_last && length > 0.0);
        end_of_last = start + length;
    }

    let population: Vec<_> = of_phase("C").map(|c| &c["args"]["entities"]).collect();
    assert_eq!(population[..2], [4, 1]);

    let death = of_phase("i").rfind(|event| event["args"]["name"] == MARKUP);
    let expected = json!({
        "frame": 2, "entity": gun.to_string(), "name": MARKUP, "reason": "timer",
        "origin": ship.to_string(), "owner": turret.to_string(), "cleaned_up": true,
    });
    assert_eq!(death.unwrap()["args"], expected);
}

#[test]
fn a_writer_that_fails_is_an_error() {
    let (game, _) = skirmish();
    assert!(game.trace().write_chrome_trace(&mut [0; 9][..]).is_err());
    assert!(game.trace().write_timeline(&mut [0; 9][..]).is_err());
}
