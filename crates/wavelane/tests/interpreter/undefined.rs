//! An undefined value is a fault only if some undefined bit reaches a buffer, a branch or an address.

use wavelane_interp::{Dispatch, FaultKind};
use wavelane_shapes::{assemble, kernel};

use crate::common::{decode, dispatch, wgsl, zeros};

const GLOBALS: &str = "%byte = OpTypeInt 8 0; %bytes = OpTypeVector %byte 4; %u255 = OpConstant %uint 255
    %u24 = OpConstant %uint 24; %b7 = OpConstant %byte 7; %junk = OpUndef %uint; %junk_bytes = OpUndef %bytes
    %maybe = OpUndef %bool; %to_shared = OpTypePointer 4 %uint; %cell = OpVariable %to_shared 4";

fn is_fault(body: &str, configure: impl Fn(&mut Dispatch)) -> bool {
    let program = decode(&assemble(&kernel(GLOBALS, &format!("{body}; OpStore %out %x; OpReturn"))));
    let mut dispatch = dispatch(1, &[&zeros(64)]);
    dispatch.checks.undefined_values = true;
    configure(&mut dispatch);
    program.run(&dispatch, &mut ()).inspect_err(|fault| assert_eq!(fault.kind(), FaultKind::UndefinedValue)).is_err()
}

#[test]
fn undefined_bits_are_followed_one_by_one() {
    let packed = "%v = OpCompositeInsert %bytes %b7 %junk_bytes 0; %w = OpBitcast %uint %v";
    let shared = "%w = OpShiftLeftLogical %uint %junk %u8; OpStore %cell %w; OpControlBarrier %u2 %u2 %u0
        %back = OpLoad %uint %cell";
    // Each is quiet with the first operand, and a fault with the second.
    let cases = [
        ("%x = OpIMul %uint %junk _".to_owned(), ["%u0", "%u1"]),
        ("%x = OpBitwiseAnd %uint %junk _".into(), ["%u0", "%u4"]),
        ("%x = OpSelect %uint %maybe %u1 _".into(), ["%u1", "%u2"]),
        ("%w = OpBitwiseAnd %uint %junk %u3; %x = OpBitwiseOr %uint %w _".into(), ["%u7", "%u6"]),
        ("%w = OpBitwiseAnd %uint %junk %u255; %x = OpShiftRightLogical %uint %w _".into(), ["%u8", "%u7"]),
        (
            "%w = OpBitFieldInsert %uint %junk %lane %u0 %u8; %x = OpBitFieldInsert %uint %w %lane %u8 _".into(),
            ["%u24", "%u15"],
        ),
        ("%w = OpBitwiseXor %uint %junk %junk; %x = OpBitwiseAnd %uint %w _".into(), ["%u0", "%u1"]),
        (format!("{packed}; %x = OpBitFieldUExtract %uint %w _ %u8"), ["%u0", "%u1"]),
        (format!("{shared}; %x = OpBitFieldUExtract %uint %back _ %u8"), ["%u0", "%u1"]),
    ];
    for (body, operands) in cases {
        assert_eq!(
            operands.map(|operand| is_fault(&body.replace(" _", &format!(" {operand}")), |_| {})),
            [false, true],
            "{body}"
        );
        let quiet = body.replace(" _", &format!(" {}", operands[0]));
        assert!(is_fault(&quiet, |dispatch| dispatch.whole_undefined_values = true), "{body}");
    }
}

#[test]
fn a_store_that_robust_access_drops_shows_nothing() {
    let with_words =
        |words| is_fault("%x = OpCopyObject %uint %junk", |it| (it.robust, it.buffers[0].view) = (true, zeros(words)));
    assert_eq!([0, 1].map(with_words), [false, true]);
}

#[test]
fn a_nan_is_outside_no_domain() {
    let program = wgsl(
        "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @compute @workgroup_size(1) fn main() { data[1] = sqrt(data[0]) + log(data[0]) + acos(data[0]); }",
    );
    let is_fault = |input: f32| {
        let mut dispatch = dispatch(1, &[&zeros(2)]);
        dispatch.buffers[0].view.write(0, &input.to_le_bytes());
        dispatch.checks.undefined_values = true;
        program.run(&dispatch, &mut ()).is_err()
    };
    assert_eq!([f32::NAN, 0.5, -1.0].map(is_fault), [false, false, true]);
}
