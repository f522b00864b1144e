//! `noren completions` and `noren man`, both made from the argument definitions.

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::args::Arguments;
use crate::cli::output;
use crate::cli::status::Status;

pub fn completions(shell: Shell) -> Result<Status> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "noren", &mut script);
    output::print(|out| out.write_all(&script))?;
    Ok(Status::Fine)
}

/// Prints the man page, which has a section for each command.
pub fn man() -> Result<Status> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let mut page = opening(&command)?;
    for inner in command.get_subcommands() {
        page += &section(inner)?;
    }
    output::print(|out| out.write_all(page.as_bytes()))?;
    Ok(Status::Fine)
}

fn opening(command: &Command) -> Result<String> {
    let man = Man::new(command.clone());
    let mut roff = Vec::new();
    man.render_title(&mut roff)?;
    man.render_name_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_options_section(&mut roff)?;
    man.render_extra_section(&mut roff)?;
    Ok(String::from_utf8(roff)?.replace(".SH EXTRA\nExamples:", ".SH EXAMPLES\n.nf") + ".fi\n")
}

fn section(command: &Command) -> Result<String> {
    let man = Man::new(command.clone());
    let mut roff = Vec::new();
    man.render_description_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_options_section(&mut roff)?;
    let body = String::from_utf8(roff)?
        .replace(".SH DESCRIPTION\n", "")
        .replace(".SH ", ".SS ");
    Ok(format!(
        ".SH \"NOREN {}\"\n{body}",
        command.get_name().to_uppercase()
    ))
}
