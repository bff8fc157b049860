//! Runs ACO's code for cooperative matrices on the emulator. RADV's idea of which lane holds which element is proven on
//! hardware, so a right product confirms the emulator's.

use std::ffi::OsStr;
use std::process::Command;
use std::{env, fmt, fs};

use fastrand::Rng;
use tempfile::NamedTempFile;
use wavelane_emu::{BareShader, Launch};
use wavelane_isa::{Target, Wave};
use wavelane_memory::{AddressSpace, Region, View};

use crate::aco_binaries::run;
use crate::case::{Case, bytes_of, output, same_words};
use crate::settings::sweep;
use crate::tools::glslang;

#[derive(Clone, Copy)]
struct Element {
    name: &'static str,
    bytes: usize,
    /// Of a float.
    fraction_bits: Option<u32>,
}

const F16: Element = Element { name: "float16_t", bytes: 2, fraction_bits: Some(10) };
const F32: Element = Element { name: "float", bytes: 4, fraction_bits: Some(23) };
const BF16: Element = Element { name: "bfloat16_t", bytes: 2, fraction_bits: Some(7) };
const E4M3: Element = Element { name: "floate4m3_t", bytes: 1, fraction_bits: Some(3) };
const E5M2: Element = Element { name: "floate5m2_t", bytes: 1, fraction_bits: Some(2) };
const I8: Element = Element { name: "int8_t", bytes: 1, fraction_bits: None };
const U8: Element = Element { name: "uint8_t", ..I8 };
const I32: Element = Element { name: "int", bytes: 4, fraction_bits: None };

impl Element {
    /// Floats are small whole numbers, so that no sum is rounded. An integer addend is often close to a limit.
    fn random(self, random: &mut Rng) -> i64 {
        match self.name {
            "int8_t" => random.i64(-128..128),
            "uint8_t" => random.i64(0..256),
            "int" => (random.i32(0..2) << 31).wrapping_add(random.i32(-50_000..50_000)).into(),
            _ => random.i64(-3..=3),
        }
    }

    fn bytes_of(self, number: i64) -> Vec<u8> {
        let bits = match self.fraction_bits {
            Some(fraction_bits) if number != 0 => {
                let (sign_bit, single) = (8 * self.bytes as u32 - 1, (number.abs() as f32).to_bits());
                let bias = (1 << (sign_bit - fraction_bits - 1)) - 1;
                u32::from(number < 0) << sign_bit | (single - ((127 - bias) << 23)) >> (23 - fraction_bits)
            }
            _ => number as u32,
        };
        bits.to_le_bytes()[..self.bytes].into()
    }
}

struct Product {
    /// Of A, B, and both C and D.
    elements: [Element; 3],
    saturates: bool,
    /// Whether A, B, C and D lie in memory by columns.
    by_columns: [bool; 4],
    wave: u32,
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { saturates, by_columns, wave, .. } = self;
        let [a, b, sum] = self.elements.map(|element| element.name);
        write!(f, "{a} * {b} + {sum} in wave{wave}, saturating: {saturates}, by columns: {by_columns:?}")
    }
}

impl Product {
    /// Each matrix has 256 words to itself. They pass through shared memory, and come by address, since the emulator
    /// lacks RDNA4's buffer instructions and transposing loads. `addresses` declares `from` and `to`.
    fn source(&self, addresses: &str) -> String {
        let ([a, b, sum], wave) = (self.elements.map(|element| element.name), self.wave);
        let place = |at: usize| {
            format!("staged, {}, {}, {}", 256 * at, 4 * self.elements[at.min(2)].bytes, u8::from(self.by_columns[at]))
        };
        let [at_a, at_b, at_c, at_d] = [0, 1, 2, 3].map(place);
        let operands = if self.saturates { ", gl_MatrixOperandsSaturatingAccumulation" } else { "" };
        format!(
            "#version 460
            #extension GL_EXT_bfloat16 : require
            #extension GL_EXT_buffer_reference : require
            #extension GL_EXT_float_e4m3 : require
            #extension GL_EXT_float_e5m2 : require
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            #extension GL_KHR_cooperative_matrix : require
            #extension GL_KHR_memory_scope_semantics : require
            layout(local_size_x = {wave}) in;
            layout(buffer_reference) buffer Words {{ uint words[]; }};
            {addresses}
            shared uint staged[1024];
            void main() {{
                for (uint at = gl_LocalInvocationIndex; at < 768; at += {wave}) staged[at] = from.words[at];
                barrier();
                coopmat<{a}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
                coopmat<{b}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
                coopmat<{sum}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
                coopMatLoad(a, {at_a});
                coopMatLoad(b, {at_b});
                coopMatLoad(c, {at_c});
                coopMatStore(coopMatMulAdd(a, b, c{operands}), {at_d});
                barrier();
                for (uint at = gl_LocalInvocationIndex; at < {}; at += {wave}) to.words[at] = staged[768 + at];
            }}",
            64 * self.elements[2].bytes
        )
    }

    fn in_memory(&self, at: usize, matrix: &[[i64; 16]; 16]) -> Vec<u8> {
        let element = |n: usize| if self.by_columns[at] { matrix[n % 16][n / 16] } else { matrix[n / 16][n % 16] };
        let mut bytes: Vec<u8> = (0..256).flat_map(|n| self.elements[at.min(2)].bytes_of(element(n))).collect();
        bytes.resize(1024, 0);
        bytes
    }

