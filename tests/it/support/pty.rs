//! A program in a pseudo-terminal, and the screen that it draws. The picture and the benchmarks use it too.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

/// Only a failing test waits this long.
pub const DEADLINE: Duration = Duration::from_secs(180);
/// With this, no mutant is taken for an endless loop because the machine is busy.
pub const MUTANT_SLACK: &str = "3m";
/// A telemetry folder for `go` whose mode is off. With a new config folder for each test, `go`
/// would otherwise start an uploader and make its counter files each time.
pub const GO_TELEMETRY_OFF: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/go-telemetry");

/// These would let the terminal that runs the tests show through.
const NOT_INHERITED: [&str; 5] = [
    "NO_COLOR",
    "VISUAL",
    "COLORFGBG",
    "DISPLAY",
    "WAYLAND_DISPLAY",
];

pub struct Pty {
    pub child: Box<dyn Child + Send + Sync>,
    pub parser: vt100::Parser,
    pub output: Receiver<Vec<u8>>,
    input: Box<dyn Write + Send>,
    _master: Box<dyn MasterPty + Send>,
}

impl Pty {
    pub fn start(
        command_line: &[&str],
        folder: &Path,
        (cols, rows): (u16, u16),
        environment: &[(&str, &str)],
    ) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .expect("a pseudo-terminal");
        let mut command = CommandBuilder::new(command_line[0]);
        command.args(&command_line[1..]);
        command.cwd(folder);
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        command.env("XDG_CONFIG_HOME", folder.join(".config"));
        command.env("XDG_STATE_HOME", folder.join(".state"));
        command.env("TEST_TELEMETRY_DIR", GO_TELEMETRY_OFF);
        command.env("NOREN_MUTANT_SLACK", MUTANT_SLACK);
        command.env("NOREN_CALL_GRAPH", "off");
        command.env("TERM", "xterm-256color");
        command.env("LC_ALL", "C.UTF-8");
        command.env("COLORTERM", "truecolor");
        for (name, value) in environment {
            command.env(name, value);
        }
        let child = pair
            .slave
            .spawn_command(command)
            .expect("the program starts");
        let output = read_in_background(pair.master.try_clone_reader().expect("a reader"));
        let size = |cells: u16| NonZeroU16::new(cells).expect("a size");
        let parser = vt100::Parser::new(size(rows), size(cols), 0);
        let input = pair.master.take_writer().expect("a writer");
        Self {
            child,
            parser,
            output,
            input,
            _master: pair.master,
        }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.input
            .write_all(keys.as_bytes())
            .expect("the program reads");
        self
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, done: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let began = Instant::now();
        while !done(self.parser.screen()) {
            let Ok(chunk) = self
                .output
                .recv_timeout(DEADLINE.saturating_sub(began.elapsed()))
            else {
                panic!("never saw {what}:\n{}", self.parser.screen().contents());
            };
            self.parser.process(&chunk);
        }
        self
    }

    #[track_caller]
    pub fn wait_for(&mut self, words: &str) -> &mut Self {
        self.wait_until(words, |screen| screen.contents().contains(words))
    }
}

fn read_in_background(mut reader: Box<dyn Read + Send>) -> Receiver<Vec<u8>> {
    let (chunks, output) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            let _ = chunks.send(buffer[..length].to_vec());
        }
    });
    output
}

impl Drop for Pty {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
        }
    }
}
