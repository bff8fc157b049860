//! The kernel descriptor: the 64 bytes from which hardware sets up each wave.

use wavelane_isa::{Generation, Target, Wave};

use super::BareShader;
use super::elf::{Elf, Image};
use crate::mode::Mode;

/// A value that the launch puts in scalar registers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Preload {
    ScratchDescriptor,
    Packet,
    Queue,
    Kernarg,
    DispatchId,
    FlatScratch,
    ScratchSize,
    WorkgroupId(usize),
    WorkgroupInfo,
    ScratchOffset,
}

impl Preload {
    /// Those in user SGPRs, in the order of their property bits.
    const USER: [Self; 7] = [
        Self::ScratchDescriptor,
        Self::Packet,
        Self::Queue,
        Self::Kernarg,
        Self::DispatchId,
        Self::FlatScratch,
        Self::ScratchSize,
    ];

    pub fn dwords(self) -> u8 {
        match self {
            Self::ScratchDescriptor => 4,
            Self::Packet | Self::Queue | Self::Kernarg | Self::DispatchId | Self::FlatScratch => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Descriptor {
    pub target: &'static Target,
    pub wave: Wave,
    pub address: u64,
    pub entry: u64,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub vgprs: usize,
    pub sgprs: usize,
    pub mode: Mode,
    /// How many of the work-item's ids the kernel gets.
    pub id_axes: usize,
    /// Each with its first SGPR.
    pub preloads: Vec<(usize, Preload)>,
    /// How many SGPRs a wave starts with.
    pub filled_sgprs: usize,
}

impl Descriptor {
    pub(super) fn find(elf: &Elf, symbol: &str) -> Result<Self, String> {
        let at = *elf.symbols.get(symbol.as_bytes()).ok_or_else(|| format!("it has no symbol `{symbol}`"))?;
        let bytes = usize::try_from(at).ok().and_then(|at| elf.image.bytes.get(at..)?.first_chunk::<64>());
        let bytes = bytes.filter(|_| at % 64 == 0).ok_or_else(|| format!("`{symbol}` is not an aligned descriptor"))?;
        let words = std::array::from_fn(|word| u32::from_le_bytes(bytes.as_chunks().0[word]));
        let is_padded = |read: &Self| !read.target.pad_user_sgprs || read.wave == Wave::W64 || read.filled_sgprs >= 16;
        Self::read(words, Image::BASE + at, elf.target)
            .and_then(|read| {
                is_padded(&read).then_some(read).ok_or("must fill 16 SGPRs in wave32 on this target".into())
            })
            .map_err(|reason| format!("the descriptor `{symbol}` {reason}"))
    }

    /// The descriptor that would set the same registers. It enables no user SGPR, as the driver fills those.
    pub(super) fn of_bare(shader: &BareShader) -> Result<Self, String> {
        let BareShader { target, wave, resources: [rsrc1, rsrc2], lds_bytes, scratch_bytes, .. } = *shader;
        let properties = u32::from(wave == Wave::W32) << 10;
        let words = [lds_bytes, scratch_bytes, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, rsrc1, rsrc2, properties, 0];
        Self::read(words, Image::BASE, target)
    }

    fn read(words: [u32; 16], address: u64, target: &'static Target) -> Result<Self, String> {
        let [lds_bytes, scratch_bytes, _, _, entry_low, entry_high, .., rsrc3, rsrc1, rsrc2, properties, _] = words;
        let wave = if properties >> 10 & 1 == 1 { Wave::W32 } else { Wave::W64 };
        let entry = address.wrapping_add(u64::from(entry_high) << 32 | u64::from(entry_low));
        let (preloads, filled_sgprs) = preloads(properties, rsrc2, target)?;
        let faults = [
            (!target.waves.contains(&wave), "asks for a wave size that its target lacks"),
            (!entry.is_multiple_of(256), "has an entry that is not aligned to 256 bytes"),
            (scratch_bytes > target.lane_scratch_bytes(wave), "asks for more scratch memory than a wave can have"),
            (properties >> 16 & 0x7f != 0, "asks for preloaded arguments, which the emulator does not model"),
        ];
        if let Some((_, reason)) = faults.into_iter().find(|&(found, _)| found) {
            return Err(reason.into());
        }
        let allocated = ((rsrc1 & 63) + 1) * target.descriptor_vgpr_unit(wave);
        let first_accumulator = if target.accumulators { ((rsrc3 & 63) + 1) * 4 } else { Target::VGPRS };
        // Only gfx9 counts SGPRs, in blocks of 8 that include VCC.
        let sgprs = if target.generation == Generation::Gfx9 { ((rsrc1 >> 6 & 15) + 1) * 8 - 2 } else { target.sgprs };
        Ok(Self {
            target,
            wave,
            address,
            entry,
            lds_bytes,
            scratch_bytes: if rsrc2 & 1 == 1 { scratch_bytes } else { 0 },
            vgprs: allocated.min(first_accumulator) as usize,
            sgprs: sgprs.min(target.sgprs) as usize,
            mode: Mode::at_launch(rsrc1, target.generation),
            id_axes: (rsrc2 as usize >> 11 & 3).min(2) + 1,
            preloads,
            filled_sgprs,
        })
    }
}

/// What the launch puts in which SGPRs, and how many it fills.
fn preloads(properties: u32, rsrc2: u32, target: &Target) -> Result<(Vec<(usize, Preload)>, usize), String> {
    let mut placed = Vec::new();
    let mut place = |next: usize, preload: Preload| {
        placed.push((next, preload));
        next + usize::from(preload.dwords())
    };
    let user = Preload::USER.into_iter().enumerate().filter(|(bit, _)| properties >> bit & 1 == 1);
    let declared = rsrc2 as usize >> 1 & 31;
    if user.map(|(_, preload)| preload).fold(0, &mut place) > declared {
        return Err("enables more user SGPRs than it counts".into());
    }
    let enabled = |bit: usize| rsrc2 >> bit & 1 == 1;
    let ids = (0..3).map(|axis| (enabled(7 + axis) && !target.ttmp_ids, Preload::WorkgroupId(axis)));
    let rest =
        [(enabled(10), Preload::WorkgroupInfo), (enabled(0) && !target.architected_scratch, Preload::ScratchOffset)];
    let filled = ids.chain(rest).filter_map(|(wanted, preload)| wanted.then_some(preload)).fold(declared, place);
    Ok((placed, filled))
}
