//! The rules of the lifecycle, on a map and with no regard for speed.

use std::collections::{BTreeMap, BTreeSet};

use bevy_lifespan::{DestroyReason, PauseMode};

use crate::{
    operation::{Action, Change, Way},
    thing::{Debris, Event, Facts, History, Id, SCENES},
};

#[derive(Clone, Copy, Default)]
struct Scene {
    is_wanted: bool,
    is_loaded: bool,
    /// An unload that has begun cannot be taken back.
    is_emptying: bool,
}

/// How far a behavior has come up.
#[derive(Clone, Copy, Default)]
struct Element {
    is_active: bool,
    is_started: bool,
}

enum Buffered {
    Spawn(Id, Facts),
    Mark(Id),
}

#[derive(Default)]
pub struct Model {
    things: BTreeMap<Id, Facts>,
    scenes: [Scene; SCENES],
    elements: BTreeMap<Id, Element>,
    watched: BTreeSet<Id>,
    /// Watched entities that were despawned directly, and have yet to be reported.
    vanished: Vec<Id>,
    instantiate_buffer: Vec<Buffered>,
    end_initialize_buffer: Vec<(Id, Facts)>,
    pauses: BTreeMap<&'static str, PauseMode>,
    save: Option<(BTreeMap<Id, Facts>, [Scene; SCENES])>,
    /// The members of emptying subscenes, and the reason that they were given.
    unloading: BTreeMap<Id, DestroyReason>,
    /// Whether nothing has been done since the last rounds.
    pub is_settled: bool,
    spawns: u64,
    history: History,
}

impl Model {
    pub fn facts(&self) -> BTreeMap<Id, Facts> {
        self.things.clone()
    }

    pub fn take_history(&mut self) -> History {
        core::mem::take(&mut self.history)
    }

    /// Leaves room for a prefab's part.
    pub fn next_id(&self) -> Id {
        Id(Id::FIRST_FREE + 2 * self.spawns)
    }

    pub fn is_open(&self, scene: usize) -> bool {
        self.scenes[scene].is_loaded && self.scenes[scene].is_wanted
    }

    pub fn has_save(&self) -> bool {
        self.save.is_some()
    }

    pub fn apply(&mut self, action: &Action) {
        self.is_settled = action.runs_rounds();
        match *action {
            Action::Frame => self.frame(false),
            Action::Restore => self.frame(true),
            Action::Spawn(way, id, ref facts) => self.spawn(way, id, facts.clone()),
            Action::Change(id, change) => self.change(id, change),
            Action::SetParent(id, parent) => self.thing(id).parent = parent,
            Action::SetOwner(id, owner) => self.thing(id).owner = owner,
            Action::Pause(holder, Some(mode)) => _ = self.pauses.insert(holder, mode),
            Action::Pause(holder, None) => _ = self.pauses.remove(holder),
            Action::Load(scene, wanted) => self.scenes[scene].is_wanted = wanted,
            Action::Save => {
                let saved = self.with_members(self.select(is_part_of_game), |_| true);
                let mut things = self.facts();
                things.retain(|id, _| saved.contains(id));
                cut_loose_links(&mut things);
                self.save = Some((things, self.scenes));
            }
            Action::ShutDown => {
                self.scenes
                    .iter_mut()
                    .for_each(|scene| scene.is_wanted = false);
                self.rounds(Some(DestroyReason::Shutdown));
            }
        }
    }

    fn thing(&mut self, id: Id) -> &mut Facts {
        self.things.get_mut(&id).unwrap()
    }

    fn select(&self, holds: impl Fn(&Facts) -> bool) -> BTreeSet<Id> {
        let all = self.things.iter();
        all.filter(|(_, facts)| holds(facts))
            .map(|(&id, _)| id)
            .collect()
    }

    /// Adds all that `ids` own, through the members that `follows`.
    fn with_members(
        &self,
        mut ids: BTreeSet<Id>,
        follows: impl Fn(&Facts) -> bool,
    ) -> BTreeSet<Id> {
        // Owners have lower ids, so one sweep is enough.
        for (&id, facts) in &self.things {
            let mut owners = facts.parent.iter().chain(&facts.owner);
            if follows(facts) && owners.any(|owner| ids.contains(owner)) {
                ids.insert(id);
            }
        }
        ids
    }

    fn is_fully_paused(&self) -> bool {
        self.pauses.values().any(|&mode| mode == PauseMode::Full)
    }

    fn may_come_up(&self, facts: &Facts) -> bool {
        !self.is_fully_paused() || facts.ignores_pause
    }

