//! Which of the project's functions may call which, as `assets/callgraph` finds.

use std::path::PathBuf;

use serde::Deserialize;

use super::block::Position;

#[derive(Debug, Default, Deserialize)]
pub struct CallGraph {
    pub files: Vec<GraphFile>,
    /// In each file, one comes before those that are written inside it.
    pub functions: Vec<Callable>,
}

#[derive(Debug, Deserialize)]
pub struct GraphFile {
    pub path: PathBuf,
    /// SHA-256 of its text.
    pub hash: String,
}

#[derive(Debug, Deserialize)]
pub struct Callable {
    /// Empty for a wrapper that the compiler makes.
    pub name: String,
    /// `None` for a library's function, whose calls are all the ways back into the project.
    pub body: Option<Body>,
    /// In the order of the text.
    #[serde(default)]
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Body {
    /// Indexes `files`.
    pub file: usize,
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Call {
    /// Indexes `functions`.
    pub to: usize,
    pub at: Position,
}
