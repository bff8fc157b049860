//! Robust buffer access: right values at a buffer's edges, and random accesses against the interpreter.

use std::fmt::Write;

use fastrand::Rng;
use wavelane::{Binding, Compiler, Dispatch, Listing, Options};

use crate::bounds::{HALVES, kernel};
use crate::case::{Case, Stress, bytes_of, output, same_words};
use crate::features::expect;
use crate::golden;
use crate::settings::{machines, seeds, sweep};

fn robust(name: &str, module: Vec<u8>, input: Vec<u8>, output_bytes: usize) -> Case {
    Case { is_robust: true, ..Case::new(name, module, 1, input, output_bytes) }
}

#[test]
fn no_index_wraps_round_into_a_buffer() {
    let body = "%from = OpAccessChain %to_word %in %u0 %lane; %i = OpLoad %uint %from
        %place = OpAccessChain %to_word %in %u0 %i; %value = OpLoad %uint %place; OpStore %result %value";
    let indices = [1, 7, 8, u32::MAX, 1 << 30, (1 << 30) + 1, 1 << 31, (3 << 30) + 2];
    let case = robust("wrap", kernel(8, "", "%In = OpTypeStruct %words", body), bytes_of(indices), 32);
    expect(&case, &bytes_of([7, indices[7], 0, 0, 0, 0, 0, 0]));
}

#[test]
fn a_vector_is_checked_by_components() {
    let globals =
        "%four = OpTypeVector %uint 4; %In = OpTypeStruct %four; %to_four = OpTypePointer StorageBuffer %four";
    let body = "%place = OpAccessChain %to_four %in %u0; %all = OpLoad %four %place
        %value = OpVectorExtractDynamic %uint %all %lane; OpStore %result %value";
    for bytes in 0..=16 {
        let case = robust("components", kernel(4, "", globals, body), bytes_of(1..5)[..bytes].to_vec(), 16);
        expect(&case, &bytes_of((1..5).map(|word| if 4 * word as usize <= bytes { word } else { 0 })));
    }
}

#[test]
fn a_float_atomic_outside_its_buffer_gives_zero() {
    let body = "%place = OpAccessChain %to_half %in %u0 %lane; %old = OpAtomicFAddEXT %half %place %u1 %u0 %one
        %word = OpConvertFToU %uint %old; OpStore %result %word";
    let module = kernel(5, "OpDecorate %halves ArrayStride 2", HALVES, body);
    let case = robust("float-atomic", module, vec![0, 0x3c, 0, 0x3c, 0, 0x3c, 9], 20);
    expect(&case, &bytes_of([1, 1, 1, 0, 0]));
    case.emulate(&machines(), |done| {
        (done.buffer(0) == Some(&[0, 0x40, 0, 0x40, 0, 0x40, 9])).then_some(()).ok_or("wrong".into())
    })
    .unwrap();
}

#[test]
fn an_array_in_a_buffer_that_is_too_small_is_empty() {
    let body = "%length = OpArrayLength %uint %in 1; %more = OpIAdd %uint %length %u1; OpStore %result %more";
    let module = kernel(1, "OpMemberDecorate %In 1 Offset 16", "%In = OpTypeStruct %uint %words", body);
    for (bytes, length) in [(0, 0), (3, 0), (19, 0), (24, 2)] {
        expect(&robust("empty", module.clone(), vec![0; bytes], 4), &bytes_of([length + 1]));
    }
}

#[test]
fn a_pointer_may_step_out_of_its_buffer_and_back_many_times() {
    const STEPS: u32 = 40;
    let step = |at: u32| {
        let (next, by) = (at + 1, if at.is_multiple_of(2) { "%far" } else { "%back" });
        format!(
            "%p{next} = OpPtrAccessChain %to_word %p{at} {by}; %v{next} = OpLoad %uint %p{next}
            %s{next} = OpIAdd %uint %s{at} %v{next};"
        )
    };
    let body = format!(
        "%far = OpShiftLeftLogical %uint %lane %thirty; %back = OpISub %uint %u1 %far
        %p0 = OpAccessChain %to_word %in %u0 %u0; %s0 = OpCopyObject %uint %u0; {} OpStore %result %s{STEPS}",
        (0..STEPS).map(step).collect::<String>()
    );
    let globals = "%In = OpTypeStruct %words; %thirty = OpConstant %uint 30";
    let module = kernel(2, "OpDecorate %to_word ArrayStride 4", globals, &body);
    // Lane 0 reads each word twice, and lane 1 only when it has come back. The last step leaves the buffer.
    expect(&robust("steps", module, bytes_of(0..STEPS / 2), 8), &bytes_of([380, 190]));
}

