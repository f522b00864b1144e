//! The declarations of the project's packages, as one recording saw them and as they were edited.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::ImpactContext;
use crate::base::disk::files_in;
use crate::base::paths;
use crate::gotool::graph::PackageNode;
use crate::model::FileId;
use crate::session::{ChangesSinceRecording, CommitDiff};
use crate::source::is_test_file;
use crate::syntax::{
    Declaration, DeclarationKind, FileKind, GoText, Mention, Outline, SourceText, outlines,
};

/// The declarations of all packages below the root. A package is parsed when it is first asked
/// about.
pub(super) struct Program<'a> {
    pub context: &'a ImpactContext<'a>,
    changes: &'a ChangesSinceRecording,
    since: Option<&'a CommitDiff>,
    /// Each package's folder, by import path.
    folders: BTreeMap<&'a str, Folder>,
    edited_folders: BTreeSet<&'a str>,
}

struct Folder {
    name: String,
    package: String,
    code: OnceCell<PackageFiles>,
    tests: OnceCell<PackageFiles>,
}

/// A package's code, or its tests.
#[derive(Default)]
pub(super) struct PackageFiles {
    all: Vec<OutlinedFile>,
    declared: FxHashMap<String, Vec<Address>>,
    /// The uses of each name: the declaration, and the mention's index in it.
    mentioned: FxHashMap<String, Vec<(Address, usize)>>,
}

#[derive(Clone, Copy)]
struct Address {
    file: usize,
    declaration: usize,
}

pub(super) struct OutlinedFile {
    pub name: String,
    /// The import path of the file's package.
    pub package: String,
    pub role: FileVersion,
    pub outline: Outline,
    /// The digests of the declarations that some text of the file lacks.
    edited: FxHashSet<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileVersion {
    Recorded(FileId),
    /// A test file, or one whose blocks the recording lacks.
    WithoutBlocks,
    /// What the file holds now, or held at the commit, and did not when it was recorded.
    Edits,
}

#[derive(Clone, Copy)]
pub(super) struct FileDeclaration<'p> {
    pub file: &'p OutlinedFile,
    pub declaration: &'p Declaration,
}

#[derive(Clone, Copy)]
pub(super) struct NameUse<'p> {
    pub holder: FileDeclaration<'p>,
    pub mention: &'p Mention,
}

impl<'a> Program<'a> {
    pub fn new(
        context: &'a ImpactContext<'a>,
        changes: &'a ChangesSinceRecording,
        since: Option<&'a CommitDiff>,
    ) -> Self {
        let folders = context.folders().map(|(name, package)| {
            let folder = Folder {
                name: name.to_owned(),
                package: package.import_path.clone(),
                code: OnceCell::new(),
                tests: OnceCell::new(),
            };
            (package.import_path.as_str(), folder)
        });
        let in_diff = since.into_iter().flat_map(CommitDiff::names);
        let edited = changes.changed.iter().chain(in_diff);
        Self {
            context,
            edited_folders: edited.map(|name| paths::folder(name)).collect(),
            changes,
            since,
            folders: folders.collect(),
        }
    }

    /// A package's Go files other than tests. `None` for a package that is not below the root.
    pub fn code(&self, package: &PackageNode) -> Option<&PackageFiles> {
        let folder = self.folders.get(package.import_path.as_str())?;
        let is_code = |name: &str| name.ends_with(".go") && !name.ends_with("_test.go");
        Some(folder.code.get_or_init(|| self.read(folder, is_code, &[])))
    }

    pub fn has_edits(&self, package: &PackageNode) -> bool {
        let folder = self.folders.get(package.import_path.as_str());
        folder.is_some_and(|folder| self.edited_folders.contains(folder.name.as_str()))
    }

    pub fn tests(&self, package: &PackageNode) -> Option<&PackageFiles> {
        let code = self.code(package)?;
        let folder = self.folders.get(package.import_path.as_str())?;
        let read = || self.read(folder, is_test_file, &code.all);
        Some(folder.tests.get_or_init(read))
    }

    fn read(
        &self,
        folder: &Folder,
        is_wanted: fn(&str) -> bool,
        known: &[OutlinedFile],
    ) -> PackageFiles {
        let mut texts = Vec::new();
        let mut versions = Vec::new();
        for name in self
            .names_in(folder)
            .into_iter()
            .filter(|name| is_wanted(name) && !self.context.is_never_built(name))
        {
            let (role, own_texts) = self.texts_of(&name);
            versions.push((name.clone(), role, own_texts.len()));
            texts.extend(own_texts.into_iter().map(|text| GoText {
                text: Arc::new(text),
                kind: if is_test_file(&name) {
                    FileKind::Tests
                } else {
                    FileKind::Code
                },
            }));
        }
        let known = Vec::from_iter(known.iter().map(|file| &file.outline));
        let mut outlined = outlines(&texts, &known).into_iter();
        let mut files = PackageFiles::default();
        for (name, role, count) in versions {
            let all: Vec<Outline> = outlined.by_ref().take(count).collect();
            let edited = edited_among(&all);
            for (nth, mut outline) in all.into_iter().enumerate() {
                if nth > 0 {
                    outline
                        .declarations
                        .retain(|own| edited.contains(&own.digest));
                }
                files.add(OutlinedFile {
                    name: name.clone(),
                    package: folder.package.clone(),
                    role: if nth == 0 { role } else { FileVersion::Edits },
                    outline,
                    edited: edited.clone(),
                });
            }
        }
        files
    }

