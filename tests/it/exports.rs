//! `noren export`.

use crate::support::{Folder, NOREN, Ran, SOURCE, report};

#[test]
fn a_merged_export_loses_nothing_and_moves_to_another_checkout() {
    let folder = Folder::demo();
    let other = Folder::demo();
    let merged = other.path("all.json");
    let export = [
        "export",
        "--format",
        "tobari",
        "-o",
        &merged.to_string_lossy(),
    ];
    for flags in [&[][..], &["--relative"]] {
        folder.noren(&[&export, flags].concat()).ok();
        assert_eq!(other.json(&["tests", "all.json"]), folder.json(&["tests"]));
        assert_eq!(
            other.noren(&["sources", "all.json"]).out,
            folder.noren(&["sources"]).out
        );
        assert_eq!(
            other
                .read("all.json")
                .contains(&*folder.root().to_string_lossy()),
            flags.is_empty()
        );
    }
}

#[test]
fn go_reads_the_coverprofile_and_agrees_on_the_total() {
    let folder = Folder::demo();
    folder
        .noren(&["export", "--format", "coverprofile", "-o", "c.out"])
        .ok();
    let functions = folder
        .run("go", &["tool", "cover", "-func", "c.out"])
        .ok()
        .out;
    let total = functions.split_whitespace().last().unwrap();
    folder
        .noren(&["summary"])
        .says(&format!("tests, {total} of"));
}

#[test]
fn names_are_escaped_for_lcov_and_xml() {
    let folder = Folder::module();
    folder.write(
        "tobari/tobari.json",
        report("a.go", &[(r"T_a,\nend_of_record", "[0,1],[1,2]")]),
    );
    let expected = "TN:
SF:a.go
DA:4,0
DA:5,0
DA:7,0
LF:3
LH:0
end_of_record
TN:ex__2fm__2eT_a__2c__0aend_of_record
SF:a.go
DA:4,1
DA:5,2
LF:2
LH:2
end_of_record
";
    assert_eq!(
        folder
            .noren(&["export", "--format", "lcov", "--relative"])
            .ok()
            .out,
        expected
    );
    folder.write(
        "tobari/tobari.json",
        report("<a&\"\x01>.go", &[("T", "[2,5]")]),
    );
    folder
        .noren(&["export", "--format", "cobertura"])
        .ok()
        .says(r#"filename="&lt;a&amp;&quot;␁&gt;.go""#)
        .says(r#"number="7" hits="5""#);
}

#[test]
fn an_unreadable_shard_leaves_the_old_export_alone() {
    let folder = Folder::module();
    folder
        .write("1.json", report("a.go", &[]))
        .write("2.json", "{")
        .write("all.json", "old");
    folder
        .noren(&[
            "export", "--format", "tobari", "-o", "all.json", "1.json", "2.json",
        ])
        .exits(2)
        .says("2.json");
    assert_eq!(folder.read("all.json"), "old");
}

#[test]
fn an_export_never_replaces_an_input_with_less_and_warns_of_stale_sources() {
    let folder = Folder::module();
    folder.write("r.json", report("a.go", &[("A", "[0,1]")]));
    folder
        .noren(&["export", "--format", "lcov", "-o", "r.json", "r.json"])
        .exits(2)
        .says("one of the inputs");
    folder.write("a.go", "package m\n");
    folder
        .noren(&["export", "--format", "lcov", "r.json"])
        .ok()
        .says("a.go changed since the recording");
}

#[test]
fn only_lines_with_code_are_in_the_line_formats() {
    let source = "package m

func F(b bool) string { // 3
	// 4

	if b { /* 6
		7 */
		return `8

// 10
}`
	}
	return \"\" // 13
}
";
    let profile = "mode: set\na.go:3.23,6.7 1 1\na.go:6.7,12.3 1 0\na.go:13.2,13.11 1 1\n";
    let expected = [(6, 1), (8, 0), (9, 0), (10, 0), (11, 0), (13, 1)];
    let folder = Folder::module();
    folder.write("a.go", source).write("c.out", profile);
    let export = |format| folder.noren(&["export", "--format", format, "c.out"]).ok();

    let lcov = expected.map(|(line, hits)| format!("DA:{line},{hits}"));
    export("lcov").says(&format!("a.go {} LF:6 LH:2", lcov.join(" ")));
    let xml = expected.map(|(line, hits)| format!(r#"<line number="{line}" hits="{hits}"/>"#));
    export("cobertura")
        .says(&format!("<lines> {} </lines>", xml.join(" ")))
        .says(r#"lines-covered="2" lines-valid="6""#);
}

/// Exports `c.out`, a profile of `files`, from the folder `start`.
fn export_from(folder: &Folder, start: &str, files: &[&str], flags: &[&str]) -> Ran {
    let rows: Vec<String> = files
        .iter()
        .map(|file| format!("{file}:7.2,7.10 1 1\n"))
        .collect();
    folder.write(
        &format!("{start}/c.out"),
        format!("mode: set\n{}", rows.concat()),
    );
    let mut command = folder.command(NOREN, &[&["export", "c.out", "--format"], flags].concat());
    Ran::of(command.current_dir(folder.path(start))).ok()
}

#[test]
fn relative_cobertura_names_start_at_the_top_of_the_repository() {
    let folder = Folder::empty();
    folder
        .write("go/svc/go.mod", "module ex/m\n")
        .write("go/svc/a.go", SOURCE)
        .write("go/svc/p/a.go", SOURCE);
    let files = ["ex/m/a.go", "ex/m/p/a.go", "ex/m/gone.go"];
    export_from(&folder, "go/svc", &files, &["cobertura", "--relative"]).says(r#"filename="a.go""#);

    folder.commit("one");
    for start in ["go/svc", "go/svc/p"] {
        export_from(&folder, start, &files, &["cobertura", "--relative"])
            .says("<source>.</source>")
            .says(r#"filename="go/svc/a.go""#)
            .says(r#"filename="go/svc/p/a.go""#)
            .says(r#"filename="go/svc/gone.go""#);
        export_from(&folder, start, &files, &["cobertura"])
            .says("/go/svc</source>")
            .says(r#"filename="p/a.go""#);
        export_from(&folder, start, &files, &["lcov", "--relative"]).says("SF:p/a.go");
    }
}

#[test]
fn cobertura_names_reach_every_module_of_a_workspace() {
    let folder = Folder::empty();
    folder.write("work/go.work", "go 1.22\nuse ./svc\nuse ../lib\n");
    for (place, module) in [("work/svc", "ex/svc"), ("lib", "ex/lib")] {
        folder
            .write(&format!("{place}/go.mod"), format!("module {module}\n"))
            .write(&format!("{place}/a.go"), SOURCE);
    }
    folder.commit("one");
    let top = folder.root().file_name().unwrap().to_string_lossy();
    for (flags, source) in [
        (&["cobertura", "--relative"][..], "."),
        (&["cobertura"], &top),
    ] {
        export_from(&folder, "work/svc", &["ex/svc/a.go", "ex/lib/a.go"], flags)
            .says(&format!("{source}</source>"))
            .says(r#"filename="work/svc/a.go""#)
            .says(r#"filename="lib/a.go""#);
    }
}
