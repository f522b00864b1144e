//! What the functions and types of Go's library do, by import path.

use self::Behaviour::*;
use super::names::{
    ImportedName, imported_name, is_basic_type, is_built_in_function, local_declaration,
};
use super::tree::Node;

/// The path under which Go documents its own functions and types, such as `len`.
pub(super) const BUILTIN: &str = "builtin";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Behaviour {
    /// A call has no effect, so a variable that is made with it can be deleted.
    OnlyMakesValue,
    /// A call runs none of the project's code, unless it is handed a function.
    RunsNoOtherCode,
    /// A call runs the `String` and `Error` methods of its arguments, and no other code.
    Formats,
    /// A call changes none of its arguments, and keeps none.
    OnlyReadsArguments,
    /// A call may change what an argument points to, and keeps no pointer.
    WritesThroughPointer,
    /// A call beside `t.Run` is taken to make the subtest's name, and to do none of its work.
    MakesTestNames,
    /// A value of the type, or one that the function makes, is the same after any call of its
    /// methods.
    StatelessValue,
    /// Only its own methods change a value of the type.
    SynchronizedValue,
    Pool,
}

/// The table of the library's behaviours: an import path, a behaviour, and the names that have it.
/// A `*` stands for any ending.
const LIBRARY: &[(&str, Behaviour, &str)] = &[
    (
        BUILTIN,
        OnlyMakesValue,
        "append len make new string byte rune int int64 uint64 float64",
    ),
    (BUILTIN, MakesTestNames, "len string"),
    ("bytes", RunsNoOtherCode, "*"),
    ("bytes", OnlyReadsArguments, "Contains* Equal* Has*"),
    ("context", OnlyMakesValue, "Background"),
    ("errors", OnlyMakesValue, "New"),
    ("errors", RunsNoOtherCode, "New"),
    ("errors", OnlyReadsArguments, "Is"),
    ("errors", StatelessValue, "New"),
    ("fmt", OnlyMakesValue, "Errorf Sprint Sprintf"),
    ("fmt", Formats, "Errorf Sprintf"),
    ("fmt", OnlyReadsArguments, "Errorf Sprint*"),
    ("fmt", MakesTestNames, "*"),
    ("fmt", StatelessValue, "Errorf"),
    ("log", StatelessValue, "*"),
    ("log/slog", StatelessValue, "*"),
    ("math", RunsNoOtherCode, "*"),
    ("path", RunsNoOtherCode, "*"),
    ("path/filepath", OnlyMakesValue, "Join"),
    ("path/filepath", RunsNoOtherCode, "Join"),
    ("reflect", RunsNoOtherCode, "TypeFor TypeOf"),
    ("reflect", MakesTestNames, "*"),
    ("reflect", StatelessValue, "Type*"),
    ("regexp", OnlyMakesValue, "MustCompile"),
    ("regexp", RunsNoOtherCode, "*"),
    ("regexp", StatelessValue, "*"),
    ("slices", OnlyReadsArguments, "Contains* Index*"),
    ("strconv", RunsNoOtherCode, "*"),
    ("strconv", MakesTestNames, "*"),
    ("strings", OnlyMakesValue, "Join Repeat NewReader"),
    ("strings", RunsNoOtherCode, "*"),
    ("strings", OnlyReadsArguments, "*"),
    ("strings", MakesTestNames, "*"),
    ("strings", StatelessValue, "NewReplacer Replacer"),
    ("sync", RunsNoOtherCode, "Once*"),
    ("sync", StatelessValue, "Mutex RWMutex"),
    ("sync", SynchronizedValue, "Once*"),
    ("sync", Pool, "Pool"),
    ("sync/atomic", RunsNoOtherCode, "*"),
    ("sync/atomic", WritesThroughPointer, "*"),
    ("sync/atomic", SynchronizedValue, "Bool Int* Uint*"),
    ("time", OnlyMakesValue, "Date Duration"),
    ("time", RunsNoOtherCode, "D*"),
    ("time", StatelessValue, "Date* Duration Location Time"),
    ("unicode", RunsNoOtherCode, "*"),
    ("unicode/utf8", RunsNoOtherCode, "*"),
];

/// The packages whose import does nothing by itself.
const NO_EFFECT_ON_IMPORT: &str = "bufio bytes cmp context errors fmt io iter maps math os path path/filepath \
    reflect regexp slices sort strconv strings sync sync/atomic testing time unicode unicode/utf8";

/// Whether a name in code, such as `strings.Join` or `len`, is the library's and has a behaviour.
pub(super) fn has(name: Node<'_>, behaviour: Behaviour) -> bool {
    name_of(name).is_some_and(|name| is_listed(name, behaviour))
}

/// As [`has`], for the name that a chain of calls and fields starts with: `reflect.TypeOf` in
/// `reflect.TypeOf(x).Name`.
pub(super) fn first_in_chain_has(chain: Node<'_>, behaviour: Behaviour) -> bool {
    let mut links = std::iter::successors(Some(chain), |link| {
        link.field("operand").or_else(|| link.field("function"))
    });
    links
        .find_map(name_of)
        .is_some_and(|name| is_listed(name, behaviour))
}

pub(super) fn import_has_no_effect(path: &str) -> bool {
    NO_EFFECT_ON_IMPORT.split(' ').any(|known| known == path)
}

/// The package and the name that some code stands for, if it is imported or one of Go's own.
pub(super) fn name_of(code: Node<'_>) -> Option<ImportedName<'_>> {
    let name = code.text();
    if is_built_in_function(name) || is_basic_type(name) {
        let is_hidden = local_declaration(code).is_some();
        return (!is_hidden).then_some(ImportedName {
            path: BUILTIN,
            name,
        });
    }
    imported_name(code)
}

fn is_listed(imported: ImportedName<'_>, wanted: Behaviour) -> bool {
    let fits = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => imported.name.starts_with(start),
        None => imported.name == pattern,
    };
    LIBRARY.iter().any(|&(path, behaviour, names)| {
        behaviour == wanted && path == imported.path && names.split(' ').any(fits)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::syntax::{SourceText, parse};

    fn call_has(import: &str, call: &str, behaviour: Behaviour) -> bool {
        let text = format!("package p\nimport {import}\nfunc f() {{ {call} }}\n");
        let tree = parse::whole(Arc::new(SourceText::new(text.into())));
        let callee = tree.nodes().find(|node| node.role() == "function");
        has(callee.unwrap(), behaviour)
    }

    #[test]
    fn a_call_is_known_by_its_import_path_and_not_by_its_spelling() {
        assert!(call_has(r#"s "strings""#, "s.Join()", OnlyMakesValue));
        assert!(!call_has(r#""strings""#, "strings.Map()", OnlyMakesValue));
        assert!(!call_has(
            r#""ex/m/strings""#,
            "strings.Join()",
            OnlyMakesValue
        ));
        assert!(call_has(r#""fmt""#, "fmt.Sprintln()", OnlyReadsArguments));
        assert!(call_has("()", "len(a)", MakesTestNames));
        assert!(!call_has("()", "length(a)", MakesTestNames));
        assert!(!call_has("()", "len := g; len(a)", MakesTestNames));
    }
}
