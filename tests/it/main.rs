//! Tests of the real binary. They share one executable, which links once.

mod binaries;
mod commands;
mod exports;
mod input_cases;
mod install;
#[cfg(unix)]
mod recording;
mod redundant;
#[cfg(unix)]
mod run;
mod samples;
mod support;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod verify;
