use bevy_ecs::prelude::*;

/// Orders the commands of parallel writers, lowest first. Made from an integer or an [`Entity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SortKey {
    is_non_negative: bool,
    bits: u64,
}

impl SortKey {
    pub(super) fn rank(self) -> u128 {
        u128::from(self.is_non_negative) << u64::BITS | u128::from(self.bits)
    }
}

impl From<u64> for SortKey {
    fn from(bits: u64) -> Self {
        Self {
            is_non_negative: true,
            bits,
        }
    }
}

impl From<i64> for SortKey {
    fn from(key: i64) -> Self {
        Self {
            is_non_negative: key >= 0,
            bits: key.cast_unsigned(),
        }
    }
}

impl From<usize> for SortKey {
    fn from(key: usize) -> Self {
        Self::from(key as u64)
    }
}

impl From<u32> for SortKey {
    fn from(key: u32) -> Self {
        Self::from(u64::from(key))
    }
}

impl From<i32> for SortKey {
    fn from(key: i32) -> Self {
        Self::from(i64::from(key))
    }
}

impl From<Entity> for SortKey {
    fn from(entity: Entity) -> Self {
        Self::from(entity.index_u32())
    }
}
