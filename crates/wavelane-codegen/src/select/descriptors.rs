//! Brings the descriptors of images and samplers into SGPRs, in a loop where the lanes disagree on them.

use wavelane_ir::{Ty, Value};
use wavelane_isa::{Modifiers, Op};

use super::Selector;
use super::reuse::Side;
use crate::machine::{Class, Inst, Kind, Operand, Param, WaveExit};

/// How many SGPRs hold descriptors for later use. Loading one again is cheaper than spilling anything.
const KEPT_WORDS: u8 = 40;

/// Where a descriptor lies: the two words of an address, and an offset. Any in a VGPR differ between lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Descriptor {
    place: [Operand; 3],
    words: u8,
}

#[derive(Clone, Copy)]
pub struct Loaded {
    descriptor: Descriptor,
    value: Operand,
    side: Side,
}

impl Descriptor {
    fn is_divergent(self) -> bool {
        self.place.iter().any(|word| word.is_vector())
    }
}

impl Selector<'_> {
    pub(super) fn descriptor(&mut self, operand: Value, words: u8) -> Descriptor {
        if self.kernel.inst(operand).ty == Ty::W1 {
            let arguments = self.launch.argument_address;
            return Descriptor { place: [arguments.word(0), arguments.word(1), self.get(operand)], words };
        }
        let place = [0, 1, 2].map(|at| {
            let (word, is_tuple) = (self.word(operand, at), self.get(operand) == Operand::NONE);
            let source = if is_tuple { self.kernel.args(operand)[at] } else { operand };
            if self.divergence.is_divergent(source) { word } else { self.scalar_word(word) }
        });
        Descriptor { place, words }
    }

    /// Emits `work` with each descriptor in SGPRs, and gives its result of `words` words.
    pub(super) fn with_descriptors(
        &mut self,
        descriptors: [Option<Descriptor>; 2],
        words: usize,
        work: impl FnOnce(&mut Self, [Operand; 2]) -> Operand,
    ) -> Operand {
        let divergent = descriptors.map(|descriptor| descriptor.filter(|it| it.is_divergent()));
        let mut values =
            descriptors.map(|it| it.filter(|it| !it.is_divergent()).map_or(Operand::NONE, |it| self.kept(it)));
        if divergent == [None; 2] {
            return work(self, values);
        }
        // Each iteration takes the first lane that is left, and serves all the lanes that agree with it.
        let (entered, lanes) = (self.saved_exec(), self.lanes);
        let [header, latch, exit] = [(); 3].map(|()| self.new_block());
        self.lanes_jump(header);
        self.start_block(header);
        self.forget_lanes();
        let (chosen, agreeing) = self.choose_descriptors(divergent);
        let waiting = self.salu(self.masks.and_not, [Operand::EXEC, agreeing]);
        self.set_exec(agreeing);
        self.split_lanes(latch);

        for (value, descriptor) in values.iter_mut().zip(chosen) {
            *value = descriptor.map_or(*value, |descriptor| self.load_descriptor(descriptor));
        }
        let served = work(self, values);
        let result = if words == 0 { Operand::NONE } else { self.new_vector(words) };
        if words > 0 {
            self.code.push_param(exit, Param { value: result, is_union: false });
            result.each_word().zip(served.each_word()).for_each(|(to, from)| self.pass(to, from));
        }
        self.lanes_jump(exit);

        self.start_block(latch);
        self.set_exec(waiting);
        self.skip_if_no_lanes(exit);
        self.next_block();
        self.lanes_jump(header);
        self.exit_wave(WaveExit::Jump(header));

        self.start_block(exit);
        self.set_exec(entered);
        self.lanes = lanes;
        result
    }

    /// The descriptors of the first lane, and the mask of the lanes that have the same.
    fn choose_descriptors(&mut self, mut descriptors: [Option<Descriptor>; 2]) -> ([Option<Descriptor>; 2], Operand) {
        let mut agreeing = None;
        for word in descriptors.iter_mut().flatten().flat_map(|it| &mut it.place).filter(|word| word.is_vector()) {
            let first = self.first_lane(*word);
            let equal = self.valu(Op::VCmpEqU32, [first, std::mem::replace(word, first)]);
            agreeing = Some(agreeing.map_or(equal, |others| self.salu(self.masks.and, [others, equal])));
        }
        (descriptors, agreeing.expect("some descriptor is divergent"))
    }

    /// A uniform descriptor, which shares the load of a recent equal one.
    fn kept(&mut self, descriptor: Descriptor) -> Operand {
        let mut recent = std::mem::take(self.descriptors);
        recent.retain(|loaded| self.is_open(loaded.side));
        let loaded = match recent.iter().position(|loaded| loaded.descriptor == descriptor) {
            Some(at) => recent.remove(at),
            None => Loaded { descriptor, value: self.load_descriptor(descriptor), side: self.side() },
        };
        recent.push(loaded);
        while recent.iter().map(|loaded| loaded.descriptor.words).sum::<u8>() > KEPT_WORDS {
            recent.remove(0);
        }
        *self.descriptors = recent;
        loaded.value
    }

    fn load_descriptor(&mut self, Descriptor { place: [low, high, offset], words }: Descriptor) -> Operand {
        let is_pair = low.is_register() && self.is_aligned_run(&[low, high]);
        let base = if is_pair { low.part(0, 2) } else { self.collect(Class::Scalar, &[low, high]) };
        let immediate = offset.as_const().map(|bits| bits as i32).filter(|it| self.target.scalar_offsets.contains(it));
        let offset = if immediate.is_some() { Operand::NONE } else { self.collect(Class::Scalar, &[offset]) };
        let is_argument = base == self.launch.argument_address && immediate.is_some();
        let kind = if is_argument { Kind::LoadArguments } else { Kind::Load { is_constant: true } };
        let value = self.code.new_value(Class::Scalar, words.into());
        let load = Inst::new(if words == 8 { Op::SLoadB256 } else { Op::SLoadB128 }, value, [base, offset]);
        self.push(load.with(Modifiers::offset(immediate.unwrap_or(0))).of_kind(kind));
        value
    }
}
