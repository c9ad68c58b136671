//! The doctor's words.

use core::fmt;

use bevy_lifespan_behavior::HoldReason;

use super::{Cause, Finding, Symptom};
use crate::trace::LifecycleGroup;

const USE_OUR_STATES: &str = "Use `DestroyOnExit` or `DestroyOnEnter` instead, from the \
                              `bevy_state` feature of `bevy_lifespan`.";

const USE_LEAVING: &str = "Or clean up with `Leaving`, which also shows direct despawns.";

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entity) = &self.entity {
            write!(f, "{entity}: ")?;
        }
        self.cause.fmt(f)
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NotInitialized => "Initialization did not run",
            Self::NotDestroyed => "Not destroyed",
            Self::WrongCleanUp => "Clean-up ran for the living, or not for the dead",
            Self::ChildLeftOut => "A child outlived its owner, or got no clean-up",
            Self::TimerDidNotFire => "A timer did not fire",
            Self::NotLoaded => "A subscene, a level or a save did not load",
            Self::LeftByUnload => "An unload left things behind",
            Self::BehaviorDidNotStart => "A behavior did not start",
            Self::StaysPaused => "The game stays paused",
            Self::RemainsStay => "A body did not go",
            Self::WrongAfterRestore => "A restored game differs from the saved one",
            Self::MessageLost => "A message did not arrive",
            Self::NoReuse => "A pool does not reuse",
            Self::ReferenceUnresolved => "A reference does not resolve",
            Self::NotRemembered => "A change was not remembered",
        })
    }
}

/// The parameter that reads a group's pass, and the flag that the group serves.
fn words_of(group: LifecycleGroup) -> (&'static str, &'static str) {
    match group {
        LifecycleGroup::Initialize => ("Initializing", "InitializeEntity"),
        LifecycleGroup::Destroy => ("Destroying", "DestroyEntity"),
    }
}

