//! Every kind of binding in a world that changes at random, against a plain search of it.

use std::collections::VecDeque;

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Harness, prelude::*};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::probe::*;

/// Enough for searches that are not short.
const NODES: usize = 48;

#[derive(Component)]
struct Goal;

#[behavior]
impl Goal {}

#[derive(Component, Default)]
struct Finder(Vec<Vec<Entity>>);

#[behavior]
impl Finder {
    fn update(
        &mut self,
        above: Option<Ancestor<&Goal>>,
        all_above: Vec<Ancestor<&Goal>>,
        below: Option<Descendant<&Goal>>,
        all_below: Vec<Descendant<&Goal>>,
        all_in_scene: Vec<InScene<&Goal>>,
        all_tagged: Vec<Tagged<Goal>>,
    ) {
        self.0 = vec![
            above.iter().map(Ancestor::entity).collect(),
            all_above.iter().map(Ancestor::entity).collect(),
            below.iter().map(Descendant::entity).collect(),
            all_below.iter().map(Descendant::entity).collect(),
            all_in_scene.iter().map(InScene::entity).collect(),
            all_tagged.iter().map(Tagged::entity).collect(),
        ];
    }
}

probe!(NeedsAbove, binds [Ancestor<&Goal>]);
probe!(NeedsBelow, binds [Descendant<&Goal>]);
probe!(NeedsInScene, binds [InScene<&Goal>]);
probe!(NeedsSome, binds [AtLeastOne<Tagged<Goal>>]);

#[derive(Clone, Copy, Debug)]
enum Operation {
    Insert,
    Remove,
    RemoveBehavior,
    RemoveAllBehaviors,
    Detach,
    Attach,
    Reparent(usize),
    Orphan,
    Join(usize),
    Switch(bool),
    Hide(bool),
    Destroy,
    Despawn,
    Frame,
}

fn operation() -> impl Strategy<Value = Operation> {
    prop_oneof![
        8 => Just(Operation::Insert),
        3 => Just(Operation::Remove),
        4 => Just(Operation::RemoveBehavior),
        1 => Just(Operation::RemoveAllBehaviors),
        3 => Just(Operation::Detach),
        3 => Just(Operation::Attach),
        10 => (0..NODES).prop_map(Operation::Reparent),
        2 => Just(Operation::Orphan),
        6 => (0..3_usize).prop_map(Operation::Join),
        3 => any::<bool>().prop_map(Operation::Switch),
        2 => any::<bool>().prop_map(Operation::Hide),
        1 => Just(Operation::Destroy),
        1 => Just(Operation::Despawn),
        14 => Just(Operation::Frame),
    ]
}

struct Model {
    game: Harness,
    nodes: Vec<Entity>,
    scenes: [Entity; 2],
}

impl Model {
    /// A tree in which each node has `width` children, and the last `goals` have a `Goal`.
    fn new(width: usize, goals: usize) -> Self {
        let mut game = game(|app| app.add_behavior::<Goal>().add_behavior::<Finder>());
        game.add_behavior::<NeedsAbove>()
            .add_behavior::<NeedsBelow>();
        game.add_behavior::<NeedsInScene>()
            .add_behavior::<NeedsSome>();
        let scenes = [(); 2].map(|()| {
            let scene = game.spawn(SubScene::new(SceneSource::code(|_| Ok(()))));
            game.load(scene).unwrap();
            scene
        });
        let nodes: Vec<_> = (0..NODES).map(|_| Self::spawn(&mut game)).collect();
        for (index, &node) in nodes.iter().enumerate().skip(1) {
            game.entity(node)
                .insert(ChildOf(nodes[(index - 1) / width]));
        }
        for &node in nodes.iter().rev().take(goals) {
            game.entity(node).insert(Goal);
        }
        Self {
            game,
            nodes,
            scenes,
        }
    }

    fn spawn(game: &mut Harness) -> Entity {
        game.spawn((
            Finder::default(),
            NeedsAbove,
            NeedsBelow,
            NeedsInScene,
            NeedsSome,
        ))
    }

