//! Changes the test files and puts them back.
//!
//! Both texts of each file are written beforehand and then only moved. So no file is ever half
//! written, and putting back needs no room on the disk.

use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use similar::{DiffOp, DiffTag, MergeResolution, TextDiff, TextMerge};

use crate::base::hash::sha256;
use crate::base::{disk, paths};
use crate::query::deletion::Deletion;
use crate::source::is_test_file;
use crate::store::journal::{EditedFile, Journal, JournalEntry, Stage};

pub(super) struct DeletionFiles<'a> {
    pub root: &'a Path,
    pub journal: &'a Journal,
}

impl DeletionFiles<'_> {
    pub fn change(&self, deletion: &Deletion) -> Result<()> {
        self.journal.prepare()?;
        let begun = self.write_down(deletion).and_then(|entry| {
            self.journal.begin(&entry)?;
            Ok(entry)
        });
        // No file has changed yet, so its backups are of no use.
        let entry = begun.inspect_err(|_| drop(self.journal.discard(Stage::UnderWay)))?;
        for (number, file) in entry.files.iter().enumerate() {
            let path = self.path_of(file)?;
            match file.after {
                Some(_) => move_file(&self.journal.draft(number), &path)?,
                None => fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?,
            }
        }
        Ok(())
    }

    /// Restores the files of the deletion at a stage, if there is one. It restores all or none, as
    /// some without the others may not build.
    pub fn put_back(&self, stage: Stage) -> Result<Option<JournalEntry>> {
        let Some(entry) = self.journal.read(stage)? else {
            return Ok(None);
        };
        let mut changed = Vec::new();
        for (number, file) in entry.files.iter().enumerate() {
            let path = self.path_of(file)?;
            let now = hash_of(&path);
            if now.as_ref() == Some(&file.before) {
                continue;
            }
            let backup = self.journal.backup(stage, number);
            ensure!(
                hash_of(&backup).as_ref() == Some(&file.before),
                "{} is missing or damaged, so {} cannot be put back; take it from git",
                paths::for_display(&backup),
                file.name
            );
            let mut merged = None;
            if now != file.after {
                let after = self.journal.text_after(stage, number);
                merged = Some(with_later_edits(&backup, &after, &path).with_context(|| {
                    format!(
                        "{} was edited after the deletion, just where that had changed it; take \
                         that edit back first, or take what you need from {}",
                        file.name,
                        paths::for_display(&backup)
                    )
                })?);
            }
            changed.push((number, path, merged));
        }
        if stage == Stage::Finished {
            self.journal.reopen()?;
        }
        for (number, path, merged) in changed {
            disk::make_folder(path.parent().unwrap_or(self.root))?;
            match merged {
                Some(text) => write_like(&path.metadata()?, &path, text.as_bytes())?,
                None => move_file(&self.journal.backup(Stage::UnderWay, number), &path)?,
            }
        }
        self.journal.discard(Stage::UnderWay)?;
        self.journal.bring_back_earlier()?;
        Ok(Some(entry))
    }

    fn write_down(&self, deletion: &Deletion) -> Result<JournalEntry> {
        let suite = deletion.session.suite();
        let mut entry = JournalEntry {
            tests: deletion
                .tests()
                .iter()
                .map(|test| suite.key(test))
                .collect(),
            files: Vec::new(),
        };
        for (number, edit) in deletion.files.iter().enumerate() {
            let file = EditedFile {
                name: edit.name.clone(),
                before: sha256(edit.before.bytes()),
                after: edit.after.as_ref().map(|text| sha256(text.bytes())),
            };
            let path = self.path_of(&file)?;
            ensure!(
                hash_of(&path).as_ref() == Some(&file.before),
                "{} was edited a moment ago; record again with `noren run`",
                file.name
            );
            let about = path.metadata()?;
            let backup = self.journal.backup(Stage::UnderWay, number);
            write_like(&about, &backup, edit.before.bytes())?;
            // A report without hashes goes by a file's time.
            let backup = File::options().write(true).open(backup)?;
            backup.set_modified(about.modified()?)?;
            if let Some(text) = &edit.after {
                write_like(&about, &self.journal.draft(number), text.bytes())?;
                let kept = self.journal.text_after(Stage::UnderWay, number);
                write_like(&about, &kept, text.bytes())?;
            }
            entry.files.push(file);
        }
        Ok(entry)
    }

    /// The path of a file that the journal names. It must be one of the project's test files, as a
    /// journal may have come with the project.
    fn path_of(&self, file: &EditedFile) -> Result<PathBuf> {
        ensure!(
            is_test_file(&file.name),
            "the journal of the deletion names {}, which is no test file; remove the journal from .noren",
            file.name
        );
        disk::place_below(self.root, &file.name)
    }
}

