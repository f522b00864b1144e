//! Where a test, or one of its table cases, is written.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::origin::Origin;
use crate::base::paths;
use crate::syntax::{RowLoop, SourceText, TestForm};

/// The values of `GOOS` and `GOARCH`.
const PLATFORMS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd \
    plan9 solaris wasip1 windows 386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 \
    ppc64le riscv64 s390x wasm";

#[derive(Clone, Debug)]
pub enum SiteMatch {
    Exact(TestSite),
    /// The name is computed or ambiguous. The site is a parent's, or makes other cases too.
    Within(TestSite),
    Nowhere,
}

#[derive(Clone, Debug)]
pub struct TestSite {
    pub origin: Origin,
    pub text: Arc<SourceText>,
    pub form: TestForm,
    /// The bytes of the function, row or call.
    pub range: Range<usize>,
    /// The line of its name.
    pub line: u32,
    /// The lines of its test function, or of the declaration that holds it if that is elsewhere.
    pub function: RangeInclusive<u32>,
    /// The reason that a `//noren:keep` comment gives.
    pub keep: Option<String>,
    pub row_loop: Option<RowLoop>,
}

/// A site that is good for showing, whether or not it is exact.
pub type Definition = TestSite;

impl SiteMatch {
    pub fn nearest(self) -> Option<Definition> {
        match self {
            Self::Exact(site) | Self::Within(site) => Some(site),
            Self::Nowhere => None,
        }
    }
}

impl TestSite {
    /// The lines of the table row or `t.Run` call. `None` for a whole function.
    pub fn case(&self) -> Option<RangeInclusive<u32>> {
        (self.form != TestForm::Function).then(|| self.text.lines_of(&self.range))
    }

    /// What limits the builds that have its file: a `//go:build` line, or a system in its name.
    pub fn build_constraint(&self) -> Option<String> {
        let path = self.origin.path();
        let stem = paths::file_name(&path).trim_end_matches("_test.go");
        let is_platform = |word: &&str| PLATFORMS.split_whitespace().any(|known| known == *word);
        let (_, endings) = stem.split_once('_').unwrap_or_default();
        let mut words: Vec<&str> = endings.rsplit('_').take_while(is_platform).collect();
        let head = self
            .text
            .lines()
            .take_while(|line| !line.starts_with(b"package "));
        let lines =
            head.filter(|line| line.starts_with(b"//go:build ") || line.starts_with(b"// +build "));
        words.extend(lines.flat_map(str::from_utf8));
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// The test's place as `file:line`, which editors and terminals take.
    pub fn place(&self) -> String {
        format!("{}:{}", self.path(), self.line)
    }

    pub fn path(&self) -> String {
        self.origin
            .on_disk()
            .map_or_else(|| self.origin.path(), paths::for_display)
    }
}
