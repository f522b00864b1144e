//! The table of a package's blocks that `go tool cover` compiles into it.

/// Each block's file and five numbers, function by function.
pub type Function = (String, Vec<[u32; 5]>);

const FUNCTION_COUNT_AT: usize = 40;
const HEADER_BYTES: usize = 44;

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn number(&mut self) -> Option<usize> {
        let length = 1 + self.0.iter().take(5).position(|byte| byte & 0x80 == 0)?;
        Some(
            self.0
                .split_off(..length)?
                .iter()
                .rev()
                .fold(0, |n, byte| n << 7 | usize::from(byte & 0x7f)),
        )
    }

    fn text(&mut self) -> Option<String> {
        let length = self.number()?;
        Some(String::from_utf8_lossy(self.0.split_off(..length)?).into_owned())
    }
}

/// After the header come an offset per function, the strings, and then the functions in order.
pub fn decode(bytes: &[u8]) -> Option<Vec<Function>> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let functions = word(FUNCTION_COUNT_AT)?;
    let mut reader = Reader(bytes.get(HEADER_BYTES + 4 * functions..)?);
    let strings: Vec<String> = (0..reader.number()?)
        .map(|_| reader.text())
        .collect::<Option<_>>()?;
    let function = |index: usize| {
        let start = word(HEADER_BYTES + 4 * index)
            .filter(|&start| start >= bytes.len() - reader.0.len())?;
        reader = Reader(bytes.get(start..)?);
        let (blocks, _name, file) = (reader.number()?, reader.number()?, reader.number()?);
        let mut next = || reader.number().map(|number| number as u32);
        let blocks = (0..blocks)
            .map(|_| Some([next()?, next()?, next()?, next()?, next()?]))
            .collect::<Option<_>>()?;
        Some((strings.get(file)?.clone(), blocks))
    };
    (0..functions).map(function).collect()
}
