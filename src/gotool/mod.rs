//! The `go` command and test binaries.

mod arguments;
pub mod cache_files;
pub mod cache_program;
pub mod cases;
pub mod command;
pub mod command_line;
pub mod covdata;
mod downloads;
mod filter;
mod flag_values;
pub mod frameworks;
pub mod gofmt;
pub mod graph;
mod helper;
pub mod inspect;
mod invocation;
pub mod kept_flags;
pub mod overlay;
pub mod packages;
pub mod patch;
mod repeat;
pub mod selector;
pub mod test_binary;
pub mod test_events;
mod toolchain;
pub mod toolexec;
pub mod vet;

pub use arguments::GoArguments;
pub use downloads::Downloads;
pub use filter::{Filter, NO_TEST};
pub use helper::hash_of_lister;
pub use invocation::Invocation;
pub use repeat::Invocations;
pub use toolchain::{Environment, Toolchain};
