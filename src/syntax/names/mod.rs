//! What a name in Go code stands for, by Go's rules of scope and without types.
//!
//! A name is looked up in its function ([`local`]), then among its package's declarations
//! ([`top_level`]) and its file's imports ([`imported`]), and last among Go's own
//! ([`predeclared`]).

mod imported;
mod local;
mod predeclared;
mod references;
mod top_level;

pub(super) use imported::{ImportedName, imported_name};
pub(super) use local::{declared_by, is_use, local_declaration, qualifier};
pub(super) use predeclared::{is_basic_type, is_built_in_function, is_integer_type};
pub(super) use references::{References, is_exported, is_local, names_used_in, top_of};
pub(super) use top_level::top_level_names;
