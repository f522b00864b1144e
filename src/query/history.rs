//! The project's past fixes: which commits they are, and which tests came with them.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::analysis::Commit;
use crate::git::{Git, LoggedCommit};
use crate::source::{is_passed_over, is_test_file};
use crate::store::Store;
use crate::store::fixes::{self, StoredFix, StoredFixes};

/// The pattern by which git picks commit messages. [`SPEAKS_OF_A_FIX`] then looks closer.
const WORDS: &str =
    "fix|bug|regress|issue|panic|crash|broke|correct|wrong|close|resolve|revert|#[0-9]";
const MOST_COMMITS: usize = 2000;
/// How many of the newest commits are undone whatever their messages say.
const RECENT_COMMITS: usize = 100;
/// The most lines of code that a fix may change. A larger change is seldom one fix, and can seldom
/// be undone.
const MOST_CODE_LINES: usize = 200;

static SPEAKS_OF_A_FIX: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|regress\w*|panics?|crash\w*|broken?|(?:in)?correct\w*|wrong\w*|revert";
    let naming_an_issue = r"(?:issues?|close[sd]?|resolve[sd]?)\W{0,3}\d+";
    Regex::new(&format!(r"(?i)\b(?:{words}|{naming_an_issue})\b")).expect("a valid pattern")
});

#[derive(Default)]
pub struct FixHistory {
    /// The project's repository, if it is in one.
    pub git: Option<Git>,
    /// The fixes, the likeliest first, and among those the newest.
    pub fixes: Vec<Fix>,
    pub gap: Option<WhyHistoryIncomplete>,
}

/// A small change to the code, which may have fixed something.
pub struct Fix {
    pub commit: Commit,
    logged: LoggedCommit,
    is_said_to_be: bool,
}

/// Why there is less history than there might be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WhyHistoryIncomplete {
    NoGit,
    Shallow,
    Unreadable(String),
}

/// The lines of tests that plainly came with a fix.
#[derive(Clone, Default)]
pub struct LinesOfFixes {
    /// The commit that added each line, by the line without its white space.
    commits: FxHashMap<String, Commit>,
    pub gap: Option<WhyHistoryIncomplete>,
}

impl FixHistory {
    pub fn of(root: &Path) -> Self {
        let mut history = Self {
            git: Git::open(root).ok(),
            fixes: Vec::new(),
            gap: Some(WhyHistoryIncomplete::NoGit),
        };
        let Some(git) = &history.git else {
            return history;
        };
        match git.log(WORDS, MOST_COMMITS) {
            Ok(commits) => {
                let small = commits.into_iter().filter_map(Fix::of);
                history.fixes = small.filter(Fix::is_likely).collect();
                history.gap = git.is_shallow().then_some(WhyHistoryIncomplete::Shallow);
            }
            Err(error) => {
                history.gap = Some(WhyHistoryIncomplete::Unreadable(format!("{error:#}")))
            }
        }
        history
    }

    /// Adds the recent changes that do not say what they were for, after the likely fixes.
    pub fn with_recent_changes(mut self) -> Self {
        let recent = self
            .git
            .as_ref()
            .and_then(|git| git.log("", RECENT_COMMITS).ok());
        for change in recent.into_iter().flatten().filter_map(Fix::of) {
            if !self.fixes.iter().any(|fix| fix.commit == change.commit) {
                self.fixes.push(change);
            }
        }
        self
    }

    fn lines_of_fixes(&self) -> Result<LinesOfFixes> {
        let mut lines = LinesOfFixes::default();
        let Some(git) = &self.git else {
            return Ok(lines);
        };
        let is_plain = |fix: &&Fix| {
            fix.is_said_to_be && fix.logged.files.keys().any(|name| is_test_file(name))
        };
        let plain: Vec<&Fix> = self.fixes.iter().filter(is_plain).collect();
        let logged: Vec<&LoggedCommit> = plain.iter().map(|fix| &fix.logged).collect();
        let by_hash: FxHashMap<&str, &Commit> = plain
            .iter()
            .map(|fix| (fix.commit.hash.as_str(), &fix.commit))
            .collect();
        // The oldest commit that added a line comes last, and stands.
        for added in git.added_lines(&logged, is_test_file)? {
            if let Some(&commit) = by_hash.get(added.commit.as_str()) {
                lines
                    .commits
                    .insert(without_whitespace(&added.text), commit.clone());
            }
        }
        Ok(lines)
    }
}

