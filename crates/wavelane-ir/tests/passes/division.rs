use wavelane_ir::{Frontend, Op, PassControl, Ty};

use crate::machine::{output, run};
use crate::random::Random;

#[test]
fn every_expansion_of_a_division_gives_the_quotient_and_the_remainder() {
    let (mut random, mut frontend) = (Random::new(1), Frontend::default());
    for case in 0..4000 {
        let [wide, signed, constant] = [1, 2, 4].map(|bit| case & bit != 0);
        let number = |random: &mut Random| if wide { random.pair() } else { random.word().into() };
        let divisor = number(&mut random).max(1);
        let mask = if random.below(2) == 0 { u32::MAX } else { u32::MAX >> random.below(32) };
        let kernel =
            frontend.build(&mut PassControl::disabling(if case & 8 != 0 { &[] } else { &["all"] }), |builder| {
                let ty = if wide { Ty::W2 } else { Ty::W1 };
                let [a, b] = [0, 8].map(|byte| if wide { builder.argument64(byte) } else { builder.argument(byte) });
                let a = if wide { a } else { builder.binary_imm(Op::And, a, mask) };
                let b = if constant { builder.integer(ty, divisor) } else { b };
                let quotient = builder.divide(signed, a, b);
                let remainder = builder.remainder(signed, a, b);
                output(builder, 0, quotient);
                output(builder, 8, remainder);
            });
        for _ in 0..8 {
            let near_multiple = (number(&mut random) / divisor * divisor).wrapping_sub(random.below(2).into());
            let choices = [number(&mut random), near_multiple];
            let a = random.pick(&choices) & if wide { u64::MAX } else { mask.into() };
            let expected = match (signed, wide) {
                (false, _) => a / divisor,
                (true, true) => (a as i64).wrapping_div(divisor as i64) as u64,
                (true, false) => ((a as i32).wrapping_div(divisor as i32) as u32).into(),
            };
            let memory = run(kernel, &[a as u32, (a >> 32) as u32, divisor as u32, (divisor >> 32) as u32]);
            assert_eq!(memory[..8], expected.to_le_bytes(), "{a} / {divisor} in\n{kernel}");
            let remainder = a.wrapping_sub(expected.wrapping_mul(divisor)) & if wide { u64::MAX } else { 0xffff_ffff };
            assert_eq!(memory[8..16], remainder.to_le_bytes(), "{a} % {divisor} in\n{kernel}");
        }
    }
}
