//! No bytes make the loader or the emulator panic or hang.

use fastrand::Rng;
use wavelane_emu::{CodeObject, Launch};
use wavelane_isa::{Flags, Format, Op};
use wavelane_memory::AddressSpace;
use wavelane_shapes::seeds;

use crate::clang::{self, entry_offset};
use crate::coverage::sample;
use crate::harness::{Machine, inst, view_of};

/// Loads the bytes, and runs one kernel with whatever it asks for. Gives how many instructions ran, if it ended.
fn load_and_run(file: &[u8], name: &str, random: &mut Rng) -> Option<u64> {
    let object = CodeObject::parse(file).map_err(|error| error.to_string()).ok()?;
    let kernel = object.kernel(name).unwrap_or(&object.kernels()[0]);
    let mut memory = AddressSpace::default();
    let mut buffer = |name| memory.allocate(name, view_of((0..4096).map(|_| random.u32(..)))).unwrap();
    let kernarg = [buffer("in"), buffer("out")].map(u64::to_le_bytes).concat();
    let mut launch = Launch::new([2, 1, 1], kernel.required_group_size.unwrap_or([1; 3]), &kernarg);
    (launch.step_limit, launch.keep_going) = (3000, random.bool());
    kernel.launch(&launch, &memory).map_err(|error| error.to_string()).ok().map(|profile| profile.instructions())
}

/// Changes a few places: in the code, in the headers and metadata before it, or anywhere.
fn mutant(file: &[u8], entry: usize, random: &mut Rng) -> Vec<u8> {
    let mut file = file.to_vec();
    let (start, length) = [(entry, 600), (entry, 2400), (0, 600), (0, entry), (0, file.len())][random.usize(..5)];
    for _ in 0..=random.u32(..3) {
        let at = (start + random.usize(..length)).min(file.len() - 8);
        match random.u32(..8) {
            0 => file[at] = random.u8(..),
            1 => file[at & !3..][..4].copy_from_slice(&random.u32(..).to_le_bytes()),
            2 => file[at..][..1 << random.u32(..4)].fill([0, 0x7f, 0x80, 0xff][random.usize(..4)]),
            _ => file[at] ^= 1 << random.u32(..8),
        }
    }
    if random.u32(..50) == 0 {
        file.truncate(random.usize(..file.len()));
    }
    file
}

/// Random arithmetic on registers that hold extreme values.
fn arithmetic(machine: Machine, random: &mut Rng) -> Vec<u8> {
    use wavelane_isa::Operand::{Const, Sgpr, Vcc, VccHi, Vgpr};
    const EXTREMES: [u32; 8] = [0, 1, 32, 0x7fff_ffff, 0x8000_0000, u32::MAX, 0x7f80_0000, 0x7ff0_0000];
    let mut value = || Const(EXTREMES.get(random.usize(..12)).copied().unwrap_or(random.u32(..)));
    let vectors = [1, 32, 33].into_iter().chain(48..62).map(|number| (Op::VMovB32, Vgpr(number)));
    let scalars = (48..62).map(Sgpr).chain([Vcc, VccHi]).map(|register| (Op::SMovB32, register));
    let mut body: Vec<_> = vectors.chain(scalars).map(|(mov, to)| inst(mov, to, &[value()])).collect();
    let computes = |op: &Op| {
        let alu = op.format().is_valu() || matches!(op.format(), Format::Sop2 | Format::Sopc | Format::Sop1);
        alu && machine.target.has(*op)
            && !op.is(Flags::READS_M0)
            && !op.name().contains("pc_")
            && !op.name().contains("idx")
    };
    let ops = std::iter::repeat_with(|| Op::ALL[random.usize(..Op::ALL.len())]).filter(computes);
    body.extend(ops.take(60).map(|op| sample(op, machine)));
    machine.kernel(&body).guarded().code_object()
}

/// Tries mutants of a file's kernel, and gives how many ran to their end. A panic names the seed.
fn mutants(file: &[u8], name: &str, seeds: std::ops::Range<u64>) -> usize {
    let entry = entry_offset(file, name);
    let ends = |&seed: &u64| {
        let attempt =
            || load_and_run(&mutant(file, entry, &mut Rng::with_seed(seed)), name, &mut Rng::with_seed(seed)).is_some();
        std::panic::catch_unwind(attempt).unwrap_or_else(|_| panic!("seed {seed} of `{name}`"))
    };
    seeds.filter(ends).count()
}

#[test]
fn mutants_of_random_arithmetic_end_or_fail_cleanly() {
    let (mut tried, mut ended) = (0, 0);
    for seed in seeds(0..10) {
        let mut random = Rng::with_seed(seed);
        for machine in Machine::all() {
            ended += mutants(&arithmetic(machine, &mut random), "snippet", 30 * seed..30 * seed + 30);
            tried += 30;
        }
    }
    assert!((tried / 10..tried * 9 / 10).contains(&ended), "{ended} of {tried} ran to their end");
}

#[test]
#[ignore = "needs clang-22"]
fn mutants_of_clangs_kernels_end_or_fail_cleanly() {
    let (mut tried, mut ended) = (0, 0);
    for file in Machine::all().map(|machine| clang::build(machine, "-O3")) {
        for kernel in CodeObject::parse(&file).unwrap().kernels() {
            // A different run of mutants for each kernel.
            let (seeds, offset) = (seeds(0..10), tried << 32);
            ended += mutants(&file, &kernel.name, seeds.start + offset..seeds.end + offset) as u64;
            tried += seeds.end - seeds.start;
        }
    }
    assert!(ended > tried / 20 && ended < tried, "{ended} of {tried} ran to their end");
}
