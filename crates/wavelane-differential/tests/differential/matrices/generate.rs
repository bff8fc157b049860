//! Writes a kernel of two subgroups, which keeps two matrices of each use in an array and works on them at random.

use fastrand::Rng;
use wavelane_interp::Scalar;
use wavelane_matrix::{Element, Product, Shape};

use super::scalar;

/// Room for a matrix at any of the strides and offsets.
pub const SLOT_BYTES: u32 = 6144;
/// Each subgroup has this many in the output.
pub const SLOTS: u32 = 8;
/// The input has one for each use.
pub const REGION_BYTES: u32 = SLOT_BYTES;
/// The sizes of what a pointer may point to.
const UNITS: [u32; 5] = [1, 2, 4, 8, 16];
const SUM: usize = 2;

struct Writer<'a> {
    product: &'a Product,
    random: &'a mut Rng,
    globals: String,
    body: String,
    ids: u32,
    slots: u32,
    /// Numbers below 2 that are the same in a whole subgroup.
    indices: Vec<String>,
}

fn type_of(element: Element) -> &'static str {
    match element {
        Element::I8 | Element::U8 => "%t1",
        Element::I32 | Element::U32 => "%t4",
        Element::F16 => "%f16",
        Element::F32 => "%f32",
        Element::BFloat16 => "%bf16",
        Element::Float8E4M3 => "%e4m3",
        Element::Float8E5M2 => "%e5m2",
    }
}