impl Fix {
    fn of(logged: LoggedCommit) -> Option<Self> {
        let code = logged.files.iter().filter(|(name, _)| is_code(name));
        let lines: usize = code.map(|(_, lines)| lines).sum();
        let is_said_to_be = SPEAKS_OF_A_FIX.is_match(&logged.message);
        if !(1..=MOST_CODE_LINES).contains(&lines) {
            return None;
        }
        Some(Self {
            commit: Commit {
                hash: logged.hash.clone(),
                subject: logged.message.lines().next()?.to_owned(),
            },
            logged,
            is_said_to_be,
        })
    }

    fn is_likely(&self) -> bool {
        let is_for_tests = |name: &String| is_test_file(name) || name.contains("testdata/");
        self.is_said_to_be || self.logged.files.keys().any(is_for_tests)
    }

    /// The Go files that the fix changed, other than tests, by their names then.
    pub fn code_files(&self) -> impl Iterator<Item = &String> {
        self.logged.files.keys().filter(|name| is_code(name))
    }
}

impl LinesOfFixes {
    /// Reads them from git, or from the store if that has those of the same commit.
    pub fn of(root: &Path) -> Self {
        let store = Store::of(root);
        let head = Git::open(root).ok().and_then(|git| git.head());
        if let Some(stored) = head.as_ref().and_then(|head| fixes::read(&store, head)) {
            return Self::from_stored(stored);
        }
        let history = FixHistory::of(root);
        let lines = match history.lines_of_fixes() {
            Ok(lines) => Self {
                gap: history.gap,
                ..lines
            },
            Err(error) => Self {
                gap: Some(WhyHistoryIncomplete::Unreadable(format!("{error:#}"))),
                ..Self::default()
            },
        };
        if let Some(head) = &head
            && lines.gap.is_none()
        {
            fixes::keep(&store, head, lines.to_stored());
        }
        lines
    }

    fn from_stored(stored: StoredFixes) -> Self {
        let mut found = Self::default();
        for (hash, StoredFix { subject, lines }) in stored {
            let commit = Commit { hash, subject };
            let lines = lines.into_iter().map(|line| (line, commit.clone()));
            found.commits.extend(lines);
        }
        found
    }

    fn to_stored(&self) -> StoredFixes {
        let mut stored = StoredFixes::new();
        for (line, commit) in &self.commits {
            let fix = stored
                .entry(commit.hash.clone())
                .or_insert_with(|| StoredFix {
                    subject: commit.subject.clone(),
                    lines: Vec::new(),
                });
            fix.lines.push(line.clone());
        }
        stored
    }

    pub fn is_empty(&self) -> bool {
        self.commits.is_empty()
    }

    /// The fix that added a line, which must be [`without_whitespace`].
    pub fn commit_of(&self, line: &str) -> Option<&Commit> {
        self.commits.get(line)
    }
}

/// A line without its white space, which gofmt may have changed since.
pub fn without_whitespace(line: &str) -> String {
    line.split_whitespace().collect()
}

fn is_code(name: &str) -> bool {
    name.ends_with(".go") && !is_test_file(name) && !is_passed_over(name)
}

impl Display for WhyHistoryIncomplete {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoGit => f.write_str("There is no git history here, so past bugs are not known."),
            Self::Shallow => f.write_str(
                "This clone is shallow, so older bugs are not known; `git fetch --unshallow` brings them.",
            ),
            Self::Unreadable(cause) => {
                write!(f, "git gave no history, so past bugs are not known: {cause}")
            }
        }
    }
}
