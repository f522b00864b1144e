//! Reads what earlier releases stored into today's shapes.

mod mutants_v1;
mod verify_v1;

pub(super) use mutants_v1::mutants_of_version_1;
pub(super) use verify_v1::{VERIFY_FILE, add_verify_file, remove_verify_file};
