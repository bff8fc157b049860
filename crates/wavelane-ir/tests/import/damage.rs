//! A damaged module gets an error or a kernel that passes the verifier.

use spirv::Op;
use wavelane_ir::{Frontend, Options, PassControl};
use wavelane_shapes::{assemble, kernel, mutate, random};
use wavelane_spirv::Module;

#[test]
fn damaged_modules_never_give_a_malformed_kernel() {
    let (mut frontend, mut accepted) = (Frontend::default(), 0);
    for shape in 0..20 {
        let original = assemble(&random(shape));
        for seed in 0..50 {
            let Ok(module) = Module::parse(&mutate(&original, seed)) else { continue };
            if let Ok(kernel) = frontend.lower(&module, &Options::default(), &mut PassControl::default()) {
                assert_eq!(kernel.verify(), Ok(()), "shape {shape}, seed {seed}");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 25, "only {accepted} modules were accepted");
}

#[test]
fn damaged_types_and_constants_never_give_a_malformed_kernel() {
    let [insert, extract, shuffle, select, divide, less, cast] = [
        Op::CompositeInsert,
        Op::CompositeExtract,
        Op::VectorShuffle,
        Op::Select,
        Op::SDiv,
        Op::SLessThan,
        Op::Bitcast,
    ]
    .map(|op| op as u32);
    let globals = format!(
        "%n = OpSpecConstant %uint 3; %pair = OpTypeVector %uint 2; %flags = OpTypeVector %bool 2
        %ulong = OpTypeInt 64 0; %row = OpTypeArray %pair %n; %both = OpTypeStruct %uint %row
        %null = OpConstantNull %both; %a = OpSpecConstantComposite %pair %n %u9
        %b = OpSpecConstantOp %pair {shuffle} %a %a 1 2; %c = OpSpecConstantOp %pair {divide} %a %b
        %less = OpSpecConstantOp %flags {less} %a %b; %d = OpSpecConstantOp %pair {select} %less %b %c
        %long = OpSpecConstantOp %ulong {cast} %d; %e = OpSpecConstantOp %pair {cast} %long
        %filled = OpSpecConstantOp %both {insert} %e %null 1 2; %part = OpSpecConstantOp %row {extract} %filled 1
        %whole = OpSpecConstantComposite %both %n %part; %to_both = OpTypePointer Private %both
        %to_item = OpTypePointer Private %uint; %table = OpVariable %to_both Private %whole"
    );
    let body = "%1 = OpAccessChain %to_item %table %u1 %lane %low; %2 = OpLoad %uint %1; OpStore %out %2; OpReturn";
    let (original, mut frontend, mut accepted) = (assemble(&kernel(&globals, body)), Frontend::default(), 0);
    for seed in 0..5000 {
        let Ok(module) = Module::parse(&mutate(&original, seed)) else { continue };
        if let Ok(kernel) = frontend.lower(&module, &Options::default(), &mut PassControl::default()) {
            assert_eq!(kernel.verify(), Ok(()), "seed {seed}");
            accepted += 1;
        }
    }
    assert!(accepted > 250, "only {accepted} modules were accepted");
}
