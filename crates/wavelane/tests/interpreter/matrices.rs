//! What kernels on cooperative matrices compute.

use fastrand::Rng;
use wavelane::{Dispatch, Interpreter, Options};
use wavelane_interp::Region;
use wavelane_spirv::spirv::Op;

use crate::matrix_kernel::{Kernel, MACHINES, RDNA3};
use crate::numbers::{E4M3, E5M2, bits, pack, unpack, value, width};

fn counting(ty: &str, count: u64) -> Vec<u8> {
    pack(ty, 0..count)
}

fn floats(ty: &str, count: usize, number: impl Fn(f64) -> f64) -> Vec<u8> {
    pack(ty, (0..count).map(|at| bits(ty, number(at as f64))))
}

/// A × B + C on every machine. B is in memory by columns, and the others by rows.
#[track_caller]
fn check_product([m, n, k]: [usize; 3], types: [&str; 4], flags: u32, inputs: &[Vec<u64>; 3], expected: &[u64]) {
    let [a, b, c, d] = types;
    let body = format!(
        "%a = load A:{a}:{m}x{k} 0:{a}[0] rows #{k}; %b = load B:{b}:{k}x{n} 1:{b}[0] columns #{k}
        %c = load C:{c}:{m}x{n} 2:{c}[0] rows #{n}; %d = multiply C:{d}:{m}x{n} %a %b %c {flags}
        store 3:{d}[0] %d rows #{n}"
    );
    let mut buffers: Vec<_> = types.iter().zip(inputs).map(|(ty, raws)| pack(ty, raws.clone())).collect();
    buffers.push(vec![0; m * n * width(d) / 8]);
    for (index, machine) in MACHINES.into_iter().enumerate() {
        let result = unpack(d, &Kernel::new(&body).run(machine, &buffers));
        assert_eq!(result, expected, "{m}x{n}x{k} {types:?} with flags {flags} on machine {index}");
    }
}

#[test]
fn float_products_are_rounded_once() {
    let mut random = Rng::with_seed(1);
    for ([m, n, k], types) in [
        ([16, 16, 16], ["f16", "f16", "f32", "f32"]),
        ([16, 16, 16], ["f16"; 4]),
        ([16, 16, 16], ["bf16"; 4]),
        ([16, 16, 16], [E4M3, E5M2, "f32", "f32"]),
        ([8, 16, 16], ["f16", "f16", "f32", "f16"]),
        ([32, 32, 8], ["bf16", "bf16", "f32", "f32"]),
        ([5, 9, 3], ["f32", "f32", "f64", "f64"]),
        ([1, 1, 1], ["f32"; 4]),
    ] {
        let mut fill = |ty, count| (0..count).map(|_| bits(ty, random.f64() * 8.0 - 4.0)).collect::<Vec<_>>();
        let inputs = [fill(types[0], m * k), fill(types[1], k * n), fill(types[2], m * n)];
        let number = |matrix: usize, at: usize| value(types[matrix], inputs[matrix][at]);
        let sum = |at| (0..k).fold(number(2, at), |sum, i| sum + number(0, at / n * k + i) * number(1, at % n * k + i));
        let expected: Vec<_> = (0..m * n).map(|at| bits(types[3], sum(at))).collect();
        check_product([m, n, k], types, 0, &inputs, &expected);
    }
}

