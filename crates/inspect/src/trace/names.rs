use std::sync::Arc;

use bevy_ecs::prelude::*;

const RECENT: usize = 64;

/// Keeps names for events, which outlast their entities.
pub(super) struct Names {
    /// By hash, so that a thousand bullets of one name share one copy.
    recent: [Option<Arc<Name>>; RECENT],
    /// By entity index, since a direct despawn is noticed only after the name is gone.
    at_birth: Vec<Option<Arc<Name>>>,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            recent: [const { None }; RECENT],
            at_birth: Vec::new(),
        }
    }
}

impl Names {
    pub fn share(&mut self, name: &Name) -> Arc<Name> {
        match &mut self.recent[name.pre_hash() as usize % RECENT] {
            Some(known) if **known == *name => known.clone(),
            slot => slot.insert(Arc::new(name.clone())).clone(),
        }
    }

    pub fn remember(&mut self, entity: Entity, name: &Arc<Name>) {
        let index = entity.index_u32() as usize;
        if index >= self.at_birth.len() {
            self.at_birth.resize(index + 1, None);
        }
        self.at_birth[index] = Some(name.clone());
    }

    #[inline]
    pub fn forget(&mut self, entity: Entity) -> Option<Arc<Name>> {
        self.at_birth.get_mut(entity.index_u32() as usize)?.take()
    }
}
