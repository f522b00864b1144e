//! What the command line and the config files decide.

use super::keymap::Keymap;
use crate::session;
use crate::task::SandboxLimits;

#[derive(Clone, Debug)]
pub struct ExplorerSettings {
    pub session: session::Settings,
    pub theme: Option<String>,
    pub tab_width: usize,
    /// Whether saving a Go file reruns the tests that it affects.
    pub watch: bool,
    pub keymap: Keymap,
    /// The limits and the confinement for tests that run on altered code.
    pub limits: SandboxLimits,
}

impl Default for ExplorerSettings {
    fn default() -> Self {
        Self {
            session: session::Settings::default(),
            theme: None,
            tab_width: 4,
            watch: false,
            keymap: Keymap::default(),
            limits: SandboxLimits::default(),
        }
    }
}
