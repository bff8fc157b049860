//! Finding shaders in folders, and writing output files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wavelane::{Language, SourceError};

use crate::console;
use crate::outcome::Failure;

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Reads a text that is no shader, by the same rules as one. A failure does not yet name the file.
pub fn read_text(path: &Path) -> Result<String, SourceError> {
    if is_standard_stream(path) { wavelane::read_text(io::stdin()) } else { wavelane::read_text(File::open(path)?) }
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

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same(first: &Path, second: &Path) -> bool {
    !is_standard_stream(first)
        && !is_standard_stream(second)
        && destination(first).is_ok_and(|first| destination(second).is_ok_and(|second| first == second))
}

/// Fails if writing `output` would destroy `shader`.
pub fn spare(shader: &Path, output: &Path) -> Result<(), Failure> {
    if is_same(shader, output) {
        return Err(Failure::new("the output would replace this shader; give it another name").in_file(shader));
    }
    Ok(())
}

/// Writes an output file whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    write_together(&[(path, bytes)])
}

/// Replaces no file until all have been written under other names.
pub fn write_together(outputs: &[(&Path, impl AsRef<[u8]>)]) -> Result<(), Failure> {
    let failed = |path, error| Failure::new(format_args!("cannot write it: {error}")).in_file(path);
    let mut drafts = Vec::new();
    for &(path, ref bytes) in outputs {
        if is_standard_stream(path) {
            console::print(bytes)?;
        } else if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            // A device or a pipe must be written to, not replaced.
            fs::write(path, bytes).map_err(|error| failed(path, error))?;
        } else {
            drafts.push((path, draft(path, bytes.as_ref()).map_err(|error| failed(path, error))?));
        }
    }
    drafts.into_iter().try_for_each(|(path, (file, destination))| {
        file.persist(destination).map(drop).map_err(|error| failed(path, error.error))
    })
}

/// Through a link, it is the file at the far end that changes.
fn destination(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}

/// A temporary file that holds `bytes`, and the name that it is to take.
fn draft(path: &Path, bytes: &[u8]) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = destination(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().prefix(".wavelane").make_in(folder, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(&path) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    Ok((file, path))
}
