//! Kernels that work at the very edges of their memory.

use wavelane::{Compiler, Dispatch, ErrorKind, Interpreter, Options, Shader, SourceOptions};
use wavelane_shapes::assemble;

use crate::case::{Case, Stress, bytes_of, output, words};
use crate::features::expect;
use crate::settings::machines;

/// A kernel of `lanes` invocations, with `%lane`, the numbers `%u0` to `%u12`, `%in` at binding 0 and `%out` at binding 1.
/// `%In` is the caller's to declare; `%out` holds words.
pub fn kernel(lanes: u32, decorations: &str, globals: &str, body: &str) -> Vec<u8> {
    let numbers: String = (0..=12).map(|number| format!("%u{number} = OpConstant %uint {number};")).collect();
    assemble(&format!(
        "OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\" %index
        OpExecutionMode %main LocalSize {lanes} 1 1; OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %words ArrayStride 4; OpDecorate %Out Block; OpMemberDecorate %Out 0 Offset 0
        OpDecorate %In Block; OpMemberDecorate %In 0 Offset 0
        OpDecorate %in DescriptorSet 0; OpDecorate %in Binding 0; OpDecorate %out DescriptorSet 0; OpDecorate %out Binding 1
        {decorations}
        %void = OpTypeVoid; %bool = OpTypeBool; %uint = OpTypeInt 32 0; %signature = OpTypeFunction %void; {numbers}
        %words = OpTypeRuntimeArray %uint; %Out = OpTypeStruct %words; %to_word = OpTypePointer StorageBuffer %uint
        {globals}
        %to_in = OpTypePointer StorageBuffer %In; %in = OpVariable %to_in StorageBuffer
        %to_out = OpTypePointer StorageBuffer %Out; %out = OpVariable %to_out StorageBuffer
        %to_input = OpTypePointer Input %uint; %index = OpVariable %to_input Input
        %main = OpFunction %void None %signature; %entry = OpLabel
        %lane = OpLoad %uint %index; %result = OpAccessChain %to_word %out %u0 %lane
        {body}
        OpReturn; OpFunctionEnd"
    ))
}

#[test]
fn a_load_that_is_dropped_moves_no_other_address() {
    // For the first lane, `%left` lies before the buffer. The optimiser finds it useless at once, or only after unrolling.
    let at_once = "%sum = OpIAdd %uint %own %u1";
    let after_unrolling = "OpBranch %head; %head = OpLabel
        %k = OpPhi %uint %u0 %entry %next %head; %next = OpIAdd %uint %k %u1; %again = OpULessThan %bool %next %u3
        OpLoopMerge %done %head None; OpBranchConditional %again %head %done; %done = OpLabel
        %odd = OpIEqual %bool %next %u4; %extra = OpSelect %uint %odd %left %u1; %sum = OpIAdd %uint %own %extra";
    for rest in [at_once, after_unrolling] {
        let body = format!(
            "%place = OpAccessChain %to_word %in %u0 %lane; %i = OpLoad %uint %place; %before = OpISub %uint %i %u1
            %to_left = OpAccessChain %to_word %in %u0 %before; %left = OpLoad %uint %to_left
            %to_own = OpAccessChain %to_word %in %u0 %i; %own = OpLoad %uint %to_own
            {rest}; OpStore %result %sum"
        );
        let case = Case::new("dead-load", kernel(4, "", "%In = OpTypeStruct %words", &body), 1, bytes_of(0..4), 16);
        case.emulate(&machines(), |done| crate::case::same_words(&bytes_of(1..5), output(done))).unwrap();
    }
}

#[test]
fn a_buffer_may_end_with_its_last_scalar() {
    let globals = "%pair = OpTypeArray %uint %u2; %In = OpTypeStruct %pair";
    let body = "%place = OpAccessChain %to_word %in %u0 %lane; %value = OpLoad %uint %place; OpStore %result %value";
    let module = kernel(2, "OpDecorate %pair ArrayStride 16", globals, body);
    expect(&Case::new("no-padding", module, 1, bytes_of([5, 0, 0, 0, 6]), 8), &bytes_of([5, 6]));
}

