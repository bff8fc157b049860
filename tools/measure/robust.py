"""What robust buffer access adds to a kernel's code and to its compile time."""

from pathlib import Path
from statistics import median

from processes import rows


def costs(wavelane: Path, kernels: list[Path]) -> None:
    stats = [wavelane, "stats", "--repeat", 3, "--format", "json", *kernels]
    pairs = list(zip(rows(*stats), rows(*stats, "--robust-buffer-access"), strict=True))
    for key in ("instructions", "vgprs", "compile_us"):
        print(f"{key}: {median(robust[key] / plain[key] for plain, robust in pairs):.2f} times, at the median")
    lower = sum(robust["waves_per_simd"] < plain["waves_per_simd"] for plain, robust in pairs)
    scratch = sum(robust["scratch_bytes"] > plain["scratch_bytes"] for plain, robust in pairs)
    print(f"of {len(pairs)} kernels, {lower} lose occupancy and {scratch} gain scratch memory")