/// The text from before a deletion, with the edits made since. `None` if those conflict with it.
fn with_later_edits(before: &Path, after: &Path, now: &Path) -> Option<String> {
    let [before, after, now] = [before, after, now].map(|path| fs::read_to_string(path).ok());
    undo_in(&now?, &before?, &after?)
}

fn undo_in(now: &str, before: &str, after: &str) -> Option<String> {
    // An editor that still had the earlier text has saved the deleted lines too.
    let diff = TextDiff::from_lines(before, after);
    let lines = Vec::from_iter(before.split_inclusive('\n'));
    let deleted = diff
        .ops()
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal);
    let is_back = |change: &DiffOp| {
        let text = lines.get(change.old_range()).unwrap_or_default().concat();
        now.matches(&text).count() >= before.matches(&text).count()
    };
    if deleted
        .filter(|change| !change.old_range().is_empty())
        .all(is_back)
    {
        return Some(now.to_owned());
    }
    let merge = TextMerge::from_lines(after, now, before);
    let edited = Vec::from_iter(now.split_inclusive('\n'));
    let mut text = String::new();
    for region in merge.regions() {
        let deleted = lines.get(region.theirs_range())?.concat();
        let own = edited.get(region.ours_range())?.concat();
        match region.resolution() {
            // Lines that were added where a test stood go after it.
            MergeResolution::Conflict if region.base_range().is_empty() => {
                text += &(deleted + &own)
            }
            MergeResolution::Conflict => return None,
            MergeResolution::Theirs => text += &deleted,
            _ => text += &own,
        }
    }
    Some(text)
}

fn hash_of(path: &Path) -> Option<String> {
    fs::read(path).ok().map(|bytes| sha256(&bytes))
}

/// Writes a file with the permissions and, where that is allowed, the owner of another file.
fn write_like(model: &Metadata, path: &Path, bytes: &[u8]) -> Result<()> {
    disk::write_atomically(path, |out| out.write_all(bytes))?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        let _ = chown(path, Some(model.uid()), Some(model.gid()));
    }
    Ok(fs::set_permissions(path, model.permissions())?)
}

fn move_file(from: &Path, to: &Path) -> Result<()> {
    match fs::rename(from, to) {
        // `.noren` may be a volume of its own.
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let bytes = fs::read(from)?;
            disk::write_atomically(to, |out| out.write_all(&bytes))
        }
        moved => moved.with_context(|| format!("cannot write {}", to.display())),
    }
}

#[cfg(test)]
mod tests {
    use super::undo_in;

    #[test]
    fn an_edit_since_a_deletion_outlasts_undoing_it() {
        let before = "a\nb\ncopy\nc\nd\n";
        let after = "a\nb\nc\nd\n";
        for (now, expected) in [
            ("A\nb\nc\nd\n", Some("A\nb\ncopy\nc\nd\n")),
            ("a\nb\ncopy\nnew\nc\nd\n", Some("a\nb\ncopy\nnew\nc\nd\n")),
            ("a\nb\nnew\nc\nd\n", Some("a\nb\ncopy\nnew\nc\nd\n")),
            ("a\nB\nC\nd\n", None),
        ] {
            assert_eq!(undo_in(now, before, after).as_deref(), expected);
        }
    }
}
