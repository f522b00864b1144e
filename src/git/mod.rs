//! What noren asks of git. Paths are relative to the folder that it is opened in, which need not be
//! the top. One that is elsewhere in the repository starts with `../`.

mod checkout;
mod compare;
mod history;
mod repository;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
pub use checkout::NotCheckedOut;
pub use compare::{FileChange, TreeComparison};
pub use history::{LoggedCommit, RevertedFile};
use repository::Repository;

use crate::base::paths;

const UNSHALLOW: &str = "fetch more with `git fetch --unshallow`";

#[derive(Clone, Debug)]
pub struct Git {
    top: Repository,
    /// The folder's own path in the repository, with a slash at the end unless it is the top.
    pub prefix: String,
}

impl Git {
    pub fn open(folder: &Path) -> Result<Self> {
        let open = || {
            let here = Repository::around(folder);
            anyhow::Ok(Self {
                prefix: here.line(&["rev-parse", "--show-prefix"])?,
                top: here.top()?,
            })
        };
        open().with_context(|| {
            format!(
                "{} is in no git repository that can be read",
                folder.display()
            )
        })
    }

    /// Whether a path is in the work tree.
    pub fn reaches(&self, name: &str) -> bool {
        !paths::is_absolute(name) && !paths::leaves_root(&self.path_in_tree(name))
    }

    /// The files and folders below its own that git ignores. A folder ends in a slash.
    pub fn ignored(&self) -> BTreeSet<String> {
        let mut arguments = vec![
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ];
        if !self.prefix.is_empty() {
            arguments.extend(["--", &self.prefix]);
        }
        let names = self.top.fields(&arguments).unwrap_or_default();
        let below = names
            .iter()
            .filter_map(|name| name.strip_prefix(&self.prefix));
        below.map(str::to_owned).collect()
    }

    /// The top of the work tree.
    pub fn top(&self) -> &Path {
        &self.top.folder
    }

    /// Whether a file is in the index.
    pub fn tracks(&self, name: &str) -> bool {
        let path = self.path_in_tree(name);
        let listed = self.top.fields(&["ls-files", "-z", "--", &path]);
        listed.is_ok_and(|names| !names.is_empty())
    }

    /// Where the current branch left `reference`, so that what has happened there since does not
    /// count as a change.
    pub fn base(&self, reference: &str) -> Result<String> {
        let name = format!("{reference}^{{commit}}");
        let Ok(commit) = self
            .top
            .line(&["rev-parse", "--verify", "--end-of-options", &name])
        else {
            if self.is_shallow() {
                bail!("git knows no commit {reference}; this clone is shallow, so {UNSHALLOW}");
            }
            bail!("git knows no commit {reference}; check the name, or fetch it");
        };
        match self.top.line(&["merge-base", &commit, "HEAD"]) {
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
        let commit = self.top.line(&["rev-list", "-1", &before, "HEAD"]).ok()?;
        (!commit.is_empty()).then_some(commit)
    }

    /// Compares a commit with the files on disk, untracked ones and those of submodules included.
    /// It looks below its own folder, and at the places of `beyond`.
    pub fn compare(&self, commit: &str, beyond: &[String]) -> Result<TreeComparison> {
        let mut places = vec![self.path_in_tree("")];
        for name in beyond {
            if self.reaches(name) {
                places.push(self.path_in_tree(name));
            }
        }
        let comparison = compare::compare(&self.top, Some(commit), &places)?;
        Ok(
            comparison
                .renamed(|path| paths::relative_from(self.prefix.trim_end_matches('/'), path)),
        )
    }

    /// A file as a commit has it, or as the commit of its submodule does.
    pub fn text(&self, commit: &str, name: &str) -> Option<Vec<u8>> {
        text_in(&self.top, commit, &self.path_in_tree(name))
    }

    fn path_in_tree(&self, name: &str) -> String {
        paths::tidy(&format!("{}{name}", self.prefix))
    }

    pub fn head(&self) -> Option<String> {
        self.top.line(&["rev-parse", "--verify", "HEAD"]).ok()
    }

    pub fn is_shallow(&self) -> bool {
        let answer = self.top.line(&["rev-parse", "--is-shallow-repository"]);
        answer.is_ok_and(|answer| answer == "true")
    }
}

fn text_in(repository: &Repository, commit: &str, path: &str) -> Option<Vec<u8>> {
    if let Ok(bytes) = repository.run(
        &["cat-file", "blob", &format!("{commit}:{path}")],
        Stdio::null(),
    ) {
        return Some(bytes);
    }
    let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    let submodule = folders.find(|folder| repository.folder.join(folder).join(".git").exists())?;
    let its_commit = repository
        .line(&["rev-parse", &format!("{commit}:{submodule}")])
        .ok()?;
    let inner = Repository::at(&repository.folder.join(submodule));
    text_in(&inner, &its_commit, paths::below(path, submodule)?)
}
