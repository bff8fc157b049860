//! What a runtime and the hardware set up for one dispatch of a kernel.

use wavelane_memory::{AddressSpace, Region, View};

use crate::access::{Scratch, Unreleased};
use crate::history::Past;
use crate::lanes::Lanes;
use crate::loader::Preload;
use crate::program::Program;
use crate::registers::{Active, Bits, FIRST_TTMP, Registers, low_bits};
use crate::wave::{Status, WaveState};
use crate::{Kernel, Launch};

/// Addresses from here up hold what a runtime would supply: the code, the arguments and scratch.
pub(crate) const RUNTIME_BASE: u64 = 0x7f00_0000_0000;
const PACKET_ADDRESS: u64 = RUNTIME_BASE + (1 << 36);
const KERNARG_ADDRESS: u64 = RUNTIME_BASE + (2 << 36);
/// Adding any wave's offset to this carries into the high dword.
const SCRATCH_ADDRESS: u64 = RUNTIME_BASE + (3 << 36) - 256;
const SCRATCH_STRIDE: u64 = 1 << 26;

const MAX_GROUP_ITEMS: u32 = 1024;

/// A launch that suits its kernel.
pub(crate) struct Setup<'a> {
    pub kernel: &'a Kernel,
    pub program: &'a Program,
    pub launch: &'a Launch<'a>,
    pub memory: &'a AddressSpace,
    /// The regions that a runtime supplies.
    pub runtime: AddressSpace,
    pub lds_bytes: u32,
    items: u32,
    /// For each wave in turn, the VGPRs that hold the ids of its work-items.
    item_ids: Vec<Lanes>,
}

impl<'a> Setup<'a> {
    pub fn new(kernel: &'a Kernel, launch: &'a Launch, memory: &'a AddressSpace) -> Result<Self, String> {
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
        if let Some(last) = memory.at_or_below(u64::MAX).filter(|last| last.end() > RUNTIME_BASE) {
            return Err(format!("needs {} to end below address {RUNTIME_BASE:#x}", last.name));
        }
        let program = kernel.program.get_or_init(|| Program::new(kernel.image.clone(), kernel.descriptor.clone()));
        let (runtime, item_ids) = Default::default();
        let setup = Self { kernel, program, launch, memory, runtime, lds_bytes, items, item_ids };
        let runtime = setup.runtime().ok_or("cannot be placed: out of memory")?;
        Ok(Self { runtime, item_ids: setup.item_ids(), ..setup })
    }

    /// The coordinates of the workgroup at a position in the order of launch.
    pub fn workgroup_id(&self, position: u64) -> [u32; 3] {
        let [width, height, _] = self.launch.groups.map(u64::from);
        [position % width, position / width % height, position / width / height].map(|id| id as u32)
    }

    pub fn workgroups(&self) -> u64 {
        self.launch.groups.into_iter().map(u64::from).fold(1, u64::saturating_mul)
    }

    pub fn waves(&self) -> u32 {
        self.items.div_ceil(self.kernel.wave_size)
    }

    fn dimensions(&self) -> u32 {
        (0..3)
            .rfind(|&axis| self.launch.groups[axis] > 1 || self.launch.group_size[axis] > 1)
            .map_or(1, |axis| axis as u32 + 1)
    }

    fn runtime(&self) -> Option<AddressSpace> {
        let mut space = AddressSpace::default();
        space.map(self.program.region.clone()?).ok()?;
        for (name, address, bytes) in [
            ("the dispatch packet", PACKET_ADDRESS, self.packet()),
            ("the kernel arguments", KERNARG_ADDRESS, self.kernarg()),
        ] {
            space.map(Region { name: name.into(), address, view: View::copy_of(&bytes)? }).ok()?;
        }
        self.launch.driver_tables.iter().try_for_each(|table| space.map(table.clone())).ok()?;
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

    pub fn new_wave(&self, index: u32) -> WaveState {
        let (descriptor, lanes) = (&self.kernel.descriptor, self.kernel.wave_size as usize);
        let scratch_base = SCRATCH_ADDRESS + scratch_offset(index);
        WaveState {
            index,
            status: Status::Ended,
            pc: 0,
            registers: Registers::new(descriptor.wave, descriptor.vgprs),
            mode: descriptor.mode,
            indexed_operands: 0,
            barriers_signalled: 0,
            barriers_passed: 0,
            scratch: Scratch::new(lanes, descriptor.scratch_bytes, scratch_base, self.launch.allow_undefined),
            unreleased: Unreleased::default(),
            past: Past::START,
        }
    }

    /// Gives a wave the state in which hardware would start it. Its buffers are reused from the last workgroup.
    #[inline(always)]
    pub fn start(&self, wave: &mut WaveState, workgroup: [u32; 3]) {
        let (descriptor, target) = (&self.kernel.descriptor, self.kernel.target());
        (wave.status, wave.pc, wave.mode) = (Status::Running, descriptor.entry, descriptor.mode);
        (wave.indexed_operands, wave.barriers_signalled, wave.barriers_passed) = (0, 0, 0);
        wave.scratch.reset(target.architected_scratch);
        wave.unreleased.wait(0);
        wave.past = Past::START;

        let first_item = wave.index * self.kernel.wave_size;
        let live = (self.items - first_item).min(self.kernel.wave_size);
        let registers = &mut wave.registers;
        registers.reset(low_bits(live), self.launch.allow_undefined);
        for (register, &word) in self.launch.user_sgprs.iter().enumerate().take(descriptor.filled_sgprs) {
            registers.set_scalar(register, 1, Bits::new(word.into()));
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
        let ids = &self.item_ids[wave.index as usize * self.id_vgprs()..][..self.id_vgprs()];
        for (vgpr, ids) in registers.vgprs.iter_mut().zip(ids) {
            vgpr.write(descriptor.wave, &registers.masks[Active::Exec as usize], ids, [0; 2]);
        }
    }

    fn workgroup_info(&self, wave: u32) -> u32 {
        // On gfx9 the ordered-append field, from bit 6, gives the wave's index. RDNA2 has a field for it from bit 20.
        let shift = if self.kernel.target().generation == wavelane_isa::Generation::Gfx9 { 6 } else { 20 };
        u32::from(wave == 0) << 31 | wave << shift | self.waves()
    }

    fn id_vgprs(&self) -> usize {
        if self.kernel.target().packed_ids { 1 } else { self.kernel.descriptor.id_axes }
    }

    fn item_ids(&self) -> Vec<Lanes> {
        let ([width, height, _], lanes, count) =
            (self.launch.group_size, self.kernel.wave_size as usize, self.id_vgprs());
        let mut vgprs = vec![Lanes::ZERO; self.waves() as usize * count];
        let (axes, mut id) = (self.kernel.descriptor.id_axes, [0; 3]);
        for wave in vgprs.chunks_mut(count) {
            for lane in 0..lanes {
                if count == 1 {
                    wave[0][lane] = (id[0] | id[1] << 10 | id[2] << 20) & ((1 << (10 * axes)) - 1);
                } else {
                    wave.iter_mut().zip(id).for_each(|(vgpr, id)| vgpr[lane] = id);
                }
                id = match id {
                    [x, y, z] if x + 1 < width => [x + 1, y, z],
                    [_, y, z] if y + 1 < height => [0, y + 1, z],
                    [_, _, z] => [0, 0, z + 1],
                };
            }
        }
        vgprs
    }
}

fn scratch_offset(wave: u32) -> u64 {
    u64::from(wave + 1) * SCRATCH_STRIDE
}
