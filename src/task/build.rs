//! Builds a program that records.

use std::path::Path;

use anyhow::Result;

use crate::base::observer::Observer;
use crate::gotool::{GoArguments, Toolchain};
use crate::query::Conclusion;
use crate::record::program;
pub use crate::record::program::ProgramOptions;

pub fn build(
    folder: &Path,
    mut arguments: GoArguments,
    wanted: &ProgramOptions,
    observer: Observer<'_>,
) -> Result<Conclusion> {
    let toolchain = Toolchain::find(&folder.join(arguments.take("C").unwrap_or_default()))?;
    let built = program::build(&toolchain, toolchain.resolve(&arguments), wanted, observer)?;
    Ok(if built {
        Conclusion::Holds
    } else {
        Conclusion::Fails
    })
}
