//! Tests of the doctor, the trace, the timeline page and the harness's assertions.

mod assertions;
mod recorder;
mod support;
