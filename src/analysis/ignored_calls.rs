//! The calls that nobody would assert on.

use anyhow::Result;
use globset::{Glob, GlobBuilder, GlobSet};

use super::Mutant;

/// Patterns for the calls that are ignored by default. A call is named `package.Type.Function`,
/// without the parts that do not apply.
const USUAL: [&str; 7] = [
    "{log,slog,zap,zerolog,logrus,klog,glog,logr,hclog}.*",
    "*Logger.*",
    "{*.,}{log,logf,debug,debugf,debugln,tracef,warnf,infof}",
    "{print,println}",
    "{time.Sleep,runtime.GC,runtime.Gosched,runtime.KeepAlive}",
    "{strings.Builder,bytes.Buffer}.Grow",
    "{prometheus,expvar}.*",
];
/// A pattern for the calls that end the program. They are not ignored by default, as a test may
/// well check them.
const FATAL_CALLS: &str = "*.{Fatal,Panic}*";

pub struct IgnoredCalls {
    usual: GlobSet,
    ending: GlobSet,
    configured: GlobSet,
}

impl IgnoredCalls {
    pub fn new(configured: &[String]) -> Result<Self> {
        let mut usual = Vec::new();
        for pattern in USUAL {
            let mut glob = GlobBuilder::new(pattern);
            usual.push(glob.case_insensitive(true).empty_alternates(true).build()?);
        }
        let configured = configured.iter().map(|pattern| Glob::new(pattern));
        Ok(Self {
            usual: GlobSet::new(usual)?,
            ending: GlobSet::new([Glob::new(FATAL_CALLS)?])?,
            configured: GlobSet::new(configured.collect::<Result<Vec<Glob>, _>>()?)?,
        })
    }

    /// Whether the mutant affects nothing but ignored calls.
    pub fn absorb(&self, mutant: &Mutant) -> bool {
        let mut groups = mutant.serves.iter();
        groups.any(|group| group.iter().all(|call| self.has(call)))
    }

    fn has(&self, call: &str) -> bool {
        let is_usual = self.usual.is_match(call) && !self.ending.is_match(call);
        // A logarithm is no log.
        self.configured.is_match(call)
            || (is_usual && !call.starts_with("math.") && !call.starts_with("cmplx."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logging_is_ignored_unless_it_ends_the_program() {
        let calls = IgnoredCalls::new(&["audit.*".to_owned()]).unwrap();
        for call in [
            "log.Printf",
            "slog.Logger.Info",
            "Server.logf",
            "debugf",
            "audit.Note",
        ] {
            assert!(calls.has(call), "{call}");
        }
        for call in [
            "log.Fatalf",
            "fmt.Println",
            "math.Log",
            "Login",
            "catalog.Find",
            "",
        ] {
            assert!(!calls.has(call), "{call}");
        }
    }
}
