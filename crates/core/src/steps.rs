//! The order of a round, and of a death. No other file decides either.

/// Why rounds run, which decides the steps that they have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundKind {
    /// The frame's own rounds. `SceneSystemGroup` follows, so only these may take away a level
    /// that another replaces: otherwise a frame would show neither.
    BeforeScene,
    /// Rounds at any other point: after a load has entered, a fixed step or a change of state, or
    /// from `run_rounds`.
    Extra,
    /// Births alone, after a load has entered or a game's own phase has played.
    InitializeOnly,
    /// The rounds of shutdown.
    Shutdown,
}

/// Declares an enum whose `ALL` lists the variants in the order in which they are written.
macro_rules! ordered_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub(crate) const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant),*];
        }
    };
}

ordered_enum! {
    /// The steps of a round, in order. Rounds repeat until none of them has anything to do.
    ///
    /// The runner does the core's steps itself. The others are slots, which a plugin fills.
    RoundStep {
        /// Slot: asks for the reload of files that have changed, and tells of the prefab files that
        /// have been read. Only before the scene group.
        NoticeFileChanges,
        /// Plays `InstantiateCommands`.
        Instantiate,
        /// Runs `InitializeSystemGroup` if anything is flagged or enters, then
        /// plays `EndInitializeCommands`.
        Initialize,
        /// Slot: triggers `SubSceneReady`, now that the members are initialized.
        AnnounceReady,
        /// Slot: starts and switches behaviors, whose entities are initialized by now.
        SettleBehaviors,
        /// Slot: reports the edges of watches, after all that set the new entities up.
        ReportWatches,
        /// Slot: moves subscenes toward what is asked of them, which may request deaths.
        AdvanceLoads,
        /// Releases the remains whose time is up.
        ExpireRemains,
        /// Runs each [`DeathStep`].
        Destroy,
        /// Slot: ends the unloads whose members have just gone, in case no round follows.
        FinishUnloads,
        /// Slot: tells of the background saves that have ended. At shutdown it waits for them.
        ReportSaves,
    }
}

impl RoundStep {
    pub(crate) fn runs_in(self, kind: RoundKind) -> bool {
        match kind {
            RoundKind::BeforeScene => true,
            RoundKind::Extra | RoundKind::Shutdown => self != Self::NoticeFileChanges,
            RoundKind::InitializeOnly => (Self::Initialize..=Self::ReportWatches).contains(&self),
        }
    }
}

ordered_enum! {
    /// The steps of [`RoundStep::Destroy`], in order.
    DeathStep {
        /// Gathers the marked entities and all that they own. Those that still wait for their birth
        /// are initialized first, which is the last chance to cancel a mark.
        Plan,
        /// Slot: subscenes that remember note how their members differ from the source, before any
        /// clean-up changes those.
        RememberUnloaded,
        /// Runs `DestroySystemGroup` over the plan, then plays `DestroyCommands`. It repeats for what
        /// was linked to a dying owner meanwhile, as far as the rounds go.
        CleanUp,
        /// Slot: watches report the dying, whose data can still be read.
        DisqualifyWatches,
        /// Slot: behaviors get their teardown.
        TearDownBehaviors,
        /// Picks the killed entities that linger, with what they own.
        FindRemains,
        /// Slot: remains that are about to lose an owner keep their place and their subscene.
        PlaceRemains,
        /// Slot: those same remains take over the states that would have ended their owners.
        ScopeRemains,
        /// Marks the remains, and takes them out of the plan.
        KeepRemains,
        /// Runs the disposers.
        Dispose,
        /// Tells the listeners who goes. Pooled spawns then take over the killed that fit them.
        Reuse,
        /// Despawns the rest, owners first.
        Despawn,
        /// Spawns the pooled entities that found none to take over.
        SpawnPooled,
    }
}

ordered_enum! {
    /// Those who are told of each `RoundEvent`, in order.
    Listener {
        /// The behaviors, which look for new entities to bind to.
        Behaviors,
        /// The trace recorder.
        Trace,
        /// Bevy's diagnostics.
        Diagnostics,
    }
}

/// Whether a step of a round did anything. If any did, another round follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// There was nothing to do.
    #[default]
    Idle,
    /// It did something, which may have made work for an earlier step.
    Worked,
}

impl Activity {
    /// `Worked` if `condition` holds.
    pub fn worked_if(condition: bool) -> Self {
        if condition { Self::Worked } else { Self::Idle }
    }
}

/// Whether a step of a death ran a game's code, which may have moved, linked or despawned entities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum UserCode {
    /// The plan still holds.
    #[default]
    DidNotRun,
    /// The plan must be checked.
    Ran,
}

impl UserCode {
    /// `Ran` if `condition` holds.
    pub fn ran_if(condition: bool) -> Self {
        if condition {
            Self::Ran
        } else {
            Self::DidNotRun
        }
    }
}
