//! Sources from binaries and archives.

use std::fs;

use crate::support::{Folder, Ran, SOURCE, STANDIN, column, report, shared};

const MAIN: &str = r#"package main

import (
	_ "ex/m/p"
	_ "ex/m/q"
)

func main() {
	println("é")
}
"#;

const SAME_SHAPE: &str = "package m

func G(b bool) int {
	if b {
		return 2
	}
	return 0
}
";

/// A module in `src`, with two files of one shape, one without blocks, and two that are identical.
const FILES: [(&str, &str); 5] = [
    ("main.go", MAIN),
    ("p/a.go", SOURCE),
    ("p/b.go", SAME_SHAPE),
    ("p/types.go", "package m\r\n\r\ntype T int\r\n"),
    ("q/a.go", SOURCE),
];

fn module() -> Folder {
    let folder = Folder::empty();
    for (name, text) in FILES {
        folder.write(&format!("src/{name}"), text);
    }
    folder.write("src/go.mod", "module ex/m\n\ngo 1.22\n");
    folder
}

fn standin(folder: &Folder, output: &str, flags: &[&str]) {
    folder
        .run("go", &[&["run", STANDIN], flags, &["src", output]].concat())
        .ok();
}

#[track_caller]
fn gives_every_file(folder: &Folder, binary: &str) {
    let out = format!("{binary}.out");
    assert_eq!(
        folder.json(&["sources", "-o", &out, binary])["written"],
        FILES.len(),
        "{binary}"
    );
    for (name, text) in FILES {
        assert_eq!(
            folder.read(&format!("{out}{}/{name}", folder.path("src").display())),
            text,
            "{binary}"
        );
    }
}

