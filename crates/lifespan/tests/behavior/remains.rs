//! No behavior or binding sees remains.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

#[derive(Component)]
struct Prey;

#[derive(Component, Default)]
struct Hunter(Vec<Vec<Entity>>);

#[behavior]
impl Hunter {
    fn update(
        &mut self,
        below: Option<Descendant<&Prey>>,
        all_below: Vec<Descendant<&Prey>>,
        in_scene: Option<InScene<&Prey>>,
        tagged: Vec<Tagged<Prey>>,
    ) {
        self.0 = vec![
            below.iter().map(Descendant::entity).collect(),
            all_below.iter().map(Descendant::entity).collect(),
            in_scene.iter().map(InScene::entity).collect(),
            tagged.iter().map(Tagged::entity).collect(),
        ];
    }
}

probe!(Body; update, pre_render);
probe!(Rider, binds [Ancestor<&Prey>]);

fn kill(game: &mut Harness, entity: Entity) {
    game.entity(entity)
        .insert(Linger::until_released())
        .destroy();
    assert!(game.step().entity(entity).contains::<Remains>());
}

#[test]
fn an_element_gets_its_teardown_at_the_death_and_nothing_afterwards() {
    let mut game = game(|app| app.add_behavior::<Body>());
    let entity = game.spawn((Body, children![Body]));
    game.step().calls();
    kill(&mut game, entity);
    assert_eq!(game.story(), batch(&["Body", "Body"], &DOWN));
    assert!(game.status::<Body>(entity).is_destroyed());
    game.step().entity(entity).release_remains();
    assert_eq!(game.step_frames(2).steps(), NOTHING);
}

#[test]
fn a_behavior_that_is_inserted_on_remains_never_starts() {
    #[derive(Component)]
    struct Spiteful;

    #[behavior]
    impl Spiteful {
        fn destroyed(&self, entity: Entity, mut commands: Commands) {
            commands.entity(entity).insert(Body);
        }
    }

    let mut game = game(|app| app.add_behavior::<Body>().add_behavior::<Spiteful>());
    let all = [
        game.spawn(Lifecycle::default()),
        game.spawn(Body),
        game.spawn(Spiteful),
    ];
    for entity in all {
        kill(game.step(), entity);
    }
    assert_eq!(
        game.steps()
            .iter()
            .filter(|&&step| step == "loaded")
            .count(),
        1
    );
    game.entity(all[0]).insert(Body);
    game.entity(all[1]).insert(Body);
    assert_eq!(game.step_frames(2).steps(), NOTHING);
    assert!(
        all.iter()
            .all(|&entity| game.status::<Body>(entity).is_destroyed())
    );
    assert_eq!(game.world().held_behaviors(), []);
    game.world_mut().shut_down();
    assert_eq!(game.steps(), NOTHING);
}

#[test]
fn a_binding_passes_remains_by() {
    let mut game = game(|app| app.add_behavior::<Hunter>());
    let hunter = game.spawn(Hunter::default());
    let [first, second] = [(); 2].map(|()| game.spawn((Prey, ChildOf(hunter))));
    let found = |game: &mut Harness| game.entity(hunter).get::<Hunter>().unwrap().0.clone();
    assert_eq!(found(game.step())[0], [first]);
    kill(&mut game, first);
    assert_eq!(found(&mut game), [[second]; 4]);
    kill(&mut game, second);
    game.entity(second).remove::<Prey>().insert(Prey);
    assert_eq!(found(game.step()), [[]; 4]);
}

#[test]
fn what_hangs_under_remains_binds_to_what_is_above_them() {
    let mut game = game(|app| app.add_behavior::<Rider>());
    let body = game.spawn(Prey);
    kill(&mut game, body);
    let rider = game.spawn((Rider, ChildOf(body)));
    assert!(matches!(
        game.step().hold::<Rider>(rider),
        Some(HoldReason::MissingBinding(_))
    ));
    game.world_mut().spawn(Prey).add_child(body);
    assert_eq!(game.step().hold::<Rider>(rider), None);
}

#[test]
fn the_last_callback_of_a_detached_element_does_not_get_remains() {
    #[derive(Component)]
    struct Mourner;

    #[behavior]
    impl Mourner {
        fn destroyed(&self, entity: Entity, prey: Option<Tagged<Prey>>, mut log: ResMut<Log>) {
            log.note(entity, "", prey.map_or("nothing", |_| "prey"));
        }
    }

    let mut game = game(|app| app.add_behavior::<Mourner>());
    let [first, second, prey] = [game.spawn(Mourner), game.spawn(Mourner), game.spawn(Prey)];
    for entity in [first, second] {
        game.step().entity(entity).detach_behavior::<Mourner>();
    }
    game.step().entity(first).destroy();
    kill(game.step(), prey);
    game.entity(second).destroy();
    assert_eq!(game.step().steps(), ["prey", "nothing"]);
}

#[test]
fn the_remains_of_a_service_leave_its_place_free() {
    probe!(Radio(service));
    let mut game = game(|app| app.add_service(Radio));
    let old = game.step().calls()[0].entity;
    kill(&mut game, old);
    game.calls();
    game.add_service(Radio);
    assert_eq!(game.step().steps(), UP);
}

#[test]
fn a_binding_loses_what_a_teardown_links_to_a_body() {
    #[derive(Component)]
    struct Clinging(Entity);

    #[behavior]
    impl Clinging {
        fn destroyed(&self, entity: Entity, mut commands: Commands) {
            commands.entity(self.0).insert(LinkedTo(entity));
        }
    }

    probe!(Stalker, binds [Tagged<Prey>]);
    let mut game = game(|app| app.add_behavior::<Stalker>().add_behavior::<Clinging>());
    game.spawn(Stalker);
    let bystander = game.spawn(Prey);
    let body = game.spawn(Clinging(bystander));
    game.step().calls();
    kill(&mut game, body);
    assert!(game.entity(bystander).contains::<Remains>());
    assert_eq!(game.step().steps(), DOWN[..3]);
}
