//! Kernels for the features that neither the corpus nor the random kernels cover well.

use fastrand::Rng;
use wavelane::{Binding, Listing};

use crate::case::{Case, bytes_of, output, same_words};
use crate::settings::{machines, machines_by_wave};
use crate::tools::{assemble, glslang, vk_run};

fn input() -> Vec<u32> {
    let mut random = Rng::with_seed(1);
    (0..1024).map(|_| random.u32(..)).collect()
}

/// Requires these bytes of the interpreter and of compiled code.
pub fn expect(case: &Case, expected: &[u8]) {
    let judge = |done: &wavelane::Dispatch| same_words(expected, output(done));
    for (wave, machines) in machines_by_wave() {
        let interpreted = case.interpret(wave).and_then(|done| judge(&done));
        interpreted.unwrap_or_else(|problem| panic!("on the interpreter: {problem}"));
        case.emulate(&machines, judge).unwrap_or_else(|problem| panic!("on the emulator: {problem}"));
    }
}

fn like_the_driver(name: &str, source: &str) {
    let case = Case::new(name, glslang(source), 4, bytes_of(input()), 4096);
    expect(&case, &vk_run(&case.module, &bytes_of(input())));
}

/// One workgroup of 64 lanes, which write a word each.
fn one_word_a_lane(name: &str, module: Vec<u8>) -> Case {
    Case::new(name, module, 1, bytes_of(input()), 256)
}

#[test]
#[ignore = "needs glslang and vk-run"]
fn layouts() {
    like_the_driver("layouts", include_str!("../../kernels/layouts.comp"));
}

#[test]
#[ignore = "needs glslang and vk-run"]
fn atomics() {
    like_the_driver("atomics", include_str!("../../kernels/atomics.comp"));
}

#[test]
#[ignore = "needs glslang"]
fn aliased_shared_memory() {
    let (case, bytes) =
        (one_word_a_lane("aliasing", glslang(include_str!("../../kernels/aliasing.comp"))), bytes_of(input()));
    expect(&case, &bytes_of((0..64).map(|lane| bytes[2 + 3 * lane].into())));
}

#[test]
#[ignore = "needs glslang"]
fn addresses_and_buffer_arrays() {
    let mut case = one_word_a_lane("addresses", glslang(include_str!("../../kernels/addresses.comp")));
    let list = case.dispatch.bind(9, Vec::new()).address(9).unwrap();
    let nodes = (0..32).flat_map(|node| [list + 16 * ((node + 7) % 32), 1000 * node]);
    case.dispatch.bind(9, nodes.flat_map(u64::to_le_bytes).collect());
    case.dispatch.push_constants = [list, case.dispatch.address(0).unwrap()].map(u64::to_le_bytes).concat();
    for element in 0..3 {
        case.dispatch.bind(Binding { set: 0, binding: 2, element }, bytes_of(vec![50 + element; 2 + element as usize]));
        case.dispatch.bind(Binding { set: 1, binding: 0, element }, bytes_of([0, 300 * element]));
    }
    let result = |(lane, word): (u32, u32)| word.wrapping_add(lane % 5 * 7000 + 1 + lane % 3 + 52 + lane % 2 * 300);
    expect(&case, &bytes_of((0..64).zip(input()).map(result)));
}

#[test]
#[ignore = "needs glslang"]
fn an_address_whose_parts_are_odd() {
    let mut case = one_word_a_lane("odd-address", glslang(include_str!("../../kernels/odd-address.comp")));
    case.dispatch.push_constants = [case.dispatch.address(0).unwrap() + 2, 6].map(u64::to_le_bytes).concat();
    expect(&case, &bytes_of([input()[2] ^ input()[3]; 64]));
}

