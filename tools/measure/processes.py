"""Runs and times other programs, and keeps what they build."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

TOOLS = Path(__file__).resolve().parent.parent
ROOT = TOOLS.parent
WORK = ROOT / "target/measure"

Item = TypeVar("Item")
Result = TypeVar("Result")
Row = dict[str, Any]


def run(
    *command: object, cwd: Path | None = None, env: Mapping[str, str] | None = None, statuses: Iterable[int] = (0,)
) -> subprocess.CompletedProcess[bytes]:
    """Runs a program with `env` added to the environment. Any status but those given ends the measurement."""
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        sys.exit(f"`{words[0]}` is not on PATH; docs/performance.md lists what is needed")
    done = subprocess.run(words, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, check=False)
    if done.returncode not in statuses:
        output = (done.stdout[-2000:] + done.stderr[-2000:]).decode(errors="replace")
        sys.exit(f"{' '.join(words)[:300]}: status {done.returncode}\n{output}")
    return done


def rows(*command: object) -> list[Row]:
    """The output of a program that prints one JSON object a line."""
    return [json.loads(line) for line in run(*command).stdout.splitlines()]


class Seconds(NamedTuple):
    processor: float
    wall: float


def timed(*command: object, env: Mapping[str, str] | None = None, statuses: Iterable[int] = (0,)) -> Seconds:
    def now() -> Seconds:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Seconds(usage.ru_utime + usage.ru_stime, time.perf_counter())

    before = now()
    run(*command, env=env, statuses=statuses)
    after = now()
    return Seconds(after.processor - before.processor, after.wall - before.wall)


def parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def built(name: str, build: Callable[[Path], object]) -> Path:
    """A folder that `build` has filled, in this run or an earlier one. Delete it to have it built again."""
    folder, ready = WORK / name, WORK / f"{name}.ready"
    if not (folder.is_dir() and ready.exists()):
        print(f"preparing {folder}", file=sys.stderr)
        ready.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        build(folder)
        ready.touch()
    return folder
