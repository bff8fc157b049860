//! A kernel that is printed and parsed back, in either IR, compiles to the same bytes, with the verifiers and the
//! allocator's checker on.

use std::error::Error;
use std::fs;
use std::path::Path;

use wavelane_codegen::{Backend, Options};
use wavelane_ir::{Frontend, Kernel, PassControl};
use wavelane_isa::{Op, Target, Wave};
use wavelane_spirv::Module;

use crate::corpus::{image_kernel_names, sampled_kernel_names};
use crate::images;
use crate::settings::{Machine, is_selected, machines, stride, sweep, textured_machines};
use crate::tools::CORPUS;

/// The passes after which machine code is read back, one for each of its forms.
const MACHINE_PASSES: [&str; 5] = ["select", "legalise", "leave-ssa", "regalloc", "tidy"];

fn unchecked() -> PassControl {
    PassControl { verify: false, ..PassControl::default() }
}

/// The code object, once the machine code of each form has gone through text to the same one.
fn code_object(kernel: &Kernel, options: &Options) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut control = PassControl { print_after: MACHINE_PASSES.map(Into::into).into(), verify: true, ..unchecked() };
    let mut backend = Backend::default();
    let object = backend.compile(kernel, options, &mut control)?.code_object();
    let texts: Vec<_> = control.printed.split("; after ").filter_map(|printed| printed.split_once('\n')).collect();
    assert_eq!(texts.len(), MACHINE_PASSES.len());
    for (pass, text) in texts {
        backend.code = text.parse().map_err(|error| format!("after {pass}, {error}"))?;
        backend.allocate(options, &mut unchecked())?;
        if backend.finish(&kernel.interface, options, &mut unchecked())?.code_object() != object {
            return Err(format!("the text after {pass} gives another code object").into());
        }
    }
    Ok(object)
}

fn parse_back(text: &str) -> Result<Kernel, String> {
    let parsed: Kernel = text.parse().map_err(|error| format!("{error} of\n{text}"))?;
    if format!("{parsed:#}") == text { Ok(parsed) } else { Err("the parsed kernel prints differently".into()) }
}

fn round_trip(module: &[u8], machine: &Machine, robust_buffer_access: bool) -> Result<(), String> {
    let (module, target) = (Module::parse(module).unwrap(), Target::by_name(&machine.target).unwrap());
    let (wave_size, mixed_sign_dot) = (machine.wave, target.has(Op::VDot4I32Iu8));
    let array_room = Options::new(target).array_room(Wave::from_lanes(wave_size).unwrap());
    let options = wavelane_ir::Options {
        wave_size,
        mixed_sign_dot,
        array_room,
        robust_buffer_access,
        texture_unit: target.texture_unit,
        ..Default::default()
    };
    let mut control = PassControl { print_after: vec!["import".into()], ..PassControl::default() };
    let mut frontend = Frontend::default();
    let kernel = frontend.lower(&module, &options, &mut control).map_err(|error| error.to_string())?;
    // What a pass prints must parse too, so that it can become a file test.
    control.printed.parse::<Kernel>().map_err(|error| format!("after import, {error}"))?;
    let parsed = parse_back(&format!("{kernel:#}"))?;
    let compare = |force_spills| -> Result<(), Box<dyn Error>> {
        let (options, mut backend) = (Options { force_spills, ..Options::new(target) }, Backend::default());
        let object = backend.compile(kernel, &options, &mut unchecked())?.code_object();
        if object == code_object(&parsed, &options)? { Ok(()) } else { Err("the code objects differ".into()) }
    };
    [false, true].into_iter().try_for_each(compare).map_err(|error| format!("on {machine:?}, {error}"))
}

#[test]
fn golden_kernels_survive_text() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden");
    let names = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.ends_with(".spv") && is_selected(name)).collect();
    sweep("golden kernels go through text to the same bytes", &names, |name| {
        let mut machines = machines().into_iter().enumerate();
        machines.try_for_each(|(number, machine)| {
            round_trip(&fs::read(folder.join(name)).unwrap(), &machine, number % 3 == 2)
        })
    });
}

#[test]
#[ignore = "needs the corpus"]
fn shipped_kernels_survive_text() {
    sweep("corpus kernels go through text to the same bytes", &sampled_kernel_names(stride()), |name| {
        machines().iter().try_for_each(|machine| round_trip(&fs::read(CORPUS.join(name)).unwrap(), machine, false))
    });
}

#[test]
#[ignore = "needs the corpus, glslang and spirv-opt"]
fn image_kernels_survive_text() {
    let shipped = image_kernel_names().into_iter().map(|name| fs::read(CORPUS.join(name)).unwrap());
    let all = shipped.chain(images::samples(true).into_iter().map(|case| case.module));
    let modules: Vec<_> = all.step_by(stride()).collect();
    sweep("image kernels go through text to the same bytes", &Vec::from_iter(0..modules.len()), |&number| {
        textured_machines().iter().try_for_each(|machine| round_trip(&modules[number], machine, false))
    });
}
