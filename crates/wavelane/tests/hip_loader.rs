//! The stand-in for HIP loads our code objects, and refuses what AMD's runtime does.

use object::{Object, ObjectSection};
use wavelane::{Compiler, Options, Shader, SourceOptions};
use wavelane_hip_mock::loader::check;
use wavelane_isa::Target;

fn code_object(target: &str) -> Vec<u8> {
    let source = include_bytes!("../../../examples/primes.wgsl");
    let shader = Shader::read("primes.wgsl", &source[..], &SourceOptions::default()).unwrap();
    let mut options = Options::default();
    options.target = target.into();
    Compiler::new().compile(shader.spirv(), &options).unwrap().code_object().to_vec()
}

#[test]
fn it_loads_ours_for_every_target() {
    for target in Target::all() {
        assert_eq!(check(&code_object(target.name), target.name), Ok(()), "{}", target.name);
    }
}

#[test]
fn it_refuses_an_object_that_lacks_any_one_need() {
    let good = code_object("gfx942");
    let find = |text: &[u8]| good.windows(text.len()).position(|window| window == text).unwrap();
    let file = object::File::parse(&good[..]).unwrap();
    let section = |name| file.section_by_name(name).unwrap();
    let section_table = usize::from_le_bytes(good[40..48].try_into().unwrap());
    let type_of = |name| section_table + 64 * section(name).index().0 + 4;
    let after = |text: &[u8]| find(text) + text.len();
    let (first_segment, second_segment) = (64, 64 + 56);
    let changes = [
        (7, 0, "OS ABI"),
        (8, 5, "code object version"),
        (16, 1, "not linked"),
        (18, 62, "machine"),
        (20, 0, "ELF version"),
        (49, 0x07, "XNACK"),
        (first_segment + 18, 1, "out of order"),
        (second_segment + 41, 0, "larger than its memory"),
        (find(b"\0.strtab") + 1, b'_', ".strtab"),
        (type_of(".symtab"), 1, "not in .symtab"),
        (section(".strtab").file_range().unwrap().0 as usize + 7, b'_', "not in .symtab"),
        (find(b"AMDGPU"), b'_', "no metadata"),
        (after(b"amdhsa.version") + 2, 3, "metadata's version"),
        (find(b".name"), b'_', "no name"),
        (find(b".max_flat_workgroup_size"), b'_', "workgroup size"),
        (find(b"global_buffer"), b'_', "kind"),
    ];
    for (at, byte, cause) in changes {
        let mut bad = good.clone();
        bad[at] = byte;
        let verdict = check(&bad, "gfx942:sramecc+:xnack-");
        assert!(verdict.is_err_and(|found| found.contains(cause)), "{cause}: {verdict:?}");
    }
}
