//! Boxes along the axes, which may have no end on any side.

use bevy_math::{Mat3, Vec3};
use bevy_transform::components::Transform;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Region {
    pub min: Vec3,
    pub max: Vec3,
}

impl Region {
    /// Whether any point is in it. A NaN fails these comparisons too.
    pub fn is_valid(&self) -> bool {
        let Self { min, max } = *self;
        (min.cmple(max) & min.cmplt(Vec3::INFINITY) & max.cmpgt(Vec3::NEG_INFINITY)).all()
    }

    /// Zero for a point inside it or on its border.
    pub fn distance(&self, point: Vec3) -> f32 {
        let outside = (self.min - point).max(point - self.max);
        outside.max(Vec3::ZERO).length()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// Finite even where the region is not.
    pub fn center(&self) -> Vec3 {
        self.min.max(Vec3::MIN) / 2.0 + self.max.min(Vec3::MAX) / 2.0
    }

    /// Orders regions by size: fewer endless sides first, and then the shorter finite sides.
    pub fn size(&self) -> (u32, f32) {
        let sides = self.max - self.min;
        let is_finite = sides.is_finite_mask();
        let finite = Vec3::select(is_finite, sides, Vec3::ZERO);
        ((!is_finite).bitmask().count_ones(), finite.element_sum())
    }

    /// The smallest region around this one, once `at` has moved it.
    pub fn moved(self, at: &Transform) -> Self {
        /// A right angle leaves rounding errors in a matrix, which an endless side would blow up.
        const ROUNDING: f32 = 1e-6;

        let turn = Mat3::from_quat(at.rotation);
        let (mut min, mut max) = (at.translation, at.translation);
        for from in 0..3 {
            for to in 0..3 {
                let (share, scale) = (turn.col(from)[to], at.scale[from]);
                if share.abs() > ROUNDING && scale != 0.0 {
                    let [a, b] = [self.min, self.max].map(|end| end[from] * share * scale);
                    min[to] += a.min(b);
                    max[to] += a.max(b);
                }
            }
        }
        Self { min, max }
    }
}
