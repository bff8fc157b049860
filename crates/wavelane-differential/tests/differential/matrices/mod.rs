//! Random kernels of cooperative matrices, for each product of each machine. Their numbers are small and whole, so
//! every sum is exact.

mod generate;

use fastrand::Rng;
use wavelane::Dispatch;
use wavelane_interp::{FloatFormat, Scalar};
use wavelane_isa::Target;
use wavelane_matrix::{Element, Product};
use wavelane_shapes::assemble;

use crate::case::{Case, Stress, output, same_words};
use crate::settings::{Machine, machines, seeds, sweep};
use generate::{REGION_BYTES, SLOT_BYTES, SLOTS};

fn scalar(element: Element) -> Scalar {
    match element {
        Element::F16 => Scalar::F16,
        Element::F32 => Scalar::F32,
        Element::BFloat16 => Scalar::Float(FloatFormat::BFloat16),
        Element::Float8E4M3 => Scalar::Float(FloatFormat::Float8E4M3),
        Element::Float8E5M2 => Scalar::Float(FloatFormat::Float8E5M2),
        Element::I8 | Element::U8 => Scalar::Int(8),
        Element::I32 | Element::U32 => Scalar::Int(32),
    }
}

/// A region for each of A, B and C, and then words of zeros.
fn input(product: &Product, random: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    for element in [product.a, product.b, product.accumulator] {
        for _ in 0..REGION_BYTES / element.bytes() {
            let bits = match scalar(element) {
                float @ Scalar::Float(_) => float.encode_float(random.i32(-1..=1).into()),
                // Near the ends of the range, where a sum wraps or saturates.
                Scalar::Int(32) => (random.u32(..4) << 30).wrapping_add_signed(random.i32(-99_999..99_999)).into(),
                _ => random.u64(..),
            };
            bytes.extend(&bits.to_le_bytes()[..element.bytes() as usize]);
        }
    }
    bytes.resize(bytes.len() + 1024, 0);
    bytes
}

fn agrees(machine: &Machine, product: &Product, seed: u64) -> Result<(), String> {
    let mut random = Rng::with_seed(seed);
    let text = generate::kernel(product, machine.wave, &mut random);
    let mut dispatch = Dispatch::new([1, 1, 1]);
    dispatch.bind(0, input(product, &mut random)).bind(1, vec![0; 2 * (SLOTS * SLOT_BYTES) as usize]);
    dispatch.push_constants = vec![0; 16];
    dispatch.push_address(0, 0).push_address(8, 1);
    let mut case = Case::with_dispatch(format!("matrices-{}-{seed}", machine.target), assemble(&text), dispatch);
    // One product on RDNA3 names as many VGPRs as `FewRegisters` leaves in all.
    case.stress = Some(Stress::of_seed(seed)).filter(|&it| it != Stress::FewRegisters).unwrap_or(Stress::None);
    case.is_robust = seed.is_multiple_of(5);
    let expected = case.interpret_as(machine)?;
    case.emulate(std::slice::from_ref(machine), |actual| same_words(output(&expected), output(actual)))
}

#[test]
fn random_matrix_kernels_agree() {
    let of_machine = |machine: Machine| {
        let products = Target::by_name(&machine.target).unwrap().matrix_unit.into_iter().flat_map(|it| it.products());
        products.map(move |product| (machine.clone(), product))
    };
    let pairs: Vec<_> = machines().into_iter().flat_map(of_machine).collect();
    // Each seed has one pair, so that a run of seeds meets them all.
    sweep("matrix kernels agree", &seeds(0..3 * pairs.len() as u64), |&seed| {
        let (machine, product) = &pairs[seed as usize % pairs.len()];
        agrees(machine, product, seed).map_err(|problem| format!("{product}: {problem}"))
    });
}
