//! What each glyph means.

use self::GlyphPlace::{Code, File, Margin, Test};
use crate::analysis::{Class, Verdict};
use crate::tui::theme::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GlyphPlace {
    Code,
    Test,
    Margin,
    File,
}

pub struct Glyph {
    pub place: GlyphPlace,
    pub sign: &'static str,
    pub role: Role,
    pub meaning: String,
}

impl GlyphPlace {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Code => "Glyphs beside code",
            Self::Test => "Glyphs beside tests",
            Self::Margin => "Signs in the margin",
            Self::File => "Signs beside files",
        }
    }
}

/// The signs that are not those of a [`Class`] or a [`Verdict`].
#[rustfmt::skip]
const OTHER_SIGNS: [(GlyphPlace, &str, Role, &str); 24] = [
    (Code, "12", Role::Muted, "the number of tests that run the line"),
    (Code, "◇", Role::Uncovered, "the selected tests could reach it, and missed it"),
    (Code, "✓", Role::Unique, "checked: a test's check fails for a mutant of the line"),
    (Code, "!", Role::Uncovered, "not checked: a mutant survives, or only weak tests run it"),
    (Code, "~", Role::Warning, "the line, file or weak test was edited since it was recorded"),
    (Code, "≠", Role::Warning, "two tests differ in this line, or in what it does for them"),
    (Code, "A", Role::Redundant, "in a comparison: only A runs it"),
    (Code, "B", Role::Unique, "in a comparison: only B runs it"),
    (Code, "⋮", Role::Muted, "lines are left out here"),
    (Code, "›", Role::Muted, "the line goes on beyond the pane"),
    (Test, "F", Role::Uncovered, "failed"),
    (Test, "!", Role::Warning, "weak: it runs code, and checks none of it"),
    (Test, "●", Role::Accent, "marked"),
    (Test, "◦", Role::Accent, "some of the tests below it are marked"),
    (Test, "▸", Role::Muted, "folded"),
    (Test, "▾", Role::Muted, "unfolded"),
    (Test, "⊘", Role::Warning, "dropped: shown as if it were gone"),
    (Test, "⚑", Role::Accent, "pinned: noren always keeps it"),
    (Test, "★", Role::Unique, "verified: no mutant or past bug speaks for keeping it"),
    (Margin, "▌", Role::Accent, "changed since the commit given to --since"),
    (Margin, "+", Role::Unique, "newly covered, since the last reload"),
    (Margin, "-", Role::Uncovered, "no longer covered or checked, after a reload or with the drops"),
    (Margin, "*", Role::Unique, "left to one test by the drops"),
    (Margin, "½", Role::Warning, "a condition went one way only"),
];

pub fn glyphs() -> Vec<Glyph> {
    let mut all = Vec::new();
    let mut add = |place: GlyphPlace, sign: &'static str, role: Role, meaning: String| {
        all.push(Glyph {
            place,
            sign,
            role,
            meaning,
        });
    };
    for class in Class::ALL {
        let meaning = format!("{}: {}", class.name(), meaning_of_class(class));
        add(Code, class.glyph(), class.into(), meaning);
    }
    for verdict in Verdict::ALL {
        let kind = if verdict.is_redundant() {
            ", so redundant"
        } else {
            ""
        };
        let meaning = format!("{}{kind}: {}", verdict.name(), meaning_of_verdict(verdict));
        add(Test, verdict.glyph(), verdict.into(), meaning);
    }
    for (place, sign, role, meaning) in OTHER_SIGNS {
        add(place, sign, role, meaning.to_owned());
    }
    add(
        File,
        "?",
        Role::Muted,
        "its source was not found".to_owned(),
    );
    all.sort_by_key(|glyph| glyph.place);
    all
}

fn meaning_of_class(class: Class) -> &'static str {
    match class {
        Class::Uncovered => "it never ran, or a part of the line did not",
        Class::Unique => "exactly one test runs it, or only the selected ones",
        Class::Redundant => "only redundant tests run it",
        Class::Shared => "several tests run it",
        Class::Outside => "it ran, but in no test",
    }
}

pub fn meaning_of_verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Essential => "it runs code that no other test runs",
        Verdict::Unmeasured => "it runs no code of its own, or did not pass",
        Verdict::Duplicate => "another test runs just the same code",
        Verdict::Subsumed => "one other test runs all its code, and more",
        Verdict::Covered => "other tests run all its code between them",
    }
}
