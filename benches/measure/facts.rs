//! The cost of recording facts.

use crate::support::{LIBRARY, NOREN, in_turn, library_module};

pub fn run() {
    let module = library_module(&LIBRARY);
    let [plain, facts] = in_turn(
        module.path(),
        5,
        [
            &[NOREN, "run", "-count=1"],
            &[NOREN, "run", "--facts", "-count=1"],
        ],
    );
    println!("noren run --facts takes {:.2} of noren run", facts / plain);
}
