//! The explorer. It presents one session, and leaves every decision to `query` and `task`.
//!
//! `runtime` does the terminal's I/O. `input` and `actions` change the `app`, and `frame` only
//! reads it. Each of the `views` keeps to the trait in `view`, and asks for the rest by `intent`.

mod action;
mod actions;
mod any_view;
mod app;
mod appearance;
mod bars;
mod call_graph_loader;
mod cycle;
mod disabled_reason;
mod external;
mod frame;
mod highlight;
mod history;
mod input;
mod intent;
mod keymap;
mod keys;
mod layout;
mod matching;
mod messages;
mod next_step;
mod palette_entries;
mod panes;
mod plain_terminal;
mod popups;
mod reloads;
mod runtime;
mod scene;
mod settings;
mod status;
mod tabs;
mod tasks;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;
mod views;
mod watching;
mod welcome;
mod widgets;

pub use keymap::{ConfigOwner, Keymap};
pub use runtime::run;
pub use settings::ExplorerSettings;
pub use theme::is_built_in as is_built_in_theme;
