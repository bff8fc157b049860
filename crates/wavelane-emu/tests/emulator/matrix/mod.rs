//! Matrix instructions, and those on bfloat16 and 8-bit floats.

mod clang;
mod host;
mod layouts;
mod products;
mod traps;

use wavelane_emu::{Class, CodeObject, Error, Kernel, Launch, Profile};
use wavelane_isa::Operand::{self, Const, Vgpr};
use wavelane_isa::{Flags, Inst, Modifiers, Op};
use wavelane_memory::AddressSpace;

use crate::harness::{BUFFER, ID, Machine, RESULT, inst, view_of, words_of};

/// The words that a kernel loads and stores, lane by lane.
type Image = Vec<[u32; 48]>;

/// Where each matrix starts among a lane's words.
const A: usize = 0;
const B: usize = 8;
const C: usize = 16;
const D: usize = 32;

/// The register that a snippet loads this word into.
fn register(word: usize) -> Operand {
    Vgpr(32 + word as u8)
}

fn product(op: Op, result: usize, sources: [usize; 3]) -> Inst {
    inst(op, register(result), &sources.map(register)).with(Modifiers::PACKED)
}

/// Each matrix instruction, on each machine that has it.
fn instructions() -> impl Iterator<Item = (Machine, Op)> {
    let of = |machine: Machine| Op::ALL.iter().map(move |&op| (machine, op));
    Machine::all().flat_map(of).filter(|(machine, op)| op.is(Flags::MATRIX) && machine.target.has(*op))
}

/// Runs one wave. The image follows 256 bytes that a snippet uses for itself.
fn launch(kernel: &Kernel, image: &Image) -> Result<(Image, Profile), Error> {
    let (mut memory, buffer) = (AddressSpace::default(), view_of([0; 64].into_iter().chain(image.concat())));
    let kernarg = memory.allocate("the image", buffer.clone()).unwrap().to_le_bytes();
    let mut launch = Launch::new([1; 3], [kernel.wave_size, 1, 1], &kernarg);
    launch.estimate = true;
    let profile = kernel.launch(&launch, &memory)?;
    Ok((words_of(&buffer.to_vec())[64..].as_chunks().0.to_vec(), profile))
}

/// A kernel that loads the image, runs exactly these instructions, and stores the image.
fn snippet(machine: Machine, body: &[Inst]) -> Vec<u8> {
    let address = Vgpr(30);
    let access = |op: Op| {
        (0..48).step_by(4).map(move |word| {
            let (to, from) =
                if op.is(Flags::LOAD) { (register(word), Operand::None) } else { (Operand::None, register(word)) };
            inst(op, to, &[address, from, BUFFER]).with(Modifiers::offset(256 + 4 * word as i32))
        })
    };
    let mut code = vec![inst(Op::VMulU32U24, address, &[Const(4 * 48), ID]), inst(Op::VMovB32, RESULT, &[ID])];
    code.extend(access(Op::GlobalLoadB128).chain(machine.wait(0, 0)).chain(body.iter().copied()));
    code.extend([Inst::immediate(Op::SNop, 15)].into_iter().chain(access(Op::GlobalStoreB128)));
    machine.kernel(&code).code_object()
}

fn run_object(object: &[u8], image: &Image) -> Result<(Image, Profile), Error> {
    launch(&CodeObject::parse(object)?.kernels()[0], image)
}

fn run(machine: Machine, body: &[Inst], image: &Image) -> Result<Image, Error> {
    run_object(&snippet(machine, body), image).map(|(image, _)| image)
}

fn zeros(machine: Machine) -> Image {
    vec![[0; 48]; machine.lanes() as usize]
}

fn matrix_instructions(profile: &Profile) -> u64 {
    profile.sites.iter().filter(|site| site.class == Class::Matrix).map(|site| site.executions).sum()
}
