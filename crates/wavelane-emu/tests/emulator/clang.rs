//! The emulator apart from Wavelane's compiler: clang's code must give the host's results, and need its waits.

use std::process::Command;

use fastrand::Rng;
use object::{Object, ObjectSection, ObjectSymbol};
use wavelane_emu::{Cause, CodeObject, Error, Kernel, Launch, Profile};
use wavelane_isa::{Encoding, Inst, Op};
use wavelane_memory::{AddressSpace, View};

use crate::harness::{Machine, view_of, words_of};
use crate::host::{self, GROUP, ITEMS, Item, ROWS};

pub fn build(machine: Machine, level: &str) -> Vec<u8> {
    build_file("all.cl", machine, level)
}

pub fn build_file(name: &str, machine: Machine, level: &str) -> Vec<u8> {
    let output = Command::new("clang-22")
        .args(["-x", "cl", "-cl-std=CL2.0", "-cl-fp32-correctly-rounded-divide-sqrt", "-nogpulib", "-w", level])
        .args(["-target", "amdgcn-amd-amdhsa", &format!("-mcpu={}", machine.target.name)])
        .arg(if machine.lanes() == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" })
        // clang 22 predates the parity erratum, and the emulator traps on its pairs.
        .args(["-mllvm", &format!("-amdgpu-enable-vopd={}", !machine.target.hazards.dual_parity)])
        .arg(format!("-DWAVE={}", machine.lanes()))
        .args([&format!("{}/tests/emulator/kernels/{name}", env!("CARGO_MANIFEST_DIR")), "-o", "-"])
        .output()
        .expect("clang-22 is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn input(seed: u64) -> Vec<u32> {
    let mut random = Rng::with_seed(seed);
    (0..3 * ITEMS).map(|_| random.u32(..)).collect()
}

fn run(kernel: &Kernel, seed: u64) -> Result<(Vec<u32>, Profile), Error> {
    let mut memory = AddressSpace::default();
    let output = View::zeroed(4 * ROWS * ITEMS).unwrap();
    let buffers = [("in", view_of(input(seed))), ("out", output.clone())];
    let buffers = buffers.map(|(name, view)| memory.allocate(name, view).unwrap());
    let kernarg = buffers.map(u64::to_le_bytes).concat();
    let mut launch = Launch::new([(ITEMS / GROUP) as u32, 1, 1], [GROUP as u32, 1, 1], &kernarg);
    launch.step_limit = 200_000;
    let profile = kernel.launch(&launch, &memory)?;
    Ok((words_of(&output.to_vec()), profile))
}

fn check(machine: Machine, kernel: &Kernel, seed: u64) -> Result<(), String> {
    let (got, _) = run(kernel, seed).map_err(|error| error.to_string())?;
    let (input, (twin, tolerance)) = (input(seed), host::twin(&kernel.name));
    for id in 0..ITEMS {
        let rows = twin(Item { input: &input, id, machine }).into_iter().chain(std::iter::repeat(0)).take(ROWS);
        for (row, expected) in rows.enumerate() {
            let got = got[row * ITEMS + id];
            if got.abs_diff(expected) > tolerance {
                return Err(format!("{}: row {row} of item {id} is {got:#x}, not {expected:#x}", kernel.name));
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn clangs_kernels_give_the_hosts_results() {
    let mut faults = Vec::new();
    for (machine, level) in Machine::all().flat_map(|machine| [(machine, "-O1"), (machine, "-O3")]) {
        let object = CodeObject::parse(&build(machine, level)).unwrap();
        assert_eq!(object.kernels().len(), host::COUNT);
        for kernel in object.kernels() {
            let outcome = (0..4).try_for_each(|seed| check(machine, kernel, seed));
            faults.extend(outcome.err().map(|fault| format!("{machine} {level}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Where a kernel's entry lies in the file.
pub fn entry_offset(file: &[u8], name: &str) -> usize {
    let elf = object::read::elf::ElfFile64::<object::LittleEndian>::parse(file).unwrap();
    let (symbol, text) = (elf.symbol_by_name(name).unwrap(), elf.section_by_name(".text").unwrap());
    (symbol.address() - text.address() + text.file_range().unwrap().0) as usize
}

/// The fault that must follow if the instruction gives way to `s_nop 0`, unless clang put it there out of caution.
fn guards_against(inst: &Inst) -> Option<Cause> {
    match inst.op {
        Op::SNop if inst.mods.offset > 0 => Some(Cause::Hazard),
        Op::SWaitcntDepctr => Some(Cause::Hazard),
        Op::SWaitcnt | Op::SWaitLoadcnt | Op::SWaitDscnt | Op::SWaitKmcnt | Op::SWaitLoadcntDscnt => {
            Some(Cause::MissingWait)
        }
        _ => None,
    }
}

#[test]
#[ignore = "needs clang-22"]
fn removing_one_wait_or_hazard_fix_from_clangs_code_traps() {
    for machine in Machine::all() {
        let file = build(machine, "-O3");
        let nop = Inst::immediate(Op::SNop, 0).encode(Encoding::Full, machine.target, machine.wave).unwrap()[0];
        let mut trials = Vec::new();
        // The volatile accesses of `scratch_array` have waits that no register needs.
        for kernel in CodeObject::parse(&file).unwrap().kernels().iter().filter(|kernel| kernel.name != "scratch_array")
        {
            for site in run(kernel, 0).unwrap().1.sites {
                let at = entry_offset(&file, &kernel.name).strict_add_signed(site.offset as isize);
                let inst = wavelane_isa::decode(&words_of(&file[at..at + 12]), machine.target).unwrap().inst;
                let Some(cause) = guards_against(&inst) else { continue };
                let mut broken = file.clone();
                broken[at..at + 4].copy_from_slice(&nop.to_le_bytes());
                let outcome = run(CodeObject::parse(&broken).unwrap().kernel(&kernel.name).unwrap(), 0);
                let caught = matches!(outcome, Err(Error::Fault(fault)) if fault.cause == cause);
                trials.push((cause, caught));
            }
        }
        for cause in [Cause::MissingWait, Cause::Hazard] {
            let count = |caught| trials.iter().filter(|&&trial| trial == (cause, caught)).count();
            let (caught, total) = (count(true), count(true) + count(false));
            eprintln!("{machine}: {caught} of {total} removals gave {cause:?}");
            assert!(4 * caught >= 3 * total && (total > 0 || machine.target.name == "gfx1030"));
        }
    }
}
