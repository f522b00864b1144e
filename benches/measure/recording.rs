//! `noren run` against stock coverage, and against one process per test.

use crate::support::{LIBRARY, NOREN, in_turn, library_module};

pub fn run() {
    let module = library_module(&LIBRARY);
    let [stock, noren, isolated] = in_turn(
        module.path(),
        5,
        [
            &[
                "go",
                "test",
                "-count=1",
                "-covermode=atomic",
                "-coverpkg=./...",
                "./...",
            ],
            &[NOREN, "run", "-count=1", "./..."],
            &[NOREN, "run", "--isolated", "./..."],
        ],
    );
    println!("go test {stock:.2} s, noren run {noren:.2} s, one process per test {isolated:.2} s");
    println!(
        "noren run takes {:.2} of go test, and {:.2} of one process per test",
        noren / stock,
        noren / isolated
    );
}
