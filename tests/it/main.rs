//! Tests of the real binary. They share one executable, which links once.

mod commands;
mod samples;
mod support;
#[cfg(unix)]
mod terminal;
