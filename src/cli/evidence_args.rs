//! The arguments of the commands that run tests again to gather evidence.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::config::Config;
use super::inputs::Inputs;
use super::progress::cancel_on_signal;
use crate::base::paths;
use crate::task::{Enforcement, RunPermission, SandboxLimits};

#[derive(Debug, clap::Args)]
pub struct RunningArguments {
    /// Run no test, and judge on what is recorded
    #[arg(long)]
    no_run: bool,
    /// Flags for `go test`, on top of the recorded ones, such as "-short -tags=db"
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub go_flags: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct MutantArguments {
    /// Stop after this long, such as 90s or 2m. The next run goes on from there
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    budget: Option<Duration>,
    /// The most memory that one test process may take, on Linux
    #[arg(long, value_name = "MIB", default_value_t = (SandboxLimits::default().memory_bytes >> 20) as u32)]
    memory: u32,
    #[command(flatten)]
    confinement: ConfinementArguments,
}

#[derive(Debug, clap::Args)]
pub struct ConfinementArguments {
    /// Run altered code without the system's confinement. It still runs in a copy of the project
    #[arg(long)]
    unconfined: bool,
    /// Let tests write in this folder too, while they run on altered code
    #[arg(long, value_name = "FOLDER")]
    writable: Vec<PathBuf>,
}

impl RunningArguments {
    pub fn running(&self) -> RunPermission {
        if self.no_run {
            RunPermission::Forbidden
        } else {
            RunPermission::Allowed
        }
    }
}

impl ConfinementArguments {
    pub fn limits(&self, config: &Config) -> SandboxLimits {
        let mut policy = config.policy.clone();
        if self.unconfined {
            policy.enforcement = Enforcement::Unconfined;
        }
        policy
            .writable
            .extend(self.writable.iter().map(|folder| paths::absolute(folder)));
        SandboxLimits {
            policy,
            ..SandboxLimits::default()
        }
    }
}

impl MutantArguments {
    pub fn limits(&self, inputs: &Inputs) -> Result<SandboxLimits> {
        let (options, _) = inputs.with_scope()?;
        Ok(SandboxLimits {
            memory_bytes: u64::from(self.memory) << 20,
            ..self.confinement.limits(&inputs.reading.config(&options)?)
        })
    }

    pub fn cancel_on_signal_or_budget(&self) -> Result<Arc<AtomicBool>> {
        let cancel = cancel_on_signal()?;
        match self.budget {
            Some(Duration::ZERO) => cancel.store(true, Ordering::Relaxed),
            Some(budget) => {
                let cancel = cancel.clone();
                std::thread::spawn(move || {
                    std::thread::sleep(budget);
                    cancel.store(true, Ordering::Relaxed);
                });
            }
            None => {}
        }
        Ok(cancel)
    }
}