#[test]
#[ignore = "needs spirv-as"]
fn null_is_no_shared_address_and_a_byte_offset_may_realign_a_pointer() {
    let mut case = one_word_a_lane("raw-pointers", assemble(include_str!("../../kernels/raw-pointers.spvasm")));
    case.dispatch.push_constants = [case.dispatch.address(0).unwrap() + 1, 3].map(u64::to_le_bytes).concat();
    expect(&case, &bytes_of((0..64).map(|lane| if lane % 2 == 1 { input()[1] } else { 0 })));
}

#[test]
#[ignore = "needs glslang"]
fn specialisation() {
    let mut case = one_word_a_lane("specialised", glslang(include_str!("../../kernels/specialised.comp")));
    case.specialisations = (0..).zip([64, (-7i32 as u32).into(), 2.5f32.to_bits().into(), 1, 5 << 32]).collect();
    expect(&case, &bytes_of((0..64u32).map(|lane| (lane % 7).pow(2) + 10 + 5 - 3)));
}

#[test]
#[ignore = "needs glslang"]
fn what_vulkan_1_3_requires() {
    let (module, input) = (glslang(include_str!("../../kernels/vulkan-1.3.comp")), input());
    let mut case = Case::new("vulkan-1.3", module, 3, bytes_of(input.clone()), 256);
    let mailbox = case.dispatch.bind(9, vec![0; 4 + 3 * 256]).address(9).unwrap();
    (case.dispatch.push_constants, case.specialisations) = (mailbox.to_le_bytes().to_vec(), vec![(0, 64)]);
    let dot = |word: u32| word.to_be_bytes().into_iter().zip(1..).map(|(byte, by)| u32::from(byte) * by).sum::<u32>();
    let sum = |lane: usize| (0..3).map(|group| dot(input[64 * group + lane]) + input[0] % 8 + 3).sum();
    for is_robust in [false, true] {
        expect(&Case { is_robust, ..case.clone() }, &bytes_of((0..64).map(sum)));
    }
}

#[test]
#[ignore = "needs glslang and spirv-as"]
fn layouts_and_variable_pointers_in_buffers_that_are_too_small() {
    let layouts = Case::new("short-layouts", glslang(include_str!("../../kernels/layouts.comp")), 4, Vec::new(), 4096);
    let pointers = one_word_a_lane("short-pointers", assemble(include_str!("../../kernels/variable-pointers.spvasm")));
    for mut case in [layouts, pointers] {
        case.is_robust = true;
        for bytes in [0, 6, 101, 1000] {
            case.dispatch.bind(0, bytes_of(input())[..bytes].to_vec());
            case.assert_agrees();
        }
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn variable_pointers() {
    let (case, input) = (
        one_word_a_lane("variable-pointers", assemble(include_str!("../../kernels/variable-pointers.spvasm"))),
        input(),
    );
    let result = |lane: usize| if lane % 3 == 1 { 1 } else { input[lane + lane % 3].wrapping_add(lane as u32 % 3) };
    expect(&case, &bytes_of((0..64).map(result)));
}

#[test]
#[ignore = "needs glslang"]
fn a_loop_that_is_too_long_for_a_short_branch() {
    let steps: String = (0..7000).map(|at| format!("x = x * (x >> 7) + {}u;\n", 100_000 + at)).collect();
    let source = format!(
        "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Input {{ uint given[]; }};
        layout(binding = 1) buffer Output {{ uint result[]; }};
        void main() {{
            uint lane = gl_LocalInvocationIndex, x = given[lane];
            for (uint trip = 0; trip < 2 + lane % 3; trip++) {{ if (lane >= 32 * trip) {{ {steps} }} x ^= trip; }}
            result[lane] = x;
        }}"
    );
    let case = one_word_a_lane("long-loop", glslang(&source));
    for machine in machines() {
        let text = case.compiler().list(&case.module, &case.options(&machine), Listing::Assembly).unwrap();
        assert!(text.matches("s_setpc_b64").count() >= 2, "{machine:?} needed no long branches");
    }
    case.agrees().unwrap();
}
