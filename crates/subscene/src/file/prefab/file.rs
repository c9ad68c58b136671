//! One prefab file, checked by itself. Its instances of other files are not written out.

use core::any::TypeId;
use std::{collections::HashMap, sync::Arc};

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_lifespan_core::{
    InitializeEntity, InitializeSubSceneEntity, LinkedEntityGroup, LinkedTo, Pooled, internal::Tie,
};
use bevy_reflect::{GetTypeRegistration, Reflect};

use super::copy::Original;
use crate::{
    error::{LoadError, LoadErrorKind},
    file::{
        authored::{authored_text, parse_authored},
        context::ReadContext,
        document::{Document, FileEntity, Spot, Value},
        facts::ComponentFacts,
        relations::Role,
        text::TextFile,
        validate::into_sections,
    },
    format::PrefabInstance,
    membership::SceneSection,
    source::{Origin, SceneSource},
};

type Fault = (Spot, LoadError);

pub(super) struct CheckedFile {
    pub path: String,
    /// Kept to find the line of an instance that turns out to be at fault.
    pub text: String,
    /// The root comes first.
    pub parts: Vec<FilePart>,
    pub uses: Vec<Use>,
    /// Whether an entity has the key that otherwise means `Entity::PLACEHOLDER`.
    pub has_placeholder_key: bool,
}

pub(super) struct FilePart {
    pub key: Entity,
    pub values: Vec<Original>,
    pub instance_of: Option<String>,
}

/// The instances of one prefab in a file.
pub(super) struct Use {
    pub path: String,
    pub first: Entity,
    pub count: u64,
}

impl Use {
    /// In the order of the file.
    pub fn all_in(entities: &[FileEntity]) -> Vec<Self> {
        let mut uses: Vec<Self> = Vec::new();
        let mut positions = HashMap::new();
        for entity in entities {
            if let Some(PrefabInstance(path)) = entity.get() {
                let position = *positions.entry(path).or_insert_with(|| {
                    uses.push(Self {
                        path: path.clone(),
                        first: entity.key,
                        count: 0,
                    });
                    uses.len() - 1
                });
                uses[position].count += 1;
            }
        }
        uses
    }

    pub fn spot(&self) -> Spot {
        Spot::of::<PrefabInstance>(self.first)
    }
}

/// Takes the `PrefabInstance` off `entity`, and returns its path.
pub(super) fn take_instance(entity: &mut FileEntity) -> Option<String> {
    let path = core::mem::take(&mut entity.get_mut::<PrefabInstance>()?.0);
    (entity.values).retain(|value| value.facts.id != TypeId::of::<PrefabInstance>());
    Some(path)
}

impl CheckedFile {
    pub async fn read(context: &ReadContext, path: &str) -> Result<Self, LoadError> {
        let source = SceneSource(Origin::Asset(path.to_owned()));
        let bytes = context.bytes(&source).await?;
        let text = authored_text(&bytes)?.into_owned();
        let file = TextFile::open(context, &text)?;
        let document = parse_authored(&file)?;
        let uses = Use::all_in(&document.entities);
        let has_placeholder_key = document.positions.contains_key(&Entity::PLACEHOLDER);
        if document.entities.is_empty() {
            let cause = "a prefab needs an entity as its root, and this file has none";
            return Err(LoadError::new(LoadErrorKind::WrongFormat, cause));
        }
        let parts =
            into_parts(document, context).map_err(|(spot, error)| file.locate(spot, error))?;
        Ok(Self {
            path: path.to_owned(),
            text,
            parts,
            uses,
            has_placeholder_key,
        })
    }

    pub fn line_of(&self, context: &ReadContext, spot: Spot) -> Option<usize> {
        TextFile::open(context, &self.text).ok()?.line_of(spot)
    }
}

fn into_parts(mut document: Document, context: &ReadContext) -> Result<Vec<FilePart>, Fault> {
    let wrong = |spot, cause| Err((spot, LoadError::new(LoadErrorKind::WrongFormat, cause)));
    if let Some(resource) = document.resources.first() {
        let cause = "a prefab cannot hold resources. Move them to the scene that uses it";
        return wrong(Spot::resource(resource), cause);
    }
    if let Some(entity) = document.entities.iter().find(|entity| entity.section != 0) {
        let cause = "a prefab has no sections. Give the `SceneSection` to its instances";
        return wrong(Spot::of::<SceneSection>(entity.key), cause);
    }
    let root = find_root(&document.entities);

    let flag = initialize_flag(context);
    let mut parts = Vec::with_capacity(document.entities.len());
    for entity in &mut document.entities {
        let (key, instance_of) = (entity.key, take_instance(entity));
        let original = |value: Value| {
            let (entity, ty) = (Some(key), value.facts.id);
            Original::new(value, &context.registry).map_err(|error| (Spot { entity, ty }, error))
        };
        let values = entity
            .values
            .drain(..)
            .filter(|value| !is_runtime_state(value));
        let values = values.chain(flag.iter().map(|facts| Value {
            data: Box::new(InitializeEntity::default()),
            facts: facts.clone(),
        }));
        let values = values.map(original).collect::<Result<Vec<_>, _>>()?;
        entity.values = values.iter().map(Original::copy).collect();
        parts.push(FilePart {
            key,
            values,
            instance_of,
        });
    }
    // A scene's checks have the more exact words for a dangling link or a cycle of parents.
    into_sections(document)?;
    parts[..=root?].rotate_right(1);
    Ok(parts)
}

