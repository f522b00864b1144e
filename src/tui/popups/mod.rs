//! What lies over the views and takes the keys: a page of text, the finder, or the prompt.

pub mod deleting;
mod field;
mod finder;
mod index;
mod open;
mod page;
pub mod pages;

pub use open::{Answer, Popups};
pub use page::Order;
