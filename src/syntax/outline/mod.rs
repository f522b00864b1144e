//! What each declaration of a package names, and how it uses it. Without types, it errs towards
//! finding a use.

mod calls;
mod mention;
mod names;
mod read;
mod shape;

pub use mention::{FileKind, Mention, MentionForm, Usage};
pub use names::DeclarationKind;
pub use read::{Declaration, GoText, Outline, outlines};
pub use shape::{Access, Mutability};
