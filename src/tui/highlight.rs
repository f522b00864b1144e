//! Syntax colours, computed away from the drawing thread.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use syntect::parsing::{
    ParseState, Scope, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder,
};

use super::theme::Role;
use crate::session::lanes::{Lane, Lanes, Mailbox};
use crate::syntax::SourceText;

const HIGHLIGHT: Lane = Lane::named("highlight");

/// The most bytes in a line that is highlighted. Longer lines are data, and would cost more than
/// the rest of the file.
const LONGEST_LINE: usize = 4_000;
const FILES_KEPT: usize = 32;

static GRAMMAR: LazyLock<SyntaxSet> = LazyLock::new(|| {
    let mut builder = SyntaxSetBuilder::new();
    builder.add(
        SyntaxDefinition::load_from_str(
            include_str!("../../assets/go.sublime-syntax"),
            false,
            None,
        )
        .expect("a valid grammar"),
    );
    builder.build()
});

/// The syntax colours of one text: for each line, where each role starts.
#[derive(Debug, Default)]
pub struct Highlights {
    starts: Vec<Start>,
    /// The range of `starts` that belongs to each line.
    lines: Vec<Range<usize>>,
}

#[derive(Debug)]
struct Start {
    byte: u32,
    role: Role,
}

impl Highlights {
    pub fn of(text: &SourceText) -> Self {
        let names = [
            ("keyword", Role::Keyword),
            ("type", Role::Type),
            ("function", Role::Function),
            ("string", Role::String),
            ("constant", Role::Constant),
            ("comment", Role::Comment),
        ];
        let roles = names.map(|(name, role)| (Scope::new(name).ok(), role));
        let start_at = |byte: usize, stack: &ScopeStack| {
            let innermost = stack.as_slice().last();
            let known = roles.iter().find(|(scope, _)| scope.as_ref() == innermost);
            Start {
                byte: byte as u32,
                role: known.map_or(Role::Text, |&(_, role)| role),
            }
        };
        let mut parser = ParseState::new(&GRAMMAR.syntaxes()[0]);
        let mut stack = ScopeStack::new();
        let mut all = Self::default();
        for line in text.lines() {
            let first = all.starts.len();
            all.starts.push(start_at(0, &stack));
            let line = match str::from_utf8(line) {
                Ok(line) if line.len() <= LONGEST_LINE => line,
                _ => "",
            };
            for (byte, operation) in parser.parse_line(line, &GRAMMAR).unwrap_or_default() {
                if stack.apply(&operation).is_ok() {
                    all.starts.push(start_at(byte, &stack));
                }
            }
            all.lines.push(first..all.starts.len());
        }
        all
    }

    pub fn role_at(&self, line: u32, byte: usize) -> Role {
        let Some(range) = self.lines.get((line as usize).wrapping_sub(1)) else {
            return Role::Text;
        };
        let starts = &self.starts[range.clone()];
        let begun = starts.partition_point(|start| start.byte as usize <= byte);
        starts[..begun]
            .last()
            .map_or(Role::Text, |start| start.role)
    }
}

/// The highlights of the texts shown most recently.
#[derive(Default)]
pub struct HighlightCache {
    done: Vec<Highlighted>,
    asked: Vec<Arc<SourceText>>,
    mailbox: Mailbox<Highlighted>,
}

struct Highlighted {
    text: Arc<SourceText>,
    highlights: Highlights,
}

impl HighlightCache {
    pub fn get(&self, text: &Arc<SourceText>) -> Option<&Highlights> {
        // Equal content counts, so that a reload does not make the colours blink.
        let known = self.done.iter().rfind(|known| known.text == *text)?;
        Some(&known.highlights)
    }

    /// Takes up what the worker has sent, and asks it for those of `shown` that still lack colours.
    pub fn update(&mut self, mut shown: Vec<Arc<SourceText>>, lanes: &Lanes) {
        while let Some(fresh) = self.mailbox.take() {
            if self.done.len() == FILES_KEPT {
                self.done.remove(0);
            }
            self.done.push(fresh);
        }
        shown.retain(|text| self.get(text).is_none());
        shown.dedup();
        let is_asked = shown.iter().all(|text| self.asked.contains(text));
        self.asked.clone_from(&shown);
        if is_asked {
            return;
        }
        let address = self.mailbox.address(lanes);
        lanes.start(HIGHLIGHT, move || {
            for text in shown {
                let highlights = Highlights::of(&text);
                address.send(Highlighted { text, highlights });
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_get_their_roles_across_lines() {
        let text =
            SourceText::new("func Map[T any](iffy, éif int) { f(0b1_0, `a\nb`) } // if".into());
        let highlights = Highlights::of(&text);
        let at = |line: u32, token: &str| {
            highlights.role_at(
                line,
                str::from_utf8(text.line(line).unwrap())
                    .unwrap()
                    .find(token)
                    .unwrap(),
            )
        };
        assert_eq!(
            [at(1, "func"), at(1, "Map"), at(1, "any"), at(1, "f(")],
            [Role::Keyword, Role::Function, Role::Type, Role::Function]
        );
        assert_eq!(
            [at(1, "iffy"), at(1, "if int"), at(1, "0b1")],
            [Role::Text, Role::Text, Role::Constant]
        );
        assert_eq!(
            [at(2, "b"), at(2, "}"), at(2, "if")],
            [Role::String, Role::Text, Role::Comment]
        );
    }
}
