//! Terminal screens as SVG: one as a picture, or several as a film that loops.

use std::fmt::Write;

const CELL_WIDTH: f32 = 8.4;
const CELL_HEIGHT: f32 = 17.0;
const BASELINE: f32 = 13.0;
const MARGIN: f32 = 12.0;
const CAPTION_HEIGHT: f32 = 34.0;
const SECONDS_A_FRAME: usize = 3;

/// A cell, and where its left edge is in the picture.
struct Placed<'a> {
    x: f32,
    cell: &'a vt100::Cell,
}

pub struct Frame {
    pub screen: vt100::Screen,
    /// What is shown below the screen of a film.
    pub caption: String,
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

fn draw_background(out: &mut String, run: &[Placed]) -> std::fmt::Result {
    let Some(fill) = hex(run[0].cell.bgcolor()) else {
        return Ok(());
    };
    let x = run[0].x;
    let width = run.len() as f32 * CELL_WIDTH;
    writeln!(
        out,
        r#"<rect x="{x:.1}" width="{width:.1}" height="{CELL_HEIGHT}" fill="{fill}" shape-rendering="crispEdges"/>"#
    )
}

/// Each character is placed by itself, since the reader's font may have other widths.
fn draw_text(out: &mut String, run: &[Placed]) -> std::fmt::Result {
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
    let words = escaped(&words);
    writeln!(
        out,
        r#"<text x="{}" y="{BASELINE}" fill="{fill}"{weight}>{words}</text>"#,
        places.join(" ")
    )
}

fn escaped(words: &str) -> String {
    words.replace('&', "&amp;").replace('<', "&lt;")
}

fn draw_row(screen: &vt100::Screen, row: u16) -> Result<String, std::fmt::Error> {
    let mut cells = Vec::new();
    for column in 0..screen.size().1.get() {
        if let Some(cell) = screen.cell(row, column) {
            let x = MARGIN + f32::from(column) * CELL_WIDTH;
            cells.push(Placed { x, cell });
        }
    }
    let mut out = String::new();
    for run in cells.chunk_by(look_alike) {
        draw_background(&mut out, run)?;
        draw_text(&mut out, run)?;
    }
    Ok(out)
}

/// Each frame is shown for its share of the loop. Where nothing may move, the first stays.
fn film_style(frames: usize) -> String {
    let seconds = frames * SECONDS_A_FRAME;
    let share = 100.0 / frames as f32;
    format!(
        "<style>.frame+.frame{{visibility:hidden}}\
         @media (prefers-reduced-motion:no-preference){{.frame{{animation:turn {seconds}s step-end infinite}}}}\
         @keyframes turn{{0%{{visibility:visible}}{share:.3}%,100%{{visibility:hidden}}}}</style>\n"
    )
}

/// All frames have one size. A row that several of them have is written once.
pub fn draw(frames: &[Frame]) -> Result<String, std::fmt::Error> {
    let (rows, columns) = frames[0].screen.size();
    let width = f32::from(columns.get()) * CELL_WIDTH + 2.0 * MARGIN;
    let mut height = f32::from(rows.get()) * CELL_HEIGHT + 2.0 * MARGIN;
    let mut body = String::new();
    if frames.len() > 1 {
        height += CAPTION_HEIGHT;
        body += &film_style(frames.len());
    }

    let mut drawn_rows: Vec<String> = Vec::new();
    for (number, frame) in frames.iter().enumerate() {
        let delay = number * SECONDS_A_FRAME;
        writeln!(
            body,
            r#"<g class="frame" style="animation-delay:{delay}s">"#
        )?;
        for row in 0..rows.get() {
            let drawn = draw_row(&frame.screen, row)?;
            let known = drawn_rows.iter().position(|other| *other == drawn);
            let id = known.unwrap_or(drawn_rows.len());
            if known.is_none() {
                drawn_rows.push(drawn);
            }
            let y = MARGIN + f32::from(row) * CELL_HEIGHT;
            writeln!(body, r##"<use href="#r{id}" y="{y}"/>"##)?;
        }
        writeln!(
            body,
            r##"<text x="50%" y="{}" text-anchor="middle" font-size="16" fill="#fff">{}</text></g>"##,
            height - MARGIN - 4.0,
            escaped(&frame.caption)
        )?;
    }

    let mut definitions = String::new();
    for (id, drawn) in drawn_rows.iter().enumerate() {
        writeln!(definitions, r#"<g id="r{id}">{drawn}</g>"#)?;
    }
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height}" font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14">
<rect width="100%" height="100%" rx="8" fill="#1e1e1e"/>
<defs>
{definitions}</defs>
{body}</svg>
"##
    ))
}
