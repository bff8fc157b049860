//! Measures the table in `docs/performance.md`: what a wave's sum and scans cost from Wavelane, ACO and LLVM.

use wavelane::{Compiler, Listing, Options, Shader, SourceOptions};

use crate::common::{Folder, Run};

struct Row {
    target: &'static str,
    lanes: u32,
    operation: &'static str,
    ty: &'static str,
    /// With all lanes on, and with some off.
    ours: [usize; 2],
    /// ACO's and LLVM's.
    theirs: [usize; 2],
}

fn documented_rows() -> Vec<Row> {
    let lines = include_str!("../../../../docs/performance.md").lines().filter(|line| line.starts_with("| gfx"));
    let rows = lines.flat_map(|line| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        ["u32", "f32"].into_iter().enumerate().map(move |(index, ty)| {
            let count = |cell: usize| cells[cell].split(" / ").nth(index).unwrap().parse().unwrap();
            let (target, lanes, operation) = (cells[1], cells[2].parse().unwrap(), cells[3]);
            Row { target, lanes, operation, ty, ours: [4, 5].map(count), theirs: [6, 7].map(count) }
        })
    });
    rows.collect()
}

fn is_alu(line: &&str) -> bool {
    let idle = ["s_wait", "s_nop", "s_delay", "s_clause", "s_load"];
    (line.starts_with("v_") || line.starts_with("s_")) && !idle.iter().any(|prefix| line.starts_with(prefix))
}

/// The ALU instructions between a kernel's vector load and its store. A dual one counts twice.
fn between_load_and_store(assembly: &str) -> usize {
    let is_access = |line: &&str| line.starts_with("global_");
    let after_load = assembly.lines().map(str::trim).skip_while(|line| !is_access(line)).skip(1);
    after_load.take_while(|line| !is_access(line)).filter(is_alu).map(|line| line.split("::").count()).sum()
}

impl Row {
    fn function(&self) -> &'static str {
        match self.operation {
            "sum" => "subgroupAdd",
            "inclusive scan" => "subgroupInclusiveAdd",
            _ => "subgroupExclusiveAdd",
        }
    }

    fn shader(&self, function: &str, items: u32) -> Shader {
        let source = format!(
            "@group(0) @binding(0) var<storage, read_write> data: array<{}, 64>;
             @compute @workgroup_size({items})
             fn main(@builtin(local_invocation_index) at: u32) {{ data[at] = {function}(data[at]); }}",
            self.ty
        );
        Shader::read("sum.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap()
    }

    fn wavelane(&self, items: u32) -> usize {
        let mut options = Options::default();
        (options.target, options.wave_size) = (self.target.into(), Some(self.lanes));
        between_load_and_store(
            &Compiler::new().list(self.shader(self.function(), items).spirv(), &options, Listing::Assembly).unwrap(),
        )
    }

    fn aco(&self) -> usize {
        let family = match self.target {
            "gfx942" => "vega10",
            "gfx1030" => "navi21",
            "gfx1100" => "navi31",
            other => other,
        };
        let alu_count = |shader: Shader| {
            let folder = Folder::new();
            let mut command = std::process::Command::new("aco-stats");
            command.env("FAMILY", family).args(["-n", "1", "-w", &self.lanes.to_string()]);
            let stats = &Run::of(command.arg(folder.write("sum.spv", shader.spirv()).path("sum.spv"))).json_lines()[0];
            ["VALU", "VOPD", "SALU"].map(|key| stats[key].as_u64().unwrap() as usize).iter().sum::<usize>()
        };
        // Negating the value instead takes one instruction.
        let negation = if self.ty == "u32" { "~" } else { "-" };
        alu_count(self.shader(self.function(), self.lanes)) + 1 - alu_count(self.shader(negation, self.lanes))
    }

    /// LLVM uses DPP only where it turns each lane's atomic into one for the wave.
    fn llvm(&self) -> usize {
        let (add, ty) = if self.ty == "u32" { ("add", "i32") } else { ("fadd", "float") };
        let kept = if self.operation == "sum" { "%value" } else { "%before" };
        let source = format!(
            "define amdgpu_kernel void @k(ptr addrspace(3) %total, ptr addrspace(1) %data) {{
               %lane = call i32 @llvm.amdgcn.workitem.id.x()
               %at = getelementptr i32, ptr addrspace(1) %data, i32 %lane
               %value = load {ty}, ptr addrspace(1) %at
               %before = atomicrmw {add} ptr addrspace(3) %total, {ty} %value syncscope(\"workgroup\") monotonic
               store {ty} {kept}, ptr addrspace(1) %at
               ret void
             }}"
        );
        let folder = Folder::new();
        let mut command = std::process::Command::new("llc-22");
        command.args(["-mtriple=amdgcn-amd-amdhsa", "-amdgpu-atomic-optimizer-strategy=DPP", "-o", "-"]);
        command.args([format!("-mcpu={}", self.target), format!("-mattr=+wavefrontsize{}", self.lanes)]);
        let assembly = Run::of(command.arg(folder.write("sum.ll", source).path("sum.ll"))).output();

        let frames = assembly.split("s_or_saveexec").skip(1);
        let lines = frames.flat_map(|frame| frame.lines().map(str::trim).take_while(|line| !line.contains(" exec")));
        let work: Vec<&str> = lines.filter(is_alu).collect();
        let last_add = work.iter().rposition(|line| line.contains("_add_")).unwrap();
        let needed = if self.operation == "inclusive scan" { &work[..=last_add] } else { &work };
        // One frame, however many LLVM opens, and the move of the result out of it.
        3 + needed.iter().map(|line| line.split("::").count()).sum::<usize>()
    }
}

fn assert_documented(documented: fn(&Row) -> [usize; 2], measured: fn(&Row) -> [usize; 2]) {
    let mut stale = String::new();
    for row in documented_rows() {
        let counts = measured(&row);
        if counts != documented(&row) {
            stale += &format!("\n{} | {} | {} | {} | {counts:?}", row.target, row.lanes, row.operation, row.ty);
        }
    }
    assert!(stale.is_empty(), "docs/performance.md should say:{stale}");
}

#[test]
fn our_counts_are_the_documented_ones() {
    assert_documented(|row| row.ours, |row| [row.lanes, row.lanes - 3].map(|items| row.wavelane(items)));
}

#[test]
#[ignore = "needs aco-stats and llc-22"]
fn acos_and_llvms_counts_are_the_documented_ones() {
    assert_documented(|row| row.theirs, |row| [row.aco(), row.llvm()]);
}

#[test]
fn none_of_our_counts_is_higher() {
    let rows = documented_rows();
    assert_eq!(rows.len(), 7 * 3 * 2);
    for Row { target, lanes, operation, ty, ours: [all_on, some_off], theirs } in rows {
        let limit = match (target, lanes, operation) {
            ("gfx1100", 32, "sum") => 6,
            ("gfx1100", 32, "inclusive scan") => 8,
            _ => some_off,
        };
        assert!(
            all_on <= limit && theirs.iter().all(|&count| some_off <= count),
            "{target} wave{lanes} {operation} {ty}"
        );
    }
}
