//! Times the checker on generated functions of 10,000 and 100,000 blocks, and on kernels of 1,024 invocations that
//! share memory in 1,000 and 10,000 steps.

#[path = "../tests/shapes/mod.rs"]
mod shapes;
#[path = "../tests/sharing/mod.rs"]
mod sharing;

use std::io::{Write, stdout};
use std::time::Instant;

use wavelane_spirv::Module;

fn main() -> std::io::Result<()> {
    for (name, shape) in shapes::SHAPES {
        report(
            name,
            [10_000, 100_000].map(|blocks| shapes::module(spirv::Capability::Shader, |it| shape(it, blocks))),
        )?;
    }
    for (name, step) in sharing::STEPS {
        report(name, [1_000, 10_000].map(|count| sharing::module(step, count)))?;
    }
    Ok(())
}

fn report(name: &str, modules: [Module; 2]) -> std::io::Result<()> {
    let [small, large] = modules.map(|module| {
        let time = |_| {
            let start = Instant::now();
            wavelane_check::check(&module, &Default::default()).expect("the module is valid");
            start.elapsed()
        };
        (0..3).map(time).min().unwrap_or_default()
    });
    writeln!(stdout(), "{name:20} {small:9.1?} {large:9.1?} {:5.1}x", large.div_duration_f64(small))
}
