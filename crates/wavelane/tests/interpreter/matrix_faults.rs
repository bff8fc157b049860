//! What is wrong with a kernel on cooperative matrices, and what only looks so.

use wavelane_interp::{Dispatch, ErrorKind, Fault, FaultKind, Program};
use wavelane_shapes::mutate;
use wavelane_spirv::Module;

use crate::common::{dispatch, zeros};
use crate::matrix_kernel::{Kernel, MACHINES, Machine, RDNA3};
use crate::numbers::pack;

const LOAD: &str = "%m = load A:i32:16x16 0:i32[0] rows #16";
const SUBGROUP_BARRIER: &str = "OpControlBarrier %u3 %u3 #264";
const BARRIER: &str = "OpControlBarrier %u2 %u2 #264";

/// Binding 0 counts to 256, and binding 1 is as large.
fn run(kernel: Kernel, machine: Machine, adjust: impl Fn(&mut Dispatch)) -> Result<Vec<u8>, Fault> {
    kernel.try_run(machine, &[pack("i32", 0..256), vec![0; 1024]], adjust)
}

#[track_caller]
fn assert_fault(kernel: Kernel, kind: FaultKind, message: &str) {
    let fault = run(kernel, RDNA3, |_| {}).unwrap_err();
    assert!(fault.kind() == kind && fault.to_string().contains(message), "{fault}");
}

fn when(condition: &str, arm: &str) -> String {
    format!(
        "OpSelectionMerge %2 None; OpBranchConditional {condition} %1 %2
        %1 = OpLabel; {arm}; OpBranch %2; %2 = OpLabel"
    )
}

#[test]
fn the_whole_subgroup_must_take_part() {
    let others = "%b = OpConstantNull B:i32:16x16; %c = OpConstantNull C:i32:16x16";
    for (name, statement) in [
        ("load", "%x = load A:i32:16x16 0:i32[0] rows #16"),
        ("store", "store 1:i32[0] %m rows #16"),
        ("multiply-add", "%x = multiply C:i32:16x16 %m %b %c"),
    ] {
        let body = &format!("{LOAD}; %few = OpULessThan %bool %lane #30; {}", when("%few", statement));
        let kernel = Kernel { globals: others, ..Kernel::new(body) };
        let message =
            format!("this matrix {name} needs all 32 lanes of its subgroup, but is reached without lanes 30-31");
        assert_fault(kernel, FaultKind::DivergentBarrier, &message);
        run(kernel, RDNA3, |dispatch| dispatch.checks.barriers = false).unwrap();
    }
    let partial = Kernel { lanes: Some(40), ..Kernel::new(LOAD) };
    assert_fault(partial, FaultKind::DivergentBarrier, "the workgroup leaves it only 8");

    let body = &format!("%first = OpULessThan %bool %lane #32; {}", when("%first", LOAD));
    run(Kernel { lanes: Some(40), ..Kernel::new(body) }, RDNA3, |_| {}).unwrap();
}

#[test]
fn the_lanes_must_agree_on_the_pointer_and_the_stride() {
    for (body, message) in [
        ("%m = load A:i32:4x4 0:i32[%low] rows #4", "the pointer of this matrix load must be the same"),
        ("%m = load A:i32:4x4 0:i32[0] rows %low", "the stride of this matrix load must be the same"),
    ] {
        assert_fault(Kernel::new(body), FaultKind::DivergentBarrier, message);
    }
}

#[test]
fn each_element_is_checked_against_its_bounds() {
    let body = "%m = load A:i32:16x16 0:i32[3] rows #16; store 1:i32[1] %m rows #16";
    assert_fault(Kernel::new(body), FaultKind::OutOfBounds, "the 4 bytes at offset 1024 are outside");
    let robust = run(Kernel::new(body), RDNA3, |dispatch| dispatch.robust = true);
    assert_eq!(robust.unwrap(), pack("i32", [0].into_iter().chain(3..256).chain([0, 0])));

    let huge = "%stride = OpConstant %i64 4611686018427387904L";
    let kernel = Kernel { globals: huge, ..Kernel::new("%m = load A:i32:16x16 0:i32[0] rows %stride") };
    assert_fault(kernel, FaultKind::OutOfBounds, "are outside the 1024 bytes");

    let body = |first| format!("{LOAD}; store tile:i32[{first}] %m rows #16; store next:i32[0] %m rows #16");
    assert_fault(Kernel::new(&body(769)), FaultKind::OutOfBounds, "past the matrix's variable");
    run(Kernel::new(&body(768)), RDNA3, |_| {}).unwrap();
}

