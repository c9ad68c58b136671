//! What a workload should reach, and how a run compares.

use crate::measure::{Measurement, quantile};

/// A bound on the ratio between a subject of ours and a peer.
#[derive(Clone, Copy)]
pub struct Target {
    /// Our subject.
    subject: &'static str,
    /// The peers. The fastest of them counts.
    peers: &'static [&'static str],
    /// The peers' workload, where it is another.
    peer_workload: Option<&'static str>,
    /// What the ratio must be.
    pub bound: Bound,
}

/// Which way a ratio is taken, and its limit.
#[derive(Clone, Copy)]
pub enum Bound {
    /// The peer's time over ours is at least this.
    Faster(f64),
    /// Our time over the peer's is at most this.
    AtMost(f64),
}

/// A target, and what was measured for it.
pub struct Ratio<'a> {
    /// Our result.
    pub ours: &'a Measurement,
    /// The fastest peer's.
    pub peer: &'a Measurement,
    /// What the ratio must be.
    pub bound: Bound,
}

impl Target {
    /// Compares `subject` with the fastest of `peers` in the same workload.
    pub const fn new(subject: &'static str, peers: &'static [&'static str], bound: Bound) -> Self {
        Self {
            subject,
            peers,
            peer_workload: None,
            bound,
        }
    }

    /// Compares with ourselves in another workload.
    pub const fn own(workload: &'static str, bound: Bound) -> Self {
        Self {
            subject: "ours",
            peers: &["ours"],
            peer_workload: Some(workload),
            bound,
        }
    }

    /// `None` if either side was not measured.
    pub fn ratio<'a>(&self, workload: &str, all: &'a [Measurement]) -> Option<Ratio<'a>> {
        let ours = (all.iter()).find(|m| m.workload == workload && m.subject == self.subject)?;
        let peer = (all.iter())
            .filter(|m| m.workload == self.peer_workload.unwrap_or(workload))
            .filter(|m| self.peers.contains(&m.subject.as_str()))
            .min_by(|a, b| a.median_us.total_cmp(&b.median_us))?;
        let bound = self.bound;
        Some(Ratio { ours, peer, bound })
    }
}

impl Ratio<'_> {
    /// The ratio of the medians.
    pub fn value(&self) -> f64 {
        self.of(self.ours.median_us, self.peer.median_us)
    }

    /// The lower and upper quartile of the ratio over the turns, if they are known.
    pub fn spread(&self) -> Option<(f64, f64)> {
        let turns = self.ours.turns_us.iter().zip(&self.peer.turns_us);
        let ratios: Vec<_> = turns.map(|(&ours, &peer)| self.of(ours, peer)).collect();
        (!ratios.is_empty()).then(|| (quantile(&ratios, 0.25), quantile(&ratios, 0.75)))
    }

    /// Whether the ratio is within its bound.
    pub fn is_met(&self) -> bool {
        match self.bound {
            Bound::Faster(least) => self.value() >= least,
            Bound::AtMost(most) => self.value() <= most,
        }
    }

    /// The peer's name, with its workload if that is another.
    pub fn peer_name(&self) -> String {
        if self.peer.workload == self.ours.workload {
            self.peer.subject.clone()
        } else {
            format!("{} in {}", self.peer.subject, self.peer.workload)
        }
    }

    fn of(&self, ours: f64, peer: f64) -> f64 {
        match self.bound {
            Bound::Faster(_) => peer / ours,
            Bound::AtMost(_) => ours / peer,
        }
    }
}
