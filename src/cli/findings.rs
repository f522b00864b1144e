//! Findings for people, for a pull request and for GitHub Actions.

use std::io::{self, Write};

use super::output::{Output, write_clean, write_left_out, write_lines};
use crate::base::text::{code_span, printable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FindingsFormat {
    #[default]
    Text,
    Json,
    /// For a pull request
    Markdown,
    /// Annotations, in GitHub Actions
    Github,
}

#[derive(Default)]
pub struct FindingsReport<'a> {
    pub headline: String,
    pub items: Vec<ReportItem<'a>>,
    pub left_out: usize,
    pub doubts: &'a [String],
    pub remarks: Vec<String>,
    pub severity: Severity,
}

#[derive(Clone, Copy, Default)]
pub enum Severity {
    /// The findings make the command fail.
    #[default]
    Error,
    Warning,
}

#[derive(Default)]
pub struct ReportItem<'a> {
    pub kind: &'a str,
    pub message: String,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
}

impl FindingsFormat {
    /// The format to print in: JSON if `--json` is given, and otherwise this one.
    pub fn or_json(self, output: Output) -> Self {
        if output.json { Self::Json } else { self }
    }
}

impl FindingsReport<'_> {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        write_lines(out, &self.remarks)?;
        for item in &self.items {
            match item.place() {
                Some(place) => write_clean(out, &format!("{place}: {}", item.message))?,
                None => write_clean(out, &item.message)?,
            }
        }
        write_lines(out, self.doubts)?;
        write_left_out(out, self.left_out)?;
        writeln!(out, "{}", self.headline)
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "**{}**\n", self.headline)?;
        for item in &self.items {
            let message = code_span(&item.message);
            match item.place() {
                Some(place) => writeln!(out, "- {}: {message}", code_span(&place))?,
                None => writeln!(out, "- {message}")?,
            }
        }
        for doubt in self.doubts {
            writeln!(out, "- {}", code_span(doubt))?;
        }
        if self.left_out > 0 {
            writeln!(out, "- and {} more", self.left_out)?;
        }
        for remark in &self.remarks {
            writeln!(out, "- {}", code_span(remark))?;
        }
        Ok(())
    }

    /// Writes the findings as annotations for GitHub Actions. `prefix` is the path from the top of
    /// the repository to the project, as GitHub wants paths from there.
    pub fn write_annotations(&self, prefix: &str, out: &mut dyn Write) -> io::Result<()> {
        for item in &self.items {
            match self.severity {
                Severity::Error => write!(out, "::error ")?,
                Severity::Warning => write!(out, "::warning ")?,
            }
            if let Some(file) = item.file
                && let Some(line) = item.line
            {
                let file = annotation_property(&format!("{prefix}{file}"));
                write!(
                    out,
                    "file={file},line={line},endLine={},",
                    item.end_line.unwrap_or(line)
                )?;
            }
            let title = item.kind.replace('_', " ");
            // GitHub keeps ten annotations of a step, and its log shows only their messages.
            let message = match item.place() {
                Some(place) => format!("{prefix}{place}: {}", item.message),
                None => item.message.clone(),
            };
            writeln!(out, "title=noren%3A {title}::{}", annotation_data(&message))?;
        }
        for doubt in self.doubts {
            writeln!(
                out,
                "::error title=noren could not tell::{}",
                annotation_data(doubt)
            )?;
        }
        for remark in &self.remarks {
            writeln!(out, "::notice title=noren::{}", annotation_data(remark))?;
        }
        writeln!(out, "{}", self.headline)
    }
}

impl ReportItem<'_> {
    fn place(&self) -> Option<String> {
        let file = self.file?;
        let line = self.line?;
        Some(match self.end_line {
            Some(end) if end > line => format!("{file}:{line}-{end}"),
            _ => format!("{file}:{line}"),
        })
    }
}

fn annotation_data(words: &str) -> String {
    let escaped = words
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    printable(&escaped).into_owned()
}

fn annotation_property(words: &str) -> String {
    annotation_data(words)
        .replace(':', "%3A")
        .replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_markdown_and_in_annotations() {
        let finding = ReportItem {
            kind: "a_b",
            message: "T/``@all<b>\n::stop-commands::50%".to_owned(),
            file: Some("a,b:c%.go"),
            line: Some(3),
            ..ReportItem::default()
        };
        let answer = FindingsReport {
            items: vec![finding],
            ..FindingsReport::default()
        };

        let mut page = Vec::new();
        answer.write_markdown(&mut page).unwrap();
        assert!(
            page.ends_with(
                "- ` a,b:c%.go:3 `: ``` T/``@all<b>␊::stop-commands::50% ```\n".as_bytes()
            )
        );

        let mut log = Vec::new();
        answer.write_annotations("sub/", &mut log).unwrap();
        assert!(log.starts_with(
            b"::error file=sub/a%2Cb%3Ac%25.go,line=3,endLine=3,title=noren%3A a b\
              ::sub/a,b:c%25.go:3: T/``@all<b>%0A::stop-commands::50%25\n"
        ));
    }

    #[test]
    fn the_message_of_an_annotation_has_its_place() {
        let finding = |file: Option<&'static str>, end_line| ReportItem {
            message: "wrong".to_owned(),
            file,
            line: Some(3),
            end_line: Some(end_line),
            ..ReportItem::default()
        };
        let answer = FindingsReport {
            items: vec![
                finding(Some("a.go"), 3),
                finding(Some("p/b.go"), 5),
                finding(None, 3),
            ],
            ..FindingsReport::default()
        };
        let mut log = Vec::new();
        answer.write_annotations("", &mut log).unwrap();
        let log = String::from_utf8(log).unwrap();
        let messages: Vec<&str> = log
            .lines()
            .filter_map(|line| line.splitn(3, "::").nth(2))
            .collect();
        assert_eq!(messages, ["a.go:3: wrong", "p/b.go:3-5: wrong", "wrong"]);
    }
}
