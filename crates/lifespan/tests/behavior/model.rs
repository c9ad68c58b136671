//! Random operations against a reference model.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::probe::*;

const ENTITIES: usize = 5;

probe!(Base; update);
probe!(Dependant, binds [Ancestor<&Base>]; update);

#[derive(Clone, Copy, Debug)]
enum Operation {
    Insert(usize, usize),
    Remove(usize, usize),
    Attach(usize, usize),
    Detach(usize, usize),
    Switch(usize, usize, bool),
    SwitchEntity(usize, bool),
    Reparent(usize, Option<usize>),
    Destroy(usize),
    Pause(bool),
    Frame,
}

fn operation() -> impl Strategy<Value = Operation> {
    let (entity, ty, flag) = (|| 0..ENTITIES, || 0..2_usize, || prop::bool::weighted(0.6));
    prop_oneof![
        6 => (entity(), ty()).prop_map(|(e, t)| Operation::Insert(e, t)),
        1 => (entity(), ty()).prop_map(|(e, t)| Operation::Remove(e, t)),
        3 => (entity(), ty()).prop_map(|(e, t)| Operation::Attach(e, t)),
        2 => (entity(), ty()).prop_map(|(e, t)| Operation::Detach(e, t)),
        3 => (entity(), ty(), flag()).prop_map(|(e, t, on)| Operation::Switch(e, t, on)),
        3 => (entity(), flag()).prop_map(|(e, on)| Operation::SwitchEntity(e, on)),
        5 => (entity(), prop::option::of(entity())).prop_map(|(e, p)| Operation::Reparent(e, p)),
        1 => entity().prop_map(Operation::Destroy),
        1 => flag().prop_map(|off| Operation::Pause(!off)),
        8 => Just(Operation::Frame),
    ]
}

#[derive(Clone, Copy, Default)]
struct Element {
    is_loaded: bool,
    is_off: bool,
    is_withdrawn: bool,
}

#[derive(Clone, Copy)]
struct Node {
    id: Entity,
    parent: Option<usize>,
    is_off: bool,
    is_marked: bool,
    elements: [Option<Element>; 2],
}

/// The steps that an element has had and that have not been undone.
type Open = [bool; 4];

struct Model {
    game: Harness,
    nodes: [Node; ENTITIES],
    is_paused: bool,
    open: HashMap<(Entity, &'static str), Open>,
}

impl Node {
    fn new(game: &mut Harness) -> Self {
        Self {
            id: game.spawn((EntityEnabled::default(), InitializeEntity::DISABLED)),
            parent: None,
            is_off: false,
            is_marked: false,
            elements: [None; 2],
        }
    }
}

impl Model {
    fn new() -> Self {
        let mut game = game(|app| app.add_behavior::<Base>().add_behavior::<Dependant>());
        Self {
            nodes: [(); ENTITIES].map(|()| Node::new(&mut game)),
            game,
            is_paused: false,
            open: HashMap::new(),
        }
    }

