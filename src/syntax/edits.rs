//! What differs between two texts of a Go file, in terms of the first one's code.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::bytes::Regex;
use similar::{Algorithm, DiffTag};

use super::SourceText;
use super::declarations::{Declarations, Function, Piece, nesting, words};

/// Importing one of these does nothing by itself.
const INERT_IMPORTS: &str = "bufio bytes cmp context errors fmt io iter maps math os path path/filepath reflect regexp slices sort strconv strings sync sync/atomic testing time unicode unicode/utf8";
/// A new function with one of these names changes the meaning of code that stays as it is.
const PREDECLARED: &str = "any append bool byte cap clear close complex copy delete error imag int len make max min new nil panic print println real recover rune string";

#[derive(Debug, Default)]
pub struct Edits {
    /// What changed that is not in a function's body.
    pub beyond_bodies: Option<&'static str>,
    pub functions: Vec<EditedFunction>,
}

#[derive(Debug)]
pub struct EditedFunction {
    pub name: String,
    /// `None` if only the second text has it.
    pub lines: Option<RangeInclusive<u32>>,
    /// The line and column of each token that changed or is beside an insertion.
    /// `None` if the function's structure changed, so that any run of it may differ.
    pub places: Option<Vec<[u32; 2]>>,
}

impl Edits {
    /// An empty text stands for a file that is not there.
    pub fn between(first: &SourceText, second: &SourceText) -> Self {
        let (old, new) = (Declarations::of(first), Declarations::of(second));
        let mut edits = Self {
            beyond_bodies: beyond_bodies(&old, &new),
            functions: Vec::new(),
        };
        for name in old
            .functions
            .keys()
            .chain(new.functions.keys())
            .collect::<BTreeSet<_>>()
        {
            let (before, after) = (old.functions.get(name), new.functions.get(name));
            let lines = before.map(|function| function.lines(first));
            let places = match before.zip(after) {
                Some((a, b)) if words(&a.signature) != words(&b.signature) => {
                    edits.beyond_bodies = Some("a function's signature");
                    None
                }
                // An example's comment is its expected output.
                Some((a, b)) if name.starts_with("Example") && a.raw(first) != b.raw(second) => {
                    None
                }
                Some((a, b)) if words(&a.body) == words(&b.body) => continue,
                Some((a, b)) => changed_tokens(&a.body, &b.body)
                    .map(|starts| starts.into_iter().map(|at| first.position_at(at)).collect()),
                // A method may satisfy an interface.
                None if name.contains('.') || PREDECLARED.split(' ').any(|known| known == name) => {
                    edits.beyond_bodies = Some("a set of methods or names");
                    None
                }
                None => None,
            };
            if matches!(name.split(' ').next(), Some("init" | "TestMain")) {
                edits.beyond_bodies = Some("code that runs before any test");
            }
            edits.functions.push(EditedFunction {
                name: name.clone(),
                lines,
                places,
            });
        }
        edits
    }
}

impl Function<'_> {
    fn lines(&self, text: &SourceText) -> RangeInclusive<u32> {
        text.line_at(self.signature[0].1)
            ..=text.line_at(self.body.last().unwrap_or(&self.signature[0]).1)
    }

    fn raw<'a>(&self, text: &'a SourceText) -> Vec<&'a [u8]> {
        self.lines(text)
            .filter_map(|line| text.line(line))
            .collect()
    }
}

fn beyond_bodies(old: &Declarations<'_>, new: &Declarations<'_>) -> Option<&'static str> {
    let is_inert = |import: &Vec<u8>| {
        INERT_IMPORTS
            .split(' ')
            .any(|known| import == format!("\"{known}\"").as_bytes())
    };
    let mut imports = old.imports.symmetric_difference(&new.imports);
    match () {
        () if old.imports.contains(&b"\"C\""[..]) => Some("a file that uses cgo"),
        () if old
            .others
            .iter()
            .map(|pieces| words(pieces))
            .ne(new.others.iter().map(|pieces| words(pieces))) =>
        {
            Some("a type, constant or variable")
        }
        () if old.directives != new.directives => Some("a build directive"),
        () if old.package != new.package && !old.package.is_empty() && !new.package.is_empty() => {
            Some("the package clause")
        }
        () if imports.any(|import| !is_inert(import)) => Some("an import"),
        () => None,
    }
}

/// An edit is local if its brackets balance and it adds or removes no branch of the statement around it.
fn changed_tokens(old: &[Piece<'_>], new: &[Piece<'_>]) -> Option<Vec<usize>> {
    let is_local = |pieces: &[Piece<'_>]| {
        let step = |depth: isize, piece: &Piece<'_>| {
            let branches = depth == 0 && matches!(piece.0, b"case" | b"default" | b"else");
            Some(
                depth
                    + if matches!(piece.0, b"{" | b"}") {
                        nesting(piece.0)
                    } else {
                        0
                    },
            )
            .filter(|&depth| depth >= 0 && !branches)
        };
        pieces.iter().try_fold(0, step) == Some(0)
    };
    let deadline = Instant::now() + Duration::from_secs(1);
    let mut starts = Vec::new();
    for change in similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &words(old),
        &words(new),
        Some(deadline),
    )
    .iter()
    .filter(|change| change.tag() != DiffTag::Equal)
    {
        let (range, is_code) = (change.old_range(), |piece: &&Piece<'_>| piece.0 != b";");
        (is_local(&old[range.clone()]) && is_local(&new[change.new_range()])).then_some(())?;
        let mut touched: Vec<&Piece<'_>> = old[range.clone()].iter().filter(is_code).collect();
        if touched.is_empty() {
            let (before, after) = (
                old[..range.start].iter().rfind(is_code)?,
                old[range.end..].iter().find(is_code)?,
            );
            // A new statement after a closed one runs only with the statement that follows it.
            let inserted = words(&new[change.new_range()]);
            let stands_alone =
                before.0 == b"}" && [inserted.first(), inserted.last()].contains(&Some(&&b";"[..]));
            touched.extend([before, after].into_iter().skip(usize::from(stands_alone)));
        }
        starts.extend(touched.into_iter().map(|piece| piece.1));
    }
    Some(starts)
}

