//! Copies what a save holds out of the world. This is all that a background save does in the frame.

use core::{any::TypeId, cell::OnceCell};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use bevy_ecs::{
    archetype::Archetype, component::ComponentId, entity::EntityHashSet, prelude::*,
    reflect::ReflectFromWorld,
};
use bevy_reflect::{
    Reflect, ReflectFromReflect, TypeRegistration, TypeRegistry, std_traits::ReflectDefault,
};

use super::{
    error::{CURE, SaveError},
    models::Models,
    policy::{Policy, SavedResources, warn_of_avian},
    report::SaveReport,
    select,
    snapshot::Snapshot,
};
use crate::{
    file::{
        ComponentFacts, FORMAT_VERSION, FileEntity, Form, FoundBy, List, Role, SaveRules, Value,
        copy, reads_itself,
    },
    format::{SaveHeader, is_in_format_1},
    level::Levels,
    membership::InSubScene,
    sections::SubSceneSections,
    settings::SubSceneSettings,
    snapshot::{HalfEntered, is_restoring, state_of},
    subscene::{LoadSubScene, SubScene},
};

/// Saves `subject`, or else the whole game.
pub(super) fn snapshot(world: &World, subject: Option<Entity>) -> Result<Snapshot, SaveError> {
    if let Some(entity) = subject.filter(|&entity| world.get::<SubScene>(entity).is_none()) {
        return Err(SaveError::NotASubScene { entity });
    }
    if is_restoring(world, subject) {
        return Err(SaveError::Restoring);
    }
    let mut selected = select::saved(world, subject);
    let with_nodes = selected.len();
    let models = Models::take_nodes_out(world, &mut selected);
    let shared: AppTypeRegistry = world.get_resource().cloned().unwrap_or_default();
    let rules = SaveRules::of(world);
    let registry = shared.read();
    let mut extractor = Extractor {
        world,
        registry: &registry,
        rules: &rules,
        selected: &selected,
        is_selected: OnceCell::new(),
        models,
        columns: HashMap::new(),
        types: Vec::new(),
        skipped: BTreeMap::new(),
        excluded: BTreeMap::new(),
        unmapped: BTreeSet::new(),
        cut_references: 0,
    };

    let chosen = world.get_resource::<SavedResources>();
    let chosen = chosen.filter(|_| subject.is_none()).into_iter();
    let mut paths = (chosen.flat_map(|all| &all.0).map(|&path| path.into())).collect();
    let entities = extractor.entities(subject, &mut paths)?;
    let (mut resources, mut absent_resources) = (Vec::new(), Vec::new());
    for path in paths {
        let is_half_entered = HalfEntered::of(world).is_some_and(|it| it.has_resource(&path));
        match extractor.holder_of(&path).filter(|_| !is_half_entered) {
            Some((id, holder)) => resources.extend(extractor.resource(id, holder)?),
            None => absent_resources.push(path),
        }
    }

    let is_old = |facts: &Arc<ComponentFacts>| {
        matches!(facts.form, Form::Own { .. }) && is_in_format_1(facts.id)
    };
    // A condition may have left a type out everywhere. Only the list then holds it.
    (extractor.columns).clear();
    (extractor.types).retain(|facts| Arc::strong_count(facts) > 1);
    let fits_format_1 = rules.game_version == 0 && extractor.types.iter().all(is_old);
    warn_of_avian(world, &rules, &extractor.types);
    let names = |all: &BTreeMap<_, _>| {
        let name = |(&id, &holder)| name_of(world, &registry, id, holder);
        all.iter().map(name).collect()
    };
    Ok(Snapshot {
        header: SaveHeader {
            version: if fits_format_1 { 1 } else { FORMAT_VERSION },
            game_version: rules.game_version,
            subscene: subject,
            absent_resources,
        },
        resources,
        entities,
        report: SaveReport {
            skipped_components: names(&extractor.skipped),
            excluded_components: names(&extractor.excluded),
            unmapped_components: extractor.unmapped.into_iter().map(String::from).collect(),
            pathless_handles: Vec::new(),
            cut_references: extractor.cut_references,
            model_nodes: with_nodes - selected.len(),
        },
        types: extractor.types,
        registry: shared.clone(),
        settings: SubSceneSettings::of(world),
    })
}

fn name_of(world: &World, registry: &TypeRegistry, id: ComponentId, holder: Entity) -> String {
    let ty = world.components().get_info(id).and_then(|i| i.type_id());
    if let Some(reflected) = ty.and_then(|ty| registry.get_type_info(ty)) {
        return reflected.type_path().to_owned();
    }
    // Without Bevy's `debug` feature every name is the same notice, in angle brackets.
    let name = world.components().get_name(id).map(|name| name.to_string());
    name.filter(|name| !name.starts_with('<'))
        .unwrap_or_else(|| {
            let holder = world
                .get::<Name>(holder)
                .map_or(holder.to_string(), |name| format!("{name:?}"));
            format!("a component of entity {holder}, which the `debug` feature would name")
        })
}