    fn spawn(&mut self, way: Way, id: Id, facts: Facts) {
        self.spawns += 1;
        match way {
            Way::World | Way::Commands => self.things.extend([(id, facts)]),
            Way::Prefab => self.things.extend([(id, facts), Facts::of_prefab_part(id)]),
            Way::EndInitializeBuffer => self.end_initialize_buffer.push((id, facts)),
            Way::InstantiateBuffer | Way::ParallelWriter => {
                self.instantiate_buffer.push(Buffered::Spawn(id, facts));
            }
        }
    }

    fn change(&mut self, id: Id, change: Change) {
        let facts = self.thing(id);
        match change {
            Change::Mark => {
                facts.participates = true;
                facts.mark.get_or_insert(DestroyReason::Request);
            }
            Change::MarkByBuffer => self.instantiate_buffer.push(Buffered::Mark(id)),
            Change::Cancel => facts.mark = None,
            Change::SetFuse(frames) => {
                facts.participates |= frames.is_some();
                facts.fuse = frames;
            }
            Change::Hide(is_hidden) => facts.is_hidden = is_hidden,
            Change::SwitchOff(is_off) => facts.is_switched_off = is_off,
            Change::SwitchBehavior(enabled) => facts.behavior = facts.behavior.and(Some(enabled)),
            Change::RemoveBehavior => {
                facts.behavior = None;
                self.tear_down(id);
            }
            Change::Join(scene) => facts.scene = Some(scene),
            Change::Despawn => {
                for id in self.with_members([id].into(), |_| true) {
                    self.things.remove(&id);
                    self.vanished.extend(self.watched.take(&id));
                    if self.elements.remove(&id).is_some() {
                        self.call(id, "clean-up");
                    }
                }
            }
        }
    }

    fn frame(&mut self, restores: bool) {
        self.rounds(restores.then_some(DestroyReason::SceneUnload));
        if restores {
            (self.things, self.scenes) = self.save.clone().unwrap();
            self.begin_unloads(DestroyReason::SceneUnload);
        } else {
            for (index, scene) in self.scenes.iter_mut().enumerate() {
                if scene.is_wanted && !core::mem::replace(&mut scene.is_loaded, true) {
                    self.things.extend(Facts::of_scene(index));
                }
            }
        }
        let unborn = self.select(|facts| facts.is_unborn);
        self.initialize();
        let any_born = unborn.iter().any(|id| !self.things[id].is_unborn);
        let any_marked = self.things.values().any(|facts| facts.mark.is_some());
        if any_born && (any_marked || !self.unloading.is_empty()) {
            self.rounds(None);
        }
        if self.pauses.is_empty() {
            for facts in self.things.values_mut().filter(|facts| !facts.is_hidden) {
                facts.fuse = facts.fuse.map(|frames| frames.saturating_sub(1));
                if facts.fuse == Some(0) {
                    facts.mark.get_or_insert(DestroyReason::Timer);
                }
            }
        }
        for (id, element) in self.elements.clone() {
            if element.is_active && !self.is_fully_paused() {
                self.call(id, "update");
            }
        }
    }

    /// With `ends_all`, the whole game goes for that reason.
    fn rounds(&mut self, ends_all: Option<DestroyReason>) {
        for command in core::mem::take(&mut self.instantiate_buffer) {
            match command {
                Buffered::Spawn(id, facts) => _ = self.things.insert(id, facts),
                Buffered::Mark(id) if self.things.contains_key(&id) => {
                    self.change(id, Change::Mark)
                }
                Buffered::Mark(_) => {}
            }
        }
        let reason = ends_all.unwrap_or(DestroyReason::SceneUnload);
        self.begin_unloads(reason);
        // Debris leaves no debris, so three rounds settle everything.
        for _ in 0..3 {
            let at_start = self.select(|facts| facts.participates);
            self.initialize();
            let ending = match ends_all {
                None => BTreeSet::new(),
                Some(DestroyReason::Shutdown) => at_start,
                Some(_) => self.select(is_part_of_game),
            };
            self.destroy(ending, reason);
        }
        self.scenes
            .iter_mut()
            .for_each(|scene| scene.is_emptying = false);
        self.unloading.clear();
    }

    fn begin_unloads(&mut self, reason: DestroyReason) {
        for scene in self.scenes.iter_mut().filter(|scene| !scene.is_wanted) {
            scene.is_emptying |= core::mem::take(&mut scene.is_loaded);
        }
        for id in self.select(|facts| {
            facts
                .scene
                .is_some_and(|scene| self.scenes[scene].is_emptying)
        }) {
            self.unloading.entry(id).or_insert(reason);
        }
    }

