//! What a driver asks of a dispatch: views, a base, robust access, limits, and going on after a fault.

use wavelane_interp::{Dispatch, ErrorKind, Fault, FaultKind, Options, Program, Region, View};
use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;

use crate::common::{decode, dispatch, wgsl, words, zeros};

fn program(lanes: u32, body: &str) -> Program {
    wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<atomic<u32>>;
        @compute @workgroup_size({lanes})
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u,
                @builtin(num_workgroups) groups: vec3u) {{ {body} }}"
    ))
}

fn kinds(faults: &[Fault]) -> Vec<FaultKind> {
    faults.iter().map(Fault::kind).collect()
}

#[test]
fn the_base_moves_ids_and_not_the_count() {
    let view = zeros(4);
    let program = program(2, "atomicStore(&data[id.x - 10u], 1000u * group.z + 100u * group.x + groups.x);");
    program.run(&Dispatch { base: [5, 0, 3], ..dispatch(2, &[&view]) }, &mut ()).unwrap();
    assert_eq!(words(&view), [3502, 3502, 3602, 3602]);
}

#[test]
fn threads_share_a_program_and_its_atomics() {
    let (view, program) = (zeros(1), program(64, "atomicAdd(&data[0], 1u);"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| program.run(&dispatch(200, &[&view]), &mut ()).unwrap());
        }
    });
    assert_eq!(words(&view), [4 * 200 * 64]);
}

#[test]
fn a_workgroup_has_its_own_step_limit() {
    let program = program(1, "for (var i = 0u; i < 10u || group.x == 70u; i++) { atomicAdd(&data[0], 1u); }");
    let run = |groups| program.run(&Dispatch { group_step_limit: 2000, ..dispatch(groups, &[&zeros(1)]) }, &mut ());
    assert!(run(70).unwrap().steps > 2000);
    let fault = run(71).unwrap_err();
    assert_eq!((fault.kind(), fault.workgroup()), (FaultKind::StepLimit, [70, 0, 0]));
    assert!(fault.message().ends_with("for one workgroup"), "{fault}");
}

#[test]
fn errors_have_kinds() {
    let kind = |globals, body: &str, options: Options| {
        let body = &format!("{body}; OpReturn");
        Program::new(Module::parse(&assemble(&kernel(globals, body))).unwrap().into(), &options).err().map(|e| e.kind())
    };
    let huge = "%n = OpConstant %uint 9000000; %t = OpTypeArray %uint %n";
    assert_eq!(kind("", "", Options { subgroup_size: 3, ..Options::default() }), Some(ErrorKind::Options));
    assert_eq!(kind("", "%x = OpFAdd %uint %lane %lane", Options::default()), Some(ErrorKind::Invalid));
    assert_eq!(kind("", "OpEmitVertex", Options::default()), Some(ErrorKind::Unsupported));
    assert_eq!(kind(huge, "%x = OpUndef %t", Options::default()), Some(ErrorKind::Limit));
}

/// Each lane copies the word after the 64 that the lanes own to its own, and adds to another atomically.
fn overrunning() -> Program {
    decode(&assemble(&kernel(
        "%u64 = OpConstant %uint 64",
        "%at = OpIAdd %uint %lane %u64; %far = OpAccessChain %to_word %buffer %u0 %at
        %loaded = OpLoad %uint %far; %old = OpAtomicIAdd %uint %far %u1 %u0 %u1; OpStore %far %u7
        %both = OpIAdd %uint %loaded %old; %sum = OpIAdd %uint %both %u1; OpStore %out %sum; OpReturn",
    )))
}

#[test]
fn accesses_past_the_range_give_zero_and_change_nothing() {
    for (robust, faults) in [(true, 0), (false, 3)] {
        let whole = View::copy_of(&[2, 0, 0, 0].repeat(128)).unwrap();
        // The range ends in the middle of lane 1's far word.
        let dispatch = Dispatch { robust, keep_going: !robust, ..dispatch(1, &[&whole.slice(0, 262).unwrap()]) };
        let summary = overrunning().run(&dispatch, &mut ()).unwrap();
        assert_eq!(kinds(&summary.faults), vec![FaultKind::OutOfBounds; faults]);
        assert_eq!(words(&whole), [&[5][..], &[1; 63], &[7], &[2; 63]].concat());
    }
}

#[test]
fn an_empty_range_is_robust_and_a_missing_one_is_not() {
    let run = |views| overrunning().run(&Dispatch { robust: true, ..dispatch(1, views) }, &mut ());
    let empty = [&zeros(0)];
    assert!(run(&empty).is_ok());
    assert_eq!(run(&[]).unwrap_err().message(), "binding 0.0 has no buffer");
}

#[test]
fn faults_before_the_last_are_kept() {
    let program = decode(&assemble(&kernel("", "OpStore %out %lane; OpUnreachable")));
    let fault = program.run(&Dispatch { keep_going: true, ..dispatch(1, &[&zeros(1)]) }, &mut ()).unwrap_err();
    assert_eq!((fault.kind(), kinds(fault.earlier())), (FaultKind::Unreachable, vec![FaultKind::OutOfBounds]));
}

#[test]
fn a_run_goes_on_past_a_divergent_barrier() {
    let program = decode(&assemble(&kernel(
        "",
        "OpSelectionMerge %end None; OpBranchConditional %odd %wait %end
        %wait = OpLabel; OpControlBarrier %u2 %u2 %u0; OpBranch %end
        %end = OpLabel; %old = OpAtomicIAdd %uint %out %u1 %u0 %u1; OpReturn",
    )));
    let view = zeros(64);
    let summary = program.run(&Dispatch { keep_going: true, ..dispatch(3, &[&view]) }, &mut ()).unwrap();
    assert_eq!((kinds(&summary.faults), words(&view)), (vec![FaultKind::DivergentBarrier], vec![3; 64]));
    assert_eq!(summary.faults[0].notes().next().unwrap().0, "lane 0 last branched here");
}

#[test]
fn addresses_reach_regions_and_are_not_robust() {
    let program = decode(&assemble(&kernel(
        "%ulong = OpTypeInt 64 0; %physical = OpTypePointer 5349 %uint; %base = OpConstant %ulong 4096L",
        "%bytes = OpIMul %uint %lane %u4; %wide = OpUConvert %ulong %bytes; %address = OpIAdd %ulong %base %wide
        %pointer = OpConvertUToPtr %physical %address; OpStore %pointer %lane 2 4; OpReturn",
    )));
    let (view, mut dispatch) = (zeros(63), Dispatch { robust: true, ..dispatch(1, &[&zeros(64)]) });
    dispatch.addresses.map(Region { name: "weights".into(), address: 4096, view: view.clone() }).unwrap();
    let message = "the 4 bytes at address 0x10fc are in no buffer, at offset 252 from the 252 bytes of weights";
    assert_eq!(program.run(&dispatch, &mut ()).unwrap_err().message(), message);
    assert_eq!(words(&view), Vec::from_iter(0..63));
}
