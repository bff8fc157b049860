//! What a runtime and the hardware set up for one dispatch of a kernel.

use wavelane_memory::{AddressSpace, Region, View};

use crate::access::{Global, Lds, Scratch, Unreleased};
use crate::alu::Alu;
use crate::bugs::Bugs;
use crate::dispatch::{Dispatch, Units};
use crate::hazards::Hazards;
use crate::loader::Preload;
use crate::program::Program;
use crate::registers::{Bits, FIRST_TTMP, Registers, low_bits};
use crate::waits::Waits;
use crate::wave::{Status, WaveState};
use crate::{Error, Kernel, Profile};

/// Addresses from here up hold what a runtime would supply: the code, the arguments and scratch.
pub(crate) const RUNTIME_BASE: u64 = 0x7f00_0000_0000;
const PACKET_ADDRESS: u64 = RUNTIME_BASE + (1 << 36);
const KERNARG_ADDRESS: u64 = RUNTIME_BASE + (2 << 36);
/// Adding any wave's offset to this carries into the high dword.
const SCRATCH_ADDRESS: u64 = RUNTIME_BASE + (3 << 36) - 256;
const SCRATCH_STRIDE: u64 = 1 << 26;

const MAX_GROUP_ITEMS: u32 = 1024;

/// The grid and the arguments of one dispatch.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// Workgroups in each dimension.
    pub groups: [u32; 3],
    /// Work-items in each dimension of a workgroup.
    pub group_size: [u32; 3],
    /// The explicit arguments, laid out as [`Kernel::arguments`] says. The launch fills in the hidden ones.
    pub kernarg: &'a [u8],
    /// LDS on top of what the kernel declares.
    pub dynamic_lds_bytes: u32,
    /// The most instructions that all waves together may execute.
    pub step_limit: u64,
    /// The most instructions that the waves of one workgroup may execute.
    pub group_step_limit: u64,
    /// Lets registers, LDS and scratch start with arbitrary values that count as defined.
    pub allow_undefined: bool,
    /// Runs on after a bug in the program, as hardware would, and lists it in [`Profile::faults`].
    pub keep_going: bool,
    /// The most host threads to use, or 0 for one on each core.
    pub threads: usize,
}

impl<'a> Launch<'a> {
    pub const DEFAULT_STEP_LIMIT: u64 = 1_000_000_000;

    pub fn new(groups: [u32; 3], group_size: [u32; 3], kernarg: &'a [u8]) -> Self {
        Self {
            groups,
            group_size,
            kernarg,
            dynamic_lds_bytes: 0,
            step_limit: Self::DEFAULT_STEP_LIMIT,
            group_step_limit: u64::MAX,
            allow_undefined: false,
            keep_going: false,
            threads: 0,
        }
    }
}

impl Kernel {
    /// Runs every workgroup to its end. After a fault, `memory` holds what had been stored until then.
    pub fn launch(&self, launch: &Launch, memory: &AddressSpace) -> Result<Profile, Error> {
        let setup =
            Setup::new(self, launch).map_err(|reason| Error::Launch(format!("kernel `{}` {reason}", self.name)))?;
        if let Some(last) = memory.at_or_below(u64::MAX).filter(|last| last.end() > RUNTIME_BASE) {
            return Err(Error::Launch(format!("{} must end below address {RUNTIME_BASE:#x}", last.name)));
        }
        let program = self.program.get_or_init(|| Program::new(self.image.clone(), self.descriptor.clone()));
        let runtime = setup.runtime(program).ok_or_else(|| Error::Launch("out of memory".into()))?;
        let units = Units {
            global: Global::new(memory, &runtime),
            lds: Lds::new(setup.lds_bytes, launch.allow_undefined),
            alu: Alu::new(),
            bugs: Bugs::new(launch.keep_going),
        };
        let Launch { groups, step_limit, group_step_limit, .. } = *launch;
        let mut dispatch = Dispatch {
            kernel: self,
            program,
            groups,
            sites: Vec::new(),
            units,
            step_limit,
            steps: 0,
            group_step_limit,
            group_steps: 0,
        };
        let mut waves: Vec<_> = (0..setup.waves()).map(|index| setup.new_wave(index)).collect();
        let count = groups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        for position in 0..count {
            waves.iter_mut().for_each(|wave| setup.start(wave, dispatch.workgroup_id(position)));
            dispatch.run_workgroup(position, &mut waves)?;
        }
        let found = std::mem::take(&mut dispatch.units.bugs.found);
        let faults = found.into_iter().map(|(place, trap)| dispatch.fault(place, trap)).collect();
        Ok(Profile { waves: count * waves.len() as u64, sites: dispatch.sites.into_iter().flatten().collect(), faults })
    }
}

