//! The top of the command line. Each command defines its own arguments.

use clap::{Parser, Subcommand};

use super::commands::{
    build, check, clean, demo, drops, explore, export, flags, gaps, impact, lsp, mutate, overlap,
    pairs, prune, redundant, run, show, sources, summary, tests, verify, who,
};

const EXAMPLES: &str = "\
Examples:
  noren demo                                    Look around first
  noren run ./...                               Record your module
  noren                                         Explore the recording
  noren who cart/pricing.go:31                  List a line's tests
  noren prune                                   Find the tests that can go
  noren export --format html -o coverage.html   Share a page";

/// Go coverage, test by test: who runs each line, and which tests add nothing
#[derive(Debug, Parser)]
#[command(name = "noren", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub explore: explore::Arguments,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Explore a built-in module; needs no Go
    Demo(demo::Arguments),
    /// Run the tests, and record which of them runs what
    ///
    /// Exits with 0, with 1 if a test failed, or with 125 if it could not tell.
    Run(run::Arguments),
    /// Print a GOFLAGS with which plain `go test` records
    ///
    /// Use it as GOFLAGS="$(noren flags)" go test ./...
    Flags(flags::Arguments),
    /// Build a server that records what each scenario runs
    Build(build::Arguments),
    /// Print the totals, then each package and file
    Summary(summary::Arguments),
    /// List each test with its verdict
    Tests(tests::Arguments),
    /// List the tests that run a line or a function
    Who(who::Arguments),
    /// Print a file with its coverage in the margin
    Show(show::Arguments),
    /// List the tests that can go, and delete them if you ask
    ///
    /// Exits with 0, with 1 if a deletion was turned down, or with 125 if it could not tell.
    Prune(prune::Arguments),
    /// Find a smallest suite that keeps all coverage, for a quick run
    Redundant(redundant::Arguments),
    /// Put back the tests whose checks a smallest suite would lose
    ///
    /// It tries past bugs and mutants. Exits with 0, with 1 if a test was rescued, or with 125 if it could not tell.
    Verify(verify::Arguments),
    /// List the most similar tests
    Overlap(overlap::Arguments),
    /// List the tests that you dropped or pinned in the explorer
    Drops(drops::Arguments),
    /// List or remove stored data that is no longer used
    Clean(clean::Arguments),
    /// List the tests that your edits affect, or run them
    Impact(impact::Arguments),
    /// Fail on untested changes, and on new tests that add nothing
    ///
    /// Exits with 0, with 1 for a finding, or with 125 if it could not tell.
    Check(check::Arguments),
    /// List what to test next, and which test to extend
    Gaps(gaps::Arguments),
    /// Find the code that tests run and do not check
    ///
    /// Exits with 0, with 1 if the score is too low, or with 125 if it could not tell.
    Mutate(mutate::Arguments),
    /// List the pairs of operations on shared data that no test tries
    Pairs(pairs::Arguments),
    /// Have Claude Code use `noren run` in place of `go test`
    ///
    /// It is a PreToolUse hook, and reads the event on standard input.
    Hook,
    /// Show each line's tests in your editor, as a language server
    Lsp(lsp::Arguments),
    /// Say where each file's source came from, or write the sources out
    Sources(sources::Arguments),
    /// Write one HTML page to share, or a report for another tool
    Export(export::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}