#[test]
fn a_sized_copy_stops_at_both_buffers_ends() {
    let body = "%from = OpAccessChain %to_word %in %u0 %u0; %size = OpIAdd %uint %lane %u12
        OpCopyMemorySized %result %from %size";
    let mut case = robust("copy", kernel(1, "", "%In = OpTypeStruct %words", body), vec![1, 2, 3, 4], 0);
    case.dispatch.bind(1, vec![9; 8]);
    case.emulate(&machines(), |done| same_words(&[1, 2, 3, 4, 0, 0, 0, 0], output(done))).unwrap();
}

#[test]
fn neighbouring_loads_stay_wide_and_uniform_ones_scalar() {
    let body = "%first = OpAccessChain %to_word %in %u0 %u2; %a = OpLoad %uint %first
        %second = OpAccessChain %to_word %in %u0 %u3; %b = OpLoad %uint %second
        %sum = OpIAdd %uint %a %b; %i = OpIAdd %uint %sum %lane; %j = OpIAdd %uint %i %u1
        %third = OpAccessChain %to_word %in %u0 %i; %c = OpLoad %uint %third
        %fourth = OpAccessChain %to_word %in %u0 %j; %d = OpLoad %uint %fourth
        %value = OpIMul %uint %c %d; OpStore %result %value";
    let mut options = Options::default();
    options.robust_buffer_access = true;
    let module = kernel(32, "", "%In = OpTypeStruct %words", body);
    let text = Compiler::new().list(&module, &options, Listing::Assembly).unwrap();
    assert!(text.contains("global_load_b64") && text.contains("s_load_b64"), "{text}");
}

#[test]
fn the_golden_kernels_give_the_same_outputs() {
    let machines: Vec<_> = machines().into_iter().filter(|machine| machine.wave == 32).take(1).collect();
    sweep("golden kernels are right with robust access", &golden::NAMES, |name| {
        let case = Case { is_robust: true, ..golden::case(name) };
        case.emulate(&machines, |done| same_words(&golden::recorded(name), output(done)))
    });
}

/// Each lane writes only within this many elements of its own.
const LANE_ELEMENTS: u32 = 8;
const STATEMENTS: u32 = 10;
/// The table has a row of indices for each of these: outer to read, inner to read, outer to write, inner to write.
const ROW: u32 = 80;

