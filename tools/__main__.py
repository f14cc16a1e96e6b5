"""Reads the command line of ./dev."""

import argparse
import sys
from pathlib import Path

from tools import builds, commands, suite

COMMANDS = {
    "demo": (commands.demo, "search real text or your own file, in psql or on a web page"),
    "package": (commands.write_packages, "write a Debian package and a source archive to dist/"),
    "test": (commands.test, "run every linter and test"),
    "check": (commands.check, "run the named test files; other options go to pytest"),
    "lint": (commands.lint_files, "lint the named files and folders, or all"),
    "fuzz": (commands.fuzz, "run a fuzzer until it is stopped; other options go to libFuzzer"),
    "conformance": (commands.conformance, "run PostgreSQL's own suites on columnar tables"),
    "aarch64": (commands.test_aarch64, "run the unit tests on 64-bit ARM, under qemu"),
    "fixture": (commands.fixture, "store what this version writes, for later versions to read"),
    "bench": (commands.bench, "measure pg_winnow against its peers"),
    "microbench": (commands.microbench, "time the vector kernels and interpolation search"),
}


def _add_build_options(name: str, parser: argparse.ArgumentParser) -> None:
    if name in ("test", "fuzz", "aarch64"):
        return
    add = parser.add_argument_group("choosing the build").add_mutually_exclusive_group()
    if name != "microbench":
        add.add_argument("--build", type=Path, metavar="DIR", help="a meson build of your own")
    if name in ("demo", "bench", "check", "microbench"):
        add.add_argument(
            "--conda",
            action="store_const",
            dest="postgres",
            const=builds.NEWEST_POSTGRES,
            help=f"conda-forge's compiler, libraries and PostgreSQL {builds.NEWEST_POSTGRES}",
        )
    if name in ("demo", "bench", "check"):
        versions = range(15, builds.NEWEST_POSTGRES + 1)
        add.add_argument("--postgres", type=int, choices=versions, help="the same, in this version")
    if name == "check":
        add.add_argument(
            "--assertions", action="store_true", help="a PostgreSQL built with --enable-cassert"
        )
        parser.add_argument(
            "--source", type=Path, metavar="DIR", help="its source, in place of Debian's"
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev", allow_abbrev=False)
    choices = parser.add_subparsers(dest="command", metavar="COMMAND")
    parsers = {}
    for name, (_, summary) in COMMANDS.items():
        is_program = name in commands.PROGRAMS  # which describes itself, and has its own options
        parsers[name] = choices.add_parser(
            name,
            help=summary,
            usage=argparse.SUPPRESS if is_program else None,
            description=None if is_program else summary,
            add_help=not is_program,
            allow_abbrev=False,
        )
        _add_build_options(name, parsers[name])
    parsers["lint"].add_argument("--fix", action="store_true", help="reformat the files")
    parsers["lint"].add_argument("--quick", action="store_true", help="leave out clang-tidy")
    parsers["fuzz"].add_argument("target", choices=suite.fuzzers())

    options, rest = parser.parse_known_args(namespace=argparse.Namespace(build=None, postgres=None))
    if options.command is None:
        parser.print_help(sys.stderr)
        return 2
    if options.command in commands.PROGRAMS and {"-h", "--help"} & set(rest):
        status = commands.describe_program(options.command)
        print(f"\n{parsers[options.command].format_help()}", end="")
        return status
    run, _ = COMMANDS[options.command]
    try:
        return run(options, rest)
    except KeyboardInterrupt:
        sys.exit("\nStopped.")


sys.exit(main())
