//! The same actions, done to the library.

use std::collections::BTreeMap;

use bevy_ecs::{
    entity::EntityHashMap, entity_disabling::Disabled, prelude::*, query::Allow,
    system::RunSystemOnce,
};
use bevy_lifespan::{CleanupScope, Harness, SavedGame, prelude::*};
use bevy_reflect::Reflect;

use crate::{
    operation::{Action, Change, Way},
    thing::{Debris, Event, Facts, History, Id, SCENES},
};

#[derive(Component, Countdown, Reflect)]
#[reflect(Component)]
struct Fuse(f32);

/// Registered as a disabling component, it leaves queries no slices to walk.
#[derive(Component, Reflect)]
#[component(storage = "SparseSet")]
#[reflect(Component)]
struct SparselyHidden;

#[derive(Component, Reflect)]
#[reflect(Component)]
struct SceneNumber(usize);

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Probe;

macro_rules! probe {
    ($($callback:ident)*) => {
        #[behavior]
        impl Probe {
            fn attached(&self, id: &Id, scope: CleanupScope, mut history: ResMut<History>) {
                let id = *id;
                history.note(id, Event::Callback("attached"));
                scope.defer(move |world| {
                    world.resource_mut::<History>().note(id, Event::Callback("clean-up"));
                });
            }

            $(fn $callback(&self, id: &Id, mut history: ResMut<History>) {
                history.note(*id, Event::Callback(stringify!($callback)));
            })*
        }
    };
}

probe!(loaded enabled start update stop disabled detached destroyed);

/// A `disqualify` after a direct despawn has no data.
#[derive(Resource, Default)]
struct Watched(EntityHashMap<Id>);

fn note_births(new: Initializing<&Id>, mut history: ResMut<History>) {
    new.iter().for_each(|&id| history.note(id, Event::Born));
}

fn note_deaths(dying: Destroying<(Entity, &Id)>, mut history: ResMut<History>) {
    for ((entity, &id), death) in dying.with_deaths() {
        if death.reason.is_kill() && death.origin != entity {
            history.note(id, Event::DiedWithKilledOwner);
        } else {
            history.note(id, Event::Died(death.reason));
        }
    }
}

fn drop_debris(dying: Destroying<(Entity, &Id, &Debris)>, mut buffer: DestroyCommands) {
    for (entity, id, &debris) in dying.killed() {
        let piece = buffer.spawn((Lifecycle::default(), id.of_debris()));
        if debris == Debris::Linked {
            buffer.relate::<LinkedTo>(piece, entity);
        }
    }
}

fn qualify(In(entity): In<Entity>, world: &mut World) {
    let id = *world.get::<Id>(entity).unwrap();
    world.resource_mut::<Watched>().0.insert(entity, id);
    world.resource_mut::<History>().note(id, Event::Qualified);
}

fn disqualify(In(entity): In<Entity>, mut watched: ResMut<Watched>, mut history: ResMut<History>) {
    history.note(watched.0.remove(&entity).unwrap(), Event::Disqualified);
}

fn seconds(frames: u8) -> f32 {
    f32::from(frames) * Harness::FRAME.as_secs_f32()
}

/// Inserts the components that `facts` asks for, links aside.
fn dress(mut entity: EntityWorldMut, facts: &Facts) {
    fn add(entity: &mut EntityWorldMut, bundle: Option<impl Bundle>) {
        bundle.map(|bundle| entity.insert(bundle));
    }
    add(&mut entity, facts.participates.then(Lifecycle::default));
    add(&mut entity, facts.fuse.map(|frames| Fuse(seconds(frames))));
    add(&mut entity, facts.outlives_owner.then_some(OutlivesOwner));
    add(&mut entity, facts.ignores_pause.then_some(IgnorePause));
    add(&mut entity, facts.debris);
    add(&mut entity, facts.behavior.map(|_| Probe));
    if facts.behavior == Some(false) {
        entity.insert(BehaviorEnabled::<Probe>::DISABLED);
    }
}

/// Dresses its entity as it is added, so that one bundle serves every way of spawning.
#[derive(Component, Clone)]
struct Outfit(Facts);

fn put_on(added: On<Add<Outfit>>, mut commands: Commands) {
    commands
        .entity(added.entity)
        .queue(|mut entity: EntityWorldMut| {
            let Outfit(facts) = entity.take().unwrap();
            dress(entity, &facts);
        });
}

