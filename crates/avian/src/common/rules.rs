//! Sets the adapter up, and names the state that avian derives.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use super::{
    avian::{
        collider_tree::ColliderTreeProxyKey,
        collision::collider::EnlargedAabb,
        dynamics::{
            joints::joint_graph::JointComponentId,
            rigid_body::mass_properties::components::RecomputeMassProperties,
            solver::{
                islands::{BodyIslandNode, PhysicsIslands},
                solver_body::SolverBodyIndex,
            },
        },
        physics_transform::{PreSolveDeltaPosition, PreSolveDeltaRotation},
        prelude::*,
    },
    colliders, contacts, joints, links, models, placement, poses, sleep, solver,
    specific::ANCESTOR_MARKER,
};

pub(crate) fn build(app: &mut App) {
    leave_out_derived_state(app);
    colliders::build(app);
    contacts::build(app);
    joints::build(app);
    links::build(app);
    models::build(app);
    placement::build(app);
    poses::build(app);
    sleep::build(app);
    solver::build(app);

    // Joints come after sleep, which gives the bodies their islands.
    let has_islands = resource_exists::<PhysicsIslands>;
    let before_step = (
        solver::free_despawned,
        poses::put_written_back,
        links::attach_waiting,
        contacts::forget_saved,
        (sleep::wake_for_one_step, joints::skip_loose)
            .chain()
            .run_if(has_islands),
    );
    let after_step = (sleep::put_back_to_sleep.run_if(has_islands))
        .after(PhysicsStepSystems::Sleeping)
        .before(PhysicsStepSystems::Finalize);
    app.add_systems(
        PhysicsSchedule,
        (
            before_step.chain().before(PhysicsStepSystems::First),
            after_step,
        )
            .ambiguous_with_all(),
    );
}

/// The game chooses the schedule that avian runs in.
pub(crate) fn finish(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        if schedule
            .graph()
            .system_sets
            .contains(PhysicsSystems::Prepare)
        {
            let note = poses::note_written.after(PhysicsSystems::First);
            schedule.add_systems(note.before(PhysicsSystems::Prepare).ambiguous_with_all());
        }
    }
}

fn leave_out_derived_state(app: &mut App) {
    // Places in the solver's own storage.
    app.never_save::<SolverBodyIndex>()
        .never_save::<BodyIslandNode>()
        .never_save::<ColliderTreeProxyKey>()
        .never_save::<JointComponentId>();
    // Computed when a collider or a body is added.
    app.never_save::<ColliderMarker>()
        .never_save_path(ANCESTOR_MARKER)
        .never_save::<ColliderTransform>()
        .never_save::<RigidBodyColliders>()
        .never_save::<ColliderAabb>()
        .never_save::<ColliderAabbMargin>()
        .never_save::<EnlargedAabb>()
        .never_save::<ColliderMassProperties>()
        .never_save::<ComputedMass>()
        .never_save::<ComputedAngularInertia>()
        .never_save::<ComputedCenterOfMass>()
        .never_save::<RecomputeMassProperties>()
        .never_save::<BodySizeMetrics>();
    // Written in each step before they are read.
    app.never_save::<PreSolveDeltaPosition>()
        .never_save::<PreSolveDeltaRotation>()
        .never_save::<RayHits>()
        .never_save::<ShapeHits>();
    #[cfg(feature = "xpbd_joints")]
    {
        use super::avian::dynamics::solver::xpbd::joints::*;
        app.never_save::<XpbdVelocityProjection>()
            .never_save::<DistanceJointSolverData>()
            .never_save::<FixedJointSolverData>()
            .never_save::<PrismaticJointSolverData>()
            .never_save::<RevoluteJointSolverData>()
            // By its path, since only 3D has it.
            .never_save_path(
                "avian3d::dynamics::solver::xpbd::joints::spherical::SphericalJointSolverData",
            );
    }
}
