//! One machine's share of some work.

use std::str::FromStr;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// Which of the shards this is, counting from 1.
    pub number: usize,
    pub of: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((number, of)) = text.split_once('/')
            && let Ok(number) = number.parse()
            && let Ok(of) = of.parse()
            && (1..=of).contains(&number)
        {
            return Ok(Self { number, of });
        }
        Err("write it as I/N, with I from 1 to N")
    }
}
