//! `noren` with no command: the explorer, or the summary where there is no terminal.

use std::io::IsTerminal;

use anyhow::{Context, Result};

use super::summary;
use crate::cli::Status;
use crate::cli::inputs::{Inputs, Reading, Session};
use crate::cli::output::Output;
use crate::git::Git;
use crate::gotool::GoArguments;
use crate::record::Request;
use crate::tui;
use crate::workspace::{Loader, Options};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    pub screen: Screen,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Debug, clap::Args)]
pub struct Screen {
    /// dark, light, colorblind, colorblind-light, mono, or a theme file [default: dark or light, to suit the terminal]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Explorer")]
    theme: Option<String>,
    /// Rerun the affected packages whenever a Go file is saved
    #[arg(long, help_heading = "Explorer")]
    watch: bool,
    /// Mark the lines that changed since this commit, and narrow the trees to them
    #[arg(long, value_name = "REF", help_heading = "Explorer")]
    since: Option<String>,
    /// Flags for the `go test` runs that the explorer starts, such as "-short -tags=db"
    #[arg(
        long,
        value_name = "FLAGS",
        allow_hyphen_values = true,
        help_heading = "Explorer"
    )]
    go_flags: Option<String>,
    #[command(flatten)]
    pub output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    open(
        arguments.inputs.options()?,
        &arguments.inputs.reading,
        &arguments.screen,
    )
}

pub fn open(options: Options, reading: &Reading, screen: &Screen) -> Result<Status> {
    let (level, config) = (reading.level, reading.config(&options)?);
    if screen.output.json || !std::io::stdout().is_terminal() {
        return summary::print(&Session::open(options, level)?, &screen.output);
    }
    let rerun = Request {
        arguments: GoArguments::from_line(screen.go_flags.as_deref())?,
        ..Request::default()
    };
    let loader = Loader::new(options)?;
    if let Some(reference) = &screen.since {
        Git::open(&loader.scope.root)
            .and_then(|git| git.base(reference))
            .with_context(|| format!("--since {reference}"))?;
    }
    tui::run(
        loader,
        tui::Settings {
            level,
            theme: screen.theme.clone().or(config.theme),
            tab_width: config
                .tab_width
                .unwrap_or(tui::Settings::default().tab_width),
            keymap: config.keymap,
            watch: screen.watch,
            since: screen.since.clone(),
            rerun,
        },
    )?;
    Ok(Status::Fine)
}
