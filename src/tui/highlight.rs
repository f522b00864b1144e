//! Syntax colours, computed away from the drawing thread.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use syntect::parsing::{
    ParseState, Scope, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder,
};

use super::theme::Role;
use crate::syntax::SourceText;

/// Longer lines are data, and would cost more than the rest of the file.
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

/// For each line, where each role starts.
#[derive(Debug, Default)]
pub struct Highlights {
    starts: Vec<(u32, Role)>,
    lines: Vec<Range<usize>>,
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
        let role = |stack: &ScopeStack| {
            roles
                .iter()
                .find(|known| known.0.as_ref() == stack.as_slice().last())
                .map_or(Role::Text, |known| known.1)
        };
        let (mut parser, mut stack, mut all) = (
            ParseState::new(&GRAMMAR.syntaxes()[0]),
            ScopeStack::new(),
            Self::default(),
        );
        for line in text.lines() {
            let first = all.starts.len();
            all.starts.push((0, role(&stack)));
            let line = str::from_utf8(line)
                .ok()
                .filter(|line| line.len() <= LONGEST_LINE)
                .unwrap_or_default();
            for (byte, operation) in parser.parse_line(line, &GRAMMAR).unwrap_or_default() {
                if stack.apply(&operation).is_ok() {
                    all.starts.push((byte as u32, role(&stack)));
                }
            }
            all.lines.push(first..all.starts.len());
        }
        all
    }

    pub fn role_at(&self, line: u32, byte: usize) -> Role {
        let starts = self
            .lines
            .get((line as usize).wrapping_sub(1))
            .map_or(&[][..], |range| &self.starts[range.clone()]);
        starts[..starts.partition_point(|start| start.0 as usize <= byte)]
            .last()
            .map_or(Role::Text, |start| start.1)
    }
}

/// The highlights of the texts shown most recently.
#[derive(Default)]
pub struct HighlightCache {
    done: Vec<(Arc<SourceText>, Highlights)>,
    asked: Vec<Arc<SourceText>>,
}

impl HighlightCache {
    pub fn get(&self, text: &Arc<SourceText>) -> Option<&Highlights> {
        // Equal content counts, so that a reload does not make the colours blink.
        self.done
            .iter()
            .rfind(|(known, _)| known == text)
            .map(|(_, highlights)| highlights)
    }

    /// Those of `shown` that have no highlights, unless exactly these were asked for already.
    pub fn ask(&mut self, mut shown: Vec<Arc<SourceText>>) -> Option<Vec<Arc<SourceText>>> {
        shown.retain(|text| self.get(text).is_none());
        shown.dedup();
        (shown != std::mem::replace(&mut self.asked, shown.clone()) && !shown.is_empty())
            .then_some(shown)
    }

    pub fn store(&mut self, fresh: Vec<(Arc<SourceText>, Highlights)>) {
        self.done.extend(fresh);
        self.done
            .drain(..self.done.len().saturating_sub(FILES_KEPT));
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
