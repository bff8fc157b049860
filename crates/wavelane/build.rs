//! Links the command at a fixed address on Linux.
//!
//! Build systems start it once a shader, and relocating its tables would take longer than checking most shaders.

use std::env::var;
use std::io::{Result, Write, stdout};

fn main() -> Result<()> {
    writeln!(stdout(), "cargo::rerun-if-changed=build.rs")?;
    let is_glibc = var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"));
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_glibc && !is_static {
        writeln!(stdout(), "cargo::rustc-link-arg-bins=-no-pie")?;
    }
    Ok(())
}
