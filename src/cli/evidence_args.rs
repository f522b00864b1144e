//! The arguments of the commands that run tests again to gather evidence.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::progress::cancel_on_signal;
use crate::query::advice::PlanRequest;
use crate::task::Running;
use crate::task::verify::VerifyRequest;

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
    #[arg(long, value_name = "MIB", default_value_t = (VerifyRequest::default().memory_bytes >> 20) as u32)]
    memory: u32,
}

impl RunningArguments {
    pub fn running(&self) -> Running {
        if self.no_run {
            Running::Forbidden
        } else {
            Running::Allowed
        }
    }
}

impl MutantArguments {
    pub fn request(&self, plan: PlanRequest) -> VerifyRequest {
        VerifyRequest {
            plan,
            memory_bytes: self.memory_bytes(),
            ..VerifyRequest::default()
        }
    }

    pub fn memory_bytes(&self) -> u64 {
        u64::from(self.memory) << 20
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
