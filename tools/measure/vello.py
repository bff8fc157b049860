"""Unmodified Vello, through wgpu, on Wavelane's driver and on lavapipe."""

import json
import sys
import time
from pathlib import Path

import peers
from processes import TOOLS, WORK, run

FOLDER = WORK / "vello"
# In tools/vello/src/main.rs, their pictures lie one below another.
MODES = ["area", "MSAA 8", "MSAA 16"]
TOLERANCE = 2
# The scene has over 8,000. A picture that lacks its gradients or its image has far fewer.
LEAST_COLOURS = 5000


def program() -> Path:
    manifest = TOOLS / "vello/Cargo.toml"
    run("cargo", "build", "--locked", "--examples", "--manifest-path", manifest, "--target-dir", FOLDER)
    return FOLDER / "debug/examples/vello-scene"


def render(name: str, device: str, *command: object, env: dict[str, str] | None = None) -> list[bytes]:
    """The pixels of each mode. The command must use the device with that word in its name."""
    used = run(*command, name, cwd=FOLDER, env=env).stdout.decode().strip()
    if device not in used:
        sys.exit(f"Vello ran on `{used}`, and not on {device}")
    pixels = (FOLDER / f"{name}.rgba").read_bytes()
    size = len(pixels) // len(MODES)
    pictures = [pixels[start : start + size] for start in range(0, len(pixels), size)]
    for mode, picture in zip(MODES, pictures, strict=True):
        if (colours := len(set(memoryview(picture).cast("I")))) < LEAST_COLOURS:
            sys.exit(f"{FOLDER / name}.png: the picture for {mode} is blank or incomplete, with {colours} colours")
    return pictures


def compare(wavelane: Path, machine: str, engine: str, lavapipe: Path | None) -> None:
    scene, (target, _, wave) = program(), machine.partition(":")
    manifest = str(lavapipe.resolve()) if lavapipe else peers.lavapipe_environment()["VK_ICD_FILENAMES"]
    theirs = render("lavapipe", "llvmpipe", scene, env={"VK_DRIVER_FILES": manifest, "VK_ICD_FILENAMES": manifest})

    name, start = f"{target}-{wave}-{engine}", time.perf_counter()
    flags = ["--target", target, "--wave", wave, "--on", engine, "--report", f"{name}.json"]
    ours = render(name, "Wavelane", wavelane, "vulkan", *flags, "--", scene)
    seconds, report = time.perf_counter() - start, json.loads((FOLDER / f"{name}.json").read_text())
    if report["failures"]:
        sys.exit("\n".join(report["failures"]))

    differences = [max(abs(a - b) for a, b in zip(*pair, strict=True)) for pair in zip(ours, theirs, strict=True)]
    by_mode = ", ".join(f"{difference} for {mode}" for difference, mode in zip(differences, MODES, strict=True))
    line = (
        f"Vello on the {engine}, {machine}: the largest difference from lavapipe is {by_mode}; "
        f"{report['dispatches']} dispatches, {len(report['findings'])} findings, {seconds:.1f} s; {FOLDER / name}.png"
    )
    if max(differences) > TOLERANCE:
        sys.exit(f"{line}\nthat is over {TOLERANCE} of 255")
    print(line)
