//! Finds the shaders in folders, and all there that may be a shader and cannot be read.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use wavelane::Language;

use crate::files::is_standard_stream;
use crate::unread;

pub struct Found {
    pub path: PathBuf,
    pub kind: Kind,
}

pub enum Kind {
    Shader,
    /// A shader, by its looks, that a search of a folder does not read, and why.
    Unread(String),
    /// What could not be looked into, and why.
    Broken(String),
}

/// Replaces each folder among `paths` by what is found under it, sorted by name. Hidden entries are passed over.
pub fn find_shaders(paths: &[PathBuf]) -> Vec<Found> {
    let is_folder = |path: &Path| !is_standard_stream(path) && path.is_dir();
    let real_paths: Vec<_> = paths.iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
    let mut found = Vec::new();
    for path in paths {
        if !is_folder(path) {
            found.push(Found { path: path.clone(), kind: Kind::Shader });
            continue;
        }
        let mut inside = search(path, Some(&real_paths));
        if inside.is_empty() {
            inside.push(Found { path: path.clone(), kind: Kind::Broken("there is no shader in this folder".into()) });
        }
        found.append(&mut inside);
    }
    // What is also given by name is read as the flags say.
    let is_given = |path: &Path| fs::canonicalize(path).is_ok_and(|path| real_paths.contains(&path));
    found.retain(|found| !(matches!(found.kind, Kind::Unread(_)) && is_given(&found.path)));
    found
}

/// With `given`, the real paths of the command's arguments, it also reports the links to other folders of shaders.
fn search(root: &Path, given: Option<&[PathBuf]>) -> Vec<Found> {
    let (mut found, mut headers) = (Vec::new(), Vec::new());
    let mut pending = vec![(root.to_owned(), true)];
    while let Some((path, is_folder)) = pending.pop() {
        let kind = match is_folder.then(|| entries(&path)) {
            Some(Ok(entries)) => {
                pending.extend(entries.into_iter().rev().map(|(path, ty)| (path, ty.is_dir())));
                continue;
            }
            Some(Err(error)) => Some(Kind::Broken(format!("cannot list it: {error}"))),
            None if path.is_dir() => given.and_then(|given| linked_folder(&path, given)),
            None => file(&path),
        };
        match kind {
            Some(kind) => found.push(Found { path, kind }),
            None => headers.extend(unread::may_be_header(&path).then_some(path)),
        }
    }
    if found.iter().any(|found| matches!(found.kind, Kind::Unread(_))) {
        let sources = found.iter().filter(|found| !matches!(found.kind, Kind::Broken(_))).map(|found| &found.path);
        let includes = unread::Includes::of(sources.cloned().collect(), headers);
        found.retain(|found| !(matches!(found.kind, Kind::Unread(_)) && includes.has(&found.path)));
    }
    found
}

fn entries(folder: &Path) -> io::Result<Vec<(PathBuf, FileType)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            entries.push((entry.path(), entry.file_type()?));
        }
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

fn linked_folder(link: &Path, given: &[PathBuf]) -> Option<Kind> {
    let target = fs::canonicalize(link).ok()?;
    let is_round_or_inside = given.iter().any(|path| target.starts_with(path) || path.starts_with(&target));
    (!is_round_or_inside && !search(link, None).is_empty())
        .then(|| Kind::Unread("links to folders are not followed; give this one by name".into()))
}

/// `None` for what is plainly no shader.
fn file(path: &Path) -> Option<Kind> {
    let is_named = Language::of_name(path).is_some();
    let examine = || -> io::Result<Option<Kind>> {
        // Opening a pipe would wait for a writer.
        if !fs::metadata(path)?.is_file() {
            return Ok(is_named.then(|| Kind::Broken("it is not a regular file".into())));
        }
        if is_named {
            return Ok(Some(Kind::Shader));
        }
        let mut word = Vec::new();
        File::open(path)?.take(4).read_to_end(&mut word)?;
        Ok(if wavelane_spirv::raw::is_spirv(&word) {
            Some(Kind::Shader)
        } else {
            unread::reason(path).map(Kind::Unread)
        })
    };
    examine().unwrap_or_else(|error| {
        // A name with no extension may be SPIR-V, or a link to a folder.
        let may_matter = is_named || unread::has_shader_suffix(path) || path.extension().is_none();
        may_matter.then(|| Kind::Broken(format!("cannot read it: {error}")))
    })
}