    /// A, B and C in memory, and the D that they should give.
    fn input_and_expected(&self) -> (Vec<u8>, Vec<u8>) {
        let mut random = Rng::with_seed(1);
        let inputs = self.elements.map(|element| [(); 16].map(|()| [(); 16].map(|()| element.random(&mut random))));
        let [a, b, c] = &inputs;
        let sum = |row: usize, column: usize| {
            let sum = c[row][column] + (0..16).map(|inner| a[row][inner] * b[inner][column]).sum::<i64>();
            if self.saturates { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum }
        };
        let expected = self.in_memory(3, &std::array::from_fn(|row| std::array::from_fn(|column| sum(row, column))));
        ((0..3).flat_map(|at| self.in_memory(at, &inputs[at])).collect(), expected)
    }

    fn check(&self) -> Result<(), String> {
        let (input, expected) = self.input_and_expected();
        let source = self.source("layout(push_constant) uniform Addresses { Words from, to; };");
        let mut case = Case::new("product", glslang(&source), 1, input, 1024);
        case.dispatch.push_constants =
            [0, 1].map(|binding| case.dispatch.address(binding).unwrap().to_le_bytes()).concat();
        same_words(&expected, output(&run(&case, self.wave)?))
    }

    /// The addresses are constants, so the code reads no user SGPR and nothing depends on how this Mesa assigns them.
    fn check_with(&self, aco_stats: &OsStr, family: &str, target: &'static Target) -> Result<(), String> {
        let ((input, expected), [from, to]) = (self.input_and_expected(), [1_u64 << 32, 2 << 32]);
        let module = glslang(&self.source(&format!("Words from = Words({from}ul), to = Words({to}ul);")));
        let (code, statistic) = listed_code(aco_stats, family, &module, self.wave);
        let wave = Wave::from_lanes(self.wave).unwrap();
        let shader = BareShader {
            target,
            wave,
            code: &code,
            resources: [statistic("VGPRs").div_ceil(target.descriptor_vgpr_unit(wave)) - 1, 0],
            group_size: [self.wave, 1, 1],
            lds_bytes: statistic("LDS size"),
            scratch_bytes: 0,
        };
        let (mut memory, result) = (AddressSpace::default(), View::copy_of(&[0; 1024]).unwrap());
        memory.map(Region { name: "from".into(), address: from, view: View::copy_of(&input).unwrap() }).unwrap();
        memory.map(Region { name: "to".into(), address: to, view: result.clone() }).unwrap();
        let launch = Launch::new([1; 3], shader.group_size, &[]);
        shader.load().and_then(|kernel| kernel.launch(&launch, &memory)).map_err(|error| error.to_string())?;
        same_words(&expected, &result.to_vec())
    }
}

/// The code, and the statistic that a name gives. It comes from the listing, since the layout of the pipeline cache
/// changes between releases of Mesa.
pub fn listed_code(
    aco_stats: &OsStr,
    family: &str,
    module: &[u8],
    wave: u32,
) -> (Vec<u8>, impl Fn(&str) -> u32 + use<>) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, module).unwrap();
    let mut command = Command::new(aco_stats);
    command.env("FAMILY", family).args(["-n", "0", "-d", "Assembly", "-w", &wave.to_string()]).arg(file.path());
    let done = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [line, listing] = [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(done.status.success(), "{command:?} failed:\n{line}{listing}");
    let statistics: serde_json::Value = serde_json::from_str(&line).unwrap();
    let statistic = move |name: &str| statistics[name].as_u64().unwrap() as u32;
    // Mesa's disassembler calls some good instructions invalid, and does not indent those.
    let instructions = listing.lines().filter(|line| line.starts_with(['\t', '(']));
    let encodings = instructions.filter_map(|line| line.rsplit_once(';'));
    let words = encodings.flat_map(|(_, words)| words.split_whitespace());
    let code = bytes_of(words.map(|word| u32::from_str_radix(word, 16).unwrap()));
    assert_eq!(code.len() as u32, statistic("Code size"), "the listing has another form:\n{listing}");
    (code, statistic)
}

/// Those of f16, of 8-bit integers and of `more_floats`, at both widths.
fn products(more_floats: &[[Element; 3]]) -> Vec<Product> {
    let floats = [[F16, F16, F32], [F16; 3]].iter().chain(more_floats).map(|&elements| (elements, false));
    let integers = [([I8, I8, I32], false), ([I8, U8, I32], true), ([U8, I8, I32], true), ([U8, U8, I32], false)];
    let mut products = Vec::new();
    for (elements, saturates) in floats.chain(integers) {
        for by_columns in [[false, true, false, false], [true, false, true, true]] {
            products.extend([32, 64].map(|wave| Product { elements, saturates, by_columns, wave }));
        }
    }
    products
}

/// Mesa 25.0 has no cooperative matrices for RDNA4: it compiles them with RDNA3's layouts.
#[test]
#[ignore = "needs aco-stats and glslang"]
fn acos_products_on_rdna3_are_the_hosts() {
    sweep("matrix products are right in ACO's code", &products(&[]), Product::check);
}

#[test]
#[ignore = "needs glslang, and an aco-stats on a newer Mesa"]
fn a_newer_acos_products_on_rdna3_and_rdna4_are_the_hosts() {
    let aco_stats = env::var_os("WAVELANE_NEW_ACO").expect("set WAVELANE_NEW_ACO to what `measure new-aco` prints");
    let bf16 = [[BF16, BF16, F32], [BF16; 3]];
    let fp8 = [[E4M3, E4M3, F32], [E4M3, E5M2, F32], [E5M2, E4M3, F32], [E5M2, E5M2, F32]];
    for (name, family, floats) in
        [("gfx1100", "navi31", bf16.to_vec()), ("gfx1201", "gfx1201", [&bf16[..], &fp8].concat())]
    {
        let target = Target::by_name(name).unwrap();
        sweep(&format!("matrix products are right in a newer ACO's code for {name}"), &products(&floats), |product| {
            product.check_with(&aco_stats, family, target)
        });
    }
}
