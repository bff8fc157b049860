//! MLIR's spelling of lists, strings and numbers.

use std::fmt::Display;

use wavelane_spirv::resolved::FloatFormat;

use crate::types::Kind;

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    joined(items, ", ")
}

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// `text` between `open` and `close`, or nothing if it is empty.
pub fn optional(open: &str, text: &str, close: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{open}{text}{close}") }
}

/// A string literal of printable ASCII, so that no name can end it or its line.
pub fn quoted(bytes: &[u8]) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", bytes.iter().copied().map(escape).collect::<String>())
}

pub fn symbol(name: &[u8]) -> String {
    let is_bare = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_bare { format!("@{}", name.escape_ascii()) } else { format!("@{}", quoted(name)) }
}

/// A scalar of the type `kind`, without its type.
pub fn number(kind: &Kind, bits: u64) -> String {
    match *kind {
        Kind::Bool => (bits != 0).to_string(),
        Kind::Int { width, is_signed: true } => ((bits as i64) << (64 - width) >> (64 - width)).to_string(),
        Kind::Int { width, .. } => (bits << (64 - width) >> (64 - width)).to_string(),
        Kind::Float(format) => {
            let value = match format {
                FloatFormat::F32 => f32::from_bits(bits as u32).into(),
                FloatFormat::F64 => f64::from_bits(bits),
                // These are always written as their bits.
                FloatFormat::F16 | FloatFormat::BFloat16 | FloatFormat::Float8E4M3 | FloatFormat::Float8E5M2 => {
                    f64::NAN
                }
            };
            // MLIR reads a decimal as a double first, so only one that is exact as a double is safe.
            let decimal = format!("{value:?}");
            let is_short = decimal.len() < 12 && decimal.contains('.') && !decimal.contains('e');
            if is_short { decimal } else { format!("{bits:#X}") }
        }
        _ => bits.to_string(),
    }
}
