//! Stored forms for those of Bevy's components that hold a game's data, but have no written form.

use bevy_app::App;
use bevy_camera::{CameraMainTextureUsages, Exposure};

use super::rules::SaveAppExt;

pub(super) fn add_rules(app: &mut App) {
    app.save_as::<Exposure, f32>(|exposure| exposure.ev100, |ev100| Exposure { ev100 })
        .save_as::<CameraMainTextureUsages, u32>(|usages| usages.0.bits(), usages_from_bits)
        // Each camera gets the default one by itself.
        .never_save_if::<CameraMainTextureUsages>(|world, camera| {
            let usages = world.get::<CameraMainTextureUsages>(camera);
            usages.is_some_and(|usages| usages.0 == CameraMainTextureUsages::default().0)
        });
}

/// The type of the flags is wgpu's, which this crate cannot name.
fn usages_from_bits(bits: u32) -> CameraMainTextureUsages {
    let some = CameraMainTextureUsages::default().0;
    let all = (some | !some).iter();
    CameraMainTextureUsages(all.filter(|flag| flag.bits() & bits != 0).collect())
}
