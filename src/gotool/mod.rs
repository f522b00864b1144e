//! The `go` command and test binaries.

mod arguments;
pub mod graph;
pub mod inspect;
pub mod overlay;
pub mod packages;
pub mod selector;
pub mod toolchain;

pub use arguments::GoArguments;
pub use toolchain::Toolchain;
