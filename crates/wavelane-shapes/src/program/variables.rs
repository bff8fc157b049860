//! A kernel's local variables: where they start, how they are read and written, and how they reach the output.

use super::Generator;
use super::writer::{Id, Writer};

/// The variables that a value may come from or go to.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// These start uniform and take only uniform operands, so only control flow can make them divergent.
    Uniform,
    Divergent,
    Any,
}

/// The variables of one [`Source`].
#[derive(Clone)]
pub struct Group {
    pub words: Vec<Id>,
    pub flag: Id,
    pub wide: Id,
    pub vector: Id,
}

pub struct Variables {
    divergent: Group,
    uniform: Group,
    /// Four words, which are indexed at run time.
    pub array: Id,
}

impl Variables {
    /// `counts` has the numbers of divergent and of uniform words.
    pub fn new(counts: [usize; 2], out: &mut Writer) -> Self {
        let [divergent, uniform] = counts.map(|count| {
            let words = (0..count).map(|_| out.id()).collect();
            Group { words, flag: out.id(), wide: out.id(), vector: out.id() }
        });
        Self { divergent, uniform, array: out.id() }
    }

    /// Each variable, with the name of its type.
    pub fn all(&self) -> impl Iterator<Item = (Id, &'static str)> {
        let typed = [&self.divergent, &self.uniform].into_iter().flat_map(|group| {
            let others = [(group.flag, "bool"), (group.wide, "ulong"), (group.vector, "uvec4")];
            group.words.iter().map(|&word| (word, "uint")).chain(others)
        });
        typed.chain([(self.array, "array")])
    }
}

impl Generator {
    pub fn group(&mut self, source: Source) -> Group {
        let is_uniform = source == Source::Uniform || source == Source::Any && self.rng.u8(..5) < 2;
        if is_uniform { self.variables.uniform.clone() } else { self.variables.divergent.clone() }
    }

    /// A word from a variable, or a loop's counter.
    pub fn read(&mut self, source: Source) -> Id {
        let Group { words, flag, wide, vector } = self.group(source);
        let (word, part, counter) = (self.pick(&words), self.rng.u8(..4), self.rng.choice(self.counters.clone()));
        self.out.chain(&match (self.rng.u8(..12), counter) {
            (0, _) => format!("OpLoad %uint {word}; OpIAdd %uint $ #{}", self.rng.u32(..) >> self.rng.u8(..32)),
            (1, _) => format!("OpLoad %bool {flag}; OpSelect %uint $ #{} #{part}", self.rng.u32(..)),
            (2, _) => format!("OpLoad %ulong {wide}; OpBitcast %uvec2 $; OpCompositeExtract %uint $ {}", part % 2),
            (3, _) => format!("OpLoad %uvec4 {vector}; OpCompositeExtract %uint $ {part}"),
            (4 | 5, Some(counter)) => format!("OpLoad %uint {word}; OpIAdd %uint $ {counter}"),
            _ => format!("OpLoad %uint {word}"),
        })
    }

    /// Hashes `value` into one of the words.
    pub fn accumulate(&mut self, source: Source, value: Id) {
        let words = self.group(source).words;
        let word = self.pick(&words);
        self.assign(word, &format!("OpLoad %uint {word}; OpIMul %uint $ #31; OpIAdd %uint $ {value}"));
    }

    /// Stores the result of a [chain](Writer::chain) of operations.
    pub fn assign(&mut self, pointer: Id, operations: &str) {
        let value = self.out.chain(operations);
        self.out.add(&format!("OpStore {pointer} {value}"));
    }

    pub fn load_input(&mut self, index: Id) -> Id {
        self.out
            .chain(&format!("OpBitwiseAnd %uint {index} #1023; OpAccessChain %buffer_uint %input #0 $; OpLoad %uint $"))
    }

    pub fn load_input_vector(&mut self, index: Id) -> Id {
        self.out.chain(&format!(
            "OpBitwiseAnd %uint {index} #255; OpAccessChain %buffer_uvec4 %input_vectors #0 $; OpLoad %uvec4 $"
        ))
    }

    pub fn initialise_variables(&mut self, workgroup: Id) {
        for (source, base) in [(Source::Divergent, "%invocation".into()), (Source::Uniform, workgroup.to_string())] {
            let Group { words, flag, wide, vector } = self.group(source);
            for word in words {
                let index = self.out.chain(&format!("OpIAdd %uint {base} #{}", self.rng.u32(..1024)));
                let value = self.load_input(index);
                self.out.add(&format!("OpStore {word} {value}"));
            }
            let index = self.out.chain(&format!("OpIAdd %uint {base} #{}", self.rng.u32(..256)));
            let loaded = self.load_input_vector(index);
            self.out.add(&format!("OpStore {vector} {loaded}"));
            self.assign(wide, &format!("OpVectorShuffle %uvec2 {loaded} {loaded} 1 2; OpBitcast %ulong $"));
            self.assign(flag, &format!("OpCompositeExtract %uint {loaded} 0; OpSLessThan %bool $ #0"));
        }
        self.assign(self.variables.array, &format!("OpCompositeConstruct %array #1 %invocation {workgroup} #4"));
    }

    /// Hashes every variable into the invocation's three words of the output. The last quarter is for atomics.
    pub fn store_results(&mut self) {
        let mut words = Vec::new();
        for (id, ty) in self.variables.all() {
            let value = self.out.chain(&format!("OpLoad %{ty} {id}"));
            let part = |value, part| format!("OpCompositeExtract %uint {value} {part}");
            match ty {
                "uint" => words.push(value),
                "bool" => words.push(self.out.chain(&format!("OpSelect %uint {value} #5 #2"))),
                "ulong" => {
                    let pair = self.out.chain(&format!("OpBitcast %uvec2 {value}"));
                    words.extend((0..2).map(|index| self.out.chain(&part(pair, index))));
                }
                _ => words.extend((0..4).map(|index| self.out.chain(&part(value, index)))),
            }
        }
        for (row, words) in words.chunks(words.len().div_ceil(3)).enumerate() {
            let hash: String =
                words.iter().map(|word| format!("; OpIMul %uint $ #31; OpIAdd %uint $ {word}")).collect();
            let pointer = self
                .out
                .chain(&format!("OpIAdd %uint %invocation #{}; OpAccessChain %buffer_uint %output #0 $", 256 * row));
            self.assign(pointer, &format!("OpCopyObject %uint #1{hash}"));
        }
    }
}
