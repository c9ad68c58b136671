//! The default features, where they lean on the platform: tasks, clocks and the linker's lists.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::{
    driver::{load, new_game, until},
    game::Shot,
    page::{self, report},
};

pub async fn try_each() -> Result {
    set_up_on_a_task().await;
    ask_the_doctor()?;
    use_the_harness().await
}

#[derive(Component, Default)]
struct Radio {
    station: Option<u32>,
}

#[behavior]
impl Radio {
    fn attached(&mut self) -> Attach<Self> {
        let tune = async {
            page::next_frame().await;
            98
        };
        Attach::after(tune, |radio: &mut Self, found| radio.station = Some(found))
    }
}

async fn set_up_on_a_task() {
    let game = &mut Harness::default();
    game.add_behavior::<Radio>();
    let radio = game.world_mut().spawn(Radio::default()).id();
    let station = until(game, |world| world.get::<Radio>(radio)?.station).await;
    report(&format!("set up on a task: station {station}"));
}

fn ask_the_doctor() -> Result {
    // This app has neither the timer nor the behavior.
    let mut game = Harness::default();
    let forgotten = (Lifecycle::default(), Shot(1.0), Radio::default());
    game.world_mut().spawn(forgotten);
    let checkup = game.step().world_mut().checkup();
    report(&format!(
        "the doctor: {} findings",
        checkup.findings().len()
    ));

    let mut html = Vec::new();
    game.trace().write_timeline(&mut html)?;
    let is_whole = String::from_utf8(html)?.trim_end().ends_with("</html>");
    report(&format!("the timeline is a whole page: {is_whole}"));
    Ok(())
}

async fn use_the_harness() -> Result {
    let mut game = new_game();
    load(&mut game, SubScene::new(SceneSource::asset("yard.scn.ron"))).await?;
    // The first shot still waits in its buffer, where no save would hold it.
    game.step();
    // None of these returns to the browser.
    game.compare_restored(new_game()).play(40)?;
    let mut frames = 0..20;
    game.step_until(20, |_| frames.next().is_none());
    let empty = SubScene::new(SceneSource::code(|_| Ok(())));
    let empty = game.world_mut().spawn(empty).id();
    game.load(empty)?;
    report("the harness: compared, waited and loaded");
    Ok(())
}
