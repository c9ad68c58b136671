//! What a game can do. The numbers pick among the entities that exist at the time.

use bevy_lifespan::PauseMode;
use proptest::{option, prelude::*, sample::select};

use super::{
    content::{CELLS, Leaves, SECTIONS},
    streaming::SPOTS,
};

#[derive(Clone, Debug)]
pub enum Operation {
    Frame,
    /// Lifts what holds loads up, runs frames, and checks that everything has ended.
    Settle,
    ShutDown,
    Now(Act),
    /// Does it the next time that the game's code runs in that place.
    At(Moment, Act),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Add,
    Despawn,
    CleanUp,
    Changed,
    Ready,
    Failed,
    Restored,
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    Spawn(Kind, Home),
    Change(usize, Change),
    Link(usize, usize, bool),
    Pause(Option<PauseMode>),
    Load(Place, Request),
    Swap {
        source: &'static str,
        required: bool,
    },
    Save(Option<Place>),
    Restore(Option<Place>),
    RestoreBadFile(Option<Place>),
    /// A pooled spawn, of a prefab or of a bundle.
    Fire(bool),
    ChangeShot(usize, ShotChange),
    MoveAnchor(f32),
    PanicOnAdd,
    PanicOnDespawn(u8),
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Living,
    Persistent,
    Ghost,
    Leaving(Leaves),
    /// For so many frames, or until it is released.
    Lingering(Option<u8>),
}

#[derive(Clone, Copy, Debug)]
pub enum Home {
    Nowhere,
    Level,
    Section(Place, u32),
    Under(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Kill,
    Despawn,
    Clone,
    ConfirmRemoval,
    ReleaseRemains,
    /// Makes it a roamer, and moves it there.
    Roam(f32),
}

#[derive(Clone, Copy, Debug)]
pub enum ShotChange {
    KillAndFire,
    JoinLevel,
    Despawn,
}

/// A subscene.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Cell(u8),
    ActiveLevel,
    IncomingLevel,
}

#[derive(Clone, Copy, Debug)]
pub enum Request {
    Switch(bool),
    Section(u32, bool),
    Reload,
    Forget,
    Hold(bool),
    Fail,
    Destroy,
    Despawn,
}

fn place() -> impl Strategy<Value = Place> {
    prop_oneof![
        4 => (0..CELLS).prop_map(Place::Cell),
        2 => Just(Place::ActiveLevel),
        1 => Just(Place::IncomingLevel),
    ]
}

fn act() -> impl Strategy<Value = Act> {
    use {Change::*, Kind::*};
    let (pick, flag) = (|| 0..64_usize, any::<bool>);
    let kind = select(&[
        Living,
        Persistent,
        Ghost,
        Leaving(Leaves::Debris),
        Leaving(Leaves::Heir),
        Lingering(Some(2)),
        Lingering(None),
    ]);
    let home = prop_oneof![
        select(&[Home::Nowhere, Home::Level]),
        (place(), 0..SECTIONS).prop_map(|(place, section)| Home::Section(place, section)),
        pick().prop_map(Home::Under),
    ];
    let change = select(&[
        Kill,
        Kill,
        Kill,
        Despawn,
        Clone,
        ConfirmRemoval,
        ReleaseRemains,
    ]);
    let request = prop_oneof![
        10 => prop::bool::weighted(0.75).prop_map(Request::Switch),
        8 => (0..SECTIONS, flag()).prop_map(|(section, on)| Request::Section(section, on)),
        3 => Just(Request::Reload),
        1 => Just(Request::Forget),
        2 => flag().prop_map(Request::Hold),
        2 => select(&[Request::Fail, Request::Fail, Request::Destroy, Request::Despawn]),
    ];
    let mode = option::weighted(0.35, select(&[PauseMode::Gameplay, PauseMode::Full]));
    let shot_change = prop_oneof![
        4 => Just(ShotChange::KillAndFire),
        2 => select(&[ShotChange::JoinLevel, ShotChange::Despawn]),
    ];
    let source = select(&["house", "field", "camp", "gallery", "nowhere"]);
    prop_oneof![
        18 => (kind, home).prop_map(|(kind, home)| Act::Spawn(kind, home)),
        18 => (pick(), change).prop_map(|(thing, change)| Act::Change(thing, change)),
        8 => (pick(), select(SPOTS)).prop_map(|(thing, x)| Act::Change(thing, Roam(x))),
        8 => select(SPOTS).prop_map(Act::MoveAnchor),
        5 => (pick(), pick(), flag()).prop_map(|(a, b, as_child)| Act::Link(a, b, as_child)),
        4 => flag().prop_map(Act::Fire),
        8 => (pick(), shot_change).prop_map(|(shot, change)| Act::ChangeShot(shot, change)),
        3 => mode.prop_map(Act::Pause),
        30 => (place(), request).prop_map(|(place, request)| Act::Load(place, request)),
        7 => (source, flag()).prop_map(|(source, required)| Act::Swap { source, required }),
        5 => option::of(place()).prop_map(Act::Save),
        6 => option::of(place()).prop_map(Act::Restore),
        1 => option::of(place()).prop_map(Act::RestoreBadFile),
        3 => select(&[Act::PanicOnAdd, Act::PanicOnDespawn(1), Act::PanicOnDespawn(2)]),
    ]
}

impl Operation {
    pub fn any() -> impl Strategy<Value = Self> {
        use Moment::*;
        let moment = select(&[Add, Add, Despawn, CleanUp, Changed, Ready, Failed, Restored]);
        prop_oneof![
            40 => Just(Self::Frame),
            2 => Just(Self::Settle),
            1 => Just(Self::ShutDown),
            160 => (option::weighted(0.2, moment), act()).prop_map(|(moment, act)| {
                moment.map_or(Self::Now(act), |moment| Self::At(moment, act))
            }),
        ]
    }
}