    /// The paths of a folder's files, including those that the change deleted.
    fn names_in(&self, folder: &Folder) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for path in files_in(&self.context.loaded.root.join(&folder.name)) {
            names.insert(paths::join(
                &folder.name,
                paths::file_name(&paths::slashed(&path)),
            ));
        }
        let in_diff = self.since.into_iter().flat_map(CommitDiff::names);
        let changed = self.changes.changed.iter().chain(in_diff);
        names.extend(
            changed
                .filter(|name| paths::folder(name) == folder.name)
                .cloned(),
        );
        names
    }

    /// A file's role and its texts: first as recorded, then on disk and at the commit if it has
    /// changed.
    fn texts_of(&self, name: &String) -> (FileVersion, Vec<SourceText>) {
        let context = self.context;
        let coverage = &context.loaded.coverage;
        let now =
            || SourceText::new(std::fs::read(context.loaded.root.join(name)).unwrap_or_default());
        let recorded = context.drift.text(self.changes, name);
        let file = context.drift.files.get(name).copied();
        let is_usable = |&file: &FileId| {
            let is_placed = |text: &SourceText| !text.has_line_directives();
            coverage.files[file].whole && recorded.as_ref().is_some_and(is_placed)
        };
        let role = file
            .filter(is_usable)
            .map_or(FileVersion::WithoutBlocks, FileVersion::Recorded);
        let mut texts = vec![recorded.unwrap_or_else(now)];
        if self.changes.changed.contains(name) {
            texts.push(now());
        }
        if let Some(since) = self.since.filter(|since| since.names().contains(name)) {
            texts.push(SourceText::new(since.text(name).unwrap_or_default()));
        }
        (role, texts)
    }
}

fn edited_among(versions: &[Outline]) -> FxHashSet<u64> {
    let digests = |outline: &Outline| -> FxHashSet<u64> {
        outline.declarations.iter().map(|own| own.digest).collect()
    };
    let all: Vec<FxHashSet<u64>> = versions.iter().map(digests).collect();
    let is_missing_somewhere = |digest: &u64| all.iter().any(|set| !set.contains(digest));
    all.iter()
        .flatten()
        .copied()
        .filter(is_missing_somewhere)
        .collect()
}

impl PackageFiles {
    fn add(&mut self, file: OutlinedFile) {
        for (index, declaration) in file.outline.declarations.iter().enumerate() {
            let address = Address {
                file: self.all.len(),
                declaration: index,
            };
            for name in &declaration.names {
                self.declared.entry(name.clone()).or_default().push(address);
            }
            for (nth, mention) in declaration.mentions.iter().enumerate() {
                let earlier = self.mentioned.entry(mention.name.clone()).or_default();
                earlier.push((address, nth));
            }
        }
        self.all.push(file);
    }

    pub fn holders(&self) -> impl Iterator<Item = FileDeclaration<'_>> {
        self.all.iter().flat_map(|file| {
            let declarations = file.outline.declarations.iter();
            declarations.map(move |declaration| FileDeclaration { file, declaration })
        })
    }

    /// The declarations of a name, including methods.
    pub fn declaring<'p>(
        &'p self,
        name: &str,
    ) -> impl Iterator<Item = FileDeclaration<'p>> + use<'p> {
        let addresses = self.declared.get(name).into_iter().flatten();
        addresses.map(|&address| self.holder(address))
    }

    /// Every use of an identifier with this spelling, whatever it stands for there.
    pub fn spelling<'p>(&'p self, name: &str) -> impl Iterator<Item = NameUse<'p>> + use<'p> {
        let mentions = self.mentioned.get(name).into_iter().flatten();
        mentions.map(|&(address, nth)| {
            let holder = self.holder(address);
            NameUse {
                holder,
                mention: &holder.declaration.mentions[nth],
            }
        })
    }

    fn holder(&self, address: Address) -> FileDeclaration<'_> {
        let file = &self.all[address.file];
        FileDeclaration {
            file,
            declaration: &file.outline.declarations[address.declaration],
        }
    }
}

impl FileDeclaration<'_> {
    pub fn is_edited(self) -> bool {
        self.file.edited.contains(&self.declaration.digest)
    }

    pub fn is_in_tests(self) -> bool {
        is_test_file(&self.file.name)
    }

    /// Whether the declaration is a variable of a test file whose value has code, as a framework's
    /// cases may be written.
    pub fn may_hold_cases(self) -> bool {
        let mut mentions = self.declaration.mentions.iter();
        self.is_in_tests()
            && matches!(self.declaration.kind, DeclarationKind::Variable(_))
            && mentions.any(|mention| mention.statement.is_some())
    }
}

impl PartialEq for FileDeclaration<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.declaration, other.declaration)
    }
}

impl Eq for FileDeclaration<'_> {}

impl std::hash::Hash for FileDeclaration<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.declaration, state);
    }
}