#[test]
fn a_subgroup_barrier_orders_a_matrix_and_its_lanes_own_accesses() {
    let (store, load) = ("store tile:i32[0] %m rows #16", "%n = load B:i32:16x16 tile:i32[0] rows #16");
    let (read, write) = ("%x = OpLoad %i32 tile:i32[%lane]", "%x = OpBitcast %i32 %low; OpStore tile:i32[%lane] %x");
    for machine in MACHINES {
        for (first, second) in [(store, read), (read, store), (write, load), (load, write), (store, write)] {
            // Another lane's element than the lane's own, in any layout.
            let body = |between| {
                format!("{LOAD}; %at = OpBitwiseXor %uint %lane %u1; {first}; {between}; {second}")
                    .replace("[%lane]", "[%at]")
            };
            run(Kernel::new(&body(SUBGROUP_BARRIER)), machine, |_| {}).unwrap();
            let fault = run(Kernel::new(&body("")), machine, |_| {}).unwrap_err();
            assert_eq!(fault.kind(), FaultKind::SharedMemoryRace, "{fault}");
        }
    }
}

#[test]
fn the_matrices_of_one_subgroup_do_not_race_with_each_other() {
    let body = format!(
        "{LOAD}; store tile:i32[0] %m rows #16; %n = load C:i32:16x16 tile:i32[0] columns #16
        store tile:i32[0] %n rows #16; store 0:i32[0] %n rows #16; store 1:i32[0] %n rows #16"
    );
    for machine in MACHINES {
        let transposed = pack("i32", (0..256).map(|at| at % 16 * 16 + at / 16));
        assert_eq!(run(Kernel::new(&body), machine, |_| {}).unwrap(), transposed);
    }
}

#[test]
fn the_matrices_of_two_subgroups_race() {
    let body = |between| {
        format!(
            "{LOAD}; %half = OpBitwiseAnd %uint %lane #32; %own = OpIMul %uint %half %u8
            %other = OpBitwiseXor %uint %own #256; store tile:i32[%own] %m rows #16; {between}
            %n = load C:i32:16x16 tile:i32[%other] rows #16; store 1:i32[0] %n rows #16"
        )
    };
    let (ordered, unordered) = (body(BARRIER), body(SUBGROUP_BARRIER));
    // Both subgroups store the same values in the buffer.
    let result = run(Kernel { lanes: Some(64), ..Kernel::new(&ordered) }, RDNA3, |_| {});
    assert_eq!(result.unwrap(), pack("i32", 0..256));
    let fault =
        run(Kernel { lanes: Some(64), ..Kernel::new(&unordered) }, RDNA3, |it| it.checks.undefined_values = false);
    assert_eq!(fault.unwrap_err().kind(), FaultKind::SharedMemoryRace);

    let in_place = format!("{LOAD}; store 0:i32[0] %m columns #16");
    assert_fault(Kernel { lanes: Some(64), ..Kernel::new(&in_place) }, FaultKind::BufferRace, "races with");
}

#[test]
fn a_store_whose_lines_overlap_races_with_itself() {
    for stride in [0, 15] {
        let body = format!("{LOAD}; store 1:i32[0] %m rows #{stride}");
        assert_fault(Kernel::new(&body), FaultKind::BufferRace, "races with");
    }
}

#[test]
fn undefined_elements_reach_only_the_sums_that_use_them() {
    let globals = "%b = OpConstantComposite B:i32:16x16 %one; %zero = OpConstantNull B:i32:16x16";
    let globals = &format!("%one = OpConstant %i32 1; {globals}; %c = OpConstantNull C:i32:16x16");
    // The last row of A is unwritten. Robust access drops the stores from `first` on.
    let body = |b, first: u32| {
        format!(
            "%m = load A:i32:15x16 0:i32[0] rows #16; store tile:i32[0] %m rows #16
            %a = load A:i32:16x16 tile:i32[0] rows #16; %d = multiply C:i32:16x16 %a {b} %c
            store 1:i32[{}] %d rows #16",
            256 - first
        )
    };
    let outcome = |body: &str| {
        run(Kernel { globals, ..Kernel::new(body) }, RDNA3, |it| it.robust = true).err().map(|fault| fault.kind())
    };
    assert_eq!(outcome(&body("%b", 241)), Some(FaultKind::UndefinedValue));
    assert_eq!(outcome(&body("%b", 240)), None);
    assert_eq!(outcome(&body("%zero", 256)), None);
}

#[test]
fn only_the_last_addition_of_a_product_may_saturate() {
    let globals = "%x = OpConstant %i8 4; %a = OpConstantComposite A:i8:8x8 %x; %b = OpConstantComposite B:i8:8x8 %x
        %c = OpConstantNull C:i8:8x8";
    let body = |flags| format!("%d = multiply C:i8:8x8 %a %b %c {flags}; store 1:i8[0] %d rows #8");
    assert_fault(Kernel { globals, ..Kernel::new(&body(31)) }, FaultKind::UndefinedValue, "has no result");
    assert_eq!(run(Kernel { globals, ..Kernel::new(&body(16)) }, RDNA3, |_| {}).unwrap()[..64], [128; 64]);
}

#[test]
fn a_large_product_counts_against_the_step_limit() {
    let globals = "%a = OpUndef A:f32:64x64; %b = OpUndef B:f32:64x64; %c = OpUndef C:f32:64x64";
    let kernel = Kernel { globals, ..Kernel::new("%d = multiply C:f32:64x64 %a %b %c") };
    assert_eq!(run(kernel, RDNA3, |it| it.step_limit = 8000).unwrap_err().kind(), FaultKind::StepLimit);
    run(kernel, RDNA3, |it| it.step_limit = 9000).unwrap();
}