fn cure_for(reason: &HoldReason) -> &'static str {
    match reason {
        HoldReason::NotRegistered => " Register it on the app.",
        HoldReason::MissingBinding(_) => " Add that, or make the binding an `Option`.",
        HoldReason::Refused(_) | HoldReason::Detached => " Call `attach_behavior` to try again.",
        HoldReason::SettingUp => " If that lasts, look at what its future awaits.",
        HoldReason::WaitingFor { .. } => " Ask `explain` about that entity.",
        HoldReason::Disabled => " Enable its `BehaviorEnabled`.",
        HoldReason::DisabledEntity | HoldReason::DisabledAncestor(_) => {
            " Enable that entity's `EntityEnabled`, and remove any disabling component."
        }
        _ => "",
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotSetUp => f.write_str(
                "Nothing runs the lifecycle in this world. Add `LifecyclePlugins` to the app.",
            ),
            Self::NoInitializeFlag => f.write_str(
                "It has no initialize flag. Spawn it with `Lifecycle::default()`, or put \
                 `#[require(InitializeEntity)]` on one of its components.",
            ),
            Self::InitializeFlagOff => f.write_str(
                "Its initialize flag is already off, and no birth is on record. It was spawned \
                 or restored with the flag off, or initialized while nothing recorded it. Enable \
                 the flag to send it through the group.",
            ),
            Self::Hidden => f.write_str(
                "`Disabled` or another disabling component hides it, so it waits to be \
                 initialized. Remove that component.",
            ),
            Self::FullPause => f.write_str(
                "A full pause holds its initialization back. Release the pause, or give the \
                 entity `IgnorePause`.",
            ),
            Self::RoundLimit => f.write_str(
                "The rounds ran out with work left, which had to wait for the next frame. Look \
                 for an initialize or destroy system that spawns what it reacts to, or raise \
                 `LifecycleSettings::max_rounds`.",
            ),
            Self::OutsideGroup {
                system,
                group,
                fails: true,
            } => {
                let param = match group {
                    LifecycleGroup::Initialize => "Entering",
                    LifecycleGroup::Destroy => "Leaving",
                };
                write!(f, "`{param}` fails in {system}. Add that system to `{group}`.")
            }
            Self::OutsideGroup { system, group, .. } => write!(
                f,
                "`{}` is always empty in {system}. Add that system to `{group}`.",
                words_of(*group).0,
            ),
            Self::FiltersByPresence { system, group } => {
                let (param, flag) = words_of(*group);
                write!(
                    f,
                    "`With<{flag}>` in {system} matches every entity that has the flag, on or \
                     off. Replace the query with `{param}`.",
                )
            }
            Self::NoDestroyEntity => f.write_str(
                "It has no `DestroyEntity`, so queries for that flag pass it over. Spawn it with \
                 `Lifecycle::default()`, or call `destroy()` on it, which adds the flag.",
            ),
            Self::NeverMarked => f.write_str(
                "Its `DestroyEntity` has never been enabled. Call `destroy()` on the entity, or \
                 `enable()` on the flag.",
            ),
            Self::MarkCancelled => f.write_str(
                "Its `DestroyEntity` has been written and is off, so a request was probably \
                 cancelled. Look for code that disables the flag, or inserts `Lifecycle` again.",
            ),
            Self::GhostWaits => f.write_str(
                "It is a marked `Ghost` in a client world, and waits for the server. Call \
                 `confirm_removal()` when the server removes it.",
            ),
            Self::DirectDespawn {
                location,
                in_state_transition,
                is_covered,
            } => {
                f.write_str("It was despawned directly")?;
                if let Some(location) = location {
                    write!(f, " at {location}")?;
                }
                if *is_covered {
                    return f.write_str(
                        ", so `Leaving` showed a copy of it, if it had entered. Behaviors got no \
                         teardown, and it left no remains. Call `destroy()` for those.",
                    );
                }
                if *in_state_transition {
                    return write!(
                        f,
                        " in a state transition, as by Bevy's `DespawnOnExit` or \
                         `DespawnOnEnter`, so no `Destroying` system saw it. {USE_OUR_STATES} \
                         {USE_LEAVING}",
                    );
                }
                write!(
                    f,
                    ", so no `Destroying` system saw it. Call `destroy()` in place of \
                     `despawn()`, on it or on its owner. {USE_LEAVING}",
                )?;
                match location {
                    Some(_) => Ok(()),
                    None => f.write_str(" Bevy's `track_location` feature shows the call."),
                }
            }
            Self::DespawnsWithState => write!(
                f,
                "Bevy's `DespawnOnExit`, `DespawnOnEnter` or `DespawnWhen` will despawn it \
                 directly, and no `Destroying` system will see it. {USE_OUR_STATES} {USE_LEAVING}",
            ),
            Self::RemovedUnborn => f.write_str(
                "It was marked while it could not be initialized (hidden, in a full pause, or at \
                 the end of shutdown), so neither group saw it.",
            ),
            Self::NoLink => f.write_str(
                "It has no owner, so no other death takes it along. Give it `ChildOf`, \
                 `LinkedTo` or another `linked_spawn` relationship.",
            ),
            Self::OutlivesOwner => f.write_str(
                "It has `OutlivesOwner`, so an owner's death only unlinks it. Remove that \
                 component to have it die too.",
            ),
            Self::DoesNotParticipate => f.write_str(
                "It goes with what owns it, but without `DestroyEntity` no destroy system sees \
                 it. Spawn it with `Lifecycle::default()`.",
            ),
            Self::TimerMissing { countdown } => write!(
                f,
                "Nothing counts its `{countdown}` down. Add \
                 `DestroyTimer::<{countdown}>::default()` to the app's plugins.",
            ),
            Self::TimerPaused { countdown } => write!(
                f,
                "Its `{countdown}` stands still while the game or virtual time is paused. \
                 Release the pause.",
            ),
            Self::TimerHidden { countdown } => write!(
                f,
                "Its `{countdown}` stands still while a disabling component hides the entity. \
                 Remove that component.",
            ),
            Self::TimerInfinite { countdown } => write!(
                f,
                "Its `{countdown}` is infinite, and never runs out. Set a finite time.",
            ),
            Self::TimerTooLarge { countdown } => write!(
                f,
                "Its `{countdown}` is too large for `f32` to take one frame off it. Store the \
                 moment at which it ends, or use `f32::INFINITY` for never.",
            ),
            Self::LoadFailed { error } => write!(f, "The load failed, and changed nothing: {error}"),
            Self::PrefabFailed { path, error, keeps_old } => {
                let outcome = match keeps_old {
                    true => "could not be read again, so new instances are as before",
                    false => "failed to load, so `PrefabFiles` has no prefab for it",
                };
                write!(f, "The prefab file {path} {outcome}: {error}")
            }
            Self::LoadNotAsked => f.write_str(
                "It is a subscene that is switched off. Enable its `LoadSubScene`, or build it with \
                 `load_at_start`.",
            ),
            Self::LoadForOtherRoles { role } => write!(
                f,
                "It is a subscene for other worlds than this one, whose `WorldRole` is `{role:?}`. \
                 Add that role to its `for_roles`.",
            ),
            Self::Streamed { section: 0, reason, .. } => {
                write!(f, "It streams by distance, and {reason}.")
            }
            Self::Streamed { section, reason, .. } => {
                write!(f, "Its section {section} streams by distance, and {reason}.")
            }
            Self::StreamingMistake { mistake } => f.write_str(mistake),
            Self::ReferenceUnresolved { reference } => write!(f, "The reference {reference}."),
            Self::StableNameShared { name } => write!(
                f,
                "More than one entity has the `StableName` {name:?}, so a reference finds none of \
                 them. A file that is loaded more than once must not hold one.",
            ),
            Self::ChangesDropped { members } => write!(
                f,
                "Its source has been edited and no longer has {}, so what it remembered of them \
                 is gone. Give members a `Name` that stays the same across edits.",
                crate::label::list(members)
            ),
            Self::NotAMember => f.write_str(
                "It is a member of no subscene, so no unload takes it. Give it `InSubScene` or \
                 `InLevel`, or an owner that is a member.",
            ),
            Self::InSection { subscene, section } => write!(
                f,
                "It goes with section {section} of subscene {subscene}, and stays when any other \
                 unloads. Unload that one, or insert another `InSubScene`.",
            ),
            Self::Persistent => f.write_str(
                "It or an owner is `Persistent`, so it survives unloads and level swaps. Remove \
                 that component.",
            ),
            Self::BehaviorHeld { behavior, reason } => {
                write!(
                    f,
                    "Its `{behavior}` is not running: {reason}.{}",
                    cure_for(reason)
                )
            }
            Self::NoEntering => f.write_str(
                "It was restored, cloned or spawned with its flag off, so no `Initializing` system \
                 has seen it, but the `Destroying` systems will. Move set-up that a clean-up \
                 undoes from `Initializing` to `Entering`, and that clean-up to `Leaving`.",
            ),
            Self::RemainsNotReleased => f.write_str(
                "It is remains that only a release will end, and it has waited for a while. Call \
                 `release_remains()` when its effect is over, or use `Linger::secs`.",
            ),
            Self::LoadStalled {
                file,
                is_restore,
                waits_for,
            } => write!(
                f,
                "The {} of {file} has stopped making progress. It waits for {waits_for}.",
                if *is_restore { "restore" } else { "load" },
            ),
            Self::AvianAdapterMissing => f.write_str(
                "A save or a subscene's memory holds avian's components, so bodies will come back \
                 mixed up and without their colliders. Add `AvianLifecyclePlugin`, from the crate \
                 `bevy_lifespan_avian`.",
            ),
            Self::MessageNotKept { schedule, queue } => write!(
                f,
                "The pause began before `{schedule:?}` had read {}. Any from the frame before the \
                 pause are lost. Add `KeepInPausePlugin::<M>::default()` for its type to the \
                 app's plugins.",
                (queue.as_ref()).map_or("a message".into(), |queue| format!("`{queue}`")),
            ),
            Self::PoolDoesNotReuse { pool, reason } => {
                write!(f, "The pool of `{pool}` despawns and spawns, because {reason}.")
            }
            Self::PauseHeld { holder, mode } => write!(
                f,
                "The pause is held by {holder}, in mode `{mode:?}`. Pass that holder to \
                 `PauseGame::release`.",
            ),
        }
    }
}
