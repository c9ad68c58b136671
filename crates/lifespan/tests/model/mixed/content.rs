//! The components and sources of the mixed game.

use std::path::Path;

use bevy_asset::{
    AssetApp, AssetPlugin,
    io::{
        AssetSourceBuilder, AssetSourceId,
        memory::{Dir, MemoryAssetReader},
    },
};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_lifespan::{Harness, prelude::*};
use bevy_reflect::Reflect;

use super::streaming::{at, bounds};

/// The subscenes that stand beside the level. From the third on, they stream by distance.
pub const CELLS: u8 = 5;
pub const SECTIONS: u32 = 3;

/// What the hooks of the game panic with.
pub const PLANNED_PANIC: &str = "a planned panic";

/// On every entity that gameplay can kill, despawn, link or clone.
#[derive(Component, Reflect, Clone, Copy, Debug)]
#[component(on_despawn = panic_on_despawn)]
#[require(InitializeEntity)]
#[reflect(Component)]
pub struct Thing;

/// One in each section, which gameplay leaves alone. It shows how often that section is there.
#[derive(Component, Reflect, Clone, Copy, Debug)]
#[component(on_add = panic_on_add)]
#[require(InitializeEntity)]
#[reflect(Component)]
pub struct Landmark(pub u32);

#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
pub struct Cell(pub u8);

/// What a clean-up system spawns for this entity, in the same subscene.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
pub enum Leaves {
    Debris,
    /// Another like itself, without end.
    Heir,
}

/// How many more times each hook panics.
#[derive(Resource, Default)]
pub struct Panics {
    pub on_add: u8,
    pub on_despawn: u8,
}

/// Set while gameplay despawns directly, where a panic would be its own.
#[derive(Resource, Default)]
pub struct DespawnsDirectly(pub bool);

thread_local! {
    /// Whether a hook has panicked in this frame. Bevy's report of a command does not say which.
    pub static HAS_PANICKED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

fn spend(count: &mut u8) {
    if let Some(left) = count.checked_sub(1) {
        *count = left;
        HAS_PANICKED.set(true);
        // Unlike `panic!`, this prints nothing.
        std::panic::resume_unwind(Box::new(PLANNED_PANIC));
    }
}

fn panic_on_add(mut world: DeferredWorld, _: HookContext) {
    spend(&mut world.resource_mut::<Panics>().on_add);
}

fn panic_on_despawn(mut world: DeferredWorld, _: HookContext) {
    if !world.resource::<DespawnsDirectly>().0 {
        spend(&mut world.resource_mut::<Panics>().on_despawn);
    }
}

/// Whether all subscenes of this game remember.
#[derive(Resource, Clone, Copy)]
pub struct Remembers(pub bool);

impl Remembers {
    pub fn scene(self, source: &str) -> SubScene {
        let scene = SubScene::new(SceneSource::named(source));
        let scene = if source == "gallery" {
            scene.wait_for_models()
        } else {
            scene
        };
        if self.0 { scene.remember() } else { scene }
    }
}

/// Three sections of two or three entities. The last holds the subscene `inner`, if there is one.
pub fn area(inner: Option<&'static str>, remembers: Remembers) -> SceneSource {
    SceneSource::code(move |scene| {
        let base = scene.spawn(Thing);
        for section in 0..SECTIONS {
            scene.section(section).spawn(Landmark(section));
        }
        let wing = move |ids: &bevy_lifespan::SceneEntities| (Thing, LinkedTo(ids.get(base)));
        scene.section(1).spawn_with(wing);
        scene.section(2).spawn((Thing, Leaves::Debris));
        if let Some(inner) = inner {
            scene.spawn(remembers.scene(inner).load_at_start());
        }
        Ok(())
    })
}

/// Like an [`area`], with each entity from a prefab file or a variant of one.
const FILES: [(&str, &str); 4] = [
    ("thing", r#"2: (components: {"Thing": ()})"#),
    ("mark", r#"2: (components: {"Landmark": (0)})"#),
    (
        "pair",
        r#"2: (components: {"PrefabInstance": ("thing")}),
           3: (components: {"PrefabInstance": ("thing"), "ChildOf": (2)})"#,
    ),
    (
        "camp",
        r#"2: (components: {"PrefabInstance": ("thing")}),
           3: (components: {"PrefabInstance": ("mark")}),
           4: (components: {"PrefabInstance": ("mark"), "Landmark": (1), "SceneSection": (1)}),
           5: (components: {"PrefabInstance": ("mark"), "Landmark": (2), "SceneSection": (2)}),
           6: (components: {"PrefabInstance": ("pair"), "LinkedTo": (2), "SceneSection": (1)}),
           7: (components: {"PrefabInstance": ("thing"), "Leaves": Debris, "SceneSection": (2)})"#,
    ),
];

/// Adds the source "camp", the prefab files that it is made of, and the file of the gallery.
pub fn add_files(game: &mut Harness) {
    let root = Dir::default();
    for (path, entities) in FILES {
        let text = format!("(resources: {{}}, entities: {{{entities}}})");
        root.insert_asset_text(Path::new(path), &text);
    }
    root.insert_asset_text(Path::new("art.gallery"), "");
    let reader = move || Box::new(MemoryAssetReader { root: root.clone() }) as _;
    game.register_asset_source(AssetSourceId::Default, AssetSourceBuilder::new(reader))
        .add_plugins(AssetPlugin::default())
        .add_scene_source("camp", SceneSource::asset("camp"));
}

pub fn spawn_cell(world: &mut World, number: u8) {
    let [house, field] = ["house", "field"].map(|name| world.resource::<Remembers>().scene(name));
    let mut cell = world.spawn(Cell(number));
    match number {
        0 => cell.insert(house.required()),
        1 => cell.insert(SubScene::new(SceneSource::named("camp"))),
        2 => cell.insert((field, bounds())),
        3 => cell.insert((house.required().at(at(10.0)), bounds())),
        _ => cell.insert((field.load_at_start().at(at(20.0)), bounds().for_section(1))),
    };
}

pub fn leave_behind(
    dying: Destroying<(&Leaves, Option<&InSubScene>)>,
    mut buffer: DestroyCommands,
) {
    for ((&leaves, of), death) in dying.with_deaths() {
        if death.reason != DestroyReason::Shutdown {
            let of = of.copied();
            buffer.queue(move |world: &mut World| {
                let mut new = world.spawn(Thing);
                of.map(|of| new.insert(of));
                (leaves == Leaves::Heir).then(|| new.insert(leaves));
            });
        }
    }
}
