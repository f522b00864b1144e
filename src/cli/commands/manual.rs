//! `noren completions` and `noren man`, both made from the argument definitions.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::args::Arguments;
use crate::cli::{Status, output};

pub fn completions(shell: Shell) -> Result<Status> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "noren", &mut script);
    output::print(|out| out.write_all(&script)).map(|()| Status::Fine)
}

/// One page, with a section for each command.
pub fn man() -> Result<Status> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let top = Man::new(command.clone());
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
    ] {
        render(&top, &mut page)?;
    }
    top.render_extra_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page)
        .replace(".SH EXTRA\nExamples:", ".SH EXAMPLES\n.nf")
        + ".fi\n";
    for inner in command.get_subcommands() {
        let (man, mut part) = (Man::new(inner.clone()), Vec::new());
        for render in [
            Man::render_description_section,
            Man::render_synopsis_section,
            Man::render_options_section,
        ] {
            render(&man, &mut part)?;
        }
        let part = String::from_utf8_lossy(&part)
            .replace(".SH DESCRIPTION\n", "")
            .replace(".SH ", ".SS ");
        page += &format!(".SH \"NOREN {}\"\n{part}", inner.get_name().to_uppercase());
    }
    output::print(|out| out.write_all(page.as_bytes())).map(|()| Status::Fine)
}
