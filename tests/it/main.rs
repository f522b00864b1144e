//! Tests of the real binary. They share one executable, which links once.

#[cfg(unix)]
mod action;
mod binaries;
#[cfg(unix)]
mod build;
#[cfg(unix)]
mod call_graph;
#[cfg(unix)]
mod changes;
#[cfg(unix)]
mod children;
mod commands;
#[cfg(target_os = "linux")]
mod confinement;
#[cfg(target_os = "linux")]
mod defaults;
#[cfg(unix)]
mod deleting;
#[cfg(unix)]
mod edit_loop;
#[cfg(unix)]
mod evidence;
mod explorer_tasks;
mod exports;
#[cfg(unix)]
mod facts;
#[cfg(unix)]
mod frameworks;
mod go_syntax;
mod input_cases;
mod install;
#[cfg(unix)]
mod installer;
mod layers;
#[cfg(unix)]
mod layouts;
#[cfg(unix)]
mod lsp;
#[cfg(unix)]
mod manual;
mod mutate;
mod new_tests;
mod page;
mod pairs;
#[cfg(unix)]
mod parity;
#[cfg(unix)]
mod prune;
mod recorded_flags;
#[cfg(unix)]
mod recording;
mod redundant;
#[cfg(unix)]
mod run;
mod samples;
#[cfg(unix)]
mod seeded_edits;
mod seeded_suites;
#[cfg(unix)]
mod set_ups;
#[cfg(unix)]
mod snapshots;
#[cfg(unix)]
mod store;
mod support;
#[cfg(unix)]
mod terminal;
mod tobari_folders;
#[cfg(unix)]
mod traces;
mod variables;
mod verify;
#[cfg(unix)]
mod weak_tests;
#[cfg(target_os = "linux")]
mod who_checks;
