//! What noren asks of git. Paths are relative to the folder that it is opened in, which need not be
//! the top.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

const UNSHALLOW: &str = "fetch more with `git fetch --unshallow`";

#[derive(Clone, Debug)]
pub struct Git {
    folder: PathBuf,
    /// The folder's own path in the repository, with a slash at the end unless it is the top.
    pub prefix: String,
}

/// A file that differs from a commit. It has two paths if it moved, and one if it came or went.
#[derive(Clone, Debug)]
pub struct Difference {
    pub before: Option<String>,
    pub now: Option<String>,
}

/// The files and folders that git ignores, or none outside a repository. A folder ends in a slash.
pub fn ignored_below(folder: &Path) -> BTreeSet<String> {
    let arguments = [
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ];
    let names = Git::open(folder).and_then(|git| git.names(&arguments));
    BTreeSet::from_iter(names.unwrap_or_default())
}

impl Git {
    pub fn open(folder: &Path) -> Result<Self> {
        let git = Self {
            folder: folder.to_owned(),
            prefix: String::new(),
        };
        let prefix = git.line(&["rev-parse", "--show-prefix"]).with_context(|| {
            format!(
                "{} is in no git repository that can be read",
                folder.display()
            )
        })?;
        Ok(Self { prefix, ..git })
    }

    /// Where the current branch left `reference`, so that what has happened there since does not
    /// count as a change.
    pub fn base(&self, reference: &str) -> Result<String> {
        let name = format!("{reference}^{{commit}}");
        let Ok(commit) = self.line(&["rev-parse", "--verify", "--end-of-options", &name]) else {
            if self.is_shallow() {
                bail!("git knows no commit {reference}; this clone is shallow, so {UNSHALLOW}");
            }
            bail!("git knows no commit {reference}; check the name, or fetch it");
        };
        match self.line(&["merge-base", &commit, "HEAD"]) {
            Ok(base) => Ok(base),
            Err(_) if self.is_shallow() => {
                bail!("this clone is too shallow to tell where it left {reference}; {UNSHALLOW}")
            }
            Err(_) => Ok(commit),
        }
    }

    /// The last commit before a time, in milliseconds since 1970.
    pub fn commit_at(&self, time: u64) -> Option<String> {
        let before = format!("--before=@{}", time / 1000);
        let commit = self.line(&["rev-list", "-1", &before, "HEAD"]).ok()?;
        (!commit.is_empty()).then_some(commit)
    }

    /// From a commit to the files on disk, untracked ones included.
    pub fn differences(&self, commit: &str) -> Result<Vec<Difference>> {
        let diff = [
            "diff",
            "-z",
            "--name-status",
            "-M",
            "--relative",
            "--no-ext-diff",
            commit,
            "--",
        ];
        let mut fields = self.names(&diff)?.into_iter();
        let mut all = Vec::new();
        while let Some((status, path)) = fields.next().zip(fields.next()) {
            all.push(match status.as_bytes()[0] {
                b'A' => Difference {
                    before: None,
                    now: Some(path),
                },
                b'D' => Difference {
                    before: Some(path),
                    now: None,
                },
                b'R' | b'C' => Difference {
                    before: Some(path),
                    now: fields.next(),
                },
                _ => Difference {
                    before: Some(path.clone()),
                    now: Some(path),
                },
            });
        }
        for path in self.names(&["ls-files", "-z", "--others", "--exclude-standard"])? {
            all.push(Difference {
                before: None,
                now: Some(path),
            });
        }
        Ok(all)
    }

    pub fn text(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.run(&["cat-file", "blob", &format!("{commit}:./{path}")])
            .ok()
    }

    fn is_shallow(&self) -> bool {
        let answer = self.line(&["rev-parse", "--is-shallow-repository"]);
        answer.is_ok_and(|answer| answer == "true")
    }

    fn names(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let output = self.run(arguments)?;
        Ok(String::from_utf8_lossy(&output)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run(arguments)?;
        Ok(String::from_utf8_lossy(&output)
            .trim_end_matches('\n')
            .to_owned())
    }

    fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        // Reading must not take the index's lock from under the user, nor start a monitor that the
        // repository names.
        command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::null());
        let done = command.output().context("cannot start `git`; install it")?;
        if !done.status.success() {
            let complaints = String::from_utf8_lossy(&done.stderr);
            bail!("{}", complaints.lines().next().unwrap_or("git failed"));
        }
        Ok(done.stdout)
    }
}
