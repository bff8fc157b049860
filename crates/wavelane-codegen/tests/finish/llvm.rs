//! Runs LLVM's tools on what we write.

use std::io::Write;
use std::process::Command;

use wavelane_isa::AluWait;

use crate::kit::Machine;

/// Runs the tool on a file that holds `input`, and gives its output. It must succeed with no complaint.
pub fn run(tool: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    let output = Command::new(tool).args(arguments).arg(file.path()).output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    // The machine verifier prints the whole function before its first complaint.
    let complaints = complaints.rsplit("# End machine code").next().unwrap_or_default();
    assert!(output.status.success() && complaints.is_empty(), "{tool} {arguments:?}: {complaints}");
    output.stdout
}

/// Joins MIR files of one kernel each, so that `llc` starts only once.
fn join(files: &[String]) -> String {
    let (mut module, mut functions) = (String::new(), String::new());
    for (number, file) in files.iter().enumerate() {
        let (header, function) = file.split_once("...\n").unwrap();
        if number == 0 {
            module.extend(header.split_inclusive('\n').filter(|line| !line.contains("define")));
        }
        module += &format!("  define amdgpu_kernel void @k{number}() #0 {{ ret void }}\n");
        functions += &format!("---\nname: k{number}\n{}", function.splitn(3, '\n').last().unwrap());
    }
    format!("{module}...\n{functions}")
}

/// The instructions of each function in a MIR file.
fn bodies(text: &str) -> Vec<Vec<&str>> {
    let is_instruction = |line: &&str| line.starts_with("    ") && !line.contains("successors:");
    let instructions = |body| str::lines(body).skip(1).take_while(|&line| line != "...").filter(is_instruction);
    text.split("\nbody:")
        .skip(1)
        .map(|body| instructions(body).map(str::trim).filter(|line| !line.is_empty()).collect())
        .collect()
}

/// An instruction, with what stalls the wave before it.
#[derive(Debug, Default)]
struct Guarded<'a> {
    line: usize,
    name: &'a str,
    /// The memory waits and `s_nop`s, as they are written.
    stalls: Vec<&'a str>,
    /// The fields of `s_waitcnt_depctr` that are zero.
    alu_waits: u16,
}

fn guarded<'a>(lines: &[&'a str]) -> Vec<Guarded<'a>> {
    let (mut all, mut next) = (Vec::new(), Guarded::default());
    for (line, &text) in lines.iter().enumerate() {
        let name = text.split_once(" = ").map_or(text, |(_, rest)| rest).split(' ').next().unwrap();
        match text.strip_prefix("S_WAITCNT_DEPCTR ") {
            Some(immediate) => next.alu_waits |= !immediate.parse::<u16>().unwrap() & AluWait::NONE.pack() as u16,
            // LLVM may free the VGPRs before the last stores land. That only lets the next wave start sooner.
            None if text.starts_with("S_SENDMSG 3") => _ = next.stalls.pop_if(|last| *last == "S_NOP 0"),
            None if name.starts_with("S_WAIT") || name == "S_NOP" => next.stalls.push(text),
            None => all.push(Guarded { line, name, ..std::mem::take(&mut next) }),
        }
    }
    all
}

fn first_addition(our_lines: &[&str], their_lines: &[&str]) -> Option<String> {
    // Where we have an ALU wait, LLVM may repeat it, and merge earlier ones into its copy.
    let mut earlier = 0;
    let differs = |(ours, theirs): &(Guarded, Guarded)| {
        earlier |= ours.alu_waits;
        let added = theirs.alu_waits & !if ours.alu_waits == 0 { 0 } else { earlier };
        (ours.name, &ours.stalls) != (theirs.name, &theirs.stalls) || added != 0
    };
    let (ours, theirs) = guarded(our_lines).into_iter().zip(guarded(their_lines)).find(differs)?;
    let excerpt = |lines: &[&str], last: usize, count: usize| lines[last.saturating_sub(count)..=last].join("\n");
    Some(format!(
        "{}\nLLVM ends this with:\n{}",
        excerpt(our_lines, ours.line, 12),
        excerpt(their_lines, theirs.line, 2)
    ))
}

/// For each kernel, the first thing that LLVM's wait-count and hazard passes add or change, with what precedes it.
pub fn additions(files: &[String], (target, _): Machine) -> Vec<Option<String>> {
    let (ours, cpu) = (join(files), format!("-mcpu={}", target.name));
    let passes = "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";
    let theirs = String::from_utf8(run("llc-22", &["-x=mir", &cpu, passes, "-o", "-"], ours.as_bytes())).unwrap();
    let (ours, theirs) = (bodies(&ours), bodies(&theirs));
    assert_eq!((ours.len(), theirs.len()), (files.len(), files.len()));
    ours.iter().zip(&theirs).map(|(ours, theirs)| first_addition(ours, theirs)).collect()
}

pub fn assert_nothing_added(files: &[String], names: &[String], machine: Machine) {
    let found = additions(files, machine).into_iter().zip(names);
    let faults: Vec<String> = found.filter_map(|(fault, name)| Some(format!("{name}:\n{}", fault?))).collect();
    let (target, wave, shown) = (machine.0.name, machine.1, faults[..faults.len().min(4)].join("\n\n"));
    assert!(faults.is_empty(), "{target} {wave:?}: LLVM adds to {} of {} kernels\n{shown}", faults.len(), files.len());
}
