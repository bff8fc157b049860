//! Conversions and dot products of bfloat16 and the 8-bit floats, on every value.

use fastrand::Rng;
use wavelane::Dispatch;
use wavelane_interp::{FloatFormat, Scalar};
use wavelane_shapes::assemble;

use crate::case::{Case, output};
use crate::settings::{machines, sweep};

const BF16: Scalar = Scalar::Float(FloatFormat::BFloat16);
const E4M3: Scalar = Scalar::Float(FloatFormat::Float8E4M3);
const E5M2: Scalar = Scalar::Float(FloatFormat::Float8E5M2);
const LANES: usize = 64;
const SATURATED: &str = "OpDecorate %r 4216";

/// One instruction, which each lane applies to its own operands.
struct Test {
    instruction: &'static str,
    decoration: &'static str,
    /// Each with its number of components.
    operands: Vec<(Scalar, usize)>,
    result: (Scalar, usize),
    /// The bits of the first lane's components, then of the next's.
    inputs: Vec<u64>,
}

impl std::fmt::Display for Test {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:?} to {:?} {}", self.instruction, self.operands, self.result, self.decoration)
    }
}

fn declare(name: &str, (scalar, count): (Scalar, usize)) -> String {
    let component = match scalar {
        BF16 => "OpTypeFloat 16 0".into(),
        E4M3 => "OpTypeFloat 8 4214".into(),
        E5M2 => "OpTypeFloat 8 4215".into(),
        Scalar::Float(_) => format!("OpTypeFloat {}", scalar.bits()),
        _ => format!("OpTypeInt {} 0", scalar.bits()),
    };
    match count {
        1 => format!("%{name} = {component}\n"),
        _ => format!("%{name}_part = {component}; %{name} = OpTypeVector %{name}_part {count}\n"),
    }
}

impl Test {
    /// Each operand, and the result, has 32 bytes in each lane's record.
    fn module(&self) -> Vec<u8> {
        let count = self.operands.len();
        let each = |text: &dyn Fn(usize) -> String| (0..count).map(text).collect::<Vec<_>>().join(" ");
        let block = |name: &str, binding: u32, stride: usize| {
            let decorations = format!(
                "OpDecorate %{name}s ArrayStride {stride}; OpDecorate %{name}_block Block
                OpMemberDecorate %{name}_block 0 Offset 0; OpDecorate %{name}_buffer DescriptorSet 0
                OpDecorate %{name}_buffer Binding {binding}\n"
            );
            let types = format!(
                "%{name}s = OpTypeRuntimeArray %{name}; %{name}_block = OpTypeStruct %{name}s
                %to_{name}_block = OpTypePointer StorageBuffer %{name}_block
                %to_{name} = OpTypePointer StorageBuffer %{name}
                %{name}_buffer = OpVariable %to_{name}_block StorageBuffer\n"
            );
            (decorations, types)
        };
        let [(input_layout, input), (output_layout, output)] = [block("record", 0, 32 * count), block("result", 1, 32)];
        assemble(&format!(
            "OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\" %id
            OpExecutionMode %main LocalSize {LANES} 1 1; OpDecorate %id BuiltIn 28; {}; {input_layout} {output_layout} {}
            %void = OpTypeVoid; %signature = OpTypeFunction %void; %uint = OpTypeInt 32 0; %u0 = OpConstant %uint 0
            %ids = OpTypeVector %uint 3; %to_ids = OpTypePointer Input %ids; %id = OpVariable %to_ids Input
            {} {} %record = OpTypeStruct {}; {input} {output}
            %main = OpFunction %void None %signature; %entry = OpLabel; %xyz = OpLoad %ids %id
            %x = OpCompositeExtract %uint %xyz 0; %from = OpAccessChain %to_record %record_buffer %u0 %x
            %all = OpLoad %record %from; {} %r = {} %result {}
            %to = OpAccessChain %to_result %result_buffer %u0 %x; OpStore %to %r; OpReturn; OpFunctionEnd",
            self.decoration,
            each(&|at| format!("OpMemberDecorate %record {at} Offset {};", 32 * at)),
            each(&|at| declare(&format!("type{at}"), self.operands[at])),
            declare("result", self.result),
            each(&|at| format!("%type{at}")),
            each(&|at| format!("%operand{at} = OpCompositeExtract %type{at} %all {at};")),
            self.instruction,
            each(&|at| format!("%operand{at}")),
        ))
    }

    /// NaNs may differ from one another.
    fn agrees(&self) -> Result<(), String> {
        let (mut inputs, mut bytes) = (self.inputs.iter().cycle(), Vec::new());
        let components: usize = self.operands.iter().map(|operand| operand.1).sum();
        let lanes = self.inputs.len().div_ceil(components).next_multiple_of(LANES);
        for &(scalar, count) in self.operands.iter().cycle().take(lanes * self.operands.len()) {
            let end = bytes.len() + 32;
            inputs.by_ref().take(count).for_each(|bits| bytes.extend(&bits.to_le_bytes()[..scalar.bytes()]));
            bytes.resize(end, 0);
        }
        let name = self.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let case = Case::new(name, self.module(), (lanes / LANES) as u32, bytes, 32 * lanes);
        let (to, expected) = (self.result.0, case.interpret(32)?);
        let results = |dispatch: &Dispatch| -> Vec<_> {
            let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let is_number = |&bits: &u64| !matches!(to, Scalar::Float(_)) || !to.decode_float(bits).is_nan();
            let records = output(dispatch).chunks(32).flat_map(|record| record.chunks(to.bytes()).take(self.result.1));
            records.map(|bytes| Some(bits(bytes)).filter(is_number)).collect()
        };
        let expected = results(&expected);
        case.emulate(&machines(), |actual| match results(actual).iter().zip(&expected).position(|(a, b)| a != b) {
            Some(at) => Err(format!("result {at} is {:x?}, not {:x?}", results(actual)[at], expected[at])),
            None => Ok(()),
        })
    }
}

