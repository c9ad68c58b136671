//! A small game that notes its births, deaths and events.

use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, resource::IsResource};
use bevy_lifespan::{Harness, LoadError, prelude::*};
use bevy_reflect::Reflect;

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Health {
    pub now: u32,
    pub most: u32,
}

#[derive(Component, Reflect, Countdown, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Fuse(pub f32);

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Target(#[entities] pub Entity);

#[derive(Resource, Reflect, Debug, PartialEq)]
#[reflect(Resource)]
#[type_path = "game"]
pub struct Gravity(pub f32);

#[derive(Resource, Default)]
pub struct Log(Vec<String>);

#[derive(Resource, Default)]
pub struct Errors(pub Vec<LoadError>);

pub fn plugin(app: &mut App) {
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .register_type::<Health>()
        .register_type::<Fuse>()
        .register_type::<Target>()
        .register_type::<Gravity>()
        .init_resource::<Log>()
        .init_resource::<Errors>()
        .add_systems(
            InitializeSystemGroup,
            |new: Initializing<&Name>, mut log: ResMut<Log>| {
                log.0.extend(new.iter().map(|name| format!("+{name}")));
            },
        )
        .add_systems(
            DestroySystemGroup,
            |dying: Destroying<&Name>, mut log: ResMut<Log>| {
                let deaths = dying.with_deaths();
                log.0
                    .extend(deaths.map(|(name, death)| format!("-{name} ({})", death.reason)));
            },
        )
        .add_observer(
            |ready: On<SubSceneReady>, names: Query<&Name>, mut log: ResMut<Log>| {
                log.0.push(format!(
                    "ready {}",
                    names.get(ready.entity).map_or("level", Name::as_str)
                ));
            },
        )
        .add_observer(|failed: On<SubSceneFailed>, mut errors: ResMut<Errors>| {
            errors.0.push(failed.error.clone());
        })
        .add_observer(|failed: On<RestoreFailed>, mut errors: ResMut<Errors>| {
            errors.0.push(failed.error.clone());
        });
}

/// With blocking loads, so that a test can count frames.
pub fn game() -> Harness {
    let mut game = background_game();
    game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    game
}

pub fn background_game() -> Harness {
    Harness::new(plugin)
}

pub fn member(name: impl Into<String>) -> impl Bundle {
    (Name::new(name.into()), Lifecycle::default())
}

/// A source with one participating entity for each name.
pub fn of(names: &'static [&'static str]) -> SceneSource {
    SceneSource::code(move |scene| {
        for &name in names {
            scene.spawn(member(name));
        }
        Ok(())
    })
}

/// A scene file with one entity on each line from the fourth on, with keys from 10 up.
pub fn scene_text(entities: &[&str]) -> String {
    let lines = (10..)
        .zip(entities)
        .map(|(key, all)| format!("    {key}: (components: {{{all}}}),\n"));
    format!(
        "(\n  resources: {{}},\n  entities: {{\n{}  }},\n)\n",
        lines.collect::<String>()
    )
}

pub trait Game {
    fn subscene(&mut self, name: &'static str, scene: impl Into<SubScene>) -> Entity;
    fn switch(&mut self, subscene: Entity, on: bool);
    fn state(&self, subscene: Entity) -> SubSceneState;
    /// What has happened since the last call.
    fn log(&mut self) -> Vec<String>;
    fn only_error(&mut self) -> LoadError;
    fn find(&mut self, name: &str) -> Option<Entity>;
    fn named(&mut self, name: &str) -> Entity;
    fn parent(&mut self, name: &str) -> Entity;
    fn population(&mut self) -> usize;
    fn pause(&self) -> Option<PauseMode>;
    /// Every named entity with its values, and its references by name.
    fn picture(&mut self) -> Vec<String>;
}

impl Game for Harness {
    fn subscene(&mut self, name: &'static str, scene: impl Into<SubScene>) -> Entity {
        self.world_mut().spawn((Name::new(name), scene.into())).id()
    }

    fn switch(&mut self, subscene: Entity, on: bool) {
        self.world_mut()
            .get_mut::<LoadSubScene>(subscene)
            .unwrap()
            .set_enabled(on);
    }

    fn state(&self, subscene: Entity) -> SubSceneState {
        self.world().get::<SubSceneState>(subscene).unwrap().clone()
    }

    fn log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.world_mut().resource_mut::<Log>().0)
    }

    #[track_caller]
    fn only_error(&mut self) -> LoadError {
        let mut errors = std::mem::take(&mut self.world_mut().resource_mut::<Errors>().0);
        assert_eq!(errors.len(), 1, "{errors:?}");
        errors.remove(0)
    }

    fn find(&mut self, name: &str) -> Option<Entity> {
        let mut all = self
            .world_mut()
            .query_filtered::<(Entity, &Name), Allow<Disabled>>();
        let found: Vec<_> = all
            .iter(self.world())
            .filter(|(_, n)| n.as_str() == name)
            .collect();
        assert!(found.len() <= 1, "{name} exists {} times", found.len());
        found.first().map(|(entity, _)| *entity)
    }

    #[track_caller]
    fn named(&mut self, name: &str) -> Entity {
        self.find(name).expect(name)
    }

    fn parent(&mut self, name: &str) -> Entity {
        let entity = self.named(name);
        self.world().get::<ChildOf>(entity).unwrap().parent()
    }

    fn population(&mut self) -> usize {
        let mut all = self
            .world_mut()
            .query_filtered::<(), (Allow<Disabled>, Without<IsResource>)>();
        all.iter(self.world()).count()
    }

    fn pause(&self) -> Option<PauseMode> {
        self.world().resource::<PauseGame>().mode()
    }

    fn picture(&mut self) -> Vec<String> {
        let world = self.world();
        let name = |entity| world.get::<Name>(entity).map_or("?", Name::as_str);
        let describe = |e: EntityRef| {
            let children = e
                .get::<Children>()
                .map(|all| all.iter().map(name).collect::<Vec<_>>());
            format!(
                "{}: {:?} {:?} target {:?} parent {:?} children {children:?} owner {:?} in {:?} \
                 flags {:?} {:?} {:?} hidden {} {:?}",
                name(e.id()),
                e.get::<Health>(),
                e.get::<Fuse>(),
                e.get::<Target>().map(|target| name(target.0)),
                e.get::<ChildOf>().map(|parent| name(parent.0)),
                e.get::<LinkedTo>().map(|owner| name(owner.0)),
                e.get::<InSubScene>()
                    .map(|member| (name(member.subscene), member.section)),
                e.get::<InitializeEntity>(),
                e.get::<InitializeSubSceneEntity>(),
                e.get::<DestroyEntity>(),
                e.contains::<Disabled>(),
                e.get::<SubSceneState>(),
            )
        };
        let mut lines: Vec<_> = world
            .iter_entities()
            .filter(|e| e.contains::<Name>())
            .map(describe)
            .collect();
        lines.sort();
        lines
    }
}
