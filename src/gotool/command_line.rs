//! The command line of a `go` that someone else has started.

/// The words after `go`.
pub struct GoCommandLine<'a> {
    pub verb: &'a str,
    pub folder: &'a str,
    /// The verb and any `-C`, which must come before other flags.
    pub opening: &'a [String],
    pub rest: &'a [String],
}

impl<'a> GoCommandLine<'a> {
    pub fn of(words: &'a [String]) -> Option<Self> {
        let (verb, folder, length) = match words {
            [flag, folder, verb, ..] | [verb, flag, folder, ..] if flag == "-C" => {
                (verb, &**folder, 3)
            }
            [flag, verb, ..] | [verb, flag, ..] if flag.starts_with("-C=") => {
                (verb, flag.trim_start_matches("-C="), 2)
            }
            [verb, ..] => (verb, ".", 1),
            [] => return None,
        };
        Some(Self {
            verb,
            folder,
            opening: &words[..length],
            rest: &words[length..],
        })
    }
}
