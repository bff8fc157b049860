"""Unpacks public packages, each through its registry's usual client."""

import os
import re
import sys
import tarfile
import zipfile
from pathlib import Path

from processes import run


def crate(name: str, version: str, into: Path) -> Path:
    # This leaves the archive in Cargo's cache.
    run("cargo", "info", f"{name}@{version}", cwd=into)
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    with tarfile.open(next(home.glob(f"registry/cache/*/{name}-{version}.crate"))) as archive:
        archive.extractall(into, filter="data")
    return into / f"{name}-{version}"


def wheel(name: str, version: str, platform: str, into: Path) -> Path:
    flags = ["--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--platform={platform}", f"--dest={into}"]
    run(sys.executable, "-m", "pip", "download", *flags, f"{name}=={version}")
    with zipfile.ZipFile(next(into.glob(f"{name}-*.whl"))) as archive:
        archive.extractall(into / name)
    return into / name


def npm(name: str, version: str, into: Path) -> Path:
    file = run("npm", "pack", "--silent", f"{name}@{version}", cwd=into).stdout.decode().strip()
    folder = into / file.removesuffix(".tgz")
    with tarfile.open(into / file) as archive:
        archive.extractall(folder, filter="data")
    return folder / "package"


def conda(specs: list[str], into: Path) -> None:
    run("micromamba", "create", "--yes", "--quiet", "--prefix", into, "--channel", "conda-forge", *specs)


def debian(specs: list[str], into: Path, apt_options: list[str] | None = None) -> Path:
    """Unpacks Debian packages without installing them."""
    run("apt-get", *(apt_options or []), "download", *specs, cwd=into)
    for package in into.glob("*.deb"):
        run("dpkg-deb", "--extract", package, into)
    return into


def debian_suites(suites: list[str], into: Path) -> list[str]:
    """Options that point apt at these suites on the system's own mirror, with package lists that only `into` sees."""
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm").stdout.decode().split()
    if not mirrors:
        sys.exit("this needs Debian 12 and its package lists (apt-get update)")
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    sources = [f"deb [signed-by={keyring}] {mirrors[0]} {suite} main\n" for suite in suites]
    (into / "sources.list").write_text("".join(sources))
    (into / "lists/partial").mkdir(parents=True)
    options = [
        f"-oDir::Etc::SourceList={into}/sources.list",
        "-oDir::Etc::SourceParts=-",
        f"-oDir::State::Lists={into}/lists",
        "-oDir::Cache::pkgcache=",
        "-oDir::Cache::srcpkgcache=",
    ]
    run("apt-get", *options, "update")
    return options


def debian_backports(names: list[str], into: Path) -> Path:
    """Unpacks packages of bookworm-backports."""
    return debian([f"{name}/bookworm-backports" for name in names], into, debian_suites(["bookworm-backports"], into))


def trixie_backports(names: list[str], into: Path) -> Path:
    """Unpacks packages of Debian 13's backports with all that they depend on, down to the C library."""
    # With no record of what is installed, apt plans for an empty system.
    options = [*debian_suites(["trixie", "trixie-backports"], into), "-oDir::State::Status=/dev/null"]
    flags = ["--simulate", "--no-install-recommends", "--target-release=trixie-backports"]
    plan = run("apt-get", *options, *flags, "install", *names).stdout.decode()
    chosen = re.findall(r"^Inst (\S+) \((\S+)", plan, re.MULTILINE)
    return debian([f"{name}={version}" for name, version in chosen], into, options)
