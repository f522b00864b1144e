//! The language server on the large reports: hovers, and its memory over many reloads.

use std::fs;
use std::path::Path;
use std::time::Instant;

use serde_json::json;
use tempfile::TempDir;

use crate::big::{self, Reports};
use crate::editor::{Editor, uri};
use crate::support::{NOREN, command};

const HOVERS: u32 = 200;
const RELOADS: usize = 500;

pub fn run() {
    let folder = TempDir::new().expect("a scratch folder");
    let root = folder.path();
    big::write(root, 125, Reports::PerPackage);
    big::move_into_store(root, 125);
    let refreshing = json!({"workspace": {"codeLens": {"refreshSupport": true}}});
    let parameters = json!({"rootUri": uri(root), "capabilities": refreshing});
    let mut editor = Editor::start(&mut command(root, &[NOREN, "lsp"]), parameters);
    // Most tests run this file.
    let file = root.join("pkg0000/file0.go");
    editor.open(&file);
    // The session comes first, and then the advice.
    for _ in 0..2 {
        wait_for_news(&mut editor);
    }

    let mut times = Vec::new();
    for line in 1..=HOVERS {
        let began = Instant::now();
        editor.hover(&file, line);
        times.push(began.elapsed().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    println!(
        "hover, 99th percentile: {:.1} ms",
        times[times.len() * 99 / 100 - 1]
    );

    let text = fs::read_to_string(&file).expect("a file");
    for reload in 1..=RELOADS {
        editor.unread.clear();
        big::put(
            &root.join("pkg0001/saved.go"),
            &format!("{text}// {reload}\n"),
        );
        wait_for_news(&mut editor);
        editor.hover(&file, 4);
        if reload % 100 == 0 || reload == 50 {
            println!("after {reload} reloads: {}", memory_of(editor.server.id()));
        }
    }
    editor.leave();
}

fn wait_for_news(editor: &mut Editor) {
    editor.wait_for(|message| message["method"] == "workspace/codeLens/refresh");
}

fn memory_of(process: u32) -> String {
    let status = fs::read_to_string(Path::new("/proc").join(process.to_string()).join("status"));
    let status = status.expect("Linux");
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    resident.expect("its memory").trim().to_owned()
}
