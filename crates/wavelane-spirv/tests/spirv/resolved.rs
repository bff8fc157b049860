//! What `Resolved` cannot work out, and input that tries to blow it up. The values and layouts that it does work out are
//! compared with the interpreter's in `wavelane-ir/tests/import/oracle.rs`.

use wavelane_shapes::{assemble, kernel};
use wavelane_spirv::resolved::{FloatFormat, Kind, MatrixLayout, Scalar};
use wavelane_spirv::spirv::Op;
use wavelane_spirv::{Error, ErrorKind, Module, Resolved};

fn declaring(globals: &str) -> Module {
    Module::parse(&assemble(&kernel(globals, "OpReturn"))).unwrap()
}

/// The error must point at the instruction that declares `culprit`.
#[track_caller]
fn assert_error(module: &Module, error: Error, (kind, culprit, words): (ErrorKind, u32, &str)) {
    assert!(error.kind() == kind && error.message().contains(words), "`{error}` should say `{words}`");
    assert_eq!(error.offset(), Some(module.def(culprit).unwrap().offset()), "{error}");
}

#[test]
fn a_float_is_known_by_its_encoding_and_not_by_its_width() {
    let module =
        declaring("%1 = OpTypeFloat 16; %2 = OpTypeFloat 16 0; %3 = OpTypeFloat 8 4215; %4 = OpTypeFloat 32 9");
    let resolved = Resolved::new(&module, &[]);
    let kinds = [1, 2, 3, 4].map(|id| resolved[resolved.type_id(id).unwrap()].kind);
    let known = [FloatFormat::F16, FloatFormat::BFloat16, FloatFormat::Float8E5M2];
    assert_eq!(kinds[..3], known.map(|format| Kind::Scalar(Scalar::Float(format))));
    assert_eq!(kinds[3], Kind::Opaque);
}

#[test]
fn a_type_without_a_layout_keeps_its_members_and_names_the_cause() {
    use ErrorKind::{Limit, Unsupported};
    for (part, expected) in [
        ("%1 = OpTypeFloat 32 9", (Unsupported, 1, "32-bit floats of encoding 9")),
        ("%1 = OpTypeInt 128 0", (Unsupported, 1, "128-bit integers")),
        ("%1 = OpTypeSampler", (Unsupported, 1, "OpTypeSampler")),
        ("%n = OpConstant %uint 4000000000; %1 = OpTypeArray %uint %n", (Limit, 1, "4 GiB")),
        ("%3 = OpSpecConstantOp %uint 205 %u1; %1 = OpTypeArray %uint %3", (Unsupported, 3, "OpBitCount in OpSpec")),
    ] {
        let module = declaring(&format!("{part}; %2 = OpTypeStruct %uint %1"));
        let resolved = Resolved::new(&module, &[]);
        let whole = resolved.type_id(2).unwrap();
        assert_eq!(resolved.members(whole)[1].ty, resolved.type_id(1).unwrap());
        assert_error(&module, resolved.check_layout(whole).unwrap_err(), expected);
    }
}

#[test]
fn an_invalid_declaration_fails_only_those_that_use_it() {
    let module = declaring(&format!(
        "%1 = OpTypeStruct %1; %2 = OpTypeArray %1 %u2; %3 = OpSpecConstantOp %bool {} %u1 %true
        %4 = OpSpecConstantOp %bool {} %3; %5 = OpConstant %uint 5",
        Op::IEqual as u32,
        Op::LogicalNot as u32
    ));
    let resolved = Resolved::new(&module, &[]);
    assert_error(&module, resolved.type_id(2).unwrap_err(), (ErrorKind::Damaged, 1, "before it is a type"));
    let error = resolved.number(resolved.constant(4).unwrap()).unwrap_err();
    assert_error(&module, error, (ErrorKind::Damaged, 3, "wrong type"));
    assert_eq!(resolved.integer(5).unwrap().defined(), Some(5));
}

#[test]
fn what_comes_of_a_division_by_zero_is_undefined() {
    let [divide, add] = [Op::UDiv, Op::IAdd].map(|op| op as u32);
    let module =
        declaring(&format!("%1 = OpSpecConstantOp %uint {divide} %u1 %u0; %2 = OpSpecConstantOp %uint {add} %1 %u1"));
    assert_eq!(Resolved::new(&module, &[]).integer(2).unwrap().defined(), None);
}

#[test]
fn deep_nests_need_no_stack_and_doubling_needs_no_memory() {
    let nest = |levels: u32, parts: usize| {
        let level = |level: u32| {
            let (types, values) =
                (format!("%t{} ", level - 1).repeat(parts), format!("%c{} ", level - 1).repeat(parts));
            format!("%t{level} = OpTypeStruct {types}; %c{level} = OpConstantComposite %t{level} {values}\n")
        };
        let levels_text: String = (1..=levels).map(level).collect();
        declaring(&format!(
            "%t0 = OpTypeInt 16 0; %c0 = OpConstant %t0 7; {levels_text}
            %1 = OpTypeStruct %t{levels}; %2 = OpConstantComposite %1 %c{levels}"
        ))
    };
    let module = nest(50_000, 1);
    let (resolved, mut bits, mut offsets) = (Resolved::new(&module, &[]), Vec::new(), Vec::new());
    let deep = resolved.constant(2).unwrap();
    resolved.flatten(deep, &mut bits).unwrap();
    resolved.visit_scalars(deep.ty, MatrixLayout::default(), |_, offset| offsets.push(offset));
    assert_eq!((bits, offsets), (vec![7], vec![0]));
    assert!(resolved.check_layout(deep.ty).unwrap_err().message().contains("types nest more than 255"));

    let module = nest(100, 2);
    let resolved = Resolved::new(&module, &[]);
    assert_eq!(resolved[resolved.constant(2).unwrap().ty].count, u32::MAX);
}

#[test]
fn an_insertion_into_a_huge_array_is_over_the_limit() {
    let module = declaring(&format!(
        "%n = OpConstant %uint 1000000000; %t = OpTypeArray %uint %n; %null = OpConstantNull %t
        %1 = OpSpecConstantOp %t {} %u1 %null 0",
        Op::CompositeInsert as u32
    ));
    let resolved = Resolved::new(&module, &[]);
    let error = resolved.flatten(resolved.constant(1).unwrap(), &mut Vec::new()).unwrap_err();
    assert_error(&module, error, (ErrorKind::Limit, 1, "the constants have more than"));
}

#[test]
fn the_last_value_of_a_constant_counts_and_is_cut_to_its_width() {
    let text = kernel("%byte = OpTypeInt 8 1; %1 = OpSpecConstant %byte 3", "OpReturn");
    let module = Module::parse(&assemble(&text.replace("%void =", "OpDecorate %1 SpecId 4; %void ="))).unwrap();
    let value = |specs| Resolved::new(&module, specs).integer(1).unwrap().bits;
    assert_eq!([value(&[]), value(&[(5, 9)]), value(&[(4, 9), (4, u64::MAX)])], [3, 3, 0xff]);
}
