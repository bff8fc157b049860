use std::collections::BTreeSet;

use wavelane_codegen::finish::{LaunchNeeds, Step};
use wavelane_ir::{Argument, ArgumentKind, BufferSlot};
use wavelane_isa::Operand::{Sgpr, Vgpr};
use wavelane_isa::Target;

use crate::kit::{Machine, Parts, branch, label, load, machine, read, write};
use crate::llvm;

/// A kernel that has something in every part of the object.
fn full(machine: Machine) -> Parts {
    let address = Step::ConstantAddress { sgpr: 20, offset: 4 };
    let steps = [label(0), address, load(1), branch(1), read(Vgpr(1)), label(1), read(Sgpr(41)), write(70), branch(0)];
    let launch = LaunchNeeds { workgroup_id: [true, false, true], local_id: [true, true, false], wave_index: true };
    let mut parts = Parts { launch, lds_bytes: 4096, scratch_bytes: 18, ..Parts::new(machine, &steps) };
    let slot = BufferSlot { set: 1, binding: 7, element: 0 };
    let kinds = [
        (8, ArgumentKind::Buffer { slot, writable: true, min_bytes: 12 }),
        (8, ArgumentKind::BufferSize(slot)),
        (8, ArgumentKind::BufferTable { set: 2, binding: 0, min_bytes: 48 }),
        (16, ArgumentKind::PushConstants),
        (4, ArgumentKind::WorkgroupCount(0)),
    ];
    for (size, kind) in kinds {
        parts.interface.arguments.push(Argument { offset: parts.interface.argument_bytes, size, kind });
        parts.interface.argument_bytes += size;
    }
    parts.interface.name = "1 \"odd\"; näme # // true".to_owned();
    parts.interface.constant_data = (0..40).collect();
    parts
}

fn text(tool: &str, arguments: &[&str], object: &[u8]) -> String {
    String::from_utf8(llvm::run(tool, arguments, object)).unwrap()
}

pub fn section<'a>(object: &'a [u8], name: &str) -> &'a [u8] {
    use object::{Object, ObjectSection};
    object::File::parse(object).unwrap().section_by_name(name).unwrap().data().unwrap()
}

fn metadata(object: &[u8]) -> rmpv::Value {
    fn sorted(value: &rmpv::Value) -> rmpv::Value {
        match value {
            rmpv::Value::Array(items) => items.iter().map(sorted).collect(),
            rmpv::Value::Map(entries) => {
                let mut entries: Vec<_> = entries.iter().map(|(key, value)| (key.clone(), sorted(value))).collect();
                entries.sort_by_key(|(key, _)| key.to_string());
                entries.into()
            }
            _ => value.clone(),
        }
    }
    const NOTE_HEADER_BYTES: usize = 20;
    sorted(&rmpv::decode::read_value(&mut &section(object, ".note")[NOTE_HEADER_BYTES..]).unwrap())
}

pub fn assemble(assembly: &str, (target, wave): Machine) -> Vec<u8> {
    let (cpu, width) = (format!("-mcpu={}", target.name), format!("-mattr=+wavefrontsize{}", wave.lanes()));
    let arguments = ["-triple=amdgcn-amd-amdhsa", &cpu, &width, "-filetype=obj", "-o", "-"];
    llvm::run("llvm-mc-22", &arguments, assembly.as_bytes())
}

/// Checks that `llvm-mc` makes the same code, descriptor and metadata of our text.
pub fn assert_assembles_alike(parts: &Parts) {
    let (assembly, ours) = parts.finish(|finished| (finished.assembly(), finished.code_object()));
    let (name, lanes) = (parts.machine.0.name, parts.machine.1.lanes());
    let theirs = assemble(&assembly, parts.machine);
    assert!(section(&ours, ".text") == section(&theirs, ".text"), "{name} wave{lanes}: the code differs");
    // The linker fills in the distance to the entry.
    let descriptor = |object| [&section(object, ".rodata")[..16], &section(object, ".rodata")[24..]].concat();
    assert_eq!(descriptor(&ours), descriptor(&theirs), "{name} wave{lanes}");
    assert_eq!(metadata(&ours), metadata(&theirs), "{name} wave{lanes}");
    let identity = |object: &[u8]| [&object[..16], &object[48..52]].concat();
    assert_eq!(identity(&ours), identity(&theirs), "{name} wave{lanes}");
}

