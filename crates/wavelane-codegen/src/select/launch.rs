//! The values that a wave starts with: its arguments and its ids.

use wavelane_isa::{self as isa, Modifiers, Op};

use super::Selector;
use crate::finish::{Field, LaunchLayout};
use crate::machine::{Class, Inst, Kind, Operand};

/// Some bits of a register that the launch filled.
#[derive(Clone, Copy, Default)]
struct Id {
    register: Operand,
    shift: u8,
    width: u8,
}

#[derive(Default)]
pub struct Launch {
    pub argument_address: Operand,
    /// By word.
    arguments: Vec<Operand>,
    workgroup_id: [Id; 3],
    local_id: [Id; 3],
}

const SCALAR_LOADS: [Op; 5] = [Op::SLoadB32, Op::SLoadB64, Op::SLoadB128, Op::SLoadB256, Op::SLoadB512];
const WIDEST_LOAD: usize = 16;

impl Selector<'_> {
    pub(super) fn start_kernel(&mut self) {
        let layout = LaunchLayout::new(self.target, self.wave, self.plan.needs);
        self.launch.argument_address = self.arrive(Class::Scalar, layout.kernarg, 2);
        let (mut workgroup_id, mut local_id) =
            (layout.workgroup_id.map(|field| self.receive(field)), [Id::default(); 3]);
        for (axis, field) in layout.local_id.into_iter().enumerate() {
            local_id[axis] = match (field, local_id.iter().find(|id| self.target.packed_ids && id.width != 0)) {
                (Some(Field { shift, .. }), Some(&shared)) => Id { shift, ..shared },
                _ => self.receive(field),
            };
        }
        // Copies leave the allocator free to spill these, and mostly vanish.
        let (mut original, mut copy) = (Operand::NONE, Operand::NONE);
        for id in workgroup_id.iter_mut().chain(&mut local_id).filter(|id| id.width != 0) {
            if std::mem::replace(&mut original, id.register) != id.register {
                copy = self.code.new_value(if original.is_vector() { Class::Vector } else { Class::Scalar }, 1);
                self.push(Inst::copy(copy, original));
            }
            id.register = copy;
        }
        (self.launch.workgroup_id, self.launch.local_id) = (workgroup_id, local_id);
        self.load_arguments();
    }

    fn arrive(&mut self, class: Class, number: u8, words: usize) -> Operand {
        let operand = self.code.new_value(class, words);
        self.push(Inst::pseudo(Kind::Launch { register: number }, operand, []));
        operand
    }

    fn receive(&mut self, field: Option<Field>) -> Id {
        let Some(Field { register, shift, width }) = field else { return Id::default() };
        let register = match register {
            isa::Operand::Sgpr(number) => self.arrive(Class::Scalar, number, 1),
            isa::Operand::Vgpr(number) => self.arrive(Class::Vector, number, 1),
            isa::Operand::Ttmp(number) => Operand::numbered(Class::Ttmp, number.into()),
            _ => unreachable!("the launch fills no other register"),
        };
        Id { register, shift, width }
    }

    /// Fetches every argument that is read with a few wide loads, so that one wait covers them all.
    fn load_arguments(&mut self) {
        let read = &self.plan.arguments;
        self.launch.arguments.clear();
        self.launch.arguments.resize(read.len(), Operand::NONE);
        let mut next = 0;
        while let Some(skipped) = read.get(next..).and_then(|rest| rest.iter().position(|&is_read| is_read)) {
            // An even start keeps each address in an aligned pair.
            let start = (next + skipped) & !1;
            let window = &read[start..read.len().min(start + WIDEST_LOAD)];
            let wanted = 1 + window.iter().rposition(|&is_read| is_read).unwrap_or(0);
            let size = wanted.next_power_of_two().ilog2().min(window.len().ilog2());
            let words = self.code.new_value(Class::Scalar, 1 << size);
            let load = Inst::new(SCALAR_LOADS[size as usize], words, [self.launch.argument_address]);
            self.push(load.with(Modifiers::offset(4 * start as i32)).of_kind(Kind::LoadArguments));
            for (argument, word) in self.launch.arguments[start..].iter_mut().zip(words.each_word()) {
                *argument = word;
            }
            next = start + (1 << size);
        }
    }

    pub(super) fn argument(&self, byte: u32) -> Operand {
        self.launch.arguments[byte as usize / 4]
    }

    pub(super) fn constant_data(&mut self) -> Operand {
        let address = self.code.new_value(Class::Scalar, 2);
        self.push(Inst::pseudo(Kind::ConstantAddress, address, []));
        address
    }

    pub(super) fn workgroup_id(&mut self, axis: usize) -> Operand {
        match self.launch.workgroup_id[axis] {
            Id { register, width: 32, .. } => register,
            Id { register, shift, width } => {
                self.salu(Op::SBfeU32, [register, Operand::constant(u32::from(shift) | u32::from(width) << 16)])
            }
        }
    }

    /// It stands at the kernel's start, where the first lane is on.
    pub(super) fn first_local_id(&mut self, axis: usize) -> Operand {
        let id = self.local_id(axis);
        self.first_lane(id)
    }

    pub(super) fn local_id(&mut self, axis: usize) -> Operand {
        let Id { register, shift, width } = self.launch.local_id[axis];
        let is_topmost = self.kernel.interface.workgroup_size[axis + 1..].iter().all(|&size| size == 1);
        if width == 32 || (shift == 0 && is_topmost) {
            return register;
        }
        self.valu(Op::VBfeU32, [register, Operand::constant(shift.into()), Operand::constant(width.into())])
    }
}
