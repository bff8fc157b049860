//! Float arithmetic, with fused multiply-adds, source modifiers and mixed precision.

use wavelane_ir::{FloatOp, Number, Op as IrOp, Precision, Value};
use wavelane_isa::Op::{self, *};
use wavelane_isa::{Type, is_inline};

use super::Selector;
use crate::machine::{Class, Inst, Operand};

const ONE: Operand = Operand::constant(1f32.to_bits());
/// As in a dot product of four components.
const LONGEST_SUM: u32 = 4;

/// A value with the changes of sign that an instruction can make for free.
#[derive(Clone, Copy)]
pub struct Signed {
    value: Value,
    neg: bool,
    abs: bool,
}

pub fn float_op(op: FloatOp, precision: Precision) -> Op {
    let by_width: &[Op] = match op {
        FloatOp::Add => &[VAddF32, VAddF16, VAddF64, VPkAddF16],
        FloatOp::Mul => &[VMulF32, VMulF16, VMulF64, VPkMulF16],
        FloatOp::Fma => &[VFmaF32, VFmaF16, VFmaF64, VPkFmaF16],
        FloatOp::Min => &[VMinF32, VMinF16, VMinF64, VPkMinF16],
        FloatOp::Max => &[VMaxF32, VMaxF16, VMaxF64, VPkMaxF16],
        FloatOp::Floor => &[VFloorF32, VFloorF16, VFloorF64],
        FloatOp::Ceil => &[VCeilF32, VCeilF16, VCeilF64],
        FloatOp::Trunc => &[VTruncF32, VTruncF16, VTruncF64],
        FloatOp::RoundEven => &[VRndneF32, VRndneF16, VRndneF64],
        FloatOp::Fract => &[VFractF32, VFractF16, VFractF64],
        FloatOp::Ldexp => &[VLdexpF32, VLdexpF16, VLdexpF64],
        FloatOp::FrexpMantissa => &[VFrexpMantF32, VFrexpMantF16, VFrexpMantF64],
        FloatOp::FrexpExponent => &[VFrexpExpI32F32, VFrexpExpI16F16, VFrexpExpI32F64],
        FloatOp::Rcp => &[VRcpF32, VRcpF16, VRcpF64],
        FloatOp::Rsq => &[VRsqF32, VRsqF16, VRsqF64],
        FloatOp::Sqrt => &[VSqrtF32, VSqrtF16, VSqrtF64],
        FloatOp::Exp2 => &[VExpF32, VExpF16],
        FloatOp::Log2 => &[VLogF32, VLogF16],
        FloatOp::SinTurns => &[VSinF32, VSinF16],
        FloatOp::CosTurns => &[VCosF32, VCosF16],
        FloatOp::Neg | FloatOp::Abs => unreachable!("these change bits"),
    };
    by_width[match precision {
        Precision::F32 => 0,
        Precision::F16 => 1,
        Precision::F64 => 2,
        Precision::F16x2 => 3,
    }]
}

