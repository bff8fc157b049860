"""llama.cpp's kernels of cooperative matrices, with their real constants, beside ACO's."""

import json
import re
import struct
import tarfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

import peers
from processes import WORK, rows, run

# The push constants for a 4096 x 1024 weight times 512 tokens, and for 512 tokens' attention to 256 in 32 heads.
PRODUCT = [4096, 512, 1024, 1024, 1024, 4096, 1 << 22, 1 << 19, 1 << 21, 0, 1, 1024, 1, 1, 1, 1]
ATTENTION = [512, 256, 32, 512, 1, 32, 1, 8, 1, 8, 1, 512, 1, 1, 4096, 512, 0, 1024, 256, 0, 1024, 256, 0]
ATTENTION += [0x3DB504F3, 0, 0, 32, 0x3F800000, 0x3F800000, 1, 256, 1]
# As ggml numbers them.
F16, Q4_0, Q8_0, Q4_K, Q6_K, RDNA3 = 1, 2, 8, 12, 14, 4


@dataclass
class Launch:
    name: str
    module: str
    wave: int
    push: list[int]
    specs: dict[str, int]


def launches() -> Iterator[Launch]:
    """With the specialisation constants that llama.cpp gives on an RDNA3 GPU."""
    for wave in (32, 64):
        large, medium = (
            [size, side, side, 32, wave, side // 2, 2, 16, 16, 16, wave, 1] for size, side in ((256, 128), (128, 64))
        )
        kernels = {
            "f16": ("matmul_f16", large),
            "f16_medium": ("matmul_f16", medium),
            "f16_acc16": ("matmul_f16_f32_f16acc", large),
            "q4_0_acc16": ("matmul_quant_f16_f16acc", [*large, Q4_0]),
            "q4_k_acc16": ("matmul_quant_f32_f16acc", [*large, Q4_K]),
            "q6_k_medium": ("matmul_quant_f32", [*medium, Q6_K]),
        }
        if wave == 32:
            tiles = [32, 32, 32, 2, 16, 16, 16, 32, RDNA3]
            kernels["q4_0_bytes"] = ("matmul_q4_0_q8_1", [512, 128, 128, *tiles])
            kernels["q6_k_bytes"] = ("matmul_q6_k_q8_1", [256, 64, 128, *tiles])
        for name, head, kind, block in (("128", 128, F16, 2), ("64", 64, F16, 2), ("_q8", 128, Q8_0, 34)):
            constants = [4 * wave, 16, 64, head, head, 0, 8, 4, wave, 0, 2, 0, kind, kind, block, block]
            kernels[f"attention{name}"] = ("flash_attn_f32_f16", constants)
        kernels["attention_acc16"] = ("flash_attn_f32_f16_f16acc", kernels["attention128"][1])
        for name, (module, constants) in kernels.items():
            specs = {str(index): value for index, value in enumerate(constants)}
            push = ATTENTION if "attention" in name else PRODUCT
            yield Launch(f"{name}.w{wave}", f"{module}_cm1.spv", wave, push, specs)


def launch_folder(llama: Path) -> Path:
    """The launches as JSON lines, with their modules, which llama.cpp's library holds under their names."""
    folder, library = WORK / "matrix-launches", llama / "libggml-vulkan.so"
    for part in ("launches", "outside"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    symbols = re.findall(r"^(\w+) r (\w+)$", run("nm", library).stdout.decode(), re.MULTILINE)
    data, places = library.read_bytes(), {name: int(address, 16) for address, name in symbols}
    with tarfile.open(folder / "outside/modules.tar.xz", "w:xz") as archive:
        for module in sorted({launch.module for launch in launches()}):
            start, length = (places[module.replace(".spv", suffix)] for suffix in ("_data", "_len"))
            (folder / module).write_bytes(data[start : start + struct.unpack_from("<Q", data, length)[0]])
            archive.add(folder / module, module)
    (folder / "launches/launches.jsonl").write_text("".join(json.dumps(asdict(it)) + "\n" for it in launches()))
    return folder


def compile_time(wavelane: Path, llama: Path) -> None:
    folder, gains = launch_folder(llama), []
    for launch in launches():
        module = folder / launch.module
        text = run(peers.shader_tool("spirv-dis"), module).stdout.decode()
        specs = [f"{key}={value}" for key, value in launch.specs.items() if f"SpecId {key}\n" in text]
        theirs = rows(peers.aco_stats(), "-n", 3, f"-w{launch.wave}", *(f"-s{spec}" for spec in specs), module)[0]
        flags = ["--wave", launch.wave, *(f"--spec={spec}" for spec in specs)]
        ours = rows(wavelane, "stats", "--repeat", 3, "--format", "json", *flags, module)[0]
        gains.append(theirs["cpu_us"] / ours["compile_us"])
        print(f"{launch.name:22}{ours['compile_us']:8.0f} us, {gains[-1]:.1f} times ACO's speed")
    print(f"{geometric_mean(gains):.1f} times ACO's speed (worst {min(gains):.1f}) on {len(gains)} launches")
