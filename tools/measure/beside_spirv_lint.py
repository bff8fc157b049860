"""The time of `wavelane check` beside that of spirv-lint."""

from pathlib import Path

from peers import shader_tool
from processes import timed

CLEAN_OR_FINDINGS = (0, 1)


def check_time(wavelane: Path, modules: list[Path]) -> None:
    spirv_lint, ours, theirs = shader_tool("spirv-lint"), 0.0, 0.0
    # The two take turns, so that a busy spell on the machine slows both.
    for module in modules:
        ours += timed(wavelane, "check", module, statuses=CLEAN_OR_FINDINGS).wall
        theirs += timed(spirv_lint, module, statuses=CLEAN_OR_FINDINGS).wall
    print(f"{len(modules)} modules, a process each: {ours:.2f} s against {theirs:.2f} s, or {ours / theirs:.2f} times")
    print(f"in one process: {timed(wavelane, 'check', *modules, statuses=CLEAN_OR_FINDINGS).wall:.2f} s")
