//! `noren build`.

use anyhow::Result;

use crate::base::observer::{Observer, Progress};
use crate::cli::Status;
use crate::cli::output::Output;
use crate::cli::progress::{StatusLine, cancel_on_signal};
use crate::gotool::{GoArguments, Toolchain};
use crate::record::program::{Build, build};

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
    let is_valid = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_valid
        .then(|| name.to_owned())
        .ok_or("use letters, digits, and any of - _ .")
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let mut go = GoArguments::parse(&arguments.go)?;
    let toolchain =
        Toolchain::find(&std::env::current_dir()?.join(go.take("C").unwrap_or_default()))?;
    let (cancel, status) = (cancel_on_signal()?, StatusLine::default());
    let tell = |progress: Progress<'_>| status.say(&progress.to_string());
    let request = Build {
        arguments: go,
        header: arguments.header.clone(),
        embed_code: arguments.embed_code,
    };
    let built = build(
        &toolchain,
        &request,
        Observer {
            cancel: &cancel,
            tell: &tell,
        },
    )?;
    let answer = serde_json::json!({ "built": built, "header": request.header, "embedded": request.embed_code });
    Output {
        json: arguments.json,
        limit: None,
    }
    .print(&answer, |_, _| Ok(()))?;
    Ok(if built { Status::Fine } else { Status::Finding })
}
