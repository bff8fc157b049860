//! Runs ACO's code for images on the emulator, with our descriptors. That code is proven on hardware, so agreement with the
//! interpreter confirms the order of operands, the coordinates and gradients of cubes, and the fields that queries read.

mod descriptors;
mod inputs;
mod kernels;

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use wavelane::{Dispatch, Shape};
use wavelane_emu::{BareShader, Launch};
use wavelane_image::Layout;
use wavelane_isa::{Target, Wave};
use wavelane_memory::{AddressSpace, Region, View};

use crate::aco_binaries::{DESCRIPTOR_SET, UPPER_HALF};
use crate::aco_matrices::listed_code;
use crate::case::{Case, bytes_of, same_words, words};
use crate::settings::{is_selected, sweep};
use crate::tools::glslang;
use kernels::{INPUT, Kernel, Kind, OUTPUT, SUBJECT};

/// Each target, with the name by which Mesa's shim knows it.
const TARGETS: [(&str, &str); 3] = [("gfx1030", "navi21"), ("gfx1100", "navi31"), ("gfx1201", "gfx1201")];
/// Texels lie from 0 to 1, and the weights along three axes and between levels have eight bits each.
const TOLERANCE: f32 = 0.012;
const USER_SGPRS: u32 = 16;

fn new_aco() -> PathBuf {
    env::var_os("WAVELANE_NEW_ACO").expect("set WAVELANE_NEW_ACO to what `measure new-aco` prints").into()
}

/// Without two rules that ACO reads less strictly than LLVM. Neither concerns images.
static LENIENT: LazyLock<[Target; 3]> = LazyLock::new(|| {
    TARGETS.map(|(name, _)| {
        let mut target = Target::by_name(name).unwrap().clone();
        (target.hazards.dual_parity, target.hazards.sgpr_read) = (false, false);
        target
    })
});

/// What ACO's code leaves in the output and in the subject, packed.
fn run(
    case: &Case,
    kernel: &Kernel,
    aco_stats: &OsStr,
    target: &'static Target,
    family: &str,
) -> Result<[Vec<u8>; 2], String> {
    let wave = Wave::from_lanes(kernel.wave).unwrap();
    let (unit, mut memory) = (target.texture_unit.unwrap(), AddressSpace::default());
    let [input, output, subject] = [INPUT, OUTPUT, SUBJECT].map(|binding| {
        let (view, mut texels) = (case.dispatch.image(binding).unwrap(), case.dispatch.buffer(binding).unwrap());
        let layout = Layout::new(&view.image, unit);
        let bytes = View::zeroed(layout.bytes() as usize).unwrap();
        layout.rows().for_each(|row| bytes.write(row.start, texels.split_off(..row.len()).unwrap()));
        let address = memory.allocate(&format!("binding {binding}"), bytes.clone()).unwrap();
        (unit.describe_image(view, address, binding != SUBJECT || kernel.kind.is_storage()).unwrap(), layout, bytes)
    });
    // RADV puts the descriptors that are aligned like the last binding's after the others.
    let (samplers, tables) = (unit.describe_sampler(&inputs::sampler()).repeat(2), [input.0, output.0].concat());
    let others = if kernel.shape == Shape::Buffer { [tables, samplers] } else { [samplers, tables] };
    let set = bytes_of([others.concat(), subject.0].concat());
    let address = UPPER_HALF | u64::from(DESCRIPTOR_SET);
    let tables = [Region { name: "the descriptor set".into(), address, view: View::copy_of(&set).unwrap() }];

    let (code, statistic) = listed_code(aco_stats, family, &case.module, kernel.wave);
    let shader = BareShader {
        target,
        wave,
        code: &code,
        resources: [statistic("VGPRs").div_ceil(target.descriptor_vgpr_unit(wave)) - 1, USER_SGPRS << 1],
        group_size: [kernel.wave, 1, 1],
        lds_bytes: 0,
        scratch_bytes: 0,
    };
    // The set's address is all that the code needs, so each user SGPR has it.
    let mut launch = Launch::new([1; 3], shader.group_size, &[]);
    (launch.user_sgprs, launch.driver_tables) = (&[DESCRIPTOR_SET; USER_SGPRS as usize], &tables);
    shader.load().and_then(|kernel| kernel.launch(&launch, &memory)).map_err(|error| error.to_string())?;
    Ok([(output.1, output.2), (subject.1, subject.2)].map(|(layout, bytes)| {
        let bytes = bytes.to_vec();
        layout.rows().flat_map(|row| &bytes[row]).copied().collect()
    }))
}

fn compare(kernel: &Kernel, expected: &Dispatch, [output, subject]: [Vec<u8>; 2]) -> Result<(), String> {
    let row_bytes = 16 * kernel.wave as usize;
    let rows = expected.buffer(OUTPUT).unwrap().chunks(row_bytes).zip(output.chunks(row_bytes));
    let differences = kernel.expressions().into_iter().zip(rows).filter_map(|(expression, (expected, actual))| {
        let pairs = words(expected).map(f32::from_bits).zip(words(actual).map(f32::from_bits));
        let is_close = |(expected, actual): (f32, f32)| (expected - actual).abs() <= TOLERANCE;
        let (at, (expected, actual)) = pairs.enumerate().find(|&(_, pair)| !is_close(pair))?;
        Some(format!("\n    {expression}: component {} of lane {} is {actual}, not {expected}", at % 4, at / 4))
    });
    match differences.collect::<String>() {
        none if none.is_empty() => same_words(expected.buffer(SUBJECT).unwrap(), &subject),
        differences => Err(differences),
    }
}

#[test]
#[ignore = "needs glslang, aco-stats, and another aco-stats on a newer Mesa"]
fn acos_image_code_agrees_with_the_interpreter() {
    let (aco_stats, mut kernels) = (new_aco(), Vec::new());
    for (at, shape) in Shape::ALL.into_iter().enumerate() {
        let kinds = Kind::ALL.into_iter().filter(|kind| kind.suits(shape)).zip(at..);
        kernels.extend(kinds.map(|(kind, turn)| Kernel { shape, kind, wave: 32 << (turn % 2) }));
    }
    kernels.retain(|kernel| is_selected(&kernel.to_string()));
    sweep("image kernels are right in ACO's code", &kernels, |kernel| {
        let case = Case::with_dispatch(kernel.to_string(), glslang(&kernel.source()), inputs::dispatch(kernel));
        let expected = case.interpret(kernel.wave)?;
        // The newer Mesa gathers comparisons as halves, which the emulator does not model. The older one cannot list
        // code for RDNA4.
        let (aco_stats, targets) = if kernel.kind == Kind::DepthGathers {
            (Path::new("aco-stats"), &LENIENT[..2])
        } else {
            (&*aco_stats, &LENIENT[..])
        };
        targets.iter().zip(TARGETS).try_for_each(|(target, (name, family))| {
            let outcome = run(&case, kernel, aco_stats.as_os_str(), target, family);
            outcome.and_then(|left| compare(kernel, &expected, left)).map_err(|problem| format!("{name}: {problem}"))
        })
    });
}
