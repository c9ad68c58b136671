use std::fs;

use super::*;

const LEVEL: &str = "arena.scn.ron";
const NESTS: usize = 4;

#[derive(Resource, Default)]
struct Failures(Vec<String>);

#[test]
fn an_edit_reloads_the_level_through_both_groups_and_a_broken_one_keeps_it() {
    let level = fs::read_to_string(Path::new(ASSETS).join(LEVEL)).unwrap();
    for lifecycle_first in [true, false] {
        let assets =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("reload-{lifecycle_first}"));
        fs::create_dir_all(&assets).unwrap();
        // As an editor saves, so that no half-written file is seen.
        let save = |text: &str| {
            let draft = assets.with_extension("draft");
            fs::write(&draft, text).unwrap();
            fs::rename(draft, assets.join(LEVEL)).unwrap();
        };
        save(&level);
        let mut game = Game::new(&assets, lifecycle_first);
        game.init_resource::<Failures>().add_observer(
            |failed: On<SubSceneFailed>, mut failures: ResMut<Failures>| {
                failures.0.push(failed.error.to_string());
            },
        );
        let old_walls = game.all::<With<Wall>>();

        let broken = level.replacen("interval: 1.0", "interval: \"often\"", 1);
        let line = broken
            .lines()
            .position(|line| line.contains("often"))
            .unwrap()
            + 1;
        save(&broken);
        game.step_until("the failure", |game| {
            !game.world().resource::<Failures>().0.is_empty()
        });
        let error = &game.world().resource::<Failures>().0[0];
        assert!(error.contains(&format!("{LEVEL}:{line}")), "{error}");
        assert_eq!(game.all::<With<Wall>>(), old_walls);
        assert_eq!(game.tally().deaths, 0);

        save(&level.replacen("(0.0, 420.0, 0.0)", "(0.0, 500.0, 0.0)", 1));
        game.step_until("the moved wall", |game| {
            assert_eq!(
                game.count::<With<Wall>>(),
                WALLS,
                "no frame is without a level"
            );
            game.positions::<With<Wall>>()
                .contains(&Vec2::new(0.0, 500.0))
        });
        let Tally { births, deaths, .. } = *game.tally();
        assert_eq!((births, deaths), (2 * (WALLS + NESTS), WALLS + NESTS));
    }
}
