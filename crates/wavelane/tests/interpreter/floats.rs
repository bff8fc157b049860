//! bfloat16, the 8-bit floats, and the dot products that mix formats.

use fastrand::Rng;
use wavelane_interp::{Error, ErrorKind, Options, Program, View};
use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;
use wavelane_spirv::spirv::{GlslStd450Op as Glsl, Op};

use crate::common::dispatch;
use crate::numbers::{E4M3, E5M2, Rounding, TYPES, bits, pack, round, ties, unpack, value, width};

const NARROW: [&str; 3] = ["bf16", E4M3, E5M2];
const SATURATED: &str = "OpDecorate %r 4216";

/// Computes `%r`, of the type `to`, from the operands `%x0`, `%x1` and so on, once for each row of inputs.
#[derive(Default)]
struct Function<'a> {
    from: &'a [&'a str],
    to: &'a str,
    decorations: &'a str,
    globals: &'a str,
    body: &'a str,
    specialisations: &'a [(u32, u64)],
}

impl Function<'_> {
    fn decode(&self) -> Result<Program, Error> {
        let (mut decorations, mut globals, mut body) = (self.decorations.to_owned(), String::new(), String::new());
        for (at, ty) in self.from.iter().chain([&self.to]).enumerate() {
            decorations +=
                &format!("; OpDecorate %array{at} ArrayStride {}; OpDecorate %data{at} Binding {at}", width(ty) / 8);
            globals += &format!(
                "%array{at} = OpTypeRuntimeArray %{ty}; %block{at} = OpTypeStruct %array{at}
                %to_block{at} = OpTypePointer StorageBuffer %block{at}; %to{at} = OpTypePointer StorageBuffer %{ty}
                %data{at} = OpVariable %to_block{at} StorageBuffer;"
            );
            body += &format!("%p{at} = OpAccessChain %to{at} %data{at} %u0 %row; %x{at} = OpLoad %{ty} %p{at};");
        }
        let globals = format!(
            "{TYPES}; %uvec3 = OpTypeVector %uint 3; %to_ids = OpTypePointer Input %uvec3
            %ids = OpVariable %to_ids Input; {globals}{}",
            self.globals
        );
        let body = format!(
            "%id = OpLoad %uvec3 %ids; %row = OpCompositeExtract %uint %id 0; {body}{}; OpStore %p{} %r; OpReturn",
            self.body,
            self.from.len()
        );
        let text = kernel(&globals, &body)
            .replace("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"; OpMemoryModel")
            .replace("OpDecorate %index", &format!("OpDecorate %ids BuiltIn 28; {decorations}; OpDecorate %index"));
        let options = Options { specialisations: self.specialisations.to_vec(), ..Options::default() };
        Program::new(Module::parse(&assemble(&text)).unwrap().into(), &options)
    }

    fn run(&self, rows: &[Vec<u64>]) -> Vec<u64> {
        let padded = rows.len().next_multiple_of(64);
        let column = |(at, ty): (usize, &&str)| {
            let raws = (0..padded).map(|row| rows.get(row).and_then(|row| row.get(at)).copied().unwrap_or(0));
            View::copy_of(&pack(ty, raws)).unwrap()
        };
        let views: Vec<_> = self.from.iter().chain([&self.to]).enumerate().map(column).collect();
        let mut dispatch = dispatch(padded as u32 / 64, &views.iter().collect::<Vec<_>>());
        dispatch.checks.races = false;
        self.decode().unwrap().run(&dispatch, &mut ()).unwrap();
        unpack(self.to, &views[self.from.len()].to_vec())[..rows.len()].to_vec()
    }

    /// Any NaN may stand for another.
    #[track_caller]
    fn check(&self, rows: &[Vec<u64>], host: impl Fn(&[u64]) -> u64) {
        assert!(!rows.is_empty());
        for (row, ours) in rows.iter().zip(self.run(rows)) {
            let right = host(row);
            let are_nans = value(self.to, ours).is_nan() && value(self.to, right).is_nan();
            let Self { from, body, decorations, .. } = self;
            assert!(ours == right || are_nans, "{body} [{decorations}] of {from:?} {row:x?}: {ours:x}, not {right:x}");
        }
    }
}

