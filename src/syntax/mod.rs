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
#[cfg(test)]
mod grammar_tests;
mod literals;
mod moves;
mod names;
mod outline;
mod package;
mod parse;
mod skim;
mod skips;
mod spans;
mod statements;
mod stdlib;
mod test_functions;
mod text;
mod tokens;
mod tree;
mod unused;
mod variables;

pub use cases::{
    Age, Certainty, CodeReader, CodeToRead, Coupling, DeleteWhen, Removal, RemovalTarget, RowLoop,
    TestAges, TestCode, TestForm, TestIndex, WhyNotDeletable,
};
pub use changes::{EditedFunction, FileEdits, FunctionEdit};
pub use code::CodeTokens;
pub use comments::KEEP_MARK;
pub use conditions::{Condition, conditions_on_the_way, routine_functions, surroundings};
pub use declarations::package_name;
pub use fixture::RowSource;
pub use functions::{declaration_lines, functions, lines_with_statements, without_declarations_at};
pub use moves::LineMoves;
pub use outline::{
    Access, Declaration, DeclarationKind, FileKind, GoText, Mention, MentionForm, Mutability,
    Outline, Usage, outlines,
};
pub use skips::{FunctionSkip, function_skips};
pub use spans::span_digests;
pub use text::SourceText;
pub use unused::PackageNames;
pub use variables::variable_names;
