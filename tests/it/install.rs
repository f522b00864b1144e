//! Config files, completions and the man page.

use crate::support::{Folder, report};
#[cfg(unix)]
use crate::support::{NOREN, pty::Pty};

fn recorded() -> Folder {
    let folder = Folder::module();
    folder.write("tobari/tobari.json", report("a.go", &[("A", "[0,1]")]));
    folder
}

#[test]
fn a_projects_config_adds_to_the_users() {
    let folder = recorded();
    folder.write(
        ".config/noren/config.toml",
        include_str!("../fixtures/v1/config.toml"),
    );
    let shown = folder.noren(&["show", "a.go"]).ok();
    assert!(shown.out.contains("✗     return 1"));
    folder.write(".noren.toml", "exclude = ['a.go']\n");
    assert_eq!(folder.json(&["summary"])["blocks"], 0);
    assert_eq!(folder.json(&["summary", "--no-config"])["blocks"], 3);
}

#[test]
#[cfg(unix)]
fn keys_come_from_the_config() {
    let folder = recorded();
    folder.write(".noren.toml", include_str!("../fixtures/v1/config.toml"));
    let mut screen = Pty::start(&[NOREN], folder.root(), (100, 30), &[]);
    screen
        .wait_for("All tests")
        .send("qJJ")
        .wait_for("a.go · A")
        .send("Q");
    assert!(screen.child.wait().unwrap().success());
}

#[test]
fn a_bad_config_is_refused_with_its_line() {
    let cases = [
        ("\ntab_width = 0", "line 2: tab_width must be"),
        (
            "\n\neditor = 'rm'",
            "line 3: there is no setting `editor` here",
        ),
        (
            "version = 'one'",
            "line 1: write a whole number, without quotes (in `version = 'one'`)",
        ),
        ("tab_width = -1", "line 1: write a whole number from 0 up"),
        ("call_graph = 'no'", "line 1: write true or false"),
        ("exclude = 'a.go'", "line 1: write a list"),
        ("exclude = [1]", "line 1: write a text in quotes"),
        ("theme = dark", "line 1: put the text in quotes"),
        ("theme = 'dark", "line 1: close the quotes"),
        ("theme", "line 1: write it as name = value"),
        ("theme = \"C:\\my\"", "line 1: write a backslash as"),
        (
            "theme = 'dark'\ntheme = 'mono'",
            "line 2: this is set twice",
        ),
        ("keys = 'x'", "line 1: write a section"),
        ("check = 80", "line 1: write a section"),
        ("[keys]\ndown = 1", "line 2: write a key in quotes"),
        ("[check]\nmin_coverage = '80%'", "line 2: write a number"),
        ("[check]\nby = 1", "line 2: write a text in quotes"),
        (
            "[check]\nby = 'lines'",
            "line 2: `lines` is not known; use `facts` or `blocks`",
        ),
        ("exclude = [\n'[',\n]", "line 2: [ is not a valid glob"),
        ("theme = '/dev/zero'", "line 1: /dev/zero is neither"),
        ("[keys]\nfly = 'x'", "line 2: there is no action fly"),
        ("[keys]\ndown = 'hyper-x'", "line 2: hyper-x is not a key"),
        ("[keys]\nquit = []", "line 2: this leaves no key to quit"),
        ("[keys]\nrun_all = 'j'", "line 2: run_all starts a program"),
        ("version = 2\nnew = 1", "it is for a newer noren"),
    ];
    for (text, said) in cases {
        recorded()
            .write(".noren.toml", text)
            .noren(&["summary"])
            .exits(2)
            .says(&format!(".noren.toml: {said}"));
    }
    recorded()
        .write(
            ".config/noren/config.toml",
            "theme = 'Dark'\n[keys]\nrun_all = 'j'",
        )
        .noren(&["summary"])
        .ok();
}

#[test]
fn a_config_in_utf16_needs_its_byte_order_mark() {
    let summary_with = |config: &str| {
        let bytes: Vec<u8> = config.encode_utf16().flat_map(u16::to_le_bytes).collect();
        recorded().write(".noren.toml", bytes).noren(&["summary"])
    };
    summary_with("\u{feff}tab_width = 2").ok();
    summary_with("tab_width = 2")
        .exits(2)
        .says(".noren.toml: it is UTF-16 without a byte order mark; save it as UTF-8");
}

#[test]
fn completions_and_the_man_page_know_the_commands_and_their_options() {
    let folder = Folder::empty();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        folder
            .noren(&["completions", shell])
            .ok()
            .says("redundant")
            .says("expect-failure");
    }
    folder
        .noren(&["man"])
        .ok()
        .says(".TH noren 1")
        .says("NOREN REDUNDANT")
        .says(r"expect\-failure");
}

#[test]
fn out_and_output_are_one_flag() {
    let folder = recorded();
    for flag in ["-o", "--out", "--output"] {
        let name = flag.trim_start_matches('-');
        let lcov = format!("{name}.lcov");
        folder
            .noren(&["export", "--format", "lcov", flag, &lcov])
            .ok();
        assert!(folder.read(&lcov).contains("a.go"));
        let demo = format!("_{name}");
        folder.noren(&["demo", flag, &demo]).ok();
        assert!(folder.read(&format!("{demo}/go.mod")).contains("teashop"));
    }
}

#[test]
fn an_option_of_norens_after_the_packages_gets_a_warning() {
    let folder = Folder::module();
    folder.tests(&[("TestA", "")]);
    folder
        .noren(&["run", "./...", "--facts"])
        .says("--facts goes to the tests")
        .says("`noren run --facts …`");
}