    fn apply(&mut self, node: usize, operation: Operation) {
        let id = self.nodes[node];
        let is_below = |other: usize| self.line(self.nodes[other]).any(|above| above == id);
        match operation {
            Operation::Frame => return self.frame(),
            Operation::Reparent(parent) if is_below(parent) => return,
            Operation::RemoveAllBehaviors => {
                for &node in &self.nodes {
                    self.game.entity(node).remove_behavior::<Goal>();
                }
                // No round has run, and yet what required one of them has been torn down.
                let is_attached =
                    |&node: &Entity| self.game.status::<NeedsSome>(node).is_attached();
                return assert!(!self.nodes.iter().any(is_attached));
            }
            _ => {}
        }
        let mut entity = self.game.entity(id);
        match operation {
            Operation::Insert => _ = entity.insert(Goal),
            Operation::Remove => _ = entity.remove::<Goal>(),
            Operation::RemoveBehavior => _ = entity.remove_behavior::<Goal>(),
            Operation::Detach => _ = entity.detach_behavior::<Goal>(),
            Operation::Attach if entity.contains::<Goal>() => _ = entity.attach_behavior::<Goal>(),
            Operation::Reparent(parent) => _ = entity.insert(ChildOf(self.nodes[parent])),
            Operation::Orphan => _ = entity.remove::<ChildOf>(),
            Operation::Join(2) => _ = entity.remove::<InSubScene>(),
            Operation::Join(scene) => _ = entity.insert(InSubScene::new(self.scenes[scene])),
            Operation::Switch(on) => entity.get_mut::<EntityEnabled>().unwrap().set_enabled(on),
            Operation::Hide(true) if entity.get::<InitializeEntity>().unwrap().is_enabled() => {}
            Operation::Hide(true) => _ = entity.insert(Disabled),
            Operation::Hide(false) => _ = entity.remove::<Disabled>(),
            Operation::Destroy => _ = entity.destroy(),
            Operation::Despawn => entity.despawn(),
            _ => {}
        }
        self.replace_the_dead();
    }

    fn replace_the_dead(&mut self) {
        for node in &mut self.nodes {
            if self.game.world().get_entity(*node).is_err() {
                *node = Self::spawn(&mut self.game);
            }
        }
    }

    /// The entity and its ancestors.
    fn line(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let parent = |&below: &Entity| Some(self.game.world().get::<ChildOf>(below)?.parent());
        std::iter::successors(Some(entity), parent)
    }

    fn below(&self, entity: Entity) -> Vec<Entity> {
        let (mut all, mut queue) = (Vec::new(), VecDeque::from([entity]));
        while let Some(next) = queue.pop_front() {
            let children = self
                .game
                .world()
                .get::<Children>(next)
                .into_iter()
                .flatten();
            all.extend(children.clone());
            queue.extend(children);
        }
        all
    }

    fn frame(&mut self) {
        self.game.step().calls();
        let world = self.game.world();
        let mut living: Vec<_> = self.nodes.clone();
        living.retain(|&node| world.get_entity(node).is_ok());
        living.sort_by_key(|node| node.index_u32());
        let scene = |node| self.line(node).find_map(|e| world.get::<InSubScene>(e));
        let is_goal = |node: &Entity| world.get::<Goal>(*node).is_some();
        let serves = |node: &Entity| is_goal(node) && self.game.status::<Goal>(*node).is_attached();
        let all = |found: &[Entity]| found.iter().copied().filter(serves).collect::<Vec<_>>();
        let nearest = |found: &[Entity]| all(found.iter().copied().find(is_goal).as_slice());
        for &node in &living {
            let (above, below) = (Vec::from_iter(self.line(node).skip(1)), self.below(node));
            let others: Vec<_> = living.iter().copied().filter(|&e| e != node).collect();
            let mut in_scene = others.clone();
            in_scene.retain(|&other| scene(other) == scene(node));
            let expected = [
                nearest(&above),
                all(&above),
                nearest(&below),
                all(&below),
                all(&in_scene),
                all(&others),
            ];
            let attached = [
                self.game.status::<NeedsAbove>(node).is_attached(),
                self.game.status::<NeedsBelow>(node).is_attached(),
                self.game.status::<NeedsInScene>(node).is_attached(),
                self.game.status::<NeedsSome>(node).is_attached(),
            ];
            assert_eq!(
                attached,
                [0, 2, 4, 5].map(|kind| !expected[kind].is_empty()),
                "{node}"
            );
            let is_on = self.line(node).all(|e| {
                world.get::<EntityEnabled>(e).unwrap().is_enabled()
                    && world.get::<Disabled>(e).is_none()
            });
            assert_eq!(
                self.game.status::<Finder>(node).is_activated(),
                is_on,
                "{node}"
            );
            if is_on {
                assert_eq!(world.get::<Finder>(node).unwrap().0, expected, "{node}");
            }
        }
        self.replace_the_dead();
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8,
        max_shrink_iters: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn bindings_find_what_a_search_of_the_world_finds(
        width in prop::sample::select(vec![1, 2, NODES]),
        goals in prop::sample::select(vec![1, 5, 40]),
        operations in prop::collection::vec((0..NODES, operation()), 60),
    ) {
        let mut model = Model::new(width, goals);
        model.frame();
        for (node, operation) in operations {
            model.apply(node, operation);
        }
        model.frame();
    }
}
