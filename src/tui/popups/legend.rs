//! What each glyph means.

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
    pub sign: String,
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

pub fn glyphs() -> Vec<Glyph> {
    let mut all = Vec::new();
    let mut add = |place: GlyphPlace, sign: &str, role: Role, meaning: &str| {
        all.push(Glyph {
            place,
            sign: sign.to_owned(),
            role,
            meaning: meaning.to_owned(),
        });
    };
    for class in Class::ALL {
        let meaning = format!("{}: {}", class.name(), meaning_of_class(class));
        add(GlyphPlace::Code, class.glyph(), class.into(), &meaning);
    }
    add(
        GlyphPlace::Code,
        "12",
        Role::Muted,
        "the number of tests that run the line",
    );
    add(
        GlyphPlace::Code,
        "◆",
        Role::Unique,
        "with tests selected: only they run it",
    );
    add(
        GlyphPlace::Code,
        "◇",
        Role::Uncovered,
        "with tests selected: they could reach it, and missed it",
    );
    add(
        GlyphPlace::Code,
        "✓",
        Role::Unique,
        "checked: a test's check fails for a mutant of the line",
    );
    add(
        GlyphPlace::Code,
        "!",
        Role::Uncovered,
        "only run: no check fails for any mutant of the line",
    );
    add(
        GlyphPlace::Code,
        "~",
        Role::Warning,
        "edited since it was recorded",
    );
    add(
        GlyphPlace::Code,
        "≠",
        Role::Warning,
        "a line in which a test and its stand-in differ",
    );
    add(
        GlyphPlace::Code,
        "A",
        Role::Redundant,
        "in a comparison: only A runs it",
    );
    add(
        GlyphPlace::Code,
        "B",
        Role::Unique,
        "in a comparison: only B runs it",
    );
    add(
        GlyphPlace::Code,
        "⋮",
        Role::Muted,
        "lines are left out here",
    );
    add(
        GlyphPlace::Code,
        "›",
        Role::Muted,
        "the line goes on beyond the pane",
    );

    for verdict in Verdict::ALL {
        let kind = if verdict.is_redundant() {
            ", so redundant"
        } else {
            ""
        };
        let meaning = format!("{}{kind}: {}", verdict.name(), meaning_of_verdict(verdict));
        add(GlyphPlace::Test, verdict.glyph(), verdict.into(), &meaning);
    }
    add(GlyphPlace::Test, "F", Role::Uncovered, "failed");
    add(
        GlyphPlace::Test,
        "◦",
        Role::Accent,
        "some of the tests below it are marked",
    );
    add(GlyphPlace::Test, "▸", Role::Muted, "folded, and ▾ unfolded");
    add(GlyphPlace::Test, "●", Role::Accent, "marked");
    add(
        GlyphPlace::Test,
        "⊘",
        Role::Warning,
        "dropped: shown as if it were gone",
    );
    add(
        GlyphPlace::Test,
        "⚑",
        Role::Accent,
        "pinned: noren always keeps it",
    );
    add(
        GlyphPlace::Test,
        "✓",
        Role::Unique,
        "verified: no mutant or past bug speaks for keeping it",
    );

    add(
        GlyphPlace::Margin,
        "▌",
        Role::Accent,
        "changed since the commit given to --since",
    );
    add(
        GlyphPlace::Margin,
        "+",
        Role::Unique,
        "newly covered, since the last reload",
    );
    add(
        GlyphPlace::Margin,
        "-",
        Role::Uncovered,
        "no longer covered or checked, after a reload or with the drops",
    );
    add(
        GlyphPlace::Margin,
        "*",
        Role::Unique,
        "left to one test by the drops",
    );
    add(
        GlyphPlace::Margin,
        "!",
        Role::Warning,
        "not checked: a mutant survived, or only weak tests run it",
    );
    add(
        GlyphPlace::Margin,
        "?",
        Role::Warning,
        "a condition went one way only, or A and B differ here",
    );
    add(
        GlyphPlace::File,
        "!",
        Role::Warning,
        "changed since it was recorded",
    );
    add(
        GlyphPlace::File,
        "?",
        Role::Muted,
        "its source was not found",
    );
    all
}

fn meaning_of_class(class: Class) -> &'static str {
    match class {
        Class::Uncovered => "it never ran, or a part of the line did not",
        Class::Unique => "exactly one test runs it",
        Class::Redundant => "only redundant tests run it",
        Class::Shared => "several tests run it",
        Class::Outside => "it ran, but in no test",
    }
}

pub fn meaning_of_verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Essential => "it runs code that no other test runs",
        Verdict::Unmeasured => "it did not pass, or nothing of its own is recorded",
        Verdict::Duplicate => "another test runs just the same code",
        Verdict::Subsumed => "one other test runs all its code, and more",
        Verdict::Covered => "other tests run all its code between them",
    }
}
