//! Where subtests are written: table rows and `t.Run` calls.
//!
//! [`walker`] follows a test function as far as its text allows, and lists the [`subtests`] that it
//! would start. [`index`] looks recorded names up in that list, and [`history`] compares the lists
//! of two commits. [`reading`] tells what one test's own code is, and [`removal`]
//! deletes it.

mod around;
mod assertion;
mod code_summary;
mod composite;
mod coupling;
mod fingerprint;
mod flow;
mod format;
mod ginkgo;
mod index;
mod iteration;
mod library;
mod names;
mod pairing;
mod parameters;
mod reading;
mod registered;
mod removal;
mod scope;
mod subtests;
mod test_ages;
#[cfg(test)]
mod tests;
mod trail;
mod types;
mod value;
mod walker;
mod why_not_deletable;

pub use coupling::Coupling;
pub use index::{Certainty, RowLoop, TestIndex};
pub use pairing::Age;
pub use reading::{CodeReader, CodeToRead, TestCode};
pub use removal::{DeleteWhen, Removal, RemovalTarget};
pub use subtests::TestForm;
pub use test_ages::TestAges;
pub use why_not_deletable::WhyNotDeletable;
