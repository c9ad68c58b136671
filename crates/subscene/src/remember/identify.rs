//! Works out the identity of a member from what its source gives it.

use core::any::TypeId;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, TypeRegistry};

use super::digest::Digester;
use crate::{memory::Identity, stable_id::StableHasher, stable_ref::StableName};

/// `owners` has the content of the members that it is linked to. That tells the parts of two
/// instances apart.
pub(super) fn identify<'a>(
    key: u64,
    components: impl Iterator<Item = &'a dyn Reflect>,
    owners: impl Iterator<Item = u64>,
    registry: &TypeRegistry,
) -> Identity {
    let digester = Digester {
        registry,
        entity: &|_| 0,
        is_portable: true,
    };
    let (mut name, mut stable_name, mut types) = (None, None, Vec::new());
    // A sum, so that the order of the components plays no part.
    let mut content = owners.fold(0, u64::wrapping_add);
    for value in components {
        let path = value.reflect_type_path();
        name = value.downcast_ref().map(Name::as_str).or(name);
        stable_name = value.downcast_ref().map(StableName::as_str).or(stable_name);
        if value.as_any().type_id() != TypeId::of::<Name>() {
            let digest = digester.of(value.as_partial_reflect());
            let typed = StableHasher::default().bytes(path).number(digest).finish();
            content = content.wrapping_add(typed);
            types.push(Identity::type_hash(path));
        }
    }
    types.sort_unstable();
    Identity {
        key,
        name: stable_name.or(name).map(String::from),
        types,
        content: StableHasher::of_numbers([content]),
    }
}

/// What a member adds to the content of those that it owns.
pub(super) fn as_owner(identity: &Identity) -> u64 {
    let name = identity.name.as_deref().unwrap_or_default();
    StableHasher::default()
        .bytes(name)
        .number(identity.content)
        .finish()
}
