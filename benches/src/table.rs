//! Tables in Markdown, padded so that they also read well in a terminal.

use crate::{
    measure::Measurement,
    target::{Bound, Ratio},
    workloads,
};

/// The median time of every subject.
pub fn times(measurements: &[Measurement]) -> String {
    let row = |m: &Measurement| [m.workload.clone(), m.subject.clone(), time(m.median_us)];
    markdown(
        ["Workload", "Subject", "Median"],
        measurements.iter().map(row),
    )
}

/// Every ratio that `measurements` allow, beside its target.
pub fn ratios(measurements: &[Measurement]) -> String {
    let workloads = workloads::all();
    let ratios = workloads.iter().flat_map(|w| w.ratios(measurements));
    let header = [
        "Workload", "Ours", "Our time", "Peer", "Its time", "Ratio", "Spread", "Target", "Met",
    ];
    markdown(header, ratios.map(|ratio| ratio_row(&ratio)))
}

fn ratio_row(ratio: &Ratio) -> [String; 9] {
    let (sense, target) = match ratio.bound {
        Bound::Faster(least) => ("as fast", format!("at least {least}")),
        Bound::AtMost(most) => ("the time", format!("at most {most}")),
    };
    let spread = (ratio.spread()).map(|(low, high)| format!("{} to {}", figure(low), figure(high)));
    [
        ratio.ours.workload.clone(),
        ratio.ours.subject.clone(),
        time(ratio.ours.median_us),
        ratio.peer_name(),
        time(ratio.peer.median_us),
        format!("{} × {sense}", figure(ratio.value())),
        spread.unwrap_or_default(),
        target,
        verdict(ratio.is_met()),
    ]
}

/// Says whether a target is met.
pub fn verdict(is_met: bool) -> String {
    if is_met { "yes" } else { "no" }.into()
}

/// Three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

/// A time in the unit that suits it.
pub fn time(microseconds: f64) -> String {
    if microseconds < 1000.0 {
        format!("{} µs", figure(microseconds))
    } else {
        format!("{} ms", figure(microseconds / 1000.0))
    }
}

/// Lays rows out under a header, leaving out the columns that are empty.
pub fn markdown<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut rows: Vec<_> = rows.collect();
    let columns: Vec<_> = (0..N)
        .filter_map(|column| {
            let width = rows.iter().map(|row| row[column].chars().count()).max()?;
            (width > 0).then_some((column, width.max(header[column].len())))
        })
        .collect();
    let mut rule = [const { String::new() }; N];
    for &(column, width) in &columns {
        rule[column] = "-".repeat(width);
    }
    rows.splice(0..0, [header.map(String::from), rule]);
    let line = |row: &[String; N]| {
        let cells = (columns.iter()).map(|&(column, width)| format!("| {:width$} ", row[column]));
        cells.collect::<String>() + "|\n"
    };
    rows.iter().map(line).collect()
}
