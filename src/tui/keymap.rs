//! The default keys, and a config file's changes to them.

use anyhow::{Context, Result, ensure};

use super::action::{Action, Binding, TABLE, VIEWS_SECTION};
use super::keys::{Keys, parse_key};
use super::tabs::Tabs;

#[derive(Clone, Debug)]
pub struct Keymap {
    keys: Keys,
}

/// Whose config file a setting comes from. A project's file comes with its code, so it may do less
/// than the user's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConfigOwner {
    User,
    Project,
}

/// The table of keys, with the action that shows each view.
pub fn bindings() -> Vec<Binding> {
    let mut bindings = TABLE.to_vec();
    let earlier = TABLE.iter().take_while(|row| row.section != VIEWS_SECTION);
    let start = earlier.count();
    let tabs = Tabs::default();
    bindings.splice(start..start, tabs.all().map(|tab| tab.binding()));
    bindings
}

impl Default for Keymap {
    fn default() -> Self {
        let mut keys = Keys::default();
        for binding in bindings() {
            for name in binding.keys {
                if let Some(key) = parse_key(name) {
                    keys.bind(key, name, binding.action);
                }
            }
        }
        Self { keys }
    }
}

impl Keymap {
    /// Gives an action these keys and no others, taking them from whatever had them.
    pub fn bind(&mut self, name: &str, keys: &[String], owner: ConfigOwner) -> Result<()> {
        let binding = bindings().into_iter().find(|binding| binding.name == name);
        let Binding { action, .. } = binding.with_context(|| {
            format!("there is no action {name}; the manual's page of keys lists them")
        })?;
        ensure!(
            owner == ConfigOwner::User || !action.starts_a_program(),
            "{name} starts a program, so only your own config file may give it keys"
        );
        self.keys.unbind(action);
        for name in keys {
            let key = parse_key(name).with_context(|| {
                format!(
                    "{name} is not a key; write one character, \
                    or a name such as enter, f5 or ctrl-x"
                )
            })?;
            self.keys.bind(key, name, action);
        }
        ensure!(
            self.keys.names(Action::Quit).next().is_some(),
            "this leaves no key to quit with; keep one"
        );
        Ok(())
    }

    pub(super) fn into_keys(self) -> Keys {
        self.keys
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_key_and_name_reaches_its_own_action() {
        let keys = Keymap::default().into_keys();
        for binding in bindings() {
            for key in binding.keys {
                let action = keys.action(parse_key(key).unwrap());
                assert_eq!(action, Some(binding.action), "{key}");
            }
        }
        assert!(bindings().iter().map(|binding| binding.name).all_unique());
    }

    /// Checks `docs/keys.md` against the table of keys. `NOREN_UPDATE=1 cargo test` rewrites it.
    #[test]
    fn the_key_reference_is_current() {
        let mut page = "# Keys\n\nIn the explorer, `?` finds and runs any of these. The last column has the name for a [config file](setup.md#config-files).\n\n\
            Click a row to select it, and scroll with the wheel. \
            Hold Shift to select text with the mouse.\n"
            .to_owned();
        for section in bindings().chunk_by(|a, b| a.section == b.section) {
            let heading = section[0].section;
            page += &format!("\n## {heading}\n\n| Keys | Does | Action |\n|---|---|---|\n");
            for binding in section {
                let keys = binding.keys.join("` `");
                page += &format!("| `{keys}` | {} | `{}` |\n", binding.help, binding.name);
            }
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
        if std::env::var_os("NOREN_UPDATE").is_some() {
            std::fs::write(path, &page).unwrap();
        }
        assert_eq!(
            std::fs::read_to_string(path).unwrap().replace('\r', ""),
            page,
            "run NOREN_UPDATE=1 cargo test"
        );
    }
}
