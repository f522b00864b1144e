//! Styled text: strings that each have a theme role.

use crate::base::text;
use crate::tui::theme::Role;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StyledText {
    pub text: String,
    pub role: Role,
}

pub type StyledLine = Vec<StyledText>;

/// Builds a list of styled texts from `value => role` pairs. The values may be of any printable
/// type.
macro_rules! styled {
    ($($text:expr => $role:expr),* $(,)?) => {
        Vec::from([$($crate::tui::widgets::StyledText { text: $text.to_string(), role: $role }),*])
    };
}
pub(in crate::tui) use styled;

impl StyledText {
    pub fn new(text: impl ToString, role: Role) -> Self {
        let text = text.to_string();
        Self { text, role }
    }
}

pub fn width_of(styled_texts: &[StyledText]) -> usize {
    let width = |styled: &StyledText| text::width(&text::printable(&styled.text));
    styled_texts.iter().map(width).sum()
}
