//! Random statements, one to a line.

use super::Generator;
use super::expressions::Int;

impl Generator {
    /// Barriers stand only here, before any lane may have returned.
    pub fn body(&mut self) -> String {
        let mut text = String::new();
        for _ in 0..self.random.u8(..3) {
            let (statement, other) = (self.assignment(), self.integer(Int::WORD, 1));
            text += &format!(
                "{statement}barrier();\nw32 += tiles[{other} % SIZE].m32[{}];\nbarrier();\n",
                self.random.u8(..8)
            );
        }
        text + &(0..self.random.u8(1..4)).map(|_| self.block(3)).collect::<String>()
    }

    pub fn block(&mut self, depth: u32) -> String {
        (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        self.uniform = self.random.u8(..5) < 2;
        let condition = self.condition(depth.min(2));
        match self.random.u8(..16) {
            0 | 1 if depth > 0 => format!("if ({condition}) {{\n{}}}\n", self.block(depth - 1)),
            2 | 3 if depth > 0 => {
                format!("if ({condition}) {{\n{}}} else {{\n{}}}\n", self.block(depth - 1), self.block(depth - 1))
            }
            4..7 if depth > 0 => self.repetition(depth),
            7 if depth > 0 => self.switch(depth),
            8 | 9 => {
                let exit = if self.counters.is_empty() {
                    "return"
                } else {
                    self.pick(&["break", "continue", "break", "return"])
                };
                format!("if ({condition} && {}) {{\n{}{exit};\n}}\n", self.condition(1), self.assignment())
            }
            10 if !self.in_helper && self.random.bool() => "helper();\n".into(),
            _ => self.assignment(),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (i, [first, trips]) =
            (format!("i{}", self.counters.len()), [0..3, 0..5].map(|range| self.random.u32(range)));
        let bound =
            if self.random.bool() { format!("{trips}u") } else { format!("{} % 5u", self.integer(Int::WORD, 1)) };
        let hint = self.pick(&["", "", "[[unroll]] ", "[[dont_unroll]] "]);
        self.counters.push(i.clone());
        let body = self.block(depth - 1);
        self.counters.pop();
        match self.random.u8(..4) {
            0 => format!("{{ uint {i} = 0u; do {{\n{body}}} while (++{i} < {bound}); t32 += {i}; }}\n"),
            1 => format!("{hint}for (int {i} = {trips} - {first}; {i} >= -1; {i} -= 2) {{\n{body}}}\n"),
            2 => format!("{hint}for (uint {i} = {bound} * 2u; {i} > 0u; {i} >>= 1) {{\n{body}}}\n"),
            _ => format!("{hint}for (uint {i} = {first}u; {i} < {bound}; {i}++) {{\n{body}}}\n"),
        }
    }

    /// No case falls through, since SPIR-V leaves open which lanes run together after that.
    fn switch(&mut self, depth: u32) -> String {
        let selector = self.integer(Int::WORD, 1);
        let labels = &["case 1u:", "default:", "case 3u:"][..self.random.usize(1..4)];
        let cases: String =
            labels.iter().map(|label| format!("{label} {{\n{}}} break;\n", self.block(depth - 1))).collect();
        // Lanes with different selectors need not run together even in one case, so the default has only one.
        format!("switch (mix(1u, 2u + {selector} % 2u, {})) {{\n{cases}}}\n", self.condition(0))
    }

    fn assignment(&mut self) -> String {
        self.uniform = self.random.u8(..3) == 0;
        let (prefix, depth) = (if self.uniform { 'u' } else { 'v' }, self.random.u32(1..6));
        let ty = self.any_type();
        let (bits, value) = (ty.bits, format!("uint{}_t({})", ty.bits, self.integer(ty, depth)));
        let operator = self.pick(&["=", "+=", "+=", "^="]);
        match self.random.u8(..17) {
            0 => {
                format!("{} = {};\n", if self.uniform { "ub" } else { self.pick(&["vb", "wb"]) }, self.condition(depth))
            }
            1 | 2 => {
                let bits = self.pick(&[16, 32, 64]);
                format!("{prefix}f{bits} = {};\n", self.small_float(bits, depth))
            }
            3 | 4 => format!("{}.m{bits}[{}] {operator} {value};\n", self.own_cell(), self.index(1)),
            5 => {
                let (to, from, first) = (self.own_cell(), self.own_cell(), self.random.u8(..5));
                let mut copy = |at| {
                    format!(
                        "{to}.m{bits}[{}] = {from}.m{bits}[{}] + {prefix}{bits};\n",
                        first + at,
                        at + self.random.u8(..2)
                    )
                };
                (0..4).map(&mut copy).collect()
            }
            6 => format!("{}.quad.wzx = {}.quad.xyw + uint({value});\n", self.own_cell(), self.own_cell()),
            7 => {
                let (bits, (operation, slot)) =
                    (bits.max(32), self.pick(&[("Add", 0), ("Xor", 2), ("Max", 4), ("Or", 6)]));
                let index = format!("{slot}u + ({} & 1u)", self.integer(Int::WORD, 0));
                format!("atomic{operation}(total{bits}[{index}], uint{bits}_t({value}));\n")
            }
            8 => format!(
                "w32 += atomicAdd({}.m32[{}], uint({value}));\n",
                self.pick(&["cells[ID]", "tiles[TID]"]),
                self.index(1)
            ),
            9 => format!("{}[({}) % 4] {operator} uint16_t({value});\n", self.pick(&["few", "parts"]), self.index(1)),
            10 => {
                let (ty, a, b) = self.pick(&[("uint", "v32", "w32"), ("uint", "u32", "t32"), ("bool", "vb", "wb")]);
                format!("{{ {ty} old = {a}; {a} = {b}; {b} = old; }}\n")
            }
            // The load is out of bounds whenever the loop makes no trip.
            11 => {
                format!("for (uint at = uint({value}) * 0x1001u, n = at; n < 3u; n++) {prefix}32 += words[at] * n;\n")
            }
            _ => format!("{prefix}{bits} {operator} {value};\n"),
        }
    }
}
