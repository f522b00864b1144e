//! Everything that starts `go`, or spells a command for it. Knows nothing of terminals.

mod arguments;
pub mod build;
pub mod data;
pub mod graph;
mod inspect;
mod overlay;
mod packages;
pub mod record;
pub mod selector;
pub mod snapshot;
mod store;
mod toolchain;
pub mod toolexec;
pub mod verify;

pub use arguments::GoArguments;
pub use store::Store;
pub use toolchain::Toolchain;
