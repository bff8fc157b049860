//! The kernel descriptor, which tells the hardware how to launch the kernel.

use wavelane_isa::{Generation, Wave};

use super::Cost;
use super::input::Kernel;
use super::launch::LaunchLayout;

pub const DESCRIPTOR_BYTES: usize = 64;

const RSRC3: u32 = 44 * 8;
const RSRC1: u32 = 48 * 8;
const RSRC2: u32 = 52 * 8;
const PROPERTIES: u32 = 56 * 8;
const KEEP_DENORMALS: u32 = 3;

/// One field of the descriptor: its `.amdhsa_` directive and value in assembly, and its first bit and encoded value in
/// the object.
pub struct Field {
    pub directive: &'static str,
    pub value: u32,
    bit: u32,
    encoded: u32,
}

/// The SGPRs that the launch fills, with those for the scratch prologue.
pub fn launch_sgprs(kernel: &Kernel, launch: &LaunchLayout) -> u32 {
    u32::from(launch.user_sgprs + launch.system_sgprs) + 3 * u32::from(kernel.needs_scratch_prologue())
}

/// The VGPRs that the launch fills.
pub fn launch_vgprs(kernel: &Kernel) -> u32 {
    if kernel.target.packed_ids { 1 } else { last_local_axis(kernel) + 1 }
}

fn last_local_axis(kernel: &Kernel) -> u32 {
    kernel.launch.local_id.iter().rposition(|&needed| needed).unwrap_or(0) as u32
}

/// The SGPRs that are allocated beyond the numbered ones: VCC, and on gfx9 also FLAT_SCRATCH and XNACK_MASK.
pub fn special_sgprs(kernel: &Kernel) -> u32 {
    if kernel.target.generation == Generation::Gfx9 { 6 } else { 2 }
}

pub fn for_each_field(kernel: &Kernel, launch: &LaunchLayout, cost: &Cost, mut visit: impl FnMut(Field)) {
    let (target, generation) = (kernel.target, kernel.target.generation);
    let mut counted = |directive, value, bit, encoded| visit(Field { directive, value, bit, encoded });
    let blocks = |count: u32, unit: u32| count.max(1).div_ceil(unit) - 1;
    counted("next_free_vgpr", cost.vgprs, RSRC1, blocks(cost.vgprs, target.descriptor_vgpr_unit(kernel.wave)));
    let sgpr_blocks = if generation == Generation::Gfx9 { blocks(cost.sgprs, 8) } else { 0 };
    counted("next_free_sgpr", cost.sgprs - special_sgprs(kernel), RSRC1 + 6, sgpr_blocks);
    if target.accumulators {
        counted("accum_offset", cost.vgprs.next_multiple_of(4), RSRC3, blocks(cost.vgprs, 4));
    }

    let mut field = |directive, bit, value: u32| counted(directive, value, bit, value);
    let prologue = u32::from(kernel.needs_scratch_prologue());
    field("group_segment_fixed_size", 0, kernel.lds_bytes);
    field("private_segment_fixed_size", 32, cost.scratch_bytes);
    field("kernarg_size", 64, kernel.interface.argument_bytes);
    field("user_sgpr_count", RSRC2 + 1, u32::from(launch.user_sgprs) + 2 * prologue);
    field("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1);
    if target.architected_scratch {
        field("enable_private_segment", RSRC2, (cost.scratch_bytes > 0).into());
    } else {
        field("user_sgpr_flat_scratch_init", PROPERTIES + 5, prologue);
        field("system_sgpr_private_segment_wavefront_offset", RSRC2, prologue);
    }
    let ids = ["system_sgpr_workgroup_id_x", "system_sgpr_workgroup_id_y", "system_sgpr_workgroup_id_z"];
    for (axis, directive) in ids.into_iter().enumerate() {
        // Where y and z share a trap temporary, z arrives only along with y.
        let shares = target.ttmp_ids && axis == 1 && kernel.launch.workgroup_id[2];
        field(directive, RSRC2 + 7 + axis as u32, (kernel.launch.workgroup_id[axis] || shares).into());
    }
    field("system_sgpr_workgroup_info", RSRC2 + 10, (launch.wave_index.is_some() && !target.ttmp_ids).into());
    field("system_vgpr_workitem_id", RSRC2 + 11, last_local_axis(kernel));
    field("float_denorm_mode_32", RSRC1 + 16, KEEP_DENORMALS);
    field("float_denorm_mode_16_64", RSRC1 + 18, KEEP_DENORMALS);
    if generation < Generation::Gfx12 {
        field("dx10_clamp", RSRC1 + 21, 1);
        // In IEEE mode, the minimum or maximum of a number and a signalling NaN is a NaN, but `NMin` and `NMax` must
        // give the number.
        field("ieee_mode", RSRC1 + 23, 0);
    }
    if generation >= Generation::Gfx10 {
        field("wavefront_size32", PROPERTIES + 10, (kernel.wave == Wave::W32).into());
        field("workgroup_processor_mode", RSRC1 + 29, 1);
        field("memory_ordered", RSRC1 + 30, 1);
        field("forward_progress", RSRC1 + 31, 1);
    }
    if generation >= Generation::Gfx11 {
        let most = if generation == Generation::Gfx11 { 63 } else { 255 };
        field("inst_pref_size", RSRC3 + 4, cost.code_bytes.div_ceil(128).min(most));
    }
}

/// The descriptor of a kernel whose entry lies `entry_distance` bytes after it.
pub fn bytes(kernel: &Kernel, launch: &LaunchLayout, cost: &Cost, entry_distance: u32) -> [u8; DESCRIPTOR_BYTES] {
    let mut words = [0u32; DESCRIPTOR_BYTES / 4];
    words[4] = entry_distance;
    for_each_field(kernel, launch, cost, |field| words[field.bit as usize / 32] |= field.encoded << (field.bit % 32));
    std::array::from_fn(|at| words[at / 4].to_le_bytes()[at % 4])
}
