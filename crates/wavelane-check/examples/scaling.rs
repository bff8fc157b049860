//! Times the checker on generated functions of 10,000 and 100,000 blocks.

#[path = "../tests/shapes/mod.rs"]
mod shapes;

use std::io::{Write, stdout};
use std::time::Instant;

fn main() -> std::io::Result<()> {
    for (name, shape) in shapes::SHAPES {
        let [small, large] = [10_000, 100_000].map(|blocks| {
            let module = shapes::module(spirv::Capability::Shader, |builder| shape(builder, blocks));
            let time = |_| {
                let start = Instant::now();
                wavelane_check::check(&module, &Default::default()).expect("the module is valid");
                start.elapsed()
            };
            (0..3).map(time).min().unwrap_or_default()
        });
        writeln!(stdout(), "{name:20} {small:9.1?} {large:9.1?} {:5.1}x", large.div_duration_f64(small))?;
    }
    Ok(())
}
