"""What each command of ./dev does, given its options and the words that those leave over."""

import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import NoReturn

from tools import ROOT, aarch64, builds, jobs, lint, package, suite
from tools.builds import Build

# The commands that are a Python module, which takes a build directory and the other words.
PROGRAMS = {
    "demo": "contrib.demo",
    "bench": "contrib.bench",
    "microbench": "contrib.microbench",
    "conformance": "tools.conformance",
    "fixture": "tools.fixture",
}


def _become(command: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execvp(command[0], command)


def _program(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", PROGRAMS[name], *arguments]


def _refuse(rest: list[str]) -> None:
    if rest:
        sys.exit(f"Unknown argument: {rest[0]}")


def _conda_prefix(postgres: int) -> Path:
    return builds.conda_prefix(postgres) or sys.exit("The conda toolchain needs micromamba.")


def _tested_build(options: Namespace) -> Build:
    if options.build:
        return builds.existing(options.build)
    if options.postgres:
        return builds.tested_on_conda(_conda_prefix(options.postgres), options.postgres)
    return builds.tested_on_debian()


def _release_build(options: Namespace) -> Build:
    if options.build:
        return builds.existing(options.build)
    if options.postgres:
        return builds.release_on_conda(_conda_prefix(options.postgres), options.postgres)
    return builds.debian("release")


def _make_extension(build: Build) -> Build:
    print(f"Building pg_winnow in {os.path.relpath(build.directory)}", flush=True)
    build.make(*build.extension_targets())
    return build


def _run_program(name: str, build: Build, rest: list[str]) -> NoReturn:
    _become(_program(name, f"--build={build.directory}", *rest))


def describe_program(name: str) -> int:
    return subprocess.run(_program(name, "--help"), check=False).returncode


def demo(options: Namespace, rest: list[str]) -> int:
    _run_program("demo", _make_extension(_release_build(options)), rest)


def bench(options: Namespace, rest: list[str]) -> int:
    _run_program("bench", _make_extension(_release_build(options)), rest)


def conformance(options: Namespace, rest: list[str]) -> int:
    _run_program("conformance", _make_extension(_tested_build(options)), rest)


def fixture(options: Namespace, rest: list[str]) -> int:
    _run_program("fixture", _make_extension(_tested_build(options)), rest)


def microbench(options: Namespace, rest: list[str]) -> int:
    option = "-Dmicrobenchmarks=true"
    if options.postgres:
        build = builds.conda(_conda_prefix(options.postgres), "microbench-conda", option)
    else:
        build = builds.debian("microbench", option)
    build.make("contrib/microbench/microbenchmarks")
    _run_program("microbench", build, rest)


def test(_: Namespace, rest: list[str]) -> int:
    if rest:
        sys.exit("./dev test runs everything. To run some tests, use ./dev check.")
    # One more than the cores, because the system tests often wait for their servers.
    return jobs.run_all(suite.all_jobs(), builds.cores() + 1)


def check(options: Namespace, rest: list[str]) -> int:
    if options.source and not options.assertions:
        sys.exit("--source goes with --assertions.")
    if options.assertions:
        build = builds.tested_with_assertions(options.source)
    else:
        build = _tested_build(options)
    _become(suite.pytest_command(_make_extension(build), *rest))


def fuzz(options: Namespace, rest: list[str]) -> int:
    build = builds.sanitized()
    build.make(suite.fuzzer_path(build, options.target).relative_to(build.directory))
    _become(suite.fuzz_command(build, options.target, *rest, keeps_inputs=True))


def lint_files(options: Namespace, rest: list[str]) -> int:
    files = lint.files_under([Path(word) for word in rest] or [ROOT])
    linters = lint.quick_jobs(files, builds.conda_prefix(), options.fix)
    if not options.quick:
        linters += lint.tidy_jobs(files, _tested_build(options))
    return jobs.run_all(linters, 1 if options.fix else builds.cores())


def test_aarch64(_: Namespace, rest: list[str]) -> int:
    _refuse(rest)
    return jobs.run_all(aarch64.all_jobs(), 1)


def write_packages(options: Namespace, rest: list[str]) -> int:
    _refuse(rest)
    if package.maintainer() == package.NO_MAINTAINER:
        print("The package will name no maintainer. DEBFULLNAME and DEBEMAIL set one.")
    build, dist = _make_extension(_release_build(options)), ROOT / "dist"
    dist.mkdir(exist_ok=True)
    print(os.path.relpath(package.debian_package(build.directory, dist)))
    if package.is_checkout():
        print(os.path.relpath(package.source_archive(build.directory, dist)))
    return 0
