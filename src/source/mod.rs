//! From a recorded path to its text, and whether that text still fits. Knows nothing of terminals.

mod file_rows;
mod fit;
mod go_mod;
mod locate;
mod module;
mod origin;
pub mod package_pattern;
mod sources;
mod test_files;
mod test_site;

pub use file_rows::FileRows;
pub use fit::fits;
pub use locate::{Located, Locator, ReportLocation};
pub use module::{Project, is_passed_over};
pub use origin::{Bundle, Origin};
pub use sources::{Source, SourceState, Sources};
pub use test_files::{TestFiles, has_test_files, is_test_file};
pub use test_site::Definition;
