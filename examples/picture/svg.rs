//! Draws the README's picture from the real screen: `cargo run --example picture`.

#[path = "../tests/it/support/pty.rs"]
mod pty;

use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

const COLUMNS: u16 = 118;
const ROWS: u16 = 34;
const CELL_WIDTH: f32 = 8.4;
const CELL_HEIGHT: f32 = 17.0;
const BASELINE: f32 = 13.0;
const MARGIN: f32 = 12.0;

/// A cell, and where its left edge is in the picture.
struct Placed<'a> {
    x: f32,
    cell: &'a vt100::Cell,
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    // Given arguments, this program is noren, so it can run itself in the pseudo-terminal.
    if std::env::args().len() > 1 {
        return Ok(noren::run(std::env::args_os()));
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let program = std::env::current_exe()?;
    let mut terminal = pty::Pty::start(
        &[&program.to_string_lossy(), "demo", "--theme", "dark"],
        root,
        (COLUMNS, ROWS),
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

fn look_alike(left: &Placed, right: &Placed) -> bool {
    left.cell.fgcolor() == right.cell.fgcolor()
        && left.cell.bgcolor() == right.cell.bgcolor()
        && left.cell.bold() == right.cell.bold()
}

fn draw_background(out: &mut String, run: &[Placed], y: f32) -> std::fmt::Result {
    let Some(fill) = hex(run[0].cell.bgcolor()) else {
        return Ok(());
    };
    let x = run[0].x;
    let width = run.len() as f32 * CELL_WIDTH;
    writeln!(
        out,
        r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{CELL_HEIGHT}" fill="{fill}"/>"#
    )
}

/// Each character is placed by itself, since the reader's font may have other widths.
fn draw_text(out: &mut String, run: &[Placed], y: f32) -> std::fmt::Result {
    let mut places = Vec::new();
    let mut words = String::new();
    for Placed { x, cell } in run {
        if !cell.contents().trim().is_empty() {
            places.push(format!("{x:.1}"));
            words.push_str(cell.contents());
        }
    }
    if words.is_empty() {
        return Ok(());
    }
    let first = run[0].cell;
    let fill = hex(first.fgcolor()).unwrap_or("#d4d4d4".to_owned());
    let weight = if first.bold() {
        r#" font-weight="bold""#
    } else {
        ""
    };
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    writeln!(
        out,
        r#"<text x="{}" y="{}" fill="{fill}"{weight}>{words}</text>"#,
        places.join(" "),
        y + BASELINE
    )
}

fn svg(screen: &vt100::Screen) -> Result<String, std::fmt::Error> {
    let width = f32::from(COLUMNS) * CELL_WIDTH + 2.0 * MARGIN;
    let height = f32::from(ROWS) * CELL_HEIGHT + 2.0 * MARGIN;
    let mut backgrounds = String::new();
    let mut texts = String::new();
    for row in 0..ROWS {
        let mut cells = Vec::new();
        for column in 0..COLUMNS {
            if let Some(cell) = screen.cell(row, column) {
                let x = MARGIN + f32::from(column) * CELL_WIDTH;
                cells.push(Placed { x, cell });
            }
        }
        let y = MARGIN + f32::from(row) * CELL_HEIGHT;
        for run in cells.chunk_by(look_alike) {
            draw_background(&mut backgrounds, run, y)?;
            draw_text(&mut texts, run, y)?;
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
