//! What only SPIR-V assembly can say: instructions and shapes of control flow that no GLSL compiles to.

use fastrand::Rng;
use wavelane::Dispatch;
use wavelane_interp::Scalar;
use wavelane_shapes::{BUFFER_BYTES, assemble, kernel, random};

use crate::case::{Case, bytes_of, same_words};
use crate::settings::{is_selected, machines_by_wave, seeds, sweep};

pub const LANES: usize = 64;

/// A kernel that works in place on binding 0.
fn in_place(name: String, text: &str, input: Vec<u8>) -> Case {
    let mut dispatch = Dispatch::new([1, 1, 1]);
    dispatch.bind(0, input);
    Case::with_dispatch(name, assemble(text), dispatch)
}

pub fn buffer(dispatch: &Dispatch) -> &[u8] {
    dispatch.buffer(0).expect("the kernel writes binding 0")
}

fn agrees(case: &Case) -> Result<(), String> {
    machines_by_wave().into_iter().try_for_each(|(wave, machines)| {
        let expected = case.interpret(wave)?;
        case.emulate(&machines, |actual| same_words(buffer(&expected), buffer(actual)))
    })
}

/// `%r`, of the type `to`, as `body` computes it from `%a`, `%b` and `%c`, of the type `from`. Each lane has three
/// 64-bit operands, and the result replaces the first. `%n` is a word below 8.
pub fn operation(name: String, [from, to]: [Scalar; 2], decorations: &str, body: &str, operands: &[u64]) -> Case {
    let type_name = |scalar| match scalar {
        Scalar::Int(32) => "%uint".to_owned(),
        Scalar::Float(format) => format!("%f{}", format.bits()),
        _ => format!("%i{}", scalar.bits()),
    };
    let [raw_from, raw_to] = [from, to].map(|scalar| type_name(Scalar::Int(scalar.bits())));
    let [from, to] = [from, to].map(type_name);
    let load = |(index, name)| {
        format!(
            "%{name}0 = OpAccessChain %to_i64 %wide %u0 %lane %u{index}; %{name}1 = OpLoad %i64 %{name}0
            %{name}2 = OpUConvert {raw_from} %{name}1; %{name} = OpBitcast {from} %{name}2\n"
        )
    };
    let globals = format!(
        "%i8 = OpTypeInt 8 0; %i16 = OpTypeInt 16 0; %i64 = OpTypeInt 64 0; %f16 = OpTypeFloat 16; %f32 = OpTypeFloat 32
        %f64 = OpTypeFloat 64; %row = OpTypeArray %i64 %u3; %rows = OpTypeRuntimeArray %row; %table = OpTypeStruct %rows
        %to_table = OpTypePointer StorageBuffer %table; %to_i64 = OpTypePointer StorageBuffer %i64
        %wide = OpVariable %to_table StorageBuffer; %pair = OpTypeStruct {from} {from}; %two = OpTypeVector {from} 2"
    );
    let body = format!(
        "{}%n = OpBitwiseAnd %uint %lane %u7\n{}
        %r1 = OpBitcast {raw_to} %r; %r2 = OpUConvert %i64 %r1; OpStore %a0 %r2; OpReturn",
        ['a', 'b', 'c'].into_iter().enumerate().map(load).collect::<String>(),
        body.replace("%T", &from).replace("%R", &to),
    );
    let layout = "OpDecorate %row ArrayStride 8; OpDecorate %rows ArrayStride 24; OpDecorate %table Block
        OpMemberDecorate %table 0 Offset 0; OpDecorate %wide DescriptorSet 0; OpDecorate %wide Binding 0";
    let text = kernel(&globals, &body)
        .replace("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel")
        .replace("OpDecorate %index", &format!("{layout}; {decorations}\nOpDecorate %index"));
    in_place(name, &text, operands.iter().flat_map(|operand| operand.to_le_bytes()).collect())
}

/// Integers of every size, and floats that are often one bit from a tie in a narrower type.
fn operands(scalar: Scalar, exponents: std::ops::Range<i32>, signed: bool) -> Vec<u64> {
    let mut random = Rng::with_seed(1);
    let mut operand = || {
        let sparse = (random.u64(..) << random.choice([0, 39, 52, 53]).unwrap()) ^ random.u64(..2) << random.u8(..40);
        match scalar {
            Scalar::Float(_) => {
                let sign = if signed && random.bool() { -1.0 } else { 1.0 };
                let mantissa = f64::from_bits(1f64.to_bits() | sparse >> 12);
                scalar.encode_float(sign * mantissa * 2f64.powi(random.i32(exponents.clone())))
            }
            _ => sparse.rotate_right(random.u32(..2) * 48) >> random.u8(..12) ^ random.choice([0, u64::MAX]).unwrap(),
        }
    };
    (0..3 * LANES).map(|_| operand()).collect()
}