/// A random kernel on buffers of `struct { header; struct { first; vector array[length]; } items[]; }`.
///
/// Binding 0 is read and binding 3 written, and each is an array of two. Binding 2 has indices, and 1 takes results.
struct Generator {
    random: Rng,
    lanes: u32,
    scalar_bytes: u32,
    components: u32,
    length: u32,
    header: u32,
    has_variable_pointers: bool,
    constants: String,
    body: String,
    ids: u32,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let scalar_bytes = [1, 2, 4, 4, 8][random.usize(..5)];
        Self {
            lanes: [1, 5, 32, 70][random.usize(..4)],
            scalar_bytes,
            components: random.u32(2..=4),
            length: [1, 4, 7][random.usize(..3)],
            header: scalar_bytes * [1, 4, 50][random.usize(..3)],
            has_variable_pointers: random.u8(..4) == 0,
            random,
            constants: String::new(),
            body: String::new(),
            ids: 0,
        }
    }

    fn vector_bytes(&self) -> u32 {
        self.scalar_bytes * self.components
    }

    fn stride(&self) -> u32 {
        self.vector_bytes() * (1 + self.length)
    }

    fn constant(&mut self, word: u32) -> String {
        self.ids += 1;
        writeln!(self.constants, "%v{} = OpConstant %uint {word}", self.ids).unwrap();
        format!("%v{}", self.ids)
    }

    fn value(&mut self, instruction: String) -> String {
        self.ids += 1;
        writeln!(self.body, "%v{} = {instruction}", self.ids).unwrap();
        format!("%v{}", self.ids)
    }

    fn with_constant(&mut self, op: &str, value: &str, word: u32) -> String {
        let constant = self.constant(word);
        self.value(format!("{op} %uint {value} {constant}"))
    }

    fn table(&mut self, row: u32, column: &str) -> String {
        let at = self.with_constant("OpIAdd", column, row * ROW);
        let place = self.value(format!("OpAccessChain %to_word %table %u0 {at}"));
        self.value(format!("OpLoad %uint {place}"))
    }

    /// An index plus a constant under `spread`, which is sometimes made 64 bits wide.
    fn near(&mut self, index: &str, spread: u32) -> String {
        let addend = self.random.u32(..spread);
        let sum = self.with_constant("OpIAdd", index, addend);
        if self.random.u8(..12) == 0 { self.value(format!("OpSConvert %ulong {sum}")) } else { sum }
    }

    fn any_index(&mut self, divergent: &str, uniform: &str) -> String {
        let index = match self.random.u8(..10) {
            0 => self.with_constant("OpBitwiseAnd", "%lane", 3),
            1 => "%trip".into(),
            2 => {
                let word = [0, 1, 2, 1 << 30, u32::MAX][self.random.usize(..5)];
                self.constant(word)
            }
            3 | 4 => uniform.into(),
            _ => divergent.into(),
        };
        self.near(&index, 3)
    }

    /// A pointer to a scalar or a vector, and whether it is a vector.
    fn pointer(&mut self, writes: bool) -> (String, bool) {
        let (outer, inner) = match writes {
            true => (self.near("%own", 4), self.near("%shift", self.length.min(3))),
            false => (self.any_index("%outer", "%one_outer"), self.any_index("%inner", "%one_inner")),
        };
        let component = self.random.u32(..self.components);
        let (path, is_vector) = match self.random.u8(u8::from(writes)..8) {
            0 => ("%u0".into(), false),
            1 | 2 => (format!("%u1 {outer} %u0"), true),
            3 => (format!("%u1 {outer} %u0 %u{component}"), false),
            4 | 5 => (format!("%u1 {outer} %u1 {inner}"), true),
            _ => (format!("%u1 {outer} %u1 {inner} %u{component}"), false),
        };
        let (ty, buffers) = (if is_vector { "%to_vector" } else { "%to_scalar" }, if writes { "%dst" } else { "%src" });
        let element = ["%u0", "%u0", "%u0", "%u1", "%odd"][self.random.usize(..5)];
        let mut pointer = self.value(format!("OpAccessChain {ty} {buffers} {element} {path}"));
        if self.has_variable_pointers && self.random.bool() {
            let other = self.value(format!("OpAccessChain {ty} {buffers} %u1 {path}"));
            pointer = self.value(format!("OpSelect {ty} %is_odd {other} {pointer}"));
        }
        if self.has_variable_pointers && !writes && self.random.bool() {
            let step = self.with_constant("OpISub", "%odd", 1);
            pointer = self.value(format!("OpPtrAccessChain {ty} {pointer} {step}"));
        }
        (pointer, is_vector)
    }

    fn hash(&mut self, hash: &str, scalar: &str) -> String {
        let word = match self.scalar_bytes {
            4 => scalar.into(),
            8 => {
                let high = self.value(format!("OpShiftRightLogical %ulong {scalar} %u12"));
                let both = self.value(format!("OpBitwiseXor %ulong {scalar} {high}"));
                let top = self.value(format!("OpShiftRightLogical %ulong {both} %u12"));
                let all = self.value(format!("OpShiftRightLogical %ulong {top} %u12"));
                let mixed = self.value(format!("OpIAdd %ulong {scalar} {all}"));
                self.value(format!("OpUConvert %uint {mixed}"))
            }
            _ => self.value(format!("OpSConvert %uint {scalar}")),
        };
        let scaled = self.with_constant("OpIMul", hash, 31);
        self.value(format!("OpIAdd %uint {scaled} {word}"))
    }

    fn statement(&mut self, mut hash: String) -> String {
        let kind = self.random.u8(..10);
        let (pointer, is_vector) = self.pointer(kind >= 5);
        let mut data = || {
            hash = self.with_constant("OpIAdd", &hash, 0x0101_0101);
            self.value(format!(
                "{} {} {hash}",
                if self.scalar_bytes == 4 { "OpCopyObject" } else { "OpSConvert" },
                self.scalar()
            ))
        };
        let parts: Vec<_> = (0..if is_vector { 4 } else { 1 }).map(|_| data()).collect();
        let scalar = self.scalar();
        match (kind, is_vector) {
            (9, false) if self.scalar_bytes >= 4 => {
                let old = self.value(format!("OpAtomicIAdd {scalar} {pointer} %u1 %u0 {}", parts[0]));
                self.hash(&hash, &old)
            }
            (6.., _) => {
                let data = match is_vector {
                    true => self
                        .value(format!("OpCompositeConstruct %vector {}", parts[..self.components as usize].join(" "))),
                    false => parts[0].clone(),
                };
                writeln!(self.body, "OpStore {pointer} {data}").unwrap();
                hash
            }
            (_, false) => {
                let loaded = self.value(format!("OpLoad {scalar} {pointer}"));
                self.hash(&hash, &loaded)
            }
            (_, true) => {
                let loaded = self.value(format!("OpLoad %vector {pointer}"));
                (self.random.u32(..2)..self.components).fold(hash, |hash, component| {
                    let part = self.value(format!("OpCompositeExtract {scalar} {loaded} {component}"));
                    self.hash(&hash, &part)
                })
            }
        }
    }

    fn scalar(&self) -> &'static str {
        ["%uchar", "%ushort", "%uint", "%ulong"][self.scalar_bytes.ilog2() as usize]
    }

    fn module(&mut self) -> Vec<u8> {
        let rows = [("outer", 0, "%lane"), ("one_outer", 0, "%u0"), ("inner", 1, "%lane"), ("one_inner", 1, "%u0")];
        for (name, row, column) in rows.into_iter().chain([("start", 2, "%u0"), ("shift", 3, "%u0")]) {
            let index = self.table(row, column);
            writeln!(self.body, "%{name} = OpCopyObject %uint {index}").unwrap();
        }
        let (spaced, trips) = (self.with_constant("OpIMul", "%lane", LANE_ELEMENTS), self.random.u32(1..=3));
        let control = ["None", "Unroll", "DontUnroll"][self.random.usize(..3)];
        writeln!(
            self.body,
            "%own = OpIAdd %uint {spaced} %start; %odd = OpBitwiseAnd %uint %lane %u1; %is_odd = OpIEqual %bool %odd %u1
            OpBranch %head; %head = OpLabel; %trip = OpPhi %uint %u0 %entry %next %head
            %before = OpPhi %uint %lane %entry %after %head"
        )
        .unwrap();
        let hash = (0..STATEMENTS).fold("%before".to_owned(), |hash, _| self.statement(hash));
        let (late, is_vector) = self.pointer(false);
        writeln!(
            self.body,
            "%after = OpCopyObject %uint {hash}; %next = OpIAdd %uint %trip %u1; %again = OpULessThan %bool %next %u{trips}
            OpLoopMerge %done %head {control}; OpBranchConditional %again %head %done; %done = OpLabel"
        )
        .unwrap();
        // This pointer has left its loop.
        let late = if is_vector { self.value(format!("OpAccessChain %to_scalar {late} %odd")) } else { late };
        let loaded = self.value(format!("OpLoad {} {late}", self.scalar()));
        let hash = self.hash("%after", &loaded);

        let Self { lanes, scalar_bytes, components, length, header, has_variable_pointers, .. } = *self;
        let (scalar, vector_bytes, stride) = (self.scalar(), self.vector_bytes(), self.stride());
        let array = if self.random.bool() { "OpTypeArray %Block %u2" } else { "OpTypeRuntimeArray %Block" };
        let numbers: String = (0..=12).map(|number| format!("%u{number} = OpConstant %uint {number};")).collect();
        let bindings = ["src", "out", "table", "dst"].iter().enumerate();
        let bindings: String = bindings.map(|(at, name)| format!("OpDecorate %{name} Binding {at};")).collect();
        wavelane_shapes::assemble(&format!(
            "OpCapability Shader; {}; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\" %index
            OpExecutionMode %main LocalSize {lanes} 1 1; OpDecorate %index BuiltIn LocalInvocationIndex; {bindings}
            OpDecorate %words ArrayStride 4; OpDecorate %Words Block; OpMemberDecorate %Words 0 Offset 0
            OpDecorate %vectors ArrayStride {vector_bytes}; OpDecorate %items ArrayStride {stride}
            OpMemberDecorate %Item 0 Offset 0; OpMemberDecorate %Item 1 Offset {vector_bytes}
            OpDecorate %Block Block; OpMemberDecorate %Block 0 Offset 0; OpMemberDecorate %Block 1 Offset {header}
            OpDecorate %to_scalar ArrayStride {scalar_bytes}; OpDecorate %to_vector ArrayStride {vector_bytes}
            %void = OpTypeVoid; %bool = OpTypeBool; %signature = OpTypeFunction %void; %uchar = OpTypeInt 8 0
            %ushort = OpTypeInt 16 0; %uint = OpTypeInt 32 0; %ulong = OpTypeInt 64 0; {numbers} {}
            %words = OpTypeRuntimeArray %uint; %Words = OpTypeStruct %words; %to_word = OpTypePointer StorageBuffer %uint
            %vector = OpTypeVector {scalar} {components}; %vectors = OpTypeArray %vector %u{length}
            %Item = OpTypeStruct %vector %vectors; %items = OpTypeRuntimeArray %Item; %Block = OpTypeStruct {scalar} %items
            %Blocks = {array}; %to_blocks = OpTypePointer StorageBuffer %Blocks; %to_words = OpTypePointer StorageBuffer %Words
            %to_scalar = OpTypePointer StorageBuffer {scalar}; %to_vector = OpTypePointer StorageBuffer %vector
            %src = OpVariable %to_blocks StorageBuffer; %dst = OpVariable %to_blocks StorageBuffer
            %out = OpVariable %to_words StorageBuffer; %table = OpVariable %to_words StorageBuffer
            %to_input = OpTypePointer Input %uint; %index = OpVariable %to_input Input
            %main = OpFunction %void None %signature; %entry = OpLabel; %lane = OpLoad %uint %index
            {}
            %result = OpAccessChain %to_word %out %u0 %lane; OpStore %result {hash}; OpReturn; OpFunctionEnd",
            if has_variable_pointers { "OpCapability VariablePointers" } else { "" },
            self.constants,
            self.body,
        ))
    }

    /// Indices that all lie well inside their buffers, or some of which do not.
    fn dispatch(&mut self, strays: bool) -> Dispatch {
        let (elements, stride) = (self.lanes * LANE_ELEMENTS + 2, self.stride());
        let (mut dispatch, random) = (Dispatch::new([1; 3]), &mut self.random);
        for (binding, element) in [(0, 0), (0, 1), (3, 0), (3, 1)] {
            let whole = self.header + elements * stride;
            let size =
                [whole, random.u32(..=whole), random.u32(..=3 * stride), 0][random.usize(..=3 * usize::from(strays))];
            dispatch.bind(Binding { set: 0, binding, element }, (0..size).map(|_| random.u8(1..)).collect::<Vec<_>>());
        }
        let mut index = |count: u32| match random.u8(..) {
            ..16 if strays => random.u32(..4).wrapping_neg(),
            16..24 if strays => ((1u64 << 32).div_ceil(stride.into()) as u32).wrapping_add(random.u32(..3)),
            24..32 if strays => (random.u32(..) << 28).wrapping_sub(random.u32(..3)),
            32..64 if strays => random.u32(..count + 8),
            _ => random.u32(..count.saturating_sub(2).max(1)),
        };
        let rows =
            [elements, self.length, 3, self.length].map(|count| (0..ROW).map(|_| index(count)).collect::<Vec<_>>());
        dispatch.bind(2, bytes_of(rows.concat())).bind(1, vec![0; 4 * self.lanes as usize]);
        dispatch
    }
}

