//! The gate's answer for people, for a pull request and for GitHub Actions.

use std::io::{self, Write};

use super::Answer;
use super::findings::Finding;
use crate::base::text::{clean, count, percent};
use crate::cli::output::write_left_out;

fn place(finding: &Finding) -> Option<String> {
    let (file, line) = (finding.file.as_ref()?, finding.line?);
    Some(finding.end_line.filter(|&end| end > line).map_or_else(
        || format!("{file}:{line}"),
        |end| format!("{file}:{line}-{end}"),
    ))
}

fn conclusion(answer: &Answer) -> String {
    if !answer.undecided.is_empty() {
        return "noren check could not tell".to_owned();
    }
    let verdict = if answer.passed {
        "passed".to_owned()
    } else {
        format!(
            "failed with {}",
            count(answer.findings.len() + answer.left_out, "finding")
        )
    };
    let lines = answer
        .covered_changed_lines
        .zip(answer.changed_lines)
        .map(|(covered, all)| format!(", {covered} of {} covered", count(all, "changed line")));
    let tests = answer
        .new_tests
        .map(|tests| format!(", {}", count(tests, "new test")));
    format!(
        "noren check {verdict}: {} covered{}{}",
        percent(answer.covered_statements, answer.statements),
        lines.unwrap_or_default(),
        tests.unwrap_or_default()
    )
}

pub fn text(answer: &Answer, out: &mut dyn Write) -> io::Result<()> {
    let findings = answer.findings.iter().map(|it| {
        place(it).map_or_else(
            || it.message.clone(),
            |place| format!("{place}: {}", it.message),
        )
    });
    findings
        .chain(answer.undecided.iter().cloned())
        .try_for_each(|line| writeln!(out, "{}", clean(&line)))?;
    write_left_out(out, answer.left_out)?;
    writeln!(out, "{}", conclusion(answer))
}

pub fn markdown(answer: &Answer, out: &mut dyn Write) -> io::Result<()> {
    // Only a code span also keeps GitHub from making mentions and links of a name.
    let code = |words: &str| {
        let fence = "`".repeat(words.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
        format!("{fence} {} {fence}", clean(words))
    };
    writeln!(out, "**{}**\n", conclusion(answer))?;
    for finding in &answer.findings {
        writeln!(
            out,
            "- {}{}",
            place(finding)
                .map(|place| format!("{}: ", code(&place)))
                .unwrap_or_default(),
            code(&finding.message)
        )?;
    }
    answer
        .undecided
        .iter()
        .try_for_each(|doubt| writeln!(out, "- {}", code(doubt)))?;
    if answer.left_out > 0 {
        writeln!(out, "- and {} more", answer.left_out)
    } else {
        Ok(())
    }
}

/// GitHub wants paths from the top of the repository, which `prefix` leads from.
pub fn github(answer: &Answer, prefix: &str, out: &mut dyn Write) -> io::Result<()> {
    let data = |words: &str| {
        clean(
            &words
                .replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A"),
        )
        .into_owned()
    };
    let property = |words: &str| data(words).replace(':', "%3A").replace(',', "%2C");
    for finding in &answer.findings {
        let at = finding.file.as_ref().zip(finding.line).map(|(file, line)| {
            format!(
                "file={},line={line},endLine={},",
                property(&format!("{prefix}{file}")),
                finding.end_line.unwrap_or(line)
            )
        });
        writeln!(
            out,
            "::error {}title=noren%3A {}::{}",
            at.unwrap_or_default(),
            finding.kind.replace('_', " "),
            data(&finding.message)
        )?;
    }
    answer.undecided.iter().try_for_each(|doubt| {
        writeln!(out, "::error title=noren could not tell::{}", data(doubt))
    })?;
    writeln!(out, "{}", conclusion(answer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_markdown_and_in_annotations() {
        let (file, message) = (
            Some("a,b:c%.go".to_owned()),
            "T/``@all<b>\n::stop-commands::50%".to_owned(),
        );
        let answer = Answer {
            findings: vec![Finding {
                kind: "a_b",
                message,
                file,
                line: Some(3),
                ..Finding::default()
            }],
            ..Answer::default()
        };
        let (mut page, mut log) = (Vec::new(), Vec::new());
        markdown(&answer, &mut page)
            .and(github(&answer, "sub/", &mut log))
            .unwrap();
        assert!(
            str::from_utf8(&page)
                .unwrap()
                .ends_with("- ` a,b:c%.go:3 `: ``` T/``@all<b>␊::stop-commands::50% ```\n")
        );
        assert!(log.starts_with(b"::error file=sub/a%2Cb%3Ac%25.go,line=3,endLine=3,title=noren%3A a b::T/``@all<b>%0A::stop-commands::50%25\n"));
    }
}
