//! Private copies of a project, in which altered code can run and do no harm.
//!
//! The project is copied once, as a [`Template`], and the tests are built there. Each worker then
//! has a [`Sandbox`]: a copy of the template that is put back after every process.

mod copier;
mod files;
mod git_folder;
mod instance;
mod layout;
mod policy;
mod snapshot;
mod template;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod touched;

pub use copier::ProjectToCopy;
pub use instance::{Sandbox, SandboxAccess};
pub use policy::{Enforcement, Policy};
pub use template::Template;
