//! Draws the chart and fills the tables of the docs from the results that `refresh.sh` saved.

mod chart;

use std::{error::Error, fs, path::Path, process::ExitCode};

use benches::{
    budget::Budget,
    measure::Measurement,
    table::{self, figure},
    target::{Bound, Target},
    workloads::{self, churn},
};
use serde::de::DeserializeOwned;

type Result<T = ()> = core::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    benches::exit(run(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..")))
}

fn run(root: &Path) -> Result {
    let results = root.join("benches/results");
    let measurements: Vec<Measurement> = read_lines(&results.join("ratios.jsonl"))?;
    let budgets: Vec<Budget> = read_lines(&results.join("budgets.jsonl"))?;
    let workloads = workloads::all();
    let ratios: Vec<_> = workloads
        .iter()
        .flat_map(|w| w.ratios(&measurements))
        .collect();

    let page = root.join("docs/performance.md");
    fill(&page, "machine", &read(&results.join("machine.txt"))?)?;
    fill(&page, "ratios", &table::ratios(&measurements))?;
    fill(&page, "budgets", &Budget::table(&budgets))?;
    fs::write(root.join("docs/performance.svg"), chart::draw(&ratios))?;
    fill(
        &root.join("README.md"),
        "headline",
        &headline(&measurements)?,
    )
}

fn headline(measurements: &[Measurement]) -> Result<String> {
    let speed = |workload: &str, subject, peers| {
        let ratio = Target::new(subject, peers, Bound::Faster(1.0)).ratio(workload, measurements);
        (ratio.map(|ratio| figure(ratio.value())))
            .ok_or_else(|| format!("in {workload}, the results lack {subject} or all of {peers:?}"))
    };
    Ok(format!(
        "With 1% of 100,000 entities replaced in each frame, the ordered lifecycle with pooled \
         spawns runs at {} times\nthe speed of the fastest Bevy markers, {} times that of flecs, \
         and {} times that of the fastest pool by hand.\nWithout pools it runs at {} times the \
         speed of the markers. Destroying half of 100,000 siblings is {} times\nas fast as in \
         plain Bevy. An idle frame of a million entities runs at {} times the speed of Bevy \
         markers,\nand switching a flag at {} times that of a plain `bool`.\n",
        speed("churn-100k-1", "ours-pooled", churn::BEVY)?,
        speed("churn-100k-1", "ours-pooled", &["flecs"])?,
        speed("churn-100k-1", "ours-pooled", &["pool-inplace"])?,
        speed("churn-100k-1", "ours", churn::BEVY)?,
        speed("siblings-100k", "ours", &["bevy"])?,
        speed("idle-1m", "ours", &["bevy-markers"])?,
        speed("toggle-1m", "ours", &["bevy-bool"])?,
    ))
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()).into())
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = read(path)?;
    let values = serde_json::Deserializer::from_str(&text).into_iter();
    (values.collect::<serde_json::Result<_>>())
        .map_err(|error| format!("{}: {error}", path.display()).into())
}

/// Replaces what stands between `<!-- name -->` and `<!-- /name -->`.
fn fill(path: &Path, name: &str, content: &str) -> Result {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let text = read(path)?;
    let (before, after) = (text.split_once(&open))
        .and_then(|(before, rest)| Some((before, rest.split_once(&close)?.1)))
        .ok_or_else(|| format!("{} has no `{open}` and `{close}`", path.display()))?;
    Ok(fs::write(
        path,
        format!("{before}{open}\n\n{content}\n{close}{after}"),
    )?)
}
