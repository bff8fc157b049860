//! A damaged module gets an error or a kernel that passes the verifier.

use wavelane_ir::{Frontend, Options, PassControl};
use wavelane_shapes::{assemble, mutate, random};
use wavelane_spirv::Module;

#[test]
fn damaged_modules_never_give_a_malformed_kernel() {
    let (mut frontend, mut accepted) = (Frontend::default(), 0);
    for shape in 0..20 {
        let original = assemble(&random(shape));
        for seed in 0..50 {
            let Ok(module) = Module::parse(&mutate(&original, seed)) else { continue };
            if let Ok(kernel) = frontend.lower(&module, &Options::default(), &mut PassControl::default()) {
                assert_eq!(kernel.verify(), Ok(()), "shape {shape}, seed {seed}");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 25, "only {accepted} modules were accepted");
}