#[track_caller]
fn check_conversion(op: &str, [from, to]: [&str; 2], decorations: &str, inputs: &[u64], host: impl Fn(u64) -> u64) {
    let (body, rows) = (&format!("%r = Op{op} %{to} %x0"), inputs.iter().map(|&raw| vec![raw]).collect::<Vec<_>>());
    Function { from: &[from], to, decorations, body, ..Function::default() }.check(&rows, |row| host(row[0]));
}

fn every(ty: &str) -> Vec<u64> {
    (0..1 << width(ty)).collect()
}

/// A conversion to bfloat16 goes by way of a single.
fn converted(to: &str, number: f64) -> u64 {
    bits(to, if to == "bf16" { (number as f32).into() } else { number })
}

/// Singles or doubles at and beside the ties of a narrow type, and those at the ends of their own range.
fn around_ties(from: &str, to: &str, step: usize) -> Vec<u64> {
    let ties = ties(to).step_by(step).chain(ties(to).last()).map(|tie| bits(from, tie));
    let ends = [0.0, 1e-44, 3e38, 1e300, f64::INFINITY, f64::NAN].map(|number| bits(from, number));
    let positive = ties.flat_map(|raw| [raw - 1, raw, raw + 1]).chain(ends);
    positive.flat_map(|raw| [raw, raw | 1 << (width(from) - 1)]).collect()
}

#[test]
fn every_narrow_float_converts_to_every_other_float() {
    for from in ["f16", "bf16", E4M3, E5M2] {
        for to in ["f16", "f32", "f64", "bf16", E4M3, E5M2].into_iter().filter(|&to| to != from) {
            check_conversion("FConvert", [from, to], "", &every(from), |raw| converted(to, value(from, raw)));
        }
    }
}

#[test]
fn the_landmarks_of_the_formats_are_where_their_papers_put_them() {
    let singles = |ty, raws: &[u64]| {
        let function = Function { from: &[ty], to: "f32", body: "%r = OpFConvert %f32 %x0", ..Function::default() };
        function.run(&raws.iter().map(|&raw| vec![raw]).collect::<Vec<_>>())
    };
    assert_eq!(singles(E4M3, &[0x7e, 0x08, 0x01]), [448.0, 0.015625, 0.001953125].map(|it| bits("f32", it)));
    assert_eq!(singles(E5M2, &[0x7b, 0x01, 0x7c]), [57344.0, 1.0 / 65536.0, f64::INFINITY].map(|it| bits("f32", it)));
    assert_eq!(singles("bf16", &[0x3f80, 0x7f81]), [0x3f80_0000, 0x7f81_0000]);
}

#[test]
fn ties_go_to_even() {
    for from in ["f32", "f64"] {
        for to in NARROW {
            let inputs = around_ties(from, to, 1);
            check_conversion("FConvert", [from, to], "", &inputs, |raw| converted(to, value(from, raw)));
        }
    }
}

#[test]
fn a_decoration_directs_the_rounding() {
    for rounding in [Rounding::Zero, Rounding::Up, Rounding::Down] {
        for (from, to, step) in [("f32", "bf16", 37), ("f64", "bf16", 37), ("f32", E4M3, 1), ("f64", E5M2, 1)] {
            let mut inputs = around_ties(from, to, step);
            inputs.extend(every(to).into_iter().step_by(step).map(|raw| bits(from, value(to, raw))));
            let decoration = format!("OpDecorate %r 39 {}", rounding as u32);
            check_conversion("FConvert", [from, to], &decoration, &inputs, |raw| round(to, value(from, raw), rounding));
        }
    }
}

#[test]
fn a_saturated_conversion_stops_at_the_largest_number_and_keeps_a_nan() {
    for (to, largest) in [(E4M3, 448.0), (E5M2, 57344.0)] {
        let host = |number: f64| bits(to, if number.abs() > largest { largest.copysign(number) } else { number });
        for (op, from) in [("FConvert", "f16"), ("FConvert", "bf16"), ("ConvertSToF", "i16")] {
            check_conversion(op, [from, to], SATURATED, &every(from), |raw| host(value(from, raw)));
        }
        check_conversion("ConvertUToF", ["i16", to], SATURATED, &every("i16"), |raw| host(raw as f64));
    }
}

