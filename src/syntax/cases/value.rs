//! What the text of a test tells about a value.

use std::rc::Rc;

use crate::syntax::tree::Node;

/// How deep values may nest. It is limited because dropping a value recurses.
const MOST_NESTING: usize = 32;
const LONGEST_TEXT: usize = 1 << 16;

#[derive(Clone, Default)]
pub(super) enum Value<'a> {
    #[default]
    Unknown,
    Text(Text),
    Integer(i128),
    Float(f64),
    Bool(bool),
    /// Text or a number whose type may have a `String` method.
    Named(Rc<Value<'a>>),
    Struct(Rc<StructValue<'a>>),
    Table(Rc<TableValue<'a>>),
    Function(Closure<'a>),
    /// The `*testing.T` of the test or subtest that is being followed.
    TestingT,
}

/// A string with an unknown stretch between each two parts.
#[derive(Clone)]
pub(super) struct Text {
    /// The known parts, of which there is at least one.
    parts: Rc<[Vec<u8>]>,
}

/// A struct, or a pointer to one.
#[derive(Clone)]
pub(super) struct StructValue<'a> {
    /// The identifier that names the struct's type.
    pub type_name: Option<Node<'a>>,
    pub fields: Vec<StructField<'a>>,
    nesting: usize,
}

#[derive(Clone)]
pub(super) struct StructField<'a> {
    pub name: &'a str,
    pub value: Value<'a>,
}

/// A slice, an array or a map.
pub(super) struct TableValue<'a> {
    pub order: Order,
    pub rows: Vec<TableRowValue<'a>>,
    nesting: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    AsWritten,
    /// The order of a map, which is not defined.
    Random,
}

#[derive(Clone)]
pub(super) struct TableRowValue<'a> {
    pub key: Value<'a>,
    pub value: Value<'a>,
    /// Where the row is written, if that place makes no other row.
    pub node: Option<Node<'a>>,
}

/// The variables that some code sees: the index of the latest, which leads to the others.
#[derive(Clone, Copy, Default)]
pub(super) struct LocalScope {
    pub latest: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Closure<'a> {
    pub function: Node<'a>,
    pub scope: LocalScope,
}

impl Text {
    pub fn unknown() -> Self {
        Self {
            parts: Rc::new([Vec::new(), Vec::new()]),
        }
    }

    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            parts: Rc::new([bytes.into()]),
        }
    }

    pub fn parts(&self) -> &[Vec<u8>] {
        &self.parts
    }

    pub fn known(&self) -> Option<&[u8]> {
        match self.parts() {
            [whole] => Some(whole),
            _ => None,
        }
    }

    pub fn concat(pieces: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        let mut open = Vec::new();
        let mut size = 0;
        for piece in pieces {
            for (index, part) in piece.parts().iter().enumerate() {
                if index > 0 {
                    parts.push(std::mem::take(&mut open));
                }
                open.extend_from_slice(part);
                size += part.len() + 1;
            }
            if size > LONGEST_TEXT {
                return Self::unknown();
            }
        }
        parts.push(open);
        Self {
            parts: parts.into(),
        }
    }
}

impl<'a> Value<'a> {
    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Text(Text::new(bytes))
    }

    pub fn record(type_name: Option<Node<'a>>, fields: Vec<StructField<'a>>) -> Self {
        let inner = fields.iter().map(|field| field.value.nesting());
        match inner.max().unwrap_or(0) + 1 {
            MOST_NESTING.. => Self::Unknown,
            nesting => Self::Struct(Rc::new(StructValue {
                type_name,
                fields,
                nesting,
            })),
        }
    }

    pub fn table(order: Order, rows: Vec<TableRowValue<'a>>) -> Self {
        let inner = rows
            .iter()
            .map(|row| row.key.nesting().max(row.value.nesting()));
        match inner.max().unwrap_or(0) + 1 {
            MOST_NESTING.. => Self::Unknown,
            nesting => Self::Table(Rc::new(TableValue {
                order,
                rows,
                nesting,
            })),
        }
    }

    /// A slice of these rows, whose keys become their indexes.
    pub fn slice(mut rows: Vec<TableRowValue<'a>>) -> Self {
        for (row, index) in rows.iter_mut().zip(0..) {
            row.key = Self::Integer(index);
        }
        Self::table(Order::AsWritten, rows)
    }

    fn nesting(&self) -> usize {
        match self {
            Self::Struct(record) => record.nesting,
            Self::Table(table) => table.nesting,
            _ => 0,
        }
    }

    /// This value, as one of a type that is not predeclared.
    pub fn named(self) -> Self {
        match self {
            Self::Text(_) | Self::Integer(_) | Self::Float(_) | Self::Bool(_) => {
                Self::Named(Rc::new(self))
            }
            other => other,
        }
    }

    pub fn underlying(&self) -> &Self {
        match self {
            Self::Named(inner) => inner,
            other => other,
        }
    }

    /// What is known of the text of a value that must be a string.
    pub fn as_text(&self) -> Text {
        match self.underlying() {
            Self::Text(text) => text.clone(),
            _ => Text::unknown(),
        }
    }

    pub fn known_text(&self) -> Option<&[u8]> {
        match self.underlying() {
            Self::Text(text) => text.known(),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i128> {
        match self.underlying() {
            Self::Integer(number) => Some(*number),
            _ => None,
        }
    }

    pub fn is_testing_t(&self) -> bool {
        matches!(self, Self::TestingT)
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Struct(record) = self else {
            return None;
        };
        let field = record.fields.iter().find(|field| field.name == name)?;
        Some(&field.value)
    }

    pub fn with_field(&self, name: &'a str, value: Self) -> Self {
        let Self::Struct(record) = self else {
            return self.clone();
        };
        let mut fields = record.fields.clone();
        fields.retain(|field| field.name != name);
        fields.push(StructField { name, value });
        Self::record(record.type_name, fields)
    }

    /// The value of `self[key]`.
    pub fn element(&self, key: &Self) -> Option<&Self> {
        let Self::Table(table) = self else {
            return None;
        };
        let row = match table.order {
            Order::AsWritten => table.rows.get(usize::try_from(key.integer()?).ok()?),
            Order::Random => table
                .rows
                .iter()
                .find(|row| row.key.equals(key) == Some(true)),
        };
        Some(&row?.value)
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self.underlying(), other.underlying()) {
            (Self::Text(a), Self::Text(b)) => Some(a.known()? == b.known()?),
            (Self::Integer(a), Self::Integer(b)) => Some(a == b),
            (Self::Bool(a), Self::Bool(b)) => Some(a == b),
            _ => None,
        }
    }
}
