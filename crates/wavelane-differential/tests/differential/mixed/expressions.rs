//! Random expressions. Each comes from a pattern, in which a capital after `$` stands for a random part.

use super::Generator;

#[derive(Clone, Copy)]
pub struct Int {
    pub bits: u32,
    signed: bool,
}

impl Int {
    pub const WORD: Self = Self::unsigned(32);

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, signed: false }
    }

    fn name(self) -> String {
        format!("{}int{}_t", if self.signed { "" } else { "u" }, self.bits)
    }
}

// `$X` is an expression of the type `$T`, and `$Y` one that is the same throughout its pattern. `$K` is a constant, `$D`
// a constant divisor, `$S` a constant shift, `$B` the width, `$I` an integer of any type, `$C` a condition, `$F` a float.

const INTEGERS: &str = "$X + $X; $X - $X; $X * $X; $X + $K; $K - $X; $X * $K; $X * $X + $X; $X * $K + $K; $X + $X + $X; -$X; ~$X;
    $X & $X; $X | $X; $X ^ $X; $X & $K; $X | $K; $X ^ $K; $X & ~$X; ($X & $K) | $X; ($X & $Y) | ($X & ~$Y); $X << $S; $X >> $S;
    $X << $S >> $S; ($X >> $S) & $K; ($X & $K) >> $S; ($X & $K) << $S; ($X << $S) + $X; ($X + $K) << $S; ($X << $S) | $X;
    $X << ($X & $T($B - 1)); $X >> ($X & $T($B - 1)); ($Y << $S) | ($Y >> $S); $X / $D; $X % $D; $Y - $Y / $D * $D;
    $X / ($X & $T(127) | $T(1)); $X % ($X >> 1 & ~($T(1) << ($B - 1)) | $T(1)) ; min($X, $X); max($X, $K); min(max($X, $K), $K);
    max(min($X, $X), $X); mix($X, $X, $C); mix($K, $K, $C); ($C ? $X : $X); $T($C); $X + $T($C); $X - $T($C); -$T($C); $I; $I; $I; $I;
    $Y + $X - $Y; $Y ^ $X ^ $Y; ($X & $K) * ($X & $K); ($X & $K) + ($X & $K); int($F); bitCount(uint($I)); findMSB(uint($I));
    findMSB(int($I)); findLSB(uint($I)); bitfieldReverse(uint($I)); abs(int($I) | 1); sign(int($I));
    bitfieldExtract(int($I), int($S) & 15, int($S) & 15); bitfieldExtract(uint($I), int($I) & 15, int($S) & 15);
    bitfieldInsert(uint($I), uint($I), int($S) & 15, int($S) & 15); pack32(u16vec2($I, $I) + u16vec2($I, $K));
    pack32(u8vec4($I, $K, $Y, $Y)); unpack8(uint($I))[uint($I) & 3u]; unpack32(uint64_t($I)).y; pack64(uvec2($I, $I));
    dotPacked4x8EXT(int($I), int($I)) + int($I); dotPacked4x8EXT(int($I), uint($I)); table[uint($I) & 7u];
    uint($Y) < 160u ? words[uint($Y)] : 7u; words[(int($I) >> 26) + 32]; words[uint($Y) & 63u] + words[(uint($Y) & 63u) + 1u];
    words[(uint($I) | ~15u) + 20u]; Far(address + 4ul * (uint($I) & 63u)).at[$S]; Far(address + 256ul).at[uint($I) & 31u];
    Far(address + 600ul + 4l * (int($I) >> 26)).at[3]; pushed[(gl_WorkGroupID.x + $S) & 7u]";
const COLLECTIVES: &str = "subgroupAdd($X); subgroupMin($X); subgroupMax($X); subgroupXor($X); subgroupOr($X); subgroupAnd($X);
    subgroupMul($X | $T(1)); subgroupBroadcastFirst($X); subgroupBallot($C).x; subgroupBallotBitCount(subgroupBallot($C));
    int(subgroupMax($F)); int(subgroupAdd(float($F)))";
