"""Builds the corpus of shipped shaders, as corpus/ORIGIN/NAME.STAGE.spv."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import spirv
from origins import fsr2, ggml, gpui, iced, radv, renderling, torchvulkan, vello
from peers import shader_tool
from processes import built, run

ORIGINS = {origin.__name__: origin for origin in (ggml, radv, torchvulkan, vello, fsr2, gpui, iced, renderling)}


def is_valid(path: Path) -> bool:
    """naga and rust-gpu ship explicit layouts where Vulkan forbids them, so such a module need only be valid SPIR-V."""
    for environment in ("vulkan1.3", "spv1.6"):
        flags = ["--target-env", environment, "--scalar-block-layout"]
        done = run(shader_tool("spirv-val"), *flags, path, statuses=(0, 1))
        if b"VUID-StandaloneSpirv-None-10684" not in done.stderr:
            break
    return done.returncode == 0


def build(origin: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        found = ORIGINS[origin](Path(scratch))
    # Of identical modules, the one with the first name is kept.
    names = {module: name for name, module in sorted(found.items(), reverse=True)}
    for module, name in names.items():
        if stage := spirv.stage(module):
            path = folder / f"{name}.{stage}.spv"
            path.write_bytes(spirv.with_realistic_workgroup(module))
            if not is_valid(path):
                path.unlink()
    if not any(folder.iterdir()):
        sys.exit(f"{origin} gave no valid module")


def modules(origins: list[str]) -> list[Path]:
    folders = [built(f"corpus/{origin}", partial(build, origin)) for origin in origins]
    return [path for folder in folders for path in sorted(folder.glob("*.spv"))]


def kernels(origins: list[str], with_images: bool) -> list[Path]:
    """The compute shaders with images, or else those with no cooperative matrices, bfloat16 or vendors' dot products."""
    is_wanted = spirv.uses_images if with_images else spirv.uses_only_buffers
    found = [path for path in modules(origins) if path.name.endswith(".comp.spv") and is_wanted(path.read_bytes())]
    return found or sys.exit("these origins have no such kernel")
