"""llama.cpp's own tests of products and attention, on the emulator."""

import csv
import itertools
import json
import math
import random
import re
import sys
import tempfile
from pathlib import Path

from processes import run

OPERATIONS = ["MUL_MAT", "MUL_MAT_ID", "FLASH_ATTN_EXT"]
# With fewer columns, llama.cpp takes a product for one of a matrix and a few vectors.
FEWEST_COLUMNS = 9
# Larger cases take the emulator minutes.
MOST_PRODUCTS = 5e7


def suits(operation: str, parameters: str) -> bool:
    """Whether llama.cpp is likely to use matrices for a case, and the emulator soon done."""
    sizes = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)\b", parameters)}
    batches = math.prod(int(n) for pair in re.findall(r"(?:bs|nr|nr23)=\[(\d+),(\d+)\]", parameters) for n in pair)
    if operation == "FLASH_ATTN_EXT":
        return sizes["nb"] > 1 and batches * math.prod(sizes[key] for key in ("hsk", "nh", "kv", "nb")) <= MOST_PRODUCTS
    products = batches * math.prod(sizes.get(key, 1) for key in ("m", "n", "k", "n_used"))
    return sizes.get("n", 0) >= FEWEST_COLUMNS and products <= MOST_PRODUCTS


def cases(wavelane: Path, llama: Path, machine: str, count: int) -> None:
    """Runs a seeded sample of test-backend-ops, with as many cases of each operation, spread over its types."""
    target, wave = machine.split(":")
    driver, program = [wavelane, "vulkan", "--target", target, "--wave", wave], llama / "test-backend-ops"
    environment = {"GGML_VK_VISIBLE_DEVICES": "0", "OMP_WAIT_POLICY": "passive"}
    listing = run(*driver, "--", program, "support", "-b", "Vulkan0", "--output", "csv", env=environment)
    supported = list(csv.DictReader(line for line in listing.stdout.decode().splitlines() if line.startswith('"')))
    random.Random(1).shuffle(supported)
    for operation in OPERATIONS:
        by_type: dict[str, dict[str, None]] = {}
        for case in supported:
            if (case["op_name"], case["supported"]) == (operation, "1") and suits(operation, case["op_params"]):
                kind = "".join(re.findall(r"type_[aK]=(\w+)", case["op_params"]))
                by_type.setdefault(kind, {})[case["op_params"]] = None
        in_turn = [case for turn in itertools.zip_longest(*by_type.values()) for case in turn if case]
        pattern = "|".join(map(re.escape, in_turn[: count // len(OPERATIONS)]))
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch) / "report.json"
            test = [program, "test", "-b", "Vulkan0", "-o", operation, "-p", f"^({pattern})$"]
            done = run(*driver, "--profile", "--report", report, "--", *test, env=environment)
            counts = [pipeline["matrix_instructions"] for pipeline in json.loads(report.read_text())["estimates"]]
        passed = re.findall(r"\d+/\d+ tests passed", done.stdout.decode())[0]
        print(
            f"{machine} {operation}: {passed}, {sum(counts)} matrix instructions in {sum(map(bool, counts))} pipelines"
        )
        if not any(counts):
            sys.exit("no matrix instruction ran")
