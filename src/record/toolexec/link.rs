//! Links the place of the records into each program, as a child process may get no environment.

use super::Mode;

/// The variable that names the folder that test processes put their records in.
pub const RECORDS_VARIABLE: &str = "NOREN_RECORDS";

pub(super) fn flags(mode: Mode) -> Vec<String> {
    let paths = (std::env::var(RECORDS_VARIABLE), std::env::current_exe());
    match paths {
        (Ok(records), Ok(program)) if mode != Mode::Program => vec![
            format!("-X=runtime.norenLinkedFolder={records}"),
            format!("-X=runtime.norenProgram={}", program.display()),
        ],
        _ => Vec::new(),
    }
}