impl Writer<'_> {
    fn id(&mut self) -> String {
        self.ids += 1;
        format!("%v{}", self.ids)
    }

    fn line(&mut self, text: String) {
        self.body += &(text + "\n");
    }

    fn op(&mut self, text: String) -> String {
        let id = self.id();
        self.line(format!("{id} = {text}"));
        id
    }

    fn global(&mut self, text: String) -> String {
        let id = self.id();
        self.globals += &format!("{id} = {text}\n");
        id
    }

    fn word(&mut self, word: u32) -> String {
        self.global(format!("OpConstant %t4 {word}"))
    }

    /// A word that the compiler may or may not know, and may or may not know to be uniform.
    fn hidden(&mut self, word: u32) -> String {
        let (word, zero) = (self.word(word), self.random.choice(["%u0", "%u0", "%uniform_zero", "%varying_zero"]));
        self.op(format!("OpIAdd %t4 {word} {}", zero.unwrap()))
    }

    fn element(&self, role: usize) -> Element {
        [self.product.a, self.product.b, self.product.accumulator][role]
    }

    fn number(&mut self, role: usize, number: i32) -> String {
        let bits = match scalar(self.element(role)) {
            float @ Scalar::Float(_) => float.encode_float(number.into()),
            integer => number as u64 & u64::MAX >> (64 - integer.bits()),
        };
        self.global(format!("OpConstant {} {bits}", type_of(self.element(role))))
    }

    fn place(&mut self, role: usize) -> String {
        let index = self.indices[self.random.usize(..self.indices.len())].clone();
        self.op(format!("OpAccessChain %to_m{role} %array{role} {index}"))
    }

    fn read(&mut self, role: usize) -> String {
        let place = self.place(role);
        self.op(format!("OpLoad %m{role} {place}"))
    }

    /// The operands of a load or a store that follow its pointer, with the size of the pointee, and a start in bytes.
    fn layout(&mut self, role: usize) -> (String, u32, u32) {
        let (Shape { rows, columns, .. }, bytes) = (self.product.shapes()[role], self.element(role).bytes());
        let (by_columns, unit) = (self.random.bool(), self.random.choice(UNITS).unwrap());
        let step = if self.random.bool() { 16 } else { unit.max(bytes) };
        let line = (if by_columns { rows } else { columns } * bytes).next_multiple_of(step);
        let [gap, start] = [(); 2].map(|()| self.random.u32(..3) * step);
        let stride = self.hidden((line + gap) / unit);
        (format!("%u{} {stride}", u32::from(by_columns)), unit, start)
    }

    /// Into the input, the output or shared memory. The last two have a part for each subgroup.
    fn pointer(&mut self, memory: &str, unit: u32, start: u32) -> String {
        let part = match memory {
            "in" => 0,
            "out" => SLOTS * SLOT_BYTES,
            _ => SLOT_BYTES,
        };
        let (start, part) = (self.hidden(start / unit), self.word(part / unit));
        let before = self.op(format!("OpIMul %t4 %subgroup {part}"));
        let index = self.op(format!("OpIAdd %t4 {start} {before}"));
        if memory == "shared" {
            return self.op(format!("OpAccessChain %to_shared{unit} %shared{unit} {index}"));
        }
        match self.random.u32(..4) {
            0 => {
                let block = self.op(format!("OpConvertUToPtr %at_block{unit} %{memory}_address"));
                self.op(format!("OpAccessChain %at{unit} {block} %u0 {index}"))
            }
            1 if unit == 1 => self.op(format!("OpUntypedAccessChainKHR %untyped %block1 %{memory}1 %u0 {index}")),
            _ => self.op(format!("OpAccessChain %to{unit} %{memory}{unit} %u0 {index}")),
        }
    }

    fn load(&mut self, role: usize) -> String {
        let (layout, unit, start) = self.layout(role);
        let pointer = self.pointer("in", unit, role as u32 * REGION_BYTES + start);
        let layout = if self.random.u32(..8) == 0 { "%u0 %u0".into() } else { layout };
        self.op(format!("OpCooperativeMatrixLoadKHR %m{role} {pointer} {layout}"))
    }

    fn store(&mut self, role: usize, matrix: &str) {
        self.slots += 1;
        let (layout, unit, start) = self.layout(role);
        let pointer = self.pointer("out", unit, self.slots * SLOT_BYTES + start);
        self.line(format!("OpCooperativeMatrixStoreKHR {pointer} {matrix} {layout}"));
    }

    fn through_shared_memory(&mut self, role: usize, matrix: &str) -> String {
        let (layout, unit, start) = self.layout(role);
        let (pointer, barrier) = (self.pointer("shared", unit, start), "OpControlBarrier %u3 %u3 %u264");
        self.line(format!("{barrier}; OpCooperativeMatrixStoreKHR {pointer} {matrix} {layout}; {barrier}"));
        self.op(format!("OpCooperativeMatrixLoadKHR %m{role} {pointer} {layout}"))
    }

    fn multiply_add(&mut self, sum: &str) -> String {
        let (a, b, Product { a: a_type, b: b_type, accumulator, .. }) = (self.read(0), self.read(1), *self.product);
        let is_signed = |element| u32::from(matches!(element, Element::I8 | Element::I32));
        let saturates = u32::from(self.product.can_saturate() && self.random.bool());
        let flags = is_signed(a_type) + 2 * is_signed(b_type) + 12 * is_signed(accumulator) + 16 * saturates;
        self.op(format!("OpCooperativeMatrixMulAddKHR %m2 {a} {b} {sum} {flags}"))
    }

    /// Floats stay small.
    fn arithmetic(&mut self, role: usize, matrix: &str) -> String {
        let (other, factor) = (self.load(role), self.number(role, -1));
        let three = self.number(role, 3);
        let threes = self.global(format!("OpConstantComposite %m{role} {three}"));
        let choices = match self.element(role) {
            Element::F16 | Element::F32 => &["FAdd", "FSub", "FMul", "FNegate", "MatrixTimesScalar"][..],
            Element::BFloat16 | Element::Float8E4M3 | Element::Float8E5M2 => return other,
            _ => &["IAdd", "ISub", "IMul", "SDiv", "UDiv", "SNegate", "Bitcast", "MatrixTimesScalar"],
        };
        let name = self.random.choice(choices).unwrap();
        let second = match *name {
            "FNegate" | "SNegate" | "Bitcast" => "",
            "MatrixTimesScalar" => &factor,
            "SDiv" | "UDiv" => &threes,
            _ => &other,
        };
        let result = self.op(format!("Op{name} %m{role} {matrix} {second}"));
        if !name.starts_with('F') && !matches!(self.element(role), Element::F16 | Element::F32) {
            return result;
        }
        // A fused or rewritten operation may give the other zero, and an integer has only one.
        let whole = self.op(format!("OpConvertFToS %integers{role} {result}"));
        self.op(format!("OpConvertSToF %m{role} {whole}"))
    }

    fn there_and_back(&mut self, role: usize, matrix: &str) -> String {
        let (there, through, back) = match self.element(role) {
            Element::I8 | Element::U8 => self.random.choice([("S", "integers", "S"), ("U", "integers", "U")]).unwrap(),
            Element::I32 | Element::U32 => ("S", "bytes", if self.random.bool() { "S" } else { "U" }),
            Element::F32 => ("F", "halves", "F"),
            _ => ("F", "singles", "F"),
        };
        let converted = self.op(format!("Op{there}Convert %{through}{role} {matrix}"));
        self.op(format!("Op{back}Convert %m{role} {converted}"))
    }

    /// Copies one element over another, and shows each lane's in the first slot.
    fn access_elements(&mut self, role: usize) {
        let (ty, bytes) = (type_of(self.element(role)), self.element(role).bytes());
        let length = self.op(format!("OpCooperativeMatrixLengthKHR %t4 %m{role}"));
        let [from, to] = [(); 2].map(|()| {
            let (matrix, number) = (self.place(role), self.random.u32(..16));
            let number = self.hidden(number);
            let index = self.op(format!("OpUMod %t4 {number} {length}"));
            let index = if self.random.bool() { index } else { "%u1".into() };
            self.op(format!("OpAccessChain %to_element{role} {matrix} {index}"))
        });
        let element = self.op(format!("OpLoad {ty} {from}"));
        let bits = self.op(format!("OpBitcast %t{bytes} {element}"));
        let word = if bytes == 4 { bits } else { self.op(format!("OpUConvert %t4 {bits}")) };
        let [old, sum] = [self.id(), self.id()];
        self.line(format!("OpStore {to} {element}; {old} = OpLoad %t4 %own; {sum} = OpIAdd %t4 {old} {word}"));
        self.line(format!("OpStore %own {sum}"));
    }

    fn value(&mut self, role: usize, old: &str) -> String {
        let (m, ty) = (format!("%m{role}"), type_of(self.element(role)));
        match self.random.u32(..if role == SUM { 16 } else { 10 }) {
            0 | 1 => self.load(role),
            2 => self.through_shared_memory(role, old),
            3 | 4 => self.arithmetic(role, old),
            5 => self.there_and_back(role, old),
            6 => {
                let (other, bit) = (self.read(role), self.random.u32(..2));
                let element = self.op(format!("OpCompositeExtract {ty} {other} {bit}"));
                self.op(format!("OpCompositeInsert {m} {element} {old} {}", 1 - bit))
            }
            7 => match (self.random.u32(..3), self.number(role, 1)) {
                (0, _) => self.global(format!("OpConstantNull {m}")),
                (1, one) => self.global(format!("OpConstantComposite {m} {one}")),
                (_, one) => self.op(format!("OpCompositeConstruct {m} {one}")),
            },
            8 => {
                let other = self.read(role);
                self.op(format!("OpSelect {m} %is_first {old} {other}"))
            }
            9 => self.op(format!("OpFunctionCall {m} %pass{role} {old}")),
            _ => self.multiply_add(old),
        }
    }

    fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            let role = self.random.usize(..4).min(SUM);
            match self.random.u32(..12) {
                0 | 1 if depth < 2 => self.repeat(depth),
                2 if depth < 2 => {
                    let [then, merge] = [self.id(), self.id()];
                    self.line(format!("OpSelectionMerge {merge} None; OpBranchConditional %is_first {then} {merge}"));
                    self.line(format!("{then} = OpLabel"));
                    let count = self.random.u32(1..3);
                    self.statements(count, depth + 1);
                    self.line(format!("OpBranch {merge}; {merge} = OpLabel"));
                }
                3 => self.access_elements(role),
                _ => {
                    let (old, place) = (self.read(role), self.place(role));
                    let new = self.value(role, &old);
                    self.line(format!("OpStore {place} {new}"));
                }
            }
        }
    }

    /// A loop that carries a sum in a phi.
    fn repeat(&mut self, depth: u32) {
        let (trips, first) = (self.random.u32(..4), self.read(SUM));
        let (trips, hint) = (self.hidden(trips), self.random.choice(["None", "Unroll", "DontUnroll"]).unwrap());
        let [before, head, body, latch, merge, i, next, sum, new_sum, goes_on] = [(); 10].map(|()| self.id());
        self.line(format!(
            "OpBranch {before}; {before} = OpLabel; OpBranch {head}; {head} = OpLabel
            {i} = OpPhi %t4 %u0 {before} {next} {latch}; {sum} = OpPhi %m2 {first} {before} {new_sum} {latch}
            {goes_on} = OpULessThan %bool {i} {trips}; OpLoopMerge {merge} {latch} {hint}
            OpBranchConditional {goes_on} {body} {merge}; {body} = OpLabel"
        ));
        let parity = self.op(format!("OpBitwiseAnd %t4 {i} %u1"));
        self.indices.push(parity);
        let count = self.random.u32(..3);
        self.statements(count, depth + 1);
        let product = self.multiply_add(&sum);
        self.indices.pop();
        self.line(format!(
            "OpBranch {latch}; {latch} = OpLabel; {new_sum} = OpCopyObject %m2 {product}; {next} = OpIAdd %t4 {i} %u1
            OpBranch {head}; {merge} = OpLabel"
        ));
        let place = self.place(SUM);
        self.line(format!("OpStore {place} {sum}"));
    }
}

