"""The emulator's speed beside that of lavapipe, Mesa's CPU driver, for gfx1100 in wave32."""

import random
import struct
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean, median

import peers
from processes import TOOLS, Seconds, run, timed

# Each kernel of tools/kernels, with the size that it reads from its input's first word, and how many floats follow.
KERNELS = [("matrix_product", 512, 2 * 512 * 512), ("tree_sum", 1 << 23, 1 << 23)]
FEW_TOKENS, MANY_TOKENS = 2, 16


def best_of_three(*command: object) -> Seconds:
    # Wavelane reads neither variable. More threads would add lavapipe's idle spinning to its processor time.
    return min(timed(*command, env={"LP_NUM_THREADS": "1", "MESA_SHADER_CACHE_DISABLE": "true"}) for _ in range(3))


def time_kernel(wavelane: Path, name: str, size: int, floats: int, scratch: Path) -> float:
    module, full, empty, output = (scratch / file for file in (f"{name}.spv", "full", "empty", "output"))
    run(peers.shader_tool("glslang"), "-V", TOOLS / f"kernels/{name}.comp", "-o", module)
    # Sums of small whole numbers are exact, so both sides must give the same bytes.
    data = struct.pack("<4096f", *random.Random(1).choices(range(3), k=4096)) * (floats // 4096)
    full.write_bytes(struct.pack("<I", size) + data)
    empty.write_bytes(struct.pack("<I", 0) + data)

    start_up = best_of_three(peers.vk_run(), empty, scratch, module).processor
    theirs = best_of_three(peers.vk_run(), full, scratch, module).processor - start_up
    buffers = ["--buffer", f"0={full}", "--buffer", "1=zeros:4096", "--save", f"1={output}"]
    ours = best_of_three(wavelane, "run", module, "--groups", 4, *buffers)
    if output.read_bytes() != (scratch / f"{name}.bin").read_bytes():
        sys.exit(f"{name}: the emulator and lavapipe give different results")
    print(f"{name}: {ours.processor:.2f} s on {ours.processor / ours.wall:.1f} cores, and {theirs:.2f} s on lavapipe")
    return ours.processor / theirs


def kernels(wavelane: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ratios = [time_kernel(wavelane, name, size, floats, Path(scratch)) for name, size, floats in KERNELS]
    print(f"{geometric_mean(ratios):.1f} times lavapipe's processor time")


def seconds_a_token(launcher: list[object], environment: Mapping[str, str]) -> float:
    command = [*launcher, peers.llama_programs() / "tokens", peers.llama_model()]
    # llama.cpp skips a Vulkan device that is a CPU, unless it is told to use it.
    environment = {"GGML_VK_VISIBLE_DEVICES": "0", **environment}

    def once() -> float:
        few, many = (timed(*command, count, env=environment).wall for count in (FEW_TOKENS, MANY_TOKENS))
        return (many - few) / (MANY_TOKENS - FEW_TOKENS)

    return median(once() for _ in range(3))


def tokens(wavelane: Path) -> None:
    print(f"emulator: {seconds_a_token([wavelane, 'vulkan', '--'], {}):.2f} s a token", flush=True)
    # Wavelane has no cooperative matrices, so both sides run the kernels without them.
    same_kernels = {"GGML_VK_DISABLE_COOPMAT": "1", "GGML_VK_DISABLE_COOPMAT2": "1"}
    print(f"lavapipe: {seconds_a_token([], peers.lavapipe_environment() | same_kernels):.2f} s a token")
