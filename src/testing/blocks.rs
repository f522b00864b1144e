//! Cuts Go text into blocks without Go: one for each line of a function that has a statement.

use std::sync::LazyLock;

use regex::Regex;

/// One block of a test project, with what a written test names it by.
pub(super) struct WrittenBlock {
    /// The function that it is in. A method's name is without its type.
    pub function: String,
    /// The text of its line.
    pub code: String,
    /// The line, the column, the last line, the column after it, and the number of statements.
    pub numbers: [u32; 5],
}

/// The text must be laid out as gofmt would, apart from functions of one line.
pub(super) fn blocks_of(text: &str) -> Vec<WrittenBlock> {
    static FUNCTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^func (?:\([^)]*\) )?(\w+).*? \{").unwrap());
    let mut blocks = Vec::new();
    let mut open_function = None;
    for (line, code) in (1..).zip(text.lines()) {
        let mut add = |function: &str, start: usize, end: usize| {
            blocks.push(WrittenBlock {
                function: function.to_owned(),
                code: code.to_owned(),
                numbers: [line, start as u32 + 1, line, end as u32 + 1, 1],
            });
        };
        let statement = code.trim_start();
        if let Some(header) = FUNCTION.captures(code) {
            let name = header.get(1).unwrap().as_str();
            if code.ends_with('}') {
                add(name, header[0].len() - 1, code.len());
            } else {
                open_function = Some(name);
            }
        } else if code == "}" {
            open_function = None;
        } else if let Some(name) = open_function
            && is_statement(statement)
        {
            add(
                name,
                code.len() - statement.len(),
                code.trim_end_matches('{').len(),
            );
        }
    }
    blocks
}

fn is_statement(code: &str) -> bool {
    let other_starts = ["}", "//", "case ", "default:"];
    !code.is_empty() && !other_starts.iter().any(|start| code.starts_with(start))
}