/// The decorations and the declarations of all the ways to reach memory.
fn memory() -> (String, String) {
    let decorate = |unit| {
        format!(
            "OpDecorate %all{unit} ArrayStride {unit}; OpDecorate %block{unit} Block
            OpMemberDecorate %block{unit} 0 Offset 0; OpDecorate %in{unit} NonWritable
            OpDecorate %in{unit} DescriptorSet 0; OpDecorate %in{unit} Binding 0
            OpDecorate %out{unit} DescriptorSet 0; OpDecorate %out{unit} Binding 1\n"
        )
    };
    let declare = |unit| {
        format!(
            "%all{unit} = OpTypeRuntimeArray %t{unit}; %block{unit} = OpTypeStruct %all{unit}
            %to_block{unit} = OpTypePointer StorageBuffer %block{unit}; %to{unit} = OpTypePointer StorageBuffer %t{unit}
            %at_block{unit} = OpTypePointer 5349 %block{unit}; %at{unit} = OpTypePointer 5349 %t{unit}
            %in{unit} = OpVariable %to_block{unit} StorageBuffer; %out{unit} = OpVariable %to_block{unit} StorageBuffer
            %count{unit} = OpConstant %t4 {}; %some{unit} = OpTypeArray %t{unit} %count{unit}
            %to_some{unit} = OpTypePointer Workgroup %some{unit}; %to_shared{unit} = OpTypePointer Workgroup %t{unit}
            %shared{unit} = OpVariable %to_some{unit} Workgroup\n",
            2 * SLOT_BYTES / unit
        )
    };
    (UNITS.map(decorate).concat(), UNITS.map(declare).concat())
}

