//! What the checker knows of specialisation constants.

use spirv::Op;
use wavelane_check::{Options, check};
use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;

/// How many findings a barrier gets that those of 64 invocations reach whose index is below a component of `%1`. That is
/// `op` of the vectors `(n, n)` and `(2, 0)`.
fn findings(op: Op, component: u32, n: u64) -> usize {
    let globals = format!(
        "%pair = OpTypeVector %uint 2; %n = OpSpecConstant %uint 1; %a = OpSpecConstantComposite %pair %n %n
        %b = OpConstantComposite %pair %u2 %u0; %1 = OpSpecConstantOp %pair {} %a %b
        %bound = OpSpecConstantOp %uint {} %1 {component}",
        op as u32,
        Op::CompositeExtract as u32
    );
    let body = "%2 = OpULessThan %bool %lane %bound; OpSelectionMerge %4 None; OpBranchConditional %2 %3 %4
        %3 = OpLabel; OpControlBarrier %u2 %u2 %u0; OpBranch %4; %4 = OpLabel; OpReturn";
    let text = kernel(&globals, body).replace("%void =", "OpDecorate %n SpecId 0; %void =");
    let mut options = Options::default();
    options.specs = vec![(0, n)];
    check(&Module::parse(&assemble(&text)).unwrap(), &options).unwrap().len()
}

#[test]
fn an_operation_on_vectors_has_a_known_value() {
    assert_eq!([findings(Op::IMul, 0, 32), findings(Op::IMul, 0, 31)], [0, 1]);
}

#[test]
fn a_division_by_zero_proves_nothing() {
    assert_eq!([findings(Op::UDiv, 0, 128), findings(Op::UDiv, 1, 128)], [0, 1]);
}
