//! The popups, which lie over the views and take the keys: a page of text, the palette, the finder,
//! or the prompt.

pub mod altering;
pub mod deleting;
mod field;
mod finder;
mod index;
pub(super) mod legend;
mod open;
mod page;
pub mod pages;
mod palette;

pub use open::{Answer, Popups};
pub use page::PageCommand;
pub use palette::{Availability, PaletteEntry};
