//! Copies what a save holds out of the world. This is all that a background save does in the frame.

use core::{any::TypeId, cell::OnceCell};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::{archetype::Archetype, component::ComponentId, entity::EntityHashSet, prelude::*};
use bevy_reflect::TypeRegistry;

use super::{
    columns::{Column, Columns},
    error::{CURE, SaveError},
    memories,
    models::Models,
    policy::{SavedResources, warn_of_avian},
    report::SaveReport,
    select,
    snapshot::Snapshot,
};
use crate::{
    file::{
        ComponentFacts, FORMAT_VERSION, FileEntity, Form, FoundBy, List, Role, SaveRules, Value,
    },
    format::{SaveHeader, is_in_format_1},
    level::Levels,
    membership::InSubScene,
    memory::SavedMemories,
    sections::SubSceneSections,
    settings::SubSceneSettings,
    snapshot::{HalfEntered, is_restoring, state_of},
    stable_id::StableId,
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
        selected: &selected,
        is_selected: OnceCell::new(),
        models,
        columns: Columns::new(world, &registry, &rules),
        unmapped: BTreeSet::new(),
        cut_references: 0,
        has_format_2_field: false,
    };

    let chosen = world.get_resource::<SavedResources>();
    let chosen = chosen.filter(|_| subject.is_none()).into_iter();
    let mut paths = (chosen.flat_map(|all| &all.0).map(|&path| path.into())).collect();
    let mut entities = extractor.entities(subject, &mut paths)?;
    let (mut resources, mut absent_resources) = (Vec::new(), Vec::new());
    for path in paths {
        let is_half_entered = HalfEntered::of(world).is_some_and(|it| it.has_resource(&path));
        match extractor.holder_of(&path).filter(|_| !is_half_entered) {
            Some((id, holder)) => resources.extend(extractor.resource(id, holder)?),
            None => absent_resources.push(path),
        }
    }
    let within = subject.map(|_| &selected[..]);
    let columns = &mut extractor.columns;
    resources.extend(memories::extract(
        world,
        &registry,
        within,
        columns,
        &mut entities,
    ));

    let is_old = |facts: &Arc<ComponentFacts>| {
        matches!(facts.form, Form::Own { .. })
            && is_in_format_1(facts.id)
            && facts.id != TypeId::of::<SavedMemories>()
    };
    let types = extractor.columns.take_used_types();
    let fits_format_1 =
        rules.game_version == 0 && !extractor.has_format_2_field && types.iter().all(is_old);
    warn_of_avian(world, &rules, types.iter());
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
            skipped_components: names(&extractor.columns.skipped),
            excluded_components: names(&extractor.columns.excluded),
            unmapped_components: extractor.unmapped.into_iter().map(String::from).collect(),
            pathless_handles: Vec::new(),
            cut_references: extractor.cut_references,
            model_nodes: with_nodes - selected.len(),
        },
        types,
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
    selected: &'w [Entity],
    /// Made at the first reference, since a large world may have none.
    is_selected: OnceCell<EntityHashSet>,
    models: Models,
    columns: Columns<'w>,
    unmapped: BTreeSet<&'static str>,
    cut_references: usize,
    has_format_2_field: bool,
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
            if is_subscene && let Some(scene) = entity.get::<SubScene>() {
                self.has_format_2_field |= scene.fields_of_format_2().any(|(_, is_used)| is_used);
            }
            if is_subscene && let Some((mut memory, requests)) = state_of(world, key) {
                (memory.anchors.0).retain(|_, &mut anchor| self.is_selected(anchor));
                resources.extend(memory.resources.iter().cloned());
                values.extend(self.columns.own_value(memory));
                values.extend(requests.and_then(|requests| self.columns.own_value(requests)));
            }
            entities.push(FileEntity::new(key, values));
        }
        for (key, root, stand_in) in core::mem::take(&mut self.models).into_stand_ins(world) {
            entities.push(FileEntity::new(
                key,
                self.columns.stand_in(key, root, stand_in),
            ));
        }
        Ok(entities)
    }

    /// Of the subscene that is saved by itself, only what makes it a subscene is kept.
    fn columns_of(&mut self, all: &Archetype, first: Entity, is_subject: bool) -> Vec<Column<'w>> {
        let of_subject = [
            TypeId::of::<SubScene>(),
            TypeId::of::<LoadSubScene>(),
            TypeId::of::<SubSceneSections>(),
            TypeId::of::<StableId>(),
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
        self.columns
            .of(all.iter_components().filter(is_wanted), first)
    }

    fn holder_of(&self, path: &str) -> Option<(ComponentId, EntityRef<'w>)> {
        let ty = self.registry.get_with_type_path(path)?;
        let id = self.world.components().get_valid_id(ty.type_id())?;
        let holder = self.world.resource_entities().get(id)?;
        let holder = self.world.get_entity(holder).ok()?;
        holder.contains_id(id).then_some((id, holder))
    }

    fn resource(&mut self, id: ComponentId, holder: EntityRef) -> Result<Option<Value>, SaveError> {
        let column = self.columns.get(id, holder.id());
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
        if column.is_left_out(self.world, entity.id()) {
            self.columns
                .excluded
                .entry(column.id)
                .or_insert(entity.id());
            return Ok(None);
        }
        let Some(mut value) = column.copy(entity, self.registry) else {
            let holder = is_component.then(|| (entity.id(), entity.get::<Name>()));
            let fault = format_args!(
                "reflection cannot copy the value and build it again, which needs `FromReflect`, \
                 `#[reflect(Default)]` or `#[reflect(FromWorld)]`. {CURE}"
            );
            return Err(SaveError::in_value(holder, column.facts.path, fault));
        };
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
