//! Styled text: strings that each have a theme role.

use crate::base::text;
use crate::tui::theme::Role;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub text: String,
    pub role: Role,
}

pub type Pieces = Vec<Piece>;

/// Builds a list of styled texts from `value => role` pairs. The values may be of any printable
/// type.
macro_rules! pieces {
    ($($text:expr => $role:expr),* $(,)?) => {
        Vec::from([$($crate::tui::widgets::Piece { text: $text.to_string(), role: $role }),*])
    };
}
pub(in crate::tui) use pieces;

impl Piece {
    pub fn new(text: impl ToString, role: Role) -> Self {
        let text = text.to_string();
        Self { text, role }
    }
}

pub fn width_of(pieces: &[Piece]) -> usize {
    let width = |piece: &Piece| text::width(&text::clean(&piece.text));
    pieces.iter().map(width).sum()
}
