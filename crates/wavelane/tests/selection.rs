//! The kind of code that the compiler picks. The differential tests check that it computes the right thing.

use wavelane::{Compiler, Dispatch, Interpreter, Listing, Options, Shader, SourceOptions};

fn spirv(lanes: u32, body: &str) -> Vec<u8> {
    let source = format!(
        "@group(0) @binding(0) var<storage, read> input: array<u32, 4096>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32, 64>;
        @compute @workgroup_size({lanes})
        fn main(
            @builtin(local_invocation_index) i: u32,
            @builtin(subgroup_invocation_id) lane: u32,
            @builtin(workgroup_id) group: vec3u,
        ) {{ {body} }}"
    );
    Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap().spirv().to_vec()
}

struct Assembly(String);

impl Assembly {
    fn of(lanes: u32, body: &str) -> Self {
        Self(Compiler::new().list(&spirv(lanes, body), &Options::default(), Listing::Assembly).unwrap())
    }

    #[track_caller]
    fn has(&self, present: &[&str], absent: &[&str]) {
        for part in present {
            assert!(self.0.contains(part), "no {part} in\n{}", self.0);
        }
        for part in absent {
            assert!(!self.0.contains(part), "{part} in\n{}", self.0);
        }
    }
}

#[test]
fn uniform_work_stays_on_the_scalar_unit() {
    let body = "var sum = 0u;
        for (var at = 0u; at < input[0]; at++) { sum += input[at & 255u] * group.x; }
        output[i] = sum;";
    Assembly::of(64, body).has(&["s_mul_i32", "s_cbranch_scc"], &["global_load", "v_mul", "v_cmp", "exec"]);
}

#[test]
fn memory_that_the_kernel_writes_is_never_read_by_a_scalar_load() {
    Assembly::of(64, "output[i] = output[group.x & 63u] + 1u;").has(&["global_load_b32"], &[]);
}

#[test]
fn a_divergent_loop_keeps_its_counter_scalar_and_takes_a_copy_out() {
    let body = "var at = 0u; while input[at & 255u] < i { at++; } output[i] = at;";
    Assembly::of(64, body).has(&["s_add_i32", "s_load_b32", "v_mov_b32", "exec"], &["global_load", "v_add"]);
}

#[test]
fn only_a_wave_with_lanes_off_needs_a_frame_round_a_reduction() {
    let body = "output[i] = subgroupAdd(input[i]);";
    Assembly::of(64, body).has(&["row_mirror"], &["exec", "v_cndmask"]);
    Assembly::of(48, body).has(&["row_mirror", "s_or_saveexec_b32", "v_cndmask"], &[]);
}

#[test]
fn a_shuffle_by_the_lane_number_goes_into_its_user() {
    let body = "let x = input[i]; output[i] = max(x, subgroupShuffle(x, (lane & 28u) + 3u - lane % 4u));";
    Assembly::of(64, body).has(&["v_max_u32_dpp"], &["ds_", "v_mov_b32_dpp"]);
    Assembly::of(64, "output[i] = subgroupShuffle(input[i], group.x);").has(&["v_readlane_b32"], &["ds_"]);
    Assembly::of(64, "output[i] = subgroupShuffle(i, input[i]);").has(&["ds_bpermute_b32"], &[]);
}

#[test]
fn neighbouring_operations_share_an_instruction() {
    let floats = "let a = bitcast<f32>(input[i]); let b = bitcast<f32>(input[i + 64u]);
        output[i] = bitcast<u32>(saturate(a * abs(b) - a));";
    Assembly::of(64, floats).has(&["v_fma_f32", "clamp"], &["v_mul_f32", "v_max", "v_xor", "v_and"]);
    let integers = "output[i] = (input[i] << 3u) | input[i + 64u];";
    Assembly::of(64, integers).has(&["v_lshl_or_b32"], &["v_or_b32"]);
}

/// Reads each value in order and then in reverse, inside a divergent branch, so that all are live in between.
fn keep_alive(count: u32, index: &str) -> String {
    let loads = (0..count).map(|at| format!("let v{at} = input[{index} + {}u] * 77u; x = x * x + v{at};", 8 * at));
    let uses = (0..count).rev().map(|at| format!("x = (x * x) ^ v{at};"));
    let (loads, uses): (String, String) = (loads.collect(), uses.collect());
    format!("var x = i; {loads} if x % 3u != 0u {{ {uses} }} output[i] = x;")
}

#[test]
fn more_live_values_than_registers_are_spilled_and_come_back() {
    for (index, spill) in [("i", "scratch_store"), ("(group.x & 1u)", "v_writelane_b32")] {
        let body = keep_alive(300, index);
        Assembly::of(64, &body).has(&[spill], &[]);

        let (module, options) = (spirv(64, &body), Options::default());
        let input = (0..4096u32).flat_map(|at| at.wrapping_mul(0x9e37_79b9).to_le_bytes());
        let mut emulated = Dispatch::new([1, 1, 1]);
        emulated.bind(0, input.collect::<Vec<u8>>()).bind(1, vec![0; 256]);
        let mut interpreted = emulated.clone();
        Compiler::new().compile(&module, &options).unwrap().emulate(&mut emulated).unwrap();
        Interpreter::default().run(&module, &options, &mut interpreted).unwrap();
        assert_eq!(emulated.buffer(1), interpreted.buffer(1));
    }
}

#[test]
fn on_cdna_a_wide_scalar_load_keeps_its_address_for_a_replay() {
    let mut options = Options::default();
    options.target = "gfx942".into();
    let text = Compiler::new().list(&spirv(64, "output[i] = input[i];"), &options, Listing::Assembly).unwrap();
    Assembly(text).has(&["s_load_dwordx4 s[4:7], s[0:1]"], &[]);
}

#[test]
fn a_sum_of_products_accumulates_in_place_and_in_pairs() {
    let body = "var sums = bitcast<vec2f>(vec2(input[i], input[i + 64u]));
        let x = bitcast<vec4f>(vec4(input[i + 128u], input[i + 192u], input[i + 256u], input[i + 320u]));
        sums = fma(x.xy, x.zw, sums);
        output[i] = bitcast<u32>(sums.x * sums.y * x.x * x.y * x.z * x.w);";
    Assembly::of(64, body).has(&["v_dual_fmac_f32"], &["v_fma_f32"]);
}
