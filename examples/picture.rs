//! Draws the README's picture from the real screen: `cargo run --example picture`.

#[path = "../tests/it/support/pty.rs"]
mod pty;

use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

const SIZE: (u16, u16) = (118, 34);
const CELL: (f32, f32) = (8.4, 17.0);
const MARGIN: f32 = 12.0;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    // Given arguments, this program is noren, so it can run itself in the pseudo-terminal.
    if std::env::args().len() > 1 {
        return Ok(noren::run(std::env::args_os()));
    }
    let (root, program) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        std::env::current_exe()?,
    );
    let mut terminal = pty::Pty::start(
        &[&program.to_string_lossy(), "demo", "--theme", "dark"],
        root,
        SIZE,
        &[],
    );
    terminal.wait_for("All tests");
    // Syntax colours follow the text.
    while let Ok(chunk) = terminal.output.recv_timeout(Duration::from_secs(1)) {
        terminal.parser.process(&chunk);
    }
    std::fs::write(
        root.join("assets/explorer.svg"),
        svg(terminal.parser.screen())?,
    )?;
    terminal.send("q").child.wait()?;
    Ok(ExitCode::SUCCESS)
}

fn hex(color: vt100::Color) -> Option<String> {
    let vt100::Color::Rgb(r, g, b) = color else {
        return None;
    };
    Some(format!("#{r:02x}{g:02x}{b:02x}"))
}

fn svg(screen: &vt100::Screen) -> Result<String, std::fmt::Error> {
    let (width, height) = (
        f32::from(SIZE.0) * CELL.0 + 2.0 * MARGIN,
        f32::from(SIZE.1) * CELL.1 + 2.0 * MARGIN,
    );
    let (mut backgrounds, mut texts) = (String::new(), String::new());
    for row in 0..SIZE.1 {
        let cells: Vec<(f32, &vt100::Cell)> = (0..SIZE.0)
            .filter_map(|column| {
                Some((
                    MARGIN + f32::from(column) * CELL.0,
                    screen.cell(row, column)?,
                ))
            })
            .collect();
        let (y, look) = (MARGIN + f32::from(row) * CELL.1, |cell: &vt100::Cell| {
            (cell.fgcolor(), cell.bgcolor(), cell.bold())
        });
        for run in cells.chunk_by(|a, b| look(a.1) == look(b.1)) {
            let (x, first) = run[0];
            if let Some(fill) = hex(first.bgcolor()) {
                writeln!(
                    backgrounds,
                    r#"<rect x="{x:.1}" y="{y}" width="{:.1}" height="{}" fill="{fill}"/>"#,
                    run.len() as f32 * CELL.0,
                    CELL.1
                )?;
            }
            // Each character is placed by itself, since the reader's font may have other widths.
            let inked = run
                .iter()
                .filter(|(_, cell)| !cell.contents().trim().is_empty());
            let (places, words): (Vec<String>, String) = inked
                .map(|(x, cell)| (format!("{x:.1}"), cell.contents()))
                .unzip();
            if !words.is_empty() {
                let (fill, weight) = (
                    hex(first.fgcolor()).unwrap_or("#d4d4d4".to_owned()),
                    if first.bold() {
                        r#" font-weight="bold""#
                    } else {
                        ""
                    },
                );
                let words = words.replace('&', "&amp;").replace('<', "&lt;");
                writeln!(
                    texts,
                    r#"<text x="{}" y="{}" fill="{fill}"{weight}>{words}</text>"#,
                    places.join(" "),
                    y + 13.0
                )?;
            }
        }
    }
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height}" font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14">
<rect width="100%" height="100%" rx="8" fill="#1e1e1e"/>
<g shape-rendering="crispEdges">
{backgrounds}</g>
{texts}</svg>
"##
    ))
}