#[test]
fn integer_products_follow_their_flags() {
    let mut random = Rng::with_seed(1);
    let wrapping = (0..4).map(|flags| ([16, 16, 16], "i32", flags | 12));
    let others = [([16, 16, 32], "i32", 31), ([16, 16, 16], "i32", 16), ([4, 4, 4], "i32", 27), ([8, 8, 8], "i8", 15)];
    for ([m, n, k], sum_type, flags) in wrapping.chain(others) {
        let (types, half) = (["i8", "i8", sum_type, sum_type], 1i64 << (width(sum_type) - 1));
        let [a, b] = [m * k, k * n].map(|count| (0..count).map(|_| random.u64(..256)).collect::<Vec<_>>());
        // Near the ends of the signed and of the unsigned range.
        let near_an_end = |_| bits(sum_type, (half * random.i64(..).signum().max(0) + random.i64(-9999..9999)) as f64);
        let inputs = [a, b, (0..m * n).map(near_an_end).collect()];
        let number = |matrix: usize, at: usize| match inputs[matrix][at] {
            raw if flags >> matrix & 1 == 1 => value(types[matrix], raw) as i64,
            raw => raw as i64,
        };
        let result = |at| {
            let sum =
                number(2, at) + (0..k).map(|i| number(0, at / n * k + i) * number(1, at % n * k + i)).sum::<i64>();
            let lowest = if flags & 8 == 0 { 0 } else { -half };
            bits(sum_type, if flags & 16 == 0 { sum } else { sum.clamp(lowest, lowest + 2 * half - 1) } as f64)
        };
        check_product([m, n, k], types, flags, &inputs, &(0..m * n).map(result).collect::<Vec<_>>());
    }
}

#[test]
fn the_stride_counts_what_the_pointer_points_to() {
    let untyped = "%raw = OpTypeUntypedPointerKHR StorageBuffer; %address = OpTypePointer 5349 %i32
        %base = OpConstant %i64 4104L";
    for (before, pointer, stride, first, step) in [
        ("", "0:i16[3]", 20, 3, 20),
        ("", "0:i16[3]", 0, 3, 0),
        ("", "0:i8[6]", 20, 3, 10),
        ("", "0:uvec4[1]", 3, 8, 24),
        ("%p = OpUntypedAccessChainKHR %raw %block %buffer %u0 %u2", "%p", 40, 4, 20),
        ("%p = OpConvertUToPtr %address %base", "%p", 9, 4, 18),
    ] {
        for (layout, [by_row, by_column]) in [("rows", [step, 1]), ("columns", [1, step])] {
            let body =
                &format!("{before}; %m = load A:i16:8x16 {pointer} {layout} #{stride}; store 1:i16[0] %m rows #16");
            let expected = pack("i16", (0..128).map(|at| first + at / 16 * by_row + at % 16 * by_column));
            for machine in MACHINES {
                let kernel = Kernel { globals: untyped, ..Kernel::new(body) };
                let result = kernel.try_run(machine, &[counting("i16", 512), vec![0; 256]], |dispatch| {
                    let view = dispatch.buffers[0].view.clone();
                    dispatch.addresses.map(Region { address: 4096, name: "input".into(), view }).unwrap();
                });
                assert_eq!(result.unwrap(), expected, "{body}");
            }
        }
    }
}

#[test]
fn a_store_leaves_the_gaps_between_its_lines_alone() {
    let body = "%m = load B:i8:8x8 0:i8[0] rows #8; store 1:i32[1] %m columns #3";
    let mut expected = vec![0xff; 100];
    (0..64).for_each(|at| expected[4 + at % 8 * 12 + at / 8] = at as u8);
    for machine in MACHINES {
        assert_eq!(Kernel::new(body).run(machine, &[counting("i8", 64), vec![0xff; 100]]), expected);
    }
}

/// Each lane writes its elements of a matrix that counts row by row, through a variable and a dynamic index.
const ELEMENTS: Kernel = Kernel {
    decorations: "",
    globals: "%to_matrix = OpTypePointer Private C:i32:16x16; %to_element = OpTypePointer Private %i32
        %matrix = OpVariable %to_matrix Private",
    body: "%m = load C:i32:16x16 0:i32[0] rows #16; OpStore %matrix %m
        %length = OpCooperativeMatrixLengthKHR %uint C:i32:16x16; %first = OpIMul %uint %lane %length; OpBranch %1
        %1 = OpLabel; %i = OpPhi %uint %u0 %entry %next %1; %p = OpAccessChain %to_element %matrix %i
        %x = OpLoad %i32 %p; %at = OpIAdd %uint %first %i; OpStore 1:i32[%at] %x; %next = OpIAdd %uint %i %u1
        %more = OpULessThan %bool %next %length; OpLoopMerge %2 %1 None; OpBranchConditional %more %1 %2; %2 = OpLabel",
    lanes: None,
};

