"""Builds the command and its Vulkan driver with Cargo, and puts both among the wheel's scripts."""

from __future__ import annotations

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


def build(root: str) -> list[Path]:
    """Gives the paths of the command and the driver, wherever Cargo's settings put them."""
    if shutil.which("cargo") is None:
        raise SystemExit("Building Wavelane needs Rust, but `cargo` is not on PATH. See https://rustup.rs")
    command = ["cargo", "build", "--release", "--locked", "-p", "wavelane", "-p", "wavelane-vulkan"]
    output = subprocess.check_output([*command, "--message-format", "json-render-diagnostics"], cwd=root)
    artifacts = [line for line in map(json.loads, output.splitlines()) if line["reason"] == "compiler-artifact"]
    [program] = [Path(artifact["executable"]) for artifact in artifacts if artifact["executable"]]
    [files] = [artifact["filenames"] for artifact in artifacts if artifact["target"]["name"] == "wavelane_vulkan"]
    [driver] = [path for path in map(Path, files) if path.suffix in (".so", ".dylib", ".dll")]
    return [program, driver]


def platform() -> str:
    """On Linux both files link only to glibc and libgcc, so they run wherever glibc is as new as it is here."""
    tags = list(platform_tags())
    return next((tag for tag in tags if tag.startswith("manylinux_")), tags[0])


class CargoHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_data["shared_scripts"] = {str(path): path.name for path in build(self.root)}
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform()}"