const EXCHANGES: &str = "subgroupInclusiveAdd($X); subgroupExclusiveAdd($X); subgroupExclusiveMin($X); subgroupInclusiveMax($X);
    subgroupExclusiveXor($X); subgroupClusteredAdd($X, 4u); subgroupClusteredMax($X, 16u); SHUFFLE($T, $X, LANE ^ uint($S) & 31u);
    SHUFFLE($T, $X, (LANE + uint($S)) % gl_SubgroupSize); SHUFFLE($T, $X, uint($I) % gl_SubgroupSize);
    SHUFFLE($T, $X, LANE & ~3u | uint($S) & 3u); subgroupBallotExclusiveBitCount(subgroupBallot($C))";
const CONDITIONS: &str = "$X < $X; $X >= $X; $X <= $K; $X > $K; ($X & $T(3)) == $T(0); ($X & $K) != $K; ($X >> $S) < $K;
    $Y + $K < $Y; $X == $X; $X % $T(3) != $T(1); $F < $F; $F >= $F; $F != $F; $F == $F; !$C; $C && $C; $C || $C; $C != $C;
    mix($C, $C, $C); subgroupAny($C); subgroupAll($C); subgroupAllEqual($X); subgroupBroadcastFirst($C)";
/// `$G` is a whole number from -8 to 8, so these are exact even as halves, fused or not.
const FLOATS: &str = "$G + $G; $G - $G; $G * $G; $G * $G + $G; $G - $G * $G; -($G * $G) - $G; fma($G, -$G, $G); abs($G) * -abs($G);
    min($G, $G); max(-$G, $R(2)); clamp($G * $R(0.25), $R(0), $R(1)) * $R(8); floor($G * $R(0.25)); ceil($G * $R(0.5));
    trunc($G * $R(0.75)); roundEven($G * $R(0.5)); fract($G * $R(0.25)) * $R(4); sign($G); step($G, $G); mix($G, $G, $C);
    $G * $R(2) + $R(1); $G * $R(-4); ldexp($G, int($I) & 3); dot($V($G, $G), $V($G, $G)); dot($V($G, $G) * $V($G, 3) + $V($G), $V(1, -1));
    dot(max($V($G, $G), -$V($G, $G).yx), $V(1, 2)); $R($F); $G";

impl Generator {
    /// Fills in one of the patterns, which semicolons keep apart.
    fn expand(&mut self, patterns: &str, ty: Int, float_bits: u32, depth: u32) -> String {
        let patterns: Vec<_> = patterns.split(';').collect();
        let mut parts = self.pick(&patterns).trim().split('$');
        let (mut text, repeated) = (parts.next().unwrap().to_owned(), self.integer(ty, 0));
        for part in parts {
            let (hole, rest) = part.split_at(1);
            let depth = self.random.u32(..depth.max(1));
            text += &match hole {
                "X" => self.integer(ty, depth),
                "Y" => repeated.clone(),
                "T" => ty.name(),
                "B" => ty.bits.to_string(),
                "K" => self.constant(ty),
                "D" => self.divisor(ty),
                "S" => self.random.u32(..ty.bits).to_string(),
                "I" => {
                    let other = self.any_type();
                    self.integer(other, depth)
                }
                "C" => self.condition(depth),
                "F" => {
                    let bits = self.pick(&[16, 32, 32, 64]);
                    self.float(bits, depth)
                }
                "G" => self.small_float(float_bits, depth),
                "R" => format!("float{float_bits}_t"),
                "V" => format!("f{float_bits}vec2"),
                _ => unreachable!("no such hole: {hole}"),
            };
            text += rest;
        }
        text
    }

    pub fn any_type(&mut self) -> Int {
        Int { bits: self.pick(&[8, 16, 32, 32, 32, 64]), signed: self.random.bool() }
    }

    fn constant(&mut self, ty: Int) -> String {
        let power = 1u64 << self.random.u32(..ty.bits);
        let (small, any) = (self.random.u64(..70), self.random.u64(..));
        let bits = self.pick(&[
            0,
            1,
            power,
            power - 1,
            power - 1,
            !(power - 1),
            power + 1,
            small,
            small,
            !small,
            any,
            255,
            0xffff,
        ]);
        format!("{}({bits:#x}ul)", ty.name())
    }

