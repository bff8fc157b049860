//! Random kernels that mix every width of number with every kind of memory and control flow, to try the optimiser's
//! rules on one another's results. SPIR-V defines their outputs to the bit.

mod expressions;
mod statements;

use fastrand::Rng;

use crate::case::{Case, Stress};
use crate::golden;
use crate::settings::{seeds, sweep};
use crate::tools::{glslang, in_some_form};

const TEMPLATE: &str = include_str!("../../../kernels/mixed.comp");
const SHAPES: [[usize; 3]; 8] =
    [[64, 1, 1], [64, 1, 1], [32, 1, 1], [128, 1, 1], [40, 1, 1], [8, 4, 3], [3, 5, 1], [1, 1, 1]];
const CELL_BYTES: usize = 144;

struct Generator {
    random: Rng,
    /// Whether the expression under way may use only values that start uniform.
    uniform: bool,
    /// The counters of the loops that are open.
    counters: Vec<String>,
    in_helper: bool,
}

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }
}

fn case(seed: u64) -> Case {
    let mut generator =
        Generator { random: Rng::with_seed(seed), uniform: false, counters: Vec::new(), in_helper: true };
    let [x, y, z] = generator.pick(&SHAPES);
    let helper = generator.block(2);
    generator.in_helper = false;
    let source = TEMPLATE
        .replace("// DEFINES", &format!("layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;"))
        .replace("// HELPER", &helper)
        .replace("// BODY", &generator.body());
    let module = in_some_form(glslang(&source), seed);
    let mut case = Case::new(format!("mixed-{seed}"), module, 2, golden::input(), (1 + 8 * x * y * z) * CELL_BYTES);
    case.dispatch.push_constants = case.dispatch.address(0).unwrap().to_le_bytes().to_vec();
    case.dispatch.push_constants.extend(&golden::input()[..32]);
    Case { stress: Stress::of_seed(seed), is_robust: seed.is_multiple_of(3), ..case }
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn compiled_code_agrees_with_the_interpreter() {
    sweep("mixed kernels agree between emulator and interpreter", &seeds(0..100), |&seed| case(seed).agrees());
}
