"""Reads the command line of ./dev."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tools import ROOT, builds, lint
from tools.builds import Build


def _conda_prefix() -> Path:
    return builds.conda_prefix() or sys.exit("The conda toolchain needs micromamba.")


def _chosen_build(options: argparse.Namespace) -> Build:
    if options.build:
        return Build(options.build.resolve())
    return builds.tested_on_conda(_conda_prefix()) if options.conda else builds.tested_on_debian()


def _pytest_argument(word: str) -> str:
    """A pg_regress script or an isolation spec is one case of a pytest test."""
    runner = {".sql": "test_regress", ".spec": "test_isolation"}.get(Path(word).suffix)
    if runner is None:
        return word
    return f"{ROOT}/tests/system/test_expected_output.py::{runner}[{Path(word).stem}]"


def check(options: argparse.Namespace, rest: list[str]) -> int:
    build = _chosen_build(options)
    build.make_extension()
    arguments = [_pytest_argument(word) for word in rest]
    if not any(Path(word.split("::")[0]).exists() for word in arguments):
        arguments.append(str(ROOT / "tests/system"))
    pytest = [sys.executable, "-m", "pytest", "-q", f"--build={build.directory}", *arguments]
    os.execv(sys.executable, pytest)


def lint_files(options: argparse.Namespace, rest: list[str]) -> int:
    named = [Path(word).resolve() for word in rest] or [ROOT]
    files = [f for f in lint.all_files() if any((ROOT / f).is_relative_to(n) for n in named)]
    if not files:
        sys.exit("No such file in the repository.")
    commands = list(lint.quick_commands(files, builds.conda_prefix(), options.fix).values())
    sources = [name for name in files if name.endswith(".cpp")]
    if sources and not options.quick:
        build = Build(options.build.resolve()) if options.build else builds.tested_on_debian()
        build.configure()
        commands += [lint.tidy_command(build, name) for name in sources]
    return int(any([subprocess.call(command, cwd=ROOT) for command in commands]))  # noqa: C419


def run_contrib(options: argparse.Namespace, rest: list[str]) -> int:
    if options.build:
        build = Build(options.build.resolve())
    elif options.conda:
        build = builds.conda(_conda_prefix(), "release-conda")
    else:
        build = builds.debian("release")
    print(f"Building pg_winnow in {os.path.relpath(build.directory)}", flush=True)
    build.make_extension()
    module = [sys.executable, "-P", "-m", f"contrib.{options.command}"]
    os.execv(sys.executable, [*module, "--build", str(build.directory), *rest])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, run, summary in (
        ("demo", run_contrib, "load real text, run some searches and offer psql"),
        ("bench", run_contrib, "measure pg_winnow against its peers"),
        ("check", check, "run the named test files; other options go to pytest"),
        ("lint", lint_files, "lint the named files and folders, or all"),
    ):
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        command.set_defaults(run=run)
        command.add_argument("--build", type=Path, help="use this meson build directory")
        if name == "lint":
            command.add_argument("--fix", action="store_true", help="reformat the files")
            command.add_argument("--quick", action="store_true", help="leave out clang-tidy")
        else:
            command.add_argument("--conda", action="store_true", help="use PostgreSQL 18")
    options, rest = parser.parse_known_args()
    return int(options.run(options, rest))


sys.exit(main())
