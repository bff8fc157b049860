//! Three of llama.cpp's kernels at a model's sizes, against arithmetic on the host.

use std::fs;

use fastrand::Rng;
use wavelane::Dispatch;
use wavelane_interp::Scalar;

use crate::case::{Case, bytes_of, words};
use crate::settings::machines_by_wave;
use crate::tools::CORPUS;

const COLUMNS: u32 = 4096;
const HALF: Scalar = Scalar::F16;

fn random_floats(random: &mut Rng, count: u32, reach: f32) -> Vec<f32> {
    (0..count).map(|_| (random.f32() * 2.0 - 1.0) * reach).collect()
}

fn buffer(floats: &[f32]) -> Vec<u8> {
    bytes_of(floats.iter().map(|float| float.to_bits()))
}

/// `expected` holds each result with the error that it may have.
fn check(name: &str, specialisations: &[(u32, u64)], dispatch: Dispatch, output: u32, expected: &[(f64, f64)]) {
    let judge = |done: &Dispatch| {
        let actual = words(done.buffer(output).unwrap()).map(|word| f64::from(f32::from_bits(word)));
        let close = |ours: f64, (right, error): (f64, f64)| (ours - right).abs() <= error;
        match actual.zip(expected).enumerate().find(|&(_, (ours, &right))| !close(ours, right)) {
            Some((index, (ours, (right, _)))) => Err(format!("result {index} is {ours}, not {right}")),
            None => Ok(()),
        }
    };
    let mut case =
        Case::with_dispatch(name, fs::read(CORPUS.join(format!("ggml/{name}.O.comp.spv"))).unwrap(), dispatch);
    case.dispatch.bind(output, vec![0; 4 * expected.len()]);
    case.specialisations = specialisations.to_vec();
    for (wave, machines) in machines_by_wave() {
        let outcome = case.interpret(wave).and_then(|done| judge(&done)).and_then(|()| case.emulate(&machines, judge));
        outcome.unwrap_or_else(|problem| panic!("{name} in wave{wave}: {problem}"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn softmax() {
    let (rows, scale, mut random) = (32, 0.125f32, Rng::with_seed(1));
    let (scores, mask) =
        (random_floats(&mut random, rows * COLUMNS, 40.0), random_floats(&mut random, rows * COLUMNS, 2.0));
    let logits: Vec<_> =
        scores.iter().zip(&mask).map(|(&score, &bias)| f64::from(score * scale) + f64::from(bias)).collect();
    let expected = logits.chunks(COLUMNS as usize).flat_map(|row| {
        let sum: f64 = row.iter().map(|logit| logit.exp()).sum();
        row.iter().map(move |logit| (logit.exp() / sum, 1e-5 * logit.exp() / sum))
    });

    let mut dispatch = Dispatch::new([rows, 1, 1]);
    dispatch.bind(0, buffer(&scores)).bind(1, buffer(&mask)).bind(2, vec![0; 4]);
    let (shape, mask_strides) = ([COLUMNS, rows, COLUMNS, rows, 1, 1, 1], [COLUMNS, rows * COLUMNS, rows * COLUMNS]);
    dispatch.push_constants = bytes_of([&shape[..], &mask_strides, &[scale.to_bits(), 0, 0, 0, 0, rows, 0]].concat());
    check("soft_max_f32", &[(0, 128)], dispatch, 3, &expected.collect::<Vec<_>>());
}

#[test]
#[ignore = "needs the corpus"]
fn rms_norm() {
    let (rows, epsilon, mut random) = (16, 1e-5f32, Rng::with_seed(2));
    let (values, weights) = (random_floats(&mut random, rows * COLUMNS, 3.0), random_floats(&mut random, COLUMNS, 1.0));
    let residuals = random_floats(&mut random, rows * COLUMNS, 1.0);
    let normalised = values.chunks(COLUMNS as usize).flat_map(|row| {
        let mean_square = row.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() / f64::from(COLUMNS);
        let scale = (mean_square + f64::from(epsilon)).sqrt().recip();
        row.iter().zip(&weights).map(move |(&value, &weight)| scale * f64::from(value) * f64::from(weight))
    });
    let expected: Vec<_> =
        normalised.zip(&residuals).map(|(value, &residual)| (value + f64::from(residual), 1e-5)).collect();

    let mut dispatch = Dispatch::new([rows, 1, 1]);
    dispatch.bind(0, buffer(&values)).bind(1, buffer(&weights)).bind(3, buffer(&residuals)).bind(4, vec![0; 4]);
    let tensor = |rows| [COLUMNS, rows, 1, 1, 1, COLUMNS, rows * COLUMNS, rows * COLUMNS];
    let fields = [&[rows * COLUMNS][..], &tensor(rows), &tensor(1), &tensor(rows), &[0, epsilon.to_bits(), 0, 0]];
    dispatch.push_constants = bytes_of(fields.concat());
    check("rms_norm_mul_add_f32", &[(1, 1)], dispatch, 2, &expected);
}

/// Rounds to a half, and gives its bytes and its value.
fn half(value: f64) -> ([u8; 2], f64) {
    let bits = HALF.encode_float(value);
    ((bits as u16).to_le_bytes(), HALF.decode_float(bits))
}

#[test]
#[ignore = "needs the corpus"]
fn q4_0_matrix_times_vector() {
    let (rows, mut random) = (256, Rng::with_seed(3));
    // The vector is in q8_1, four blocks at a time: each block's scale and scaled sum, then 32 bytes for each.
    let (mut vector_bytes, mut vector) = (Vec::new(), Vec::new());
    for _ in 0..COLUMNS / 128 {
        let quants: Vec<_> = (0..128).map(|_| random.i8(-63..=63)).collect();
        for block in quants.chunks(32) {
            // With a power of two as the scale, a half holds the sum exactly.
            let (scale_bytes, scale) = half(2f64.powi(-random.i32(4..8)));
            vector.extend(block.iter().map(|&quant| f64::from(quant) * scale));
            vector_bytes.extend([scale_bytes, half(vector[vector.len() - 32..].iter().sum()).0].concat());
        }
        vector_bytes.extend(quants.iter().map(|&quant| quant as u8));
    }
    // A q4_0 block is a scale and 16 bytes: the low nibbles are the first 16 weights, offset by 8.
    let (mut matrix_bytes, mut weights) = (Vec::new(), Vec::new());
    for _ in 0..rows * COLUMNS / 32 {
        let ((scale_bytes, scale), quants) = (half(0.02 * random.f64()), random.u128(..).to_le_bytes());
        matrix_bytes.extend(scale_bytes.iter().chain(&quants));
        weights
            .extend([0, 4].iter().flat_map(|shift| quants.map(|byte| (f64::from(byte >> shift & 15) - 8.0) * scale)));
    }
    let product = |row: &[f64]| (row.iter().zip(&vector).map(|(weight, value)| weight * value).sum(), 1e-4);
    let expected: Vec<_> = weights.chunks(COLUMNS as usize).map(product).collect();

    let mut dispatch = Dispatch::new([rows / 2, 1, 1]);
    dispatch.bind(0, matrix_bytes).bind(1, vector_bytes).bind(3, vec![0; 4]).bind(4, vec![0; 4]);
    dispatch.push_constants =
        bytes_of([COLUMNS, COLUMNS, COLUMNS, rows, rows * COLUMNS, COLUMNS, rows, 0, 0, 1, 1, 1, 1]);
    check("mul_mat_vec_q4_0_q8_1_f32_subgroup_no_shmem", &[(1, 2)], dispatch, 2, &expected);
}