#[test]
fn integers_convert_both_ways() {
    // Beside a tie of bfloat16 by less than a single can tell, and by less than a double can tell.
    let wide = [(1 << 30) + (1 << 22) + 1, (1 << 62) + (1 << 54) + (1 << 38) + 1, u64::MAX, 1 << 63, 300, 464, 465];
    for float in NARROW {
        for integer in ["i8", "i16", "i32", "i64"] {
            let (unused, half) = (64 - width(integer), 2f64.powi(width(integer) as i32 - 1));
            let inputs = if unused >= 48 { every(integer) } else { wide.map(|raw| raw << unused >> unused).into() };
            let signed = |raw: u64| bits(float, (((raw << unused) as i64 >> unused) as f32).into());
            check_conversion("ConvertSToF", [integer, float], "", &inputs, signed);
            check_conversion("ConvertUToF", [integer, float], "", &inputs, |raw| bits(float, (raw as f32).into()));

            let within = |low, high| {
                every(float).into_iter().filter(|&raw| (low..high).contains(&value(float, raw))).collect::<Vec<_>>()
            };
            let truncated = |raw| bits(integer, value(float, raw));
            check_conversion("ConvertFToS", [float, integer], "", &within(-half, half), truncated);
            let truncated = |raw| value(float, raw) as u64;
            check_conversion("ConvertFToU", [float, integer], "", &within(0.0, 2.0 * half), truncated);
        }
    }
}

#[test]
fn specialisation_constants_convert_too() {
    let convert = Op::FConvert as u32;
    let globals = &format!("%given = OpSpecConstant %bf16 16256; %r = OpSpecConstantOp %{E4M3} {convert} %given");
    let result = |decoration: &str, specialisations: &[(u32, u64)]| {
        let decorations = &format!("OpDecorate %given SpecId 7; {decoration}");
        Function { to: E4M3, decorations, globals, specialisations, ..Function::default() }.run(&[vec![]])[0]
    };
    let thousand = [(7, bits("bf16", 1000.0))];
    assert_eq!([result("", &[]), result("", &thousand), result(SATURATED, &thousand)], [0x38, 0x7f, 0x7e]);
}

/// Rows of finite numbers, mostly of similar sizes.
fn random_rows(types: &[&str]) -> Vec<Vec<u64>> {
    let mut random = Rng::with_seed(1);
    (0..512).map(|_| types.iter().map(|ty| bits(ty, (random.f64() - 0.5) * 16.0)).collect()).collect()
}

#[test]
fn arithmetic_is_done_in_singles() {
    let call = |op: Glsl, operands| format!("%r = OpExtInst %T %glsl {} {operands}", op as u32);
    let vectors = "%v = OpCompositeConstruct %V %x0 %x1 %x2; %w = OpCompositeConstruct %V %x1 %x2 %x0";
    type Host = fn(f32, f32, f32) -> f32;
    let cases: [(String, Host); 9] = [
        ("%r = OpFAdd %T %x0 %x1".into(), |a, b, _| a + b),
        ("%r = OpFMul %T %x0 %x1".into(), |a, b, _| a * b),
        ("%r = OpFDiv %T %x0 %x1".into(), |a, b, _| a / b),
        ("%r = OpFNegate %T %x0".into(), |a, _, _| -a),
        (
            "%less = OpFOrdLessThan %bool %x0 %x1; %r = OpSelect %T %less %x2 %x0".into(),
            |a, b, c| {
                if a < b { c } else { a }
            },
        ),
        (call(Glsl::Fma, "%x0 %x1 %x2"), f32::mul_add),
        (call(Glsl::Floor, "%x0"), |a, _, _| a.floor()),
        (format!("{vectors}; {}", call(Glsl::Length, "%v")), |a, b, c| (a * a + b * b + c * c).sqrt()),
        (format!("{vectors}; %r = OpDot %T %v %w"), |a, b, c| a * b + b * c + c * a),
    ];
    for to in NARROW {
        let (from, globals) = (&[to; 3], &format!("%V = OpTypeVector %{to} 3"));
        for (body, host) in &cases {
            let body = &body.replace("%T", &format!("%{to}"));
            Function { from, to, globals, body, ..Function::default() }.check(&random_rows(from), |row| {
                let [a, b, c] = [0, 1, 2].map(|at| value(to, row[at]) as f32);
                bits(to, host(a, b, c).into())
            });
        }
    }
}