fn all_agree(what: &str, cases: Vec<Case>) {
    let names: Vec<_> = cases.iter().map(|case| &case.name).filter(|name| is_selected(name)).collect();
    sweep(what, &names, |&name| agrees(cases.iter().find(|case| case.name == *name).unwrap()));
}

#[test]
fn integer_operations_at_every_width() {
    let high = |op| format!("%p = {op} %pair %a %b; %r = OpCompositeExtract %T %p 1");
    let divide = |op| format!("%one = OpUConvert %T %u2; %d = OpBitwiseOr %T %b %one; %r = {op} %T %a %d");
    let dot = |op| {
        format!("%p = OpBitFieldUExtract %T %a %u0 %u3; %q = OpCompositeConstruct %two %p %p; %r = {op} %T %q %q %c")
    };
    let bodies = [
        high("OpIAddCarry"),
        high("OpISubBorrow"),
        high("OpUMulExtended"),
        high("OpSMulExtended"),
        divide("OpSRem"),
        divide("OpSMod"),
        dot("OpSDotAccSat"),
        dot("OpUDotAccSat"),
        "%r = OpBitReverse %T %a".into(),
        "%r = OpBitCount %T %a".into(),
        "%r = OpBitFieldSExtract %T %a %u1 %n".into(),
        "%r = OpBitFieldUExtract %T %a %low %n".into(),
        "%r = OpBitFieldInsert %T %a %b %u1 %n".into(),
        "%r = OpExtInst %T %glsl 73 %a".into(),
        "%r = OpExtInst %T %glsl 74 %a".into(),
        "%r = OpExtInst %T %glsl 75 %a".into(),
        "%v = OpCompositeConstructReplicateEXT %two %a; %w = OpVectorInsertDynamic %two %v %b %low
        %r = OpVectorExtractDynamic %T %w %u1"
            .into(),
    ];
    let mut cases = Vec::new();
    for scalar in [8, 16, 32, 64].map(Scalar::Int) {
        for (index, body) in bodies.iter().enumerate() {
            let name = format!("integer{}-{index}", scalar.bits());
            cases.push(operation(name, [scalar; 2], "", body, &operands(scalar, 0..1, true)));
        }
    }
    all_agree("integer operations agree", cases);
}

#[test]
fn conversions_round_as_they_are_told() {
    let ([half, single, double], long) = ([Scalar::F16, Scalar::F32, Scalar::F64], Scalar::Int(64));
    let mut cases = Vec::new();
    let mut add = |op: &str, types: [Scalar; 2], decoration: &str, exponents| {
        let name = format!("{op}-{}-{}-{}", types[0].bits(), types[1].bits(), cases.len());
        let operands = operands(types[0], exponents, op != "OpConvertFToU");
        cases.push(operation(name, types, decoration, &format!("%r = {op} %R %a"), &operands));
    };
    for types in [[single, half], [double, half], [double, single]] {
        add("OpFConvert", types, "", -27..18);
        (0..4).for_each(|mode| add("OpFConvert", types, &format!("OpDecorate %r 39 {mode}"), -27..18));
    }
    add("OpQuantizeToF16", [single; 2], "", -20..18);
    for float in [single, double] {
        ["OpConvertSToF", "OpConvertUToF"].into_iter().for_each(|op| add(op, [long, float], "", 0..1));
        ["OpConvertFToS", "OpConvertFToU"].into_iter().for_each(|op| add(op, [float, long], "", -2..62));
    }
    for (widen, convert) in [("S", "S"), ("S", "U"), ("U", "S"), ("U", "U")] {
        let body = format!("%x = Op{widen}Convert %i64 %a; %r = OpConvert{convert}ToF %R %x");
        let operands: Vec<_> = operands(long, 0..1, true).iter().map(|bits| bits >> 32).collect();
        cases.push(operation(format!("widened-{widen}{convert}"), [Scalar::Int(32), double], "", &body, &operands));
    }
    all_agree("conversions agree", cases);
}