#[test]
fn the_metadata_describes_the_arguments_and_carries_their_layouts_version() {
    let parts = full(machine("gfx1100", 32));
    let kernel = &metadata(&parts.finish(|finished| finished.code_object()))["amdhsa.kernels"][0];
    assert_eq!(kernel[".name"].as_str(), Some(parts.interface.name.as_str()));
    let keys = [
        ".wavelane.argument_layout",
        ".kernarg_segment_size",
        ".vgpr_count",
        ".sgpr_count",
        ".private_segment_fixed_size",
    ];
    assert_eq!(keys.map(|key| kernel[key].as_u64().unwrap()), [1, 44, 71, 44, 20]);
    let roles = [0, 1, 2, 3, 4].map(|at| kernel[".args"][at][".wavelane.role"].as_str().unwrap());
    assert_eq!(roles, ["buffer", "buffer_size", "buffer_table", "push_constants", "workgroup_count"]);
    assert_eq!(kernel[".args"][1][".wavelane.set_binding_element"].to_string(), "[1, 7, 0]");
    assert_eq!([0, 1, 2].map(|at| kernel[".args"][at][".wavelane.min_bytes"].as_u64()), [Some(12), None, Some(48)]);
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_assembles_our_text_to_our_object_on_every_target() {
    for target in Target::all() {
        for &wave in target.waves {
            assert_assembles_alike(&full((target, wave)));
            assert_assembles_alike(&Parts::new((target, wave), &[]));
        }
    }
}

/// Each section's name, type, flags, entry size, alignment and linked section; then each symbol table's global symbols.
fn outline(object: &[u8]) -> BTreeSet<String> {
    use object::read::elf::{FileHeader, SectionHeader, Sym};
    use object::{LittleEndian as Le, elf};
    let sections = elf::FileHeader64::<Le>::parse(object).unwrap().sections(Le, object).unwrap();
    let name = |index| String::from_utf8_lossy(sections.section_name(Le, sections.section(index).unwrap()).unwrap());
    let mut lines = BTreeSet::new();
    for (index, section) in sections.enumerate().skip(1) {
        let linked = (section.sh_link(Le) != 0).then(|| name(section.link(Le)));
        let form = (section.sh_type(Le), section.sh_flags(Le), section.sh_entsize(Le), section.sh_addralign(Le));
        lines.insert(format!("{} {form:?} {linked:?}", name(index)));
    }
    for kind in [elf::SHT_SYMTAB, elf::SHT_DYNSYM] {
        let table = sections.symbols(Le, object, kind).unwrap();
        for symbol in table.iter().filter(|symbol| !symbol.is_local()) {
            let text = String::from_utf8_lossy(symbol.name(Le, table.strings()).unwrap());
            let home = name(object::SectionIndex(symbol.st_shndx(Le).into()));
            lines.insert(format!(
                "{kind} {text} {home} {:?}",
                (symbol.st_info(), symbol.st_other(), symbol.st_size(Le))
            ));
        }
    }
    lines
}

#[test]
#[ignore = "needs llvm-mc-22 and ld.lld-22"]
fn our_object_has_what_lld_links_from_our_text() {
    for machine in crate::kit::machines() {
        let (assembly, ours) = full(machine).finish(|finished| (finished.assembly(), finished.code_object()));
        let theirs = llvm::run("ld.lld-22", &["-shared", "-o", "-"], &assemble(&assembly, machine));
        // That one holds nothing. It rounds a segment up to a page, for a host's loader to protect.
        let expected = outline(&theirs).into_iter().filter(|line| !line.starts_with(".relro_padding")).collect();
        assert_eq!(outline(&ours), expected);
        assert_eq!(section(&ours, ".gnu.hash"), section(&theirs, ".gnu.hash"));
        let tags = |object| section(object, ".dynamic").chunks(16).map(|entry| &entry[..8]).collect::<BTreeSet<_>>();
        assert_eq!(tags(&ours), tags(&theirs));
    }
}

#[test]
#[ignore = "needs llvm-readelf-22 and llvm-objdump-22"]
fn llvm_finds_nothing_wrong_in_the_object() {
    for machine in crate::kit::machines() {
        let object = full(machine).finish(|finished| finished.code_object());
        let report = text("llvm-readelf-22", &["--all", "--hash-symbols"], &object);
        assert!(report.contains("amdhsa.kernels") && !report.contains("Invalid"), "{report}");
        assert_eq!(report.matches("PROTECTED").count(), 4 * 2, "both symbols are in both tables and both hash tables");
        let listing = text("llvm-objdump-22", &["-D", "-j", ".rodata", "-j", ".text"], &object);
        assert!(listing.contains(".amdhsa_group_segment_fixed_size 4096") && !listing.contains("error"), "{listing}");
    }
}
