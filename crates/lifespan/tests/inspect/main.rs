//! Tests of the doctor, the trace, the timeline page and the harness's assertions.

mod assertions;
mod browser;
mod chrome_trace;
mod comparison;
mod diagnostics;
mod doctor;
mod pools;
mod recorder;
mod stays;
mod support;
mod timeline;
