//! The command line: it parses arguments, and gives text, JSON and an exit status.

mod args;
mod commands;
mod config;
mod evidence_args;
mod findings;
mod help;
mod inputs;
mod json;
mod output;
mod plan_args;
mod progress;
mod status;
mod survivors;
mod terminal;
mod thresholds;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use args::{Arguments, Command};
use clap::{ColorChoice, CommandFactory, FromArgMatches};
use commands::{
    build, check, clean, demo, drops, explore, export, flags, gaps, hook, impact, lsp, manual,
    mutate, overlap, pairs, prune, redundant, run, show, sources, summary, tests, verify, who,
};
use status::Status;

use crate::query::deletion;

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let arguments = match parse(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(error.exit_code() as u8);
        }
    };
    match dispatch(arguments) {
        Ok(status) => status.into(),
        Err(error) => fail(&error),
    }
}

fn parse(arguments: Vec<OsString>) -> Result<Arguments, clap::Error> {
    let mut command = help::grouped(Arguments::command());
    // Left to itself, clap colours even a dumb terminal where `CI` or `CLICOLOR` is set.
    if terminal::is_dumb() {
        command = command.color(ColorChoice::Never);
    }
    let matches = command.try_get_matches_from_mut(arguments)?;
    Arguments::from_arg_matches(&matches).map_err(|error| error.format(&mut command))
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    output::print_to_stderr("noren", &format!("{error:#}"));
    Status::BadInput.into()
}

fn dispatch(arguments: Arguments) -> Result<Status> {
    let Some(command) = arguments.command else {
        return explore::run(&arguments.explore);
    };
    warn_of_cut_off_deletion(&command);
    match command {
        Command::Build(arguments) => build::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Completions { shell } => manual::completions(shell),
        Command::Demo(arguments) => demo::run(&arguments),
        Command::Clean(arguments) => clean::run(&arguments),
        Command::Drops(arguments) => drops::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Flags(arguments) => flags::run(&arguments),
        Command::Gaps(arguments) => gaps::run(&arguments),
        Command::Hook => Ok(hook::run()),
        Command::Impact(arguments) => impact::run(&arguments),
        Command::Lsp(arguments) => lsp::run(&arguments),
        Command::Man => manual::man(),
        Command::Mutate(arguments) => mutate::run(&arguments),
        Command::Overlap(arguments) => overlap::run(&arguments),
        Command::Pairs(arguments) => pairs::run(&arguments),
        Command::Prune(arguments) => prune::run(&arguments),
        Command::Redundant(arguments) => redundant::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Sources(arguments) => sources::run(&arguments),
        Command::Summary(arguments) => summary::run(&arguments),
        Command::Tests(arguments) => tests::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Who(arguments) => who::run(&arguments),
    }
}

fn warn_of_cut_off_deletion(command: &Command) {
    let is_exempt = match command {
        Command::Prune(arguments) => arguments.undoes(),
        // A program reads what these print.
        Command::Flags(_) | Command::Hook | Command::Lsp(_) => true,
        _ => false,
    };
    if !is_exempt
        && let Ok(folder) = inputs::current_folder()
        && let Some(words) = deletion::unfinished_warning(&folder)
    {
        output::warn(&words);
    }
}