    /// The node and its ancestors.
    fn line(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    fn apply(&mut self, operation: Operation) {
        use Operation::*;
        match operation {
            Insert(e, t) | Remove(e, t) | Attach(e, t) | Detach(e, t) | Switch(e, t, _) => {
                [Self::edit::<Base>, Self::edit::<Dependant>][t](self, e, t, operation);
            }
            SwitchEntity(node, on) => {
                self.nodes[node].is_off = !on;
                self.game.switch::<EntityEnabled>(self.nodes[node].id, on);
            }
            Reparent(node, Some(parent)) if self.line(parent).any(|above| above == node) => {}
            Reparent(node, parent) => {
                self.nodes[node].parent = parent;
                let mut entity = self.game.entity(self.nodes[node].id);
                match parent {
                    Some(parent) => entity.insert(ChildOf(self.nodes[parent].id)),
                    None => entity.remove::<ChildOf>(),
                };
            }
            Destroy(node) => {
                self.nodes[node].is_marked = true;
                self.game.entity(self.nodes[node].id).destroy();
            }
            Pause(is_paused) => {
                self.is_paused = is_paused;
                let mut pause = self.game.world_mut().resource_mut::<PauseGame>();
                pause.hold("test", PauseMode::Full);
                if !is_paused {
                    pause.release("test");
                }
            }
            Frame => self.frame(),
        }
    }

    fn edit<T: Behavior + Default>(&mut self, node: usize, ty: usize, operation: Operation) {
        let mut entity = self.game.entity(self.nodes[node].id);
        let slot = &mut self.nodes[node].elements[ty];
        match (operation, &mut *slot) {
            (Operation::Insert(..), _) => {
                slot.get_or_insert_default();
                entity.insert(T::default());
            }
            (Operation::Remove(..), _) => {
                *slot = None;
                entity.remove_behavior::<T>();
            }
            (Operation::Attach(..), Some(element)) => {
                element.is_withdrawn = false;
                entity.attach_behavior::<T>();
            }
            (Operation::Detach(..), Some(element)) => {
                element.is_withdrawn = true;
                entity.detach_behavior::<T>();
            }
            (Operation::Switch(.., on), Some(element)) => {
                element.is_off = !on;
                entity
                    .get_mut::<BehaviorEnabled<T>>()
                    .unwrap()
                    .set_enabled(on);
            }
            _ => {}
        }
    }

    /// The nearest ancestor with a `Base`.
    fn target(&self, node: usize) -> Option<usize> {
        (self.line(node).skip(1)).find(|&above| self.nodes[above].elements[0].is_some())
    }

    fn is_attached(&self, node: usize, ty: usize) -> bool {
        self.nodes[node].elements[ty].is_some_and(|e| e.is_loaded && !e.is_withdrawn)
            && (ty == 0
                || self
                    .target(node)
                    .is_some_and(|base| self.is_attached(base, 0)))
    }

    fn is_active(&self, node: usize, ty: usize) -> bool {
        self.is_attached(node, ty)
            && self.nodes[node].elements[ty].is_some_and(|element| !element.is_off)
            && self.line(node).all(|above| !self.nodes[above].is_off)
    }

    fn frame(&mut self) {
        self.game.step();
        let is_dead: [bool; ENTITIES] =
            std::array::from_fn(|node| self.line(node).any(|above| self.nodes[above].is_marked));
        for (node, is_dead) in self.nodes.iter_mut().zip(is_dead) {
            if is_dead {
                *node = Node::new(&mut self.game);
            }
            for element in node.elements.iter_mut().flatten() {
                element.is_loaded |= !self.is_paused;
            }
        }
        let updates = self.pair_steps();
        let mut living = 0;
        for node in 0..ENTITIES {
            for (ty, name) in ["Base", "Dependant"].into_iter().enumerate() {
                let key = (self.nodes[node].id, name);
                let [loaded, attached, enabled, started] =
                    self.open.get(&key).copied().unwrap_or_default();
                let is_loaded = self.nodes[node].elements[ty].is_some_and(|e| e.is_loaded);
                let expected = [
                    is_loaded,
                    self.is_attached(node, ty),
                    self.is_active(node, ty),
                ];
                assert_eq!(
                    [loaded, attached, enabled],
                    expected,
                    "{name} of node {node}"
                );
                let must_start =
                    enabled && (ty == 0 || self.is_active(self.target(node).unwrap(), 0));
                assert!(
                    started || !must_start,
                    "{name} of node {node} has not started"
                );
                let count = updates.iter().filter(|&&updated| updated == key).count();
                assert_eq!(count, usize::from(enabled && started && !self.is_paused));
                living += usize::from(loaded);
            }
        }
        assert_eq!(self.open.values().filter(|open| open[0]).count(), living);
    }

    /// Checks that each step may follow those before it. Returns who was updated.
    fn pair_steps(&mut self) -> Vec<(Entity, &'static str)> {
        let mut updates = Vec::new();
        for call in self.game.calls() {
            let key = (call.entity, call.behavior);
            let open = self.open.entry(key).or_default();
            *open = match (call.step, *open) {
                ("loaded", [false, false, false, false]) => [true, false, false, false],
                ("attached", [true, false, false, false]) => [true, true, false, false],
                ("enabled", [true, true, false, started]) => [true, true, true, started],
                ("start", [true, true, true, false]) | ("update", [true, true, true, true]) => {
                    [true; 4]
                }
                ("stop", [true, true, enabled, true]) => [true, true, enabled, false],
                ("disabled", [true, true, true, started]) => [true, true, false, started],
                ("detached", [true, true, false, false]) => [true, false, false, false],
                ("destroyed", [true, false, false, false]) => [false; 4],
                (step, open) => panic!("{key:?} got `{step}` in state {open:?}"),
            };
            updates.extend((call.step == "update").then_some(key));
        }
        updates
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_step_is_paired_with_its_undoing(operations in prop::collection::vec(operation(), 0..160)) {
        let mut model = Model::new();
        for operation in operations {
            model.apply(operation);
        }
        model.frame();
        model.game.world_mut().shut_down();
        model.pair_steps();
        prop_assert!(model.open.values().all(|open| *open == [false; 4]));
    }
}
