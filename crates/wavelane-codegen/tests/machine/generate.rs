//! Random machine programs in SSA form, as text. They have the control flow that selection makes, and operands of every
//! length and constraint.

use std::fmt::Write;

use fastrand::Rng;

const MACHINES: [(&str, usize); 7] = [
    ("gfx1100", 32),
    ("gfx1100", 64),
    ("gfx1030", 32),
    ("gfx1030", 64),
    ("gfx1201", 32),
    ("gfx1201", 64),
    ("gfx942", 64),
];
const DEEPEST_NEST: u32 = 4;

#[derive(Clone, Copy)]
struct Value {
    id: u32,
    class: char,
    words: usize,
}

impl Value {
    fn def(self) -> String {
        format!("%{}:{}{}", self.id, self.class, self.words)
    }

    fn name(self) -> String {
        format!("%{}", self.id)
    }
}

struct Generator {
    rng: Rng,
    text: String,
    /// Those whose definitions dominate the end of the text.
    values: Vec<Value>,
    names: u32,
    block: String,
    statements_left: u32,
    mask_words: usize,
    vgpr_alignment: usize,
    has_long_values: bool,
}

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (target, lanes) = MACHINES[rng.usize(..MACHINES.len())];
    let goal = [256, 256, 64, 32][rng.usize(..4)];
    let mut generator = Generator {
        text: format!("target {target} wave{lanes}\nform legal\nvgpr_goal {goal}\nentry:\n"),
        values: Vec::new(),
        names: 0,
        block: "entry".into(),
        statements_left: rng.u32(5..70),
        mask_words: lanes / 32,
        vgpr_alignment: if target == "gfx942" { 2 } else { 1 },
        has_long_values: rng.bool(),
        rng,
    };
    generator.launch();
    while generator.statements_left > 0 {
        generator.body(0);
    }
    generator.line("wave end");
    generator.text
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "  {}", line.as_ref()).unwrap();
    }

    fn new_value(&mut self, class: char, words: usize) -> Value {
        self.names += 1;
        Value { id: self.names, class, words }
    }

    fn new_label(&mut self) -> String {
        self.names += 1;
        format!("b{}", self.names)
    }

    fn start(&mut self, label: &str, params_and_fork: &str) {
        writeln!(self.text, "{label}{params_and_fork}:").unwrap();
        self.block = label.into();
    }

    fn random_value(&mut self, class: char) -> Value {
        let lengths: &[usize] = match (class, self.has_long_values && self.rng.u8(..4) == 0) {
            ('s', true) => &[4, 8, 16],
            ('v', true) => &[5, 8, 16, 32],
            _ => &[1, 1, 1, 2, 2, 3, 4],
        };
        let words = lengths[self.rng.usize(..lengths.len())];
        self.new_value(class, words)
    }

    fn random_class(&mut self) -> char {
        if self.rng.u8(..5) < 2 { 's' } else { 'v' }
    }

    /// An aligned slice of `words` words, or else a value that is defined for the purpose.
    fn source(&mut self, class: char, words: usize) -> String {
        let fitting: Vec<_> = self.values.iter().filter(|value| value.class == class && value.words >= words).collect();
        let Some(&value) = self.rng.choice(fitting) else {
            let value = self.new_value(class, words);
            self.define(value, "opaque");
            return value.name();
        };
        let step = if class == 's' { words.next_power_of_two().min(4) } else { self.vgpr_alignment.min(words) };
        let first = self.rng.usize(..=value.words - words) / step * step;
        format!("{}[{first}:{}]", value.name(), first + words - 1)
    }

    fn random_source(&mut self) -> String {
        let class = self.random_class();
        let words = self.random_value(class).words;
        self.source(class, words)
    }

    fn define(&mut self, value: Value, instruction: &str) {
        self.line(format!("{} = {instruction}", value.def()));
        self.values.push(value);
    }

    fn launch(&mut self) {
        let (address, id, arguments) = (self.new_value('s', 2), self.new_value('v', 1), self.new_value('s', 8));
        self.define(address, "launch {register:0}");
        self.define(id, "launch {register:0}");
        self.define(arguments, &format!("s_load_b256 {} {{arguments offset:16}}", address.name()));
    }

    fn body(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..6).min(self.statements_left) {
            self.statements_left = self.statements_left.saturating_sub(1);
            match self.rng.u8(..if depth < DEEPEST_NEST { 16 } else { 12 }) {
                0..6 => self.opaque(),
                6..8 => self.tied(),
                8..10 => self.collect(),
                10 => self.copy(),
                11 => self.whole_wave(),
                kind @ 12..14 => self.branch(depth + 1, kind == 13),
                kind => self.repeat(depth + 1, kind == 15),
            }
        }
    }

    fn opaque(&mut self) {
        let amount = self.source('v', 1);
        let (first, others) = (self.random_source(), self.random_source());
        let class = self.random_class();
        let (result, mask) = (self.random_value(class), self.new_value('s', self.mask_words));
        match self.rng.u8(..8) {
            0 => self.line(format!("opaque {amount}, {first}, {others}")),
            1 | 2 => self.define(result, &format!("opaque {amount}, {first}, {others} {{early}}")),
            3 => {
                self.line(format!("{}, {}.vcc = opaque {first}, {others} {{early_second}}", result.def(), mask.def()));
                self.values.extend([result, mask]);
            }
            4 => {
                let copy = self.new_value('v', 1);
                self.line(format!("{} = copy {amount}", copy.def()));
                self.define(result, &format!("opaque {}, {first} {{not_last}}", copy.name()));
            }
            _ => self.define(result, &format!("opaque {first}, {others}")),
        }
    }

    fn tied(&mut self) {
        let class = self.random_class();
        let result = self.random_value(class);
        let (other, old) = (self.random_source(), self.source(class, result.words));
        self.define(result, &format!("opaque {other}, _, _, {old} {{tied}}"));
    }

    fn collect(&mut self) {
        let class = self.random_class();
        let lengths: Vec<_> = (0..self.rng.usize(2..=4)).map(|_| [1, 1, 1, 2][self.rng.usize(..4)]).collect();
        let parts: Vec<_> = lengths.iter().map(|&words| self.source(class, words)).collect();
        let tuple = self.new_value(class, lengths.iter().sum());
        self.define(tuple, &format!("collect {}", parts.join(", ")));
    }

    fn copy(&mut self) {
        let class = self.random_class();
        let copy = self.random_value(class);
        let source = self.source(class, copy.words);
        self.define(copy, &format!("copy {source}"));
    }

    fn whole_wave(&mut self) {
        let (source, saved) = (self.source('v', 2), self.new_value('s', self.mask_words));
        let (first, second, result) = (self.random_value('w'), self.random_value('w'), self.random_value('v'));
        self.define(saved, "copy exec");
        self.line("exec = copy -1");
        self.line(format!("{} = opaque {source}", first.def()));
        self.line(format!("{} = opaque {}, {source}", second.def(), first.name()));
        self.line(format!("exec = copy {}", saved.name()));
        self.define(result, &format!("opaque {}, {}", first.name(), second.name()));
    }

    fn set_exec(&mut self) {
        let mask = self.source('s', self.mask_words);
        self.line(format!("exec = copy {mask}"));
    }

    /// Ends a block in a branch, on EXEC if the lanes may part.
    fn test(&mut self, is_divergent: bool, next: &str, taken: &str) {
        if is_divergent {
            self.set_exec();
        } else {
            let word = self.source('s', 1);
            self.line(format!("s_cmp_eq_u32 {word}, 0"));
        }
        self.line(format!("lanes {next}, {taken}"));
        self.line(format!("wave s_cbranch_{} {taken}", if is_divergent { "execz" } else { "scc0" }));
        self.start(next, "");
    }

    /// Each with whether it is a union.
    fn params(&mut self, has_fork: bool) -> Vec<(Value, bool)> {
        let param = |_| match self.random_class() {
            's' if has_fork && self.rng.bool() => (self.new_value('s', self.mask_words), true),
            class => (self.random_value(class), false),
        };
        (0..4).map(param).collect::<Vec<_>>().split_off(self.rng.usize(..=4))
    }

    fn jump(&mut self, target: &str, params: &[(Value, bool)]) {
        let mut args = Vec::new();
        for &(param, is_union) in params {
            match self.rng.u8(..8) {
                0 if is_union => {}
                0 => args.push(format!("{} = undef", param.name())),
                1 | 2 if !is_union && param.words <= 4 => {
                    args.extend(
                        (0..param.words).map(|at| format!("{}[{at}] = {}", param.name(), self.source(param.class, 1))),
                    );
                }
                _ => args.push(format!("{} = {}", param.name(), self.source(param.class, param.words))),
            }
        }
        self.line(format!("lanes {target}({})", args.join(", ")));
    }

    fn join(&mut self, label: &str, params: &[(Value, bool)], fork: Option<&str>) {
        let defs: Vec<_> = params
            .iter()
            .map(|&(param, is_union)| format!("{}{}", if is_union { "union " } else { "" }, param.def()))
            .collect();
        self.start(
            label,
            &format!("({}){}", defs.join(", "), fork.map(|fork| format!(" fork {fork}")).unwrap_or_default()),
        );
        self.values.extend(params.iter().map(|&(param, _)| param));
        if fork.is_some() {
            self.set_exec();
        }
    }

    /// The second side of a divergent branch switches its lanes on, and the wave skips it if there are none.
    fn second_side(&mut self, label: &str, is_divergent: bool, past: &str) {
        self.start(label, "");
        if is_divergent {
            let next = self.new_label();
            self.set_exec();
            self.line(format!("lanes {next}"));
            self.line(format!("wave s_cbranch_execz {past}"));
            self.start(&next, "");
        }
    }

    fn branch(&mut self, depth: u32, is_divergent: bool) {
        let (head, [first, second, end]) = (self.block.clone(), [(); 3].map(|()| self.new_label()));
        let params = self.params(is_divergent);
        self.test(is_divergent, &first, &second);
        let outside = self.values.len();
        self.body(depth);
        self.jump(&end, &params);
        if !is_divergent {
            self.line(format!("wave {end}"));
        }
        self.values.truncate(outside);
        self.second_side(&second, is_divergent, &end);
        self.body(depth);
        self.jump(&end, &params);
        self.values.truncate(outside);
        self.join(&end, &params, is_divergent.then_some(&head));
    }

    fn repeat(&mut self, depth: u32, is_divergent: bool) {
        let (fork, [header, leave, stay, end]) = (self.block.clone(), [(); 4].map(|()| self.new_label()));
        let (carried, results) = (self.params(false), self.params(is_divergent));
        self.jump(&header, &carried);
        let outside = self.values.len();
        self.join(&header, &carried, None);
        self.body(depth);
        self.test(is_divergent, &leave, &stay);
        let before_exit = self.values.len();
        self.body(depth);
        self.jump(&end, &results);
        if !is_divergent {
            self.line(format!("wave {end}"));
        }
        let leaving = self.values.split_off(before_exit);
        self.second_side(&stay, is_divergent, &end);
        self.body(depth);
        self.jump(&header, &carried);
        self.line(format!("wave {header}"));
        // Only vector values may be read outside their loop.
        self.values.truncate(before_exit);
        let inside = self.values.split_off(outside);
        self.values.extend(inside.into_iter().chain(leaving).filter(|value| value.class == 'v'));
        self.join(&end, &results, is_divergent.then_some(&fork));
    }
}