fn conversion(instruction: &'static str, [from, to]: [Scalar; 2], count: usize, inputs: Vec<u64>) -> Test {
    Test { instruction, decoration: "", operands: vec![(from, count)], result: (to, count), inputs }
}

fn every_value(scalar: Scalar) -> Vec<u64> {
    (0..1 << scalar.bits()).collect()
}

/// In the format `wide`: each value of `narrow`, each tie between two, and what lies next to those.
fn values_and_ties(narrow: Scalar, wide: Scalar) -> Vec<u64> {
    let around = |bits: u64| {
        let (value, next) = (narrow.decode_float(bits), narrow.decode_float(bits ^ 1));
        // The neighbour on the other side, or where it would be.
        let points = [value, (value + next) / 2.0, value - (next - value) / 2.0].map(|point| wide.encode_float(point));
        points.into_iter().flat_map(|bits| [bits.wrapping_sub(1), bits, bits.wrapping_add(1)])
    };
    // Of bfloat16's many exponents, those at both ends and in the middle.
    let is_taken = |bits: &u64| narrow != BF16 || matches!(bits >> 7 & 0xff, 0..3 | 126..129 | 253..);
    every_value(narrow).into_iter().filter(is_taken).flat_map(around).collect()
}

#[test]
fn conversions_agree_on_every_value() {
    let mut tests = Vec::new();
    for small in [BF16, E4M3, E5M2] {
        tests.extend([Scalar::F32, Scalar::F16].map(|to| conversion("OpFConvert", [small, to], 4, every_value(small))));
        let decorations: &[_] = match small {
            BF16 => &["", "OpDecorate %r 39 1", "OpDecorate %r 39 2", "OpDecorate %r 39 3"],
            _ => &["", SATURATED],
        };
        for (&decoration, count) in decorations.iter().zip([4, 3, 2, 1]) {
            let sources = [Scalar::F32, Scalar::F64].map(|wide| (wide, values_and_ties(small, wide)));
            for (from, inputs) in sources.into_iter().chain([(Scalar::F16, every_value(Scalar::F16))]) {
                tests.push(Test { decoration, ..conversion("OpFConvert", [from, small], count, inputs) });
            }
        }
        let (whole, word) = ((-600..600).chain([i32::MIN, i32::MAX, 0x101_0001]), Scalar::Int(32));
        for instruction in ["OpConvertSToF", "OpConvertUToF"] {
            tests.push(conversion(instruction, [word, small], 1, whole.clone().map(|it| it as u32 as u64).collect()));
        }
        let fitting = every_value(small).into_iter().filter(|&bits| small.decode_float(bits).abs() < 1e9);
        tests.push(conversion("OpConvertFToS", [small, word], 4, fitting.collect()));
    }
    for pair in [[E4M3, E5M2], [E5M2, E4M3], [E4M3, BF16], [BF16, E5M2], [E5M2, Scalar::F64]] {
        tests.push(conversion("OpFConvert", pair, 2, every_value(pair[0])));
    }
    sweep("conversions agree", &tests, Test::agrees);
}

#[test]
fn dot_products_agree_where_they_are_exact() {
    let (half, single, mut random) = (Scalar::F16, Scalar::F32, Rng::with_seed(0));
    let mut test = |instruction, [a, b, sum]: [Scalar; 3], count| {
        let mut operands = vec![(a, count), (b, count)];
        operands.extend((instruction != "OpDot").then_some((sum, 1)));
        let types = operands.iter().flat_map(|&(scalar, count)| std::iter::repeat_n(scalar, count)).cycle();
        let types = types.take(4 * LANES * operands.iter().map(|operand| operand.1).sum::<usize>());
        // No operand is zero, whose sign a dot product need not keep.
        let inputs =
            types.map(|it| it.encode_float(random.choice([-4.0, -1.5, -1.0, 0.5, 2.0, 3.0]).unwrap())).collect();
        Test { instruction, decoration: "", operands, result: (sum, 1), inputs }
    };
    let mut tests = Vec::new();
    for input in [half, BF16] {
        tests.extend([test("Op6916", [input, input, single], 2), test("Op6917", [input; 3], 2)]);
    }
    tests.extend(
        [[E4M3, E4M3], [E4M3, E5M2], [E5M2, E4M3], [E5M2, E5M2]].map(|[a, b]| test("Op6918", [a, b, single], 4)),
    );
    tests.extend([2, 3, 4].map(|count| test("OpDot", [BF16; 3], count)));
    sweep("dot products agree", &tests, Test::agrees);
}
