//! The popups of text: help, messages, and a test's details.

use super::input::distance;
use super::{App, Popup};
use crate::analysis::{Class, Verdict};
use crate::base::text;
use crate::base::text::count;
use crate::model::TestId;
use crate::tui::keymap::{Action, BINDINGS};
use crate::tui::layout::inside;
use crate::tui::state::page::{Page, Target};
use crate::tui::theme::Role;

const CLASSES: [&str; 5] = [
    "never ran",
    "exactly one test runs it",
    "only redundant tests run it",
    "several tests run it",
    "it ran, but in no test",
];
const VERDICTS: [&str; 5] = [
    "it runs a block that no other test runs",
    "nothing of its own was recorded, or it did not pass",
    "another test runs exactly the same blocks",
    "one other test runs all its blocks, and more",
    "other tests run all its blocks between them",
];

impl App {
    pub(super) fn act_on_page(&mut self, action: Action) {
        let Some(Popup::Page(page)) = &mut self.popup else {
            return;
        };
        let (rows, height) = (
            page.lines.len(),
            inside(self.areas.popup(page.lines.len())).height.into(),
        );
        match distance(action, height) {
            Some(by) if page.has_links() => page.cursor.step(by, rows),
            Some(by) => page.cursor.scroll(by, rows, height),
            None if action == Action::Open => self.accept_popup(),
            None => self.popup = None,
        }
    }

    pub(super) fn page(&self, title: impl Into<String>) -> Page {
        Page::new(
            title,
            usize::from(self.areas.popup(1).width).saturating_sub(4),
        )
    }

    pub(super) fn help_page(&self) -> Page {
        let mut page = self.page("Help");
        let row = |head: String, role: Role, help: &str| {
            vec![(text::pad(&head, 18), role), (help.to_owned(), Role::Text)]
        };
        for section in BINDINGS.chunk_by(|a, b| a.section == b.section) {
            page.heading(section[0].section);
            for binding in section {
                page.row(
                    row(
                        self.settings
                            .keymap
                            .keys(binding.action)
                            .collect::<Vec<_>>()
                            .join(" "),
                        Role::Constant,
                        binding.help,
                    ),
                    None,
                );
            }
        }
        page.heading("Lines");
        for class in Class::ALL {
            page.row(
                row(
                    format!("{} {}", class.glyph(), class.name()),
                    class.into(),
                    CLASSES[class as usize],
                ),
                None,
            );
        }
        page.row(
            row(
                "+ -".to_owned(),
                Role::Accent,
                "gained or lost, in the last reload or with the drops",
            ),
            None,
        );
        page.row(
            row(
                "*".to_owned(),
                Role::Accent,
                "left to one test by the drops",
            ),
            None,
        );
        page.row(
            row(
                "!".to_owned(),
                Role::Accent,
                "run, but no test notices a mutant here",
            ),
            None,
        );
        page.row(
            row(
                "▌".to_owned(),
                Role::Accent,
                "changed since the commit given to --since",
            ),
            None,
        );
        page.heading("Tests");
        for verdict in Verdict::ALL {
            page.row(
                row(
                    format!("{} {}", verdict.glyph(), verdict.name()),
                    verdict.into(),
                    VERDICTS[verdict as usize],
                ),
                None,
            );
        }
        page.paragraph(
            "The last three are redundant. Each could go alone, but not all together.",
            Role::Muted,
        );
        page
    }

    pub(super) fn messages_page(&self) -> Page {
        let mut page = self.page("Messages");
        page.heading(&count(self.loaded.warnings.len(), "warning"));
        self.loaded
            .warnings
            .iter()
            .for_each(|warning| page.paragraph(&text::clean(warning.text()), Role::Warning));
        for (heading, tests) in [
            ("Added", &self.delta.added),
            ("Newly redundant", &self.delta.newly_redundant),
            ("Gone", &self.delta.gone),
        ] {
            if !tests.is_empty() {
                page.heading(&format!("{heading} in the last reload"));
                page.paragraph(
                    &text::clean(&text::some_of(tests.iter().map(|test| &test.name), 30)),
                    Role::Text,
                );
            }
        }
        if !self.log.is_empty() {
            page.heading("Recent messages");
        }
        self.log
            .iter()
            .rev()
            .for_each(|message| page.paragraph(&text::clean(message), Role::Text));
        page
    }

    pub(super) fn show_details(&mut self) {
        let tests = self.node_here().map_or_else(
            || self.tests_meant(),
            |node| self.analysis.suite.under(node).iter().collect(),
        );
        match tests.as_slice() {
            [test] => self.popup = Some(Popup::Page(self.details_page(*test))),
            _ => self.say("Details are for one test: move to one first"),
        }
    }

    fn details_page(&self, test: TestId) -> Page {
        let (analysis, suite) = (&self.analysis, &self.analysis.suite);
        let (judged, entry, blocks) = (
            analysis.tests[test],
            suite.entry(test),
            &suite.tests[test].blocks,
        );
        let mut page = self.page(suite.name(test));
        page.paragraph(
            &format!(
                "{} {}: {}",
                judged.verdict.glyph(),
                judged.verdict.name(),
                VERDICTS[judged.verdict as usize]
            ),
            judged.verdict.into(),
        );
        let statements = |blocks: &crate::model::BlockSet| {
            count(suite.coverage.statements(blocks.iter()), "statement")
        };
        let crate::model::ScopedCoverage { ran, reachable } =
            suite.scoped_coverage(test).unwrap_or_default();
        let inferred = suite.inferred(test);
        let facts = [
            ("Package", Some(suite.package(test).to_owned())),
            (
                "Written at",
                self.loaded
                    .definition(suite.tests[test].node)
                    .map(|definition| definition.place()),
            ),
            (
                "Unsound",
                suite
                    .flaw(test)
                    .map(|flaw| format!("{flaw}, so it stands in for no other test")),
            ),
            (
                "Runs",
                Some(format!(
                    "{}, {} alone",
                    statements(blocks),
                    suite
                        .coverage
                        .statements(analysis.unique_blocks(test).iter())
                )),
            ),
            (
                "Inferred",
                (!inferred.is_empty()).then(|| {
                    format!(
                        "{} ran on a shared goroutine during it",
                        statements(&inferred)
                    )
                }),
            ),
            ("Scoped", Some(text::percent(ran, reachable))),
            ("Time", entry.seconds.map(text::seconds)),
        ];
        for (label, value) in facts
            .into_iter()
            .filter_map(|(label, value)| Some((label, value?)))
        {
            page.row(
                vec![(text::pad(label, 12), Role::Muted), (value, Role::Text)],
                None,
            );
        }
        if let Some(output) = suite.entries(test).find_map(|entry| entry.output.as_ref()) {
            page.heading("Output");
            page.paragraph(output, Role::Text);
        }
        if judged.verdict.is_redundant() {
            page.heading("Stand-ins");
            for other in analysis.stand_ins(test) {
                let verdict = analysis.tests[other].verdict;
                let name = vec![
                    (format!("{} ", verdict.glyph()), verdict.into()),
                    (analysis.name_seen_from(other, test), Role::Text),
                ];
                page.row(name, Some(Target::Test(suite.tests[other].node)));
            }
        }
        page
    }
}
