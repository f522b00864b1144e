//! `noren export`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::text::some_of;
use crate::base::{disk, paths};
use crate::cli::inputs::{self, Inputs};
use crate::cli::output::{self, warn};
use crate::cli::status::Status;
use crate::html::{HtmlPage, TestOutput};
use crate::query::Doubt;
use crate::query::export::{self, Export, Paths};
use crate::session::Session;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The format to write
    #[arg(long, value_enum)]
    format: Format,
    /// Write to this file, atomically [default: standard output]
    #[arg(short, long, alias = "out", value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write paths relative to the module or workspace; for cobertura, to the git repository
    #[arg(long)]
    relative: bool,
    /// Compare with this commit: the page shows the changed lines first
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Put what failed tests printed into the page. That may hold secrets
    #[arg(long)]
    test_output: bool,
    /// With -o, print what was written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// All inputs merged into one tobari.json, with nothing lost
    Tobari,
    /// Go's own format, without tests
    Coverprofile,
    /// A record per test
    Lcov,
    /// XML, without tests
    Cobertura,
    /// What `noren mutate` found, in the mutation-testing report schema
    Stryker,
    /// One page to explore in a browser. It holds the source
    Html,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    ensure!(
        arguments.since.is_none() || arguments.format == Format::Html,
        "only a page can put changed lines first; leave out --since, or give --format html"
    );
    let session = arguments
        .inputs
        .open_with(arguments.since.as_deref(), None)?;
    let file = arguments
        .output
        .as_deref()
        .filter(|path| path.as_os_str() != "-");
    if arguments.format != Format::Tobari {
        match file {
            Some(path) => ensure!(
                !session.loaded().inputs.contains(&paths::absolute(path)),
                "{} is one of the inputs, and this format would lose its tests; \
                 write to another file",
                path.display()
            ),
            None => ensure!(
                !arguments.json || arguments.format == Format::Stryker,
                "this format is not JSON; add -o FILE, or leave out --json"
            ),
        }
    }

    let format = match arguments.format {
        Format::Tobari => export::ExportFormat::Tobari,
        Format::Coverprofile => export::ExportFormat::Coverprofile,
        Format::Lcov => export::ExportFormat::Lcov,
        Format::Cobertura => export::ExportFormat::Cobertura,
        Format::Stryker => export::ExportFormat::Stryker,
        Format::Html => {
            let output = if arguments.test_output {
                TestOutput::Included
            } else {
                TestOutput::LeftOut
            };
            let page = HtmlPage::new(&session, &inputs::scopes(&session), output)?;
            return deliver(arguments, &session, file, &|out| page.write(out));
        }
    };
    let paths = if arguments.relative {
        Paths::Relative
    } else {
        Paths::Absolute
    };
    let mut export = Export::new(&session, format, paths)?;
    if format == export::ExportFormat::Tobari {
        export.add_reachable(&inputs::scopes(&session));
    }
    if export.lacks_mutants {
        warn(&Doubt::UntriedMutants.to_string());
    }
    let stale = export.stale_files();
    if !stale.is_empty() {
        warn(&format!(
            "{} changed since the recording, so the exported lines may not fit; \
             run the tests again",
            some_of(stale, 3)
        ));
    }
    deliver(arguments, &session, file, &|out| export.write(out))
}

fn deliver(
    arguments: &Arguments,
    session: &Session,
    file: Option<&Path>,
    write: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<Status> {
    let Some(path) = file else {
        output::print(write)?;
        return Ok(Status::Fine);
    };
    disk::write_atomically(path, write)?;
    if arguments.json {
        output::print_json(&serde_json::json!({
            "path": path.to_string_lossy(),
            "tests": session.suite().tests.len(),
            "blocks": session.loaded().coverage.blocks.len(),
        }))?;
    }
    Ok(Status::Fine)
}