#[test]
fn a_pointer_into_plain_shared_memory_steps_as_its_array_does() {
    let globals = "%In = OpTypeStruct %words; %Cells = OpTypeArray %uint %u3; %to_cells = OpTypePointer 4 %Cells
        %to_cell = OpTypePointer 4 %uint; %cells = OpVariable %to_cells 4
        %start = OpConstantComposite %Cells %u10 %u11 %u12";
    let body = "OpStore %cells %start; %first = OpAccessChain %to_cell %cells %u0
        %second = OpPtrAccessChain %to_cell %first %u1; %value = OpLoad %uint %second
        %steps = OpPtrDiff %uint %second %first; %sum = OpIAdd %uint %value %steps; OpStore %result %sum";
    let (pointer, array) = ("OpDecorate %to_cell ArrayStride 8;", "OpDecorate %Cells ArrayStride 16;");
    for decorations in [pointer, array, &[pointer, array].concat()] {
        expect(&Case::new("stride", kernel(1, decorations, globals, body), 1, Vec::new(), 4), &bytes_of([12]));
    }
}

pub const HALVES: &str = "%half = OpTypeFloat 16; %one = OpConstant %half 15360; %halves = OpTypeRuntimeArray %half
    %In = OpTypeStruct %halves; %to_half = OpTypePointer StorageBuffer %half";

#[test]
fn a_16_bit_atomic_may_take_the_last_half_of_a_buffer_and_no_more() {
    let body = "%place = OpAccessChain %to_half %in %u0 %lane; %old = OpAtomicFAddEXT %half %place %u1 %u0 %one";
    let case = |lanes| {
        let module = kernel(lanes, "OpDecorate %halves ArrayStride 2", HALVES, body);
        Case::new("last-half", module, 2, vec![0; 6], 16)
    };
    for stress in Stress::ALL {
        let is_two = |done: &Dispatch| {
            (done.buffer(0) == Some(&[0, 0x40, 0, 0x40, 0, 0x40])).then_some(()).ok_or("wrong".into())
        };
        Case { stress, ..case(3) }.emulate(&machines(), is_two).unwrap();
    }
    let overrun = case(4).emulate(&machines(), |_| Ok(())).unwrap_err();
    assert!(overrun.contains("2 bytes at offset 6 is outside binding 0.0"), "{overrun}");
}

#[test]
fn a_16_bit_atomic_may_lie_beside_unwritten_shared_memory() {
    let globals = format!(
        "{HALVES}; %Cells = OpTypeArray %half %u4; %to_cells = OpTypePointer 4 %Cells; %to_cell = OpTypePointer 4 %half
        %cells = OpVariable %to_cells 4"
    );
    // The two lanes take the low half of one word and the high half of the next.
    let body = "%at = OpIMul %uint %lane %u3; %place = OpAccessChain %to_cell %cells %at; OpStore %place %one
        %a = OpAtomicFAddEXT %half %place %u2 %u0 %one; %b = OpAtomicFAddEXT %half %place %u2 %u0 %a
        %sum = OpLoad %half %place; %word = OpConvertFToU %uint %sum; OpStore %result %word";
    let module = kernel(2, "OpDecorate %halves ArrayStride 2", &globals, body);
    expect(&Case::new("lone-half", module, 1, Vec::new(), 8), &bytes_of([3, 3]));
}

#[test]
fn unwritten_shared_memory_may_be_copied_on_request() {
    let globals = "%In = OpTypeStruct %words; %Cells = OpTypeArray %uint %u2; %to_cells = OpTypePointer 4 %Cells
        %to_cell = OpTypePointer 4 %uint; %cells = OpVariable %to_cells 4";
    let body = "%first = OpAccessChain %to_cell %cells %u0; OpStore %first %u7
        %place = OpAccessChain %to_cell %cells %lane; %value = OpLoad %uint %place; OpStore %result %value";
    let mut case = Case::new("unwritten", kernel(2, "", globals, body), 1, Vec::new(), 8);
    assert!(case.emulate(&machines(), |_| Ok(())).unwrap_err().contains("undefined value at offset 4"));
    case.dispatch.allow_undefined = true;
    case.emulate(&machines(), |done| (words(output(done)).next() == Some(7)).then_some(()).ok_or("wrong".into()))
        .unwrap();
}

