//! Each arithmetic operation at each width: the interpreter against a Vulkan driver, and compiled code against both.

use fastrand::Rng;
use wavelane_interp::Scalar;

use crate::case::{Case, output};
use crate::settings::{is_selected, machines_by_wave, sweep};
use crate::tools::{glslang, vk_run};

const TEMPLATE: &str = include_str!("../../kernels/families.comp");
/// With 8 invocations, so many results fill the buffer that `vk-run` has.
const ROWS_A_KERNEL: usize = 64;

/// Each type, its vectors' prefix, an expression that makes it from the `uvec2 r`, and one that packs a `T v`.
const TYPES: [(&str, &str, Scalar, &str, &str); 11] = [
    ("uint8_t", "u8", Scalar::Int(8), "r.x", "v, 0"),
    ("int8_t", "i8", Scalar::Int(8), "r.x", "v, 0"),
    ("uint16_t", "u16", Scalar::Int(16), "r.x", "v, 0"),
    ("int16_t", "i16", Scalar::Int(16), "r.x", "v, 0"),
    ("uint32_t", "u32", Scalar::Int(32), "r.x", "v, 0"),
    ("int32_t", "i32", Scalar::Int(32), "r.x", "v, 0"),
    ("uint64_t", "u64", Scalar::Int(64), "pack64(r)", "unpack32(v)"),
    ("int64_t", "i64", Scalar::Int(64), "pack64(r)", "unpack32(v)"),
    ("float16_t", "f16", Scalar::F16, "unpackFloat2x16(r.x).x", "float16BitsToUint16(v), 0"),
    ("float32_t", "f32", Scalar::F32, "uintBitsToFloat(r.x)", "floatBitsToUint(v), 0"),
    ("float64_t", "f64", Scalar::F64, "packDouble2x32(r)", "unpackDouble2x32(v)"),
];

// Expressions, each ended by a semicolon.

const ANY_TYPE: &str = "a + b; a - b; a * b; -a; a < b; a <= b; a > b; a >= b; a == b; a != b; min(a, b); max(a, b);
    clamp(a, min(b, c), max(b, c)); a < c ? b : c; p[uint(a < b) + uint(b < c)]; any(lessThan(p, q)); all(notEqual(p, q));
    mix(p, q, greaterThan(p, q)).z; (p.zy * q.xy).y;";
const INTEGERS: &str = "a * b + c; ~a; a & b; a | b; a ^ b; a & ~b; a << (b & T(BITS - 1)); a >> (b & T(BITS - 1)); a << 3; a >> 5;
    a >> (BITS - 1); a / (b >> 1 & ~T(1) | T(2)); a / (b & T(63) | T(1)); a % (b & T(127) | T(1)); a / T(7); a / T(16);
    a / T(-3); a % T(10); a % T(8); a * T(12); a + T(-65); uint8_t(a); int8_t(a); uint16_t(a); int16_t(a); uint(a); int(a);
    uint64_t(a) >> 7; int64_t(a) >> 33; floatBitsToUint(float(a)); unpackDouble2x32(double(a)).y; unpackDouble2x32(double(a)).x;
    float16BitsToUint16(float16_t(int16_t(a)));";
const SIGNED: &str = "abs(a); sign(a);";
const WORDS: &str = "bitCount(a); findLSB(a); findMSB(a); bitfieldReverse(a); bitfieldExtract(a, 3, 9); bitfieldExtract(a, 0, 32);
    bitfieldExtract(a, int(b & 15), int(c & 15)); bitfieldExtract(a, 0, int(b & 1) * 32); bitfieldInsert(a, b, 4, 12);
    bitfieldInsert(a, b, int(c & 15), int(c >> 4 & 15)); bitfieldInsert(a, b, 0, int(c & 1) * 32); pack32(unpack8(a).wzxy);
    pack32(unpack16(a).yx); (uaddCarry(uint(a), uint(b), high), high); (usubBorrow(uint(a), uint(b), high), high);
    (umulExtended(uint(a), uint(b), high, low), high ^ low); (imulExtended(int(a), int(b), signed_high, signed_low), signed_high);
    dotPacked4x8EXT(uint(a), uint(b)); dotPacked4x8EXT(int(a), int(b)); dotPacked4x8EXT(int(a), uint(b));
    dotPacked4x8AccSatEXT(uint(a), uint(b), uint(c)); dotPacked4x8AccSatEXT(int(a), int(b), int(c));
    dotPacked4x8AccSatEXT(int(a), uint(b), int(c)); dotEXT(i8vec3(p), i8vec3(q)); dotEXT(u16vec2(p), u16vec2(q));
    dotEXT(ivec3(p), ivec3(q)); dotAccSatEXT(i8vec3(p), u8vec3(q), int(c)); packUnorm4x8(unpackUnorm4x8(uint(a)).wzyx);
    packSnorm4x8(unpackSnorm4x8(uint(a)).yzwx); packUnorm2x16(unpackUnorm2x16(uint(a)).yx);
    packSnorm2x16(unpackSnorm2x16(uint(a)).yx); packHalf2x16(unpackHalf2x16(uint(a) & 0xbfffbfffu | 0x4000400u).yx);";
