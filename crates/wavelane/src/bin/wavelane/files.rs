//! Finding shaders in folders, and writing output files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use wavelane::Language;

use crate::console;
use crate::outcome::Failure;

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A file to work on, or a folder that could not be listed.
pub struct Found {
    pub path: PathBuf,
    pub problem: Option<String>,
}

/// Replaces each folder among `paths` by the shaders under it, sorted by name. Inside a folder, hidden entries and
/// links to folders are passed over.
pub fn find_shaders(paths: &[PathBuf]) -> Vec<Found> {
    let mut found = Vec::new();
    for root in paths {
        let before = found.len();
        let mut pending = vec![(root.clone(), !is_standard_stream(root) && root.is_dir())];
        while let Some((path, is_folder)) = pending.pop() {
            match is_folder.then(|| entries(&path)) {
                None => found.push(Found { path, problem: None }),
                Some(Ok(entries)) => pending.extend(entries.into_iter().rev()),
                Some(Err(error)) => found.push(Found { path, problem: Some(format!("cannot list it: {error}")) }),
            }
        }
        if found.len() == before {
            found.push(Found { path: root.clone(), problem: Some("there is no shader in this folder".into()) });
        }
    }
    found
}

/// The shaders and folders in `folder`, each with whether it is a folder.
fn entries(folder: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, is_folder) = (entry.path(), entry.file_type()?.is_dir());
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && (is_folder || is_shader(&path)) {
            entries.push((path, is_folder));
        }
    }
    entries.sort();
    Ok(entries)
}

fn is_shader(path: &Path) -> bool {
    let has_magic = || {
        let mut word = [0; 4];
        File::open(path).and_then(|mut file| file.read_exact(&mut word)).is_ok() && wavelane_spirv::raw::is_spirv(&word)
    };
    path.is_file() && (Language::of_name(path).is_some() || has_magic())
}

/// Writes an output file whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    if is_standard_stream(path) {
        return console::print(bytes);
    }
    replace(path, bytes.as_ref())
        .map_err(|error| Failure::new(format!("cannot write it: {}", error.kind())).in_file(path))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must be written to, not replaced.
        return fs::write(path, bytes);
    }
    // Through a link, it is the file at the far end that changes.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().prefix(".wavelane").make_in(folder, |path| File::create_new(path))?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
