//! Subgroup operations. Their first operand, `#3`, is the subgroup scope.

use super::Generator;
use super::variables::Source;
use super::writer::Id;

const REDUCTIONS: [&str; 9] = ["IAdd", "IMul", "UMin", "UMax", "SMin", "SMax", "BitwiseAnd", "BitwiseOr", "BitwiseXor"];

impl Generator {
    /// An operation that is defined for any set of active lanes, and whose result depends on that set.
    pub fn collective(&mut self) -> Id {
        let (mut x, reduction) = (self.value(Source::Any, 1), self.pick(&REDUCTIONS));
        if reduction == "IMul" {
            // A product of many even numbers would always be zero.
            x = self.out.chain(&format!("OpBitwiseOr %uint {x} #1"));
        }
        let kind = self.pick(&["Reduce", "InclusiveScan", "ExclusiveScan"]);
        let operations = match self.rng.u8(..10) {
            0..=2 => format!("OpGroupNonUniform{reduction} %uint #3 {kind} {x}"),
            3 => format!("OpGroupNonUniform{reduction} %uint #3 ClusteredReduce {x} #{}", self.pick(&[2, 4, 8])),
            // Sums of bytes are exact as floats, in any order.
            4 => format!(
                "OpBitwiseAnd %uint {x} #255; OpConvertUToF %float $; OpGroupNonUniformFAdd %float #3 {kind} $;
                OpConvertFToU %uint $"
            ),
            5 => format!("OpGroupNonUniformBroadcastFirst %uint #3 {x}"),
            6 => format!(
                "OpGroupNonUniformBallot %uvec4 #3 {}; OpCompositeExtract %uint $ {}",
                self.condition(true),
                self.rng.u8(..2)
            ),
            7 => format!(
                "OpGroupNonUniformBallot %uvec4 #3 {}; OpGroupNonUniformBallotBitCount %uint #3 {kind} $",
                self.condition(true)
            ),
            8 => "OpGroupNonUniformBallot %uvec4 #3 %true; OpCompositeExtract %uint $ 0".into(),
            _ => format!("OpGroupNonUniformAllEqual %bool #3 {}; OpSelect %uint $ #1 #0", self.read(Source::Uniform)),
        };
        self.out.chain(&operations)
    }

    /// An operation that reads other lanes, and so needs all of them to be active.
    pub fn permutation(&mut self) -> Id {
        let (x, step) = (self.value(Source::Divergent, 1), self.rng.u8(1..32));
        let (lane, last) =
            (self.out.chain("OpLoad %uint %lane"), self.out.chain("OpLoad %uint %width; OpISub %uint $ #1"));
        let (wrapped, near) = (format!("OpBitwiseAnd %uint {last} #{step}"), step % 8);
        let operations = match self.rng.u8(..11) {
            0 => format!("{wrapped}; OpGroupNonUniformShuffleXor %uint #3 {x} $"),
            1 => format!("OpGroupNonUniformShuffleXor %uint #3 {x} #{near}"),
            2 => format!("{wrapped}; OpGroupNonUniformRotateKHR %uint #3 {x} $"),
            3 => format!("OpGroupNonUniformRotateKHR %uint #3 {x} #{near} #8"),
            4 => {
                let from = self.read(Source::Any);
                format!("OpBitwiseAnd %uint {from} {last}; OpGroupNonUniformShuffle %uint #3 {x} $")
            }
            5 => format!(
                "OpIAdd %uint {lane} #{step}; OpBitFieldInsert %uint {lane} $ #0 #2;
                OpGroupNonUniformShuffle %uint #3 {x} $"
            ),
            6 => {
                let exists = self.out.chain(&format!("OpUGreaterThanEqual %bool {lane} #{near}"));
                format!("OpGroupNonUniformShuffleUp %uint #3 {x} #{near}; OpSelect %uint {exists} $ #0")
            }
            7 => {
                let exists = self.out.chain(&format!("OpIAdd %uint {lane} #{near}; OpULessThanEqual %bool $ {last}"));
                format!("OpGroupNonUniformShuffleDown %uint #3 {x} #{near}; OpSelect %uint {exists} $ #0")
            }
            8 => format!("OpGroupNonUniformQuadSwap %uint #3 {x} #{}", step % 3),
            9 => format!("OpGroupNonUniformQuadBroadcast %uint #3 {x} #{}", step % 4),
            _ => format!("OpGroupNonUniformBroadcast %uint #3 {x} #{near}"),
        };
        self.out.chain(&operations)
    }
}
