//! What a test does: random operations, and the actions that they come to in a given state.

use bevy_lifespan::PauseMode;
use proptest::{option, prelude::*, sample::select};

use crate::{
    reference::Model,
    thing::{Debris, Facts, Id, SCENES},
};

/// How an entity gets into the world.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    World,
    Commands,
    InstantiateBuffer,
    ParallelWriter,
    EndInitializeBuffer,
    Prefab,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Mark,
    MarkByBuffer,
    Cancel,
    SetFuse(Option<u8>),
    Hide(bool),
    SwitchOff(bool),
    SwitchBehavior(bool),
    RemoveBehavior,
    Join(usize),
    Despawn,
}

/// The numbers pick among the entities that exist at the time.
#[derive(Clone, Debug)]
pub enum Operation {
    Frame,
    Spawn {
        way: Way,
        kind: Kind,
        parent: Option<usize>,
    },
    Change(usize, Change),
    Link {
        member: usize,
        owner: Option<usize>,
        as_child: bool,
    },
    Pause(&'static str, Option<PauseMode>),
    Load(usize, bool),
    Save,
    Restore,
    ShutDown,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Plain,
    Living,
    Timed(u8),
    Heir,
    IgnoresPause,
    Behaving(bool),
    Brittle(Debris),
}

#[derive(Clone, Debug)]
pub enum Action {
    Frame,
    Spawn(Way, Id, Facts),
    Change(Id, Change),
    SetParent(Id, Option<Id>),
    SetOwner(Id, Option<Id>),
    Pause(&'static str, Option<PauseMode>),
    Load(usize, bool),
    Save,
    /// Asks for the last save, and runs a frame.
    Restore,
    ShutDown,
}

impl Action {
    pub fn runs_rounds(&self) -> bool {
        matches!(self, Self::Frame | Self::Restore | Self::ShutDown)
    }
}

impl Kind {
    fn facts(self) -> Facts {
        let mut facts = Facts::newborn();
        match self {
            Self::Plain => facts = Facts::default(),
            Self::Living => {}
            Self::Timed(frames) => facts.fuse = Some(frames),
            Self::Heir => (facts.outlives_owner, facts.behavior) = (true, Some(true)),
            Self::IgnoresPause => facts.ignores_pause = true,
            Self::Behaving(enabled) => facts.behavior = Some(enabled),
            Self::Brittle(debris) => facts.debris = Some(debris),
        }
        facts
    }
}

impl Operation {
    pub fn any() -> impl Strategy<Value = Self> {
        use {Change::*, Way::*};
        let (pick, flag) = (|| 0..64_usize, any::<bool>);
        let way = select(&[
            World,
            Commands,
            InstantiateBuffer,
            ParallelWriter,
            EndInitializeBuffer,
            Prefab,
        ]);
        let kind = prop_oneof![
            select(&[Kind::Plain, Kind::Living, Kind::Heir, Kind::IgnoresPause]),
            (0..6_u8).prop_map(Kind::Timed),
            flag().prop_map(Kind::Behaving),
            select(&[Debris::Free, Debris::Linked]).prop_map(Kind::Brittle),
        ];
        let change = prop_oneof![
            6 => select(&[Mark, Mark, MarkByBuffer, Cancel, Cancel, RemoveBehavior, Despawn]),
            1 => option::of(0..6_u8).prop_map(SetFuse),
            2 => flag().prop_map(Hide),
            2 => flag().prop_map(SwitchOff),
            2 => flag().prop_map(SwitchBehavior),
            1 => (0..SCENES).prop_map(Join),
        ];
        let mode = option::weighted(0.35, select(&[PauseMode::Gameplay, PauseMode::Full]));
        prop_oneof![
            20 => Just(Self::Frame),
            24 => (way, kind, option::of(pick())).prop_map(|(way, kind, parent)| Self::Spawn { way, kind, parent }),
            30 => (pick(), change).prop_map(|(entity, change)| Self::Change(entity, change)),
            12 => (pick(), option::weighted(0.8, pick()), flag()).prop_map(|(member, owner, as_child)| Self::Link { member, owner, as_child }),
            5 => (select(&["menu", "loading"]), mode).prop_map(|(holder, mode)| Self::Pause(holder, mode)),
            6 => (0..SCENES, flag()).prop_map(|(scene, wanted)| Self::Load(scene, wanted)),
            3 => select(vec![Self::Save, Self::Save, Self::Restore, Self::Restore, Self::ShutDown]),
        ]
    }

    /// Nothing, if the operation makes no sense just now.
    pub fn actions(&self, model: &Model) -> Vec<Action> {
        let all = model.facts();
        let pick = |n: usize| all.keys().nth(n % all.len().max(1)).copied();
        let action = match *self {
            Self::Frame => Some(Action::Frame),
            Self::Spawn { way, kind, parent } => {
                let mut facts = kind.facts();
                let id = model.next_id();
                let way = match way {
                    // A buffered spawn could outlast its parent, and a restore misses a plain one.
                    _ if !facts.participates => Way::World,
                    way => way,
                };
                if matches!(way, Way::World | Way::Commands | Way::Prefab) {
                    facts.parent = parent.and_then(pick).filter(|&parent| parent < id);
                }
                Some(Action::Spawn(way, id, facts))
            }
            Self::Change(_, Change::Join(scene)) if !model.is_open(scene) => None,
            // It also runs the teardown that is due for others, ahead of the next round.
            Self::Change(_, Change::RemoveBehavior) if !model.is_settled => None,
            // The content of a subscene stays in it, or a second load would repeat its ids.
            Self::Change(n, change) => pick(n)
                .filter(|id| id.0 >= Id::FIRST_FREE || !matches!(change, Change::Join(_)))
                .map(|id| Action::Change(id, change)),
            Self::Link {
                member,
                owner,
                as_child,
            } => {
                let link = if as_child {
                    Action::SetParent
                } else {
                    Action::SetOwner
                };
                match (pick(member), owner.and_then(pick)) {
                    (Some(a), Some(b)) => (a != b).then(|| link(a.max(b), Some(a.min(b)))),
                    (member, _) => member.map(|member| link(member, None)),
                }
            }
            Self::Pause(holder, mode) => Some(Action::Pause(holder, mode)),
            Self::Load(scene, wanted) => Some(Action::Load(scene, wanted)),
            Self::Save => Some(Action::Save),
            Self::Restore if !model.has_save() => None,
            Self::Restore => {
                // A restore leaves these alone, and the save may hold a second copy of them.
                let strays = all
                    .iter()
                    .rev()
                    .filter(|(_, f)| !f.participates && f.scene.is_none());
                let despawns = strays.map(|(&id, _)| Action::Change(id, Change::Despawn));
                return despawns.chain([Action::Restore]).collect();
            }
            Self::ShutDown => Some(Action::ShutDown),
        };
        action.into_iter().collect()
    }
}
