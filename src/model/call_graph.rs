//! Which of the project's functions may call which, as `assets/callgraph` finds.

use std::path::PathBuf;

use serde::Deserialize;

use super::block::Position;

#[derive(Debug, Default, Deserialize)]
pub struct CallGraph {
    pub files: Vec<GraphFile>,
    /// All functions of the graph. In each file, a function comes before those that are written
    /// inside it.
    pub functions: Vec<Callable>,
}

#[derive(Debug, Deserialize)]
pub struct GraphFile {
    pub path: PathBuf,
    /// The SHA-256 of the file's text.
    pub hash: String,
}

#[derive(Debug, Deserialize)]
pub struct Callable {
    /// The function's name, or empty for a wrapper that the compiler makes.
    pub name: String,
    /// Where the function is written. `None` for a library's function, whose calls are all the ways
    /// back into the project.
    pub body: Option<Body>,
    /// The calls that the function makes, in source order.
    #[serde(default)]
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Body {
    /// The function's file, as an index into [`CallGraph::files`].
    pub file: usize,
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Call {
    /// The called function, as an index into [`CallGraph::functions`].
    pub to: usize,
    pub at: Position,
}
