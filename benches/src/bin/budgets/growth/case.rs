use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, measure},
    trial::Trial,
};
use bevy_ecs::prelude::*;

/// A job whose time is taken at `n` and at ten times `n`.
pub struct Case {
    name: &'static str,
    n: usize,
    build: fn(usize) -> Trial,
    limit: f64,
    plan: Plan,
}

impl Case {
    /// One small change, which should cost the same in a larger world.
    pub fn flat(name: &'static str, n: usize, build: fn(usize) -> Trial) -> Self {
        let (limit, plan) = (2.0, Plan { turns: 3, steps: 9 });
        Self {
            name,
            n,
            build,
            limit,
            plan,
        }
    }

    /// `n` changes.
    pub fn linear(name: &'static str, n: usize, build: fn(usize) -> Trial) -> Self {
        let (limit, plan) = (20.0, Plan { turns: 3, steps: 1 });
        Self {
            name,
            n,
            build,
            limit,
            plan,
        }
    }

    pub fn budget(&self) -> Budget {
        let subject = |n| Subject::new(self.name, n, "ours", self.build);
        let times = measure(&[subject(self.n), subject(self.n * 10)], self.plan);
        let (small, large) = (times[0].median_us, times[1].median_us);
        eprintln!("  {}: {small:.0} µs, then {large:.0} µs", self.name);
        Budget::new(
            format!(
                "Time {}, for N = {} over {}",
                self.name,
                self.n * 10,
                self.n
            ),
            large / small,
            Limit::AtMost(self.limit),
        )
    }
}

/// The entities that a step acts on.
#[derive(Resource, Clone, Default)]
pub struct Chosen(pub Vec<Entity>);

/// A system that does `act` to each of the [`Chosen`].
pub fn each_chosen(act: fn(&mut EntityWorldMut)) -> impl Fn(&mut World) {
    move |world| {
        for entity in world.resource::<Chosen>().clone().0 {
            act(&mut world.entity_mut(entity));
        }
    }
}
