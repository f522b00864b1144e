//! Takes the terminal over, and gives it back however the program ends.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;

use super::plain_terminal;
use super::theme::{self, Depth};
use crate::base::job_control;

pub struct Screen {
    terminal: Terminal<CrosstermBackend<FrameWriter>>,
    reads_utf8: bool,
}

/// Collects a frame, and writes it at once.
struct FrameWriter {
    bytes: Vec<u8>,
    depth: Depth,
}

/// Who has the terminal. A stop signal changes that from another thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TerminalOwner {
    Explorer,
    Editor,
    Shell,
}

static HOLDER: Mutex<TerminalOwner> = Mutex::new(TerminalOwner::Explorer);

fn holder() -> MutexGuard<'static, TerminalOwner> {
    HOLDER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Write for FrameWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.bytes);
        if self.depth == Depth::Sixteen {
            bytes = plain_terminal::with_basic_colours(&bytes);
        }
        let mut out = io::stdout().lock();
        out.write_all(&bytes)?;
        out.flush()
    }
}

/// Answers a stop signal: gives the terminal back, stops, and takes it again when noren goes on.
#[cfg(unix)]
pub fn stop() -> io::Result<()> {
    let mut holder = holder();
    if *holder == TerminalOwner::Explorer {
        leave();
    }
    signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP)?;
    if *holder == TerminalOwner::Editor {
        return Ok(());
    }
    *holder = TerminalOwner::Explorer;
    enter()
}

/// Gives the terminal to the shell, and sends the signal that [`stop`] answers.
pub fn suspend() {
    if cfg!(unix) {
        let mut holder = holder();
        leave();
        *holder = TerminalOwner::Shell;
        job_control::suspend();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    // Without bracketed paste, pasted text would be taken for commands.
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        EnableMouseCapture,
        EnableBracketedPaste
    )
}

fn leave() {
    let _ = execute!(
        io::stdout(),
        EndSynchronizedUpdate,
        DisableBracketedPaste,
        DisableMouseCapture,
        LeaveAlternateScreen,
        cursor::Show
    );
    let _ = terminal::disable_raw_mode();
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            previous(panic);
            // After a worker's panic, the main thread would go on drawing over the shell.
            std::process::exit(101);
        }));
        let output = FrameWriter {
            bytes: Vec::new(),
            depth: theme::depth(),
        };
        let screen = Self {
            terminal: Terminal::new(CrosstermBackend::new(output))?,
            reads_utf8: plain_terminal::reads_utf8(),
        };
        enter()?;
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        let holder = holder();
        if *holder != TerminalOwner::Explorer {
            return Ok(());
        }
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(|frame| {
            draw(frame.buffer_mut());
            if !self.reads_utf8 {
                plain_terminal::use_ascii(frame.buffer_mut());
            }
        })?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    /// Makes the next frame paint every cell.
    pub fn clear(&mut self) -> io::Result<()> {
        self.terminal.swap_buffers();
        execute!(self.terminal.backend_mut(), Clear(ClearType::All))
    }

    /// Gives the terminal back while an editor runs.
    pub fn lend<T>(&mut self, task: impl FnOnce() -> T) -> io::Result<T> {
        *holder() = TerminalOwner::Editor;
        leave();
        let result = task();
        *holder() = TerminalOwner::Explorer;
        enter()?;
        self.clear()?;
        Ok(result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}
