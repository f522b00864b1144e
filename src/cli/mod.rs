//! A file per command: arguments in, text or JSON out.

mod args;
mod commands;
mod config;
use commands::{
    build, check, demo, drops, explore, export, gaps, hook, impact, manual, overlap, pairs,
    redundant, run, show, sources, summary, tests, verify, who,
};
mod goal;
pub mod inputs;
mod output;
mod progress;
mod suite_commands;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use args::{Arguments, Command};
use clap::Parser;

use crate::record::toolexec;

/// How a command ended. The numbers are part of the command contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    /// A failed test, or a failed gate.
    Finding = 1,
    BadInput = 2,
    /// What `git bisect run` takes as "skip this commit".
    Undecided = 125,
}

/// Runs noren with a command line, the program's name first, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    // Go runs this once for every tool that it starts, so it goes straight to work.
    if arguments
        .get(1)
        .is_some_and(|word| word == toolexec::COMMAND)
    {
        let status = toolexec::run(arguments[2..].to_vec())
            .map_err(|error| output::complain("noren", &format!("{error:#}")));
        return ExitCode::from(status.unwrap_or(2) as u8);
    }
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(error.exit_code() as u8);
        }
    };
    let status = dispatch(arguments).unwrap_or_else(|error| {
        output::complain("noren", &format!("{error:#}"));
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

fn dispatch(arguments: Arguments) -> Result<Status> {
    match arguments.command {
        None => explore::run(&arguments.explore),
        Some(Command::Demo(arguments)) => demo::run(&arguments),
        Some(Command::Summary(arguments)) => summary::run(&arguments),
        Some(Command::Tests(arguments)) => tests::run(&arguments),
        Some(Command::Who(arguments)) => who::run(&arguments),
        Some(Command::Show(arguments)) => show::run(&arguments),
        Some(Command::Sources(arguments)) => sources::run(&arguments),
        Some(Command::Export(arguments)) => export::run(&arguments),
        Some(Command::Redundant(arguments)) => redundant::run(&arguments),
        Some(Command::Overlap(arguments)) => overlap::run(&arguments),
        Some(Command::Drops(arguments)) => drops::run(&arguments),
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Man) => manual::man(),
        Some(Command::Verify(arguments)) => verify::run(&arguments),
        Some(Command::Impact(arguments)) => impact::run(&arguments),
        Some(Command::Check(arguments)) => check::run(&arguments),
        Some(Command::Gaps(arguments)) => gaps::run(&arguments),
        Some(Command::Hook(arguments)) => hook::run(&arguments),
        Some(Command::Build(arguments)) => build::run(&arguments),
        Some(Command::Pairs(arguments)) => pairs::run(&arguments),
        Some(Command::Run(arguments)) => run::run(&arguments),
    }
}
