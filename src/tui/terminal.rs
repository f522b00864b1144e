//! Takes the terminal over, and gives it back however the program ends.

use std::io::{self, BufWriter, Stdout};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stdout>>>);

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
        let screen = Self(Terminal::new(CrosstermBackend::new(
            BufWriter::with_capacity(1 << 16, io::stdout()),
        ))?);
        enter()?;
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(draw)?;
        execute!(self.0.backend_mut(), EndSynchronizedUpdate)
    }

    /// Makes the next frame paint every cell.
    pub fn clear(&mut self) -> io::Result<()> {
        self.0.swap_buffers();
        execute!(self.0.backend_mut(), Clear(ClearType::All))
    }

    /// Gives the terminal back while `task` runs.
    pub fn lend<T>(&mut self, task: impl FnOnce() -> T) -> io::Result<T> {
        leave();
        let result = task();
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