#[test]
fn a_refusal_says_what_is_wrong() {
    use ErrorKind::{Invalid, Limit, Unsupported};
    let globals = "%a = OpUndef A:f16:16x8; %b = OpUndef B:f16:8x16; %c = OpUndef C:f32:16x16; %i = OpUndef C:i32:16x16
        %wide = OpTypeCooperativeMatrixKHR %f32 %u2 %u8 %u8 %u2; %old = OpTypeCooperativeMatrixNV %f32 %u3 %u8 %u8
        %to_shared = OpTypePointer Workgroup C:f32:16x16; %shared = OpVariable %to_shared Workgroup";
    for (body, kind, message) in [
        ("%x = OpUndef %wide", Unsupported, "cooperative matrices of Workgroup scope"),
        ("%x = OpUndef %old", Unsupported, "OpTypeCooperativeMatrixNV"),
        ("%x = OpCooperativeMatrixTransposeNV B:f32:16x16 %c", Unsupported, "OpCooperativeMatrixTransposeNV"),
        ("%x = OpFConvert A:f16:16x16 %c", Unsupported, "change a cooperative matrix's use"),
        ("store 0:f32[0] %c #4202 #16", Unsupported, "RowBlockedInterleavedARM"),
        ("%x = multiply C:f32:16x16 %a %b %c 32", Unsupported, "operands 0x20"),
        ("%x = multiply C:f32:16x16 %a %b %c 16", Unsupported, "saturating"),
        ("%x = multiply C:i32:16x16 %a %b %i", Unsupported, "both integer and float"),
        ("%x = OpUndef C:f32:4294967295x4294967295", Limit, "more than 65536 elements"),
        ("%x = OpUndef C:f32:0x16", Invalid, "has 0 rows"),
        ("%x = OpUndef C:bool:16x16", Invalid, "elements of the wrong type"),
        ("%x = multiply C:f32:16x16 %b %a %c", Invalid, "do not fit together"),
        ("%x = multiply C:f32:16x16 %a %b %c 1", Invalid, "as signed"),
        ("%x = OpFAdd C:f32:8x32 %c %c", Invalid, "wrong type"),
        ("%x = OpIAdd C:f32:16x16 %c %c", Invalid, "wrong type"),
        ("%x = OpBitcast C:i16:16x16 %i", Invalid, "wrong type"),
        ("%x = OpMatrixTimesScalar C:f32:16x16 %c %u1", Invalid, "wrong type"),
        ("%x = OpCompositeConstruct C:i32:16x16 %u1 %u1", Invalid, "one constituent"),
        ("%x = OpCooperativeMatrixLengthKHR %uint %uvec4", Invalid, "wrong type"),
        ("store 0:f32[0] %c rows", Invalid, "too few operands"),
        ("store %index %c rows #16", Invalid, "a buffer or shared memory"),
        ("store %buffer %c rows #16", Invalid, "a number or a vector"),
        ("OpStore %shared %c", Invalid, "outside the Function and Private storage classes"),
    ] {
        let error = Kernel { globals, ..Kernel::new(body) }.decode(RDNA3).err().unwrap_or_else(|| panic!("{body}"));
        assert!(error.kind() == kind && error.to_string().contains(message), "{body}: {error}");
    }
}

#[test]
fn a_damaged_kernel_runs_or_is_refused() {
    let body = "%a = load A:i8:16x16 0:uvec4[1] rows #2; %b = load B:i8:16x16 0:i8[0] columns #16
        %c = OpCompositeConstruct C:i32:16x16 %one; %d = multiply C:i32:16x16 %a %b %c 31
        %f = OpConvertSToF C:bf16:16x16 %d; %g = OpFAdd C:bf16:16x16 %f %f; %h = OpFConvert C:e8:16x16 %g
        %x = OpCompositeExtract %e8 %h 1; %k = OpCompositeInsert C:e8:16x16 %x %h 2; store tile:i32[0] %k rows #4";
    let spirv = Kernel { globals: "%one = OpConstant %i32 1", ..Kernel::new(body) }.spirv(32);
    let (mut ran, mut refused) = (0, 0);
    for seed in 0..3000 {
        let Ok(module) = Module::parse(&mutate(&spirv, seed)) else { continue };
        let (subgroup_size, matrix_unit) = MACHINES[seed as usize % MACHINES.len()];
        match Program::new(
            module.into(),
            &wavelane_interp::Options { subgroup_size, matrix_unit, ..Default::default() },
        ) {
            Ok(program) => {
                let dispatch = Dispatch { step_limit: 10_000, keep_going: true, ..dispatch(1, &[&zeros(256)]) };
                ran += u32::from(program.run(&dispatch, &mut ()).is_ok());
            }
            Err(_) => refused += 1,
        }
    }
    assert!(ran > 100 && refused > 100, "{ran} ran, and {refused} were refused");
}
