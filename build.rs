//! Lists the files of `demo/` so that they are built into the binary.

use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=demo");
    let folder = |variable: &str| PathBuf::from(std::env::var_os(variable).expect("cargo sets it"));
    let mut rows = Vec::new();
    list(&folder("CARGO_MANIFEST_DIR").join("demo"), "", &mut rows)?;
    rows.sort();
    std::fs::write(
        folder("OUT_DIR").join("demo_files.rs"),
        format!("&[{}]", rows.join(",\n")),
    )
}

fn list(folder: &Path, prefix: &str, rows: &mut Vec<String>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() && !name.starts_with('.') {
            list(&path, &format!("{prefix}{name}/"), rows)?;
        } else if name.ends_with(".go") || name == "go.mod" || name == "tobari.json" {
            let relative = format!("{prefix}{name}");
            // Checkouts that share a target folder share this list, so it names none of them.
            let full = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/demo/", {relative:?})"#);
            rows.push(format!("({relative:?}, include_bytes!({full}))"));
        }
    }
    Ok(())
}
