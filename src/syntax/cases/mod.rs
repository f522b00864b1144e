//! Where subtests are written: table rows and `t.Run` calls.
//!
//! [`walker`] follows a test function as far as its text allows, and lists the [`subtests`] that it
//! would start. [`index`] looks recorded names up in that list, and [`history`] compares the lists
//! of two commits. [`reading`] tells what one test's own code calls and expects, and [`removal`]
//! deletes it.

mod around;
mod assertion;
mod composite;
mod entangled;
mod fingerprint;
mod flow;
mod format;
mod ginkgo;
mod history;
mod index;
mod iteration;
mod library;
mod names;
mod obstacle;
mod pairing;
mod parameters;
mod piece;
mod reading;
mod registered;
mod removal;
mod scope;
mod subtests;
#[cfg(test)]
mod tests;
mod trail;
mod types;
mod value;
mod walker;

pub use entangled::Entanglement;
pub use history::History;
pub use index::{Certainty, TestIndex};
pub use obstacle::Obstacle;
pub use pairing::Age;
pub use reading::{CodeReader, Extent, TestCode};
pub use removal::{Removal, Target, Wish};
pub use subtests::Form;