pub fn kernel(product: &Product, lanes: u32, random: &mut Rng) -> String {
    let mut indices = vec!["%u0".to_owned(), "%u1".to_owned()];
    indices.extend((random.u32(..3) == 0).then(|| "%subgroup".to_owned()));
    let mut writer = Writer { product, random, globals: String::new(), body: String::new(), ids: 0, slots: 0, indices };
    let (mut types, mut variables, mut functions) = (String::new(), String::new(), String::new());
    for (role, Shape { rows, columns, .. }) in product.shapes().into_iter().enumerate() {
        let (ty, shape) = (type_of(writer.element(role)), format!("%u3 %u{rows} %u{columns} %u{role}"));
        for (name, ty) in [("m", ty), ("integers", "%t4"), ("bytes", "%t1"), ("halves", "%f16"), ("singles", "%f32")] {
            types += &format!("%{name}{role} = OpTypeCooperativeMatrixKHR {ty} {shape}\n");
        }
        types += &format!(
            "%two{role} = OpTypeArray %m{role} %u2; %to_two{role} = OpTypePointer Function %two{role}
            %to_m{role} = OpTypePointer Function %m{role}; %to_element{role} = OpTypePointer Function {ty}
            %signature{role} = OpTypeFunction %m{role} %m{role}\n"
        );
        variables += &format!("%array{role} = OpVariable %to_two{role} Function\n");
        functions += &format!(
            "%pass{role} = OpFunction %m{role} None %signature{role}; %passed{role} = OpFunctionParameter %m{role}
            %start{role} = OpLabel; OpReturnValue %passed{role}; OpFunctionEnd\n"
        );
        let [first, second] = [(); 2].map(|()| writer.load(role));
        let both = writer.op(format!("OpCompositeConstruct %two{role} {first} {second}"));
        writer.line(format!("OpStore %array{role} {both}"));
    }
    writer.statements(10, 0);
    for (role, index) in [0, 1, 2].into_iter().flat_map(|role| [(role, 0), (role, 1)]) {
        let both = writer.op(format!("OpLoad %two{role} %array{role}"));
        let matrix = writer.op(format!("OpCompositeExtract %m{role} {both} {index}"));
        writer.store(role, &matrix);
    }
    let (Writer { globals, body, .. }, (decorations, memory)) = (writer, memory());
    let words = [0, 1, 2, 3, 8, 16, 32, 264].map(|word| format!("%u{word} = OpConstant %t4 {word}\n")).concat();
    format!(
        "OpCapability Shader; OpCapability 6022; OpCapability 5347; OpCapability 4473; OpMemoryModel 5348 3
        OpEntryPoint GLCompute %main \"main\" %index; OpExecutionMode %main LocalSize {} 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex; OpDecorate %addresses Block
        OpMemberDecorate %addresses 0 Offset 0; OpMemberDecorate %addresses 1 Offset 8; {decorations}
        %void = OpTypeVoid; %bool = OpTypeBool; %signature = OpTypeFunction %void; %t1 = OpTypeInt 8 0
        %t2 = OpTypeInt 16 0; %t4 = OpTypeInt 32 0; %long = OpTypeInt 64 0; %t8 = OpTypeVector %t4 2
        %t16 = OpTypeVector %t4 4; %f16 = OpTypeFloat 16; %f32 = OpTypeFloat 32; %bf16 = OpTypeFloat 16 0
        %e4m3 = OpTypeFloat 8 4214; %e5m2 = OpTypeFloat 8 4215; %untyped = OpTypeUntypedPointerKHR StorageBuffer
        {words} %lanes = OpConstant %t4 {lanes}; %zeros = OpConstant %t4 {}; {memory} {types} {globals}
        %to_index = OpTypePointer Input %t4; %index = OpVariable %to_index Input; %addresses = OpTypeStruct %long %long
        %to_addresses = OpTypePointer 9 %addresses; %pushed = OpVariable %to_addresses 9
        %main = OpFunction %void None %signature; %entry = OpLabel; {variables}
        %lane = OpLoad %t4 %index; %own = OpAccessChain %to4 %out4 %u0 %lane; %both = OpLoad %addresses %pushed
        %in_address = OpCompositeExtract %long %both 0; %out_address = OpCompositeExtract %long %both 1
        %first_zero = OpAccessChain %to4 %in4 %u0 %zeros; %uniform_zero = OpLoad %t4 %first_zero
        %zero_index = OpIAdd %t4 %zeros %lane; %own_zero = OpAccessChain %to4 %in4 %u0 %zero_index
        %varying_zero = OpLoad %t4 %own_zero; %hidden_lane = OpIAdd %t4 %lane %{}
        %subgroup = OpUDiv %t4 %hidden_lane %lanes; %is_first = OpIEqual %bool %subgroup %u0
        {body} OpReturn; OpFunctionEnd; {functions}",
        2 * lanes,
        3 * REGION_BYTES / 4,
        if random.bool() { "u0" } else { "varying_zero" },
    )
}
