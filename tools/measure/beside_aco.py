"""Compile time and code beside those of Mesa's ACO, for gfx1100 in wave32."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import spirv
from peers import aco_stats
from processes import parallel, rows, run

SCALAR_BUT_NOT_ALU = "wait|nop|c?branch|endpgm|code_end|delay|clause|barrier|sendmsg|load|buffer_load|set|inst_prefetch"
ALU = re.compile(rf"^\s*(v_|s_(?!{SCALAR_BUT_NOT_ALU}))", re.MULTILINE)
MEMORY_WAIT = re.compile(r"^\s*s_waitcnt(?!_depctr)", re.MULTILINE)


def by_origin(kernels: list[Path]) -> Iterator[tuple[str, list[Path]]]:
    for origin in sorted({path.parent.name for path in kernels}):
        yield origin, [path for path in kernels if path.parent.name == origin]
    yield "all", kernels


def compile_time(wavelane: Path, kernels: list[Path]) -> None:
    theirs = {Path(row["file"]): row["cpu_us"] for row in rows(aco_stats(), "-n", 3, *kernels)}
    stats = rows(wavelane, "stats", "--repeat", 3, "--format", "json", *kernels)
    gains = {Path(row["file"]): theirs[Path(row["file"])] / row["compile_us"] for row in stats}
    for origin, paths in by_origin(kernels):
        print(
            f"{origin:12}{len(paths):4} kernels: {geometric_mean(gains[path] for path in paths):.1f} times ACO's speed"
        )
    worst = min(kernels, key=gains.__getitem__)
    print(f"worst: {gains[worst]:.1f} times, on {worst.parent.name}/{worst.name}")


@dataclass
class Comparison:
    """One kernel's code. Each ratio is our count over ACO's."""

    has_loop: bool
    alu_ratio: float
    wait_ratio: float
    has_lower_occupancy: bool
    has_extra_scratch: bool


def compare(wavelane: Path, aco: Path, kernel: Path) -> Comparison:
    done = run(aco, "-n", 0, "-d", "Assembly", kernel)
    theirs, their_text = json.loads(done.stdout), done.stderr.decode()
    ours = rows(wavelane, "stats", "--format", "json", kernel)[0]
    our_text = run(wavelane, "compile", kernel, "--emit", "asm", "-o", "-").stdout.decode()
    if "s_endpgm" not in their_text:
        raise RuntimeError(f"ACO gave no assembly for {kernel}")

    def ratio(pattern: re.Pattern[str]) -> float:
        return max(len(pattern.findall(our_text)), 1) / max(len(pattern.findall(their_text)), 1)

    return Comparison(
        has_loop=spirv.has_loop(kernel.read_bytes()),
        alu_ratio=ratio(ALU),
        wait_ratio=ratio(MEMORY_WAIT),
        has_lower_occupancy=ours["waves_per_simd"] < theirs["Subgroups per SIMD"],
        has_extra_scratch=ours["scratch_bytes"] > 0 and theirs["Scratch size"] == 0,
    )


def code(wavelane: Path, kernels: list[Path]) -> None:
    results = dict(zip(kernels, parallel(partial(compare, wavelane, aco_stats()), kernels)))
    for origin, paths in by_origin(kernels):
        line = f"{origin:12}{len(paths):4} kernels: ALU {geometric_mean(results[path].alu_ratio for path in paths):.2f}"
        if straight := [results[path] for path in paths if not results[path].has_loop]:
            line += f"; {len(straight)} without loops: ALU {geometric_mean(it.alu_ratio for it in straight):.2f}"
            line += f", memory waits {geometric_mean(it.wait_ratio for it in straight):.2f}"
        print(line)
    lower = [path.name for path in kernels if results[path].has_lower_occupancy]
    scratch = [path.name for path in kernels if results[path].has_extra_scratch]
    print(f"lower occupancy than ACO's: {len(lower)}", *lower)
    print(f"scratch memory where ACO has none: {len(scratch)}", *scratch)
