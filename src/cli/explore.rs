//! `noren` with no command: the explorer, or the summary where there is no terminal.

use std::io::IsTerminal;

use anyhow::Result;

use super::inputs::{Inputs, Session};
use super::output::Output;
use super::{Status, summary};
use crate::model::Level;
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
    #[command(flatten)]
    pub output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    open(arguments.inputs.options()?, arguments.inputs.reading.level, &arguments.screen)
}

pub fn open(options: Options, level: Level, screen: &Screen) -> Result<Status> {
    if screen.output.json || !std::io::stdout().is_terminal() {
        return summary::print(&Session::open(options, level)?, &screen.output);
    }
    tui::run(
        Loader::new(options)?,
        tui::Settings { level, theme: screen.theme.clone(), ..tui::Settings::default() },
    )?;
    Ok(Status::Fine)
}