impl Selector<'_> {
    pub(super) fn signed(&self, value: Value, precision: Precision) -> Signed {
        self.past_signs(Signed { value, neg: false, abs: false }, precision)
    }

    fn past_signs(&self, mut source: Signed, precision: Precision) -> Signed {
        loop {
            let inst = self.kernel.inst(source.value);
            match inst.op {
                IrOp::Float(FloatOp::Neg, own) if own == precision => source.neg ^= !source.abs,
                IrOp::Float(FloatOp::Abs, own) if own == precision => source.abs = true,
                _ => return source,
            }
            source.value = inst.args[0];
        }
    }

    pub(super) fn float(&mut self, value: Value, op: FloatOp, precision: Precision) -> Operand {
        if matches!(op, FloatOp::Neg | FloatOp::Abs) {
            return self.change_sign(value, op, precision);
        }
        if self.plan.is_on_salu(value) {
            return self.scalar_float(value, op);
        }
        let inst = self.kernel.inst(value);
        let (a, b) = (self.signed(inst.args[0], precision), self.signed(inst.args[1], precision));
        let instruction = match op {
            FloatOp::Add => self.add(a, b, precision, inst.flags.is_exact()),
            FloatOp::Mul => self.multiply(a, b, None, precision),
            FloatOp::Fma => self.multiply(a, b, Some(self.signed(inst.args[2], precision)), precision),
            FloatOp::Min | FloatOp::Max => {
                if let Some(clamped) = self.clamp_in_place(value) {
                    return clamped;
                }
                self.extreme(value, op, precision, [a, b])
            }
            FloatOp::Ldexp => {
                let mut scaled = self.float_instruction(float_op(op, precision), precision, &[a]);
                scaled.srcs[1] = self.get(inst.args[1]);
                scaled
            }
            _ => self.float_instruction(float_op(op, precision), precision, &[a]),
        };
        self.finish_valu(instruction)
    }

    /// An instruction that still lacks its result.
    pub(super) fn float_instruction(&mut self, op: Op, precision: Precision, sources: &[Signed]) -> Inst {
        let mut inst = Inst::new(op, Operand::NONE, []);
        for (at, source) in sources.iter().enumerate() {
            let (mut low_is_upper, mut high_is_upper) = (false, false);
            inst.srcs[at] = match precision {
                Precision::F32 => self.get(source.value),
                Precision::F64 => self.pair(source.value, Type::F64),
                Precision::F16 => match self.half(source.value) {
                    (word, true) if word.is_vector() && self.target.has_op_sel(op) => {
                        low_is_upper = true;
                        word
                    }
                    _ => self.get(source.value),
                },
                Precision::F16x2 => {
                    let word;
                    (word, low_is_upper, high_is_upper) = self.packed_source(source.value);
                    word
                }
            };
            let second_sign = if precision == Precision::F16x2 { source.neg } else { source.abs };
            inst.mods.neg |= u8::from(source.neg) << at;
            inst.mods.abs |= u8::from(second_sign) << at;
            inst.mods.op_sel |= u8::from(low_is_upper) << at;
            inst.mods.op_sel_hi |= u8::from(high_is_upper) << at;
        }
        if precision == Precision::F16x2 && sources.len() == 2 {
            inst.mods.op_sel_hi |= 0b100;
        }
        inst
    }

    /// A word, and which of its halves feeds each half of a packed operation.
    fn packed_source(&self, value: Value) -> (Operand, bool, bool) {
        let (inst, word) = (self.kernel.inst(value), self.get(value));
        if let Some(bits) = word.as_const()
            && let low = bits & 0xffff
            && low == bits >> 16
            && is_inline(low.into(), Type::PkF16)
        {
            return (Operand::constant(low), false, false);
        }
        if inst.op == IrOp::PackHalves {
            let ((first, low_is_upper), (second, high_is_upper)) = (self.half(inst.args[0]), self.half(inst.args[1]));
            if first == second && !first.is_const() {
                return (first, low_is_upper, high_is_upper);
            }
        }
        (word, false, true)
    }

    /// The factors of a product that may go unrounded.
    fn as_product(&self, source: Signed, precision: Precision) -> Option<[Signed; 2]> {
        let inst = self.kernel.inst(source.value);
        let may_fuse = !(inst.flags.is_exact() || source.abs || self.plan.needs_rounding(source.value));
        (inst.op == IrOp::Float(FloatOp::Mul, precision) && may_fuse).then(|| self.factors(source, precision))
    }

    fn factors(&self, source: Signed, precision: Precision) -> [Signed; 2] {
        let [x, y, _] = self.kernel.inst(source.value).args;
        let (x, y) = (self.signed(x, precision), self.signed(y, precision));
        [Signed { neg: x.neg ^ source.neg, ..x }, y]
    }

    /// A sum that nothing else uses, as its last product and the rest.
    fn as_longer_sum(&self, source: Signed, precision: Precision) -> Option<([Signed; 2], Signed)> {
        let inst = self.kernel.inst(source.value);
        let term = |at: usize| self.past_signs(Signed { value: inst.args[at], ..source }, precision);
        // One from an earlier block may have been moved out of a loop.
        let is_near = self.held[source.value.index()].writer as usize >= self.start_of_block();
        let is_own = is_near && self.plan.uses(source.value) == 1 && !self.plan.is_on_salu(source.value);
        match inst.op {
            _ if inst.flags.is_exact() || source.abs || !is_own => None,
            IrOp::Float(FloatOp::Fma, own) if own == precision => Some((self.factors(source, precision), term(2))),
            IrOp::Float(FloatOp::Add, own) if own == precision => [(1, 0), (0, 1)]
                .into_iter()
                .find_map(|(last, rest)| Some((self.as_product(term(last), precision)?, term(rest)))),
            _ => None,
        }
    }

    /// Adds a sum of up to `terms` products to `addend` with a multiply-add for each, which saves the plain addition.
    fn accumulate(&mut self, sum: Signed, addend: Signed, precision: Precision, terms: u32) -> Option<Inst> {
        if let Some([x, y]) = self.as_product(sum, precision) {
            return Some(self.multiply(x, y, Some(addend), precision));
        }
        let ([x, y], rest) = self.as_longer_sum(sum, precision).filter(|_| terms > 1)?;
        let earlier = self.accumulate(rest, addend, precision, terms - 1)?;
        // The old sum stands in for the new partial sum, which is no value of the IR.
        let partial = self.finish_valu(earlier);
        let mut inst = self.multiply(x, y, Some(Signed { value: sum.value, neg: false, abs: false }), precision);
        inst.srcs[2] = partial;
        Some(inst)
    }

    fn add(&mut self, a: Signed, b: Signed, precision: Precision, exact: bool) -> Inst {
        let orders = if exact { &[][..] } else { &[(b, a), (a, b)] };
        let products = orders.iter().filter(|&&(product, _)| self.as_product(product, precision).is_some());
        let best = products.min_by_key(|(product, _)| self.plan.uses(product.value));
        if let Some(fused) = best
            .into_iter()
            .chain(orders)
            .find_map(|&(sum, addend)| self.accumulate(sum, addend, precision, LONGEST_SUM))
        {
            return fused;
        }
        if let Some(mut mixed) = self.mixed([Some(a), None, Some(b)], precision) {
            mixed.srcs[1] = ONE;
            return mixed;
        }
        let (a, b) = if a.neg { (b, a) } else { (a, b) };
        match precision {
            Precision::F32 if b.neg => self.float_instruction(VSubF32, precision, &[a, Signed { neg: false, ..b }]),
            Precision::F16 if b.neg => self.float_instruction(VSubF16, precision, &[a, Signed { neg: false, ..b }]),
            _ => self.float_instruction(float_op(FloatOp::Add, precision), precision, &[a, b]),
        }
    }

    fn multiply(&mut self, mut a: Signed, mut b: Signed, addend: Option<Signed>, precision: Precision) -> Inst {
        (a.neg, b.neg) = (false, a.neg ^ b.neg);
        if let Some(mut mixed) = self.mixed([Some(a), Some(b), addend], precision) {
            if addend.is_none() {
                // Adding -0 changes nothing, where +0 would lose the sign of a zero.
                (mixed.srcs[2], mixed.mods.neg) = (Operand::ZERO, mixed.mods.neg | 0b100);
            }
            return mixed;
        }
        let mut inst = match addend {
            Some(c) => self.float_instruction(float_op(FloatOp::Fma, precision), precision, &[a, b, c]),
            None => self.float_instruction(float_op(FloatOp::Mul, precision), precision, &[a, b]),
        };
        // With no modifier, the instruction has a short form.
        if precision == Precision::F32
            && b.neg
            && !b.abs
            && let Some(bits @ 1..) = inst.srcs[1].as_const()
        {
            (inst.srcs[1], inst.mods.neg) = (Operand::constant(bits ^ 1 << 31), inst.mods.neg & !0b10);
        }
        inst
    }

    /// A multiply-add that widens its 16-bit sources itself, if it has any.
    fn mixed(&self, sources: [Option<Signed>; 3], precision: Precision) -> Option<Inst> {
        const WIDENS: IrOp = IrOp::Convert { from: Number::F16, to: Number::F32 };
        let widens =
            |source: &Signed| self.kernel.inst(source.value).op == WIDENS && !self.plan.is_on_salu(source.value);
        if precision != Precision::F32 || !sources.iter().flatten().any(widens) {
            return None;
        }
        let mut inst = Inst::new(VFmaMixF32, Operand::NONE, []);
        for (at, source) in sources.into_iter().enumerate() {
            let Some(mut source) = source else { continue };
            inst.srcs[at] = self.get(source.value);
            if widens(&source) {
                source =
                    self.past_signs(Signed { value: self.kernel.inst(source.value).args[0], ..source }, Precision::F16);
                let (word, is_upper) = self.half(source.value);
                // An inline constant would be read as 32 bits.
                if word.is_const() {
                    return None;
                }
                inst.srcs[at] = word;
                inst.mods.op_sel |= u8::from(is_upper) << at;
                inst.mods.op_sel_hi |= 1 << at;
            }
            inst.mods.neg |= u8::from(source.neg) << at;
            inst.mods.abs |= u8::from(source.abs) << at;
        }
        Some(inst)
    }

    /// `min(max(x, 0), 1)`, as a modifier of the instruction that makes `x`.
    fn clamp_in_place(&mut self, value: Value) -> Option<Operand> {
        let is = |op| IrOp::Float(op, Precision::F32);
        let outer = self.kernel.inst(value);
        let (inner, [x, lower, _]) = self.sole(outer.args[0])?;
        if (outer.op, inner) != (is(FloatOp::Min), is(FloatOp::Max)) {
            return None;
        }
        let held = self.held[x.index()];
        let is_arithmetic = [FloatOp::Add, FloatOp::Mul, FloatOp::Fma].map(is).contains(&self.kernel.inst(x).op);
        let is_unit_range = self.get(lower) == Operand::ZERO && self.get(outer.args[1]) == ONE;
        if !(is_arithmetic && is_unit_range && self.plan.uses(x) == 1 && !self.plan.is_scalar(x)) {
            return None;
        }
        let mods = &mut self.code.insts[held.writer as usize].mods;
        // Where a literal or DPP needs the short form, there is no room for the modifier.
        mods.clamp = self.target.vop3_literal && mods.dpp.is_none();
        mods.clamp.then_some(held.operand)
    }

    fn extreme(&mut self, value: Value, op: FloatOp, precision: Precision, [a, b]: [Signed; 2]) -> Inst {
        let fused = [(a, b), (b, a)].into_iter().find_map(|(inner, other)| {
            let (inner_op, [x, y, _]) = self.sole(inner.value).filter(|_| !inner.neg && !inner.abs)?;
            let fused = match (op, inner_op) {
                (FloatOp::Min, IrOp::Float(FloatOp::Min, Precision::F32)) => VMin3F32,
                (FloatOp::Max, IrOp::Float(FloatOp::Max, Precision::F32)) => VMax3F32,
                (FloatOp::Min, IrOp::Float(FloatOp::Max, Precision::F32)) => VMaxminF32,
                (FloatOp::Max, IrOp::Float(FloatOp::Min, Precision::F32)) => VMinmaxF32,
                _ => return None,
            };
            let sources = [self.signed(x, precision), self.signed(y, precision), other];
            let fits = self.fit_one_instruction(sources.map(|source| self.get(source.value)));
            (precision == Precision::F32 && fits && self.target.has(fused)).then_some((fused, sources))
        });
        self.held[value.index()].fused = fused.is_some();
        match fused {
            Some((fused, sources)) => self.float_instruction(fused, precision, &sources),
            None => self.float_instruction(float_op(op, precision), precision, &[a, b]),
        }
    }

    fn change_sign(&mut self, value: Value, op: FloatOp, precision: Precision) -> Operand {
        let sign: u32 = match precision {
            Precision::F16 => 0x8000,
            Precision::F16x2 => 0x8000_8000,
            Precision::F32 | Precision::F64 => 0x8000_0000,
        };
        let (scalar, vector, bits) =
            if op == FloatOp::Neg { (SXorB32, VXorB32, sign) } else { (SAndB32, VAndB32, !sign) };
        let words = self.words(self.kernel.inst(value).args[0]);
        let (on_salu, top) = (self.plan.is_on_salu(value), words.len() - 1);
        let sources = [Operand::constant(bits), words[top]];
        let signed = if on_salu { self.salu(scalar, sources) } else { self.valu(vector, sources) };
        if top == 0 { signed } else { self.collect(signed.class, &[words[0], signed]) }
    }

    fn scalar_float(&mut self, value: Value, op: FloatOp) -> Operand {
        let [a, b, c] = self.operands(value);
        match op {
            FloatOp::Add => self.salu(SAddF32, [a, b]),
            FloatOp::Mul => self.salu(SMulF32, [a, b]),
            FloatOp::Min => self.salu(SMinF32, [a, b]),
            FloatOp::Max => self.salu(SMaxF32, [a, b]),
            FloatOp::Floor => self.salu(SFloorF32, [a]),
            FloatOp::Ceil => self.salu(SCeilF32, [a]),
            FloatOp::Trunc => self.salu(STruncF32, [a]),
            FloatOp::RoundEven => self.salu(SRndneF32, [a]),
            FloatOp::Fma => {
                let sum = self.code.new_value(Class::Scalar, 1);
                self.push(Inst::new(SFmacF32, sum, [a, b]).tied_to(c));
                sum
            }
            _ => unreachable!("the plan keeps other operations off the scalar unit"),
        }
    }
}
