"""The two toolchains, and the meson builds that ./dev makes with them."""

import hashlib
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from contrib.meson_info import installed_files, pg_config_of
from tools import ROOT
from tools.postgres_source import download_source, install_with_assertions

BUILDS = ROOT / "build"
DEBIAN_POSTGRES = 15
DEBIAN_PG_CONFIG = Path(f"/usr/lib/postgresql/{DEBIAN_POSTGRES}/bin/pg_config")
NEWEST_POSTGRES = 18  # the one that environment.yml names
# With the standard library's bounds checks, which a newer meson adds unless NDEBUG is set.
CHECKED = ("-Dwerror=true", "-Doptimization=1", "-Db_ndebug=false")


@dataclass(frozen=True)
class Build:
    directory: Path
    options: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)

    def command(self, *words: str | Path) -> list[str]:
        """The command, run with this build's compiler and tools."""
        return ["env", *(f"{k}={v}" for k, v in self.variables.items()), *map(str, words)]

    def configure(self) -> None:
        """Makes the build directory, or brings its lists of targets up to date."""
        if (self.directory / "build.ninja").exists():
            setup = self.ninja("build.ninja")
        else:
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


def compiler(name: str | Path) -> str:
    return f"ccache {name}" if shutil.which("ccache") else str(name)


def debian(name: str, *options: str) -> Build:
    pg_config = DEBIAN_PG_CONFIG if DEBIAN_PG_CONFIG.exists() else "pg_config"
    return Build(BUILDS / name, (f"-Dpg_config={pg_config}", *options))


def conda(prefix: Path, name: str, *options: str) -> Build:
    variables = {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "CXX": compiler(prefix / "bin" / "c++"),
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig",
    }
    return Build(BUILDS / name, (f"-Dpg_config={prefix}/bin/pg_config", *options), variables)


def existing(directory: Path) -> Build:
    """A conda build keeps to its own ninja, since two versions discard each other's records."""
    if not (directory / "build.ninja").exists():
        raise SystemExit(f"{directory} is not a meson build directory.")
    prefix = Path(pg_config_of(directory)).parent.parent
    variables = conda(prefix, "").variables if (prefix / "conda-meta").is_dir() else {}
    return Build(directory.resolve(), (), variables)


def _anyone_can_enter(directory: Path) -> bool:
    return all(path.stat().st_mode & stat.S_IXOTH for path in (directory, *directory.parents))


def _suffix(postgres: int, separator: str = "-") -> str:
    return "" if postgres == NEWEST_POSTGRES else f"{separator}{postgres}"


def _move_within_reach(prefix: Path) -> None:
    """Root's servers run as nobody, who may not be able to read an environment in this checkout."""
    if os.geteuid() == 0 and not _anyone_can_enter(BUILDS):
        outside = Path(tempfile.mkdtemp(prefix="winnow-environment-"))
        outside.chmod(0o755)
        prefix.unlink(missing_ok=True)
        prefix.symlink_to(outside / "environment")


def conda_prefix(postgres: int = NEWEST_POSTGRES) -> Path | None:
    """The environment of environment.yml with this PostgreSQL, or the one that the user names."""
    if named := os.environ.get(f"WINNOW_CONDA{_suffix(postgres, '_')}"):
        return Path(named).resolve()
    prefix = BUILDS / f"environment{_suffix(postgres)}"
    exists, installed = (prefix / "bin" / "pg_config").exists(), prefix / "environment.yml"
    wanted = (ROOT / "environment.yml").read_text()
    wanted = wanted.replace(f"postgresql={NEWEST_POSTGRES}", f"postgresql={postgres}")
    if installed.exists() and installed.read_text() == wanted:
        return prefix.resolve()
    if shutil.which("micromamba") is None:
        return prefix.resolve() if exists else None
    BUILDS.mkdir(exist_ok=True)
    if not exists:
        _move_within_reach(prefix)
    print(f"Installing the conda environment of PostgreSQL {postgres}", flush=True)
    request = prefix.with_suffix(".yml")
    request.write_text(wanted)
    micromamba = ["micromamba", "install" if exists else "create", "--yes", "--quiet"]
    subprocess.run([*micromamba, "--file", request, "--prefix", prefix.resolve()], check=True)
    shutil.move(request, installed)
    return prefix.resolve()


def release_on_conda(prefix: Path, postgres: int) -> Build:
    return conda(prefix, f"release-conda{_suffix(postgres)}")


def tested_on_debian() -> Build:
    return debian("debian", "-Dwerror=true", "-Dunit_tests=true")  # clang-tidy needs their flags


def tested_on_conda(prefix: Path, postgres: int = NEWEST_POSTGRES) -> Build:
    return conda(prefix, f"conda{_suffix(postgres)}", *CHECKED, "-Dunit_tests=true")


def tested_with_assertions(source: Path | None) -> Build:
    """Each source tree, or else Debian's source package, gets a server that is built once."""
    name = "assertions"
    if source:
        source = source.resolve()
        name += "-" + hashlib.sha256(bytes(source)).hexdigest()[:8]
    prefix = BUILDS / f"postgres-{name}"
    if not (prefix / "complete").exists():
        BUILDS.mkdir(exist_ok=True)
        _move_within_reach(prefix)
        with tempfile.TemporaryDirectory() as downloads:
            source = source or download_source(DEBIAN_POSTGRES, Path(downloads))
            print(f"Building PostgreSQL with assertions in {os.path.relpath(prefix)}", flush=True)
            install_with_assertions(source, prefix.resolve(), cores())
        (prefix / "complete").touch()
    return Build(BUILDS / name, (f"-Dpg_config={prefix.resolve()}/bin/pg_config", *CHECKED))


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
    variables = {"CXX": compiler("clang++-14"), "CXXFLAGS": " ".join(flags)}
    return replace(build, variables=variables)
