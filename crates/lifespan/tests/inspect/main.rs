//! Tests of the doctor, the trace, the timeline page and the harness's assertions.

mod assertions;
mod browser;
mod chrome_trace;
mod comparison;
mod diagnostics;
mod doctor;
mod recorder;
mod support;
mod timeline;
