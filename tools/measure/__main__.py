"""Repeats the figures of docs/performance.md. What it downloads and builds stays in target/measure."""

import argparse
from pathlib import Path

import beside_aco
import beside_lavapipe
import beside_spirv_lint
import corpus
import graphs
import matrix_cases
import matrix_launches
import new_aco
import peers
import robust
import vello
from processes import ROOT, run

COMMANDS = {
    "compile-time": "compile time beside ACO's",
    "code": "instruction counts, occupancy and scratch memory beside ACO's",
    "robust": "what robust buffer access adds to the code",
    "emulation": "the emulator's time on two kernels beside lavapipe's",
    "llama": "llama.cpp's time for a token, on the emulator and on lavapipe",
    "matrix-time": "compile time beside ACO's, on llama.cpp's kernels of cooperative matrices",
    "matrix-launches": "write those kernels with their constants, and print the folder",
    "matrix-cases": "llama.cpp's own tests of products and attention, on the emulator",
    "vello": "Vello's picture of one scene beside the one that it gives on lavapipe",
    "check": "the time of `wavelane check` beside spirv-lint's",
    "corpus": "build the corpus, and print its folder",
    "kernels": "print the path of each buffer kernel of the corpus",
    "graphs": "write control-flow graphs as LLVM IR, and print their paths",
    "peers": "install glslang, SPIRV-Tools, aco-stats and vk-run, and print their folder",
    "new-aco": "install aco-stats on a Mesa with RDNA4's cooperative matrices, and print its path",
}


def parse() -> argparse.Namespace:
    epilog = "\n".join(f"  {name:17}{text}" for name, text in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "tools/measure", description=__doc__, epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("--wavelane", type=Path, help="the binary to measure; by default, a fresh release build")
    parser.add_argument("--origin", action="append", choices=corpus.ORIGINS, help="use only this part of the corpus")
    parser.add_argument("--images", action="store_true", help="use the image kernels in place of the buffer kernels")
    parser.add_argument("--blocks", type=int, nargs="+", default=[1000, 10_000], help="the sizes of the graphs")
    parser.add_argument("--llama", type=Path, help="a folder with llama.cpp's Vulkan library and test-backend-ops")
    parser.add_argument("--machine", default="gfx1100:32", help="the target and wave size for matrix-cases and vello")
    parser.add_argument("--cases", type=int, default=330, help="how many it draws")
    parser.add_argument("--on", default="emulator", choices=["emulator", "interpreter"], help="the engine for vello")
    parser.add_argument("--lavapipe", type=Path, help="its manifest, for vello; by default, lavapipe is installed")
    return parser.parse_args()


def release_build() -> Path:
    run("cargo", "build", "--release", "--locked", "--target-dir", "target", cwd=ROOT)
    return ROOT / "target/release/wavelane"


def main() -> None:
    args = parse()
    origins: list[str] = args.origin or list(corpus.ORIGINS)

    def wavelane() -> Path:
        return Path(args.wavelane).resolve() if args.wavelane else release_build()

    def kernels() -> list[Path]:
        return corpus.kernels(origins, args.images)

    def llama() -> Path:
        return Path(args.llama).resolve() if args.llama else peers.llama_programs()

    match args.command:
        case "compile-time":
            beside_aco.compile_time(wavelane(), kernels())
        case "code":
            beside_aco.code(wavelane(), kernels())
        case "robust":
            robust.costs(wavelane(), kernels())
        case "emulation":
            beside_lavapipe.kernels(wavelane())
        case "llama":
            beside_lavapipe.tokens(wavelane())
        case "matrix-time":
            matrix_launches.compile_time(wavelane(), llama())
        case "matrix-launches":
            print(matrix_launches.launch_folder(llama()))
        case "matrix-cases":
            matrix_cases.cases(wavelane(), llama(), args.machine, args.cases)
        case "vello":
            vello.compare(wavelane(), args.machine, args.on, args.lavapipe)
        case "check":
            beside_spirv_lint.check_time(wavelane(), corpus.modules(origins))
        case "corpus":
            print(corpus.modules(origins)[0].parent.parent)
        case "kernels":
            print(*kernels(), sep="\n")
        case "graphs":
            print(*graphs.write(args.blocks), sep="\n")
        case "peers":
            print(peers.folder_for_path())
        case "new-aco":
            print(new_aco.aco_stats())


main()
