//! `--save-kernels`: each module in a file, with the pipeline's constants as its defaults.

use std::fs;
use std::path::PathBuf;

use wavelane::Shader;

use super::{Program, Recipe};
use crate::journal;
use crate::settings::settings;

const NAME_LIMIT: usize = 100;

/// `NAME-HASH.waveN.spv`. The name comes from the program, so only plain characters of it are kept.
fn path(recipe: &Recipe, name: Option<&str>) -> Option<PathBuf> {
    let folder = settings().ok()?.save_kernels.as_ref()?;
    let name = name.filter(|name| *name != recipe.name()).unwrap_or(&recipe.entry);
    let plain: String =
        name.chars().take(NAME_LIMIT).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    Some(folder.join(format!("{plain}-{}.wave{}.spv", recipe.digest(), recipe.wave_size)))
}

fn write(path: Option<PathBuf>, shader: &Shader) {
    if let Some(path) = path
        && let Err(error) = fs::write(&path, shader.spirv())
    {
        journal::refuse(format!("cannot save {}: {error}", path.display()));
    }
}

pub fn save(program: &Program, name: Option<&str>) {
    write(path(&program.recipe, name), &program.shader);
}

pub fn save_refused(recipe: &Recipe, shader: &Shader) {
    write(path(recipe, None), shader);
}

pub fn rename(program: &Program, from: &str, to: &str) {
    // Another pipeline with the same code may have taken the file already.
    let _ = path(&program.recipe, Some(from)).map(fs::remove_file);
    save(program, Some(to));
}