/// A launch that suits its kernel.
struct Setup<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch<'a>,
    items: u32,
    lds_bytes: u32,
}

impl<'a> Setup<'a> {
    fn new(kernel: &'a Kernel, launch: &'a Launch) -> Result<Self, String> {
        let size = launch.group_size;
        if let Some(required) = kernel.required_group_size.filter(|&required| required != size) {
            return Err(format!("needs workgroups of {required:?}, not {size:?}"));
        }
        let (items, most) =
            (size.into_iter().fold(1, u32::saturating_mul), kernel.max_group_items.min(MAX_GROUP_ITEMS));
        if !(1..=most).contains(&items) {
            return Err(format!("needs from 1 to {most} work-items in a workgroup, not {size:?}"));
        }
        if kernel.target().ttmp_ids && launch.groups[1..].iter().any(|&count| count > 1 << 16) {
            return Err("can have at most 65536 workgroups in y and in z".into());
        }
        let lds_bytes = kernel.descriptor.lds_bytes.saturating_add(launch.dynamic_lds_bytes);
        if lds_bytes > kernel.target().lds_bytes {
            return Err(format!("needs {lds_bytes} bytes of LDS, and a workgroup has {}", kernel.target().lds_bytes));
        }
        let explicit = kernel.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
        let needed = explicit.map(|argument| argument.offset + argument.size).max().unwrap_or(0);
        if launch.kernarg.len() < needed as usize {
            return Err(format!("needs {needed} bytes of arguments, not {}", launch.kernarg.len()));
        }
        Ok(Self { kernel, launch, items, lds_bytes })
    }

    fn waves(&self) -> u32 {
        self.items.div_ceil(self.kernel.wave_size)
    }

    fn dimensions(&self) -> u32 {
        (0..3)
            .rfind(|&axis| self.launch.groups[axis] > 1 || self.launch.group_size[axis] > 1)
            .map_or(1, |axis| axis as u32 + 1)
    }

    /// The regions that a runtime supplies, which cannot be written.
    fn runtime(&self, program: &Program) -> Option<AddressSpace> {
        let mut space = AddressSpace::default();
        space.map(program.region.clone()?).ok()?;
        for (name, address, bytes) in [
            ("the dispatch packet", PACKET_ADDRESS, self.packet()),
            ("the kernel arguments", KERNARG_ADDRESS, self.kernarg()),
        ] {
            space.map(Region { name: name.into(), address, view: View::copy_of(&bytes)? }).ok()?;
        }
        Some(space)
    }

