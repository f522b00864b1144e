//! The explorer. `state` holds each pane's data, `app` updates it, `draw` only reads it, and `runtime` does the I/O.

mod app;
mod draw;
mod external;
mod highlight;
mod keymap;
mod layout;
mod runtime;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;

pub use keymap::Keymap;
pub use runtime::run;
pub use theme::is_built_in as is_built_in_theme;

#[derive(Clone, Debug)]
pub struct Settings {
    pub session: crate::session::Settings,
    pub theme: Option<String>,
    pub tab_width: usize,
    pub watch: bool,
    pub keymap: Keymap,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            session: crate::session::Settings::default(),
            theme: None,
            tab_width: 4,
            watch: false,
            keymap: Keymap::default(),
        }
    }
}
