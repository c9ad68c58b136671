//! Finds the regions near a point, whatever their sizes.
//!
//! It is a few balanced trees of bounding boxes, each at least twice as large as the next. New
//! regions make a new tree together with the small ones, so a large tree is seldom built again.

use bevy_math::Vec3;

use super::region::Region;

pub(super) struct Index<K> {
    /// In each tree, the root of a slice is in its middle, and the two halves are its branches.
    trees: Vec<Vec<Node<K>>>,
}

struct Node<K> {
    key: K,
    region: Region,
    /// Around this region and both branches.
    hull: Region,
}

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self { trees: Vec::new() }
    }
}

impl<K: Copy> Index<K> {
    /// Adds regions, and forgets some of those that are no longer `is_current`. `current` is the
    /// number of those that are, with the new ones.
    pub fn update(
        &mut self,
        new: Vec<(K, Region)>,
        current: usize,
        is_current: impl Fn(K) -> bool,
    ) {
        let node = |(key, region)| Node {
            key,
            region,
            hull: region,
        };
        let mut nodes: Vec<_> = new.into_iter().map(node).collect();
        let is_mostly_stale = self.trees.iter().map(Vec::len).sum::<usize>() > 2 * current;
        while let Some(tree) =
            (self.trees).pop_if(|it| is_mostly_stale || it.len() < 2 * nodes.len())
        {
            nodes.extend(tree.into_iter().filter(|node| is_current(node.key)));
        }
        if build(&mut nodes).is_some() {
            self.trees.push(nodes);
        }
    }

    /// Visits each region within `radius` of `point` with its distance, stale ones too.
    pub fn near(&self, point: Vec3, radius: f32, mut visit: impl FnMut(K, f32)) {
        for tree in &self.trees {
            search(tree, point, radius, &mut visit);
        }
    }
}

/// Returns the hull of `nodes`.
fn build<K>(nodes: &mut [Node<K>]) -> Option<Region> {
    let centers = nodes.iter().map(|node| node.region.center());
    let spread = (centers.map(|at| Region { min: at, max: at })).reduce(Region::union)?;
    let axis = (spread.max / 2.0 - spread.min / 2.0).max_position();
    let along = |node: &Node<K>| node.region.center()[axis];
    let (low, root, high) =
        nodes.select_nth_unstable_by(nodes.len() / 2, |a, b| along(a).total_cmp(&along(b)));
    let branches = [build(low), build(high)].into_iter().flatten();
    root.hull = branches.fold(root.region, Region::union);
    Some(root.hull)
}

fn search<K: Copy>(nodes: &[Node<K>], point: Vec3, radius: f32, visit: &mut impl FnMut(K, f32)) {
    let middle = nodes.len() / 2;
    let Some(root) = (nodes.get(middle)).filter(|it| it.hull.distance(point) <= radius) else {
        return;
    };
    let distance = root.region.distance(point);
    if distance <= radius {
        visit(root.key, distance);
    }
    search(&nodes[..middle], point, radius, visit);
    search(&nodes[middle + 1..], point, radius, visit);
}
