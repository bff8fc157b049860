//! The scalar unit's integer instructions.

use wavelane_isa::{Flags, Inst, Operand, Type, Wave};

use crate::alu::{Relation, leading_sign_bits, split_name};
use crate::registers::{Bits, Registers, Slot, low_bits};

/// An instruction's sources, extended to 64 bits by their sign if its name says that they have one.
#[derive(Clone, Copy)]
pub(crate) struct Sources {
    a: u64,
    b: u64,
    scc: bool,
    /// The width of the first source.
    bits: u32,
    result_bits: u32,
    signed: bool,
}

/// What an instruction computes, grouped by how poison flows through it. Where SCC is written and nothing else is
/// said, it tells whether the result is not zero.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    /// Each bit of the result depends on known bits of the sources, or on SCC as a selector.
    Exact(fn(Bits, Bits, Bits) -> Bits),
    /// Combines the source with EXEC into a new EXEC. The result is the old one, or the new.
    Exec {
        combine: fn(Bits, Bits, Bits) -> Bits,
        returns_old: bool,
    },
    /// Moves the first source's bits, as the second directs.
    Rearrange(fn(Sources) -> u64),
    /// Any poison spoils the whole result.
    Arithmetic(fn(Sources) -> u64),
    /// Likewise, and gives SCC too.
    Flagged(fn(Sources) -> (u64, bool)),
    Compare(Relation),
}

#[derive(Clone, Copy)]
pub(crate) struct ScalarOp {
    function: Function,
    signed: bool,
    /// The two operands, and SCC if it is read.
    sources: [Slot; 3],
    /// The result, and SCC if it is written.
    results: [Slot; 2],
    /// The widths of the two operands and of the result.
    widths: [u32; 3],
}

impl ScalarOp {
    pub fn new(inst: &Inst, wave: Wave) -> Option<Self> {
        let (stem, suffix) = split_name(inst.op.name().strip_prefix("s_")?)?;
        let exec =
            |suffix, returns_old| Some(Function::Exec { combine: bitwise(stem.strip_suffix(suffix)?)?, returns_old });
        let relation = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpk_")).and_then(Relation::named);
        let function = (bitwise(stem).map(Function::Exact))
            .or_else(|| exec("_saveexec", true))
            .or_else(|| exec("_wrexec", false))
            .or_else(|| relation.map(Function::Compare))
            .or_else(|| rearrangement(stem, suffix).map(Function::Rearrange))
            .or_else(|| arithmetic(stem).map(Function::Arithmetic))
            .or_else(|| flagged(stem).map(Function::Flagged))?;
        let info = inst.op.info();
        let scc = |flag| if inst.op.is(flag) { Operand::Scc } else { Operand::None };
        let sources = [(inst.srcs[0], info.srcs[0]), (inst.srcs[1], info.srcs[1]), (scc(Flags::READS_SCC), Type::B32)];
        let results = [(inst.defs[0], info.defs[0]), (scc(Flags::WRITES_SCC), Type::B32)];
        Some(Self {
            function,
            signed: suffix.starts_with('i'),
            sources: sources.map(|(operand, ty)| Slot::source(operand, ty, wave)),
            results: results.map(|(operand, ty)| Slot::result(operand, ty, wave)),
            widths: [info.srcs[0], info.srcs[1], info.defs[0]].map(|ty| if ty == Type::B64 { 64 } else { 32 }),
        })
    }