#[test]
fn vectors_of_narrow_floats_are_cast_bit_by_bit() {
    let globals = &format!("%bytes = OpTypeVector %{E5M2} 4; %halves = OpTypeVector %bf16 2");
    let body = "%v = OpBitcast %bytes %x0; %w = OpBitcast %halves %v; %r = OpCompositeExtract %bf16 %w 1";
    let function = Function { from: &["i32"], to: "bf16", globals, body, ..Function::default() };
    assert_eq!(function.run(&[vec![0x7f81_1234]]), [0x7f81]);
}

#[test]
fn a_format_does_not_pass_for_another_of_its_width() {
    for (from, to) in [("bf16", "f16"), (E4M3, E5M2), (E4M3, "i8")] {
        for body in [format!("%r = OpCopyObject %{to} %x0"), format!("%r = OpFAdd %{to} %x0 %x1")] {
            let function = Function { from: &[from], to, body: &body, ..Function::default() };
            assert_eq!(function.decode().err().unwrap().kind(), ErrorKind::Invalid, "{body}");
        }
    }
}

/// Passes a function that computes the dot product `opcode` of two vectors, and adds its last operand.
fn with_mixed_dot(opcode: u32, length: usize, [a, b, to]: [&str; 3], test: impl Fn(&Function)) {
    let operands = |first: usize| (first..first + length).map(|at| format!(" %x{at}")).collect::<String>();
    let from = &[vec![a; length], vec![b; length], vec![to]].concat();
    let globals = &format!("%A = OpTypeVector %{a} {length}; %B = OpTypeVector %{b} {length}");
    let body = &format!(
        "%a = OpCompositeConstruct %A{}; %b = OpCompositeConstruct %B{}; %r = Op{opcode} %{to} %a %b %x{}",
        operands(0),
        operands(length),
        2 * length
    );
    test(&Function { from, to, globals, body, ..Function::default() });
}

#[test]
fn mixed_dot_products_round_once() {
    for (opcode, length, types) in [
        (6916, 2, ["f16", "f16", "f32"]),
        (6916, 2, ["bf16", "bf16", "f32"]),
        (6917, 2, ["f16"; 3]),
        (6917, 2, ["bf16"; 3]),
        (6918, 4, [E4M3, E4M3, "f32"]),
        (6918, 4, [E4M3, E5M2, "f32"]),
        (6918, 4, [E5M2, E4M3, "f32"]),
    ] {
        with_mixed_dot(opcode, length, types, |function| {
            function.check(&random_rows(function.from), |row| {
                let number = |at: usize| value(function.from[at], row[at]);
                let sum: f64 = (0..length).map(|at| number(at) * number(length + at)).sum();
                converted(function.to, sum + number(2 * length))
            });
        });
    }
}

#[test]
fn mixed_dot_products_take_only_their_own_types() {
    for (opcode, length, types) in [
        (6916, 2, ["f16", "bf16", "f32"]),
        (6916, 2, ["f16"; 3]),
        (6916, 4, ["f16", "f16", "f32"]),
        (6916, 2, [E4M3, E4M3, "f32"]),
        (6917, 2, ["f16", "f16", "bf16"]),
        (6918, 4, ["i8", "i8", "f32"]),
        (6918, 4, ["f16", "f16", "f32"]),
    ] {
        with_mixed_dot(opcode, length, types, |function| {
            assert_eq!(function.decode().err().unwrap().kind(), ErrorKind::Invalid, "{opcode} {types:?}");
        });
    }
}