    /// Neither 0 nor -1, even as a byte.
    fn divisor(&mut self, ty: Int) -> String {
        let (power, any) = (1u64 << self.random.u32(..ty.bits), self.random.u64(..) >> self.random.u32(..64) & !1 | 2);
        format!("{}({:#x}ul)", ty.name(), self.pick(&[power, power, 3, 5, 6, 7, 10, 100, !6, !7, any, any]))
    }

    /// An index into one of a cell's arrays.
    pub fn index(&mut self, depth: u32) -> String {
        self.expand(
            "$S & 7; $S & 7; $S & 7; $X & 7u; $X % 5u + 2u; 7u - ($X & 3u); ($X & 7u | 4u) - 3u; $X >> 29;
            uint(int($X) >> 30) + 2u; ($X | ~3u) + 6u",
            Int::WORD,
            32,
            depth,
        )
    }

    /// A cell that only this lane uses.
    pub fn own_cell(&mut self) -> &'static str {
        self.pick(&["own", "cells[ID]", "tiles[TID]"])
    }

    fn leaf(&mut self, bits: u32) -> String {
        const UNIFORM: [&str; 4] = ["t32", "gl_WorkGroupID.x", "gl_SubgroupID", "gl_NumWorkGroups.x"];
        const VARYING: [&str; 6] =
            ["w32", "TID", "LANE", "gl_GlobalInvocationID.x", "gl_LocalInvocationID.y", "gl_LocalInvocationID.z"];
        let varying = !self.uniform && self.random.u8(..4) > 0;
        match self.random.u8(..12) {
            0 | 1 => (if varying { self.pick(&VARYING) } else { self.pick(&UNIFORM) }).into(),
            2 | 3 if !self.counters.is_empty() => self.random.choice(&self.counters).unwrap().clone(),
            4 => format!("inputs[{}].m{bits}[{}]", self.index(0), self.index(0)),
            5 if varying => format!("{}.m{bits}[{}]", self.own_cell(), self.index(0)),
            6 if varying => format!("{}.quad[({}) % 4]", self.own_cell(), self.index(0)),
            7 if varying => format!("{}[({}) % 4]", self.pick(&["few", "parts"]), self.index(0)),
            _ => format!("{}{bits}", if varying { 'v' } else { 'u' }),
        }
    }

    pub fn integer(&mut self, ty: Int, depth: u32) -> String {
        let text = match self.random.u8(..24) {
            _ if depth == 0 => self.leaf(ty.bits),
            0 => self.expand(COLLECTIVES, ty, 32, depth),
            1 if !self.uniform => self.expand(EXCHANGES, ty, 32, depth),
            _ => self.expand(INTEGERS, ty, 32, depth),
        };
        format!("{}({text})", ty.name())
    }

    pub fn condition(&mut self, depth: u32) -> String {
        if depth == 0 {
            let leaves = ["ub", "(u32 % 3u == 0u)", "vb", "wb", "(v32 % 4u != 0u)", "(TID < 20u)", "subgroupElect()"];
            return self.pick(&leaves[..if self.uniform { 2 } else { leaves.len() }]).into();
        }
        let ty = self.any_type();
        format!("({})", self.expand(CONDITIONS, ty, 32, depth))
    }

    /// A whole number of at most a few hundred.
    fn float(&mut self, bits: u32, depth: u32) -> String {
        if depth == 0 {
            self.small_float(bits, 0)
        } else {
            format!("({})", self.expand(FLOATS, Int::WORD, bits, depth))
        }
    }

    pub fn small_float(&mut self, bits: u32, depth: u32) -> String {
        match self.random.u8(..3) {
            0 => format!(
                "float{bits}_t({})",
                self.expand("int($I) >> 28; uint($I) & 7u; int8_t($I) >> 4; $C", Int::WORD, bits, depth)
            ),
            _ if depth > 0 => format!("clamp({}, float{bits}_t(-8), float{bits}_t(8))", self.float(bits, depth)),
            _ => format!("{}f{bits}", if self.uniform || self.random.bool() { 'u' } else { 'v' }),
        }
    }
}