    #[inline(always)]
    pub fn execute(&self, registers: &mut Registers) {
        let (a, b, scc) =
            (registers.get(self.sources[0]), registers.get(self.sources[1]), registers.get(self.sources[2]));
        let [bits, second_bits, result_bits] = self.widths;
        let extend = |value: u64, bits| if self.signed && bits == 32 { value as i32 as u64 } else { value };
        let sources = |a| Sources {
            a: extend(a, bits),
            b: extend(b.value, second_bits),
            scc: scc.value != 0,
            bits,
            result_bits,
            signed: self.signed,
        };
        let spoiled = |value| Bits::poisoned_if(value, a.poison | b.poison | scc.poison != 0);
        let fit = |bits: Bits| bits.map(|bits| bits & u64::MAX >> (64 - result_bits));
        let with_any = |result: Bits| (fit(result), fit(result).any());
        let (result, scc) = match self.function {
            Function::Exact(function) => with_any(function(a, b, scc)),
            Function::Exec { combine, returns_old } => {
                let ty = if bits == 64 { Type::B64 } else { Type::B32 };
                let old = registers.read(Operand::Exec, ty);
                let (new, any) = with_any(combine(a, old, scc));
                registers.write(Operand::Exec, ty, new);
                (if returns_old { old } else { new }, any)
            }
            Function::Rearrange(function) if b.poison == 0 => {
                with_any(a.map(|bits| if bits == 0 { 0 } else { function(sources(bits)) }))
            }
            Function::Rearrange(function) | Function::Arithmetic(function) => {
                with_any(spoiled(function(sources(a.value))))
            }
            Function::Flagged(function) => {
                let (result, flag) = function(sources(a.value));
                (spoiled(result), spoiled(flag.into()).map(|bits| bits & 1))
            }
            Function::Compare(relation) => {
                let Sources { a: left, b: right, signed, .. } = sources(a.value);
                let order = if signed { (left as i64).cmp(&(right as i64)) } else { left.cmp(&right) };
                let holds = u64::from(relation.holds(order, std::cmp::Ordering::Equal));
                let settled = relation.is_equality() && a.xor(b).any().poison == 0;
                (Bits::default(), if settled { Bits::new(holds) } else { spoiled(holds).map(|bits| bits & 1) })
            }
        };
        registers.set(self.results[1], scc);
        registers.set(self.results[0], result);
    }
}

fn bitwise(stem: &str) -> Option<fn(Bits, Bits, Bits) -> Bits> {
    fn pack(low: Bits, low_from: u32, high: Bits, high_from: u32) -> Bits {
        low.map(|bits| bits >> low_from & 0xffff).or(high.map(|bits| bits >> high_from << 16))
    }
    Some(match stem {
        "mov" | "movk" => |a, _, _| a,
        "not" => |a, _, _| a.not(),
        "and" => |a, b, _| a.and(b),
        "or" => |a, b, _| a.or(b),
        "xor" => |a, b, _| a.xor(b),
        "nand" => |a, b, _| a.and(b).not(),
        "nor" => |a, b, _| a.or(b).not(),
        "xnor" => |a, b, _| a.xor(b).not(),
        "and_not0" => |a, b, _| a.not().and(b),
        "and_not1" => |a, b, _| a.and(b.not()),
        "or_not0" => |a, b, _| a.not().or(b),
        "or_not1" => |a, b, _| a.or(b.not()),
        "pack_ll_b32" => |a, b, _| pack(a, 0, b, 0),
        "pack_lh_b32" => |a, b, _| pack(a, 0, b, 16),
        "pack_hl_b32" => |a, b, _| pack(a, 16, b, 0),
        "pack_hh_b32" => |a, b, _| pack(a, 16, b, 16),
        "cselect" | "cmov" | "cmovk" => |a, b, scc| {
            let chosen = if scc.value != 0 { a } else { b };
            // Bits on which both sides agree do not depend on SCC.
            let unsettled = if scc.poison != 0 { a.value ^ b.value | a.poison | b.poison } else { 0 };
            Bits { poison: chosen.poison | unsettled, ..chosen }
        },
        _ => return None,
    })
}

impl Sources {
    fn amount(self) -> u32 {
        self.b as u32 & (self.bits - 1)
    }

    fn shifted_right(self) -> u64 {
        if self.signed { (self.a as i64 >> self.amount()) as u64 } else { self.a >> self.amount() }
    }

    /// The first source with its top bit at bit 63.
    fn left_aligned(self) -> u64 {
        self.a << (64 - self.bits)
    }

    /// A 32-bit sum or difference, and whether it left its type's range.
    fn overflows(self, exact: u64) -> (u64, bool) {
        (exact, if self.signed { exact as i32 as u64 != exact } else { exact >> 32 != 0 })
    }
}