/// What Bevy wrote from a running game has derived values, and says how far a life had come.
fn is_runtime_state(value: &Value) -> bool {
    let progress = [
        TypeId::of::<InitializeEntity>(),
        TypeId::of::<InitializeSubSceneEntity>(),
        TypeId::of::<Pooled>(),
    ];
    progress.contains(&value.facts.id) || matches!(value.facts.role, Role::Derived)
}

/// Every entity of an instance is initialized, as those of a prefab in code are.
fn initialize_flag(context: &ReadContext) -> Option<Arc<ComponentFacts>> {
    let mut world = World::new();
    world.register_component::<InitializeEntity>();
    let ty = InitializeEntity::get_type_registration();
    ComponentFacts::own(&ty, &context.registry.read(), &world).map(Arc::new)
}

/// The position of the one entity that owns all the others.
fn find_root(entities: &[FileEntity]) -> Result<usize, Fault> {
    let fault = |entity: &FileEntity, cause: String| {
        let spot = Spot {
            entity: Some(entity.key),
            ty: (entity.values.first()).map_or(TypeId::of::<()>(), |value| value.facts.id),
        };
        Err((spot, LoadError::new(LoadErrorKind::BadReference, cause)))
    };
    let mut roots = (0..entities.len()).filter(|&at| owner_of(&entities[at]).is_none());
    let root = roots.next();
    if let Some((first, second)) = root.zip(roots.next()) {
        let [a, b] = [first, second].map(|at| entities[at].key.to_bits());
        let cause = format!(
            "a prefab has one root, but neither entity {a} nor entity {b} has a `ChildOf` or a \
             `LinkedTo`. Link all others to the root"
        );
        return fault(&entities[second], cause);
    }
    let order = root.map_or_else(Vec::new, |root| owners_first(entities, root));
    let reached: EntityHashSet = order.iter().map(|&at| entities[at].key).collect();
    match entities.iter().find(|it| !reached.contains(&it.key)) {
        Some(lost) => {
            let key = lost.key.to_bits();
            fault(lost, format!("the owners of entity {key} form a cycle"))
        }
        None => Ok(order[0]),
    }
}

/// The key of its parent, or else of its owner.
pub(super) fn owner_of(entity: &FileEntity) -> Option<(Entity, Tie)> {
    let parent = entity.get::<ChildOf>().map(|link| (link.0, Tie::Child));
    parent.or_else(|| Some((entity.get::<LinkedTo>()?.0, Tie::Linked)))
}

/// The positions of `root` and of all that it owns, each after its owner and in its list's order.
pub(super) fn owners_first(entities: &[FileEntity], root: usize) -> Vec<usize> {
    let mut owned = EntityHashMap::<Vec<usize>>::new();
    for (at, entity) in entities.iter().enumerate() {
        if let Some((owner, _)) = owner_of(entity) {
            owned.entry(owner).or_default().push(at);
        }
    }
    let mut order = vec![root];
    let mut next = 0;
    while let Some(owner) = order.get(next).map(|&at| &entities[at]) {
        if let Some(mut members) = owned.remove(&owner.key) {
            sort_as_listed::<LinkedEntityGroup>(owner, entities, &mut members);
            sort_as_listed::<Children>(owner, entities, &mut members);
            order.append(&mut members);
        }
        next += 1;
    }
    order
}

/// Sorts those that the owner lists among the places that they have.
fn sort_as_listed<L: RelationshipTarget + Reflect>(
    owner: &FileEntity,
    entities: &[FileEntity],
    members: &mut [usize],
) {
    let Some(list) = owner.get::<L>() else {
        return;
    };
    let ranks: EntityHashMap<usize> = list.iter().zip(0..).collect();
    let rank = |at: &usize| ranks.get(&entities[*at].key);
    let mut listed: Vec<_> = members
        .iter()
        .copied()
        .filter(|at| rank(at).is_some())
        .collect();
    listed.sort_by_key(rank);
    let places = members.iter_mut().filter(|at| rank(at).is_some());
    places.zip(listed).for_each(|(place, at)| *place = at);
}