    /// The argument segment. Its size is a multiple of 16, the alignment that HSA promises and loads may rely on.
    fn kernarg(&self) -> Vec<u8> {
        let mut bytes = self.launch.kernarg.to_vec();
        bytes.resize(self.kernel.kernarg_bytes.next_multiple_of(16) as usize, 0);
        for argument in &self.kernel.arguments {
            let Some(kind) = argument.kind.strip_prefix("hidden_") else { continue };
            let axis = |prefix: &str| ["x", "y", "z"].iter().position(|&axis| kind.strip_prefix(prefix) == Some(axis));
            let value = match (axis("block_count_"), axis("group_size_")) {
                (Some(axis), _) => self.launch.groups[axis],
                (_, Some(axis)) => self.launch.group_size[axis],
                _ if kind == "grid_dims" => self.dimensions(),
                _ if kind == "dynamic_lds_size" => self.launch.dynamic_lds_bytes,
                _ => 0,
            };
            let field = &mut bytes[argument.offset as usize..][..argument.size as usize];
            field.fill(0);
            field.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, value)| *byte = value);
        }
        bytes
    }

    /// HSA's kernel dispatch packet.
    fn packet(&self) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let Launch { groups, group_size: size, .. } = *self.launch;
        let [x, y, z] = [0, 1, 2].map(|axis| groups[axis].wrapping_mul(size[axis]));
        let header = [self.dimensions() << 16 | KERNEL_DISPATCH, size[1] << 16 | size[0], size[2]];
        let dwords = header.into_iter().chain([x, y, z, self.kernel.descriptor.scratch_bytes, self.lds_bytes]);
        let addresses = [self.kernel.descriptor.address, KERNARG_ADDRESS, 0, 0];
        dwords.flat_map(u32::to_le_bytes).chain(addresses.into_iter().flat_map(u64::to_le_bytes)).collect()
    }

    fn new_wave(&self, index: u32) -> WaveState {
        let (descriptor, lanes) = (&self.kernel.descriptor, self.kernel.wave_size as usize);
        let scratch_base = SCRATCH_ADDRESS + scratch_offset(index);
        WaveState {
            index,
            status: Status::Ended,
            pc: 0,
            registers: Registers::new(lanes, descriptor.vgprs),
            mode: descriptor.mode,
            indexed_operands: 0,
            deallocated: false,
            barriers_signalled: 0,
            barriers_passed: 0,
            scratch: Scratch::new(lanes, descriptor.scratch_bytes, scratch_base, self.launch.allow_undefined),
            unreleased: Unreleased::default(),
            waits: Waits::new(descriptor.target),
            hazards: Hazards::new(descriptor.target, descriptor.wave),
        }
    }

    /// Gives a wave the state in which hardware would start it. Its buffers are reused from the last workgroup.
    fn start(&self, wave: &mut WaveState, workgroup: [u32; 3]) {
        let (descriptor, target) = (&self.kernel.descriptor, self.kernel.target());
        (wave.status, wave.pc, wave.mode) = (Status::Running, descriptor.entry, descriptor.mode);
        (wave.indexed_operands, wave.deallocated, wave.barriers_signalled, wave.barriers_passed) = (0, false, 0, 0);
        wave.scratch.reset(target.architected_scratch);
        wave.unreleased.retire(u64::MAX);
        wave.waits.retire_all();
        wave.hazards = Hazards::new(target, descriptor.wave);

        let first_item = wave.index * self.kernel.wave_size;
        let live = (self.items - first_item).min(self.kernel.wave_size);
        let registers = &mut wave.registers;
        registers.reset(low_bits(live));
        if self.launch.allow_undefined {
            registers.clear_poison();
        }
        for &(register, preload) in &descriptor.preloads {
            let value = match preload {
                Preload::ScratchDescriptor => {
                    registers.set_scalar(register + 2, 2, Bits::new(u32::MAX.into()));
                    SCRATCH_ADDRESS | 1 << 63
                }
                Preload::FlatScratch => SCRATCH_ADDRESS,
                Preload::Packet => PACKET_ADDRESS,
                Preload::Kernarg => KERNARG_ADDRESS,
                Preload::Queue | Preload::DispatchId => 0,
                Preload::ScratchSize => descriptor.scratch_bytes.into(),
                Preload::WorkgroupId(axis) => workgroup[axis].into(),
                Preload::WorkgroupInfo => self.workgroup_info(wave.index).into(),
                Preload::ScratchOffset => scratch_offset(wave.index),
            };
            registers.set_scalar(register, preload.dwords().min(2), Bits::new(value));
        }
        if target.ttmp_ids {
            let [x, y, z] = workgroup;
            for (ttmp, value) in [(7, z << 16 | y), (8, wave.index << 25), (9, x)] {
                registers.set_scalar(FIRST_TTMP + ttmp, 1, Bits::new(value.into()));
            }
        }
        self.set_item_ids(registers, first_item, live);
    }

    fn workgroup_info(&self, wave: u32) -> u32 {
        // RDNA2 has no ordered-append term to stand in for the wave's index, and gives it higher up.
        let shift = if self.kernel.target().generation == wavelane_isa::Generation::Gfx9 { 6 } else { 20 };
        u32::from(wave == 0) << 31 | wave << shift | self.waves()
    }

    fn set_item_ids(&self, registers: &mut Registers, first_item: u32, live: u32) {
        let [width, height, _] = self.launch.group_size;
        let (axes, packed) = (self.kernel.descriptor.id_axes, self.kernel.target().packed_ids);
        for (lane, item) in (first_item..first_item + live).enumerate() {
            let ids = &[item % width, item / width % height, item / width / height][..axes];
            if packed {
                registers.vgprs[0].lanes[lane] = ids.iter().rev().fold(0, |packed, id| packed << 10 | id);
            } else {
                registers.vgprs.iter_mut().zip(ids).for_each(|(vgpr, &id)| vgpr.lanes[lane] = id);
            }
        }
        registers.vgprs[..if packed { 1 } else { axes }]
            .iter_mut()
            .for_each(|vgpr| vgpr.set_poison(low_bits(live), [0; 2]));
    }
}

fn scratch_offset(wave: u32) -> u64 {
    u64::from(wave + 1) * SCRATCH_STRIDE
}
