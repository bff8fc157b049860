//! The built-in variables of a compute shader. A workgroup fills its waves in the order of `LocalInvocationIndex`,
//! unless it asks for square quads.

use spirv::BuiltIn;
use wavelane_spirv::resolved::DerivativeGroup;

use super::expr::Expr;
use super::types::Scalar;
use super::{Import, Result};

impl<'a> Import<'a> {
    pub(super) fn workgroup_lanes(&self) -> u32 {
        self.builder().interface.workgroup_size.iter().product()
    }

    pub(super) fn lane(&self) -> Expr<'a> {
        self.emit.build(Scalar::I32, |builder| builder.lane_id())
    }

    /// The position of the lane in its workgroup, wave by wave.
    pub(super) fn local_index(&self) -> Expr<'a> {
        self.emit.build(Scalar::I32, |builder| builder.local_index())
    }

    fn local_id(&self, axis: u32) -> Expr<'a> {
        let launched = |axis| self.emit.build(Scalar::I32, |builder| builder.local_id(axis));
        if self.launch.derivative_group != Some(DerivativeGroup::Quads) || axis == 2 {
            return launched(axis);
        }
        // The lanes that were launched for two rows take those rows square by square.
        let width = self.builder().interface.workgroup_size[0];
        let in_rows = (launched(1) & 1) * width + launched(0);
        if axis == 0 { (in_rows >> 2 << 1) | (in_rows & 1) } else { (launched(1) & !1) | ((in_rows >> 1) & 1) }
    }

    pub(super) fn built_in(&self, built_in: BuiltIn, component: u32) -> Result<Expr<'a>> {
        let (emit, wave_size, axis) = (self.emit, self.options.wave_size, component.min(2));
        let size = self.builder().interface.workgroup_size[axis as usize];
        let workgroup = || {
            let id = emit.build(Scalar::I32, |builder| builder.workgroup_id(axis));
            self.launch.workgroup_base_offset.map_or(id, |offset| id + self.argument(offset + 4 * axis, Scalar::I32))
        };
        Ok(match built_in {
            BuiltIn::NumWorkgroups => self.argument(self.launch.workgroup_count_offset + 4 * axis, Scalar::I32),
            BuiltIn::WorkgroupSize => emit.word(size),
            BuiltIn::WorkgroupId => workgroup(),
            BuiltIn::LocalInvocationId => self.local_id(axis),
            BuiltIn::GlobalInvocationId => workgroup() * size + self.local_id(axis),
            BuiltIn::LocalInvocationIndex if self.launch.derivative_group == Some(DerivativeGroup::Quads) => {
                let [width, height, _] = self.builder().interface.workgroup_size;
                (self.local_id(2) * height + self.local_id(1)) * width + self.local_id(0)
            }
            BuiltIn::LocalInvocationIndex => self.local_index(),
            BuiltIn::SubgroupSize => emit.word(wave_size),
            BuiltIn::NumSubgroups => emit.word(self.workgroup_lanes().div_ceil(wave_size)),
            BuiltIn::SubgroupId if self.workgroup_lanes() <= wave_size => emit.word(0),
            BuiltIn::SubgroupId => self.local_index().read_first() >> wave_size.ilog2(),
            BuiltIn::SubgroupLocalInvocationId => self.lane(),
            BuiltIn::DeviceIndex => emit.word(0),
            BuiltIn::SubgroupEqMask => self.lane_mask(component, |one, lane| one << lane),
            BuiltIn::SubgroupGeMask => self.lane_mask(component, |one, lane| -one << lane),
            BuiltIn::SubgroupGtMask => self.lane_mask(component, |one, lane| !one << lane),
            BuiltIn::SubgroupLeMask => self.lane_mask(component, |one, lane| !(!one << lane)),
            BuiltIn::SubgroupLtMask => self.lane_mask(component, |one, lane| !(-one << lane)),
            _ => return Err(self.unsupported(format_args!("the built-in variable {built_in:?}"))),
        })
    }

    fn lane_mask(&self, word: u32, mask: fn(Expr<'a>, Expr<'a>) -> Expr<'a>) -> Expr<'a> {
        self.ballot_word(mask(self.emit.constant(self.ballot_type(), 1), self.lane()), word)
    }
}

/// Whether a built-in variable has a bit for each lane. Old compilers declare those as one 64-bit integer.
pub(super) fn is_lane_mask(built_in: BuiltIn) -> bool {
    (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in)
}
