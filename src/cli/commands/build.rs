//! `noren build`.

use anyhow::Result;

use crate::base::observer::{Observer, Progress};
use crate::cli::inputs::current_folder;
use crate::cli::output::print_json;
use crate::cli::progress::{StatusLine, cancel_on_signal};
use crate::cli::status::Status;
use crate::query::Conclusion;
use crate::session::GoArguments;
use crate::task::build::{ProgramOptions, build};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Put the sources in the binary, where anyone who has it can read them
    #[arg(long)]
    embed_code: bool,
    /// The HTTP header, and the gRPC metadata, that names a request's scenario
    #[arg(long, value_name = "NAME", default_value = "Noren-Scope", value_parser = parse_header)]
    header: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Packages and flags, as for `go build`
    #[arg(
        value_name = "GO BUILD ARGUMENTS",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    go: Vec<String>,
}

fn parse_header(name: &str) -> Result<String, &'static str> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if name.is_empty() || !name.bytes().all(is_allowed) {
        return Err("use letters, digits, and any of - _ .");
    }
    Ok(name.to_owned())
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let go = GoArguments::parse(&arguments.go)?;
    let program = ProgramOptions {
        header: arguments.header.clone(),
        embed_code: arguments.embed_code,
    };
    let cancel = cancel_on_signal()?;
    let status_line = StatusLine::default();
    let tell = |progress: Progress<'_>| status_line.follow(&progress);
    let conclusion = build(
        &current_folder()?,
        go,
        &program,
        Observer {
            cancel: &cancel,
            tell: &tell,
        },
    )?;
    if arguments.json {
        print_json(&serde_json::json!({
            "built": conclusion == Conclusion::Holds,
            "header": program.header,
            "embedded": program.embed_code,
        }))?;
    }
    Ok(Status::from(&conclusion))
}
