//! `noren` with no command: the explorer, or the summary where no terminal can show it.

use anyhow::Result;

use super::summary;
use crate::cli::evidence_args::ConfinementArguments;
use crate::cli::inputs::{self, Inputs, LoadArguments};
use crate::cli::output::Output;
use crate::cli::status::Status;
use crate::cli::terminal::takes_escapes;
use crate::session::ensure_commit_exists;
use crate::session::{Downloads, Settings};
use crate::tui;
use crate::workspace::{LoadOptions, Loader};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    pub screen: ExplorerArguments,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Debug, clap::Args)]
pub struct ExplorerArguments {
    /// dark, light, colorblind, colorblind-light, mono, or a theme file [default: dark or light, to suit the terminal]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Explorer")]
    theme: Option<String>,
    /// Rerun the affected tests whenever a Go file is saved
    #[arg(long, help_heading = "Explorer")]
    watch: bool,
    /// Compare with this commit: mark the changed lines, and list only their files and tests
    #[arg(long, value_name = "REF", help_heading = "Explorer")]
    since: Option<String>,
    /// Flags for `go test`, on top of the recorded ones, such as "-short -tags=db"
    #[arg(
        long,
        value_name = "FLAGS",
        allow_hyphen_values = true,
        help_heading = "Explorer"
    )]
    go_flags: Option<String>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten, next_help_heading = "Explorer")]
    confinement: ConfinementArguments,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    open(
        arguments.inputs.options()?,
        &arguments.inputs.reading,
        &arguments.screen,
    )
}

pub fn open(
    options: LoadOptions,
    reading: &LoadArguments,
    screen: &ExplorerArguments,
) -> Result<Status> {
    if screen.output.json || !takes_escapes(&std::io::stdout()) {
        let session = inputs::open(options, reading.settings(None, None)?)?;
        return summary::print(&session, screen.output);
    }
    let config = reading.config(&options)?;
    let settings = tui::ExplorerSettings {
        session: Settings {
            downloads: Downloads::Refused,
            ..reading.settings(screen.since.as_deref(), screen.go_flags.as_deref())?
        },
        limits: screen.confinement.limits(&config),
        theme: screen.theme.clone().or(config.theme),
        tab_width: config
            .tab_width
            .unwrap_or(tui::ExplorerSettings::default().tab_width),
        keymap: config.keymap,
        watch: screen.watch,
    };
    let loader = Loader::new(options)?;
    if let Some(reference) = &screen.since {
        ensure_commit_exists(&loader.scope.root, reference)?;
    }
    tui::run(loader, settings)?;
    Ok(Status::Fine)
}
