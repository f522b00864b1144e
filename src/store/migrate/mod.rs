//! Reads what earlier releases stored into today's shapes.

mod mutants_v1;
mod reports_v1;
mod verify_v1;

pub(super) use mutants_v1::mutants_of_version_1;
pub use reports_v1::{remove_report_of_named_files, rewrite_old_reports};
pub(super) use verify_v1::{VERIFY_FILE, add_verify_file, remove_verify_file};
