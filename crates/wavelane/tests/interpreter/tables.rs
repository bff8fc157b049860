//! Constant tables, which shader compilers copy to a variable at each read.

use wavelane::{Dispatch, Error, Interpreter, Options, Shader, SourceOptions};
use wavelane_shapes::{assemble, kernel};

const ENTRIES: u32 = 16_000;
const READS: u32 = 160;

fn entry(index: u32) -> u32 {
    index * 7 + 100
}

fn run(spirv: &[u8]) -> Result<(Vec<u32>, u64), Error> {
    let (mut interpreter, mut dispatch) = (Interpreter::default(), Dispatch::new([1, 1, 1]));
    interpreter.undefined_values = true;
    let steps = interpreter.run(spirv, &Options::default(), dispatch.bind(0, vec![0; 256]))?.steps;
    Ok((dispatch.buffer(0).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect(), steps))
}

/// A kernel with the constant `%table` and the local variables `%v0` and so on.
fn with_table(entries: u32, variables: u32, body: &str) -> Vec<u8> {
    let mut globals: String = (0..entries).map(|at| format!("%e{at} = OpConstant %uint {};", entry(at))).collect();
    let all = |order: &dyn Fn(u32) -> u32| (0..entries).map(|at| format!(" %e{}", order(at))).collect::<String>();
    globals += &format!(
        "%length = OpConstant %uint {entries}; %array = OpTypeArray %uint %length
        %to_array = OpTypePointer Function %array; %to_entry = OpTypePointer Function %uint
        %reader = OpTypeFunction %uint %to_array %uint
        %table = OpConstantComposite %array{}; %reversed = OpConstantComposite %array{}",
        all(&|at| at),
        all(&|at| entries - 1 - at),
    );
    let variables: String = (0..variables).map(|at| format!("%v{at} = OpVariable %to_array Function;")).collect();
    assemble(&kernel(&globals, body).replace("%lane = OpLoad", &format!("{variables}%lane = OpLoad")))
}

/// Each lane adds up the entries at `lane + entry(read)`, in few steps.
#[track_caller]
fn assert_sums(spirv: &[u8]) {
    let (sums, steps) = run(spirv).unwrap();
    let expected = (0..64).map(|lane| (0..READS).map(|read| entry(lane + entry(read))).sum::<u32>());
    assert_eq!(sums, expected.collect::<Vec<_>>());
    assert!(steps < ENTRIES.into(), "{steps} steps");
}

#[test]
fn a_large_table_is_read_in_many_places_without_a_copy() {
    let read = |at: u32| {
        format!(
            "%i{at} = OpIAdd %uint %lane %e{at}; OpStore %v{at} %table; %p{at} = OpAccessChain %to_entry %v{at} %i{at}
            %x{at} = OpLoad %uint %p{at}; %sum{} = OpIAdd %uint %sum{at} %x{at};",
            at + 1
        )
    };
    let reads: String = (0..READS).map(read).collect();
    let body = format!("%sum0 = OpCopyObject %uint %u0; {reads} OpStore %out %sum{READS}; OpReturn");
    assert_sums(&with_table(ENTRIES, READS, &body));
}

#[test]
#[ignore = "needs glslang"]
fn so_is_one_in_glsl() {
    let entries: Vec<_> = (0..ENTRIES).map(|at| format!("{}u", entry(at))).collect();
    let reads: String = (0..READS).map(|at| format!("sum += T[lane + {}u];\n", entry(at))).collect();
    for qualifier in ["const", ""] {
        let source = format!(
            "#version 450\nlayout(local_size_x = 64) in; layout(binding = 0) buffer B {{ uint sums[]; }};
            {qualifier} uint T[] = uint[]({});
            void main() {{ uint lane = gl_LocalInvocationIndex, sum = 0u; {reads} sums[lane] = sum; }}",
            entries.join(",\n")
        );
        assert_sums(Shader::read("k.comp", source.as_bytes(), &SourceOptions::default()).unwrap().spirv());
    }
}

#[test]
fn a_variable_that_may_hold_anything_else_is_no_table() {
    let read = "%p = OpAccessChain %to_entry %v0 %low; %x = OpLoad %uint %p; OpStore %out %x; OpReturn";
    let if_odd = |arm: &str| {
        format!(
            "OpSelectionMerge %2 None; OpBranchConditional %odd %1 %2; %1 = OpLabel; {arm}; OpBranch %2; %2 = OpLabel"
        )
    };
    let first_two = |before: &str| run(&with_table(2, 2, &format!("{before}; {read}"))).map(|(it, _)| [it[0], it[1]]);
    let after_table = |more: &str| first_two(&format!("OpStore %v0 %table; {more}")).unwrap();
    assert_eq!(after_table(""), [100, 107]);
    assert_eq!(after_table(&if_odd("OpStore %v0 %reversed")), [100, 100]);
    assert_eq!(after_table("%q = OpAccessChain %to_entry %v0 %u1; OpStore %q %u5"), [100, 5]);
    assert_eq!(after_table("OpStore %v1 %reversed; OpCopyMemory %v0 %v1"), [107, 100]);
    assert!(first_two(&if_odd("OpStore %v0 %table")).unwrap_err().to_string().contains("nothing was written"));

    let outside = with_table(2, 1, &format!("OpStore %v0 %table; {}", read.replace("%low", "%lane")));
    assert!(run(&outside).unwrap_err().to_string().contains("index 2 is outside its array"));
}

#[test]
fn a_table_can_be_passed_to_a_function_that_only_reads_it() {
    let run_with = |first: &str| {
        let body = "OpStore %v0 %table; %x = OpFunctionCall %uint %outer %v0 %low
            %p = OpAccessChain %to_entry %v0 %u1; %y = OpLoad %uint %p; %sum = OpIAdd %uint %x %y
            OpStore %out %sum; OpReturn; OpFunctionEnd
            %outer = OpFunction %uint None %reader; %a = OpFunctionParameter %to_array; %i = OpFunctionParameter %uint
            %10 = OpLabel; %r = OpFunctionCall %uint %inner %a %i; OpReturnValue %r; OpFunctionEnd
            %inner = OpFunction %uint None %reader; %b = OpFunctionParameter %to_array; %k = OpFunctionParameter %uint
            %11 = OpLabel; %q = OpAccessChain %to_entry %b %k";
        let (sums, steps) =
            run(&with_table(ENTRIES, 1, &format!("{body}; {first}; %z = OpLoad %uint %q; OpReturnValue %z"))).unwrap();
        ([sums[0], sums[1]], steps < ENTRIES.into())
    };
    assert_eq!(run_with(""), ([207, 214], true));
    assert_eq!(run_with("OpStore %q %u5").0, [112, 10]);
}
