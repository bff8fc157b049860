//! The named values in a flag's settings.

/// A name in lower case, with `_` for `-`.
pub fn plain(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace('-', "_")
}

pub fn find<T: Copy>(name: &str, known: &[(&str, T)]) -> Option<T> {
    let name = plain(name);
    known.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

/// The value of `setting=name`.
pub fn choose<T: Copy>(setting: &str, name: &str, known: &[(&str, T)]) -> Result<T, String> {
    find(name, known).ok_or_else(|| format!("`{setting}` cannot be `{name}`; it takes {}", list(known)))
}

pub fn list<T>(known: &[(&str, T)]) -> String {
    known.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}
