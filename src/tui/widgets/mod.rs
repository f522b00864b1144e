//! The widgets that views share.

mod canvas;
mod code;
mod cursor;
pub mod file_tree;
mod fold;
pub mod gauges;
pub mod labels;
mod names;
mod panel;
mod styled_text;

pub use canvas::{Canvas, Highlight};
pub use code::{CodeLine, Layer};
pub use cursor::{Cursor, List, ListKind, row_at};
pub use fold::Fold;
pub use names::fit_apart;
pub use panel::Panel;
pub(super) use styled_text::styled;
pub use styled_text::{StyledLine, StyledText, width_of};
