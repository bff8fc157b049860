"""aco-stats on a Mesa that has RDNA4's cooperative matrices, which the 25.0 of the other comparisons lacks."""

import json
from pathlib import Path

import packages
from peers import assignments, build_vulkan_program
from processes import built


def aco_stats() -> Path:
    """radv-images lies beside it. Both are compiled on each call, so that neither is older than its source."""
    folder = built("new-aco", lambda root: packages.trixie_backports(["mesa-vulkan-drivers", "mesa-drm-shim"], root))
    libraries, manifest = folder / "usr/lib/x86_64-linux-gnu", folder / "radv.json"
    driver = {"api_version": "1.4.305", "library_path": str(libraries / "libvulkan_radeon.so")}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    # This Mesa needs its own C library, and so that library's loader. The shim stands in for a GPU.
    shim = libraries / "libamdgpu_noop_drm_shim.so"
    loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, "--preload", shim]
    settings = assignments({"VK_ICD_FILENAMES": str(manifest)}) + " AMDGPU_GPU_ID=${FAMILY:-navi31}"
    for program in ("aco-stats", "radv-images"):
        build_vulkan_program(program, settings, folder, loader)
    return folder / "aco-stats"
