//! The GPUs that Wavelane knows, as data.

use std::fmt;
use std::ops::RangeInclusive;

use wavelane_image::TextureUnit;
use wavelane_matrix::MatrixUnit;

use crate::inst::Cache;
use crate::op::{Flags, Format, Type};
use crate::operand::is_inline;
use crate::table::Op;
use crate::timing::Timing;

/// A set of encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    /// CDNA3.
    Gfx9,
    /// RDNA2.
    Gfx10,
    /// RDNA3 and RDNA3.5.
    Gfx11,
    /// RDNA4.
    Gfx12,
}

/// How many lanes run in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wave {
    W32,
    W64,
}

impl Wave {
    pub const fn from_lanes(lanes: u32) -> Option<Wave> {
        match lanes {
            32 => Some(Self::W32),
            64 => Some(Self::W64),
            _ => None,
        }
    }

    #[inline]
    pub const fn lanes(self) -> u32 {
        32 * self.mask_dwords() as u32
    }

    /// How many SGPRs hold a lane mask.
    #[inline]
    pub const fn mask_dwords(self) -> u8 {
        self as u8 + 1
    }
}

/// Who must see a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Wave,
    Workgroup,
    Device,
    System,
}

/// The hardware's errata, and the dependencies that it leaves to the compiler. `docs/errata.md` gives their sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hazards {
    /// Some pairs of instructions need a number of wait states between them.
    pub wait_states: bool,
    /// A scalar load that straddles two pages may write part of its result, fault, and run again.
    pub scalar_replay: bool,
    /// A branch on VCC sees a stale flag unless all of VCC was written at once.
    pub stale_vccz: bool,
    /// A transcendental result must not be read by the next few VALU instructions.
    pub transcendental_use: bool,
    /// A VALU instruction must lie between `v_cmpx` and `v_permlane`.
    pub cmpx_permlane: bool,
    /// In wave64, a VALU instruction must not read VGPRs written just before and just after a scalar write of EXEC.
    pub partial_forwarding: bool,
    /// In wave64, a write to an SGPR that a VALU instruction has read as a mask must be waited for.
    pub mask_write: bool,
    /// A write to an SGPR that a VALU instruction has read must be waited for.
    pub sgpr_read: bool,
    /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` must not overlap a source.
    pub mad64_overlap: bool,
    /// A scratch access with an SGPR and a VGPR offset gets a wrong address if their sum carries out of bit 1.
    pub scratch_swizzle: bool,
    /// A VOPD may read a stale VGPR if its halves' first sources, or their second ones, are both even or both odd.
    pub dual_parity: bool,
    /// The halves of a VOPD clash in a bank even if they read the same VGPR, or are both moves.
    pub dual_no_sharing: bool,
    /// On a `v_*rev` shift, DPP moves the second source, as it does everywhere on an integer `v_subrev`.
    pub dpp_reversed_shifts: bool,
    /// A 64-bit shift misreads an amount in the last VGPR that the wave has.
    pub shift64_last_vgpr: bool,
    /// In wave64 a load runs in two halves, and another wave's write may come between them.
    pub split_loads: bool,
    /// An image instruction of four words or more may hang straight after a scalar write of EXEC.
    pub nsa_after_exec: bool,
    /// A plain sample may bypass the sampler, and so write its result out of order with other samples too.
    pub sampler_bypass: bool,
}

/// The largest value of each wait counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    pub load: u8,
    /// `None` where stores count as loads.
    pub store: Option<u8>,
    pub lds: u8,
    /// `None` where scalar loads count as LDS accesses.
    pub scalar: Option<u8>,
    /// `None` where instructions that use a sampler count as loads.
    pub sample: Option<u8>,
}

/// What a fence on global memory does to the caches. Each instruction takes a load's cache bits for the scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CacheControl {
    /// A release starts with this.
    pub write_back: Option<Op>,
    /// An acquire ends with these. If there are none, the scope shares one cache and the fence need not even wait.
    pub invalidate: &'static [Op],
}

/// One GPU. Passes read these fields and never its name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    pub name: &'static str,
    pub generation: Generation,
    /// The code object's ELF flags. The low byte names the GPU.
    pub e_flags: u32,
    /// The wave sizes, the default first.
    pub waves: &'static [Wave],

    /// How many SGPRs a kernel can name, VCC aside.
    pub sgprs: u32,
    /// The most waves on one SIMD.
    pub max_waves: u32,
    /// One SIMD's VGPRs, and the step in which a wave gets them, both at the default wave size.
    pub vgpr_file: u32,
    pub vgpr_step: u32,
    /// A VGPR tuple starts at a multiple of this.
    pub vgpr_alignment: u32,
    /// Accumulator registers share the VGPR file, and the descriptor says where they start.
    pub accumulators: bool,
    pub null_register: bool,
    /// The most LDS for one workgroup, in bytes.
    pub lds_bytes: u32,
    /// The LDS that the workgroups on [`SIMDS`](Self::SIMDS) SIMDs share, in bytes.
    pub lds_pool_bytes: u32,
    /// The most scratch memory that the runtime gives one wave, in bytes.
    pub wave_scratch_bytes: u32,

    /// How many different SGPRs and literals one VALU instruction can read, a mask among them.
    pub constant_bus: u8,
    /// VOP3 and VOP3P can have a literal.
    pub vop3_literal: bool,
    pub scalar_float: bool,
    /// A 16-bit instruction can pick either half of each register with `op_sel`.
    pub true16: bool,
    /// A 16-bit VOP1 or VOP2 result leaves the register's other half alone, where gfx9 clears it.
    pub preserves_high_half: bool,
    /// VOPD runs two instructions at once in wave32.
    pub dual_issue: bool,
    pub matrix_unit: Option<&'static MatrixUnit>,
    pub texture_unit: Option<TextureUnit>,

    /// The wave shifts and rotates, `row_bcast` and `row_newbcast`.
    pub dpp_wave_controls: bool,
    /// `row_share`, `row_xmask`, DPP8 and fetch-inactive.
    pub dpp_row_controls: bool,
    /// DPP on compares and on VOP3, so with any modifier, mask or third source.
    pub dpp_vop3: bool,
    /// The second source of VOP3 with DPP may be an SGPR or an inline constant.
    pub dpp_scalar_src1: bool,
    /// In wave64, `ds_bpermute` reaches all lanes, and not just its own half.
    pub wide_bpermute: bool,

    /// Byte offsets that fit in an instruction.
    pub global_offsets: RangeInclusive<i32>,
    pub scratch_offsets: RangeInclusive<i32>,
    pub scalar_offsets: RangeInclusive<i32>,
    /// A scratch access can have both an SGPR and a VGPR offset.
    pub scratch_both_offsets: bool,

    /// Work-item ids share `v0`, ten bits each, instead of filling `v0` to `v2`.
    pub packed_ids: bool,
    /// Workgroup ids and the wave's index arrive in trap temporaries instead of SGPRs.
    pub ttmp_ids: bool,
    /// In wave32, the launch must fill at least 16 SGPRs.
    pub pad_user_sgprs: bool,
    /// The launch sets FLAT_SCRATCH, so no prologue has to.
    pub architected_scratch: bool,

    pub counters: Counters,
    pub hazards: Hazards,
    pub timing: Timing,
    /// Cache bits for a load, a store and an atomic at each scope.
    cache: [[u8; 4]; 3],
}

const NO_HAZARDS: Hazards = Hazards {
    wait_states: false,
    scalar_replay: false,
    stale_vccz: false,
    transcendental_use: false,
    cmpx_permlane: false,
    partial_forwarding: false,
    mask_write: false,
    sgpr_read: false,
    mad64_overlap: false,
    scratch_swizzle: false,
    dual_parity: false,
    dual_no_sharing: false,
    dpp_reversed_shifts: false,
    shift64_last_vgpr: false,
    split_loads: false,
    nsa_after_exec: false,
    sampler_bypass: false,
};

const CDNA3: Target = Target {
    name: "gfx942",
    generation: Generation::Gfx9,
    e_flags: 0x54c,
    waves: &[Wave::W64],
    sgprs: 102,
    max_waves: 8,
    vgpr_file: 512,
    vgpr_step: 8,
    vgpr_alignment: 2,
    accumulators: true,
    null_register: false,
    lds_bytes: 65536,
    lds_pool_bytes: 65536,
    wave_scratch_bytes: (8 << 20) - 1024,
    constant_bus: 1,
    vop3_literal: false,
    scalar_float: false,
    true16: false,
    preserves_high_half: false,
    dual_issue: false,
    matrix_unit: Some(&MatrixUnit::CDNA3),
    texture_unit: None,
    dpp_wave_controls: true,
    dpp_row_controls: false,
    dpp_vop3: false,
    dpp_scalar_src1: false,
    wide_bpermute: true,
    global_offsets: -4096..=4095,
    scratch_offsets: 0..=4095,
    scalar_offsets: 0..=0xf_ffff,
    scratch_both_offsets: true,
    packed_ids: true,
    ttmp_ids: false,
    pad_user_sgprs: false,
    architected_scratch: true,
    counters: Counters { load: 63, store: None, lds: 15, scalar: None, sample: None },
    hazards: Hazards {
        wait_states: true,
        scalar_replay: true,
        stale_vccz: true,
        dpp_reversed_shifts: true,
        shift64_last_vgpr: true,
        ..NO_HAZARDS
    },
    timing: Timing::CDNA3,
    cache: {
        let by_scope = [0, Cache::GLC, Cache::SC1, Cache::GLC | Cache::SC1];
        [by_scope, by_scope, [0, 0, 0, Cache::SC1]]
    },
};

const RDNA2: Target = Target {
    generation: Generation::Gfx10,
    waves: &[Wave::W32, Wave::W64],
    sgprs: 106,
    max_waves: 16,
    vgpr_file: 1024,
    vgpr_step: 16,
    vgpr_alignment: 1,
    accumulators: false,
    lds_pool_bytes: 131072,
    timing: Timing::RDNA2,
    null_register: true,
    constant_bus: 2,
    vop3_literal: true,
    preserves_high_half: true,
    matrix_unit: None,
    texture_unit: Some(TextureUnit::Rdna2),
    dpp_wave_controls: false,
    dpp_row_controls: true,
    wide_bpermute: false,
    global_offsets: -2048..=2047,
    scratch_offsets: 0..=2047,
    scratch_both_offsets: false,
    packed_ids: false,
    architected_scratch: false,
    counters: Counters { load: 63, store: Some(63), lds: 63, scalar: None, sample: None },
    hazards: Hazards { dpp_reversed_shifts: true, split_loads: true, nsa_after_exec: true, ..NO_HAZARDS },
    cache: [[0, Cache::GLC, Cache::GLC | Cache::DLC, Cache::GLC | Cache::DLC], [0; 4], [0; 4]],
    ..CDNA3
};

const RDNA3: Target = Target {
    generation: Generation::Gfx11,
    true16: true,
    timing: Timing::RDNA3,
    dual_issue: true,
    matrix_unit: Some(&MatrixUnit::RDNA3),
    texture_unit: Some(TextureUnit::Rdna3),
    dpp_vop3: true,
    global_offsets: -4096..=4095,
    scratch_offsets: 0..=4095,
    scratch_both_offsets: true,
    packed_ids: true,
    architected_scratch: true,
    hazards: Hazards {
        transcendental_use: true,
        cmpx_permlane: true,
        partial_forwarding: true,
        mask_write: true,
        mad64_overlap: true,
        scratch_swizzle: true,
        dual_parity: true,
        dual_no_sharing: true,
        split_loads: true,
        ..NO_HAZARDS
    },
    cache: [[0, Cache::GLC, Cache::GLC, Cache::GLC], [0; 4], [0; 4]],
    ..RDNA2
};

const RDNA3_5: Target = Target {
    scalar_float: true,
    dpp_scalar_src1: true,
    hazards: Hazards { transcendental_use: false, sampler_bypass: true, ..RDNA3.hazards },
    ..RDNA3
};

const RDNA4: Target = Target {
    generation: Generation::Gfx12,
    wave_scratch_bytes: (64 << 20) - 2048,
    // The hardware has it, but LLVM 22 cannot assemble it for gfx12, so nothing could check it.
    true16: false,
    matrix_unit: Some(&MatrixUnit::RDNA4),
    texture_unit: Some(TextureUnit::Rdna4),
    wide_bpermute: true,
    global_offsets: -0x80_0000..=0x7f_ffff,
    scratch_offsets: 0..=0x7f_ffff,
    scalar_offsets: 0..=0x7f_ffff,
    ttmp_ids: true,
    timing: Timing::RDNA4,
    counters: Counters { load: 63, store: Some(63), lds: 63, scalar: Some(31), sample: Some(63) },
    hazards: Hazards { cmpx_permlane: true, sgpr_read: true, split_loads: true, ..NO_HAZARDS },
    cache: [[0, 1 << Cache::SCOPE_SHIFT, 2 << Cache::SCOPE_SHIFT, 3 << Cache::SCOPE_SHIFT]; 3],
    ..RDNA3_5
};

static TARGETS: [Target; 18] = [
    CDNA3,
    RDNA2.named("gfx1030", 0x36),
    RDNA2.named("gfx1031", 0x37),
    RDNA2.named("gfx1032", 0x38),
    RDNA2.named("gfx1033", 0x39),
    RDNA2.named("gfx1034", 0x3e),
    RDNA2.named("gfx1035", 0x3d),
    RDNA2.named("gfx1036", 0x45),
    Target { pad_user_sgprs: true, ..RDNA3.named("gfx1100", 0x41).with_large_file() },
    RDNA3.named("gfx1101", 0x46).with_large_file(),
    Target { pad_user_sgprs: true, ..RDNA3.named("gfx1102", 0x47) },
    RDNA3.named("gfx1103", 0x44),
    RDNA3_5.named("gfx1150", 0x43),
    RDNA3_5.named("gfx1151", 0x4a).with_large_file(),
    RDNA3_5.named("gfx1152", 0x55),
    RDNA3_5.named("gfx1153", 0x58),
    RDNA4.named("gfx1200", 0x48).with_large_file(),
    RDNA4.named("gfx1201", 0x4e).with_large_file(),
];

/// A name that is not in [`Target::all`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownTarget(String);

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known: Vec<&str> = TARGETS.iter().map(|target| target.name).collect();
        write!(f, "unknown target `{}`; the known ones are {}", self.0, known.join(", "))
    }
}

impl std::error::Error for UnknownTarget {}

impl Target {
    /// How many VGPRs a kernel can name.
    pub const VGPRS: u32 = 256;
    /// A workgroup's waves are spread over this many SIMDs, which share its LDS.
    pub const SIMDS: u32 = 4;

    const fn named(self, name: &'static str, e_flags: u32) -> Self {
        Self { name, e_flags, ..self }
    }

    const fn with_large_file(self) -> Self {
        Self { vgpr_file: 1536, vgpr_step: 24, ..self }
    }

    pub fn all() -> &'static [Target] {
        &TARGETS
    }

    pub fn by_name(name: &str) -> Result<&'static Target, UnknownTarget> {
        TARGETS.iter().find(|target| target.name == name).ok_or_else(|| UnknownTarget(name.to_owned()))
    }

    /// The target that a code object was built for.
    pub fn by_e_flags(e_flags: u32) -> Option<&'static Target> {
        TARGETS.iter().find(|target| target.e_flags as u8 == e_flags as u8)
    }

    pub fn default_wave(&self) -> Wave {
        self.waves[0]
    }

    #[inline]
    pub fn has(&self, op: Op) -> bool {
        op.opcode(self.generation).is_some() && (self.scalar_float || !op.is(Flags::SCALAR_FLOAT))
    }

    /// The opcode of the instruction's VOP1, VOP2 or VOPC form, if it has one here.
    #[inline]
    pub fn short_opcode(&self, op: Op) -> Option<ShortOpcode> {
        let first_vop1 = self.first_vop1();
        match op.opcode(self.generation).filter(|_| op.format() == Format::Valu)? {
            opcode @ ..0x100 => Some(ShortOpcode::Vopc(opcode as u8)),
            opcode @ 0x100..0x140 => Some(ShortOpcode::Vop2(opcode as u8)),
            opcode if opcode.wrapping_sub(first_vop1) < 0x80 => Some(ShortOpcode::Vop1((opcode - first_vop1) as u8)),
            _ => None,
        }
    }

    /// Where VOP1's opcodes lie among VOP3's.
    pub(crate) fn first_vop1(&self) -> u16 {
        if self.generation == Generation::Gfx9 { 0x140 } else { 0x180 }
    }

    /// Whether the instruction can take its first source through DPP.
    ///
    /// Without [`dpp_vop3`](Self::dpp_vop3), its operands must also fit VOP1 or VOP2: a VGPR as the second source,
    /// `Vcc` as any mask or carry, and no modifier but `neg` and `abs`. With DPP there is never a literal.
    pub fn has_dpp(&self, op: Op) -> bool {
        // LLVM trusts the shifts from gfx11 on, and ACO nowhere.
        self.encodes_dpp(op) && !op.is(Flags::REVERSED)
    }

    /// Whether the instruction has an encoding with DPP, whatever the hardware makes of it.
    pub(crate) fn encodes_dpp(&self, op: Op) -> bool {
        let info = op.info();
        let barred = Flags::NO_DPP.or(Flags::SHORT_ONLY).or(Flags::LANE_ACCESS).or(Flags::PERMUTE);
        let wide = info.defs.iter().chain(&info.srcs).any(|ty| matches!(ty, Type::B64 | Type::F64 | Type::PkF32));
        let encodable = match info.format {
            Format::Valu => self.dpp_vop3 || (self.short_opcode(op).is_some() && !op.is(Flags::COMPARE)),
            Format::Vop3p => self.dpp_vop3 && op.is(Flags::MIXED),
            _ => false,
        };
        encodable && self.has(op) && !wide && !op.is(barred.or(Flags::SCALAR_RESULT).or(Flags::READS_M0))
    }

    /// Whether a source of a VOP3 or VOP3P instruction can be a literal that LLVM's assembler accepts.
    #[inline]
    pub fn takes_vop3_literal(&self, op: Op, source: usize) -> bool {
        let barred = match op {
            Op::VReadlaneB32 | Op::VWritelaneB32 => true,
            Op::VAlignbitB32 | Op::VAlignbyteB32 => source == 2,
            _ => op.is(Flags::MIXED.or(Flags::MATRIX)),
        };
        self.vop3_literal && !barred
    }

    /// Whether a source of a vector instruction can be this constant at all, or needs it in a register.
    #[inline]
    pub fn takes_constant(&self, op: Op, source: usize, bits: u32) -> bool {
        let fits_matrix = !op.is(Flags::MATRIX) || source == 2 && is_inline(bits.into(), Type::B32);
        fits_matrix && (bits == 0 || !op.is(Flags::ZERO_ONLY) || op.info().srcs[source] == Type::F32)
    }

    /// Whether `op_sel` can pick the halves of the instruction's 16-bit operands.
    pub fn has_op_sel(&self, op: Op) -> bool {
        use Op::*;
        let info = op.info();
        let halves = info.defs.iter().chain(&info.srcs).any(|ty| ty.is_16_bit());
        let three_sources = info.srcs[2].is_16_bit() && self.short_opcode(op).is_none() && op != VMadLegacyU16;
        let named = matches!(op, VPackB32F16 | VMadU32U16 | VMadI32I16 | VMinimumF16 | VMaximumF16)
            || matches!(op, VAddNcI16 | VSubNcI16 | VAddNcU16 | VSubNcU16);
        op.is(Flags::FLOAT8) && info.format == Format::Valu
            || halves && (self.true16 || three_sources || (named && self.short_opcode(op).is_none()))
    }

    /// Whether the instruction's result may be written out of order with that of any other load, of either kind.
    pub fn may_bypass_sampler(&self, op: Op) -> bool {
        self.hazards.sampler_bypass && matches!(op, Op::ImageSample | Op::ImageSampleL | Op::ImageSampleLz)
    }

    /// The cache policy that makes a global load, store or atomic coherent at `scope`.
    pub fn cache(&self, op: Op, scope: Scope) -> Cache {
        let kind = if op.is(Flags::ATOMIC) { 2 } else { usize::from(op.is(Flags::STORE)) };
        Cache(self.cache[kind][scope as usize])
    }

    pub fn cache_control(&self, scope: Scope) -> CacheControl {
        let (write_back, invalidate): (_, &[Op]) = match (self.generation, scope) {
            (_, Scope::Wave) | (Generation::Gfx9, Scope::Workgroup) => (None, &[]),
            (Generation::Gfx9, _) => (Some(Op::BufferWbl2), &[Op::BufferInv]),
            (Generation::Gfx12, _) => ((scope == Scope::System).then_some(Op::GlobalWb), &[Op::GlobalInv]),
            (_, Scope::Workgroup) => (None, &[Op::BufferGl0Inv]),
            _ => (None, &[Op::BufferGl1Inv, Op::BufferGl0Inv]),
        };
        CacheControl { write_back, invalidate }
    }

    /// The VGPR file and its step at this wave size.
    fn vgpr_budget(&self, wave: Wave) -> (u32, u32) {
        let share = wave.lanes() / self.default_wave().lanes();
        (self.vgpr_file / share.max(1), self.vgpr_step / share.max(1))
    }

    /// How many waves fit on one SIMD, as far as VGPRs decide.
    pub fn waves_per_simd(&self, wave: Wave, vgprs: u32) -> u32 {
        let (file, step) = self.vgpr_budget(wave);
        (file / vgprs.max(1).next_multiple_of(step)).min(self.max_waves)
    }

    /// How many waves fit on one SIMD, as far as LDS decides.
    pub fn waves_for_lds(&self, lds_bytes: u32, waves_per_workgroup: u32) -> u32 {
        let workgroups = self.lds_pool_bytes / lds_bytes.max(1);
        (workgroups * waves_per_workgroup).div_ceil(Self::SIMDS).clamp(1, self.max_waves)
    }

    /// The most VGPRs with which `waves` waves still fit on one SIMD.
    pub fn vgprs_for_waves(&self, wave: Wave, waves: u32) -> u32 {
        let (file, step) = self.vgpr_budget(wave);
        (file / waves.clamp(1, self.max_waves) / step * step).min(Self::VGPRS)
    }

    /// The most scratch memory for one lane, in bytes.
    pub fn lane_scratch_bytes(&self, wave: Wave) -> u32 {
        self.wave_scratch_bytes / wave.lanes()
    }

    /// The unit in which the kernel descriptor counts VGPRs.
    pub fn descriptor_vgpr_unit(&self, wave: Wave) -> u32 {
        if wave == self.default_wave() { 8 } else { 4 }
    }
}

/// An opcode in one of the 32-bit vector encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShortOpcode {
    Vop1(u8),
    Vop2(u8),
    Vopc(u8),
}
