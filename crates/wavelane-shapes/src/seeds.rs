//! The seeds of every random test.

use std::env;
use std::ops::Range;

/// The range in `WAVELANE_SEEDS`, written as in `1000..3000`, or else `default`.
pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = env::var("WAVELANE_SEEDS") else { return default };
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("WAVELANE_SEEDS should be a range such as 1000..3000")
}