fn same_buffers(expected: &Dispatch, actual: &Dispatch) -> Result<(), String> {
    same_words(output(expected), output(actual))?;
    let differs = expected.buffers().zip(actual.buffers()).find(|(expected, actual)| expected != actual);
    differs.map_or(Ok(()), |((binding, _), _)| Err(format!("binding {binding} differs")))
}

#[test]
fn random_accesses_agree_with_the_interpreter() {
    let machines = machines();
    // In these, one index takes a pointer far out of its buffer, and the next brings it nearly back.
    let seeds: Vec<_> = seeds(0..70).into_iter().chain([614, 2891, 3119, 3934]).collect();
    sweep("robust kernels agree between emulator and interpreter", &seeds, |&seed| {
        let mut generator = Generator::new(seed);
        let (module, machine) = (generator.module(), &machines[seed as usize % machines.len()]);
        [false, true, true].into_iter().try_for_each(|strays| {
            let case = Case::with_dispatch(format!("robust-{seed}"), module.clone(), generator.dispatch(strays));
            let case = Case { is_robust: true, stress: Stress::of_seed(seed), ..case };
            let expected = case.interpret(machine.wave)?;
            case.emulate(std::slice::from_ref(machine), |actual| same_buffers(&expected, actual))
        })
    });
}
