//! A world that streams, remembers, saves and restores agrees with one that is always loaded.

use std::collections::BTreeMap;

use bevy_reflect::Reflect;
use proptest::prelude::*;

use super::support::*;
use crate::support::{Errors, Health};

/// Two cells from code, two from files, and two sections of one subscene.
const CELLS: u8 = 6;

#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component)]
struct Notes(Vec<u8>);

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Opens(StableRef);

#[derive(Clone, Copy, Debug)]
enum Action {
    Frame,
    /// Only the streamed world does these two.
    Walk(u8),
    Restore {
        is_text: bool,
        starts_again: bool,
    },
    /// Loads the whole streamed world for a moment.
    CompareAll,
    /// The number picks among the entities that the streamed world has at the time.
    Change(usize, Change),
    DropLoot(u8),
}

#[derive(Clone, Copy, Debug)]
enum Change {
    SetHealth(u32),
    RemoveHealth,
    AddNote(u8),
    RemoveNotes,
    Move(u8),
    Kill,
    Despawn,
    SpawnChild,
    SpawnBeside,
    Refer(usize),
}

fn action() -> impl Strategy<Value = Action> {
    use Change::*;
    let (pick, spot) = (|| 0..64_usize, || 0..2 * CELLS);
    let change = prop_oneof![
        // 9 is the source's value, so a change is undone at times.
        3 => (7..=9_u32).prop_map(SetHealth),
        2 => any::<u8>().prop_map(AddNote),
        6 => spot().prop_map(Move),
        2 => pick().prop_map(Refer),
        7 => prop::sample::select(&[RemoveHealth, RemoveNotes, Kill, Despawn, SpawnChild, SpawnBeside]),
    ];
    prop_oneof![
        10 => Just(Action::Frame),
        6 => spot().prop_map(Action::Walk),
        2 => any::<[bool; 2]>().prop_map(|[is_text, starts_again]| Action::Restore { is_text, starts_again }),
        1 => Just(Action::CompareAll),
        12 => (pick(), change).prop_map(|(pick, change)| Action::Change(pick, change)),
        1 => spot().prop_map(Action::DropLoot),
    ]
}

/// Each cell has two spots.
fn spot(number: u8) -> Transform {
    at(2.5 + 5.0 * f32::from(number))
}

fn fill(scene: &mut SceneBuilder, cell: u8, section: u32, start: f32) {
    let thing = move |name: &'static str, x: f32| {
        let health = Health { now: 9, most: 9 };
        (member(format!("{name} {cell}")), health, at(start + x))
    };
    scene.section(section).spawn(thing("rock", 1.0));
    for (owner, part, roams) in [("chest", "lid", false), ("wolf", "tail", true)] {
        let owner = thing(owner, 3.0);
        let owner = match roams {
            true => scene.section(section).spawn((owner, Roaming)),
            false => scene.section(section).spawn(owner),
        };
        (scene.section(section)).spawn_with(move |ids| (thing(part, 0.5), ChildOf(ids.get(owner))));
    }
}

