//! The emulator's layouts, beside AMD's and beside those that the compiler assumes.

use std::env;
use std::process::Command;

use wavelane_emu::{MatrixLayout, Strip};
use wavelane_isa::{Generation, Op, Wave};
use wavelane_matrix::{Packing, Position, Use};

use super::instructions;
use crate::harness::Machine;

const MATRICES: [&str; 4] = ["-A", "-B", "-C", "-D"];

/// Of all the tables that the calculator prints, so that they are checked where it is not installed.
const CALCULATORS_DIGEST: u64 = 0xf50d_1805_307d_2270;

/// FNV-1a, since the standard library's hashers may change.
fn extend_digest(digest: u64, text: &str) -> u64 {
    text.bytes().fold(digest, |digest, byte| (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// A matrix in the calculator's CSV: a line for each row, whose cells list the places of an element.
fn table(machine: Machine, op: Op, matrix: &str) -> Vec<String> {
    let (product, layout) = (op.product().unwrap(), MatrixLayout::of(op, machine.wave).unwrap());
    let ([tile, _, depth], is_factor) = (product.size.map(|size| size as usize), matches!(matrix, "-A" | "-B"));
    let bits = 8 * if is_factor { product.a } else { product.accumulator }.bytes();
    let copies = if is_factor && layout.has_copies { machine.lanes() as usize / 16 } else { 1 };
    let cell = |row: usize, column: usize| {
        let (Strip { register, first_lane, first_bit }, across) = match matrix {
            "-A" => (layout.factors[column], row),
            "-B" => (layout.factors[row], column),
            _ => (layout.sums[row], column),
        };
        let part = if bits == 32 { String::new() } else { format!(".[{}:{first_bit}]", first_bit + bits - 1) };
        let place = |copy: usize| format!("v{register}{{{}}}{part}", first_lane + across + 16 * copy);
        (0..copies).map(place).collect::<Vec<_>>().join(" ")
    };
    let (rows, columns) = (if matrix == "-B" { depth } else { tile }, if matrix == "-A" { depth } else { tile });
    (0..rows).map(|row| (0..columns).fold(row.to_string(), |line, column| line + "," + &cell(row, column))).collect()
}

#[test]
#[ignore = "needs AMD's matrix instruction calculator"]
fn amds_calculator_puts_every_element_where_the_emulator_does() {
    let calculator = env::var_os("WAVELANE_MATRIX_CALCULATOR").expect("set WAVELANE_MATRIX_CALCULATOR to its script");
    let (mut forms, mut elements, mut digest) = (0, 0, 0);
    for (machine, op) in instructions() {
        let generation = machine.target.generation;
        let architecture = match generation {
            Generation::Gfx9 => "cdna3",
            Generation::Gfx12 => "rdna4",
            _ => "rdna3",
        };
        for matrix in MATRICES {
            let mut command = Command::new("python3");
            command.arg(&calculator).args(["-a", architecture, "-i", op.mnemonic(generation), matrix, "-R", "--csv"]);
            let output = command.args(["-w", &machine.lanes().to_string()]).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let text = String::from_utf8(output.stdout).unwrap();
            let theirs: Vec<&str> = text.lines().filter(|line| line.starts_with(char::is_numeric)).collect();
            assert_eq!(table(machine, op, matrix), theirs, "{machine}: {op:?} {matrix}");
            elements += theirs.concat().matches(',').count();
            digest = extend_digest(digest, &theirs.concat());
        }
        forms += 1;
    }
    eprintln!("the calculator agrees on {elements} elements of {forms} instructions and wave sizes");
    assert_eq!(digest, CALCULATORS_DIGEST);
}

#[test]
fn the_layouts_have_the_digest_of_the_calculators() {
    let tables = instructions().flat_map(|(machine, op)| MATRICES.map(|matrix| table(machine, op, matrix).concat()));
    assert_eq!(tables.fold(0, |digest, table| extend_digest(digest, &table)), CALCULATORS_DIGEST);
}

#[test]
fn some_places_are_those_that_the_calculator_gave() {
    // The register, first lane and first bit of A's column 6, and of D's row 13.
    let cases = [
        (Op::VWmmaF32F16, Wave::W32, (3, 0, 0), (6, 16, 0)),
        (Op::VWmmaF16F16, Wave::W64, (3, 0, 0), (3, 16, 0)),
        (Op::VWmmaI32Iu8, Wave::W32, (1, 0, 16), (6, 16, 0)),
        (Op::VWmmaF32F16Gfx12, Wave::W32, (1, 16, 0), (5, 16, 0)),
        (Op::VWmmaF16F16Gfx12, Wave::W64, (1, 16, 0), (0, 48, 16)),
        (Op::VWmmaF32Fp8Bf8, Wave::W32, (1, 0, 16), (5, 16, 0)),
        (Op::VWmmaI32Iu8Gfx12, Wave::W64, (0, 32, 16), (1, 48, 0)),
        (Op::VMfmaF32Tile16F16, Wave::W64, (1, 16, 0), (1, 48, 0)),
        (Op::VMfmaI32Tile16I8, Wave::W64, (1, 0, 16), (1, 48, 0)),
        (Op::VMfmaF32Tile32Bf16, Wave::W64, (1, 32, 0), (5, 32, 0)),
        (Op::VMfmaI32Tile32I8, Wave::W64, (1, 0, 16), (5, 32, 0)),
    ];
    for (op, wave, factor, sum) in cases {
        let layout = MatrixLayout::of(op, wave).unwrap();
        let found = [layout.factors[6], layout.sums[13]].map(|it| (it.register, it.first_lane, it.first_bit));
        assert_eq!(found, [factor, sum], "{op:?} {wave:?}");
    }
}

/// The compiler may number the inner index as it likes, so long as A and B agree.
#[test]
fn the_compilers_fragments_fit_the_hardware() {
    for (machine, op) in instructions() {
        let (product, layout) = (op.product().unwrap(), MatrixLayout::of(op, machine.wave).unwrap());
        let unit = machine.target.matrix_unit.unwrap();
        let [a, b, sum] = product.shapes().map(|shape| unit.fragment(shape, machine.lanes()).unwrap());
        let is_dense = unit.packing(Use::Accumulator, product.accumulator) == Packing::Dense;
        let place = |strip: &Strip, across: u32, bytes: u32| {
            (strip.first_lane as u32 + across, (4 * strip.register as u32 + strip.first_bit / 8) / bytes)
        };
        for across in 0..product.size[0] {
            for (row, strip) in (0..).zip(&layout.sums) {
                let (lane, index) = place(strip, across, if is_dense { product.accumulator.bytes() } else { 4 });
                assert_eq!(sum.position(lane, index), Position { row, column: across }, "{machine}: {op:?}");
            }
            for strip in &layout.factors {
                let (first, index) = place(strip, 0, product.a.bytes());
                let inner = a.position(first, index).column;
                assert_eq!(a.position(first + across, index), Position { row: across, column: inner });
                assert_eq!(b.position(first + across, index), Position { row: inner, column: across });
            }
        }
    }
}
