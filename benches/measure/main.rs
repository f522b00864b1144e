//! The figures of `docs/performance.md`. Each compares two sides that take turns in one run.
//!
//! `cargo bench` runs them all, and `cargo bench -- NAME...` some.

mod advice;
mod big;
#[path = "../../tests/it/support/editor.rs"]
mod editor;
mod explorer;
mod facts;
mod hover;
mod page;
mod pairs;
#[path = "../../tests/it/support/pty.rs"]
mod pty;
mod recording;
mod server;
mod size;
mod support;
mod verify;

fn main() {
    let benchmarks: &[(&str, fn())] = &[
        ("size", size::run),
        ("disk", size::disk),
        ("tenfold", size::tenfold),
        ("advice", advice::run),
        ("binary", size::binary),
        ("keys", explorer::keys),
        ("reloads", explorer::reloads),
        ("recording", recording::run),
        ("facts", facts::run),
        ("verify", verify::run),
        ("server", server::run),
        ("pairs", pairs::run),
        ("page", page::run),
        ("hover", hover::run),
    ];
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, run) in benchmarks {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n## {name}");
            run();
        }
    }
}
