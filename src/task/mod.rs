//! A file per piece of work that runs the user's code or writes files.

pub mod unpack;