#[test]
fn an_accumulator_has_the_layout_of_the_target() {
    // The row of a lane's element, from AMD's matrix instruction calculator.
    type Row = fn(u64, u64) -> u64;
    let targets: [(&str, u64, Row); 5] = [
        ("gfx1100", 32, |lane, index| 2 * index + lane / 16),
        ("gfx1100", 64, |lane, index| 4 * index + lane / 16),
        ("gfx1201", 32, |lane, index| 8 * (lane / 16) + index),
        ("gfx1201", 64, |lane, index| 8 * (lane / 16 % 2) + 4 * (lane / 32) + index),
        ("gfx942", 64, |lane, index| 4 * (lane / 16) + index),
    ];
    for (target, lanes, row) in targets {
        let (mut options, mut dispatch) = (Options::default(), Dispatch::new([1; 3]));
        (options.target, options.wave_size) = (target.into(), Some(lanes as u32));
        dispatch.bind(0, counting("i32", 256)).bind(1, vec![0; 1024]);
        Interpreter::default().run(&ELEMENTS.spirv(lanes as u32), &options, &mut dispatch).unwrap();
        let expected = (0..lanes).flat_map(|lane| (0..256 / lanes).map(move |at| row(lane, at) * 16 + lane % 16));
        assert_eq!(dispatch.buffer(1).unwrap(), pack("i32", expected), "{target} with {lanes} lanes");
    }
}

#[test]
fn the_lanes_hold_each_element_of_an_accumulator_once() {
    for machine in MACHINES {
        let mut held = unpack("i32", &ELEMENTS.run(machine, &[counting("i32", 256), vec![0; 1024]]));
        held.sort_unstable();
        assert_eq!(pack("i32", held), counting("i32", 256));
    }
}

#[test]
fn the_copy_in_the_lowest_lane_counts() {
    // Each lane fills its row of A with its own number, so lanes 0 and 16 disagree about row 0.
    let body = "%own = OpBitcast %i32 %lane; %a = OpCompositeConstruct A:i32:16x16 %own
        %b = OpCompositeConstruct B:i32:16x16 %one; %d = multiply C:i32:16x16 %a %b %zero
        store 0:i32[0] %a rows #16; store 0:i32[256] %d rows #16";
    let globals = "%one = OpConstant %i32 1; %zero = OpConstantNull C:i32:16x16";
    let expected = (0..256).map(|at| at / 16).chain((0..256).map(|at| at / 16 * 16));
    assert_eq!(Kernel { globals, ..Kernel::new(body) }.run(RDNA3, &[vec![0; 2048]]), pack("i32", expected));
}

