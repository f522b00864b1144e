//! `noren export --format html`. `tests/browser` has what needs a browser.

use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use crate::support::{Folder, NOREN, Ran, SOURCE, report};

const HOSTILE_TEXT: &str = "</script><img src=x onerror=alert(1)><!--";

fn export(folder: &Folder, arguments: &[&str]) -> String {
    let words = ["export", "--format", "html", "-o", "page.html"];
    folder.noren(&[&words, arguments].concat()).ok();
    folder.read("page.html")
}

/// All chunks of a page, unpacked.
fn data_of(page: &str) -> String {
    let mut data = String::new();
    for chunk in Regex::new(r#"id="chunk-[^"]*">([^<]*)<"#)
        .unwrap()
        .captures_iter(page)
    {
        let gzip = BASE64_STANDARD.decode(&chunk[1]).unwrap();
        flate2::read::GzDecoder::new(&gzip[..])
            .read_to_string(&mut data)
            .unwrap();
    }
    data
}

/// Its one test fails, and has markup in its name, its output and the code that it runs.
fn hostile() -> Folder {
    let folder = Folder::module();
    let code = format!(
        "package m\n\n// \u{202e}\nfunc F() string {{\n\tif s := \"é😀\"; s == \"\" {{ return s }}\n\treturn `{HOSTILE_TEXT}`\n}}\n"
    );
    let failing = "t.Run(`<img src=x>`, func(t *testing.T) { panic(F() + t.TempDir()) })";
    let passing = "F()";
    folder
        .write("a.go", code)
        .tests(&[("TestA", passing), ("TestB", failing)]);
    folder.noren(&["run"]).exits(1);
    folder
}

#[test]
fn a_page_holds_the_source_as_data_and_no_absolute_path() {
    let folder = hostile();
    assert!(!data_of(&export(&folder, &[])).contains("testing.go:"));
    let page = export(&folder, &["--test-output"]);
    assert!(!page.contains("onerror") && page.contains("default-src 'none'"));
    let data = data_of(&page);
    assert!(data.contains(HOSTILE_TEXT) && data.contains("testing.go:"));
    assert!(!data.contains('\u{202e}'));
    let absolute = Regex::new(r#"(?:["\s]|\\[nt])/\w+/"#).unwrap();
    assert_eq!(
        absolute
            .find(&data)
            .map(|found| &data[found.start()..][..40]),
        None
    );
    folder
        .noren(&["export", "--format", "lcov", "--since", "HEAD"])
        .exits(2);
}

#[test]
fn a_page_of_a_stale_recording_has_no_figure_for_the_changed_lines() {
    let folder = Folder::module();
    folder
        .tests(&[("TestA", "F(true)")])
        .commit("first")
        .noren(&["run"])
        .ok();
    folder.edit("a.go", "return 0", "return 2");
    let data = || data_of(&export(&folder, &["--since", "HEAD"]));
    assert!(data().contains(r#""covered":null"#));
    folder.noren(&["run"]).ok();
    assert!(data().contains(r#""lines":1,"covered":0"#));
}

#[test]
fn a_report_from_another_machine_makes_a_page_with_or_without_its_sources() {
    let folder = Folder::empty();
    folder.write(
        "r.json",
        report("/build/secret/app/a.go", &[("TestTrue", "[0,1],[1,1]")]),
    );
    let report = folder.path("r.json");
    let data = data_of(&export(&folder, &[report.to_str().unwrap()]));
    assert!(data.contains("TestTrue") && data.contains("block 3."));
    assert!(!data.contains("/build/") && !data.contains(folder.root().to_str().unwrap()));

    folder
        .write("app/a.go", SOURCE)
        .run("tar", &["czf", "s.tar.gz", "app"])
        .ok();
    std::fs::remove_dir_all(folder.path("app")).unwrap();
    assert!(data_of(&export(&folder, &["r.json", "s.tar.gz"])).contains("func F("));
}

#[test]
#[ignore = "needs chromium on PATH, Node.js, and `npm install` in tests/browser"]
fn in_a_browser_it_shows_what_the_commands_print() {
    let paths = std::env::var_os("PATH").unwrap();
    let mut programs = std::env::split_paths(&paths).map(|folder| folder.join("chromium"));
    let chromium = programs
        .find(|path| path.is_file())
        .expect("chromium on PATH");

    let demo = Folder::demo();
    std::fs::remove_dir_all(demo.path("tobari")).unwrap();
    let added =
        demo.commit("base").read("cart/pricing.go") + "\nfunc Untested() int {\n\treturn 1\n}\n";
    demo.write("cart/pricing.go", added)
        .noren(&["run", "--facts"])
        .ok();
    demo.noren(&["mutate", "money"]).ok();
    export(&demo, &["--since", "HEAD"]);
    let hostile = hostile();
    export(&hostile, &["--test-output"]);

    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/page.test.js");
    let mut node = demo.command("node", &["--test-reporter=tap", script.to_str().unwrap()]);
    node.env("NOREN", NOREN)
        .env("CHROMIUM", chromium)
        .env("DEMO", demo.root())
        .env("HOSTILE", hostile.root())
        .env("HOSTILE_TEXT", HOSTILE_TEXT);
    Ran::of(&mut node).ok().says("# pass 11");
}