    fn initialize(&mut self) {
        self.give_births_among(&self.select(|_| true));
        self.things
            .extend(core::mem::take(&mut self.end_initialize_buffer));
        self.settle_behaviors();

        let members = self.select(|facts| !facts.is_unborn && !facts.is_hidden);
        let left = self.watched.difference(&members).copied();
        for id in self.vanished.drain(..).chain(left) {
            self.history.note(id, Event::Disqualified);
        }
        for &id in members.difference(&self.watched) {
            self.history.note(id, Event::Qualified);
        }
        self.watched = members;
    }

    fn give_births_among(&mut self, ids: &BTreeSet<Id>) {
        let due =
            self.select(|facts| facts.is_unborn && !facts.is_hidden && self.may_come_up(facts));
        for &id in due.intersection(ids) {
            self.thing(id).is_unborn = false;
            self.history.note(id, Event::Born);
        }
    }

    /// Ends the marked entities, and for `reason` the `sentenced` ones and those that unload.
    fn destroy(&mut self, mut sentenced: BTreeSet<Id>, reason: DestroyReason) {
        let follows = |facts: &Facts| !facts.outlives_owner;
        let killed = self.with_members(self.select(|facts| facts.mark.is_some()), follows);
        sentenced.extend(
            self.unloading
                .keys()
                .filter(|id| self.things.contains_key(id)),
        );
        sentenced.extend(&killed);
        let doomed = self.with_members(sentenced, follows);
        self.give_births_among(&doomed);

        for &id in &doomed {
            let facts = self.things[&id].clone();
            let is_killed = killed.contains(&id);
            if facts.participates && !facts.is_unborn {
                let death = match facts.mark {
                    Some(reason) => Event::Died(reason),
                    None if is_killed => Event::DiedWithKilledOwner,
                    None => Event::Died(*self.unloading.get(&id).unwrap_or(&reason)),
                };
                self.history.note(id, death);
                match facts.debris.filter(|_| is_killed) {
                    Some(Debris::Free) => _ = self.things.insert(id.of_debris(), Facts::newborn()),
                    Some(Debris::Linked) if !self.is_fully_paused() => {
                        self.history.note(id.of_debris(), Event::Born);
                        self.history
                            .note(id.of_debris(), Event::DiedWithKilledOwner);
                    }
                    _ => {}
                }
            }
            if self.watched.remove(&id) {
                self.history.note(id, Event::Disqualified);
            }
        }
        // One that was born only to die still gets all its callbacks.
        self.settle_behaviors();
        for id in doomed {
            self.tear_down(id);
            self.things.remove(&id);
        }
        cut_loose_links(&mut self.things);
    }

    fn call(&mut self, id: Id, callback: &'static str) {
        self.history.note(id, Event::Callback(callback));
    }

    fn settle_behaviors(&mut self) {
        for id in self.select(|facts| facts.behavior.is_some() && !facts.is_unborn) {
            let facts = &self.things[&id];
            let mut lineage =
                core::iter::successors(Some(facts), |f| f.parent.map(|id| &self.things[&id]));
            let is_active = facts.behavior == Some(true)
                && lineage.all(|facts| !facts.is_switched_off && !facts.is_hidden);
            if !self.elements.contains_key(&id) {
                if !self.may_come_up(facts) {
                    continue;
                }
                self.call(id, "loaded");
                self.call(id, "attached");
            }
            let old = self.elements.get(&id).copied().unwrap_or_default();
            if is_active != old.is_active {
                self.call(id, if is_active { "enabled" } else { "disabled" });
            }
            if is_active && !old.is_started {
                self.call(id, "start");
            }
            let is_started = old.is_started || is_active;
            self.elements.insert(
                id,
                Element {
                    is_active,
                    is_started,
                },
            );
        }
    }

    fn tear_down(&mut self, id: Id) {
        let Some(element) = self.elements.remove(&id) else {
            return;
        };
        let undone = [
            element.is_started.then_some("stop"),
            element.is_active.then_some("disabled"),
        ];
        for callback in undone
            .into_iter()
            .flatten()
            .chain(["detached", "clean-up", "destroyed"])
        {
            self.call(id, callback);
        }
    }
}

fn is_part_of_game(facts: &Facts) -> bool {
    facts.participates || facts.scene.is_some()
}

fn cut_loose_links(things: &mut BTreeMap<Id, Facts>) {
    let ids: BTreeSet<_> = things.keys().copied().collect();
    for facts in things.values_mut() {
        facts.parent.take_if(|parent| !ids.contains(parent));
        facts.owner.take_if(|owner| !ids.contains(owner));
    }
}