fn scene_source(scene: usize) -> SceneSource {
    SceneSource::code(move |builder| {
        let mut members = BTreeMap::new();
        for (id, facts) in Facts::of_scene(scene) {
            let member = builder.spawn((id, Outfit(facts.clone())));
            members.insert(id, member);
            if let Some(parent) = facts.parent.map(|id| members[&id]) {
                builder.insert_with(member, move |ids| ChildOf(ids.get(parent)));
            }
            if let Some(owner) = facts.owner.map(|id| members[&id]) {
                builder.insert_with(member, move |ids| LinkedTo(ids.get(owner)));
            }
        }
        Ok(())
    })
}

pub struct Game {
    app: Harness,
    things: QueryState<(Entity, &'static Id), (Allow<Disabled>, Allow<SparselyHidden>)>,
    hides_sparsely: bool,
    save: Option<SavedGame>,
}

impl Game {
    pub fn new(hides_sparsely: bool) -> Self {
        let mut app = Harness::new((
            move |app: &mut bevy_app::App| {
                if hides_sparsely {
                    app.register_disabling_component::<SparselyHidden>();
                }
            },
            LifecyclePlugins,
            TracePlugin::default().with_capacity(256),
            DestroyTimer::<Fuse>::default(),
        ));
        app.insert_resource(SubSceneSettings::default().with_blocking_loads())
            .init_resource::<History>()
            .init_resource::<Watched>()
            .register_type::<Id>()
            .register_type::<Debris>()
            .register_type::<Fuse>()
            .register_type::<Disabled>()
            .register_type::<SparselyHidden>()
            .register_type::<SceneNumber>()
            .register_type::<Probe>()
            .add_behavior::<Probe>()
            .add_observer(put_on)
            .add_systems(InitializeSystemGroup, note_births)
            .add_systems(DestroySystemGroup, (note_deaths, drop_debris));
        for scene in 0..SCENES {
            app.add_scene_source(scene.to_string(), scene_source(scene));
            let source = SceneSource::named(scene.to_string());
            app.world_mut()
                .spawn((SubScene::new(source), SceneNumber(scene)));
        }
        let watch = Watch::<&Id>::new()
            .on_qualify(qualify)
            .on_disqualify(disqualify);
        app.world_mut().watch(watch);
        Self {
            things: QueryState::new(app.world_mut()),
            app,
            hides_sparsely,
            save: None,
        }
    }

    pub fn take_history(&mut self) -> History {
        core::mem::take(&mut self.app.world_mut().resource_mut())
    }

    pub fn facts(&mut self) -> BTreeMap<Id, Facts> {
        let world = self.app.world();
        let mut all = BTreeMap::new();
        for (entity, &id) in self.things.iter(world) {
            let twin = all.insert(id, read_facts(world, world.entity(entity)));
            assert!(twin.is_none(), "{id:?} exists twice");
        }
        all
    }

    pub fn apply(&mut self, action: &Action) {
        match *action {
            Action::Frame => _ = self.app.step(),
            Action::Spawn(way, id, ref facts) => self.spawn(way, id, facts),
            Action::Change(id, change) => self.change(id, change),
            Action::SetParent(id, parent) => self.link::<ChildOf>(id, parent),
            Action::SetOwner(id, owner) => self.link::<LinkedTo>(id, owner),
            Action::Pause(holder, mode) => {
                let mut pause = self.app.world_mut().resource_mut::<PauseGame>();
                match mode {
                    Some(mode) => pause.hold(holder, mode),
                    None => _ = pause.release(holder),
                }
            }
            Action::Load(scene, wanted) => {
                let scene = self.scene(scene);
                let load = self.app.world_mut().get_mut::<LoadSubScene>(scene);
                load.unwrap().set_enabled(wanted);
            }
            Action::Save => self.save = Some(self.app.world().save_game().unwrap()),
            Action::Restore => {
                self.app
                    .world_mut()
                    .restore_game(self.save.clone().unwrap());
                self.app.step();
            }
            Action::ShutDown => self.app.world_mut().shut_down(),
        }
    }

    fn find(&mut self, id: Id) -> Entity {
        let mut all = self.things.iter(self.app.world());
        all.find(|&(_, &other)| other == id).unwrap().0
    }

    fn scene(&mut self, scene: usize) -> Entity {
        self.run(move |all: Query<(Entity, &SceneNumber)>| {
            all.iter().find(|(_, number)| number.0 == scene).unwrap().0
        })
    }

    fn run<T: 'static, M>(&mut self, system: impl IntoSystem<(), T, M>) -> T {
        self.app.world_mut().run_system_once(system).unwrap()
    }

