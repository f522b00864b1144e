//! The common verbs of package `fmt`. What cannot be worked out is left as an unknown stretch.

use super::names::push_printable;
use super::value::{Order, Text, Value};

const WIDEST: usize = 200;

#[derive(Default)]
struct Verb<'f> {
    flags: &'f [u8],
    width: usize,
    precision: Option<usize>,
    letter: u8,
}

pub(super) fn sprintf(mut format: &[u8], arguments: &[Value<'_>]) -> Option<Text> {
    let mut arguments = arguments.iter();
    let mut pieces = Vec::new();
    while let Some(at) = memchr::memchr(b'%', format) {
        pieces.push(Text::new(&format[..at]));
        format = &format[at + 1..];
        let verb = Verb::take(&mut format)?;
        pieces.push(match verb.letter {
            b'%' => Text::new("%"),
            _ => verb.apply(arguments.next()?),
        });
    }
    pieces.push(Text::new(format));
    arguments.next().is_none().then(|| Text::concat(pieces))
}

/// What `fmt.Sprint` gives. It puts a space between two operands if neither is a string.
pub(super) fn sprint(arguments: &[Value<'_>]) -> Text {
    let is_text = |value: &Value<'_>| matches!(value.underlying(), Value::Text(_));
    let is_unknown = |value: &Value<'_>| matches!(value, Value::Unknown);
    let mut pieces = Vec::new();
    for (index, value) in arguments.iter().enumerate() {
        let neighbours = &arguments[index.saturating_sub(1)..=index];
        if index > 0
            && !neighbours
                .iter()
                .any(|value| is_text(value) || is_unknown(value))
        {
            pieces.push(Text::new(" "));
        }
        pieces.push(Verb::plain().apply(value));
    }
    Text::concat(pieces)
}

pub(super) fn quote(bytes: &[u8]) -> String {
    let mut quoted = String::from('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if matches!(character, '"' | '\\') {
                quoted.push('\\');
            }
            push_printable(character, &mut quoted);
        }
        for byte in chunk.invalid() {
            quoted.push_str(&format!("\\x{byte:02x}"));
        }
    }
    quoted.push('"');
    quoted
}

fn take_while<'f>(format: &mut &'f [u8], belongs: impl Fn(&u8) -> bool) -> &'f [u8] {
    let length = format.iter().take_while(|byte| belongs(byte)).count();
    let (taken, rest) = format.split_at(length);
    *format = rest;
    taken
}

fn take_number(format: &mut &[u8]) -> Option<usize> {
    match take_while(format, u8::is_ascii_digit) {
        [] => Some(0),
        digits => str::from_utf8(digits)
            .ok()?
            .parse()
            .ok()
            .filter(|&n| n <= WIDEST),
    }
}

impl<'f> Verb<'f> {
    fn plain() -> Self {
        Self {
            letter: b'v',
            ..Self::default()
        }
    }

    /// Reads one verb from `format`, which starts after the `%`. `None` for `*` and `[1]`, which
    /// change what later verbs take.
    fn take(format: &mut &'f [u8]) -> Option<Self> {
        let flags = take_while(format, |byte| b"+-# 0".contains(byte));
        let width = take_number(format)?;
        let mut precision = None;
        if let Some(rest) = format.strip_prefix(b".") {
            *format = rest;
            precision = Some(take_number(format)?);
        }
        let (&letter, rest) = format.split_first()?;
        *format = rest;
        (letter.is_ascii_alphabetic() || letter == b'%').then_some(Self {
            flags,
            width,
            precision,
            letter,
        })
    }

    fn apply(&self, value: &Value<'_>) -> Text {
        if let Value::Text(text) = value
            && matches!(self.letter, b's' | b'v')
            && self.flags.is_empty()
            && self.width == 0
            && self.precision.is_none()
        {
            return text.clone();
        }
        self.written(value).map_or_else(Text::unknown, Text::new)
    }

    fn written(&self, value: &Value<'_>) -> Option<Vec<u8>> {
        let is_supported = |flag: &u8| b"-0".contains(flag) || (*flag, self.letter) == (b'+', b'v');
        let takes_precision = matches!(value, Value::Float(_));
        if !self.flags.iter().all(is_supported) || (self.precision.is_some() && !takes_precision) {
            return None;
        }
        let bare = match (self.letter, value) {
            // `String` methods are not asked by these verbs.
            (b'd' | b't', Value::Named(inner)) => return self.written(inner),
            (_, Value::Table(table)) if table.order == Order::AsWritten => {
                let elements = table.rows.iter().map(|row| self.written(&row.value));
                let elements: Vec<Vec<u8>> = elements.take(WIDEST + 1).collect::<Option<_>>()?;
                let list = [b"[", &elements.join(&b' ')[..], b"]"].concat();
                return (list.len() <= WIDEST && matches!(self.letter, b'v' | b'd'))
                    .then_some(list);
            }
            (b's' | b'v', Value::Text(text)) => text.known()?.to_vec(),
            (b'q', Value::Text(text)) => quote(text.known()?).into(),
            (b't' | b'v', Value::Bool(truth)) => truth.to_string().into(),
            (_, Value::Integer(number)) => self.integer(*number)?.into(),
            (_, Value::Float(number)) => self.float(*number)?.into(),
            _ => return None,
        };
        Some(self.padded(bare))
    }

    fn integer(&self, number: i128) -> Option<String> {
        let sign = if number < 0 { "-" } else { "" };
        let size = number.unsigned_abs();
        Some(match self.letter {
            b'd' | b'v' => number.to_string(),
            b'x' => format!("{sign}{size:x}"),
            b'X' => format!("{sign}{size:X}"),
            b'o' => format!("{sign}{size:o}"),
            b'b' => format!("{sign}{size:b}"),
            b'c' => char::from_u32(u32::try_from(number).ok()?)?.to_string(),
            _ => return None,
        })
    }

    fn float(&self, number: f64) -> Option<String> {
        let needs_no_exponent = number == 0.0 || (1e-4..1e6).contains(&number.abs());
        match (self.letter, self.precision) {
            (b'f', precision) => Some(format!("{number:.*}", precision.unwrap_or(6))),
            (b'v' | b'g', None) if needs_no_exponent => Some(number.to_string()),
            _ => None,
        }
    }

    fn padded(&self, mut bare: Vec<u8>) -> Vec<u8> {
        let length = String::from_utf8_lossy(&bare).chars().count();
        let (at, filler) = if self.flags.contains(&b'-') {
            (bare.len(), b' ')
        } else if self.flags.contains(&b'0') {
            (usize::from(bare.starts_with(b"-")), b'0')
        } else {
            (0, b' ')
        };
        let missing = self.width.saturating_sub(length);
        bare.splice(at..at, std::iter::repeat_n(filler, missing));
        bare
    }
}
