//! Temporary files and folders, listed so that a program can remove them when a signal ends it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file or a folder that is removed when this is dropped. It is not part of the stable API.
#[derive(Debug)]
pub struct Temporary(PathBuf);

impl Temporary {
    /// A private folder in the system's place for them.
    pub fn folder() -> io::Result<Self> {
        let mut live = live();
        let path = tempfile::Builder::new().prefix("wavelane").tempdir()?.keep();
        live.push(path.clone());
        Ok(Self(path))
    }

    /// A hidden file in `folder`, with the permissions of any new file.
    pub fn file_in(folder: &Path) -> io::Result<(File, Self)> {
        let mut live = live();
        let file = tempfile::Builder::new().prefix(".wavelane").make_in(folder, |path| File::create_new(path))?;
        let (file, path) = file.keep()?;
        live.push(path.clone());
        Ok((file, Self(path)))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Renames each file, with no [`Self::remove_all_and`] in between. An error comes with the file's position.
    pub fn rename_all(files: &[(Self, PathBuf)]) -> Result<(), (usize, io::Error)> {
        let mut live = live();
        for (position, (file, name)) in files.iter().enumerate() {
            fs::rename(&file.0, name).map_err(|error| (position, error))?;
            live.retain(|path| *path != file.0);
        }
        Ok(())
    }

    /// Removes every one, and calls `end` before any thread can make another.
    pub fn remove_all_and(end: impl FnOnce()) {
        let mut live = live();
        live.drain(..).for_each(|path| remove(&path));
        end();
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut live = live();
        if let Some(position) = live.iter().position(|path| *path == self.0) {
            remove(&live.swap_remove(position));
        }
    }
}

fn remove(path: &Path) {
    // A tool that still runs may add its output to a folder while that is being emptied.
    let _ = if path.is_dir() {
        fs::remove_dir_all(path).or_else(|_| fs::remove_dir_all(path))
    } else {
        fs::remove_file(path)
    };
}
