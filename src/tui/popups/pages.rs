//! The pages of text: messages, and a test's details.

use ratatui::layout::Rect;

use super::legend::meaning_of_verdict;
use super::page::Page;
use crate::analysis::ScopeKind;
use crate::base::text::{self, count};
use crate::model::{BlockSet, TestId};
use crate::tui::intent::SourceTarget;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::styled;

/// The page of warnings and recent messages. `log` has the oldest message first.
pub fn messages(scene: &Scene, log: &[String], body: Rect) -> Page {
    let mut page = Page::new("Messages", body);
    let warnings = &scene.loaded().warnings;
    page.heading(&count(warnings.len(), "warning"));
    for warning in warnings {
        page.paragraph(&text::printable(warning.text()), Role::Warning);
    }
    for doubt in scene
        .prune_report()
        .iter()
        .flat_map(|prune_report| &prune_report.doubts)
    {
        let words = format!("No advice: {doubt}");
        page.paragraph(&text::printable(&words), Role::Warning);
    }
    for (heading, tests) in [
        ("Added", &scene.delta.added),
        ("Newly redundant", &scene.delta.newly_redundant),
        ("Gone", &scene.delta.gone),
    ] {
        if !tests.is_empty() {
            let names = text::some_of(tests.iter().map(|test| text::or_unnamed(&test.name)), 30);
            page.heading(&format!("{heading} in the last reload"));
            page.paragraph(&text::printable(&names), Role::Text);
        }
    }
    if !log.is_empty() {
        page.heading("Recent messages");
    }
    for message in log.iter().rev() {
        page.paragraph(&text::printable(message), Role::Text);
    }
    page
}

pub fn details(scene: &Scene, test: TestId, body: Rect) -> Page {
    let suite = scene.suite();
    let verdict = scene.analysis.tests[test].verdict;
    let mut page = Page::new(suite.label(test), body);
    let meaning = meaning_of_verdict(verdict);
    let headline = format!("{} {}: {meaning}", verdict.glyph(), verdict.name());
    page.paragraph(&headline, verdict.into());
    if let Some(reason) = scene.weak_reason(test) {
        page.paragraph(
            &text::printable(&format!("! weak: {reason}")),
            Role::Warning,
        );
    }
    add_advice(&mut page, scene, test);
    add_figures(&mut page, scene, test);
    if let Some(output) = suite.entries(test).find_map(|entry| entry.output.as_ref()) {
        page.heading("Output");
        page.paragraph(output, Role::Text);
    }
    if verdict.is_redundant() {
        add_stand_ins(&mut page, scene, test);
    }
    page
}

fn add_advice(page: &mut Page, scene: &Scene, test: TestId) {
    let Some(prune_report) = scene.prune_report() else {
        return;
    };
    if let Some(candidate) = prune_report.pruning.candidate_of(test) {
        let other = scene.suite().label(candidate.stand_in);
        let words = format!("It can go: {} {other}.", candidate.grade.relation());
        page.paragraph(&text::printable(&words), Role::Redundant);
    } else if let Some(reason) = prune_report.pruning.reason_for(test) {
        page.paragraph(
            &text::printable(&format!("Spared: {reason}.")),
            Role::Unique,
        );
    }
}

fn add_figures(page: &mut Page, scene: &Scene, test: TestId) {
    let suite = scene.suite();
    let statements = |blocks: &BlockSet| suite.coverage.statements(blocks.iter());
    let mut add = |label: &str, value: &str| {
        page.row(styled![text::pad(label, 12) => Role::Muted, value => Role::Text]);
    };

    add("Package", suite.package(test));
    if let Some(definition) = scene.loaded().definition(suite.tests[test].node) {
        add("Written at", &definition.place());
    }
    if let Some(flaw) = suite.unsound_reason(test) {
        add(
            "State",
            &format!("{flaw}, so it stands in for no other test"),
        );
    }
    let all = count(statements(&suite.tests[test].blocks), "statement");
    let unique = scene.analysis.tests[test].unique_statements;
    add("Runs", &format!("{all}, {unique} of them unique"));
    let inferred = suite.inferred(test);
    if !inferred.is_empty() {
        let inferred = count(statements(&inferred), "statement");
        add(
            "Inferred",
            &format!("{inferred} ran on a shared goroutine or in a sync.Once"),
        );
    }
    let scopes = scene.scopes.get();
    let scoped = scopes.coverage(suite, test).unwrap_or_default();
    let mut words = text::percent(scoped.ran, scoped.reachable);
    if let Some(kind) = scopes.kind(suite, test) {
        words += &format!(" {kind}");
        if kind == ScopeKind::Functions
            && let Some(shortfall) = &scopes.why_no_call_graph
        {
            words += &format!(": {}", text::printable(shortfall));
        }
    }
    add("Scoped", &words);
    if let Some(seconds) = suite.entry(test).seconds {
        add("Time", &text::seconds(seconds));
    }
}

fn add_stand_ins(page: &mut Page, scene: &Scene, test: TestId) {
    let analysis = &scene.analysis;
    page.heading("Stand-ins");
    for other in analysis.stand_ins(test) {
        let verdict = analysis.tests[other].verdict;
        let name = styled![
            format!("{} ", verdict.glyph()) => verdict.into(),
            analysis.name_seen_from(other, test) => Role::Text,
        ];
        page.link(name, SourceTarget::Test(scene.suite().tests[other].node));
    }
}
