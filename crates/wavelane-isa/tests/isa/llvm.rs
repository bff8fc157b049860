//! LLVM confirms the table, the encoder and the targets.

use std::io::Write;
use std::process::Command;

use wavelane_isa::{Flags, Format, Mir, Op, Target, Text, Wave};

use crate::samples::{self, Sample};

/// The tool's output and its complaints.
fn run(tool: &str, arguments: &[&str], input: &str, target: &Target, wave: Wave) -> (Vec<u8>, String) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    let machine = [format!("-mcpu={}", target.name), format!("-mattr=+wavefrontsize{}", wave.lanes())];
    let output = Command::new(tool).args(arguments).args(machine).arg(file.path()).args(["-o", "-"]).output().unwrap();
    (output.stdout, String::from_utf8(output.stderr).unwrap())
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_assembles_every_form_of_every_row_to_our_words() {
    let mut faults = Vec::new();
    for (target, wave) in samples::machines() {
        let samples = samples::all(target, wave);
        let text = |sample: &Sample| {
            Text { inst: &sample.inst, dual: sample.dual.as_ref(), encoding: sample.encoding, target, wave }.to_string()
        };
        let source: String = samples.iter().map(|sample| text(sample) + "\n.byte 0\n").collect();
        let (listing, errors) = run("llvm-mc-22", &["-triple=amdgcn", "-show-encoding"], &source, target, wave);
        let listing = String::from_utf8(listing).unwrap();
        assert_eq!(listing.matches(".byte").count(), samples.len(), "{errors}");
        for (sample, theirs) in samples.iter().zip(listing.split(".byte")) {
            let bytes = sample.words.iter().flat_map(|word| word.to_le_bytes());
            let ours = format!("[{}]", bytes.map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(","));
            if !theirs.contains(&ours) {
                let theirs = theirs.split_once("encoding: ").map_or("refused", |(_, bytes)| bytes.trim());
                faults.push(format!("{} {wave:?}: {} is {ours}, LLVM: {theirs}", target.name, text(sample)));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The instructions that only clang's or ACO's output holds, so that the compiler never prints them as MIR. It prints
/// one form of each `v_movrel`, which the back end's tests give to LLVM.
fn is_only_decoded(op: Op) -> bool {
    let names = ["gpr_idx", "movrel", "s_buffer", "swappc", "_mode", "s_sendmsg", "v_swap", "s_code_end"];
    op.format() == Format::Buffer && op.is(Flags::LOAD.or(Flags::STORE).or(Flags::ATOMIC))
        || names.iter().any(|name| op.name().contains(name))
}

#[test]
#[ignore = "needs llc-22"]
fn llvm_reads_every_form_as_mir() {
    let mut faults = Vec::new();
    for (target, wave) in samples::machines() {
        let samples = samples::all(target, wave);
        let ends_block = |op: Op| op.is(Flags::BRANCH) || matches!(op, Op::SEndpgm | Op::SSetpcB64);
        let kept = samples.iter().filter(|sample| !is_only_decoded(sample.inst.op) && !ends_block(sample.inst.op));
        let lines = kept.map(|Sample { inst, dual, encoding, .. }| {
            format!(
                "    {}\n",
                Mir { text: Text { inst, dual: dual.as_ref(), encoding: *encoding, target, wave }, block: None }
            )
        });
        let source = format!("---\nname: forms\nbody: |\n  bb.0:\n{}    S_ENDPGM 0\n...\n", lines.collect::<String>());
        let arguments = ["-mtriple=amdgcn-amd-amdhsa", "-x=mir", "-run-pass=none"];
        let complaints = run("llc-22", &arguments, &source, target, wave).1;
        // The verifier prints the whole function before its first complaint.
        let complaints = complaints.rsplit("# End machine code").next().unwrap_or_default();
        if !complaints.is_empty() {
            faults.push(format!("{} {wave:?}: {complaints}", target.name));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs llc-22"]
fn llvm_agrees_on_each_targets_flags_and_occupancy() {
    const COUNTS: [u32; 8] = [24, 33, 49, 65, 97, 121, 169, 256];
    let kernel = |vgprs: u32| {
        let clobber = format!("call void asm sideeffect \"\", \"~{{v{}}}\"()", vgprs - 1);
        format!(
            "define amdgpu_kernel void @k{vgprs}() \"amdgpu-flat-work-group-size\"=\"1,256\" {{\n{clobber}\nret void }}\n"
        )
    };
    let (source, triple) = (COUNTS.map(kernel).concat(), "-mtriple=amdgcn-amd-amdhsa");
    for target in Target::all() {
        let (object, errors) = run("llc-22", &[triple, "-filetype=obj"], "", target, target.default_wave());
        assert_eq!(object.get(48..52), Some(&target.e_flags.to_le_bytes()[..]), "{}: {errors}", target.name);
        for &wave in target.waves {
            let listing = String::from_utf8(run("llc-22", &[triple], &source, target, wave).0).unwrap();
            let figures = listing.lines().filter_map(|line| line.strip_prefix("; Occupancy: "));
            let theirs: Vec<u32> = figures.map(|waves| waves.parse().unwrap()).collect();
            assert_eq!(theirs, COUNTS.map(|vgprs| target.waves_per_simd(wave, vgprs)), "{} {wave:?}", target.name);
        }
    }
}
