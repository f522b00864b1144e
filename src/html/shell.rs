//! Puts the page's markup, style, code and data into one file.

use std::io::{self, Write};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use sha2::{Digest, Sha256};

use super::chunk::Chunk;

macro_rules! scripts {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("../../assets/page/", $name, ".js"))),*)
    };
}

const MARKUP: &str = include_str!("../../assets/page/page.html");
const STYLE: &str = include_str!("../../assets/page/page.css");
/// The page's JavaScript, with each file after those that it imports. They become one module, and
/// so share their names.
const SCRIPTS: &str = scripts!(
    "dom",
    "data",
    "route",
    "list",
    "entries",
    "selection",
    "highlight",
    "source",
    "line",
    "details",
    "test-code",
    "test-tree",
    "folders",
    "jump",
    "explore",
    "treemap",
    "overview",
    "ranking",
    "overlap",
    "advice",
    "survivors",
    "search",
    "keys",
    "main"
);

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^import [^;]*;\n").expect("a valid pattern"));

pub(super) fn write(chunks: &[Chunk], out: &mut dyn Write) -> io::Result<()> {
    let script = IMPORT.replace_all(SCRIPTS, "");
    let hash = |code: &str| BASE64_STANDARD.encode(Sha256::digest(code));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; \
         base-uri 'none'; form-action 'none'",
        hash(&script),
        hash(STYLE)
    );
    let mut data = String::new();
    for Chunk { name, packed } in chunks {
        data += &format!("<script type=\"text/plain\" id=\"chunk-{name}\">{packed}</script>\n");
    }
    let page = MARKUP
        .replace("{policy}", &policy)
        .replace("<!-- style -->", &format!("<style>{STYLE}</style>"))
        .replace(
            "<!-- code -->",
            &format!("{data}<script type=\"module\">{script}</script>"),
        );
    out.write_all(page.as_bytes())
}
