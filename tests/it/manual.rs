//! The manual: its tutorial is run, and its links lead somewhere.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::Regex;

use crate::support::{Folder, NOREN, Ran};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `…` stands for any text within a line, or alone on a line for any lines.
fn pattern_of(expected: &str) -> Regex {
    let mut pattern = "^".to_owned();
    for line in expected.lines() {
        if line == "…" {
            pattern += "(?:.*\n)*";
        } else {
            pattern += &line.split('…').map(regex::escape).join(".*");
            pattern.push('\n');
        }
    }
    Regex::new(&format!("{pattern}$")).unwrap()
}

#[test]
#[ignore = "slow: starts go many times"]
fn the_tutorials_commands_print_what_it_says() {
    let tutorial = include_str!("../../docs/tutorial.md");
    let folder = Folder::empty();
    let mut place = folder.root().to_owned();
    let noren_folder = Path::new(NOREN).parent().unwrap().display();
    let path = format!("{noren_folder}:{}", std::env::var("PATH").unwrap());
    let blocks = Regex::new("(?s)```console\n(.*?)```").unwrap();
    let prompts = Regex::new(r"(?m)^\$ ").unwrap();
    for block in blocks.captures_iter(tutorial) {
        for step in prompts.split(&block[1]).skip(1) {
            let (line, expected) = step.split_once('\n').unwrap();
            if let Some(name) = line.strip_prefix("cd ") {
                place.push(name);
                continue;
            }
            let mut command = folder.command("sh", &["-c", &format!("{line} 2>&1")]);
            let ran = Ran::of(command.current_dir(&place).env("PATH", &path)).ok();
            assert!(
                pattern_of(expected).is_match(&ran.out),
                "$ {line}\n{}",
                ran.out
            );
        }
    }
    let passed = folder
        .run("go", &["-C", "teashop", "test", "-v", "./..."])
        .ok();
    assert!(passed.out.contains("PASS: TestFreeShippingAtThreshold"));
    assert!(!passed.out.contains("TestGet_ReturnsError"));
}

/// As GitHub names them.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let mut words = heading.trim_start_matches('#').trim().to_lowercase();
        words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
        words.replace(' ', "-")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(ROOT);
    let mut pages: Vec<PathBuf> = vec![root.join("README.md")];
    let entries = root.join("docs").read_dir().unwrap().flatten();
    pages.extend(
        entries
            .map(|entry| entry.path())
            .filter(|path| path.is_file()),
    );
    let links = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let readme = std::fs::read_to_string(&pages[0]).unwrap();
    let mut broken = Vec::new();
    for page in &pages {
        let name = page.strip_prefix(root).unwrap().display().to_string();
        assert!(
            name == "README.md" || readme.contains(&name),
            "the README lacks {name}"
        );
        for link in links.captures_iter(&std::fs::read_to_string(page).unwrap()) {
            let target = match &link[1] {
                "" => page.clone(),
                path => page.with_file_name(path),
            };
            let text = std::fs::read_to_string(target);
            let is_whole = text.is_ok_and(|text| {
                let anchor = link.get(2).map(|anchor| anchor.as_str().to_owned());
                anchor.is_none_or(|anchor| anchors(&text).contains(&anchor))
            });
            if !is_whole {
                broken.push(format!("{name}: {}", &link[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
