//! The table of a package's blocks that `go tool cover` compiles into it.

pub struct CoveredFunction {
    pub file: String,
    /// The function's blocks, each as the five numbers that `Block::new` takes.
    pub blocks: Vec<[u32; 5]>,
}

const FUNCTION_COUNT_AT: usize = 40;
const HEADER_BYTES: usize = 44;

/// Decodes a package's table into its functions, or gives `None` if it is damaged. After the header
/// come an offset per function, the strings, and then the functions in order.
pub fn decode(bytes: &[u8]) -> Option<Vec<CoveredFunction>> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let count = word(FUNCTION_COUNT_AT)?;
    let mut reader = MetadataReader {
        rest: bytes.get(HEADER_BYTES + 4 * count..)?,
    };
    let strings = reader.strings()?;

    let mut functions = Vec::new();
    for index in 0..count {
        let start = word(HEADER_BYTES + 4 * index)?;
        let read_so_far = bytes.len() - reader.rest.len();
        if start < read_so_far {
            return None;
        }
        reader.rest = bytes.get(start..)?;
        functions.push(reader.function(&strings)?);
    }
    Some(functions)
}

struct MetadataReader<'a> {
    rest: &'a [u8],
}

impl MetadataReader<'_> {
    /// Reads a LEB128 number of at most five bytes.
    fn number(&mut self) -> Option<usize> {
        let last = self.rest.iter().take(5).position(|byte| byte & 0x80 == 0)?;
        let bytes = self.rest.split_off(..=last)?;
        let digits = bytes.iter().rev().map(|byte| usize::from(byte & 0x7f));
        Some(digits.fold(0, |number, digit| number << 7 | digit))
    }

    fn strings(&mut self) -> Option<Vec<String>> {
        let mut strings = Vec::new();
        for _ in 0..self.number()? {
            let length = self.number()?;
            let bytes = self.rest.split_off(..length)?;
            strings.push(String::from_utf8_lossy(bytes).into_owned());
        }
        Some(strings)
    }

    fn function(&mut self, strings: &[String]) -> Option<CoveredFunction> {
        let count = self.number()?;
        let _name = self.number()?;
        let file = strings.get(self.number()?)?.clone();
        let mut blocks = Vec::new();
        for _ in 0..count {
            let mut numbers = [0; 5];
            for number in &mut numbers {
                *number = self.number()? as u32;
            }
            blocks.push(numbers);
        }
        Some(CoveredFunction { file, blocks })
    }
}
