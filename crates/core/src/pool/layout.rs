//! What a new instance of a pool consists of, and which dead entities can become one.

use bevy_ecs::{archetype::Archetype, bundle::BundleId, component::ComponentId, prelude::*};

use super::report::PoolObstacle;
use crate::{
    destroy_flag::DestroyEntity,
    initialize::InitializeEntity,
    life::Pooled,
    linger::Remains,
    ownership::{Ghost, is_client},
    reactions::{Reaction, reaction_to},
};

/// The games' calls of `reuse_despite_hooks`.
#[derive(Resource, Default)]
pub(crate) struct OptIns(Vec<OptIn>);

struct OptIn {
    /// It is for the pools that have all of these on one entity.
    selector: Vec<ComponentId>,
    kept: Vec<ComponentId>,
}

impl OptIns {
    pub fn add<B: Bundle, Kept: Bundle>(world: &mut World) {
        let opt_in = OptIn {
            selector: world.register_bundle::<B>().explicit_components().to_vec(),
            kept: world
                .register_bundle::<Kept>()
                .explicit_components()
                .to_vec(),
        };
        world.get_resource_or_init::<Self>().0.push(opt_in);
    }
}

/// The components of `never_reuse`.
#[derive(Resource, Default)]
pub(crate) struct NeverReused(Vec<ComponentId>);

impl NeverReused {
    pub fn add<C: Component>(world: &mut World) {
        let id = world.register_component::<C>();
        world.get_resource_or_init::<Self>().0.push(id);
    }

    fn check(world: &World, has: impl Fn(ComponentId) -> bool) -> Result<(), PoolObstacle> {
        let all = world.get_resource::<Self>().map_or(&[][..], |all| &all.0);
        (all.iter().find(|&&id| has(id))).map_or(Ok(()), |&id| Err(PoolObstacle::NeverReused(id)))
    }
}

/// One entity of an instance.
#[derive(Default)]
pub(crate) struct PartLayout {
    /// Every component of a new one.
    pub(super) all: Vec<ComponentId>,
    /// Those that a bundle gives a value.
    pub(super) named: Vec<ComponentId>,
    /// The required ones that hold a value, besides our own.
    pub(super) constructed: Vec<ComponentId>,
    /// The links and lists between the parts, which a reuse leaves as they are.
    pub(super) ties: Vec<ComponentId>,
    /// Each of its lists, with the positions of the parts in it.
    pub(super) members: Vec<(ComponentId, Vec<usize>)>,
}

impl PartLayout {
    pub fn new(world: &mut World, bundles: &[BundleId]) -> Self {
        let own = [
            world.register_component::<InitializeEntity>(),
            world.register_component::<DestroyEntity>(),
            world.register_component::<Pooled>(),
        ];
        let bundles = || bundles.iter().filter_map(|&id| world.bundles().get(id));
        let mut part = Self::default();
        (part.named).extend(bundles().flat_map(|bundle| bundle.iter_explicit_components()));
        (part.all).extend(bundles().flat_map(|bundle| bundle.iter_contributed_components()));
        // A game can make our own components require others.
        let own_info = own.iter().filter_map(|&id| world.components().get_info(id));
        (part.all).extend(own_info.flat_map(|info| info.required_components().iter_ids()));
        part.all.extend(own);
        part.all.sort_unstable();
        part.all.dedup();
        let holds_value = |&id: &ComponentId| {
            let info = world.components().get_info(id);
            info.is_some_and(|info| info.layout().size() > 0 || info.drop().is_some())
        };
        let required = (part.all.iter()).filter(|id| !part.named.contains(id) && !own.contains(id));
        part.constructed = required.copied().filter(holds_value).collect();
        part
    }

    fn tie(&mut self, component: ComponentId) {
        if let Err(position) = self.all.binary_search(&component) {
            self.all.insert(position, component);
        }
        self.constructed.retain(|&id| id != component);
        self.ties.push(component);
    }
}

/// The entities of an instance. Owners come before what they own.
pub(crate) struct Layout {
    pub parts: Vec<PartLayout>,
}

/// How a pool gives the dead a new life.
pub(super) enum Method {
    /// In place, column by column.
    Overwrite,
    /// Through `insert`, which runs its hooks and observers.
    Insert,
    /// Through `insert` too, after removing what it has gained, apart from these components.
    OptedIn(Vec<ComponentId>),
}

impl Layout {
    /// Has the part at `member` in the list `L` of the one at `owner`.
    pub fn link<L: RelationshipTarget>(&mut self, world: &mut World, member: usize, owner: usize) {
        self.parts[member].tie(world.register_component::<L::Relationship>());
        let (list, owner) = (world.register_component::<L>(), &mut self.parts[owner]);
        match owner.members.iter_mut().find(|(known, _)| *known == list) {
            Some((_, members)) => members.push(member),
            None => {
                owner.tie(list);
                owner.members.push((list, vec![member]));
            }
        }
    }

    pub(super) fn method(&self, world: &World) -> Result<Method, PoolObstacle> {
        let has_all = |ids: &[ComponentId]| {
            (self.parts.iter()).any(|part| ids.iter().all(|id| part.all.contains(id)))
        };
        NeverReused::check(world, |id| has_all(&[id]))?;
        let opt_ins = world.get_resource::<OptIns>().into_iter();
        let mut opt_ins = (opt_ins.flat_map(|all| &all.0))
            .filter(|opt_in| has_all(&opt_in.selector))
            .peekable();
        if opt_ins.peek().is_some() {
            let kept = opt_ins.flat_map(|opt_in| &opt_in.kept);
            return Ok(Method::OptedIn(kept.copied().collect()));
        }
        let mut method = Method::Overwrite;
        for part in &self.parts {
            for &id in &part.all {
                match reaction_to(world, id) {
                    Reaction::OnAddOrRemove => return Err(PoolObstacle::Hooks(id)),
                    Reaction::OnInsert if !part.ties.contains(&id) => method = Method::Insert,
                    _ => {}
                }
            }
        }
        Ok(method)
    }
}

impl Method {
    /// Why an entity of `archetype` cannot become `part`, if it cannot.
    pub fn check(
        &self,
        world: &World,
        part: &PartLayout,
        archetype: &Archetype,
    ) -> Result<(), PoolObstacle> {
        let has = |id: Option<ComponentId>| id.filter(|&id| archetype.contains(id));
        if let Some(&lost) = part.all.iter().find(|&&id| !archetype.contains(id)) {
            return Err(PoolObstacle::Lost(lost));
        }
        if has(world.component_id::<Remains>()).is_some() {
            return Err(PoolObstacle::Remains);
        }
        if has(world.component_id::<Ghost>()).is_some() && is_client(world) {
            return Err(PoolObstacle::Ghost);
        }
        NeverReused::check(world, |id| archetype.contains(id))?;
        let mut gained = (archetype.iter_components()).filter(|id| !part.all.contains(id));
        match gained.next() {
            Some(gained) if !matches!(self, Self::OptedIn(_)) => Err(PoolObstacle::Gained(gained)),
            _ => Ok(()),
        }
    }
}
