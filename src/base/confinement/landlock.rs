//! Confinement on Linux. Landlock needs no privilege, and no user namespace.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Result, anyhow};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, Scope, path_beneath_rules,
};

use crate::base::job_control;

/// The oldest Landlock version that will do. It is the first that refuses `truncate`, with which a
/// mutant could empty any file.
const REQUIRED: ABI = ABI::V3;
/// Devices that hold nobody's data, and that ordinary tests write to.
const DEVICES: [&str; 7] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/ptmx",
    "/dev/pts",
];
/// The ports that Linux hands out to a program that asks for port 0.
const EPHEMERAL_PORTS: RangeInclusive<u16> = 32768..=60999;

pub struct Confinement {
    ruleset: RulesetCreated,
}

impl Confinement {
    /// Allows writes only below the `writable` folders. The error says why this system cannot
    /// confine.
    pub fn new(writable: &[PathBuf]) -> Result<Self> {
        let ruleset = with_folders(for_writes()?.create()?, writable)?;
        Ok(Self { ruleset })
    }

    /// As [`Self::new`], and it also refuses what two processes could meet at: a port with a fixed
    /// number, and a socket outside the folders. An older kernel refuses as much of that as it can.
    pub fn without_services(writable: &[PathBuf]) -> Result<Self> {
        let on_ports = AccessNet::from_all(ABI::V10);
        let ruleset = for_writes()?
            .handle_access(on_ports)?
            .handle_access(AccessFs::ResolveUnix)?
            .create()?;
        let mut ruleset = with_folders(ruleset, writable)?
            .add_rules(path_beneath_rules(writable, AccessFs::ResolveUnix))?;
        for port in EPHEMERAL_PORTS.chain([0]) {
            ruleset = ruleset.add_rule(NetPort::new(port, on_ports))?;
        }
        Ok(Self { ruleset })
    }

    pub fn command(&self, program: &Path) -> Command {
        Command::new(program)
    }

    /// Starts a confined child. Landlock binds a thread for good, and what it starts, so each child
    /// gets a thread of its own.
    pub(in crate::base) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let ruleset = self.ruleset.try_clone()?;
        let confine_and_spawn = || {
            ruleset.restrict_self().map_err(io::Error::other)?;
            job_control::spawn(command)
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, confine_and_spawn)?;
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

fn for_writes() -> Result<Ruleset> {
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(REQUIRED))
        .map_err(|_| anyhow!("that needs Linux 6.2 or later, with Landlock turned on"))?;
    // Signals can be refused from Linux 6.12 on.
    Ok(ruleset
        .set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::Signal)?)
}

fn with_folders(ruleset: RulesetCreated, writable: &[PathBuf]) -> Result<RulesetCreated> {
    // Through a device that it made, root could write to a disk.
    let in_folders = AccessFs::from_write(REQUIRED) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let on_devices = AccessFs::WriteFile | AccessFs::Truncate;
    Ok(ruleset
        .add_rules(path_beneath_rules(writable, in_folders))?
        .add_rules(path_beneath_rules(DEVICES, on_devices))?)
}
