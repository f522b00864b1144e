//! Parses Go text into plain data. It is the only module that sees tree-sitter; no tree or node
//! leaves it.

mod cases;
mod changes;
mod code;
mod comments;
mod conditions;
mod cut;
mod declarations;
mod file;
mod fixture;
mod functions;
mod leftovers;
mod literals;
mod moves;
mod names;
mod outline;
mod package;
mod parse;
mod skim;
mod spans;
mod statements;
mod stdlib;
mod tests;
mod text;
mod tokens;
mod tree;
mod vocabulary;

pub use cases::{
    Age, Certainty, CodeReader, Entanglement, Extent, Form, History, Obstacle, Removal, Target,
    TestCode, TestIndex, Wish,
};
pub use changes::{EditedFunction, Edits, FunctionEdit};
pub use code::Code;
pub use comments::KEEP_MARK;
pub use conditions::{Condition, routine_functions, surroundings};
pub use declarations::package_name;
pub use functions::{declaration_lines, functions, lines_with_statements, without_declarations_at};
pub use leftovers::PackageNames;
pub use moves::LineMoves;
pub use outline::{
    Access, Declaration, FileKind, Form as MentionForm, GoText, Kind, Mention, Outline, Shape,
    Usage, outlines,
};
pub use spans::span_digests;
pub use text::SourceText;
pub use vocabulary::{Phrase, Vocabulary};
