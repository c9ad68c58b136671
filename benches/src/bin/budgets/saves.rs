//! The size of a save, and the memory that saving and restoring take.

use std::error::Error;

use benches::{
    budget::{Budget, Limit},
    workloads::{
        components::Health,
        save::{empty_game, populate},
    },
};
use bevy_lifespan::prelude::*;

use crate::allocator::usage_of;

const ENTITIES: usize = 1_000_000;

pub fn budgets() -> Result<Vec<Budget>, Box<dyn Error>> {
    let mut app = empty_game();
    populate(&mut app, ENTITIES / 10);
    let compact = app.world().save_with(SaveRequest::game())?.bytes().len();
    let text = app.world().save_game()?.text().len();

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large.save");
    let mut app = empty_game();
    let world = usage_of(|| populate(&mut app, ENTITIES)).bytes as f64;
    let mut saved = Ok(());
    let request = SaveRequest::game().to_file(&path);
    let saving = usage_of(|| saved = app.world().save_with(request).map(drop));
    saved?;

    // Over the running game, which is when the most is in memory at once.
    let mut healths = app.world_mut().query::<&mut Health>();
    (healths.iter_mut(app.world_mut())).for_each(|mut health| health.0 = u32::MAX);
    let restoring = usage_of(|| {
        app.world_mut().restore_game(SceneSource::file(&path));
        app.update();
    });
    let restored = healths.iter(app.world()).filter(|h| h.0 != u32::MAX);
    if restored.count() != ENTITIES {
        return Err("the save of 1,000,000 entities was not restored".into());
    }

    let peak = |what: &str, extra: isize| {
        let name = format!("Peak memory of {what} 1,000,000 entities, over that of the world");
        Budget::new(name, 1.0 + extra as f64 / world, Limit::AtMost(3.0))
    };
    Ok(vec![
        Budget::new(
            "Size of a compact save over that of the text",
            compact as f64 / text as f64,
            Limit::AtMost(0.1),
        ),
        peak("saving", saving.peak),
        peak("restoring", restoring.peak),
    ])
}
