//! A `build.rs` that fails the build when a shader has a divergence bug.
//!
//! Add `wavelane` under `[build-dependencies]` with `default-features = false`. To try this as it stands:
//! `cargo run --example check_in_build_script -- FOLDER`.

use std::error::Error;
use std::io::{Write, stderr, stdout};

use wavelane::{CheckOptions, Language, Purpose, Severity, Shader, SourceOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).unwrap_or("shaders".into());
    writeln!(stdout(), "cargo::rerun-if-changed={folder}")?;
    let mut source = SourceOptions::default();
    source.purpose = Purpose::Inspect;

    let mut bugs = 0;
    for entry in std::fs::read_dir(&folder)? {
        let path = entry?.path();
        if Language::of_name(&path).is_none() {
            continue;
        }
        let name = path.display().to_string();
        let shader = Shader::load(&path, &source).map_err(|error| format!("{name}: {error}"))?;
        for finding in wavelane::check(&shader, &CheckOptions::default())? {
            writeln!(stderr(), "{}", wavelane::render(&finding, &shader, &name, false))?;
            bugs += usize::from(finding.severity > Severity::Note);
        }
    }
    if bugs > 0 { Err(format!("divergence bugs in {folder}: {bugs}").into()) } else { Ok(()) }
}
