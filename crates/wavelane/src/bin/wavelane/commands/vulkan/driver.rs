//! Finds the driver, and makes it the only one that a program sees.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use wavelane_journal::{SETTINGS_VARIABLE, Settings};

use crate::console::one_line;
use crate::outcome::Failure;

const PATH_VARIABLE: &str = "WAVELANE_VULKAN_DRIVER";

fn find() -> Result<PathBuf, Failure> {
    if let Some(path) = env::var_os(PATH_VARIABLE).map(PathBuf::from) {
        let failure = |error| Failure::new(format_args!("{error}; {PATH_VARIABLE} names it")).in_file(&path);
        // The loader would pass over a folder in silence.
        if path.is_dir() {
            return Err(failure(io::ErrorKind::IsADirectory.into()));
        }
        return path.canonicalize().map_err(failure);
    }
    let path = env::current_exe()?.canonicalize()?.with_file_name(format!("{DLL_PREFIX}wavelane_vulkan{DLL_SUFFIX}"));
    if path.is_file() {
        return Ok(path);
    }
    Err(Failure::with_lines(format_args!(
        "the Vulkan driver is not at {}\n\
         `cargo install` and `cargo run` leave it out. In Wavelane's source folder, `cargo build --release` builds both, and\n\
         `./install` or `pip install .` installs both. Or set {PATH_VARIABLE} to the driver's path.",
        one_line(path.display())
    )))
}

/// Writes the loader's manifest in `folder`, and sets the command's environment.
pub fn select(command: &mut Command, folder: &Path, settings: &Settings) -> Result<(), Failure> {
    let driver = serde_json::json!({"library_path": serde_json::to_value(find()?)?, "api_version": "1.3.0"});
    let manifest = std::path::absolute(folder.join("wavelane_icd.json"))?;
    fs::write(&manifest, format!("{:#}\n", serde_json::json!({"file_format_version": "1.0.0", "ICD": driver})))?;
    // Loaders before 1.3.207 know only the second name.
    command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
    for variable in ["VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"] {
        command.env_remove(variable);
    }
    command.env(SETTINGS_VARIABLE, serde_json::to_string(settings)?);
    Ok(())
}