/// The places where functions of these texts, which are one package, may store into its variables.
pub fn stores_to_variables(texts: &[&SourceText]) -> Vec<Vec<[u32; 2]>> {
    let declared: Vec<Declarations<'_>> = texts.iter().map(|text| Declarations::of(text)).collect();
    let variables: BTreeSet<&[u8]> = declared.iter().flat_map(Declarations::variables).collect();
    let specs = declared
        .iter()
        .flat_map(|file| &file.others)
        .filter(|pieces| pieces[0].0 == b"var")
        .flat_map(|pieces| pieces.split(|piece| piece.0 == b";"));
    let specs: Vec<(Vec<&[u8]>, Vec<u8>)> = specs
        .map(|spec| (words(spec), words(spec).concat()))
        .collect();
    let named_in = |pattern: &Regex| {
        specs
            .iter()
            .filter(|spec| {
                pattern.is_match(&spec.1) && memchr::memmem::find(&spec.1, b"errors.New").is_none()
            })
            .flat_map(|spec| spec.0.clone())
            .collect::<BTreeSet<_>>()
    };
    // Whatever is handed an empty container may fill it, and a function that `sync` is given may run only once.
    let (containers, run_once) = (named_in(&CONTAINER), named_in(&ONCE));
    let stores = |body: &[Piece<'_>], at: usize| {
        let statement = words(&body[at..body.len().min(at + 40)]);
        let statement = statement
            .split(|word| matches!(*word, b";" | b"{"))
            .next()
            .unwrap_or_default()
            .concat();
        STORE.is_match(&statement) || containers.contains(body[at].0)
    };
    let in_text = |(declarations, text): (&Declarations<'_>, &&SourceText)| {
        let bodies = declarations
            .functions
            .values()
            .map(|function| &function.body);
        let uses = bodies.flat_map(|body| {
            (1..body.len())
                .filter(|&at| {
                    variables.contains(body[at].0) && body[at - 1].0 != b"." && stores(body, at)
                })
                .map(|at| body[at].1)
        });
        let once = declarations
            .functions
            .iter()
            .filter(|function| run_once.contains(function.0.as_bytes()))
            .filter_map(|function| function.1.body.iter().skip(1).find(|piece| piece.0 != b";"));
        uses.chain(once.map(|piece| piece.1))
            .map(|at| text.position_at(at))
            .collect()
    };
    declared.iter().zip(texts).map(in_text).collect()
}

/// A variable, any fields or indexes of it, and then an assignment or a method that remembers.
static STORE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\w+(\.\w+|\[[^\]]*\])*((,[\w.]+)*[-+*/|&]?=([^=]|$)|\+\+|--|\.(Do|Store|LoadOrStore|CompareAndSwap|Swap)\()").expect("a valid pattern")
});

static CONTAINER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"=(make\(|(\w+\.)?[Nn]ew\w*\(|[^{]*\{\}$)").expect("a valid pattern")
});
static ONCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"sync\.(Once|Pool)").expect("a valid pattern"));

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "package p\n\nimport \"os\"\n\nvar n = 1 +\n\t2\n\nfunc F(a int) int {\n\tswitch a {\n\tcase 1:\n\t\treturn 5\n\t}\n\treturn 0\n}\n";

    fn edited(from: &str, to: &str) -> String {
        let edits = Edits::between(
            &SourceText::new(OLD.into()),
            &SourceText::new(OLD.replace(from, to).into()),
        );
        let functions = edits
            .functions
            .iter()
            .map(|function| format!("{} {:?}", function.name, function.places));
        edits
            .beyond_bodies
            .map(str::to_owned)
            .into_iter()
            .chain(functions)
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[test]
    fn comments_layout_and_inert_imports_are_no_edit() {
        assert_eq!(
            edited("\n\treturn 0", " // Why.\n\n\t/* x */ return   0"),
            ""
        );
        assert_eq!(edited("\n", "\r\n"), "");
        assert_eq!(
            edited("import \"os\"", "import (\n\t\"fmt\"\n\t\"os\"\n)"),
            ""
        );
    }

    #[test]
    fn an_edit_is_placed_unless_it_changes_the_structure_or_a_declaration() {
        assert_eq!(edited("return 5", "return 6"), "F Some([[11, 10]])");
        assert_eq!(edited("return 5\n", "return 5\n\tcase 2:\n"), "F None");
        assert_eq!(edited("\t2", "\t3"), "a type, constant or variable");
        assert_eq!(edited("import ", "import _ "), "an import");
        assert_eq!(
            edited("func F", "//go:noinline\nfunc F"),
            "a build directive"
        );
        assert_eq!(
            edited("func F", "func (T) String() string { return \"\" }\nfunc F"),
            "a set of methods or names, T.String None"
        );
    }

    #[test]
    fn stores_into_package_variables_are_found() {
        let text = "package p\nvar (\n\tcache map[int]int\n\tonce, other sync.Once\n)\nfunc F() {\n\tif cache[1] == 2 {\n\t\tcache[1] = 3\n\t}\n\tother.Do(g)\n\tclient.Do(r)\n\tx.cache = cache\n}\n";
        assert_eq!(
            stores_to_variables(&[&SourceText::new(text.into())]),
            [[[8, 3], [10, 2]]]
        );
    }
}