/// Puts `each(unit index)` into the units of `step` bits of a 64-bit result.
fn by_unit(units: u32, step: u32, each: impl Fn(u32) -> bool) -> u64 {
    (0..units).filter(|&unit| each(unit)).fold(0, |result, unit| result | low_bits(step) << (unit * step))
}

fn rearrangement(stem: &str, suffix: &str) -> Option<fn(Sources) -> u64> {
    Some(match stem {
        "lshl" => |s| s.a << s.amount(),
        "lshr" | "ashr" => Sources::shifted_right,
        "brev" => |s| s.left_aligned().reverse_bits(),
        "sext_i32" if suffix == "i8" => |s| s.a as i8 as u64,
        "sext_i32" => |s| s.a as i16 as u64,
        "bitreplicate_b64" => |s| by_unit(32, 2, |bit| s.a >> bit & 1 == 1),
        "wqm" => |s| by_unit(16, 4, |quad| s.a >> (4 * quad) & 15 != 0),
        "quadmask" => |s| by_unit(16, 1, |quad| s.a >> (4 * quad) & 15 != 0),
        "bfe" => |s| {
            let width = (s.b as u32 >> 16 & 0x7f).min(s.bits);
            let field = s.shifted_right() & low_bits(width);
            if s.signed && width > 0 && field >> (width - 1) == 1 { field | !low_bits(width) } else { field }
        },
        _ => return None,
    })
}

fn arithmetic(stem: &str) -> Option<fn(Sources) -> u64> {
    Some(match stem {
        "add_nc" => |s| s.a.wrapping_add(s.b),
        "sub_nc" => |s| s.a.wrapping_sub(s.b),
        "mul" | "mulk" => |s| s.a.wrapping_mul(s.b),
        "mul_hi" => |s| s.a.wrapping_mul(s.b) >> 32,
        "abs" => |s| (s.a as i32).unsigned_abs().into(),
        "absdiff" => |s| (s.a.wrapping_sub(s.b) as i32).unsigned_abs().into(),
        "bfm" => |s| low_bits(s.a as u32 % s.result_bits) << (s.b as u32 % s.result_bits),
        "bitset0" => |s| s.b & !(1 << (s.a as u32 % s.result_bits)),
        "bitset1" => |s| s.b | 1 << (s.a as u32 % s.result_bits),
        "bcnt0_i32" => |s| (s.bits - s.a.count_ones()).into(),
        "bcnt1_i32" => |s| s.a.count_ones().into(),
        "ctz_i32" => |s| if s.a == 0 { u64::MAX } else { s.a.trailing_zeros().into() },
        "clz_i32" => |s| if s.a == 0 { u64::MAX } else { s.left_aligned().leading_zeros().into() },
        "cls" | "cls_i32" => |s| leading_sign_bits(s.a as i64, s.bits).into(),
        _ => return None,
    })
}

fn flagged(stem: &str) -> Option<fn(Sources) -> (u64, bool)> {
    Some(match stem {
        "add" | "addk" | "addc" => |s| s.overflows(s.a.wrapping_add(s.b).wrapping_add(s.scc.into())),
        "sub" | "subb" => |s| s.overflows(s.a.wrapping_sub(s.b).wrapping_sub(s.scc.into())),
        "lshl1_add" => |s| s.overflows((s.a << 1) + s.b),
        "lshl2_add" => |s| s.overflows((s.a << 2) + s.b),
        "lshl3_add" => |s| s.overflows((s.a << 3) + s.b),
        "lshl4_add" => |s| s.overflows((s.a << 4) + s.b),
        "min" => |s| if (s.a as i64) < s.b as i64 { (s.a, true) } else { (s.b, false) },
        "max" => |s| if s.a as i64 >= s.b as i64 { (s.a, true) } else { (s.b, false) },
        "bitcmp0" => |s| (0, s.shifted_right() & 1 == 0),
        "bitcmp1" => |s| (0, s.shifted_right() & 1 == 1),
        _ => return None,
    })
}
