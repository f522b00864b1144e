//! Holds the node kinds and fields that this module names against the grammar. They are strings,
//! so a mistyped or outdated one compiles, and then never matches.

use std::path::Path;

use regex::Regex;
use syn::parse::ParseStream;
use syn::visit::{self, Visit};
use syn::{Expr, ExprBinary, ExprMatch, ExprMethodCall, ItemMod, LitStr, Macro, Pat, Token};
use walkdir::WalkDir;

use super::tree::GRAMMAR;

/// What a string must name in the grammar.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Expected {
    Kind,
    PartOfKind,
    Field,
    /// A word with an underscore, wherever it stands, as tables of kinds have no other sign.
    KindOrField,
}

impl Expected {
    /// What the strings that are compared with `subject` must name.
    fn when_compared_with(subject: &Expr) -> Option<Self> {
        let Expr::MethodCall(call) = subject else {
            return None;
        };
        match call.method.to_string().as_str() {
            "kind" => Some(Self::Kind),
            "role" => Some(Self::Field),
            _ => None,
        }
    }

    fn is_met_by(self, name: &str) -> bool {
        let language = &GRAMMAR.language;
        // Hidden and abstract rules have names too, but no node has their kind.
        let mut kinds = (0..language.node_kind_count() as u16)
            .filter(|&id| language.node_kind_is_visible(id))
            .map(|id| GRAMMAR.kind(id));
        let is_field = language.field_id_for_name(name).is_some();
        match self {
            Self::Kind => kinds.any(|kind| kind == name),
            Self::PartOfKind => kinds.any(|kind| kind.contains(name)),
            Self::Field => is_field,
            Self::KindOrField => is_field || kinds.any(|kind| kind == name),
        }
    }
}

/// The string literals below a piece of syntax.
#[derive(Default)]
struct Strings(Vec<String>);

impl Visit<'_> for Strings {
    fn visit_lit_str(&mut self, literal: &LitStr) {
        self.0.push(literal.value());
    }
}

/// The strings of a Rust file that must be names in the grammar.
struct GrammarNames {
    snake_case: Regex,
    found: Vec<(String, Expected)>,
}

impl GrammarNames {
    fn in_code(code: &str) -> Vec<(String, Expected)> {
        let mut names = Self {
            snake_case: Regex::new("^[a-z]+(_[a-z]+)+$").unwrap(),
            found: Vec::new(),
        };
        names.visit_file(&syn::parse_file(code).unwrap());
        names.found
    }

    fn add_literal(&mut self, value: &Expr, expected: Expected) {
        if let Expr::Lit(literal) = value
            && let syn::Lit::Str(name) = &literal.lit
        {
            self.found.push((name.value(), expected));
        }
    }

    fn add_pattern(&mut self, subject: &Expr, pattern: &Pat) {
        match (subject, pattern) {
            (_, Pat::Guard(guarded)) => self.add_pattern(subject, &guarded.pat),
            (_, Pat::Or(or)) => {
                for case in &or.cases {
                    self.add_pattern(subject, case);
                }
            }
            (Expr::Tuple(subjects), Pat::Tuple(patterns)) => {
                for (subject, pattern) in subjects.elems.iter().zip(&patterns.elems) {
                    self.add_pattern(subject, pattern);
                }
            }
            _ => {
                let Some(expected) = Expected::when_compared_with(subject) else {
                    return;
                };
                let mut strings = Strings::default();
                strings.visit_pat(pattern);
                let names = strings.0.into_iter().map(|name| (name, expected));
                self.found.extend(names);
            }
        }
    }
}

impl Visit<'_> for GrammarNames {
    fn visit_item_mod(&mut self, module: &ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_lit_str(&mut self, literal: &LitStr) {
        if self.snake_case.is_match(&literal.value()) {
            self.found.push((literal.value(), Expected::KindOrField));
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        let is_of_kind = Expected::when_compared_with(&call.receiver) == Some(Expected::Kind);
        let expected = match call.method.to_string().as_str() {
            "is" | "has_token" => Some(Expected::Kind),
            "field" | "fields" | "list" | "text_of" => Some(Expected::Field),
            "starts_with" | "ends_with" if is_of_kind => Some(Expected::PartOfKind),
            _ => None,
        };
        if let Some(expected) = expected
            && let Some(name) = call.args.first()
            && matches!(name, Expr::Lit(_))
        {
            self.add_literal(name, expected);
            self.visit_expr(&call.receiver);
        } else {
            visit::visit_expr_method_call(self, call);
        }
    }

    fn visit_expr_binary(&mut self, binary: &ExprBinary) {
        if let Some(expected) = Expected::when_compared_with(&binary.left) {
            self.add_literal(&binary.right, expected);
        }
        visit::visit_expr_binary(self, binary);
    }

    fn visit_expr_match(&mut self, matching: &ExprMatch) {
        for arm in &matching.arms {
            self.add_pattern(&matching.expr, &arm.pat);
        }
        visit::visit_expr_match(self, matching);
    }

    fn visit_macro(&mut self, call: &Macro) {
        if !call.path.is_ident("matches") {
            return;
        }
        // `matches!(subject, pattern)` reads as the one arm of a `match`.
        let as_arm = |input: ParseStream<'_>| {
            let subject: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            if input.parse::<Option<Token![if]>>()?.is_some() {
                input.parse::<Expr>()?;
            }
            input.parse::<Option<Token![,]>>()?;
            Ok((subject, pattern))
        };
        let (subject, pattern) = call.parse_body_with(as_arm).unwrap();
        self.add_pattern(&subject, &pattern);
        self.visit_expr(&subject);
        self.visit_pat(&pattern);
    }
}

fn unknown_names(code: &str) -> Vec<String> {
    let mut unknown = Vec::new();
    for (name, expected) in GrammarNames::in_code(code) {
        if !expected.is_met_by(&name) && !unknown.contains(&name) {
            unknown.push(name);
        }
    }
    unknown
}

#[test]
fn every_kind_and_field_that_is_named_is_in_the_grammar() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/syntax");
    let mut faults = Vec::new();
    for entry in WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        if path.is_dir() || path.ends_with("tests.rs") || path.ends_with("grammar_tests.rs") {
            continue;
        }
        for name in unknown_names(&std::fs::read_to_string(&path).unwrap()) {
            faults.push(format!("{}: {name}", path.display()));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn a_wrong_name_is_found_in_each_form() {
    let code = r#"
        const CASES: [&str; 2] = ["expression_case", "expresion_case"];
        fn f(node: Node) {
            node.is("identifer") || node.is("body") || node.is("block");
            node.field("block").text_of("name");
            node.role() == "conditon" && node.kind().ends_with("_kase");
            matches!(node.kind(), "blok" | "block");
            match (node.kind(), node.role()) {
                ("block", "bodi") | ("iff", "body") if text == "free" => "prose",
            }
        }"#;
    let mut unknown = unknown_names(code);
    unknown.sort();
    assert_eq!(
        unknown.join(" "),
        "_kase block blok bodi body conditon expresion_case identifer iff"
    );
}
