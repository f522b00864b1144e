//! What the user can set in the editor. `docs/editors.md` lists it.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::model::Level;
use crate::session::{self, GoArguments};

/// The JSON keys of the fields of [`Settings`].
const KEYS: [&str; 5] = [
    "diagnostics",
    "codeLenses",
    "inlayHints",
    "since",
    "goFlags",
];

#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EditorSettings {
    pub diagnostics: DiagnosticKinds,
    pub code_lenses: bool,
    pub inlay_hints: bool,
    /// The commit against which changed lines are found. Empty for none.
    since: String,
    go_flags: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DiagnosticKinds {
    pub uncovered: bool,
    pub survivors: bool,
    pub changed: bool,
    pub copies: bool,
    pub weak: bool,
    pub failures: bool,
}

impl Default for EditorSettings {
    fn default() -> Self {
        Self {
            diagnostics: DiagnosticKinds::default(),
            code_lenses: true,
            inlay_hints: true,
            since: "HEAD".to_owned(),
            go_flags: None,
        }
    }
}

impl Default for DiagnosticKinds {
    fn default() -> Self {
        Self {
            uncovered: true,
            survivors: true,
            changed: true,
            copies: true,
            weak: true,
            failures: true,
        }
    }
}

impl EditorSettings {
    /// Parses the editor's settings, which may be under the key `noren`. `None` if none is set, as
    /// editors also send other servers' settings.
    pub fn of(given: &Value) -> Result<Option<Self>> {
        let own = given.get("noren").unwrap_or(given);
        if !KEYS.iter().any(|key| own.get(key).is_some()) {
            return Ok(None);
        }
        let settings = Self::deserialize(own).context("the editor's settings for noren")?;
        settings.for_session(Level::default())?;
        Ok(Some(settings))
    }

    pub fn for_session(&self, level: Level) -> Result<session::Settings> {
        Ok(session::Settings {
            level,
            since: Some(self.since.clone()).filter(|since| !since.is_empty()),
            go_flags: GoArguments::from_line(self.go_flags.as_deref())?,
            ..session::Settings::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn another_servers_settings_change_nothing() {
        let hints = |given| {
            EditorSettings::of(&given)
                .unwrap()
                .map(|own| own.inlay_hints)
        };
        assert_eq!(hints(json!({"gopls": {"hints": {}}})), None);
        assert_eq!(hints(json!({"inlayHints": false})), Some(false));
        assert_eq!(hints(json!({"noren": {"since": ""}})), Some(true));
    }
}
