//! Puts serde's errors into a user's words.

use anyhow::anyhow;

use crate::base::text;

pub fn explain(error: serde_json::Error) -> anyhow::Error {
    if error.is_eof() {
        return anyhow!(
            "the JSON is cut short at line {} column {}; wait for the tests to finish, or run them again",
            error.line(),
            error.column()
        );
    }
    let cause = error
        .to_string()
        .replace(
            "expected u32",
            "expected a whole number that is not negative",
        )
        .replace("expected usize", "expected an index");
    anyhow!(
        "{}; record the report again",
        text::truncate_start(&cause, 300)
    )
}
