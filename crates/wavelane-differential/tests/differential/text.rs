//! A kernel that is printed and parsed back compiles to the same bytes.

use std::fs;
use std::path::Path;

use wavelane_codegen::Backend;
use wavelane_ir::{Frontend, Kernel, PassControl};
use wavelane_isa::{Op, Target};
use wavelane_spirv::Module;

use crate::corpus::buffer_kernel_names;
use crate::settings::{Machine, is_selected, machines, sweep};
use crate::tools::CORPUS;

fn code_object(kernel: &Kernel, target: &'static Target) -> Result<Vec<u8>, String> {
    let options = wavelane_codegen::Options { target, force_spills: false, switches: Default::default() };
    Backend::default().compile(kernel, &options).map(|done| done.code_object()).map_err(|error| error.to_string())
}

fn parse_back(text: &str) -> Result<Kernel, String> {
    let parsed: Kernel = text.parse().map_err(|error| format!("{error} of\n{text}"))?;
    if format!("{parsed:#}") == text { Ok(parsed) } else { Err("the parsed kernel prints differently".into()) }
}

fn round_trip(path: &Path, machine: &Machine, robust_buffer_access: bool) -> Result<(), String> {
    let (module, target) =
        (Module::parse(&fs::read(path).unwrap()).unwrap(), Target::by_name(&machine.target).unwrap());
    let (wave_size, mixed_sign_dot) = (machine.wave, target.has(Op::VDot4I32Iu8));
    let options = wavelane_ir::Options { wave_size, mixed_sign_dot, robust_buffer_access, ..Default::default() };
    let mut control = PassControl { print_after: vec!["import".into()], ..PassControl::default() };
    let mut frontend = Frontend::default();
    let kernel = frontend.lower(&module, &options, &mut control).map_err(|error| error.to_string())?;
    // What a pass prints must parse too, so that it can become a file test.
    control.printed.parse::<Kernel>().map_err(|error| format!("after import, {error}"))?;
    let parsed = parse_back(&format!("{kernel:#}"))?;
    let is_same = code_object(&parsed, target)? == code_object(kernel, target)?;
    if is_same { Ok(()) } else { Err(format!("the code objects differ on {machine:?}")) }
}

#[test]
fn golden_kernels_survive_text() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden");
    let names = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.ends_with(".spv") && is_selected(name)).collect();
    sweep("golden kernels go through text to the same bytes", &names, |name| {
        let mut machines = machines().into_iter().enumerate();
        machines.try_for_each(|(number, machine)| round_trip(&folder.join(name), &machine, number % 3 == 2))
    });
}

#[test]
#[ignore = "needs the corpus"]
fn shipped_kernels_survive_text() {
    sweep("corpus kernels go through text to the same bytes", &buffer_kernel_names(), |name| {
        machines().iter().try_for_each(|machine| round_trip(&CORPUS.join(name), machine, false))
    });
}
