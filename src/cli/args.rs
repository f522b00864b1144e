//! The top of the command line. Each command defines its own arguments.

use clap::{Parser, Subcommand};

use super::commands::{
    build, check, demo, drops, explore, export, gaps, impact, lsp, mutate, overlap, pairs, prune,
    redundant, run, show, sources, summary, tests, verify, who,
};

const EXAMPLES: &str = "\
Examples:
  noren demo                     Explore a built-in module
  noren run ./...                Record your module, with stock Go
  noren                          Explore the reports of the enclosing module
  noren who cart/pricing.go:31   List the tests that run a line
  noren prune                    Find the tests that can go
  noren summary --json           Give the totals to a script";

/// Explore Go coverage test by test: who runs each line, and which tests add nothing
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
    /// Run the tests and record which of them runs what; exits 0, 1 (a test failed) or 125 (could not tell)
    Run(run::Arguments),
    /// Build a program that records what each named scenario runs in it
    Build(build::Arguments),
    /// Print the totals, then each package and file
    Summary(summary::Arguments),
    /// List each test with its verdict
    Tests(tests::Arguments),
    /// List the tests that run a line
    Who(who::Arguments),
    /// Print a file with its coverage in the margin
    Show(show::Arguments),
    /// Say which tests to delete, each for one that stands in, and delete them; exits 0, 1 (a deletion was turned down) or 125 (could not tell)
    Prune(prune::Arguments),
    /// Find a smallest suite that keeps all coverage, and what stands in for each other test
    Redundant(redundant::Arguments),
    /// Check a smallest suite with past bugs and mutants; exits 0, 1 (a test was rescued) or 125 (could not tell)
    Verify(verify::Arguments),
    /// List the most similar tests
    Overlap(overlap::Arguments),
    /// List the tests that were dropped or pinned in the explorer
    Drops(drops::Arguments),
    /// List the tests that a change affects, or run them
    Impact(impact::Arguments),
    /// Gate a change in CI; exits 0, 1 (a finding) or 125 (could not tell)
    Check(check::Arguments),
    /// List what to test next, and which test to extend
    Gaps(gaps::Arguments),
    /// Find the code that tests run and do not check; exits 0, 1 (the score is too low) or 125 (could not tell)
    Mutate(mutate::Arguments),
    /// List the orders of operations on shared data that no test tries
    Pairs(pairs::Arguments),
    /// Turn away a coding agent's `go test`, as a Claude Code PreToolUse hook
    Hook,
    /// Serve per-test coverage to an editor, as a language server on standard input and output
    Lsp(lsp::Arguments),
    /// Say where each file's source came from, or write the sources out
    Sources(sources::Arguments),
    /// Merge the inputs and write them in another format
    Export(export::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}
