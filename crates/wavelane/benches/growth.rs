//! Checks that compile time and memory grow in step with the kernel: `cargo bench -p wavelane --bench growth [-- KERNEL.spv...]`.
//!
//! Given kernels, it also measures the memory that they take.

#![expect(clippy::print_stdout, reason = "a benchmark reports its figures")]

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs};

use wavelane::{Compiler, Options, Shader, SourceOptions};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MOST_GROWTH: f64 = 15.0;
const MOST_MEGABYTES: f64 = 50.0;
/// Past 1,024 variables, a scratch offset no longer fits its instruction, which makes a step in the size of the code.
const MANY_VARIABLES: usize = 2000;

/// A kind of kernel, in WGSL, that grows along one axis.
struct Shape {
    name: &'static str,
    size: usize,
    source: fn(usize) -> String,
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

/// A kernel whose `body` turns the lane's `x` into its result.
fn kernel(functions: &str, body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read> input: array<u32>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32>;
        {functions}
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) lane: u32) {{ var x = input[lane]; {body} output[lane] = x; }}"
    )
}

/// Reads each value once in order and once in reverse, so that all are live in between.
fn live_values(count: usize, index: &str) -> String {
    let forward = repeat(count, |at| format!("let v{at} = input[{index} + {}u] * 77u; x = x * x + v{at};", 8 * at));
    kernel("", &(forward + &repeat(count, |at| format!("x = x * x ^ v{};", count - 1 - at))))
}

fn call_chain(depth: usize) -> String {
    let calls = repeat(depth, |at| format!("fn f{}(x: u32) -> u32 {{ return f{at}(x * x + {at}u) ^ x; }}", at + 1));
    kernel(&format!("fn f0(x: u32) -> u32 {{ return x; }} {calls}"), &format!("x = f{depth}(x);"))
}

/// Declares `count` variables, runs `body`, and then reads them all.
fn carried(count: usize, body: &str) -> String {
    let before = repeat(count, |at| format!("var v{at} = input[lane + {at}u];"));
    kernel("", &(before + body + &repeat(count, |at| format!("x ^= v{at};"))))
}

const SHAPES: [Shape; 12] = [
    Shape {
        name: "instructions",
        size: 1000,
        source: |n| kernel("", &repeat(n, |at| format!("x = (x * x + {at}u) ^ (x >> 3u);"))),
    },
    Shape {
        name: "memory accesses",
        size: 500,
        source: |n| kernel("", &repeat(n, |at| format!("output[x + {at}u] = x; x += output[lane + {at}u];"))),
    },
    Shape {
        name: "branches",
        size: 300,
        source: |n| {
            kernel("", &repeat(n, |at| format!("if x > {at}u {{ x = input[x]; }} else {{ output[x] = lane; }}")))
        },
    },
    Shape {
        name: "loops",
        size: 200,
        source: |n| kernel("", &repeat(n, |at| format!("while x > {at}u {{ x = input[x]; }}"))),
    },
    Shape {
        name: "exits from one loop",
        size: 200,
        source: |n| {
            kernel("", &format!("loop {{ {} }}", repeat(n, |at| format!("if x == {at}u {{ break; }} x = input[x];"))))
        },
    },
    Shape {
        name: "switch cases",
        size: 200,
        source: |n| {
            let cases = repeat(n, |at| format!("case {at}u {{ x = input[lane + {at}u]; }}"));
            kernel("", &format!("switch x {{ {cases} default {{}} }}"))
        },
    },
    Shape {
        name: "variables over cases",
        size: MANY_VARIABLES,
        source: |n| {
            let cases = repeat(n, |at| format!("case {at}u {{ v{at} += input[{}]; }}", at % 9));
            carried(n, &format!("for (var i = 0u; i < x; i++) {{ switch input[i + lane] {{ {cases} default {{}} }} }}"))
        },
    },
    Shape {
        name: "variables over exits",
        size: MANY_VARIABLES,
        source: |n| {
            let steps = repeat(n, |at| format!("v{at} = input[v{at}]; if v{at} == x {{ break; }}"));
            carried(n, &format!("loop {{ {steps} }}"))
        },
    },
    Shape {
        name: "variables over ifs",
        size: MANY_VARIABLES,
        source: |n| {
            let steps = repeat(n, |at| format!("if x == {at}u {{ v{at} = input[v{at}]; continue; }}"));
            carried(n, &format!("loop {{ x = input[x]; {steps} break; }}"))
        },
    },
    Shape { name: "live vector values", size: 400, source: |n| live_values(n, "lane") },
    Shape { name: "live scalar values", size: 400, source: |n| live_values(n, "0u") },
    Shape { name: "call depth", size: 300, source: call_chain },
];

fn time<T>(job: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    job()?;
    Ok(start.elapsed())
}

/// The best time of each job. They take turns, so that a busy spell on the machine slows both.
fn best_times(rounds: usize, mut job: impl FnMut(usize) -> Result<()>) -> Result<[Duration; 2]> {
    let mut best = [Duration::MAX; 2];
    for which in (0..2 * rounds).map(|turn| turn % 2) {
        best[which] = best[which].min(time(|| job(which))?);
    }
    Ok(best)
}

fn report(name: &str, detail: &str, figure: f64, limit: f64) -> bool {
    println!("{name:22} {figure:5.1} (at most {limit}) {detail}{}", if figure <= limit { "" } else { "  FAILS" });
    figure <= limit
}

fn growth(shape: &Shape) -> Result<bool> {
    let read = |size| Shader::read("shape.wgsl", (shape.source)(size).as_bytes(), &SourceOptions::default());
    let (shaders, mut compiler) = ([read(shape.size)?, read(10 * shape.size)?], Compiler::new());
    // The small kernel compiles ten times in a row, so that both jobs are as likely to be interrupted.
    let [ten_small, large] = best_times(7, |which| {
        (0..[10, 1][which])
            .try_for_each(|_| Ok(compiler.compile(shaders[which].spirv(), &Options::default()).map(drop)?))
    })?;
    let small = ten_small / 10;
    let detail = format!("{small:.2?} for {}, {large:.2?} for ten times that", shape.size);
    Ok(report(shape.name, &detail, large.div_duration_f64(small), MOST_GROWTH))
}

/// This must run before anything else has raised the process's peak memory.
fn real_kernels(paths: &[PathBuf]) -> Result<bool> {
    for path in paths {
        Compiler::new().compile(&fs::read(path)?, &Options::default())?;
    }
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    let megabytes = peak.ok_or("the system reports no peak memory")?.parse::<f64>()? * 1024.0 / 1e6;
    let detail = format!("MB resident, over {} kernels", paths.len());
    Ok(report("peak memory", &detail, megabytes, MOST_MEGABYTES))
}

fn main() -> Result<ExitCode> {
    let paths: Vec<PathBuf> =
        env::args_os().skip(1).filter(|argument| argument != "--bench").map(PathBuf::from).collect();
    let mut passed = paths.is_empty() || real_kernels(&paths)?;
    for shape in &SHAPES {
        passed &= growth(shape).map_err(|error| format!("{}: {error}", shape.name))?;
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
