//! Screen tests: a folder, some keys, and what the screen then shows.

mod advice;
mod checks;
mod explore;
mod help;
mod hunt;
mod redundancy;
mod reload;
mod screen;
mod test_pane;
mod workers;
