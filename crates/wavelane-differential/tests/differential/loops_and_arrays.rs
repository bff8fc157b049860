//! Random counted loops that load, local arrays, shared memory and ids: what the optimiser reshapes most.

use std::fmt::Write;

use fastrand::Rng;

use crate::case::{Case, Stress, bytes_of};
use crate::settings::{seeds, sweep};
use crate::tools::{glslang, in_some_form};

const INPUT_WORDS: u32 = 1024;
const SHAPES: [[u32; 3]; 8] =
    [[64, 1, 1], [128, 1, 1], [96, 1, 1], [32, 4, 1], [8, 8, 2], [48, 2, 1], [16, 3, 1], [7, 5, 3]];
/// The type of an element, how one is made of the word `@`, and how a word is made of the element `@`.
const ELEMENTS: [[&str; 3]; 5] = [
    ["uint", "@", "@"],
    ["uint16_t", "uint16_t(@)", "uint(@)"],
    ["uint8_t", "uint8_t(@)", "uint(@)"],
    ["uvec2", "uvec2(@, 7u)", "(@.x ^ @.y)"],
    ["uint64_t", "uint64_t(@) << 9", "uint(@ >> 7)"],
];

struct Writer {
    random: Rng,
    text: String,
    lanes: u32,
    /// Each one's length and kind of element.
    arrays: Vec<(u32, [&'static str; 3])>,
    /// How many loops are open. Their counters are `i0` and so on.
    depth: u32,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn uniform(&mut self) -> String {
        match self.random.u32(..5) {
            0 => format!("{}u", self.random.u32(..40)),
            1 => format!("data[{}]", self.random.u32(..INPUT_WORDS)),
            2 | 3 if self.depth > 0 => format!("uint(i{})", self.random.u32(..self.depth)),
            _ => "gl_WorkGroupID.x".into(),
        }
    }

    /// Some of these are uniform in some shapes of workgroup.
    fn id(&mut self) -> String {
        let id = self.pick(&["index", "gl_LocalInvocationID.x", "gl_LocalInvocationID.y", "gl_GlobalInvocationID.x"]);
        let bound = self.pick(&[8, 16, 31, 32, 33, 48, 64]);
        match self.random.u32(..6) {
            5 => format!("(({id} * 4u + {}u + (data[2] & 3u)) / {}u)", self.random.u32(..4), 4 * bound),
            0 => id.into(),
            1 => format!("uint({id} < {bound}u)"),
            2 => format!("({id} & ~{}u)", bound - 1),
            _ => format!("({id} / {bound}u)"),
        }
    }

    fn word(&mut self) -> String {
        match self.random.u32(..6) {
            0..3 => self.uniform(),
            3 => self.id(),
            4 => format!("({} * {}u + {})", self.uniform(), self.random.u32(1..5), self.id()),
            _ => "sum".into(),
        }
    }

    fn element(&mut self) -> (String, [&'static str; 3]) {
        let array = self.random.usize(..self.arrays.len());
        let (length, kind) = self.arrays[array];
        // Most arrays should keep uniform indices, as one other index moves an array.
        let index = if array == 0 { self.word() } else { self.uniform() };
        match self.random.u32(..6) {
            0 => (format!("a{array}[-int({index} % {}u) * -2]", length / 2), kind),
            1 => (format!("a{array}[({index} % {}u + (data[3] << 31)) * 2u]", length / 2), kind),
            _ => (format!("a{array}[{index} % {length}u]"), kind),
        }
    }

    fn counted_loop(&mut self) -> String {
        let (counter, ty) = (format!("i{}", self.depth), self.pick(&["uint", "int"]));
        let base = self.pick(&["0u", "0u", "5u", "0x7fffffb0u", "0xffffffa0u"]);
        let span = match self.random.u32(..3) {
            0 => format!("{}u", self.pick(&[0, 1, 3, 8, 21, 40]) >> self.depth),
            _ => format!("({} & {}u)", self.word(), 31 >> (2 * self.depth)),
        };
        let (first, step) =
            (self.pick(&["0u", "0u", "(index & 3u)"]), self.pick(&["1", "1", "2", "3", "(data[1] & 3u) + 1u"]));
        let test = self.pick(&["<", "<", "<="]);
        self.depth += 1;
        let body = self.statements(1..4);
        self.depth -= 1;
        format!(
            "for ({ty} {counter} = {ty}({base} + {first}); {counter} {test} {ty}({base} + {span}); {counter} += {ty}({step})) {{\n{body}}}"
        )
    }

    fn statement(&mut self) -> String {
        match self.random.u32(..13) {
            0..3 if self.depth < 2 => self.counted_loop(),
            3 => {
                let (element, [_, made, _]) = self.element();
                format!("{element} = {};", made.replace('@', "sum"))
            }
            4 => {
                let (element, [.., read]) = self.element();
                format!("sum = sum * 3u + {};", read.replace('@', &element))
            }
            5 => format!("if ({} % 3u == 1u) {{ {} }}", self.word(), self.statement()),
            6 => {
                let [first, second] = [(); 2].map(|()| self.random.u32(..4) * self.lanes);
                format!("own[index + {first}u] = sum; sum += own[index + {second}u] * own[index];")
            }
            7 => format!("sum ^= subgroupAdd(data[{} % {INPUT_WORDS}u] + {});", self.uniform(), self.id()),
            8 => format!("halves = min(halves + f16vec2(sum & 3u, {} & 1u), f16vec2(999));", self.uniform()),
            9 => format!("sum += data[{} * 4u % 512u + index];", self.uniform()),
            10 => format!(
                "halves = f16vec2(keeps.x ? halves.x : halves.y, keeps.y ? halves.y : float16_t(sum & 7u));
                halves = min(halves + f16vec2(1, 2), f16vec2(999));
                keeps = bvec2(({} & 1u) == 0u, ({} & 2u) == 0u);",
                self.uniform(),
                self.word()
            ),
            _ => format!("sum = sum * 5u + data[({} + {}) % {INPUT_WORDS}u];", self.word(), self.uniform()),
        }
    }

    fn statements(&mut self, counts: std::ops::Range<u32>) -> String {
        (0..self.random.u32(counts)).map(|_| self.statement() + "\n").collect()
    }
}

fn source(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let [x, y, z] = random.choice(SHAPES).unwrap();
    let mut writer = Writer { random, text: String::new(), lanes: x * y * z, arrays: Vec::new(), depth: 0 };
    let mut ending = String::new();
    for array in 0..writer.random.u32(1..4) {
        let (length, kind @ [ty, made, read]) = (writer.pick(&[3, 8, 16, 24, 40, 130]), writer.pick(&ELEMENTS));
        let each = format!("for (uint k = 0u; k < {length}u; k++)");
        _ = writeln!(writer.text, "{ty} a{array}[{length}];\n{each} a{array}[k] = {};", made.replace('@', "k * index"));
        _ = writeln!(ending, "{each} sum = sum * 7u + {};", read.replace('@', &format!("a{array}[k]")));
        writer.arrays.push((length, kind));
    }
    let (body, Writer { text, lanes, .. }) = (writer.statements(4..10), writer);
    format!(
        "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
        layout(binding = 0) readonly buffer Input {{ uint data[]; }};
        layout(binding = 1) writeonly buffer Output {{ uint results[]; }};
        shared uint own[4 * {lanes}];
        void main() {{
        uint index = gl_LocalInvocationIndex, sum = data[index];
        f16vec2 halves = f16vec2(0);
        bvec2 keeps = bvec2(true, false);
        for (uint k = 0u; k < 4u; k++) own[index + k * {lanes}u] = k;
        {text}{body}{ending}
        results[gl_WorkGroupID.x * {lanes}u + index] = sum + packFloat2x16(halves);
        }}"
    )
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn compiled_code_agrees_with_the_interpreter() {
    sweep("kernels of loops and arrays agree between emulator and interpreter", &seeds(0..120), |&seed| {
        let (module, mut random) = (in_some_form(glslang(&source(seed)), seed), Rng::with_seed(!seed));
        let input = bytes_of((0..INPUT_WORDS).map(|_| random.u32(..)));
        Case { stress: Stress::of_seed(seed), ..Case::new(format!("loops-{seed}"), module, 2, input, 1024) }.agrees()
    });
}