/// The interpreter and the emulator both run the kernel on `least` bytes at binding 0, and refuse it a word less.
fn needs_at_least(module: &[u8], least: usize) {
    let options = Options::default();
    let kernel = Compiler::new().compile(module, &options).unwrap();
    for bytes in [least - 4, least] {
        let mut dispatch = Dispatch::new([1; 3]);
        dispatch.bind(0, vec![0; bytes]).bind(1, bytes_of([1000]));
        let interpreted = Interpreter::default().run(module, &options, &mut dispatch.clone()).map(drop);
        for outcome in [interpreted, kernel.emulate(&mut dispatch).map(drop)] {
            let refusal = outcome.err().map(|error| (error.kind(), error.to_string()));
            let message = format!("binding 0.0 has {bytes} bytes, but the kernel needs at least {least}");
            assert_eq!(refusal, (bytes < least).then_some((ErrorKind::Dispatch, message)));
        }
    }
}

#[test]
fn a_runtime_array_of_wgsl_needs_one_whole_element() {
    let shapes = [("List", "list.items[index] = 1u;", 8), ("array<vec3u>", "list[index].x = 1u;", 16)];
    for (ty, body, least) in shapes {
        let source = format!(
            "struct List {{ count: u32, items: array<u32> }} @group(0) @binding(0) var<storage, read_write> list: {ty};
            @group(0) @binding(1) var<storage> index: u32; @compute @workgroup_size(1) fn main() {{ {body} }}"
        );
        needs_at_least(
            Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap().spirv(),
            least,
        );
    }
}

#[test]
fn only_the_runtime_arrays_of_webgpu_need_an_element() {
    let decorations = "OpDecorate %List Block; OpMemberDecorate %List 0 Offset 0; OpMemberDecorate %List 1 Offset 4";
    let globals = "%List = OpTypeStruct %uint %words; %In = OpTypeRuntimeArray %List";
    let body = "%place = OpAccessChain %to_word %in %u0 %u0; %count = OpLoad %uint %place; OpStore %result %count";
    let mut module = kernel(1, decorations, globals, body);
    needs_at_least(&module, 4);
    const TINT: u8 = 23;
    module[10] = TINT;
    needs_at_least(&module, 8);
}

#[test]
fn the_padding_before_an_empty_runtime_array_may_be_missing() {
    let body = "%length = OpArrayLength %uint %in 1; OpStore %result %length";
    let module = kernel(1, "OpMemberDecorate %In 1 Offset 16", "%In = OpTypeStruct %uint %words", body);
    needs_at_least(&module, 4);
    for (bytes, length) in [(4, 0), (16, 0), (24, 2)] {
        let mut case = Case::new("padding", module.clone(), 1, vec![0; bytes], 0);
        case.dispatch.bind(1, bytes_of([9]));
        expect(&case, &bytes_of([length]));
    }
}

#[test]
fn wgsl_bounds_an_index_by_the_buffer_that_it_reaches() {
    let source = "enable wgpu_binding_array; struct List { items: array<u32> }
        @group(0) @binding(0) var<storage> lists: binding_array<List, 2>;
        @group(0) @binding(1) var<storage, read_write> index: u32;
        @compute @workgroup_size(1) fn main() { let at = index; index = lists[at].items[at]; }";
    let shader = Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap();
    for (index, value) in [(0, 10), (1, 21), (2, 21), (1000, 21), (u32::MAX, 21)] {
        let mut case = Case::new("buffer-array", shader.spirv().to_vec(), 1, bytes_of(10..20), 0);
        case.dispatch
            .bind(wavelane::Binding { set: 0, binding: 0, element: 1 }, bytes_of([20, 21]))
            .bind(1, bytes_of([index]));
        expect(&case, &bytes_of([value]));
    }
}
