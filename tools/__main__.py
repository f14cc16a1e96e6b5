"""Reads the command line of ./dev."""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

from tools import ROOT, aarch64, builds, jobs, lint, package, suite


def _become(command: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execvp(command[0], command)


def _conda_prefix(postgres: int = builds.NEWEST_POSTGRES) -> Path:
    return builds.conda_prefix(postgres) or sys.exit("The conda toolchain needs micromamba.")


def _refuse(rest: list[str]) -> None:
    if rest:
        sys.exit(f"Unknown argument: {rest[0]}")


def _pytest_argument(word: str) -> str:
    """A pg_regress script or an isolation spec is one case of a pytest test."""
    runner = {".sql": "test_regress", ".spec": "test_isolation"}.get(Path(word).suffix)
    if runner is None:
        return word
    return f"{ROOT}/tests/system/test_expected_output.py::{runner}[{Path(word).stem}]"


def test(_: argparse.Namespace, rest: list[str]) -> int:
    if rest:
        sys.exit("./dev test runs everything. To run some tests, use ./dev check.")
    # One more than the cores, because the system tests often wait for their servers.
    return jobs.run_all(suite.all_jobs(), builds.cores() + 1)


def check(options: argparse.Namespace, rest: list[str]) -> int:
    if options.build:
        build = builds.existing(options.build)
    elif options.conda or options.postgres:
        postgres = options.postgres or builds.NEWEST_POSTGRES
        build = builds.tested_on_conda(_conda_prefix(postgres), postgres)
    else:
        build = builds.tested_on_debian()
    build.make(*build.extension_targets())
    _become(suite.pytest_command(build, *map(_pytest_argument, rest)))


def fuzz(options: argparse.Namespace, rest: list[str]) -> int:
    build = builds.sanitized()
    build.make(suite.fuzzer_path(build, options.target).relative_to(build.directory))
    _become(suite.fuzz_command(build, options.target, *rest))


def lint_files(options: argparse.Namespace, rest: list[str]) -> int:
    named = [Path(word).resolve() for word in rest] or [ROOT]
    files = [f for f in lint.all_files() if any((ROOT / f).is_relative_to(n) for n in named)]
    if not files:
        sys.exit("No such file in the repository.")
    linters = lint.quick_jobs(files, builds.conda_prefix(), options.fix)
    if not options.quick:
        build = builds.existing(options.build) if options.build else builds.tested_on_debian()
        linters += lint.tidy_jobs(files, build)
    return jobs.run_all(linters, 1 if options.fix else builds.cores())


def run_contrib(options: argparse.Namespace, rest: list[str]) -> int:
    if options.build:
        build = builds.existing(options.build)
    elif options.conda:
        build = builds.conda(_conda_prefix(), "release-conda")
    else:
        build = builds.debian("release")
    print(f"Building pg_winnow in {os.path.relpath(build.directory)}", flush=True)
    build.make(*build.extension_targets())
    module = [sys.executable, "-P", "-m", f"contrib.{options.command}"]
    _become([*module, "--build", str(build.directory), *rest])


def microbench(options: argparse.Namespace, rest: list[str]) -> int:
    if options.conda:
        build = builds.conda(_conda_prefix(), "microbench-conda", "-Dmicrobenchmarks=true")
    else:
        build = builds.debian("microbench", "-Dmicrobenchmarks=true")
    build.make("contrib/microbench/microbenchmarks")
    _become([sys.executable, "-P", "-m", "contrib.microbench", f"--build={build.directory}", *rest])


def conformance(options: argparse.Namespace, rest: list[str]) -> int:
    build = builds.existing(options.build) if options.build else builds.tested_on_debian()
    build.make(*build.extension_targets())
    _become([sys.executable, "-P", "-m", "tools.conformance", f"--build={build.directory}", *rest])


def test_aarch64(_: argparse.Namespace, rest: list[str]) -> int:
    _refuse(rest)
    return jobs.run_all(aarch64.all_jobs(), 1)


def write_packages(options: argparse.Namespace, rest: list[str]) -> int:
    _refuse(rest)
    build = builds.existing(options.build) if options.build else builds.debian("release")
    build.make(*build.extension_targets())
    dist = ROOT / "dist"
    dist.mkdir(exist_ok=True)
    for write in (package.debian_package, package.source_archive):
        print(os.path.relpath(write(build.directory, dist)))
    return 0


def write_fixture(options: argparse.Namespace, rest: list[str]) -> int:
    build = builds.existing(options.build) if options.build else builds.tested_on_debian()
    build.make(*build.extension_targets())
    _become([sys.executable, "-P", "-m", "tools.fixture", f"--build={build.directory}", *rest])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev")
    choices = parser.add_subparsers(dest="command", required=True)
    commands = {}
    for name, run, summary in (
        ("demo", run_contrib, "search real text or your own file, in psql or on a web page"),
        ("bench", run_contrib, "measure pg_winnow against its peers"),
        ("microbench", microbench, "time the vector kernels and interpolation search"),
        ("test", test, "run every linter and test"),
        ("check", check, "run the named test files; other options go to pytest"),
        ("lint", lint_files, "lint the named files and folders, or all"),
        ("conformance", conformance, "run PostgreSQL's own suites on columnar tables"),
        ("fuzz", fuzz, "run a fuzzer until it is stopped; other options go to libFuzzer"),
        ("aarch64", test_aarch64, "cross-compile the unit tests for ARM, and run them under qemu"),
        ("package", write_packages, "write a Debian package and a source archive to dist/"),
        ("fixture", write_fixture, "store what this version writes, for later versions to read"),
    ):
        # The demo and the benchmarks have options of their own, and answer --help themselves.
        commands[name] = choices.add_parser(
            name, help=summary, allow_abbrev=False, add_help=run not in (run_contrib, microbench)
        )
        commands[name].set_defaults(run=run)
    for name in ("demo", "bench", "check", "lint", "conformance", "package", "fixture"):
        commands[name].add_argument("--build", type=Path, help="use this meson build directory")
    for name in ("demo", "bench", "microbench", "check"):
        commands[name].add_argument("--conda", action="store_true", help="use PostgreSQL 18")
    commands["check"].add_argument(
        "--postgres",
        type=int,
        choices=range(15, builds.NEWEST_POSTGRES + 1),
        help="use this version of PostgreSQL, from conda-forge",
    )
    commands["lint"].add_argument("--fix", action="store_true", help="reformat the files")
    commands["lint"].add_argument("--quick", action="store_true", help="leave out clang-tidy")
    commands["fuzz"].add_argument("target", help="the NAME of tests/fuzz/NAME_fuzzer.cpp")
    options, rest = parser.parse_known_args()
    return int(options.run(options, rest))


sys.exit(main())