const FLOATS: &str = "a / b; fma(a, b, c); abs(a); sign(a); floor(a); ceil(a); trunc(a); roundEven(a); fract(a); step(a, b);
    mod(a, T(4)); mix(a, b, c / T(8)); smoothstep(T(-2), T(3), a); sqrt(abs(a)); inversesqrt(abs(b)); isnan(a); isinf(a);
    isinf(T(uintBitsToFloat(a < b ? 0xff800000u : 0u))); isnan(T(uintBitsToFloat(a < b ? 0x7fc00000u : 0u)));
    modf(a, whole); (modf(b, whole), whole); frexp(a, exponent); (frexp(b, exponent), exponent);
    ldexp(a, int(b)); int(a * T(8)); uint(abs(a)); int8_t(a); uint8_t(abs(a)); int16_t(a); uint16_t(abs(a)); int64_t(a * T(64));
    uint64_t(abs(a)); float16_t(floor(a * T(16))); float(floor(a * T(16))); double(a); dot(p, q); length(p); length(a); distance(p, q);
    cross(p, q).x; cross(p, q).z; normalize(p).y; faceforward(p, q, p).x; reflect(p, normalize(q)).y;
    refract(normalize(p), normalize(q), T(0.5)).z; (MATRIX * p).y; (p * MATRIX).x; (MATRIX * transpose(MATRIX))[2][0];
    (MATRIX * a)[1][0]; outerProduct(p, q.xy)[1][2]; determinant(MATRIX); inverse(MATRIX)[0][1]; inverse(M2(MATRIX))[1][0];
    determinant(M4(MATRIX)); inverse(M4(MATRIX))[2][1]; MATRIX[uint(a < b)][uint(b < c)];";
const TRANSCENDENTAL: &str =
    "radians(a); degrees(a); sin(a / T(3)); cos(a / T(3)); tan(a / T(8)); asin(a / T(9)); acos(a / T(9));
    atan(a); atan(a, b); sinh(a / T(2)); cosh(a / T(2)); tanh(a); asinh(a); acosh(abs(a) + T(1.5)); atanh(a / T(9));
    pow(abs(a), b / T(4)); exp(a / T(2)); exp2(a); log(abs(a)); log2(abs(a));";
/// Far from singular, whatever the operands.
const MATRIX: &str = "(M3(p, q.zxy, p.yzx) * T(0.0625) + M3(2))";

fn expressions(name: &str, scalar: Scalar) -> Vec<&'static str> {
    let float = matches!(scalar, Scalar::Float(_));
    let lists = [
        (ANY_TYPE, true),
        (INTEGERS, !float),
        (SIGNED, name.starts_with("int")),
        (WORDS, scalar == Scalar::Int(32)),
        (FLOATS, float),
        (TRANSCENDENTAL, float && scalar.bits() < 64),
    ];
    lists.iter().filter(|list| list.1).flat_map(|list| list.0.split_terminator(';')).map(str::trim).collect()
}

fn operand(scalar: Scalar, random: &mut Rng) -> u64 {
    let top = 1 << (scalar.bits() - 1);
    match (scalar, random.u8(..4)) {
        (Scalar::Float(_), 0) => scalar.encode_float(random.choice([1.0, -1.0, 0.5, 2.5, -3.5, 4.0]).unwrap()),
        (Scalar::Float(_), _) => {
            scalar.encode_float((0.1 + 7.8 * random.f64()) * if random.bool() { 1.0 } else { -1.0 })
        }
        (_, 0) => random.choice([0, 1, u64::MAX, top, top - 1]).unwrap(),
        (_, 1) => random.u64(..) >> random.u8(..64),
        _ => random.u64(..),
    }
}