#[test]
fn arithmetic_and_conversions_work_element_by_element() {
    let globals = &format!(
        "%three = OpConstant %i32 3; %half = OpSpecConstant %f32 {}; %threes = OpConstantComposite C:i32:16x16 %three
        %halves = OpSpecConstantComposite C:f32:16x16 %half
        %more = OpConstantCompositeReplicateEXT C:f32:16x16 %half",
        bits("f32", 0.5)
    );
    type Host = fn(f64) -> f64;
    let cases: [(&str, &str, Host); 12] = [
        ("%x = OpSNegate I %i; %r = OpSDiv I %x %threes", "i32", |x| -x / 3.0),
        ("%x = OpIMul I %i %i; %r = OpISub I %x %threes", "i32", |x| x * x - 3.0),
        ("%r = OpMatrixTimesScalar I %i %three", "i32", |x| x * 3.0),
        ("%x = OpFNegate F %f; %r = OpFDiv F %x %halves", "f32", |x| -x * 2.0),
        ("%x = OpFMul F %f %f; %r = OpFAdd F %x %more", "f32", |x| x * x + 0.5),
        ("%r = OpMatrixTimesScalar F %f %half", "f32", |x| x / 2.0),
        ("%x = OpCompositeConstructReplicateEXT F %half; %r = OpFSub F %f %x", "f32", |x| x - 0.5),
        ("%r = OpUConvert R %i", "i8", |x| x),
        ("%r = OpConvertFToU R %f", "i64", |x| x),
        ("%r = OpFConvert R %f", E5M2, |x| x),
        ("%x = OpFConvert R %f; %r = OpFMul R %x %x", "bf16", |x| x * x),
        ("%r = OpBitcast R %f", "i32", |x| bits("f32", x) as f64),
    ];
    for (statements, ty, host) in cases {
        let statements = [(" I ", "i32"), (" F ", "f32"), (" R ", ty)]
            .iter()
            .fold(statements.to_owned(), |text, (short, ty)| text.replace(short, &format!(" C:{ty}:16x16 ")));
        let body = &format!(
            "%i = load C:i32:16x16 0:i32[0] rows #16; %f = OpConvertSToF C:f32:16x16 %i; {statements}
            store 1:{ty}[0] %r rows #16"
        );
        for machine in MACHINES {
            let result =
                Kernel { globals, ..Kernel::new(body) }.run(machine, &[counting("i32", 256), vec![0; 32 * width(ty)]]);
            assert_eq!(result, floats(ty, 256, host), "{statements}");
        }
    }
}

#[test]
fn matrices_pass_through_composites_calls_phis_and_selects() {
    let globals = &format!(
        "%length = OpSpecConstantOp %uint {} C:f32:16x16; %lengths = OpTypeArray %uint %length
        %pair = OpTypeArray C:f32:16x16 %u2; %whole = OpTypeStruct %uint %pair; %none = OpUndef %whole
        %to_whole = OpTypePointer Private %whole; %to_matrix = OpTypePointer Private C:f32:16x16
        %variable = OpVariable %to_whole Private; %unary = OpTypeFunction C:f32:16x16 C:f32:16x16",
        Op::CooperativeMatrixLengthKHR as u32
    );
    // Doubles the matrix three times. An index past a lane's elements is valid, and changes nothing.
    let body = "%m = load C:f32:16x16 0:f32[0] rows #16; %x = OpCompositeExtract %f32 %m 1
        %past = OpCompositeExtract %f32 %m 200; %all = OpCompositeInsert %whole %m %none 1 1
        %same = OpCompositeInsert %whole %x %all 1 1 1; %still = OpCompositeInsert %whole %past %same 1 1 200
        OpStore %variable %still; %one = OpUDiv %uint %length %length
        %p = OpAccessChain %to_matrix %variable %u1 %one; %start = OpLoad C:f32:16x16 %p; OpBranch %1
        %1 = OpLabel; %i = OpPhi %uint %u0 %entry %next %1; %sum = OpPhi C:f32:16x16 %start %entry %twice %1
        %twice = OpFunctionCall C:f32:16x16 %double %sum; %next = OpIAdd %uint %i %u1
        %more = OpULessThan %bool %next %u3; OpLoopMerge %2 %1 None; OpBranchConditional %more %1 %2; %2 = OpLabel
        %r = OpSelect C:f32:16x16 %more %m %twice; store 0:f32[0] %r rows #16; OpReturn; OpFunctionEnd
        %double = OpFunction C:f32:16x16 None %unary; %given = OpFunctionParameter C:f32:16x16; %3 = OpLabel
        %doubled = OpFAdd C:f32:16x16 %given %given; OpReturnValue %doubled";
    for machine in MACHINES {
        let result = Kernel { globals, ..Kernel::new(body) }.run(machine, &[floats("f32", 256, |x| x)]);
        assert_eq!(result, floats("f32", 256, |x| 8.0 * x));
    }
}