#[test]
fn untyped_pointers_and_sized_copies() {
    let globals = "%any = OpTypeUntypedPointerKHR StorageBuffer; %i8 = OpTypeInt 8 0; %bytes = OpTypeRuntimeArray %i8
        %u64 = OpConstant %uint 64; %raw = OpUntypedVariableKHR %any StorageBuffer %block";
    let body = "%far = OpIAdd %uint %lane %u64; %from = OpUntypedAccessChainKHR %any %block %raw %u0 %far
        %second = OpUntypedAccessChainKHR %any %bytes %from %u1; %byte = OpLoad %i8 %second; %x = OpUConvert %uint %byte
        %length = OpUntypedArrayLengthKHR %uint %block %raw 0; %y = OpIMul %uint %x %length
        %size = OpBitwiseAnd %uint %lane %u3; OpCopyMemorySized %out %from %size; OpStore %from %y; OpReturn";
    let decorations = "OpDecorate %bytes ArrayStride 1; OpDecorate %raw DescriptorSet 0; OpDecorate %raw Binding 0";
    let text = kernel(globals, body).replace("OpCapability Int64", "OpCapability 4473");
    let text = text.replace("OpDecorate %index", &format!("{decorations}\nOpDecorate %index"));
    let word = |lane: u32| 0x0403_0201u32.wrapping_mul(lane + 1);
    let case = in_place("untyped".into(), &text, bytes_of((0..64).map(|_| 0).chain((0..64).map(word))));
    let copied = (0..64).map(|lane| word(lane) & ((1 << (lane % 4 * 8)) - 1));
    let expected = bytes_of(copied.chain((0..64).map(|lane| (word(lane) >> 8 & 255) * 128)));
    for (_, machines) in machines_by_wave() {
        case.emulate(&machines, |actual| same_words(&expected, buffer(actual))).unwrap();
    }
}

/// Each of these has paths that meet before their construct's merge block. A block named `%x3` adds 3 to a hash.
const EARLY_JOINS: [&str; 6] = [
    "OpSelectionMerge %x9 None; OpBranchConditional %odd %x1 %x2; %x1 OpBranch %x3; %x2 OpBranch %x3; %x3 OpBranch %x9",
    "OpSelectionMerge %x9 None; OpBranchConditional %odd %x1 %x2; %x1 OpBranchConditional %few %x2 %x9; %x2 OpBranch %x9",
    "OpSelectionMerge %x9 None; OpBranchConditional %odd %x2 %x1; %x1 OpBranchConditional %few %x9 %x2; %x2 OpBranch %x9",
    "OpSelectionMerge %x9 None; OpBranchConditional %odd %x1 %x1; %x1 OpBranchConditional %few %x2 %x2; %x2 OpBranch %x9",
    "OpSelectionMerge %x9 None; OpBranchConditional %odd %x1 %x4; %x1 OpBranchConditional %few %x4 %x2
    %x2 OpBranchConditional %third %x4 %x3; %x3 OpBranch %x5; %x4 OpBranchConditional %third %x9 %x5; %x5 OpBranch %x9",
    "OpSelectionMerge %x9 None; OpSwitch %low %x1 1 %x4; %x1 OpBranchConditional %few %x2 %x9
    %x2 OpBranchConditional %third %x3 %x3; %x3 OpBranch %x4; %x4 OpBranch %x9",
];

#[test]
fn paths_that_meet_early() {
    let case = |(index, shape): (usize, &str)| {
        let blocks = (1..10).fold(format!("{shape}; %x9 OpReturn").replace('\n', ";"), |text, n| {
            let stir =
                format!("%h{n} = OpLoad %uint %out; %i{n} = OpIMul %uint %h{n} %u11; %j{n} = OpIAdd %uint %i{n} %u{n}");
            text.replace(&format!(" %x{n} Op"), &format!(" %x{n} = OpLabel; {stir}; OpStore %out %j{n}; Op"))
        });
        let conditions =
            "%few = OpULessThan %bool %lane %u13; %rest = OpUMod %uint %lane %u3; %third = OpIEqual %bool %rest %u0";
        in_place(format!("join-{index}"), &kernel("", &format!("{conditions}\n{blocks}")), vec![0; BUFFER_BYTES])
    };
    all_agree("early joins agree", EARLY_JOINS.into_iter().enumerate().map(case).collect());
}

fn check_random_shapes(seeds: &[u64]) {
    sweep("random shapes agree", seeds, |&seed| {
        agrees(&in_place(format!("shape-{seed}"), &random(seed), vec![0; BUFFER_BYTES]))
    });
}

#[test]
fn random_shapes() {
    check_random_shapes(&seeds(0..20));
}

#[test]
#[ignore = "needs a release build"]
fn many_more_random_shapes() {
    check_random_shapes(&seeds(20..200));
}
