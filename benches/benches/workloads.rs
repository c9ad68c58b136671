//! Every subject of every workload under Criterion, for tuning:
//! `cargo bench -p benches --features criterion --bench workloads -- churn-100k-1/ours`.

use criterion::{Criterion, SamplingMode};

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for subject in benches::workloads::all().iter().flat_map(|w| &w.subjects) {
        // Set up only if the filter lets the subject run.
        let mut trial = None;
        criterion
            .benchmark_group(subject.workload)
            .sampling_mode(SamplingMode::Flat)
            .bench_function(subject.name, |bencher| {
                let trial = trial.get_or_insert_with(|| subject.build());
                bencher.iter_custom(|steps| (0..steps).map(|_| trial.time_step()).sum());
            });
    }
    criterion.final_summary();
}
