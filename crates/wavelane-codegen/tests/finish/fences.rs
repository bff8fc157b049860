use wavelane_codegen::finish::{Fence, Step};
use wavelane_isa::Operand::Vgpr;
use wavelane_isa::{Op, Scope};

use crate::kit::{Machine, Parts, code, inst, lds_load, load, machine, machines, store};
use crate::llvm;

const WORKGROUP: Fence = Fence { scope: Scope::Workgroup, acquire: true, release: true, shared: true, global: true };
const BARRIER: [Step; 3] = [
    Step::Fence(Fence { acquire: false, ..WORKGROUP }),
    Step::Barrier,
    Step::Fence(Fence { release: false, ..WORKGROUP }),
];

/// What stands between a kernel's last LDS store and the load after it.
fn between(lines: &[String]) -> Vec<String> {
    let starts = |line: &String, starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    let after = lines.iter().skip_while(|line| !starts(line, &["ds_write", "ds_store"])).skip(1);
    let before = after.take_while(|line| !starts(line, &["ds_", "global_load"]));
    before.filter(|line| starts(line, &["s_wait", "s_barrier", "buffer_", "global_"])).cloned().collect()
}

/// Our code for the steps, with a store of each kind in flight.
fn ours(machine: Machine, items: u32, steps: &[Step]) -> Vec<String> {
    let stores = [store(1), inst(Op::DsStoreB32, &[], &[Vgpr(0), Vgpr(1)])];
    let mut parts = Parts::new(machine, &[&stores, steps, &[lds_load(2)]].concat());
    parts.interface.workgroup_size = [items, 1, 1];
    between(&parts.finish(|finished| code(&finished.assembly())))
}

#[test]
fn a_barrier_drains_stores_first_and_drops_cached_lines_after() {
    let expected = ["s_waitcnt lgkmcnt(0)", "s_waitcnt_vscnt null, 0x0", "s_barrier", "buffer_gl0_inv"];
    assert_eq!(ours(machine("gfx1100", 32), 64, &BARRIER), expected);
}

#[test]
fn a_workgroup_of_one_wave_needs_no_barrier() {
    assert_eq!(ours(machine("gfx1100", 64), 64, &BARRIER), [""; 0]);
    let device = Step::Fence(Fence { scope: Scope::Device, ..WORKGROUP });
    assert_eq!(ours(machine("gfx1100", 64), 64, &[device]).len(), 4);
}

#[test]
fn a_fence_waits_for_loads_whose_results_are_not_read() {
    let parts = Parts::new(machine("gfx1100", 32), &[load(1), Step::Fence(WORKGROUP)]);
    assert_eq!(parts.finish(|finished| code(&finished.assembly()))[1], "s_waitcnt vmcnt(0)");
}

/// Each kind of fence, and the barrier: our steps, and the same in OpenCL C.
fn cases() -> Vec<(Vec<Step>, String)> {
    let scopes =
        [(Scope::Wave, "wavefront"), (Scope::Workgroup, "workgroup"), (Scope::Device, "agent"), (Scope::System, "")];
    let orders = [(true, false, "ACQUIRE"), (false, true, "RELEASE"), (true, true, "ACQ_REL")];
    let spaces = [(true, true, ""), (true, false, ", \"local\""), (false, true, ", \"global\"")];
    let call = |order: &str, scope: &str, space: &str| {
        format!("__builtin_amdgcn_fence(__ATOMIC_{order}, \"{scope}\"{space});")
    };
    let barrier =
        [call("RELEASE", "workgroup", ""), call("ACQUIRE", "workgroup", "")].join("__builtin_amdgcn_s_barrier();");
    let mut cases = vec![(BARRIER.to_vec(), barrier)];
    for (scope, scope_name) in scopes {
        for (acquire, release, order) in orders {
            cases.extend(spaces.map(|(shared, global, space)| {
                (vec![Step::Fence(Fence { scope, acquire, release, shared, global })], call(order, scope_name, space))
            }));
        }
    }
    cases
}

#[test]
#[ignore = "needs clang-22"]
fn fences_and_barriers_are_clangs() {
    let cases = cases();
    let kernel = |(number, (_, source)): (usize, &(Vec<Step>, String))| {
        format!(
            "kernel void k{number}(global int *g, local int *l) {{
                int i = __builtin_amdgcn_workitem_id_x();
                g[i] = i; __builtin_amdgcn_sched_barrier(0); l[i] = i; {source} g[i + 999] = l[i ^ 1];
            }}\n"
        )
    };
    let source: String = cases.iter().enumerate().map(kernel).collect();
    let mut faults = Vec::new();
    for machine @ (target, wave) in machines() {
        let (cpu, width) =
            (format!("-mcpu={}", target.name), ["-mno-wavefrontsize64", "-mwavefrontsize64"][wave as usize]);
        let arguments = ["--target=amdgcn-amd-amdhsa", &cpu, width, "-nogpulib", "-O2", "-S", "-o", "-", "-x", "cl"];
        let listing = String::from_utf8(llvm::run("clang-22", &arguments, source.as_bytes())).unwrap();
        for (number, (steps, source)) in cases.iter().enumerate() {
            let body = listing.split_once(&format!("\nk{number}:")).unwrap().1;
            let theirs = between(&body.lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>());
            let ours = ours(machine, 256, steps);
            if ours != theirs {
                faults.push(format!("{} {wave:?} {source}: {ours:?}, clang: {theirs:?}", target.name));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
