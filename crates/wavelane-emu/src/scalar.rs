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

type Run = fn(&ScalarOp, &mut Registers);

/// Matches on a mnemonic. Each arm gets its own copy of `$method` with the arm's function inlined.
macro_rules! table {
    ($method:ident for $name:expr; $($pattern:pat $(if $guard:expr)? => $function:expr,)*) => {
        match $name {
            $($pattern $(if $guard)? => Some((|op, registers| op.$method(registers, $function)) as Run),)*
            _ => None,
        }
    };
}

pub(crate) struct ScalarOp {
    pub run: Run,
    relation: Relation,
    /// For an instruction that combines its source with EXEC: the result is the old EXEC, not the new.
    saves_exec: bool,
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
        let relation = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpk_")).and_then(Relation::named);
        let saved = stem.strip_suffix("_saveexec");
        let run = match (relation, saved.or(stem.strip_suffix("_wrexec"))) {
            (Some(_), _) => Some(Self::compare as Run),
            (_, Some(stem)) => bitwise(stem, true),
            _ => (bitwise(stem, false).or_else(|| selection(stem)))
                .or_else(|| rearrangement(stem, suffix))
                .or_else(|| arithmetic(stem))
                .or_else(|| flagged(stem)),
        }?;
        let info = inst.op.info();
        let scc = |flag| if inst.op.is(flag) { Operand::Scc } else { Operand::None };
        let sources = [(inst.srcs[0], info.srcs[0]), (inst.srcs[1], info.srcs[1]), (scc(Flags::READS_SCC), Type::B32)];
        let results = [(inst.defs[0], info.defs[0]), (scc(Flags::WRITES_SCC), Type::B32)];
        Some(Self {
            run,
            relation: relation.unwrap_or_default(),
            saves_exec: saved.is_some(),
            signed: suffix.starts_with('i'),
            sources: sources.map(|(operand, ty)| Slot::source(operand, ty, wave)),
            results: results.map(|(operand, ty)| Slot::result(operand, ty, wave)),
            widths: [info.srcs[0], info.srcs[1], info.defs[0]].map(|ty| if ty == Type::B64 { 64 } else { 32 }),
        })
    }

    #[inline(always)]
    fn read(&self, registers: &Registers) -> [Bits; 3] {
        [registers.get(self.sources[0]), registers.get(self.sources[1]), registers.get(self.sources[2])]
    }

    #[inline(always)]
    fn extend(&self, [a, b, scc]: [Bits; 3]) -> Sources {
        let [bits, second_bits, result_bits] = self.widths;
        let extend = |value: u64, bits| if self.signed && bits == 32 { value as i32 as u64 } else { value };
        let (a, b) = (extend(a.value, bits), extend(b.value, second_bits));
        Sources { a, b, scc: scc.value != 0, bits, result_bits, signed: self.signed }
    }

    #[inline(always)]
    fn fit(&self, result: Bits) -> Bits {
        result.map(|bits| bits & u64::MAX >> (64 - self.widths[2]))
    }

    /// Where SCC is written and nothing else is said, it tells whether the result is not zero.
    #[inline(always)]
    fn write(&self, registers: &mut Registers, result: Bits) {
        registers.set(self.results[1], self.fit(result).any());
        registers.set(self.results[0], result);
    }

    // Each method below runs a function, and has its own rule for which bits of the result are undefined.

    /// Each bit of the result depends on known bits of the sources, or on SCC as a selector.
    #[inline(always)]
    fn exact(&self, registers: &mut Registers, function: impl Fn(Bits, Bits, Bits) -> Bits) {
        let [a, b, scc] = self.read(registers);
        self.write(registers, function(a, b, scc));
    }

    /// Combines the source with EXEC into a new EXEC.
    #[inline(always)]
    fn exec(&self, registers: &mut Registers, function: impl Fn(Bits, Bits, Bits) -> Bits) {
        let ([a, _, scc], ty) = (self.read(registers), if self.widths[0] == 64 { Type::B64 } else { Type::B32 });
        let old = registers.read(Operand::Exec, ty);
        let new = self.fit(function(a, old, scc));
        registers.write(Operand::Exec, ty, new);
        registers.set(self.results[1], new.any());
        registers.set(self.results[0], if self.saves_exec { old } else { new });
    }

    /// Moves the first source's bits, as the second directs.
    #[inline(always)]
    fn rearrange(&self, registers: &mut Registers, function: impl Fn(Sources) -> u64) {
        let [a, b, scc] = self.read(registers);
        let poison = match (a.poison, b.poison) {
            (0, 0) => 0,
            (_, 0) => function(self.extend([Bits::new(a.poison), b, scc])),
            _ => u64::MAX,
        };
        self.write(registers, Bits { value: function(self.extend([a, b, scc])), poison });
    }

    /// Any undefined source bit makes the whole result undefined.
    #[inline(always)]
    fn arithmetic(&self, registers: &mut Registers, function: impl Fn(Sources) -> u64) {
        let sources = self.read(registers);
        self.write(registers, Bits::poisoned_if(function(self.extend(sources)), is_spoiled(sources)));
    }

    /// Likewise, and the function gives SCC too.
    #[inline(always)]
    fn flagged(&self, registers: &mut Registers, function: impl Fn(Sources) -> (u64, bool)) {
        let sources = self.read(registers);
        let (result, flag) = function(self.extend(sources));
        registers.set(self.results[1], Bits { value: flag.into(), poison: is_spoiled(sources).into() });
        registers.set(self.results[0], Bits::poisoned_if(result, is_spoiled(sources)));
    }

    /// One defined bit that differs settles a test for equality.
    fn compare(&self, registers: &mut Registers) {
        let sources @ [a, b, _] = self.read(registers);
        let Sources { a: left, b: right, signed, .. } = self.extend(sources);
        let bias = u64::from(signed) << 63;
        let holds = self.relation.holds(left ^ bias, right ^ bias);
        let is_open = a.poison | b.poison != 0 && !(self.relation.is_equality() && a.xor(b).any().poison == 0);
        registers.set(self.results[1], Bits { value: holds.into(), poison: is_open.into() });
    }
}

#[inline(always)]
fn is_spoiled([a, b, scc]: [Bits; 3]) -> bool {
    a.poison | b.poison | scc.poison != 0
}

fn bitwise(stem: &str, with_exec: bool) -> Option<Run> {
    macro_rules! functions {
        ($method:ident) => {
            table! { $method for stem;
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
            }
        };
    }
    if with_exec { functions!(exec) } else { functions!(exact) }
}

fn selection(stem: &str) -> Option<Run> {
    fn pack(low: Bits, low_from: u32, high: Bits, high_from: u32) -> Bits {
        low.map(|bits| bits >> low_from & 0xffff).or(high.map(|bits| bits >> high_from << 16))
    }
    table! { exact for stem;
        "mov" | "movk" => |a, _, _| a,
        "not" => |a, _, _| a.not(),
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
    }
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

fn rearrangement(stem: &str, suffix: &str) -> Option<Run> {
    table! { rearrange for stem;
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
    }
}

fn arithmetic(stem: &str) -> Option<Run> {
    table! { arithmetic for stem;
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
    }
}

fn flagged(stem: &str) -> Option<Run> {
    table! { flagged for stem;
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
    }
}