struct Extractor<'w> {
    world: &'w World,
    registry: &'w TypeRegistry,
    rules: &'w SaveRules,
    selected: &'w [Entity],
    /// Made at the first reference, since a large world may have none.
    is_selected: OnceCell<EntityHashSet>,
    models: Models,
    /// `None` for a type that is not saved.
    columns: HashMap<ComponentId, Option<Column<'w>>>,
    types: Vec<Arc<ComponentFacts>>,
    /// Each with the first entity that had it.
    skipped: BTreeMap<ComponentId, Entity>,
    excluded: BTreeMap<ComponentId, Entity>,
    unmapped: BTreeSet<&'static str>,
    cut_references: usize,
}

/// One type that is saved.
#[derive(Clone)]
struct Column<'w> {
    id: ComponentId,
    facts: Arc<ComponentFacts>,
    never_if: &'w [fn(&World, Entity) -> bool],
    can_be_built: bool,
}

fn can_be_built(ty: &TypeRegistration) -> bool {
    ty.contains::<ReflectFromReflect>()
        || ty.contains::<ReflectDefault>()
        || ty.contains::<ReflectFromWorld>()
        || reads_itself(ty)
}

impl<'w> Extractor<'w> {
    /// Also adds the paths of the resources that the saved subscenes have brought.
    fn entities(
        &mut self,
        subject: Option<Entity>,
        resources: &mut BTreeSet<String>,
    ) -> Result<Vec<FileEntity>, SaveError> {
        let world = self.world;
        let mut entities = Vec::with_capacity(self.selected.len());
        // The entities come table by table, so the columns seldom change.
        let (mut columns, mut columns_of, mut is_subscene) = (Vec::new(), None, false);
        for &key in self.selected {
            let Ok(entity) = world.get_entity(key) else {
                continue;
            };
            let is_subject = Some(key) == subject;
            let kind = Some((entity.location().archetype_id, is_subject));
            if core::mem::replace(&mut columns_of, kind) != kind {
                columns = self.columns_of(entity.archetype(), key, is_subject);
                is_subscene = entity.contains::<SubScene>();
            }
            let mut values = Vec::with_capacity(columns.len());
            for column in &columns {
                values.extend(self.value(column, entity, true)?);
            }
            if is_subscene && let Some((mut memory, requests)) = state_of(world, key) {
                (memory.anchors.0).retain(|_, &mut anchor| self.is_selected(anchor));
                resources.extend(memory.resources.iter().cloned());
                values.extend(self.own_value(memory));
                values.extend(requests.and_then(|requests| self.own_value(requests)));
            }
            entities.push(FileEntity::new(key, values));
        }
        for (key, root, stand_in) in core::mem::take(&mut self.models).into_stand_ins(world) {
            let values = [
                self.own_value(stand_in),
                self.own_value(ChildOf(root)),
                #[cfg(feature = "bevy_transform")]
                super::models::pose(world, key, root).and_then(|pose| self.own_value(pose)),
            ];
            entities.push(FileEntity::new(key, values.into_iter().flatten().collect()));
        }
        Ok(entities)
    }

