//! The user's editor and clipboard.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;

pub fn edit(path: &Path, line: u32) -> Result<()> {
    let editor = editor();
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
    if !std::io::stdin().is_terminal()
        && let Ok(terminal) = std::fs::File::open("/dev/tty")
    {
        command.stdin(terminal);
    }
    let status = command
        .status()
        .with_context(|| format!("cannot start {program}; set $VISUAL or $EDITOR"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}

fn editor() -> String {
    for name in ["VISUAL", "EDITOR"] {
        if let Ok(value) = std::env::var(name)
            && !value.trim().is_empty()
        {
            return value;
        }
    }
    let fallback = if cfg!(windows) { "notepad" } else { "vi" };
    fallback.to_owned()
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

/// Copies text to the clipboard. It asks the terminal, which works over SSH, and also the desktop,
/// for terminals that ignore the request.
pub fn copy(text: String) -> std::io::Result<()> {
    crossterm::execute!(std::io::stdout(), CopyToClipboard::to_clipboard_from(&text))?;
    if let Some(tool) = clipboard_tool() {
        std::thread::spawn(move || pipe_into(tool, &text));
    }
    Ok(())
}

fn clipboard_tool() -> Option<Command> {
    let is_set = |name: &str| std::env::var_os(name).is_some();
    if cfg!(target_os = "macos") {
        Some(Command::new("pbcopy"))
    } else if is_set("WAYLAND_DISPLAY") {
        Some(Command::new("wl-copy"))
    } else if is_set("DISPLAY") {
        let mut xclip = Command::new("xclip");
        xclip.args(["-selection", "clipboard"]);
        Some(xclip)
    } else {
        None
    }
}

fn pipe_into(mut tool: Command, text: &str) -> std::io::Result<()> {
    let mut child = tool
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let written = match child.stdin.take() {
        Some(mut input) => input.write_all(text.as_bytes()),
        None => Ok(()),
    };
    child.wait().and(written)
}
