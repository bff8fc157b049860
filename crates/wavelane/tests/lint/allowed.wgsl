@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) t: u32) {
    if t > 3 { return; }
    workgroupBarrier(); // wavelane: allow(divergent-barrier)
    workgroupBarrier(); // expect: divergent-barrier
    // wavelane: allow(divergent-operand, divergent-barrier) The host sends only four.
    workgroupBarrier();
    // wavelane: allow(divergent-operand)
    workgroupBarrier(); // expect: divergent-barrier
}
