"""The two toolchains, and the meson builds that ./dev makes with them."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from contrib.sandbox import installed_files
from tools import ROOT

BUILDS = ROOT / "build"
DEBIAN_PG_CONFIG = Path("/usr/lib/postgresql/15/bin/pg_config")


@dataclass(frozen=True)
class Build:
    directory: Path
    options: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)

    def command(self, *words: str | Path) -> list[str]:
        """The command, run with this build's compiler and tools."""
        return ["env", *(f"{k}={v}" for k, v in self.variables.items()), *map(str, words)]

    def configure(self) -> None:
        if (self.directory / "build.ninja").exists():
            return
        setup = self.command("meson", "setup", self.directory, ROOT, *self.options)
        done = subprocess.run(setup, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(done.stdout + done.stderr)

    def ninja(self, *arguments: str | Path) -> list[str]:
        return self.command("ninja", "-C", self.directory, f"-j{cores()}", *arguments)

    def make(self, *targets: str | Path) -> None:
        self.configure()
        progress = () if sys.stdout.isatty() else ("--quiet",)
        if subprocess.run(self.ninja(*progress, *targets), check=False).returncode != 0:
            raise SystemExit("The build failed.")

    def extension_targets(self) -> list[Path]:
        """What would be installed, less the control files that meson writes itself."""
        self.configure()
        files = [path for path in installed_files(self.directory) if path.suffix != ".control"]
        return [f.relative_to(self.directory) for f in files if f.is_relative_to(self.directory)]


def cores() -> int:
    return len(os.sched_getaffinity(0))


def _compiler(name: str | Path) -> str:
    return f"ccache {name}" if shutil.which("ccache") else str(name)


def debian(name: str, *options: str) -> Build:
    pg_config = DEBIAN_PG_CONFIG if DEBIAN_PG_CONFIG.exists() else "pg_config"
    return Build(BUILDS / name, (f"-Dpg_config={pg_config}", *options))


def conda(prefix: Path, name: str, *options: str) -> Build:
    variables = {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "CXX": _compiler(prefix / "bin" / "c++"),
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig",
    }
    return Build(BUILDS / name, (f"-Dpg_config={prefix}/bin/pg_config", *options), variables)


def _anyone_can_enter(directory: Path) -> bool:
    return all(path.stat().st_mode & stat.S_IXOTH for path in (directory, *directory.parents))


def conda_prefix() -> Path | None:
    """The environment of environment.yml, or the one that WINNOW_CONDA names."""
    if named := os.environ.get("WINNOW_CONDA"):
        return Path(named).resolve()
    prefix = BUILDS / "environment"
    if (prefix / "bin" / "pg_config").exists():
        return prefix.resolve()
    if shutil.which("micromamba") is None:
        return None
    BUILDS.mkdir(exist_ok=True)
    if os.geteuid() == 0 and not _anyone_can_enter(BUILDS):
        # Root's servers run as nobody, who could not read an environment in this checkout.
        outside = Path(tempfile.mkdtemp(prefix="winnow-conda-"))
        outside.chmod(0o755)
        prefix.unlink(missing_ok=True)
        prefix.symlink_to(outside / "environment")
    print("Creating the conda environment", flush=True)
    options = ("--yes", "--quiet", "--file", str(ROOT / "environment.yml"))
    subprocess.run(["micromamba", "create", *options, "-p", prefix.resolve()], check=True)
    return prefix.resolve()


def tested_on_debian() -> Build:
    return debian("debian", "-Dwerror=true", "-Dunit_tests=true")  # clang-tidy needs their flags


def tested_on_conda(prefix: Path) -> Build:
    """With the standard library's bounds checks, which its meson adds unless NDEBUG is set."""
    options = ("-Dwerror=true", "-Doptimization=1", "-Db_ndebug=false", "-Dunit_tests=true")
    return conda(prefix, "conda", *options)


def sanitized() -> Build:
    """The portable code under ASan and UBSan. The unit tests and the fuzzers share it."""
    flags = (
        "-fno-sanitize-recover=all",
        "-fsanitize-coverage=inline-8bit-counters,pc-table",
        "-D_GLIBCXX_ASSERTIONS",
        "-gline-tables-only",
    )
    options = ("-Db_sanitize=address,undefined", "-Db_lundef=false", "-Doptimization=1")
    build = debian("sanitized", *options, "-Dunit_tests=true", "-Dfuzzers=true")
    variables = {"CXX": _compiler("clang++-14"), "CXXFLAGS": " ".join(flags)}
    return replace(build, variables=variables)
