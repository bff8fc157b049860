//! Expressions, conditions, and the statements that only assign.

use super::Generator;
use super::variables::{Group, Source};
use super::writer::Id;

const U_MIN: &str = "OpExtInst %uint %glsl 38";
const S_MAX: &str = "OpExtInst %uint %glsl 42";
const FIND_U_MSB: &str = "OpExtInst %uint %glsl 75";

impl Generator {
    /// A word that is defined for any values of the variables.
    pub fn value(&mut self, source: Source, depth: u32) -> Id {
        if depth == 0 {
            return self.read(source);
        }
        let second_depth = self.rng.u32(..depth);
        let (x, y) = (self.value(source, depth - 1), self.value(source, second_depth));
        let (odd, shift) = (self.rng.u32(2..1 << 20) | 1, self.rng.u32(1..32));
        let term = match self.rng.u8(..17) {
            0 => format!("OpIMul %uint {y} #{odd}"),
            1 => format!("OpShiftRightLogical %uint {y} #{shift}"),
            2 => format!("OpBitwiseOr %uint {y} #1; OpIMul %uint $ {x}"),
            3 => format!("OpBitwiseAnd %uint {x} #31; OpShiftLeftLogical %uint {y} $"),
            4 => format!("{U_MIN} {x} {y}; OpIAdd %uint $ #{odd}"),
            5 => format!("{S_MAX} {x} {y}; OpShiftRightArithmetic %uint $ #{}", shift % 8 + 1),
            6 => format!("OpCopyObject %uint {}", self.load_input(y)),
            7 => format!("OpBitFieldUExtract %uint {x} #9 #8; OpIAdd %uint $ #1; OpUDiv %uint {y} $"),
            8 => format!("OpUMod %uint {y} #{odd}"),
            9 => format!("OpSDiv %uint {y} #{odd}"),
            10 => format!("OpBitCount %uint {y}"),
            11 => format!("{FIND_U_MSB} {y}"),
            12 => {
                let wide = self.out.chain(&format!("OpUConvert %ulong {x}"));
                format!(
                    "OpUConvert %ulong {y}; OpIMul %ulong $ {wide}; OpShiftRightLogical %ulong $ #{shift};
                    OpUConvert %uint $"
                )
            }
            13 => format!("OpUConvert %ushort {y}; OpIMul %ushort $ $; OpUConvert %uint $"),
            14 => format!("OpUConvert %uchar {y}; OpSConvert %uint $"),
            // The square of a byte is exact as a float.
            15 => {
                format!("OpBitwiseAnd %uint {y} #255; OpConvertUToF %float $; OpFMul %float $ $; OpConvertFToU %uint $")
            }
            _ => format!("OpULessThan %bool {x} {y}; OpSelect %uint $ #{odd} {y}"),
        };
        let combine = self.pick(&["OpIAdd", "OpIAdd", "OpISub", "OpBitwiseXor"]);
        self.out.chain(&format!("{term}; {combine} %uint {x} $"))
    }

    /// A hash of a value, compared so that it holds in a quarter to three quarters of cases.
    pub fn comparison(&mut self, source: Source) -> Id {
        let (value, bound) = (self.value(source, 1), self.rng.u8(2..7));
        self.out.chain(&format!(
            "OpIMul %uint {value} #2654435761; OpShiftRightLogical %uint $ #29; OpULessThan %bool $ #{bound}"
        ))
    }

    pub fn condition(&mut self, may_use_subgroup: bool) -> Id {
        let operations = match self.rng.u8(..if may_use_subgroup { 11 } else { 9 }) {
            0 | 1 => return self.comparison(Source::Divergent),
            2..=4 => return self.comparison(Source::Uniform),
            5 => format!("OpLoad %uint %lane; OpUMod %uint $ #{}; OpIEqual %bool $ #1", self.rng.u8(2..8)),
            6 => format!("OpLoad %uint %index; OpULessThan %bool $ #{}", self.rng.u8(5..60)),
            7 => format!("OpLoad %bool {}", self.group(Source::Any).flag),
            8 => {
                let [a, b] = [Source::Uniform, Source::Any].map(|source| self.comparison(source));
                format!("{} %bool {a} {b}", self.pick(&["OpLogicalAnd", "OpLogicalOr", "OpLogicalNotEqual"]))
            }
            9 => {
                let vote = self.pick(&["Any", "All"]);
                format!("OpGroupNonUniform{vote} %bool #3 {}", self.comparison(Source::Any))
            }
            _ => "OpGroupNonUniformElect %bool #3; OpLogicalNot %bool $".into(),
        };
        self.out.chain(&operations)
    }

    pub fn assignment(&mut self, may_use_subgroup: bool) {
        let (target, source) = self.pick(&[(Source::Uniform, Source::Uniform), (Source::Divergent, Source::Any)]);
        let Group { words, flag, wide, vector } = self.group(target);
        match self.rng.u8(..if may_use_subgroup { 14 } else { 10 }) {
            0..=2 => {
                let value = self.value(source, 2);
                self.accumulate(target, value);
            }
            3 => {
                let (word, constant) = (self.pick(&words), self.rng.u8(..100));
                let old = self.out.chain(&format!("OpLoad %uint {word}"));
                self.accumulate(Source::Divergent, old);
                self.out.add(&format!("OpStore {word} #{constant}"));
            }
            // In a loop, a swap makes a cycle of copies between the header's phis.
            4 => {
                let [a, b] = [(); 2].map(|()| self.pick(&words));
                let old = self.out.chain(&format!("OpLoad %uint {a}"));
                self.assign(a, &format!("OpLoad %uint {b}"));
                self.out.add(&format!("OpStore {b} {old}"));
            }
            5 => {
                let comparison = self.comparison(source);
                self.assign(flag, &format!("OpLoad %bool {flag}; OpLogicalNotEqual %bool $ {comparison}"));
            }
            6 => {
                let (value, old) = (self.value(source, 1), self.out.chain(&format!("OpLoad %ulong {wide}")));
                self.assign(wide, &format!("OpSConvert %ulong {value}; OpIMul %ulong $ $; OpIAdd %ulong $ {old}"));
            }
            7 => {
                let (index, old) = (self.read(source), self.out.chain(&format!("OpLoad %uvec4 {vector}")));
                let (loaded, order) = (self.load_input_vector(index), self.pick(&["4 5 6 7", "1 2 3 4", "5 4 1 0"]));
                self.accumulate(target, index);
                self.assign(vector, &format!("OpVectorShuffle %uvec4 {old} {loaded} {order}"));
            }
            8 => {
                let (index, value, array) = (self.read(source), self.value(Source::Any, 1), self.variables.array);
                let element =
                    self.out.chain(&format!("OpBitwiseAnd %uint {index} #3; OpAccessChain %local_uint {array} $"));
                self.assign(element, &format!("OpLoad %uint {element}; OpIAdd %uint $ {value}"));
            }
            9 => {
                let (index, value) = (self.read(source), self.read(Source::Any));
                self.out.chain(&format!(
                    "OpBitwiseAnd %uint {index} #255; OpIAdd %uint $ #768; OpAccessChain %buffer_uint %output #0 $;
                    OpAtomicIAdd %uint $ #1 #0 {value}"
                ));
            }
            10 => {
                let value = self.read(Source::Divergent);
                let sum = self.out.chain(&format!("OpGroupNonUniformIAdd %uint #3 Reduce {value}"));
                self.accumulate(Source::Uniform, sum);
            }
            _ => {
                let value = self.collective();
                self.accumulate(Source::Divergent, value);
            }
        }
    }
}
