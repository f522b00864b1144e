//! The user's editor and clipboard.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;

pub fn edit(path: &Path, line: u32) -> Result<()> {
    let set = ["VISUAL", "EDITOR"].into_iter().find_map(|name| {
        std::env::var(name)
            .ok()
            .filter(|value| !value.trim().is_empty())
    });
    let editor = set.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    let words = if Path::new(&editor).is_file() {
        vec![editor.clone()]
    } else {
        shlex::split(&editor).unwrap_or_default()
    };
    let (program, own) = words.split_first().with_context(|| {
        format!("cannot read the editor command {editor}; check the quotes in $VISUAL or $EDITOR")
    })?;
    let mut command = Command::new(program);
    command.args(own).args(place_arguments(program, path, line));
    // Standard input may be the pipe that the report came through.
    if let Some(Ok(terminal)) =
        (!std::io::stdin().is_terminal()).then(|| std::fs::File::open("/dev/tty"))
    {
        command.stdin(terminal);
    }
    let status = command
        .status()
        .with_context(|| format!("cannot start {program}; set $VISUAL or $EDITOR"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}

fn place_arguments(program: &str, path: &Path, line: u32) -> Vec<OsString> {
    let mut joined = path.as_os_str().to_owned();
    joined.push(format!(":{line}"));
    match Path::new(program)
        .file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
    {
        "code" | "code-insiders" | "codium" | "cursor" | "windsurf" => {
            vec!["--goto".into(), joined]
        }
        "hx" | "helix" | "subl" | "zed" => vec![joined],
        "goland" | "idea" | "kate" => vec!["--line".into(), line.to_string().into(), path.into()],
        "notepad" => vec![path.into()],
        _ => vec![format!("+{line}").into(), path.into()],
    }
}

/// Asks the terminal, which works over SSH, and the desktop, for terminals that do not listen.
pub fn copy(text: String) -> std::io::Result<()> {
    crossterm::execute!(std::io::stdout(), CopyToClipboard::to_clipboard_from(&text))?;
    let has = |name: &str| std::env::var_os(name).is_some();
    let tool: &'static [&str] = match () {
        () if cfg!(target_os = "macos") => &["pbcopy"],
        () if has("WAYLAND_DISPLAY") => &["wl-copy"],
        () if has("DISPLAY") => &["xclip", "-selection", "clipboard"],
        () => return Ok(()),
    };
    std::thread::spawn(move || -> std::io::Result<()> {
        let mut child = Command::new(tool[0])
            .args(&tool[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let written = child
            .stdin
            .take()
            .map_or(Ok(()), |mut input| input.write_all(text.as_bytes()));
        child.wait().and(written)
    });
    Ok(())
}
