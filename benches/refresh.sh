#!/usr/bin/env bash
# Measures everything, and rewrites the figures in docs/performance.md and the README.
# Run it on a quiet Linux machine.
set -euo pipefail
cd "$(dirname "$0")"

run() {
  cargo run --quiet --release -p benches --features flecs --bin "$@"
}

# A run that fails leaves the saved results as they were.
new=$(mktemp -d)
trap 'rm -r "$new"' EXIT
cargo build --release -p benches --features flecs
run ratios -- --json > "$new/ratios.jsonl"
run budgets -- --json > "$new/budgets.jsonl"
cpu() { lscpu | sed -n "s/^$1: *//p"; }
echo "Measured on $(nproc) cores of an $(uname -m) $(cpu 'Model name') (L3 cache $(cpu 'L3 cache'))," \
  "under $(uname -s), with $(rustc --version | cut -d' ' -f1,2)." > "$new/machine.txt"
mkdir -p results
cp "$new"/* results/
run report
