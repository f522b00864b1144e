//! Sessions that change while workers are still busy.

use std::process::Command;

use super::screen::{SOURCE, Screen, module, report};
use crate::model::Level;
use crate::tui::settings::ExplorerSettings;

/// Five leaves in three functions, so an id of one level is out of range in the other.
const TESTS: [(&str, &str); 6] = [
    ("TestA", ""),
    ("TestA/x", "[0,1],[1,1]"),
    ("TestA/y", "[0,1],[1,1]"),
    ("TestA/z", "[0,1]"),
    ("TestB", "[0,1],[2,1]"),
    ("TestC", "[0,1],[2,1]"),
];

/// At the top level, with `return 0` changed and `TestC` added since the commit.
fn since(reference: &str) -> Screen {
    let old_tests = "package m\n\nimport \"testing\"\n\n\
        func TestA(t *testing.T) {}\n\nfunc TestB(t *testing.T) {}\n";
    let folder = module(&[
        ("a.go", &SOURCE.replace("return 0", "return 2")),
        ("a_test.go", old_tests),
        ("tobari/tobari.json", &report(&TESTS)),
    ]);
    let commit = "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -qm a";
    for arguments in ["init -q", "add -A", commit] {
        let mut git = Command::new("git");
        git.current_dir(folder.path()).args(arguments.split(' '));
        assert!(git.status().unwrap().success());
    }
    let tests = format!("{old_tests}\nfunc TestC(t *testing.T) {{}}\n");
    std::fs::write(folder.path().join("a_test.go"), tests).unwrap();
    std::fs::write(folder.path().join("a.go"), SOURCE).unwrap();

    let mut settings = ExplorerSettings::default();
    settings.session.level = Level::Top;
    settings.session.since = Some(reference.to_owned());
    Screen::open_with(folder, settings)
}

/// The Data view is only glanced at, as its worker starts `go`.
fn every_view(screen: &mut Screen) -> Vec<String> {
    let mut texts = Vec::new();
    for keys in ["1 g", "L g", "2 esc g", "W g", "3 g", "4 g"] {
        texts.push(screen.keys(keys).below_header());
    }
    texts.push(screen.quick_keys("5").below_header());
    screen.quick_keys("1").discard_held();
    texts
}

/// Walks through every sequence of choices, one sequence a round.
#[derive(Default)]
struct Orders {
    path: Vec<Branch>,
    depth: usize,
}

struct Branch {
    taken: usize,
    of: usize,
}

impl Orders {
    fn choose(&mut self, of: usize) -> usize {
        if self.depth == self.path.len() {
            self.path.push(Branch { taken: 0, of });
        }
        self.depth += 1;
        self.path[self.depth - 1].taken
    }

    /// Says whether there is another round.
    fn advance(&mut self) -> bool {
        self.depth = 0;
        while let Some(Branch { taken, of }) = self.path.pop() {
            if taken + 1 < of {
                self.path.push(Branch {
                    taken: taken + 1,
                    of,
                });
                return true;
            }
        }
        false
    }
}

#[test]
fn with_since_every_list_of_tests_keeps_to_the_change() {
    let mut screen = since("HEAD");
    screen.rewrite("tobari/tobari.json", &report(&TESTS));
    for keys in ["1", "4", "2 W"] {
        screen.keys(keys).shows("TestC").lacks("TestA");
    }
}

#[test]
fn switching_the_level_twice_leaves_no_id_behind_whatever_order_replies_come_in() {
    let mut screen = since("HEAD");
    let expected = every_view(&mut screen);
    assert!(expected[0].contains("1 line changed") && expected[1].contains("leaves out 1 of"));

    let mut orders = Orders::default();
    let mut rounds = 0;
    loop {
        // A plan for the first numbering is under way too.
        screen.keys("L").quick_keys("b t");
        let mut is_switched_back = false;
        loop {
            let replies = screen.held_in(&["prepare", "plan"]);
            let choices = replies.len() + usize::from(!is_switched_back);
            if choices == 0 {
                break;
            }
            if let Some(&position) = replies.get(orders.choose(choices)) {
                screen.finish(position).shows("Left out");
            } else {
                screen.quick_keys("t");
                is_switched_back = true;
            }
        }
        screen.settle().keys("b b").shows("3 test functions");
        assert_eq!(every_view(&mut screen), expected);
        rounds += 1;
        if !orders.advance() {
            break;
        }
    }
    assert!(rounds > 3);
}

#[test]
fn a_plan_that_cannot_be_made_shows_why_and_drops_nothing() {
    let mut damaged = Screen::with(&[
        ("tobari/tobari.json", &report(&TESTS)),
        (".noren/verify.json", "{\"version\":1,"),
    ]);
    damaged
        .keys("L")
        .shows("verify.json")
        .lacks("stands in for");
    damaged.keys("W").shows("verify.json");
    damaged
        .keys("esc")
        .shows("verify.json")
        .lacks("tests can go");
    damaged.keys("1 D").shows("verify.json").lacks("dropped");
    since("nowhere")
        .keys("L")
        .shows("nowhere")
        .lacks("stands in for");
}