    /// Of the subscene that is saved by itself, only what makes it a subscene is kept.
    fn columns_of(&mut self, all: &Archetype, first: Entity, is_subject: bool) -> Vec<Column<'w>> {
        let of_subject = [
            TypeId::of::<SubScene>(),
            TypeId::of::<LoadSubScene>(),
            TypeId::of::<SubSceneSections>(),
            #[cfg(feature = "bevy_transform")]
            TypeId::of::<crate::streaming::StreamingBounds>(),
        ];
        let components = self.world.components();
        let is_wanted = |&id: &ComponentId| {
            !is_subject
                || components.get_info(id).is_some_and(|info| {
                    info.type_id().is_some_and(|ty| of_subject.contains(&ty))
                        || matches!(Role::of(info, components), Role::List(_))
                })
        };
        let wanted = all.iter_components().filter(is_wanted);
        let mut columns: Vec<_> = wanted.filter_map(|id| self.column(id, first)).collect();
        // Bevy gives each new sprite its shared quad, which has no asset path.
        if (columns.iter()).any(|column| column.facts.path == "bevy_sprite::sprite::Sprite") {
            columns.retain(|column| column.facts.path != "bevy_mesh::components::Mesh2d");
        }
        columns.sort_by_key(|column| column.facts.path);
        columns
    }

    fn column(&mut self, id: ComponentId, first: Entity) -> Option<Column<'w>> {
        if let Some(known) = self.columns.get(&id) {
            return known.clone();
        }
        let (world, registry) = (self.world, self.registry);
        let info = world.components().get_info(id)?;
        let saved = match Policy::of(info, world, registry, self.rules) {
            Policy::Own(ty) => ComponentFacts::own(ty, registry, world).zip(Some(can_be_built(ty))),
            Policy::Stored(form) => Some((ComponentFacts::stored(form, registry), true)),
            Policy::Rebuilt => None,
            Policy::Excluded => self.excluded.insert(id, first).and(None),
            Policy::Unsupported => self.skipped.insert(id, first).and(None),
        };
        let column = saved.map(|(facts, can_be_built)| Column {
            id,
            never_if: self
                .rules
                .never_if
                .get(&facts.id)
                .map_or(&[], Vec::as_slice),
            facts: self.list_type(facts),
            can_be_built,
        });
        self.columns.insert(id, column.clone());
        column
    }

    fn list_type(&mut self, facts: ComponentFacts) -> Arc<ComponentFacts> {
        let listed = self.types.iter().find(|listed| listed.id == facts.id);
        listed.cloned().unwrap_or_else(|| {
            let facts = Arc::new(facts);
            self.types.push(facts.clone());
            facts
        })
    }

    /// A value of ours that is not in the world.
    fn own_value<T: Component + Reflect>(&mut self, value: T) -> Option<Value> {
        let ty = self.registry.get(TypeId::of::<T>())?;
        let listed = self.types.iter().find(|facts| facts.id == ty.type_id());
        let facts = match listed {
            Some(facts) => facts.clone(),
            None => self.list_type(ComponentFacts::own(ty, self.registry, self.world)?),
        };
        let data = Box::new(value);
        Some(Value { data, facts })
    }

    fn holder_of(&self, path: &str) -> Option<(ComponentId, EntityRef<'w>)> {
        let ty = self.registry.get_with_type_path(path)?;
        let id = self.world.components().get_valid_id(ty.type_id())?;
        let holder = self.world.resource_entities().get(id)?;
        let holder = self.world.get_entity(holder).ok()?;
        holder.contains_id(id).then_some((id, holder))
    }

    fn resource(&mut self, id: ComponentId, holder: EntityRef) -> Result<Option<Value>, SaveError> {
        let column = self.column(id, holder.id());
        column.map_or(Ok(None), |column| self.value(&column, holder, false))
    }

    fn is_selected(&self, entity: Entity) -> bool {
        let all = || self.selected.iter().copied().collect();
        self.is_selected.get_or_init(all).contains(&entity)
    }

    /// A copy of one component, unless it has no place in the save.
    fn value(
        &mut self,
        column: &Column,
        entity: EntityRef,
        is_component: bool,
    ) -> Result<Option<Value>, SaveError> {
        if (column.never_if.iter()).any(|holds| holds(self.world, entity.id())) {
            self.excluded.entry(column.id).or_insert(entity.id());
            return Ok(None);
        }
        let data = match &column.facts.form {
            Form::Own { component, .. } => (component.reflect(entity))
                .and_then(|live| copy(live.as_partial_reflect(), self.registry)),
            Form::Stored(form) => (form.store)(entity),
        };
        let Some(data) = data.filter(|_| column.can_be_built) else {
            let holder = is_component.then(|| (entity.id(), entity.get::<Name>()));
            let fault = format_args!(
                "reflection cannot copy the value and build it again, which needs `FromReflect`, \
                 `#[reflect(Default)]` or `#[reflect(FromWorld)]`. {CURE}"
            );
            return Err(SaveError::in_value(holder, column.facts.path, fault));
        };
        let facts = column.facts.clone();
        let mut value = Value { data, facts };
        let holder = is_component.then_some(entity.id());
        Ok(self.check_references(&mut value, holder).then_some(value))
    }

    /// Deals with the references to entities outside the save. Returns whether the value is kept.
    fn check_references(&mut self, value: &mut Value, holder: Option<Entity>) -> bool {
        if let Role::List(list) = &value.facts.role {
            // Plain Bevy loads a list as it stands.
            let mut members = list.members(&*value.data);
            members.retain(|&member| self.is_selected(member));
            let has_use = !members.is_empty() || List::has_other_fields(&*value.data);
            if !(has_use && list.set_members(&mut *value.data, &members)) {
                return false;
            }
        }
        let (world, path, owner) = (self.world, value.facts.path, value.owner());
        let is_membership = value.facts.id == TypeId::of::<InSubScene>();
        let mut is_kept = true;
        value.for_each_entity(|named, found| {
            if found == FoundBy::Reflection && !path.starts_with("bevy_lifespan::") {
                self.unmapped.insert(path);
            }
            if self.is_selected(named)
                || holder.is_some_and(|holder| self.models.name(world, named, holder))
            {
                return;
            }
            // Levels and persistent entities find the root again.
            let root = world.get_resource::<Levels>().map(Levels::scene_root);
            let is_loss = world.entities().contains_spawned(named) && Some(named) != root;
            self.cut_references += usize::from(is_loss);
            // A member of a subscene that is gone stays one, so that it is still unloaded.
            is_kept &= Some(named) != owner && !(is_membership && is_loss);
        });
        is_kept
    }
}
