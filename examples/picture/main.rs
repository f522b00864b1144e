//! Draws the manual's pictures and its recording from the real screen: `cargo run --example picture`.

#[path = "../../tests/it/support/pty.rs"]
mod pty;
mod svg;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use svg::Frame;

/// Below 100 columns, the header has no clock.
const COLUMNS: u16 = 98;

struct Shot {
    keys: &'static str,
    /// What the screen shows once the keys have had their effect.
    awaited: &'static str,
    caption: &'static str,
}

const PICTURE: [Shot; 1] = [Shot {
    // Down to a line that never ran, and back to one with several tests.
    keys: "\t\tjjjjjjjjjjkkkkkkk",
    awaited: "Line 26",
    caption: "",
}];

/// Only the last of these shots is kept.
const CHECKS: [Shot; 4] = [
    Shot {
        keys: "\tC",
        awaited: "altered code?",
        caption: "",
    },
    Shot {
        keys: "\r",
        awaited: "only run",
        caption: "",
    },
    Shot {
        keys: "A\tjjj",
        awaited: "checked by",
        caption: "",
    },
    Shot {
        keys: "jk",
        awaited: "who runs",
        caption: "",
    },
];

const RECORDING: [Shot; 8] = [
    Shot {
        keys: "",
        awaited: "can go",
        caption: "noren demo: each line has its number of tests, and ◆ where that is one",
    },
    Shot {
        keys: "\t\tjjj\r",
        awaited: "Line 26",
        caption: "Enter on a line lists its tests, and shows the code of each",
    },
    Shot {
        keys: "\r",
        awaited: "only this",
        caption: "Enter on a test shows what it runs, and what it misses",
    },
    Shot {
        keys: "?",
        awaited: "Here",
        caption: "? lists what you can do here",
    },
    Shot {
        keys: "prune",
        awaited: "› prune",
        caption: "Typing filters the list, and Enter runs the action",
    },
    Shot {
        keys: "\r",
        awaited: "copy of",
        caption: "Each test that can go is shown beside the one that stands in for it",
    },
    Shot {
        keys: "P",
        awaited: "-func TestGet_ReturnsError",
        caption: "P shows the patch",
    },
    Shot {
        keys: "\r",
        awaited: "of 67 tests",
        caption: "Enter deletes the copy, and proves that the rest still pass",
    },
];

fn main() -> Result<ExitCode> {
    // Given arguments, this program is noren, so it can run itself in the pseudo-terminal.
    if std::env::args().len() > 1 {
        return Ok(noren::run(std::env::args_os()));
    }
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
    let save = |name: &str, frames: &[Frame]| -> Result<()> {
        Ok(std::fs::write(assets.join(name), svg::draw(frames)?)?)
    };
    save("explorer.svg", &film(&PICTURE, 22)?)?;
    save("checks.svg", &film(&CHECKS, 26)?[CHECKS.len() - 1..])?;
    save("recording.svg", &film(&RECORDING, 28)?)?;
    Ok(ExitCode::SUCCESS)
}

fn film(shots: &[Shot], rows: u16) -> Result<Vec<Frame>> {
    let program = std::env::current_exe()?;
    let command_line = [&program.to_string_lossy(), "demo", "--theme", "dark"];
    let folder = tempfile::tempdir()?;
    let mut terminal = pty::Pty::start(&command_line, folder.path(), (COLUMNS, rows), &[]);
    terminal.wait_for("can go");
    let mut frames = Vec::new();
    for shot in shots {
        terminal.send(shot.keys).wait_for(shot.awaited);
        // Syntax colours follow the text.
        while let Ok(chunk) = terminal.output.recv_timeout(Duration::from_secs(1)) {
            terminal.parser.process(&chunk);
        }
        frames.push(Frame {
            screen: terminal.parser.screen().clone(),
            caption: shot.caption.to_owned(),
        });
    }
    terminal.send("\x03").child.wait()?;
    Ok(frames)
}
