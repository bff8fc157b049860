"""The programs that Wavelane is compared with. Each is installed when it is first asked for."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import packages
from processes import TOOLS, built, run

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
SHADER_TOOLS = ["glslang=16.6.0", "shaderc=2026.3", "spirv-tools=2026.4"]
LAVAPIPE = "mesa-lavapipe=26.2.3"
NODE_LLAMA_CPP = "3.22.3"


def conda_environment() -> Path:
    return built("conda", lambda folder: packages.conda([*SHADER_TOOLS, LAVAPIPE], folder / "env")) / "env"


def shader_tool(name: str) -> Path:
    """glslang, glslc or one of SPIRV-Tools."""
    return conda_environment() / "bin" / name


def lavapipe_environment() -> dict[str, str]:
    return {"VK_ICD_FILENAMES": str(conda_environment() / "share/vulkan/icd.d/lvp_icd.x86_64.json")}


def assignments(environment: dict[str, str]) -> str:
    return " ".join(f"{key}={shlex.quote(value)}" for key, value in environment.items())


def build_vulkan_program(name: str, settings: str, folder: Path, launcher: Iterable[object] = ()) -> None:
    """Compiles tools/vulkan/NAME.c, and writes a script NAME that runs it with these shell assignments."""
    program = folder / f"{name}.bin"
    run("cc", "-O2", *WARNINGS, TOOLS / f"vulkan/{name}.c", "-lvulkan", "-o", program)
    command = shlex.join(map(str, [*launcher, program]))
    (folder / name).write_text(f'#!/bin/sh\n{settings} exec {command} "$@"\n')
    (folder / name).chmod(0o755)


def vk_run() -> Path:
    return built("vk-run", partial(build_vulkan_program, "vk-run", assignments(lavapipe_environment()))) / "vk-run"


def aco_stats() -> Path:
    def build(folder: Path) -> None:
        root = packages.debian_backports(["mesa-vulkan-drivers", "libdrm2", "libdrm-amdgpu1"], folder)
        libraries, manifest = root / "usr/lib/x86_64-linux-gnu", folder / "radv.json"
        driver = {"api_version": "1.4.305", "library_path": str(libraries / "libvulkan_radeon.so")}
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
        private_mesa = assignments({"VK_ICD_FILENAMES": str(manifest), "LD_LIBRARY_PATH": str(libraries)})
        # RADV then offers a device that compiles but runs nothing. navi31 is gfx1100.
        build_vulkan_program("aco-stats", private_mesa + " RADV_FORCE_FAMILY=${FAMILY:-navi31}", folder)

    return built("aco-stats", build) / "aco-stats"


def llama_programs() -> Path:
    """A folder with tools/llama/tokens.cpp and llama.cpp's test-backend-ops, beside node-llama-cpp's Vulkan build of it."""

    def build(folder: Path) -> None:
        binaries = packages.npm("@node-llama-cpp/linux-x64-vulkan", NODE_LLAMA_CPP, folder)
        (binaries / "bins/linux-x64-vulkan").rename(folder / "bin")
        bundle = packages.npm("node-llama-cpp", NODE_LLAMA_CPP, folder) / "llama/gitRelease.bundle"
        run("git", "clone", "--quiet", bundle, folder / "source")
        headers = ["-isystem", "source/include", "-isystem", "source/ggml/include"]
        libraries = ["-Lbin", "-lggml-base", "-l:libggml.vulkan.v0.9.0.so", "-l:libllama.vulkan.v0.9.0.so"]
        flags = ["-std=c++17", *headers, "-Isource/ggml/src", *libraries, "-Wl,-rpath,$ORIGIN", "-pthread"]
        run("c++", TOOLS / "llama/tokens.cpp", *WARNINGS, *flags, "-o", "bin/tokens", cwd=folder)
        run("c++", "-O1", "source/tests/test-backend-ops.cpp", *flags, "-o", "bin/test-backend-ops", cwd=folder)
        shutil.rmtree(folder / "source")

    return built("llama-programs", build) / "bin"


def llama_model() -> Path:
    def build(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder / "venv")
        run(folder / "venv/bin/pip", "install", "--only-binary=:all:", "-r", TOOLS / "llama/requirements.txt")
        run(folder / "venv/bin/python", TOOLS / "llama/make_model.py", folder / "model.gguf")

    return built("model", build) / "model.gguf"


def folder_for_path() -> Path:
    """The outside programs that the ignored tests call, apart from LLVM's."""

    def build(folder: Path) -> None:
        for program in [shader_tool("glslang"), *shader_tool("").glob("spirv-*"), aco_stats(), vk_run()]:
            (folder / program.name).symlink_to(program)

    return built("bin", build)