    fn link<R: bevy_ecs::relationship::Relationship>(&mut self, member: Id, owner: Option<Id>) {
        let (member, owner) = (self.find(member), owner.map(|id| self.find(id)));
        let mut member = self.app.world_mut().entity_mut(member);
        match owner {
            Some(owner) => member.insert(R::from(owner)),
            None => member.remove::<R>(),
        };
    }

    fn spawn(&mut self, way: Way, id: Id, facts: &Facts) {
        let outfit = Outfit(facts.clone());
        let bundle = move || (id, outfit.clone());
        match way {
            Way::World => _ = self.app.world_mut().spawn(bundle()),
            Way::Commands => self.run(move |mut commands: Commands| _ = commands.spawn(bundle())),
            Way::InstantiateBuffer => {
                self.run(move |mut buffer: InstantiateCommands| _ = buffer.spawn(bundle()))
            }
            Way::ParallelWriter => self.run(move |buffer: InstantiateCommands| {
                buffer.parallel(id.0, |buffer| buffer.spawn(bundle()));
            }),
            Way::EndInitializeBuffer => {
                self.run(move |mut buffer: EndInitializeCommands| _ = buffer.spawn(bundle()))
            }
            Way::Prefab => {
                let prefab = Prefab::new(()).with_child(Prefab::new(Facts::of_prefab_part(id).0));
                self.app.world_mut().instantiate(&prefab, bundle());
            }
        }
        if facts.parent.is_some() {
            self.link::<ChildOf>(id, facts.parent);
        }
    }

    fn change(&mut self, id: Id, change: Change) {
        fn switch<T: Enableable>(entity: &mut EntityWorldMut, enabled: bool) {
            if let Some(mut flag) = entity.get_mut::<T>() {
                flag.set_enabled(enabled);
            }
        }
        let target = self.find(id);
        let mut entity = self.app.world_mut().entity_mut(target);
        match change {
            Change::Mark => _ = entity.destroy(),
            Change::MarkByBuffer => {
                self.run(move |mut buffer: InstantiateCommands| buffer.destroy(target))
            }
            Change::Cancel => switch::<DestroyEntity>(&mut entity, false),
            Change::SetFuse(Some(frames)) => _ = entity.insert(Fuse(seconds(frames))),
            Change::SetFuse(None) => _ = entity.remove::<Fuse>(),
            Change::Hide(true) if self.hides_sparsely => _ = entity.insert(SparselyHidden),
            Change::Hide(true) => _ = entity.insert(Disabled),
            Change::Hide(false) => _ = entity.remove::<(Disabled, SparselyHidden)>(),
            Change::SwitchOff(is_off) => {
                switch::<EntityEnabled>(entity.insert_if_new(EntityEnabled::default()), !is_off);
            }
            Change::SwitchBehavior(enabled) => {
                switch::<BehaviorEnabled<Probe>>(&mut entity, enabled)
            }
            Change::RemoveBehavior => _ = entity.remove_behavior::<Probe>(),
            Change::Join(scene) => {
                let member = InSubScene::new(self.scene(scene));
                self.app.world_mut().entity_mut(target).insert(member);
            }
            Change::Despawn => entity.despawn(),
        }
    }
}

fn read_facts(world: &World, entity: EntityRef) -> Facts {
    fn flag<T: Enableable>(entity: EntityRef) -> Option<bool> {
        entity.get::<T>().map(T::is_enabled)
    }
    let id = |entity| *world.get::<Id>(entity).expect("a link outlived its target");
    let births = [
        flag::<InitializeEntity>(entity),
        flag::<InitializeSubSceneEntity>(entity),
    ];
    Facts {
        participates: entity.contains::<DestroyEntity>(),
        is_unborn: births.contains(&Some(true)),
        mark: entity.get().and_then(DestroyEntity::reason),
        fuse: entity.get::<Fuse>().map(|fuse| (fuse.0 / seconds(1)) as u8),
        is_hidden: entity.contains::<Disabled>() || entity.contains::<SparselyHidden>(),
        parent: entity.get::<ChildOf>().map(|link| id(link.0)),
        owner: entity.get::<LinkedTo>().map(|link| id(link.0)),
        outlives_owner: entity.contains::<OutlivesOwner>(),
        ignores_pause: entity.contains::<IgnorePause>(),
        is_switched_off: flag::<EntityEnabled>(entity) == Some(false),
        scene: (entity.get::<InSubScene>())
            .map(|member| world.get::<SceneNumber>(member.subscene).unwrap().0),
        debris: entity.get().copied(),
        behavior: flag::<BehaviorEnabled<Probe>>(entity).filter(|_| entity.contains::<Probe>()),
    }
}
