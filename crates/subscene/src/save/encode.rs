//! From a snapshot to a finished save. None of it needs the world.

use super::{
    check::check,
    compact,
    data::{SaveData, SavedGame},
    error::SaveError,
    request::{SaveFormat, SaveRequest},
    snapshot::Snapshot,
    text,
    write::Ticket,
};

pub(super) fn encode_text(mut snapshot: Snapshot) -> Result<SavedGame, SaveError> {
    check(&mut snapshot)?;
    Ok(SavedGame {
        text: text::encode(&snapshot)?.into(),
        report: snapshot.report,
    })
}

/// Also writes the file, if the request names one.
pub(super) fn encode(
    mut snapshot: Snapshot,
    request: &SaveRequest,
    ticket: Ticket,
) -> Result<SaveData, SaveError> {
    check(&mut snapshot)?;
    let bytes = match request.format {
        SaveFormat::Compact => compact::encode(&mut snapshot)?,
        SaveFormat::Text => text::encode(&snapshot)?.into_bytes(),
    };
    if let Some(path) = &request.path {
        ticket.write(path, &bytes)?;
    }
    Ok(SaveData {
        bytes: bytes.into(),
        report: snapshot.report,
    })
}
