//! How far a load has got, as one number for a loading screen.

/// How many of some things are there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub done: usize,
    pub all: usize,
}

impl Tally {
    pub fn one(is_done: bool) -> Self {
        Self {
            done: usize::from(is_done),
            all: 1,
        }
    }

    pub fn is_complete(self) -> bool {
        self.done == self.all
    }

    /// From 0 to 1, and 0 if there is nothing to count.
    pub fn share(self) -> f32 {
        self.done as f32 / self.all.max(1) as f32
    }
}

impl core::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            done: self.done + other.done,
            all: self.all + other.all,
        }
    }
}

/// The assets that a load needs before it enters are the first half, if there are any. Reading the
/// source counts as one of them.
pub(crate) fn combine(assets: Tally, is_read: bool, entered: f32) -> f32 {
    match assets.all {
        0 => entered,
        _ => ((assets + Tally::one(is_read)).share() + entered) / 2.0,
    }
}
