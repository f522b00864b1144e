//! The names that Go itself declares.

const INTEGER_TYPES: &str =
    "byte rune int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr";
const OTHER_BASIC_TYPES: &str = "bool string float32 float64 complex64 complex128";
const FUNCTIONS: &str = "append cap clear close complex copy delete imag len make max min new \
    panic print println real recover";

pub(in crate::syntax) fn is_integer_type(name: &str) -> bool {
    is_among(name, INTEGER_TYPES)
}

/// Whether a name is that of a number, `bool` or `string`.
pub(in crate::syntax) fn is_basic_type(name: &str) -> bool {
    is_integer_type(name) || is_among(name, OTHER_BASIC_TYPES)
}

pub(in crate::syntax) fn is_built_in_function(name: &str) -> bool {
    is_among(name, FUNCTIONS)
}

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == name)
}
