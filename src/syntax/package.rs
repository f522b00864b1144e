//! The files of one folder, each parsed when something in it is first needed.

use std::sync::{Arc, OnceLock};

use memchr::memmem;

use super::declarations::package;
use super::file::GoFile;
use super::text::SourceText;
use super::tree::Node;

#[derive(Debug, Default)]
pub(super) struct PackageSyntax {
    files: Vec<LazyFile>,
}

#[derive(Debug)]
struct LazyFile {
    text: Arc<SourceText>,
    parsed: OnceLock<GoFile>,
}

impl LazyFile {
    fn parsed(&self) -> &GoFile {
        self.parsed.get_or_init(|| GoFile::parse(self.text.clone()))
    }

    fn has_word(&self, word: &str) -> bool {
        let bytes = self.text.bytes();
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        memmem::find_iter(bytes, word).any(|at| {
            !bytes[..at].last().is_some_and(is_in_word)
                && !bytes.get(at + word.len()).is_some_and(is_in_word)
        })
    }
}

impl PackageSyntax {
    pub fn new(texts: impl IntoIterator<Item = Arc<SourceText>>) -> Self {
        let lazy = |text| LazyFile {
            text,
            parsed: OnceLock::new(),
        };
        Self {
            files: texts.into_iter().map(lazy).collect(),
        }
    }

    pub fn file(&self, index: usize) -> &GoFile {
        self.files[index].parsed()
    }

    pub fn texts(&self) -> impl Iterator<Item = &SourceText> {
        self.files.iter().map(|file| &*file.text)
    }

    pub fn files(&self) -> impl Iterator<Item = &GoFile> {
        self.files.iter().map(LazyFile::parsed)
    }

    /// The files that may hold a word. Those that do not are left unparsed.
    pub fn files_with(&self, word: &str) -> impl Iterator<Item = &GoFile> {
        self.files
            .iter()
            .filter(move |file| file.parsed.get().is_some() || file.has_word(word))
            .map(LazyFile::parsed)
    }

    /// The index of the file that a node of this package is in.
    pub fn file_of(&self, node: Node<'_>) -> usize {
        let holds = |file: &LazyFile| Arc::ptr_eq(&file.text, &node.tree.text);
        self.files.iter().position(holds).unwrap_or_default()
    }

    /// The declarations of a package-level name. There may be several: under different build tags,
    /// or in the package and its external tests.
    pub fn declarations(&self, name: &str) -> Vec<Node<'_>> {
        let word = name.split('.').next().unwrap_or(name);
        self.files_with(word)
            .filter_map(|file| file.declaration(name))
            .collect()
    }

    /// What a package-level name means in the file of `user`, if it can mean only one thing.
    pub fn resolve(&self, name: &str, user: Node<'_>) -> Option<Node<'_>> {
        let mut found = self.declarations(name);
        found.retain(|node| package(node.tree) == package(user.tree));
        match found[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    #[cfg(test)]
    pub fn parsed_count(&self) -> usize {
        let parsed = self.files.iter().filter_map(|file| file.parsed.get());
        parsed.count()
    }
}
