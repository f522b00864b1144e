//! The commits that fixed something, and undoing one on today's text.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;

use anyhow::Result;

use super::Git;
use crate::base::paths;
use crate::base::scratch::scratch_folder;

/// The character that starts each commit in git's answer. No line of a message or of a diff starts
/// with it.
const COMMIT_MARK: char = '\x01';
/// How many commits one `git show` is given, to keep its command line short enough for any system.
const COMMITS_AT_ONCE: usize = 20;

#[derive(Debug)]
pub struct LoggedCommit {
    pub hash: String,
    pub message: String,
    /// Each file that it changed below the folder, with the number of lines added and removed.
    pub files: BTreeMap<String, usize>,
}

/// A line that a commit added.
pub struct AddedLine {
    pub commit: String,
    pub text: String,
}

/// What a file becomes when a commit's change to it is taken back.
pub enum RevertedFile {
    Text(Vec<u8>),
    Removed,
    /// Those lines have changed again since.
    Conflict,
}

impl Git {
    /// The newest commits whose message fits an extended regular expression, in any case. It leaves
    /// out merges, and commits whose parent is not here.
    pub fn log(&self, pattern: &str, most: usize) -> Result<Vec<LoggedCommit>> {
        let grep = format!("--grep={pattern}");
        let limit = format!("--max-count={most}");
        let format = format!("--format={COMMIT_MARK}%H %B");
        let mut arguments = vec!["log", "-z", "--numstat", "-i", "-E", &grep, &limit, &format];
        arguments.extend(PLAIN);
        arguments.extend(["--min-parents=1", "--max-parents=1", "HEAD", "--"]);
        if !self.prefix.is_empty() {
            arguments.push(&self.prefix);
        }

        let mut commits: Vec<LoggedCommit> = Vec::new();
        for field in self.top.without_fetching().fields(&arguments)? {
            let field = field.trim_start_matches('\n');
            if let Some(header) = field.strip_prefix(COMMIT_MARK) {
                let (hash, message) = header.split_once(' ').unwrap_or((header, ""));
                commits.push(LoggedCommit {
                    hash: hash.to_owned(),
                    message: message.to_owned(),
                    files: BTreeMap::new(),
                });
            } else if let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..]
                && let Some(name) = path.strip_prefix(&self.prefix)
                && let Some(commit) = commits.last_mut()
            {
                // A binary file has dashes.
                let lines = |number: &str| number.parse::<usize>().unwrap_or(0);
                commit
                    .files
                    .insert(name.to_owned(), lines(added) + lines(removed));
            }
        }
        Ok(commits)
    }

    /// What some commits added to the files that `is_wanted`.
    pub fn added_lines(
        &self,
        commits: &[&LoggedCommit],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<AddedLine>> {
        let format = format!("--format={COMMIT_MARK}%H");
        let mut added = Vec::new();
        for share in commits.chunks(COMMITS_AT_ONCE) {
            let names = share.iter().flat_map(|commit| commit.files.keys());
            let wanted = names.filter(|name| is_wanted(name));
            let paths: Vec<String> = wanted.map(|name| self.path_in_tree(name)).collect();
            let mut arguments = vec!["show", "--unified=0", "--output-indicator-new=>", &format];
            arguments.extend(PLAIN);
            arguments.extend(share.iter().map(|commit| commit.hash.as_str()));
            arguments.push("--");
            arguments.extend(paths.iter().map(String::as_str));

            let mut commit = "";
            let patches = self.top.line(&arguments)?;
            for line in patches.lines() {
                if let Some(hash) = line.strip_prefix(COMMIT_MARK) {
                    commit = hash;
                } else if let Some(text) = line.strip_prefix('>') {
                    added.push(AddedLine {
                        commit: commit.to_owned(),
                        text: text.to_owned(),
                    });
                }
            }
        }
        Ok(added)
    }

    /// The files that have moved between a commit and `HEAD`, by their names then.
    pub fn moves_since(&self, commit: &str) -> Result<BTreeMap<String, String>> {
        let arguments = [
            "diff-tree",
            "-z",
            "-r",
            "-M",
            "--name-status",
            "--diff-filter=R",
        ];
        let fields = self
            .top
            .fields(&[&arguments[..], &[commit, "HEAD"]].concat())?;
        let name = |path: &str| paths::relative_from(self.prefix.trim_end_matches('/'), path);
        let moves = fields.chunks_exact(3);
        Ok(moves.map(|row| (name(&row[1]), name(&row[2]))).collect())
    }

    /// Takes back a commit's change to one file. `today` is the current text of the file that the
    /// commit knew as `name`, if it still exists.
    pub fn undo(&self, commit: &str, name: &str, today: Option<&[u8]>) -> Result<RevertedFile> {
        let before = self.text(&format!("{commit}^"), name);
        let after = self.text(commit, name);
        let texts = match (today, after, before) {
            (_, _, None) => return Ok(RevertedFile::Removed),
            (None, None, Some(before)) => return Ok(RevertedFile::Text(before)),
            (Some(today), Some(after), Some(before)) => [today.to_vec(), after, before],
            _ => return Ok(RevertedFile::Conflict),
        };
        let scratch = scratch_folder()?;
        let mut arguments = vec!["merge-file".to_owned(), "--stdout".to_owned()];
        for (index, mut text) in texts.into_iter().enumerate() {
            // A checkout may have other line endings than the commits.
            text.retain(|&byte| byte != b'\r');
            let path = scratch.path().join(index.to_string());
            fs::write(&path, text)?;
            arguments.push(path.to_string_lossy().into_owned());
        }
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let merged = self.top.run(&arguments, Stdio::null());
        Ok(merged.map_or(RevertedFile::Conflict, RevertedFile::Text))
    }
}

/// Flags that make git give the plain answer and start no other program, whatever the user has set.
const PLAIN: [&str; 6] = [
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-show-signature",
    "--no-notes",
];
