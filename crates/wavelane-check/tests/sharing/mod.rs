//! Kernels of any length that share memory among 1,024 invocations. Each ends in one race.

use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::Module;

/// Each gives the assembly of one step, with `#` for the step's number and `@` for the one before.
pub const STEPS: [(&str, &str); 6] = [
    (
        "exchanges",
        "OpStore %own %v@
        OpControlBarrier %u2 %u2 %shared
        %v# = OpLoad %uint %other
        OpControlBarrier %u2 %u2 %shared",
    ),
    (
        "one interval",
        "%x# = OpLoad %uint %own
        %v# = OpIAdd %uint %x# %v@
        OpStore %own %v#",
    ),
    (
        "uniform branches",
        "%v# = OpIAdd %uint %v@ %u1
        %n# = OpIAdd %uint %n@ %u1
        %c# = OpIEqual %bool %n# %u15
        OpSelectionMerge %m# None
        OpBranchConditional %c# %t# %m#
        %t# = OpLabel
        OpStore %own %v#
        OpControlBarrier %u2 %u2 %shared
        OpBranch %m#
        %m# = OpLabel",
    ),
    (
        "trees",
        "OpBranch %e#
        %e# = OpLabel
        OpBranch %h#
        %h# = OpLabel
        %s# = OpPhi %uint %u8 %e# %half# %j#
        %v# = OpIAdd %uint %lane %s#
        %more# = OpULessThan %bool %u0 %s#
        OpLoopMerge %m# %j# None
        OpBranchConditional %more# %b# %m#
        %b# = OpLabel
        %in# = OpULessThan %bool %lane %s#
        OpSelectionMerge %k# None
        OpBranchConditional %in# %t# %k#
        %t# = OpLabel
        %p# = OpAccessChain %to_cell %tile %v#
        %x# = OpLoad %uint %p#
        OpStore %own %x#
        OpBranch %k#
        %k# = OpLabel
        OpControlBarrier %u2 %u2 %shared
        OpBranch %j#
        %j# = OpLabel
        %half# = OpShiftRightLogical %uint %s# %u1
        OpBranch %h#
        %m# = OpLabel",
    ),
    (
        "subgroup sums",
        "%v# = OpGroupNonUniformIAdd %uint %u3 Reduce %v@
        OpStore %own %v#
        OpControlBarrier %u3 %u3 %shared",
    ),
    (
        "races",
        "OpStore %own %v@
        %v# = OpLoad %uint %other
        OpControlBarrier %u2 %u2 %shared",
    ),
];

pub fn module(step: &str, count: usize) -> Module {
    let globals = "%lanes = OpConstant %uint 1024
        %shared = OpConstant %uint 264
        %row = OpTypeArray %uint %lanes
        %to_row = OpTypePointer Workgroup %row
        %to_cell = OpTypePointer Workgroup %uint
        %tile = OpVariable %to_row Workgroup";
    let steps = (1..=count).map(|at| step.replace('#', &at.to_string()).replace('@', &(at - 1).to_string()) + "\n");
    let body = format!(
        "%own = OpAccessChain %to_cell %tile %lane
        %partner = OpBitwiseXor %uint %lane %u1
        %other = OpAccessChain %to_cell %tile %partner
        %first = OpAccessChain %to_word %buffer %u0 %u0
        %n0 = OpLoad %uint %first
        %v0 = OpCopyObject %uint %lane
        {}
        OpControlBarrier %u2 %u2 %shared
        OpStore %own %lane
        %last = OpLoad %uint %other
        OpReturn",
        steps.collect::<String>()
    );
    let text = kernel(globals, &body).replace("LocalSize 64", "LocalSize 1024");
    Module::parse(&assemble(&text.replace("OpCapability Int64", "OpCapability GroupNonUniformArithmetic"))).unwrap()
}