fn tar_gz(entries: &[(&str, tar::EntryType, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    for (name, kind, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(*kind);
        let body = if kind.is_file() {
            content.as_bytes()
        } else {
            header.set_link_name(content).unwrap();
            &[]
        };
        header.set_size(body.len() as u64);
        header.set_cksum();
        builder.append(&header, body).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

/// A universal Mach-O binary with one slice, for arm64.
fn universal(thin: &[u8]) -> Vec<u8> {
    const MAGIC: u32 = 0xcafe_babe;
    const ARM64: u32 = 0x0100_000c;
    const ALIGNMENT: u32 = 14;
    let slices = 1;
    let subtype = 0;
    let offset = 1 << ALIGNMENT;
    let header = [
        MAGIC,
        slices,
        ARM64,
        subtype,
        offset,
        thin.len() as u32,
        ALIGNMENT,
    ];
    let mut bytes: Vec<u8> = header.into_iter().flat_map(u32::to_be_bytes).collect();
    bytes.resize(offset as usize, 0);
    bytes.extend(thin);
    bytes
}

#[test]
fn binaries_for_other_systems_give_their_sources() {
    let folder = module();
    standin(&folder, "elf", &["-os=linux", "-arch=amd64"]);
    standin(&folder, "macho", &["-os=darwin", "-arch=arm64", "-strip"]);
    let thin = fs::read(folder.path("macho")).unwrap();
    folder.write("universal", universal(&thin)).write(
        "r.json",
        report(
            &folder.path("src/p/a.go").to_string_lossy(),
            &[("T", "[1,1]")],
        ),
    );
    fs::remove_dir_all(folder.path("src")).unwrap();
    for binary in ["elf", "macho", "universal"] {
        gives_every_file(&folder, binary);
    }
    folder
        .noren(&["show", "p/a.go", "macho", "r.json"])
        .ok()
        .says("5 1 ◆ return 1");
    folder
        .noren(&["show", "p/a.go", "r.json", "macho"])
        .ok()
        .says("5 1 ◆ return 1");
    folder
        .noren(&["elf"])
        .ok()
        .says("no counts yet")
        .says("p/b.go");
    folder
        .write("x/tobari/tobari.json", folder.read("r.json"))
        .noren(&["elf"])
        .ok()
        .says("1 test,");
}

#[test]
#[ignore = "needs ../shared"]
fn fuller_stand_ins_for_three_systems_give_their_sources() {
    let folder = module();
    let targets = [
        ("linux", "amd64", "-s -w"),
        ("linux", "arm64", ""),
        ("darwin", "arm64", "-s -w"),
        ("darwin", "amd64", ""),
        ("windows", "amd64", "-s -w"),
    ];
    for (system, processor, flags) in targets {
        let arguments = [
            "src",
            &format!("{system}-{processor}"),
            &format!("-ldflags={flags}"),
        ];
        Ran::of(
            folder
                .command(&shared("tools/embed-fixture"), &arguments)
                .env("GOOS", system)
                .env("GOARCH", processor),
        )
        .ok();
    }
    fs::remove_dir_all(folder.path("src")).unwrap();
    for (system, processor, _) in targets {
        gives_every_file(&folder, &format!("{system}-{processor}"));
    }
}

#[test]
fn a_binary_without_sources_says_what_it_is() {
    let folder = module();
    standin(&folder, "bare", &["-no-sources"]);
    Ran::of(
        folder
            .command("go", &["build", "-o", "../plain"])
            .current_dir(folder.path("src")),
    )
    .ok();
    folder
        .noren(&["bare"])
        .exits(2)
        .says("tobari binary built without --embed-code");
    folder
        .noren(&["plain"])
        .exits(2)
        .says("Go binary built without tobari");
    folder.noren(&["/bin/sh"]).exits(2).says("not a Go binary");
}

#[cfg(unix)]
#[test]
fn only_run_to_extract_runs_anything() {
    let folder = Folder::empty();
    folder.write(
        "s.tgz",
        tar_gz(&[("/m/a.go", tar::EntryType::Regular, SOURCE)]),
    );
    let root = folder.root().display();
    folder.write(
        "text",
        format!("#!/bin/sh\ntouch {root}/ran\ncp {root}/s.tgz \"$TOBARI_EXTRACT_SOURCES\"\n"),
    );
    folder
        .run("install", &["-m", "755", "text", "program"])
        .ok();
    folder.noren(&["sources", "program"]).exits(2);
    assert!(!folder.path("ran").exists());
    assert_eq!(
        column(
            &folder.json(&["sources", "--run-to-extract", "program"])["files"],
            "path"
        ),
        ["/m/a.go"]
    );
}

#[test]
fn an_archive_of_a_checkout_serves_import_paths_and_foreign_roots() {
    let folder = Folder::empty();
    let file = tar::EntryType::Regular;
    folder.write(
        "s.tgz",
        tar_gz(&[
            ("m-1.0/go.mod", file, "module ex/m\n"),
            ("m-1.0/p/a.go", file, SOURCE),
            ("m-1.0/a.go", file, "package other\n"),
        ]),
    );
    for path in ["ex/m/p/a.go", "/ci/build/p/a.go"] {
        folder
            .write("r.json", report(path, &[("T", "[1,1]")]))
            .noren(&["show", "p/a.go", "--source", "s.tgz", "r.json"])
            .ok()
            .says("◆ return 1");
    }
}

#[cfg(unix)]
#[test]
fn written_sources_stay_below_their_folder_and_replace_nothing() {
    let folder = Folder::empty();
    let file = tar::EntryType::Regular;
    let entries = [
        ("../up.go", file, "up"),
        ("link", tar::EntryType::Symlink, ".."),
        ("link/in.go", file, "in"),
        ("C:/m/a.go", file, "c"),
    ];
    folder
        .write("s.tgz", tar_gz(&entries))
        .noren(&["sources", "-o", "out", "s.tgz"])
        .ok();
    assert_eq!(folder.read("out/up.go"), "up");
    assert_eq!(folder.read("out/link/in.go"), "in");
    assert_eq!(folder.read("out/C/m/a.go"), "c");
    folder
        .write("out/up.go", "mine")
        .noren(&["sources", "-o", "out", "s.tgz"])
        .exits(2)
        .says("--force");
    assert_eq!(folder.read("out/up.go"), "mine");
    fs::remove_dir_all(folder.path("out/link")).unwrap();
    std::os::unix::fs::symlink("..", folder.path("out/link")).unwrap();
    folder
        .noren(&["sources", "-o", "out", "--force", "s.tgz"])
        .exits(2)
        .says("is a link");
    assert!(!folder.path("in.go").exists());
    assert!(!folder.path("up.go").exists());
}
