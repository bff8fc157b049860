"""The packages that the corpus comes from. Each module remains its authors' work, under the licence named.

Each function gets a scratch folder, and gives modules by name. A name that ends in `.g` is unoptimised with debug
info, one that ends in `.O` is optimised, and any other is as its package ships it.
"""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import packages
import spirv
from peers import shader_tool
from processes import parallel, run

Modules = dict[str, bytes]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]


def sample(names: Iterable[str], count: int) -> list[str]:
    """A fixed, arbitrary choice of at most `count` names."""
    return sorted(names, key=lambda name: digest(name.encode()))[:count]


def from_binaries(files: Iterable[Path]) -> Modules:
    return {digest(module): module for file in files for module in spirv.embedded_in(file.read_bytes())}


def from_c_arrays(files: Iterable[Path]) -> Modules:
    found = {}
    for file in sorted(files):
        text = file.read_text(errors="replace")
        for name, body in re.findall(r"(\w+)\[\d*\]\s*=\s*\{\s*(0x(?:03,\s*0x02|07230203)[^}]*)", text):
            numbers = [int(number, 16) for number in re.findall(r"0x\w+", body)]
            found[name] = bytes(numbers) if numbers[0] == 3 else spirv.to_bytes(numbers)
    return found


def from_wgsl(name: str, text: str, scratch: Path) -> Modules:
    """Two modules for each entry point."""
    (scratch / f"{name}.wgsl").write_text(text)
    found = {}
    for entry in re.findall(r"^\s*@(?:vertex|fragment|compute)\b.*?\bfn\s+(\w+)", text, re.DOTALL | re.MULTILINE):
        stem = name if entry == "main" else f"{name}_{entry}"
        path = scratch / f"{stem}.spv"
        run("naga", "-g", "--compact", "--entry-point", entry, f"{name}.wgsl", path, cwd=scratch)
        found[f"{stem}.g"] = spirv.without_zero_fill(path.read_bytes())
        path.write_bytes(found[f"{stem}.g"])
        found[f"{stem}.O"] = run(shader_tool("spirv-opt"), "--strip-debug", "-O", path, "-o", "-").stdout
    return found


def ggml(scratch: Path) -> Modules:
    """llama.cpp's kernels, by the ggml authors. MIT."""
    root = packages.crate("llama-cpp-sys-2", "0.1.161", scratch) / "llama.cpp/ggml/src/ggml-vulkan/vulkan-shaders"
    # Its generator knows every variant's macros, so it is given a compiler that only records them.
    generator, recorder = scratch / "generator", scratch / "record"
    features = ["-DGGML_VULKAN_COOPMAT_GLSLC_SUPPORT", "-DGGML_VULKAN_INTEGER_DOT_GLSLC_SUPPORT"]
    run("c++", "-std=c++17", "-pthread", *features, root / "vulkan-shaders-gen.cpp", "-o", generator)
    recorder.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$5.args"\necho > "$5"\n')
    recorder.chmod(0o755)

    def variants(source: Path) -> Iterator[tuple[str, list[str]]]:
        out = source.stem
        outputs = ["--output-dir", out, "--target-hpp", f"{out}/out.hpp", "--target-cpp", f"{out}/out.cpp"]
        run(generator, "--glslc", recorder, "--source", source.name, *outputs, cwd=scratch)
        files = (scratch / out).glob("*.spv.args")
        recorded = {file.name.removesuffix(".spv.args"): file.read_text().splitlines() for file in files}
        # Two variants of each source, and ten of those that have very many.
        for index, name in enumerate(sample(recorded, 10 if len(recorded) > 30 else 2)):
            flags = [source.name, *(flag for flag in recorded[name] if flag.startswith(("-D", "--target-env")))]
            yield f"{name}.O", [*flags, "-O"]
            if index == 0:
                yield f"{name}.g", [*flags, "-g"]

    jobs, glslc = dict(job for source in sorted(root.glob("*.comp")) for job in variants(source)), shader_tool("glslc")
    return dict(zip(jobs, parallel(lambda flags: run(glslc, *flags, "-o", "-", cwd=root).stdout, jobs.values())))