fn file(cell: u8) -> SceneSource {
    let thing = |name: &str, more: &str| {
        format!(
            r#""bevy_ecs::name::Name": "{name} {cell}", "bevy_lifespan::InitializeEntity": (),
            "game::Health": (now: 9, most: 9), "bevy_transform::components::transform::Transform":
            (translation: (3.0, 0.0, 0.0), rotation: (0.0, 0.0, 0.0, 1.0), scale: (1.0, 1.0, 1.0)), {more}"#
        )
    };
    SceneSource::text(scene_text(&[
        &thing("rock", ""),
        &thing("chest", ""),
        &thing("lid", r#""bevy_ecs::hierarchy::ChildOf": (11)"#),
        &thing("wolf", r#""bevy_lifespan::Roaming": ()"#),
        &thing("tail", r#""bevy_ecs::hierarchy::ChildOf": (13)"#),
    ]))
}

fn empty_game() -> Harness {
    let mut game = game();
    game.register_type::<(Notes, Opens)>();
    for cell in 0..2 {
        let code = SceneSource::code(move |scene| {
            fill(scene, cell, 0, 0.0);
            Ok(())
        });
        game.add_scene_source(cell.to_string(), code)
            .add_scene_source((cell + 2).to_string(), file(cell + 2));
    }
    let street = SceneSource::code(|scene| {
        for (cell, section, start) in [(4, 1, 0.0), (5, 2, 10.0)] {
            let corner = Vec2::new(start, -5.0);
            scene.spawn(StreamingBounds::xy(corner, corner + 10.0).for_section(section));
            fill(scene, cell, section, start);
        }
        Ok(())
    });
    let land = SceneSource::code(|scene| {
        let remembering = |name: String| SubScene::new(SceneSource::named(name)).remember();
        for index in 0..4 {
            scene.spawn(cell(index, remembering(index.to_string())));
        }
        let street = remembering("street".into()).at(at(40.0)).load_at_start();
        scene.spawn((Name::new("4"), street));
        Ok(())
    });
    game.add_scene_source("street", street)
        .add_scene_source("land", land);
    game
}

fn new_game(anchor: StreamingAnchor) -> Harness {
    let mut game = empty_game();
    game.world_mut().swap_level(SceneSource::named("land"));
    (game.world_mut()).spawn((Name::new("player"), anchor, Persistent));
    game.step_frames(4);
    game
}

const NEAR: StreamingAnchor = StreamingAnchor::new(4.0, 9.0);
const EVERYWHERE: StreamingAnchor = StreamingAnchor::new(f32::INFINITY, f32::INFINITY);

/// The entities that gameplay acts on. Each name is a word and a number.
fn things(world: &World) -> Vec<(String, Entity)> {
    let named = |it: EntityRef| Some((it.get::<Name>()?.to_string(), it.id()));
    let mut all: Vec<_> = world.iter_entities().filter_map(named).collect();
    all.retain(|(name, _)| name.contains(' ') && name.ends_with(char::is_numeric));
    all.sort();
    all
}

#[derive(Debug, PartialEq)]
struct Facts {
    values: String,
    /// The name of the subscene, and the section.
    cell: Option<(String, u32)>,
    opens: Option<String>,
}

fn facts(world: &World) -> BTreeMap<String, Facts> {
    let mut all = BTreeMap::new();
    for (own_name, entity) in things(world) {
        let it = world.entity(entity);
        let opens = it.get::<Opens>();
        let name = |entity| world.get::<Name>(entity).map(Name::to_string);
        let children = (it.get::<Children>().into_iter()).flat_map(|all| all.iter().map(name));
        let values = format!(
            "{:?} {:?} at {:?}, roams: {}, refers: {}, under {:?}, over {:?}",
            it.get::<Health>(),
            it.get::<Notes>(),
            it.get::<Transform>().map(|it| it.translation),
            it.contains::<Roaming>(),
            opens.is_some(),
            it.get::<ChildOf>().map(|parent| name(parent.0)),
            Vec::from_iter(children),
        );
        let facts = Facts {
            values,
            cell: (it.get::<InSubScene>()).and_then(|of| Some((name(of.subscene)?, of.section))),
            opens: opens.and_then(|opens| name(opens.0.resolve(world)?)),
        };
        assert!(
            all.insert(own_name.clone(), facts).is_none(),
            "{own_name} is there twice"
        );
    }
    all
}

/// Does the same to the entity of the same name in either world. `new` is a name that is free.
fn change(game: &mut Harness, name: &str, change: Change, new: &str, other: &str) {
    let [entity, other] = [name, other].map(|name| game.named(name));
    let other = StableRef::of(game.world(), other);
    let mut it = game.world_mut().entity_mut(entity);
    match change {
        Change::SetHealth(now) => match it.get_mut::<Health>() {
            Some(mut health) => health.now = now,
            None => _ = it.insert(Health { now, most: 9 }),
        },
        Change::RemoveHealth => _ = it.remove::<Health>(),
        Change::AddNote(note) => it
            .entry()
            .or_insert(Notes(Vec::new()))
            .get_mut()
            .0
            .push(note),
        Change::RemoveNotes => _ = it.remove::<Notes>(),
        Change::Move(to) => _ = it.insert(spot(to)),
        Change::Kill => _ = it.destroy(),
        Change::Despawn => it.despawn(),
        Change::SpawnChild => _ = it.with_child(member(new)),
        Change::SpawnBeside => {
            let of = *it.get::<InSubScene>().unwrap();
            it.into_world_mut().spawn((member(new), of));
        }
        Change::Refer(_) => _ = it.insert(Opens(other.expect("a member should have a reference"))),
    }
}

struct Pair {
    streamed: Harness,
    whole: Harness,
    /// The births and kills of each, so far.
    events: [Vec<String>; 2],
}

impl Pair {
    fn frames(&mut self, frames: u32) -> Result<(), TestCaseError> {
        for (game, events) in [&mut self.streamed, &mut self.whole]
            .into_iter()
            .zip(&mut self.events)
        {
            let is_lifelong =
                |line: &String| line.starts_with(['+', '-']) && !line.contains("scene unload");
            events.extend(
                game.step_frames(frames)
                    .log()
                    .into_iter()
                    .filter(is_lifelong),
            );
            prop_assert_eq!(&game.world().resource::<Errors>().0, &[]);
        }
        let whole = facts(self.whole.world());
        for (name, found) in facts(self.streamed.world()) {
            prop_assert_eq!(
                Some(&found.values),
                whole.get(&name).map(|it| &it.values),
                "{}",
                name
            );
        }
        Ok(())
    }

    fn set_on_player(&mut self, values: impl Bundle) {
        let player = self.streamed.named("player");
        self.streamed.world_mut().entity_mut(player).insert(values);
    }

    fn compare_all(&mut self) -> Result<(), TestCaseError> {
        self.set_on_player(EVERYWHERE);
        self.frames(3)?;
        prop_assert_eq!(facts(self.streamed.world()), facts(self.whole.world()));
        self.events.iter_mut().for_each(|events| events.sort());
        prop_assert_eq!(&self.events[0], &self.events[1]);
        self.set_on_player(NEAR);
        self.frames(1)
    }

    fn restore(&mut self, is_text: bool, starts_again: bool) -> Result<(), TestCaseError> {
        // A kill that waits would be seen twice: in the game that is left, and in the restored one.
        self.frames(1)?;
        let format = [SaveFormat::Compact, SaveFormat::Text][usize::from(is_text)];
        let request = SaveRequest::game().with_format(format);
        let save = self.streamed.world().save_with(request).unwrap();
        if starts_again {
            self.streamed = empty_game();
        }
        self.streamed.world_mut().restore_game(save);
        self.frames(1)
    }

    fn change(&mut self, pick: usize, how: Change, new: &str) {
        let world = self.streamed.world();
        let all = things(world);
        let nth = |pick: usize| all.get(pick % all.len().max(1));
        let (Some((name, _)), Some(other)) = (
            nth(pick),
            nth(match how {
                Change::Refer(other) => other,
                _ => pick,
            }),
        ) else {
            return;
        };
        let is_possible = match how {
            // While a roamer's cell is away, the two worlds differ in what it is a member of.
            Change::SpawnBeside => ["rock", "chest", "lid"]
                .iter()
                .any(|it| name.starts_with(it)),
            Change::Refer(_) => [world, self.whole.world()].into_iter().all(|world| {
                let same = things(world).into_iter().find(|it| it.0 == other.0);
                same.is_some_and(|(_, other)| StableRef::of(world, other).is_some())
            }),
            _ => true,
        };
        if is_possible {
            for game in [&mut self.streamed, &mut self.whole] {
                change(game, name, how, new, &other.0);
            }
        }
    }
}

fn play(actions: Vec<Action>) -> Result<(), TestCaseError> {
    let mut pair = Pair {
        streamed: new_game(NEAR),
        whole: new_game(EVERYWHERE),
        events: Default::default(),
    };
    for (number, action) in actions.into_iter().enumerate() {
        match action {
            Action::Frame => pair.frames(1)?,
            Action::Walk(to) => pair.set_on_player(spot(to)),
            Action::Restore {
                is_text,
                starts_again,
            } => pair.restore(is_text, starts_again)?,
            Action::CompareAll => pair.compare_all()?,
            Action::Change(pick, how) => pair.change(pick, how, &format!("new {number}")),
            Action::DropLoot(to) => {
                for game in [&mut pair.streamed, &mut pair.whole] {
                    (game.world_mut()).spawn((member(format!("coin {number}")), Roaming, spot(to)));
                }
            }
        }
    }
    pair.compare_all()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_streamed_world_agrees_with_one_that_is_fully_loaded(
        actions in prop::collection::vec(action(), 1..150),
    ) {
        play(actions)?;
    }
}
