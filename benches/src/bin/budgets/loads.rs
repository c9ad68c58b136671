//! How loading grows with the scene.

use std::{error::Error, fs, path::PathBuf, time::Instant};

use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, median},
    trial::{Trial, lifecycle_app},
    workloads::{
        components::{Health, Position, Velocity},
        unload::{request, scene},
    },
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::scaling::growth;

const FROM_CODE: usize = 1_000_000;
const FROM_FILE: usize = 300_000;
const SECTION: usize = 1000;

pub fn budgets() -> Result<Vec<Budget>, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = {
        let folder = folder.path().to_owned();
        move |members: usize| -> PathBuf { folder.join(format!("{members}.scn.ron")) }
    };
    for members in [FROM_FILE, FROM_FILE / 10] {
        fs::write(path(members), document(members))?;
    }
    let code = Subject::new(
        "a load and unload of 1,000,000 from code",
        FROM_CODE,
        "ours",
        |n| cycle(scene(n, usize::MAX)),
    );
    let file = Subject::new(
        "a load and unload of 300,000 from a file",
        FROM_FILE,
        "ours",
        move |n| cycle(SceneSource::file(path(n))),
    );
    let plan = Plan { turns: 3, steps: 1 };
    let streamed = Budget::new(
        "Longest frame of a streamed load of 1,000,000 over a tenth of its size",
        longest_frame(FROM_CODE) / longest_frame(FROM_CODE / 10),
        Limit::AtMost(3.0),
    );
    Ok(vec![growth(&code, plan), growth(&file, plan), streamed])
}

fn document(members: usize) -> String {
    let entity = |serial: usize| {
        let key = Entity::from_raw_u32(serial as u32).map_or(0, Entity::to_bits);
        format!(
            r#"{key}: (components: {{
  "benches::Position": (({serial}.0, 0.0, 0.0)), "benches::Velocity": ((1.0, 0.5, 0.25)),
  "benches::Health": ({serial}), "bevy_lifespan::InitializeEntity": (),
}}),
"#
        )
    };
    let entities: String = (0..members).map(entity).collect();
    format!("(resources: {{}}, entities: {{\n{entities}}})")
}

fn trial(source: SceneSource, settings: SubSceneSettings) -> Trial {
    let mut app = lifecycle_app();
    app.insert_resource(settings)
        .register_type::<Position>()
        .register_type::<Velocity>()
        .register_type::<Health>();
    app.world_mut().spawn(SubScene::new(source));
    Trial::new(app)
}

fn cycle(source: SceneSource) -> Trial {
    trial(source, SubSceneSettings::default().with_blocking_loads()).step(|app: &mut App| {
        for load in [true, false] {
            request(app.world_mut(), load);
            while !has_arrived(app.world_mut(), load) {
                app.update();
            }
        }
    })
}

/// The median over several background loads, so that neither the first growth of Bevy's tables nor
/// a slow moment of the machine decides it.
fn longest_frame(members: usize) -> f64 {
    let mut trial = trial(scene(members, SECTION), SubSceneSettings::default());
    let mut longest_until = |load| {
        request(trial.world(), load);
        let mut longest = 0f64;
        while !has_arrived(trial.world(), load) {
            let start = Instant::now();
            trial.run_frames(1);
            longest = longest.max(start.elapsed().as_secs_f64());
        }
        longest
    };
    median(&[(); 5].map(|()| [true, false].map(&mut longest_until)[0]))
}

fn has_arrived(world: &mut World, loaded: bool) -> bool {
    let mut states = world.query::<&SubSceneState>();
    match states.single(world).expect("there is one subscene") {
        SubSceneState::Loaded => loaded,
        SubSceneState::Unloaded => !loaded,
        SubSceneState::Failed(error) => panic!("{error}"),
        _ => false,
    }
}