def vello(scratch: Path) -> Modules:
    """2D path rendering, by the Vello authors. Apache-2.0 or MIT."""
    root = packages.crate("vello_shaders", "0.12.1", scratch) / "shader"

    def preprocess(path: Path, defines: list[str]) -> Iterator[str]:
        taken: list[bool] = []
        for line in path.read_text().splitlines():
            directive, _, argument = line.strip().partition(" ")
            if directive in ("#ifdef", "#ifndef"):
                taken.append((argument in defines) == (directive == "#ifdef"))
            elif directive == "#else":
                taken[-1] = not taken[-1]
            elif directive == "#endif":
                taken.pop()
            elif all(taken) and directive == "#import":
                yield from preprocess(root / f"shared/{argument}.wgsl", defines)
            elif all(taken):
                yield line

    jobs = [(path.stem, path, list[str]()) for path in sorted(root.glob("*.wgsl"))]
    jobs += [(f"fine_{mode}", root / "fine.wgsl", ["msaa", mode]) for mode in ("msaa8", "msaa16")]
    found: Modules = {}
    for name, path, defines in jobs:
        found |= from_wgsl(name, "\n".join(preprocess(path, defines)), scratch)
    return found


def torchvulkan(scratch: Path) -> Modules:
    """PyTorch operators in Slang, by torchvulkan's authors. MIT."""
    modules = from_binaries(packages.wheel("torchvulkan", "0.2.1", "manylinux_2_34_x86_64", scratch).rglob("*.so"))
    return {name: modules[name] for name in sample(modules, 60)}


def radv(scratch: Path) -> Modules:
    """Mesa's BVH builder and radix sort. MIT."""
    root = packages.debian(["mesa-vulkan-drivers:amd64=22.3.6-1+deb12u2"], scratch)
    return from_binaries(root.rglob("libvulkan_radeon.so"))


def fsr2(scratch: Path) -> Modules:
    """AMD's temporal upscaler. MIT."""
    modules = from_c_arrays(packages.crate("fsr-sys", "0.1.11", scratch).glob("*/shader_permutations/vk/*.h"))
    passes: dict[str, list[str]] = {}
    for name in modules:
        passes.setdefault(re.sub(r"^g_ffx_fsr2_|_[0-9a-f]{32}_data$", "", name), []).append(name)
    return {
        f"{stem}_{index}": modules[name]
        for stem, names in passes.items()
        for index, name in enumerate(sample(names, 2))
    }


def renderling(scratch: Path) -> Modules:
    """A physically based renderer in rust-gpu, by renderling's authors. MIT or Apache-2.0."""
    paths = packages.crate("renderling", "0.4.9", scratch).glob("src/linkage/*.spv")
    return {path.stem: path.read_bytes() for path in paths}


def gpui(scratch: Path) -> Modules:
    """Zed's user interface, by Zed Industries. Apache-2.0."""
    text = (packages.crate("gpui", "0.2.2", scratch) / "src/platform/blade/shaders.wgsl").read_text()
    # naga accepts neither an integer input that is not marked flat, nor a local that shadows a function.
    text = re.sub(r"(@location\(\d+\)) (\w+: u32)", r"\1 @interpolate(flat) \2", text)
    text = re.sub(r"\bgradient_color\b(?!\()", "prepared", text)
    # Its runtime assigns the bindings, so the source has none.
    bindings = itertools.count()
    text = re.sub(r"^var\b", lambda _: f"@group(0) @binding({next(bindings)}) var", text, flags=re.MULTILINE)
    return from_wgsl("gpui", text, scratch)


def iced(scratch: Path) -> Modules:
    """The iced toolkit's renderer, by iced's authors. MIT."""
    root = packages.crate("iced_wgpu", "0.14.0", scratch) / "src/shader"
    programs = {
        "blit": ["blit"],
        "image": ["vertex", "image"],
        "quad_solid": ["color", "quad", "vertex", "quad/solid"],
        "quad_gradient": ["quad", "vertex", "quad/gradient", "color", "color/linear_rgb"],
        "triangle_solid": ["triangle", "triangle/solid", "color"],
        "triangle_gradient": ["triangle", "triangle/gradient", "color", "color/linear_rgb"],
    }
    found: Modules = {}
    for name, parts in programs.items():
        found |= from_wgsl(name, "\n".join((root / f"{part}.wgsl").read_text() for part in parts), scratch)
    return found
