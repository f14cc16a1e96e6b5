"""Lists what ./dev test runs, the longest chains first so that no core is idle at the end."""

import sys
from dataclasses import replace
from pathlib import Path

from tools import ROOT, builds, lint
from tools.builds import Build
from tools.jobs import Job

SYSTEM = ROOT / "tests" / "system"
FUZZ = ROOT / "tests" / "fuzz"
# The same inputs in every run: a fixed seed and count, and no hints from comparisons, which
# libFuzzer files by address. The time limit only protects a slow machine.
SHORT_FUZZ = ("-seed=1", "-runs=20000", "-use_cmp=0", "-use_memmem=0", "-max_total_time=15")


def _pytest_argument(word: str) -> str:
    """A pg_regress script or an isolation spec is one case of a pytest test."""
    runner = {".sql": "test_regress", ".spec": "test_isolation"}.get(Path(word).suffix)
    if runner is None:
        return word
    return f"{SYSTEM}/test_expected_output.py::{runner}[{Path(word).stem}]"


def _names_tests(word: str) -> bool:
    """The `text` of `-k text` is a folder too, but not one of tests."""
    path = Path(word.partition("::")[0]).resolve()
    return path.suffix == ".py" or (path.is_dir() and path.is_relative_to(SYSTEM))


def pytest_command(build: Build, *words: str) -> list[str]:
    """Runs all the system tests unless the words name some."""
    arguments = [_pytest_argument(word) for word in words]
    if not any(map(_names_tests, arguments)):
        arguments.append(str(SYSTEM))
    return [sys.executable, "-m", "pytest", "-q", f"--build={build.directory}", *arguments]


def fuzzers() -> list[str]:
    return sorted(path.name.removesuffix("_fuzzer.cpp") for path in FUZZ.glob("*_fuzzer.cpp"))


def fuzzer_path(build: Build, name: str) -> Path:
    return build.directory / "tests" / "fuzz" / f"{name}_fuzzer"


def fuzz_command(build: Build, name: str, *options: str, keeps_inputs: bool) -> list[str]:
    """An input that crashes is kept in the build directory, as are those to start from next."""
    corpus = build.directory / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    settings = ["-timeout=30", f"-artifact_prefix={corpus}-", *options]
    if seeds := sorted((FUZZ / "seeds" / name).glob("*")):
        settings.append(f"-seed_inputs={','.join(map(str, seeds))}")
    return build.command(fuzzer_path(build, name), *settings, *([corpus] if keeps_inputs else []))


def unit_tests(title: str, build: Build, compiled: Job) -> Job:
    options = ("--no-rebuild", "--print-errorlogs", "--num-processes=1")
    command = build.command("meson", "test", "-C", build.directory, *options)
    report = build.directory / "meson-logs" / "testlog.junit.xml"
    return Job(f"unit tests, {title}", command, compiled, report)


def _server_jobs(title: str, build: Build, *options: str) -> list[Job]:
    compiled = Job(f"build, {title}", build.ninja("--quiet", *build.extension_targets()))
    report = build.directory / "pytest.xml"
    pytest = pytest_command(build, f"--junitxml={report}", "--durations=10", *options)
    return [
        compiled,
        Job(f"system, regress and isolation tests, {title}", pytest, compiled, report),
    ]


def _conda_jobs(prefix: Path, older: Build, older_compiled: Job) -> list[Job]:
    build = builds.tested_on_conda(prefix)
    extension, system_tests = _server_jobs("conda", build, f"--upgrade-from={older.directory}")
    system_tests = replace(system_tests, also_after=older_compiled)
    compiled = Job("build unit tests, conda", build.ninja("--quiet"), extension)
    return [extension, system_tests, compiled, unit_tests("conda", build, compiled)]


def _sanitizer_jobs() -> list[Job]:
    build = builds.sanitized()
    build.configure()
    programs = [fuzzer_path(build, name).relative_to(build.directory) for name in fuzzers()]
    compiled = Job("build, ASan and UBSan", build.ninja("--quiet", "meson-test-prereq", *programs))
    return [
        compiled,
        unit_tests("ASan and UBSan", build, compiled),
        *(
            Job(
                f"fuzz {name}", fuzz_command(build, name, *SHORT_FUZZ, keeps_inputs=False), compiled
            )
            for name in fuzzers()
        ),
    ]


def all_jobs() -> list[Job]:
    prefix = builds.conda_prefix()
    if prefix is None:
        print("Skipping the conda toolchain (PostgreSQL 18), because micromamba is missing.")
    debian, files = builds.tested_on_debian(), lint.all_files()
    once = ("-m", "not slow_client") if prefix else ()
    compiled, system_tests = _server_jobs("Debian", debian, *once)
    return [
        *lint.quick_jobs(files, prefix),
        compiled,
        system_tests,
        *(_conda_jobs(prefix, debian, compiled) if prefix else ()),
        *_sanitizer_jobs(),
        *lint.tidy_jobs(files, debian),
    ]
