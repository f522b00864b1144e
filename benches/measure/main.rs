//! The figures of `docs/performance.md`. Each compares two sides that take turns in one run.
//!
//! `cargo bench` runs them all, and `cargo bench -- NAME...` some.

mod recording;
mod support;

fn main() {
    let benchmarks: &[(&str, fn())] = &[("recording", recording::run)];
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in
        benchmarks.iter().filter(|row| wanted.is_empty() || wanted.iter().any(|word| word == row.0))
    {
        println!("\n## {name}");
        run();
    }
}