/// Integers must be equal. `tolerance` is a float's largest error, as a share of its size or of 1.
fn compare(scalar: Scalar, tolerance: f64, rows: &[&str], expected: &[u8], actual: &[u8]) -> Result<(), String> {
    let results = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&raw| u64::from_le_bytes(raw)).collect::<Vec<_>>();
    let mut problems = vec![None; rows.len()];
    for (index, (right, ours)) in
        results(expected).into_iter().zip(results(actual)).enumerate().filter(|(_, (a, b))| a != b)
    {
        let (row, invocation) = (index % ROWS_A_KERNEL, index / ROWS_A_KERNEL);
        let difference = if let Scalar::Float(_) = scalar {
            let [right, ours] = [right, ours].map(|raw| scalar.decode_float(raw));
            if (right - ours).abs() <= tolerance * right.abs().max(1.0) {
                continue;
            }
            format!("{ours}, not {right}")
        } else {
            format!("{ours:#x}, not {right:#x}")
        };
        let text = rows.get(row).ok_or("a result is outside the rows")?;
        problems[row].get_or_insert(format!("\n    `{text}` in invocation {invocation} is {difference}"));
    }
    let problems: String = problems.into_iter().flatten().collect();
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// Calls `test` with each kernel of each type, which has operands and room for `invocations`.
fn each_kernel(what: &str, invocations: usize, test: impl Fn(Case, Scalar, &[&str]) -> Result<(), String> + Sync) {
    let names: Vec<_> = TYPES.iter().map(|ty| ty.0).filter(|name| is_selected(name)).collect();
    sweep(what, &names, |&name| {
        let &(_, prefix, scalar, make, pack) = TYPES.iter().find(|ty| ty.0 == name).unwrap();
        let macros = [("T", name), ("BITS", &prefix[1..]), ("MAKE", make), ("PACK", pack), ("MATRIX", MATRIX)];
        let mut defines: String = macros.iter().map(|(name, text)| format!("#define {name} {text}\n")).collect();
        defines.extend(
            [("V3", "vec3"), ("M2", "mat2"), ("M3", "mat3"), ("M4", "mat4")]
                .map(|(name, ty)| format!("#define {name} {prefix}{ty}\n")),
        );
        expressions(name, scalar).chunks(ROWS_A_KERNEL).enumerate().try_for_each(|(part, rows)| {
            let body: String =
                rows.iter().enumerate().map(|(index, row)| format!("put({index}u, T({row}));\n")).collect();
            let module = glslang(&TEMPLATE.replace("// DEFINES", &defines).replace("// ROWS", &body));
            let mut random = Rng::with_seed(1);
            let input = (0..3 * invocations).flat_map(|_| operand(scalar, &mut random).to_le_bytes()).collect();
            test(
                Case::new(format!("arithmetic-{name}-{part}"), module, 4, input, invocations * ROWS_A_KERNEL * 8),
                scalar,
                rows,
            )
        })
    });
}

fn tolerance(scalar: Scalar) -> f64 {
    match scalar.bits() {
        16 => 4e-2,
        32 => 1e-3,
        _ => 1e-6,
    }
}

#[test]
#[ignore = "needs glslang and vk-run"]
fn the_interpreter_agrees_with_a_vulkan_driver() {
    each_kernel("types' arithmetic agrees between interpreter and vk-run", 8, |case, scalar, rows| {
        let expected = vk_run(&case.module, case.dispatch.buffer(0).unwrap());
        compare(scalar, tolerance(scalar), rows, &expected, output(&case.interpret(8)?))
            .map_err(|problem| case.keep(&problem, "--on interpreter --wave 8"))
    });
}

#[test]
#[ignore = "needs glslang"]
fn compiled_code_agrees_with_the_interpreter() {
    each_kernel("types' arithmetic agrees between emulator and interpreter", 256, |mut case, scalar, rows| {
        // Uniform operands go to the scalar unit, which has other instructions.
        for (uniform, size) in [(false, 64), (true, 2)] {
            case.specialisations = vec![(0, size.into()), (1, uniform.into())];
            case.dispatch.groups[0] = 256 / size;
            for (wave, machines) in machines_by_wave() {
                let expected = case.interpret(wave)?;
                case.emulate(&machines, |actual| {
                    compare(scalar, tolerance(scalar), rows, output(&expected), output(actual))
                })?;
            }
        }
        Ok(())
    });
}
