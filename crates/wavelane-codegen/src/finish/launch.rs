//! Which registers hold what when a wave starts.

use wavelane_isa::{Generation, Inst, Modifiers, Op, Operand, Target, Wave};

/// The launch values that a kernel reads. The pointer to its arguments is always there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaunchNeeds {
    pub workgroup_id: [bool; 3],
    pub local_id: [bool; 3],
    pub wave_index: bool,
}

/// Some bits of a register. Unless `width` is 32, the other bits may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub register: Operand,
    pub shift: u8,
    pub width: u8,
}

impl Field {
    const fn bits(register: Operand, shift: u8, width: u8) -> Self {
        Self { register, shift, width }
    }

    const fn whole(register: Operand) -> Self {
        Self::bits(register, 0, 32)
    }
}

/// Where the launch values are at a kernel's first step. Trap temporaries keep theirs throughout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchLayout {
    /// The first SGPR of the pair that points to the arguments.
    pub kernarg: u8,
    pub workgroup_id: [Option<Field>; 3],
    /// With packed ids, an axis along which the workgroup has size 1 leaves its ten bits zero.
    pub local_id: [Option<Field>; 3],
    /// The wave's index in its workgroup. Where the target has none, divide a lane's flat index by the wave size.
    pub wave_index: Option<Field>,
    /// The SGPRs that the dispatch fills, and those that the hardware adds after them.
    pub(super) user_sgprs: u8,
    pub(super) system_sgprs: u8,
}

impl LaunchLayout {
    pub fn new(target: &Target, wave: Wave, needs: LaunchNeeds) -> Self {
        let local_id = std::array::from_fn(|axis| {
            let packed = Field::bits(Operand::Vgpr(0), 10 * axis as u8, 10);
            needs.local_id[axis]
                .then(|| if target.packed_ids { packed } else { Field::whole(Operand::Vgpr(axis as u8)) })
        });
        let mut layout =
            Self { kernarg: 0, workgroup_id: [None; 3], local_id, wave_index: None, user_sgprs: 2, system_sgprs: 0 };
        if target.ttmp_ids {
            let (x, yz) = (Operand::Ttmp(9), Operand::Ttmp(7));
            let ids = [Field::whole(x), Field::bits(yz, 0, 16), Field::bits(yz, 16, 16)];
            layout.workgroup_id = std::array::from_fn(|axis| needs.workgroup_id[axis].then_some(ids[axis]));
            layout.wave_index = needs.wave_index.then_some(Field::bits(Operand::Ttmp(8), 25, 5));
            return layout;
        }
        let info = needs.wave_index && target.generation != Generation::Gfx9;
        layout.system_sgprs = needs.workgroup_id.into_iter().chain([info]).map(u8::from).sum();
        if target.pad_user_sgprs && wave == Wave::W32 {
            layout.user_sgprs = 16 - layout.system_sgprs;
        }
        let mut next = (layout.user_sgprs..).map(Operand::Sgpr);
        let mut take = |needed: bool| if needed { next.next() } else { None };
        layout.workgroup_id = needs.workgroup_id.map(|needed| take(needed).map(Field::whole));
        layout.wave_index = take(info).map(|register| Field::bits(register, 20, 5));
        layout
    }

    /// Sets FLAT_SCRATCH, on a target whose launch does not.
    ///
    /// The scratch base arrives as two more user SGPRs, and the wave's offset as one more system SGPR. The other
    /// system SGPRs then move down to where this layout says that they are.
    pub(super) fn scratch_prologue(&self, mut emit: impl FnMut(Inst)) {
        const FLAT_SCRATCH_LO: i32 = 20;
        const ALL_32_BITS: i32 = 31 << 11;
        let base = [self.user_sgprs, self.user_sgprs + 1].map(Operand::Sgpr);
        let wave_offset = Operand::Sgpr(self.user_sgprs + 2 + self.system_sgprs);
        emit(Inst::new(Op::SAddU32, &[base[0]], &[base[0], wave_offset]));
        emit(Inst::new(Op::SAddcU32, &[base[1]], &[base[1], Operand::Const(0)]));
        for (half, register) in base.into_iter().zip(FLAT_SCRATCH_LO..) {
            emit(Inst::new(Op::SSetregB32, &[], &[half]).with(Modifiers::offset(ALL_32_BITS | register)));
        }
        for sgpr in self.user_sgprs..self.user_sgprs + self.system_sgprs {
            emit(Inst::new(Op::SMovB32, &[Operand::Sgpr(sgpr)], &[Operand::Sgpr(sgpr + 2)]));
        }
    }
}
