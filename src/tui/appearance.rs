//! The theme, keys, tab width and syntax colours, which do not depend on the session.

use super::highlight::HighlightCache;
use super::keys::Keys;
use super::theme::Theme;

pub struct Appearance {
    pub theme: Theme,
    pub keys: Keys,
    pub tab_width: usize,
    pub highlights: HighlightCache,
}
